//! A learner's phones, and whether the marks among some of them are more than chance.

use std::collections::{BTreeMap, BTreeSet};

use isophone_core::assessment::{Mark, Phone, Sentence, Word};
use isophone_core::feedback::{Advice, Example, Topic};
use isophone_core::statistics::binomial_tail;

use crate::language::articulation::sound_of;
use crate::language::stress::{is_arpabet_vowel, split_stress};

const MOST_EXAMPLES: usize = 3;
/// One mark is never a habit.
const FEWEST_MARKS: usize = 2;
/// Marks are a habit if a good speaker would get as many less often than this.
const CHANCE: f64 = 0.01;
/// A rarer slip is not worth a lesson, however sure it is.
const LEAST_SHARE: f64 = 0.15;
/// Most good speakers get marks on fewer of their phones than this, whatever their accent and microphone.
const MANY_MARKS: f64 = 0.07;

/// A word, and where it is among a learner's sentences.
#[derive(Clone, Copy)]
pub(in crate::jobs::assess) struct Placed<'a> {
    pub word: &'a Word,
    sentence: usize,
    position: usize,
}

pub(super) fn words(sentences: &[Sentence]) -> impl Iterator<Item = Placed<'_>> + Clone {
    sentences.iter().enumerate().flat_map(|(sentence, Sentence { words, .. })| {
        words.iter().enumerate().map(move |(position, word)| Placed { word, sentence, position })
    })
}

/// The first few different words.
pub(super) fn examples<'a>(words: impl IntoIterator<Item = Placed<'a>>) -> Vec<Example> {
    let mut seen = BTreeSet::new();
    let example =
        |Placed { word, sentence, position }| Example { word: word.word.clone(), sentence, position };
    words
        .into_iter()
        .filter(|placed| seen.insert(&placed.word.word))
        .take(MOST_EXAMPLES)
        .map(example)
        .collect()
}

/// One phone of a word that was read, and whose pronunciation is known.
#[derive(Clone, Copy)]
pub(in crate::jobs::assess) struct Attempt<'a> {
    pub placed: Placed<'a>,
    index: usize,
}

pub(in crate::jobs::assess) fn attempts(sentences: &[Sentence]) -> Vec<Attempt<'_>> {
    let known = words(sentences).filter(|placed| !placed.word.guessed && !placed.word.missing);
    known
        .flat_map(|placed| (0..placed.word.phones.len()).map(move |index| Attempt { placed, index }))
        .collect()
}

impl<'a> Attempt<'a> {
    pub fn phone(&self) -> &'a Phone {
        &self.placed.word.phones[self.index]
    }

    pub fn sound(&self) -> &'a str {
        sound_of(&self.phone().phone)
    }

    pub fn is_marked(&self) -> bool {
        self.phone().mark != Mark::Good
    }

    pub fn is_wrong(&self) -> bool {
        self.phone().mark >= Mark::Wrong
    }

    pub fn is_left_out(&self) -> bool {
        self.phone().mark == Mark::Missing
    }

    pub fn has_added_vowel(&self) -> bool {
        self.is_marked() && self.phone().heard.as_ref().is_some_and(|heard| heard.contains(' '))
    }

    /// The other sound that a marked phone was heard as.
    pub fn substitute(&self) -> Option<&'a str> {
        let heard = self.phone().heard.as_deref().filter(|_| self.is_marked() && !self.has_added_vowel())?;
        (split_stress(heard).0 != split_stress(self.sound()).0).then(|| sound_of(heard))
    }

    pub fn is_english_consonant(&self) -> bool {
        !is_arpabet_vowel(split_stress(self.sound()).0)
    }

    /// Whether it is among the consonants that end an English word.
    pub fn is_in_ending(&self) -> bool {
        let rest = &self.placed.word.phones[self.index..];
        rest.iter().all(|phone| !is_arpabet_vowel(split_stress(&phone.phone).0))
    }
}

pub(super) fn has_many_marks(tokens: &[Attempt]) -> bool {
    tokens.iter().filter(|token| token.is_marked()).count() as f64 > MANY_MARKS * tokens.len() as f64
}

/// How unlikely `marks` in `tries` are for a speaker who gets the `usual` share, in nats. `None` if they are no habit.
pub(in crate::jobs::assess) fn surprise(marks: usize, tries: usize, usual: f64) -> Option<f64> {
    let chance = binomial_tail(marks, tries, usual);
    (marks >= FEWEST_MARKS && marks as f64 >= LEAST_SHARE * tries as f64 && chance < CHANCE)
        .then(|| -chance.ln())
}

/// Each value with its count, the commonest first.
pub(super) fn ranked<T: Ord>(values: impl IntoIterator<Item = T>) -> Vec<(T, usize)> {
    let mut counts = BTreeMap::new();
    values.into_iter().for_each(|value| *counts.entry(value).or_default() += 1);
    let mut counts: Vec<(T, usize)> = counts.into_iter().collect();
    counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    counts
}

/// Advice with only its words filled in.
pub(super) fn advice(topic: Topic, title: &str, finding: String, how: &str) -> Advice {
    Advice {
        topic,
        phone: None,
        heard: None,
        title: title.to_owned(),
        finding,
        how: how.to_owned(),
        minimal_pairs: Vec::new(),
        examples: Vec::new(),
    }
}
