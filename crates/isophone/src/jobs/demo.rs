//! The `demo` job: a small corpus spoken by the tube model, and its analysis.
//!
//! Speakers differ in size, pitch and microphone, and half of them say one vowel where the rest have two.

use std::path::Path;

use isophone_core::features::RATE;
use isophone_core::random::{Generator, generator, normal};
use isophone_core::structure::{pairs, square};
use isophone_core::tube::{Preset, Tract, Voice, synthesise};
use isophone_io::audio::wav_bytes;
use isophone_io::labels::{Annotation, Interval, Tier, textgrid_text};
use isophone_io::table::Table;
use isophone_report::analysis::{Introduction, voice_and_structure};
use ndarray::{Array1, Array2, aview1};
use rand::RngExt;
use rand::seq::SliceRandom;

use crate::jobs::analyze::{Analysis, AnalyzeSettings, measure, publish};
use crate::output::destination::Destination;
use crate::{Error, Result, Run};

const QUALITIES: [&str; 5] = ["i", "ɛ", "ɑ", "o", "u"];
/// Each vowel's label, the qualities that it starts and ends with, and its usual length in seconds.
const VOWELS: [(&str, [&str; 2], f64); 7] = [
    ("i", ["i", "i"], 0.11),
    ("iː", ["i", "i"], 0.22),
    ("ɛ", ["ɛ", "ɛ"], 0.13),
    ("ɑ", ["ɑ", "ɑ"], 0.13),
    ("ɑi", ["ɑ", "i"], 0.18),
    ("o", ["o", "o"], 0.13),
    ("u", ["u", "u"], 0.13),
];
/// A diphthong passes through this many shapes.
const GLIDE_STEPS: usize = 6;
/// In the merged accent, the first is said as the second.
const MERGER: (&str, &str) = ("o", "ɑ");
const ACCENTS: [&str; 2] = ["distinct", "merged"];
/// Name, tract length in cm, and pitch in Hz.
const SIZES: [(&str, f64, f64); 3] = [("child", 13.0, 240.0), ("woman", 15.0, 195.0), ("man", 17.5, 115.0)];
const SPEAKERS_PER_SIZE: usize = 6;
const TOKENS_PER_VOWEL: usize = 50;
const PAUSE_SECONDS: f64 = 0.04;
/// The spread of the log of each section's area from token to token.
const ARTICULATION_SPREAD: f64 = 0.25;
const COARTICULATION: f64 = 0.12;
const ROOM_NOISE: f32 = 3e-4;

struct Talker {
    name: String,
    size: usize,
    accent: usize,
}

/// Writes the corpus to `corpus/` in `output`, and its analysis beside it.
pub fn demo(output: &Path, run: &Run) -> Result<Analysis> {
    run.install(|| {
        let settings = AnalyzeSettings::default();
        let destination =
            Destination::open("demo", Some(output), &[], &settings, run)?.expect("a folder was given");
        let talkers = write_corpus(&destination, run)?;
        let analysis = measure(&[destination.path_of("corpus").into()], &settings, run)?;
        publish(&analysis, &settings, Some(introduction(&analysis, &talkers)), &destination, run)?;
        destination.finish(run)?;
        Ok(analysis)
    })
}

fn write_corpus(destination: &Destination, run: &Run) -> Result<Vec<Talker>> {
    let talker = |index: usize| {
        let (size, number) = (index / SPEAKERS_PER_SIZE, index % SPEAKERS_PER_SIZE);
        Talker { name: format!("{}{}", SIZES[size].0, number + 1), size, accent: number % ACCENTS.len() }
    };
    let talkers: Vec<_> = (0..SIZES.len() * SPEAKERS_PER_SIZE).map(talker).collect();
    let numbered: Vec<_> = (0..).zip(&talkers).collect();
    run.map("Synthesising speakers", &numbered, |&(number, talker)| {
        let (samples, labels) = talker.speak(&mut generator(run.seed, number))?;
        let stem = format!("corpus/{}/vowels", talker.name);
        destination.write(&format!("{stem}.wav"), &wav_bytes(&samples, RATE as u32))?;
        Ok(destination.write(&format!("{stem}.TextGrid"), textgrid_text(&labels).as_bytes())?)
    })?;
    let speakers = Table::new()
        .text("speaker", talkers.iter().map(|talker| &talker.name))
        .text("accent", talkers.iter().map(|talker| ACCENTS[talker.accent]))
        .text("size", talkers.iter().map(|talker| SIZES[talker.size].0));
    destination.write_table("corpus/speakers.csv", &speakers)?;
    Ok(talkers)
}

