//! The `utterance` job: Minematsu's figure 4 for any recording.

use std::path::Path;

use isophone_core::features::{BandEvidence, FrontEnd, Output, RATE, filterbanks};
use isophone_core::intrinsic::spoken_part;
use isophone_core::recognition::{EVENTS, STRUCTURE_HOP, paper_frames};
use isophone_core::structure::pairs;
use isophone_core::structure::utterance::UtteranceStructure;
use isophone_io::audio;
use isophone_io::corpus::{Input, Recording};
use isophone_io::table::Table;
use isophone_report::figure::Figure;
use isophone_report::recording::Excerpt;
use ndarray::{Array2, s};
use serde::{Deserialize, Serialize};

use crate::output::destination::Destination;
use crate::runtime::corpus::{CorpusSettings, Layout};
use crate::runtime::settings::{default_from_flags, require_within};
use crate::{Result, Run};

/// The options of `utterance`.
#[derive(Clone, Debug, clap::Args, Serialize, Deserialize)]
#[serde(default)]
pub struct UtteranceSettings {
    /// Sounds to merge the frames into
    #[arg(long, value_name = "N", default_value_t = EVENTS)]
    pub events: usize,
    /// Where to start, in seconds
    #[arg(long, value_name = "SECONDS", default_value_t = 0.0)]
    pub start: f64,
    /// Most seconds to take
    #[arg(long, default_value_t = 10.0)]
    pub seconds: f64,
    /// How the inputs become speakers and recordings.
    #[command(flatten)]
    #[serde(flatten)]
    pub corpus: CorpusSettings,
}
default_from_flags!(UtteranceSettings);

/// The structure of one recording.
#[derive(Clone, Debug)]
pub struct Utterance {
    /// The recording's path below its input, with no extension.
    pub id: String,
    /// Each sound's start and end, in seconds.
    pub events: Vec<(f64, f64)>,
    /// The Bhattacharyya distance between every two sounds.
    pub distances: Array2<f64>,
    /// The spectrogram cut into those sounds, beside their distances.
    pub figure: Figure,
}

/// Merges each recording's frames into a few sounds, and draws the structure that they form.
pub fn utterance(
    inputs: &[Input],
    settings: &UtteranceSettings,
    output: Option<&Path>,
    run: &Run,
) -> Result<Vec<Utterance>> {
    utterance_each(inputs, settings, output, run, &|utterance| utterance)
}

/// As [`utterance`], but hands each recording's result to `keep` as soon as it is ready, and holds only what that returns.
pub fn utterance_each<Kept: Send>(
    inputs: &[Input],
    settings: &UtteranceSettings,
    output: Option<&Path>,
    run: &Run,
    keep: &(dyn Fn(Utterance) -> Kept + Sync),
) -> Result<Vec<Kept>> {
    run.install(|| {
        require_within("events", settings.events, 3..=60)?;
        require_within("start", settings.start, 0.0..=86_400.0)?;
        require_within("seconds", settings.seconds, 0.1..=60.0)?;
        let speakers = settings.corpus.speakers(inputs, Layout::WholeRecordings, run)?;
        let destination = Destination::open("utterance", output, inputs, settings, run)?;
        let recordings: Vec<&Recording> = speakers.iter().flat_map(|speaker| &speaker.recordings).collect();
        let found = run.map("Forming structures", &recordings, |recording| {
            let Some(utterance) = structure_of(recording, settings, run) else { return Ok(None) };
            if let Some(destination) = &destination {
                destination.write_figure(&recording.id, &utterance.figure)?;
            }
            Ok(Some((edge_table(std::slice::from_ref(&utterance)), keep(utterance))))
        })?;
        let (edges, found): (Vec<Table>, Vec<Kept>) = found.into_iter().flatten().unzip();
        if found.is_empty() {
            return Err(run.nothing_done("no recording has a structure"));
        }
        if let Some(destination) = destination {
            destination.write_table("edges.csv", &Table::stack(edges))?;
            destination.finish(run)?;
        }
        Ok(found)
    })
}

fn structure_of(recording: &Recording, settings: &UtteranceSettings, run: &Run) -> Option<Utterance> {
    let part = recording.audio.part(settings.start, settings.start + settings.seconds);
    let (samples, _) = run.attempt(&recording.id, audio::read_all(&part))?;
    let fourier = FrontEnd::new(&[Output::Fourier]).frames(&samples);
    let bands = filterbanks::utterance(BandEvidence::of(&fourier).band());
    let frames = FrontEnd::new(&[Output::Mel(bands)]).with_hop(STRUCTURE_HOP).frames(&samples);
    let spoken = spoken_part(&frames.levels).unwrap_or_default();
    let cepstra = paper_frames(frames.features[0].slice(s![spoken.clone(), ..]));
    let structure = UtteranceStructure::new(cepstra.view(), settings.events);
    let UtteranceStructure { events, distances } =
        structure.map_err(|cause| run.problem(&recording.id, cause)).ok()?;

    let time = |frame: usize| settings.start + ((spoken.start + frame) * STRUCTURE_HOP) as f64 / RATE as f64;
    let events: Vec<_> = events.iter().map(|event| (time(event.start), time(event.end))).collect();
    let excerpt = Excerpt { start: settings.start, samples: &samples, tiers: &[], millimetres: None };
    let figure =
        isophone_report::intrinsic::utterance(excerpt, fourier.features[0].view(), &events, distances.view());
    Some(Utterance { id: recording.id.clone(), events, distances, figure })
}

/// What `edges.csv` holds.
pub fn edge_table(utterances: &[Utterance]) -> Table {
    let rows = || utterances.iter().flat_map(|one| pairs(one.events.len()).map(move |(a, b)| (one, a, b)));
    Table::new()
        .text("file", rows().map(|(one, ..)| &one.id))
        .integer("event_a", rows().map(|(_, a, _)| a + 1))
        .integer("event_b", rows().map(|(.., b)| b + 1))
        .number("start_a", rows().map(|(one, a, _)| one.events[a].0))
        .number("end_a", rows().map(|(one, a, _)| one.events[a].1))
        .number("start_b", rows().map(|(one, _, b)| one.events[b].0))
        .number("end_b", rows().map(|(one, _, b)| one.events[b].1))
        .number("bhattacharyya", rows().map(|(one, a, b)| one.distances[[a, b]]))
}
