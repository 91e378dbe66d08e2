//! The pairs of sounds that a learner does not keep apart.
//!
//! Two kinds of evidence must agree: one sound was heard as the other again and again, and the contrast between the
//! learner's own tokens of the two is not distinct.

use std::collections::BTreeMap;

use isophone_core::assessment::Sentence;
use isophone_core::features::{FrameRate, cepstra_of};
use isophone_core::feedback::Confusion;
use isophone_core::structure::{Category, Observation, Recipe, Role, SMALL_DISTANCE, Speech, Verdict, path};
use ndarray::{ArrayView2, Axis, aview1, s};

use super::advice::sounds::USUAL_SUBSTITUTIONS;
use super::advice::tally::{attempts, surprise};
use crate::language::articulation::sound_of;
use crate::language::phones::Alphabet;

const CEPSTRA: usize = 12;
/// With fewer tokens of either sound, their distance is mostly chance.
const FEWEST_TOKENS: usize = 4;
/// Native speakers often have two tokens of a pair heard as each other.
const FEWEST_SWAPS: usize = 3;

/// One phone as it was said.
pub(super) struct Spoken {
    sound: String,
    neighbours: [String; 2],
    word: String,
    path: Vec<f64>,
    duration: f64,
}

/// The phones of one recording's sentences, from its mel frames.
pub(super) fn spoken(mel: ArrayView2<f32>, sentences: &[Sentence]) -> Vec<Spoken> {
    let cepstra = cepstra_of(mel, 1..CEPSTRA + 1);
    let words = sentences.iter().flat_map(|sentence| &sentence.words);
    let phones: Vec<_> = words.flat_map(|word| word.phones.iter().map(move |phone| (word, phone))).collect();
    let sound = |at: usize| phones.get(at).map_or("", |(_, phone)| sound_of(&phone.phone)).to_owned();
    let token = |at: usize| {
        let (word, phone) = phones[at];
        let frames = FrameRate::USUAL.frames_within(phone.start, phone.end);
        (!frames.is_empty() && frames.end <= cepstra.nrows() && phone.heard.is_some()).then(|| Spoken {
            sound: sound(at),
            neighbours: [sound(at.wrapping_sub(1)), sound(at + 1)],
            word: word.word.clone(),
            path: path(cepstra.slice(s![frames.clone(), ..]), 0.0..frames.len() as f64),
            duration: phone.end - phone.start,
        })
    };
    (0..phones.len()).filter_map(token).collect()
}

/// The closest first.
pub(super) fn confusions(sentences: &[Sentence], tokens: &[Spoken]) -> Vec<Confusion> {
    let mut counts = BTreeMap::<&str, usize>::new();
    tokens.iter().for_each(|token| *counts.entry(&token.sound).or_default() += 1);
    let count = |sound: &str| counts.get(sound).copied().unwrap_or(0);
    let mut swaps = BTreeMap::<[&str; 2], [usize; 2]>::new();
    for (sound, other) in
        attempts(sentences).iter().filter_map(|token| Some((token.sound(), token.substitute()?)))
    {
        swaps.entry([sound.min(other), sound.max(other)]).or_default()[usize::from(sound > other)] += 1;
    }
    swaps.retain(|pair, swapped| {
        (0..2).all(|side| count(pair[side]) >= FEWEST_TOKENS)
            && swapped[0] + swapped[1] >= FEWEST_SWAPS
            && (0..2).any(|side| surprise(swapped[side], count(pair[side]), USUAL_SUBSTITUTIONS).is_some())
    });
    if swaps.is_empty() {
        return Vec::new();
    }

    let alphabet = Alphabet::of(counts.keys().copied());
    let category = |(&sound, &tokens): (&&str, &usize)| Category {
        is_consonant: alphabet.class(sound).is_consonant(),
        role: if swaps.keys().any(|pair| pair.contains(&sound)) {
            Role::InStructure
        } else {
            Role::Unreported
        },
        ..Category::whole(sound.to_owned(), tokens)
    };
    let categories: Vec<Category> = counts.iter().map(category).collect();
    let observations: Vec<Observation> = tokens.iter().map(|token| token.observed(&categories)).collect();
    let system =
        Speech { categories: &categories, tokens: &observations, recipe: Recipe::DEFAULT }.system(true);
    let confusion = |(pair, swapped): ([&str; 2], [usize; 2])| {
        let contrast = system.contrast(pair)?;
        let (verdict, distance) = (contrast.verdict?, contrast.estimate.distance);
        let phones = pair.map(str::to_owned);
        (verdict != Verdict::Distinct && distance < SMALL_DISTANCE).then(|| Confusion {
            phones,
            tokens: pair.map(count),
            swapped,
            distance,
            verdict,
        })
    };
    let mut found: Vec<Confusion> = swaps.into_iter().filter_map(confusion).collect();
    found.sort_by(|a, b| a.distance.total_cmp(&b.distance));
    found
}

impl Spoken {
    fn observed(&self, categories: &[Category]) -> Observation<'_> {
        Observation {
            category: categories.partition_point(|category| category.name < self.sound),
            previous: &self.neighbours[0],
            next: &self.neighbours[1],
            word: &self.word,
            path: &self.path,
            duration: self.duration,
            frames: aview1(&self.path[..CEPSTRA]).insert_axis(Axis(0)),
        }
    }
}
