//! Places where a long recording plainly says a part of its text.
//!
//! The likeliest phone of each frame gives a rough transcription. Runs of phones that it shares with the text are
//! seeds, and the longest chain of seeds that keeps its order in both shows the search where to look, however much
//! of either is missing from the other.

use std::collections::HashMap;

use super::scores::Scores;
use super::text::Text;
use crate::acoustic::phones::{Phone, STATES_PER_PHONE, phone_of};

/// A run of phones is long enough for a seed when it takes this many bits to spell.
const SEED_BITS: f32 = 26.0;
/// A run that the text has more often says nothing about the place.
const MOST_OCCURRENCES: usize = 16;
/// A phone that is heard for less is taken to be a transition.
const SHORTEST_PHONE_FRAMES: usize = 3;
/// A seed needs another within this many seeds, and this many phones, that keeps pace with it.
const NEARBY_SEEDS: usize = 12;
const NEARBY_PHONES: usize = 60;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Anchor {
    pub frame: usize,
    pub phrase: usize,
}

/// Where a run begins among the phones that were heard, and among those that were written.
#[derive(Clone, Copy)]
struct Seed {
    heard: usize,
    written: usize,
}

/// In rising order of both frame and phrase.
pub fn find_anchors(text: &Text, scores: &Scores, phones: usize) -> Vec<Anchor> {
    let ((heard, frames), (written, phrases)) = (heard_phones(scores), written_phones(text, phones));
    let length = (SEED_BITS / (phones.max(2) as f32).log2()).ceil() as usize;
    let chain = longest_chain(&seeds(&heard, &written, length));
    let is_supported = |&index: &usize| {
        let keeps_pace = |other: &Seed| {
            let (heard, written) =
                (other.heard.abs_diff(chain[index].heard), other.written.abs_diff(chain[index].written));
            (length..NEARBY_PHONES).contains(&heard) && heard.abs_diff(written) <= 2 + heard / 5
        };
        chain[index.saturating_sub(NEARBY_SEEDS)..chain.len().min(index + NEARBY_SEEDS)]
            .iter()
            .any(keeps_pace)
    };
    let anchor =
        |index: usize| Anchor { frame: frames[chain[index].heard], phrase: phrases[chain[index].written] };
    (0..chain.len()).filter(is_supported).map(anchor).collect()
}

/// The phones, and the frame at which each begins.
fn heard_phones(scores: &Scores) -> (Vec<Phone>, Vec<usize>) {
    let best: Vec<Option<Phone>> =
        (0..scores.frames()).map(|frame| phone_of(scores.best_class(frame))).collect();
    let (mut heard, mut frame) = (Vec::new(), 0);
    for run in best.chunk_by(|a, b| a == b) {
        heard.extend(run[0].filter(|_| run.len() >= SHORTEST_PHONE_FRAMES).map(|phone| (phone, frame)));
        frame += run.len();
    }
    heard.dedup_by_key(|(phone, _)| *phone);
    heard.into_iter().unzip()
}

/// The model's phones in the usual reading, and the phrase of each.
fn written_phones(text: &Text, phones: usize) -> (Vec<Phone>, Vec<usize>) {
    let own = |phone: Phone| match usize::from(phone).checked_sub(phones) {
        None => Some(phone),
        Some(blend) => {
            let middle = &text.blends[blend].states[STATES_PER_PHONE / 2];
            phone_of(middle.iter().min_by(|a, b| a.1.total_cmp(&b.1))?.0)
        }
    };
    let mut written = Vec::new();
    for (index, phrase) in text.phrases.iter().enumerate() {
        let usual = phrase.readings[0].clone().flat_map(|word| &text.words[word][0].phones);
        written.extend(usual.filter_map(|&phone| Some((own(phone)?, index))));
    }
    written.dedup_by_key(|(phone, _)| *phone);
    written.into_iter().unzip()
}

/// In the order heard, and for one place in falling order of the text, so that a chain takes at most one.
fn seeds(heard: &[Phone], written: &[Phone], length: usize) -> Vec<Seed> {
    let mut runs = HashMap::<&[Phone], Vec<usize>>::new();
    written.windows(length).enumerate().for_each(|(place, run)| runs.entry(run).or_default().push(place));
    let seeds_at = |(heard, run): (usize, &[Phone])| {
        let places = runs.get(run).filter(|places| places.len() <= MOST_OCCURRENCES);
        places.into_iter().flatten().rev().map(move |&written| Seed { heard, written })
    };
    heard.windows(length).enumerate().flat_map(seeds_at).collect()
}

/// The longest subsequence that moves forward through the text, by patience sorting.
fn longest_chain(seeds: &[Seed]) -> Vec<Seed> {
    let (mut ends, mut before) = (Vec::<usize>::new(), Vec::new());
    for (index, seed) in seeds.iter().enumerate() {
        let length = ends.partition_point(|&end| seeds[end].written < seed.written);
        before.push(length.checked_sub(1).map(|shorter| ends[shorter]));
        match ends.get_mut(length) {
            Some(end) => *end = index,
            None => ends.push(index),
        }
    }
    let mut chain: Vec<Seed> = std::iter::successors(ends.last().copied(), |&index| before[index])
        .map(|index| seeds[index])
        .collect();
    chain.reverse();
    chain
}
