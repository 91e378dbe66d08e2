//! Minimal pairs, found in the model's dictionary.

use std::collections::{BTreeSet, HashMap};

use crate::language::articulation::sound_of;
use crate::language::lexicon::Lexicon;

const MOST_PAIRS: usize = 5;
/// Of a dictionary that is not English, only the shortest words are searched.
const MOST_WORDS: usize = 5000;
/// Most of CMUdict's pairs are names, rare words or words unfit for a class of children.
const EVERYDAY_ENGLISH: &str = include_str!("everyday.words");

/// Words with their sounds, the shortest first.
pub(super) struct PairFinder {
    words: Vec<(String, Vec<String>)>,
    by_sounds: HashMap<Vec<String>, usize>,
}

impl PairFinder {
    pub fn new(lexicon: &Lexicon) -> Self {
        let mut entries: Vec<(&str, &str)> = match lexicon.dictionary() {
            Some(dictionary) if lexicon.is_english() => (EVERYDAY_ENGLISH.split_whitespace())
                // A word with two readings, such as "live", would not show which is meant.
                .filter_map(|word| {
                    Some((word, <[&str; 1]>::try_from(dictionary.pronunciations(word)).ok()?[0]))
                })
                .collect(),
            Some(dictionary) => dictionary.entries().collect(),
            None => Vec::new(),
        };
        entries.sort_by_cached_key(|(_, phones)| phones.split(' ').count().max(3));
        let sounds = |phones: &str| phones.split(' ').map(|label| sound_of(label).to_owned()).collect();
        let words: Vec<(String, Vec<String>)> = entries
            .iter()
            .take(MOST_WORDS)
            .map(|&(word, phones)| (word.to_owned(), sounds(phones)))
            .collect();
        let by_sounds =
            words.iter().enumerate().rev().map(|(place, (_, sounds))| (sounds.clone(), place)).collect();
        Self { words, by_sounds }
    }

    /// Words with `sound`, and those that have `other` in its place. With no `other`, they lack the sound.
    pub fn contrasting(&self, sound: &str, other: Option<&str>) -> Vec<[String; 2]> {
        self.changed(|sounds| {
            let place = sounds.iter().position(|own| own == sound)?;
            let mut changed = sounds.to_vec();
            changed.splice(place..=place, other.map(str::to_owned));
            Some(changed)
        })
    }

    /// The same for the last sound of a word, with any of several changes.
    pub fn ending(&self, changes: &[(&str, Option<&str>)]) -> Vec<[String; 2]> {
        self.changed(|sounds| {
            let (last, start) = sounds.split_last()?;
            let (_, other) = changes.iter().find(|(sound, _)| sound == last)?;
            Some(start.iter().cloned().chain(other.map(str::to_owned)).collect())
        })
    }

    /// Taken evenly from the list, so that they do not all begin alike.
    fn changed(&self, change: impl Fn(&[String]) -> Option<Vec<String>>) -> Vec<[String; 2]> {
        let mut seen = BTreeSet::new();
        let found: Vec<[&String; 2]> = (self.words.iter())
            .filter_map(|(word, sounds)| Some([word, &self.words[*self.by_sounds.get(&change(sounds)?)?].0]))
            .filter(|[word, other]| word != other && seen.insert(*other))
            .collect();
        let step = (found.len() / MOST_PAIRS).max(1);
        found.into_iter().step_by(step).take(MOST_PAIRS).map(|pair| pair.map(String::clone)).collect()
    }
}
