//! A label with its word and neighbours, before any choice is made about it.

use isophone_io::corpus::PhoneLabels;
use isophone_io::labels::{is_pause, is_silence};
use rayon::prelude::*;

use crate::language::stress::split_stress;

/// Only the labels of a long recording are worth sharing among threads.
const TOKENS_PER_TASK: usize = 2000;
/// In seconds. A duration of zero would have no logarithm.
const SHORTEST: f64 = 0.005;

/// A token as it was labelled. Unknown text is empty, and so is a neighbour that is a pause.
#[derive(Clone, Copy, Debug)]
pub(super) struct Context<'a> {
    pub label: &'a str,
    pub word: &'a str,
    pub previous: &'a str,
    pub next: &'a str,
    pub previous_word: &'a str,
    pub next_word: &'a str,
    /// As an earlier run's table gives it.
    pub category: &'a str,
    pub previous_in_word: bool,
    pub next_in_word: bool,
    pub stress: Option<u8>,
    pub start: f64,
    pub end: f64,
    pub duration: Option<f64>,
}

impl<'a> Context<'a> {
    /// The tokens of a phone tier, without its silences.
    pub fn all(labels: &'a PhoneLabels) -> Vec<Self> {
        // Hand-placed boundaries of neighbours do not always meet exactly.
        const LONGEST_JOIN: f64 = 0.01;
        let phones: Vec<_> = labels.phones.iter().filter(|phone| !is_silence(&phone.label)).collect();
        let word_at = |time: f64| {
            let index = labels.words.partition_point(|word| word.start <= time).checked_sub(1)?;
            (time < labels.words[index].end && !is_pause(&labels.words[index].label)).then_some(index)
        };
        let words: Vec<Option<usize>> = phones
            .par_iter()
            .with_min_len(TOKENS_PER_TASK)
            .map(|phone| word_at((phone.start + phone.end) / 2.0))
            .collect();
        let joined = |first: usize| {
            phones.get(first + 1).is_some_and(|second| second.start - phones[first].end < LONGEST_JOIN)
        };
        let beside = |word: Option<usize>| {
            let label = word.and_then(|word| labels.words.get(word)).map_or("", |word| word.label.as_str());
            if is_pause(label) { "" } else { label }
        };
        let context = |index: usize| {
            let (previous, next) =
                (index.checked_sub(1).filter(|&before| joined(before)), joined(index).then_some(index + 1));
            let label = |index: Option<usize>| index.map_or("", |index| phones[index].label.as_str());
            let in_word = |other: Option<usize>| other.is_some_and(|other| words[other] == words[index]);
            Self {
                label: &phones[index].label,
                word: words[index].map_or("", |word| &labels.words[word].label),
                previous: label(previous),
                next: label(next),
                previous_word: beside(words[index].and_then(|word| word.checked_sub(1))),
                next_word: beside(words[index].map(|word| word + 1)),
                category: "",
                previous_in_word: in_word(previous),
                next_in_word: in_word(next),
                stress: split_stress(&phones[index].label).1,
                start: phones[index].start,
                end: phones[index].end,
                duration: Some((phones[index].end - phones[index].start).max(SHORTEST)),
            }
        };
        (0..phones.len()).into_par_iter().with_min_len(TOKENS_PER_TASK).map(context).collect()
    }
}
