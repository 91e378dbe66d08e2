//! A learner's vowel beside its target, which is the tube model's vowel at the learner's own tract length.

use std::ops::RangeInclusive;

use isophone_core::assessment::Sentence;
use isophone_core::random::generator;
use isophone_core::statistics::median;
use isophone_core::tracks::{CandidateStream, track_vowels};
use isophone_core::tube::{Losses, Preset, Tract, Voice, synthesise, tract_length};
use serde::Serialize;

use super::attempt::{Attempt, MeasuredVowel};
use crate::language::articulation::sound_of;
use crate::language::stress::split_stress;
use crate::runtime::settings::require_within;
use crate::{Error, Result};

/// The vowels that one shape of the tube can speak, with their presets.
const STEADY: [(&str, &str); 10] = [
    ("IY", "i"),
    ("IH", "ɪ"),
    ("EH", "ɛ"),
    ("AE", "æ"),
    ("AA", "ɑ"),
    ("AO", "ɔ"),
    ("UH", "ʊ"),
    ("UW", "u"),
    ("AH", "ʌ"),
    ("AH0", "ə"),
];
/// From a small child's tract to a tall man's, in cm.
const LENGTHS: RangeInclusive<f64> = 10.0..=21.0;
const PITCHES: RangeInclusive<f64> = 50.0..=600.0;
/// With fewer, the usual formants say more about the sentence than about the speaker.
const FEWEST_VOWELS: usize = 8;
const MOST_TOKENS_SHOWN: usize = 12;
const TARGET_SECONDS: f64 = 0.6;
const HIGHEST_HERTZ: f64 = 5000.0;

/// One weak vowel. Points are F1 and F2 in Hz.
#[derive(Clone, Debug, Serialize)]
pub struct VowelChart {
    /// Its label.
    pub sound: String,
    /// The learner's latest tokens.
    pub tokens: Vec<[u16; 2]>,
    /// Their median.
    pub usual: [f64; 2],
    /// Each steady vowel's label and target, this one among them.
    pub targets: Vec<(&'static str, [f64; 2])>,
    /// The learner's, in cm.
    pub tract_length: f64,
    /// The learner's median, in Hz.
    pub pitch: f64,
}

pub(super) fn measure(samples: &[f32], sentence: &Sentence) -> Vec<MeasuredVowel> {
    let phones = sentence.words.iter().flat_map(|word| &word.phones);
    let vowels: Vec<_> =
        phones.filter(|phone| split_stress(&phone.phone).1.is_some() && phone.end > phone.start).collect();
    let spans = vowels.iter().map(|vowel| (vowel.start, vowel.end));
    let mut stream = CandidateStream::for_vowels(spans.clone());
    stream.push(samples);
    let candidates = stream.finish();
    let tracks = track_vowels(&spans.map(|span| (&candidates, span)).collect::<Vec<_>>());
    (vowels.iter().zip(tracks))
        .filter_map(|(vowel, track)| {
            let (fourth, [first, second, third]) =
                track.map(|track| (track.fourth.into(), track.central_formants()))?;
            let formants = [first, second, third, fourth].map(|hertz| hertz.round() as u16);
            (first + second)
                .is_finite()
                .then(|| MeasuredVowel { sound: sound_of(&vowel.phone).to_owned(), formants })
        })
        .collect()
}

fn tract(sound: &str, length: f64) -> Option<Tract> {
    let &(_, symbol) = STEADY.iter().find(|(label, _)| *label == sound)?;
    Tract::from_areas(length, Preset::named(symbol)?.areas.to_vec()).ok()
}

/// The median of the values that are known.
fn usual(hertz: impl Iterator<Item = u16>) -> f64 {
    median(hertz.filter(|&hertz| hertz > 0).map(f64::from))
}

impl VowelChart {
    /// `None` unless `sound` is a steady vowel, and enough has been read.
    pub(super) fn of(sound: &str, attempts: &[Attempt]) -> Option<Self> {
        let all = || attempts.iter().rev().flat_map(|attempt| &attempt.vowels);
        let length =
            tract_length(std::array::from_fn(|number| usual(all().map(|vowel| vowel.formants[number]))));
        let pitch = usual(attempts.iter().flat_map(|attempt| attempt.sentence.prosody.pitch.iter().copied()));
        let own = all().filter(|vowel| vowel.sound == sound).take(MOST_TOKENS_SHOWN);
        let tokens: Vec<[u16; 2]> = own.map(|vowel| [vowel.formants[0], vowel.formants[1]]).collect();
        let is_known =
            all().count() >= FEWEST_VOWELS && LENGTHS.contains(&length) && PITCHES.contains(&pitch);
        tract(sound, length).filter(|_| is_known && !tokens.is_empty())?;
        let target = |(label, _)| {
            let formants = tract(label, length)?.formants(HIGHEST_HERTZ, Losses::ALL);
            Some((label, [formants.first()?.frequency, formants.get(1)?.frequency]))
        };
        Some(Self {
            sound: sound.to_owned(),
            usual: std::array::from_fn(|number| usual(tokens.iter().map(|token| token[number]))),
            tokens,
            targets: STEADY.into_iter().filter_map(target).collect(),
            tract_length: length,
            pitch,
        })
    }
}

/// A steady English vowel from a tract of this many cm, at this pitch in Hz, as samples at 16 kHz.
pub fn target_vowel(sound: &str, length: f64, pitch: f64) -> Result<Vec<f32>> {
    let tract = tract(sound, require_within("length", length, LENGTHS)?);
    let tract = tract.ok_or_else(|| Error::setting("that is not a steady vowel"))?;
    let voice = Voice { pitch: require_within("pitch", pitch, PITCHES)?, seconds: TARGET_SECONDS };
    Ok(synthesise(&tract, voice, &mut generator(0, 0)))
}