fn introduction(analysis: &Analysis, talkers: &[Talker]) -> Introduction {
    let size_of =
        |name: &str| talkers.iter().find(|talker| talker.name == name).map_or(0, |talker| talker.size);
    let sizes: Vec<usize> = analysis.overview.speakers.iter().map(|speaker| size_of(&speaker.name)).collect();
    let spectral = spectral_distances(analysis);
    let figure = voice_and_structure(&analysis.overview, spectral.view(), &sizes, &SIZES.map(|size| size.0));
    let notice = format!(
        "This speech is synthetic. A tube model of the vocal tract spoke {} vowels as children, women and men, \
         each through a different microphone. Length alone tells i from iː, and ɑi is a diphthong. \
         Half of the speakers say {} as {}, much as in the cot–caught merger.",
        VOWELS.len(),
        MERGER.0,
        MERGER.1
    );
    let caption = "The same speakers, mapped twice. Their average spectra sort them by size. Structure, the \
                   distances among each speaker's own vowels, sorts them by accent.";
    Introduction { notice, figure, caption: caption.to_owned() }
}

impl Talker {
    fn speak(&self, generator: &mut Generator) -> Result<(Vec<f32>, Annotation)> {
        let (_, length, pitch) = SIZES[self.size];
        let mut vary = |value: f64, spread: f64| value * (spread * normal(generator)).exp();
        let (length, pitch, tilt) = (vary(length, 0.015), vary(pitch, 0.06), vary(1.0, 0.06).ln() as f32);
        let (mut samples, mut phones) = (Vec::new(), Vec::new());
        let mut order = VOWELS.repeat(TOKENS_PER_VOWEL);
        order.shuffle(generator);
        for (vowel, qualities, seconds) in order {
            let is_merged = ACCENTS[self.accent] == "merged" && vowel == MERGER.0;
            let [first, last] = if is_merged { [MERGER.1; 2] } else { qualities };
            let shapes = [first, last].map(|quality| articulate(quality, generator));
            let mut vary = |value: f64, spread: f64| value * (spread * normal(generator)).exp();
            let (length, voice) =
                (vary(length, 0.035), Voice { pitch: vary(pitch, 0.15), seconds: vary(seconds, 0.15) });
            let sound = glide(
                &shapes,
                if first == last { 1 } else { GLIDE_STEPS },
                length,
                voice,
                generator.random(),
            )?;
            samples.resize(samples.len() + (PAUSE_SECONDS * RATE as f64) as usize, 0.0);
            let start = samples.len() as f64 / RATE as f64;
            samples.extend(sound);
            phones.push(Interval::new(start, samples.len() as f64 / RATE as f64, vowel));
        }
        // Each microphone tilts the spectrum in its own way.
        let mut previous = 0.0;
        for sample in &mut samples {
            let heard = *sample + ROOM_NOISE * normal(generator) as f32;
            (*sample, previous) = (heard + tilt * previous, heard);
        }
        let end = samples.len() as f64 / RATE as f64;
        Ok((samples, Annotation::new(vec![Tier::new("phones", phones)], end)))
    }
}

/// Fades from each of `steps` shapes to the next. One source drives them all, so their periods coincide.
fn glide(
    [first, last]: &[Array1<f64>; 2],
    steps: usize,
    length: f64,
    voice: Voice,
    seed: u64,
) -> Result<Vec<f32>> {
    let (mut mixed, spans) = (Vec::new(), (steps - 1) as f64);
    for step in (0..steps).map(|step| step as f64) {
        let areas = (first + (last - first) * (step / spans.max(1.0))).exp().to_vec();
        let sound = synthesise(
            &Tract::from_areas(length, areas).map_err(Error::data)?,
            voice,
            &mut generator(seed, 0),
        );
        mixed.resize(sound.len(), 0.0);
        for (index, (sum, sample)) in mixed.iter_mut().zip(&sound).enumerate() {
            *sum += sample * (1.0 - (spans * index as f64 / sound.len() as f64 - step).abs()).max(0.0) as f32;
        }
    }
    Ok(mixed)
}

/// The logs of a vowel's areas, pulled a little toward or away from each other vowel, as its neighbours would in speech.
fn articulate(vowel: &str, generator: &mut Generator) -> Array1<f64> {
    let shape = |vowel| Array1::from_iter(Preset::named(vowel).expect("a preset").areas.map(f64::ln));
    let mut log_areas = shape(vowel).mapv(|area| area + ARTICULATION_SPREAD * normal(generator));
    for other in QUALITIES {
        log_areas.scaled_add(COARTICULATION * normal(generator), &(shape(other) - shape("ə")));
    }
    log_areas
}

/// The distances between the speakers' mean cepstra.
fn spectral_distances(analysis: &Analysis) -> Array2<f64> {
    let mean = |speaker: usize| {
        let tokens = &analysis.speakers[speaker].tokens;
        let zero = Array1::zeros(tokens[0].measures.mean.len());
        tokens.iter().fold(zero, |sum, token| sum + aview1(&token.measures.mean)) / tokens.len() as f64
    };
    let means: Vec<Array1<f64>> = (0..analysis.speakers.len()).map(mean).collect();
    square(means.len(), pairs(means.len()).map(|(a, b)| (&means[a] - &means[b]).powi(2).sum().sqrt()))
}
