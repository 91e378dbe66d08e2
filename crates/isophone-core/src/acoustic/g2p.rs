//! Guessing a word's phones from its spelling, learnt from a dictionary.
//!
//! Expectation maximisation first gives each letter of each entry its sound: none, one or two phones. A
//! [`Network`] then learns each letter's sound from the letters around it.

use std::collections::HashMap;

use ndarray::Array2;
use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::network::layers::{Network, position_of_largest, softmax};
use super::network::optimiser::{Optimiser, SHARDS};
use crate::random::Generator;

const WIDTH: usize = 80;
const DEPTH: usize = 4;
const WORDS_PER_SHARD: usize = 48;
const MOST_LETTERS: usize = 200;
const MOST_SOUNDS: usize = 200;
/// The distances from the end of the word that are told apart. Stress and vowel length depend on them.
const ENDINGS: usize = 10;

/// Up to two phones, as their place in the caller's list plus one, with 0 for none.
pub type Sound = [u16; 2];

#[derive(Clone, Debug, PartialEq)]
pub struct G2p {
    /// In rising order.
    pub letters: Vec<char>,
    pub sounds: Vec<Sound>,
    pub network: Network,
}

/// A word's letters and phones.
pub type Entry = (Vec<char>, Vec<u16>);

fn sound(phones: &[u16]) -> Sound {
    std::array::from_fn(|index| phones.get(index).map_or(0, |phone| phone + 1))
}

/// The likeliest sound of each letter, or `None` if there are too many phones for the letters.
fn match_letters((letters, phones): &Entry, costs: &Costs) -> Option<Vec<Sound>> {
    let mut table = Array2::from_elem((letters.len() + 1, phones.len() + 1), (f32::INFINITY, 0));
    table[[0, 0]].0 = 0.0;
    for (index, &letter) in letters.iter().enumerate() {
        let fewest = phones.len().saturating_sub(2 * (letters.len() - index - 1));
        for end in fewest..=phones.len().min(2 * index + 2) {
            for taken in 0..=end.min(2) {
                let total =
                    table[[index, end - taken]].0 + costs.get(letter, sound(&phones[end - taken..end]));
                // The margin settles ties, as between the two letters of "ll", the same way every time.
                if total < table[[index + 1, end]].0 - 1e-3 {
                    table[[index + 1, end]] = (total, taken);
                }
            }
        }
    }
    let mut end = phones.len();
    table[[letters.len(), end]].0.is_finite().then(|| {
        let mut sounds = vec![[0; 2]; letters.len()];
        for index in (0..letters.len()).rev() {
            let taken = table[[index + 1, end]].1;
            sounds[index] = sound(&phones[end - taken..end]);
            end -= taken;
        }
        sounds
    })
}

/// How unlikely each sound is for each letter.
struct Costs(HashMap<(char, Sound), f32>);

impl Costs {
    fn learn(entries: &[Entry]) -> Self {
        let sample: Vec<&Entry> = entries.iter().step_by(entries.len().div_ceil(8000).max(1)).collect();
        // To begin with, a letter has the sound of the phone that lies as far through the word as it does.
        let diagonal = sample.iter().flat_map(|(letters, phones)| {
            let opposite = move |index: usize| (2 * index + 1) * phones.len() / (2 * letters.len());
            letters.iter().enumerate().map(move |(index, &letter)| {
                (letter, sound(&phones[opposite(index)..][..phones.len().min(1)]))
            })
        });
        let mut costs = Self::of_pairs(diagonal.collect());
        costs.0.extend(sample.iter().flat_map(|entry| &entry.0).map(|&letter| ((letter, [0; 2]), 2.5)));
        for _ in 0..4 {
            let pairs = |entry: &&Entry| {
                entry.0.clone().into_iter().zip(match_letters(entry, &costs).unwrap_or_default())
            };
            costs = Self::of_pairs(sample.par_iter().flat_map_iter(pairs).collect());
        }
        costs
    }

    fn of_pairs(pairs: Vec<(char, Sound)>) -> Self {
        let letters = count(pairs.iter().map(|pair| pair.0));
        let cost =
            |(pair, times): ((char, Sound), usize)| (pair, (letters[&pair.0] as f32 / times as f32).ln());
        Self(count(pairs.iter().copied()).into_iter().map(cost).collect())
    }

    fn get(&self, letter: char, sound: Sound) -> f32 {
        self.0.get(&(letter, sound)).copied().unwrap_or(12.0)
    }
}

/// The `most` commonest items, in rising order.
fn commonest<T: Copy + Ord + std::hash::Hash>(items: impl Iterator<Item = T>, most: usize) -> Vec<T> {
    let mut counts: Vec<(T, usize)> = count(items).into_iter().collect();
    counts.sort_unstable_by_key(|&(item, count)| (std::cmp::Reverse(count), item));
    let mut kept: Vec<T> = counts.into_iter().take(most).map(|(item, _)| item).collect();
    kept.sort_unstable();
    kept
}

fn count<T: Eq + std::hash::Hash>(items: impl Iterator<Item = T>) -> HashMap<T, usize> {
    let mut counts = HashMap::new();
    items.for_each(|item| *counts.entry(item).or_default() += 1);
    counts
}

/// A row for each letter. Empty rows around each word keep the words of a batch apart.
fn encode<'a>(letters: &[char], words: impl Iterator<Item = &'a [char]> + Clone) -> Array2<f32> {
    let mut rows = Array2::zeros((words.clone().map(|word| word.len() + 2).sum(), letters.len() + ENDINGS));
    let mut first = 1;
    for word in words {
        for (index, letter) in word.iter().enumerate() {
            if let Ok(column) = letters.binary_search(letter) {
                rows[[first + index, column]] = 4.0;
            }
            rows[[first + index, letters.len() + (word.len() - index).min(ENDINGS) - 1]] = 2.0;
        }
        first += word.len() + 2;
    }
    rows
}

impl G2p {
    /// `None` if no entry's phones can be shared among its letters.
    pub fn train(entries: &[Entry], epochs: f32, random: &mut Generator) -> Option<Self> {
        let costs = Costs::learn(entries);
        let mut matched: Vec<(&[char], Vec<Sound>)> = entries
            .par_iter()
            .filter_map(|entry| Some((&entry.0[..], match_letters(entry, &costs)?)))
            .collect();
        let letters = commonest(matched.iter().flat_map(|(word, _)| word.iter().copied()), MOST_LETTERS);
        let sounds = commonest(matched.iter().flat_map(|(_, sounds)| sounds.iter().copied()), MOST_SOUNDS);
        if letters.is_empty() {
            return None;
        }
        matched.shuffle(random);
        let steps =
            (epochs * (matched.len() / (SHARDS * WORDS_PER_SHARD)).clamp(30, 1000) as f32).ceil() as usize;
        let network = Network::random(letters.len() + ENDINGS, WIDTH, DEPTH, sounds.len(), random);
        let mut optimiser = Optimiser::new(network, steps, 0.04, 0.02);
        while !optimiser.is_done() {
            let step = optimiser.steps_taken();
            optimiser.step(|network, shard| {
                let first = (step * SHARDS + shard) * WORDS_PER_SHARD;
                let batch = (first..first + WORDS_PER_SHARD).map(|index| &matched[index % matched.len()]);
                let classes = batch.clone().flat_map(|(_, word)| {
                    let known = word.iter().map(|sound| sounds.binary_search(sound).ok());
                    [None].into_iter().chain(known).chain([None])
                });
                network.gradient(encode(&letters, batch.map(|(word, _)| *word)).view(), |outputs| {
                    softmax(outputs, sounds.len());
                    for (mut row, class) in outputs.rows_mut().into_iter().zip(classes) {
                        match class {
                            Some(class) => row[class] -= 1.0,
                            None => row.fill(0.0),
                        }
                    }
                })
            });
        }
        Some(Self { letters, sounds, network: optimiser.network })
    }

    /// Whether the parts agree with each other and with a list of this many phones.
    pub fn is_valid(&self, phones: usize) -> bool {
        self.network.inputs() == self.letters.len() + ENDINGS
            && self.network.outputs() == self.sounds.len()
            && self.sounds.as_flattened().iter().all(|&phone| usize::from(phone) <= phones)
    }

    /// The phones of a word. Letters that the dictionary did not have are silent.
    pub fn guess(&self, word: &str) -> Vec<u16> {
        let word: Vec<char> =
            word.chars().filter(|letter| self.letters.binary_search(letter).is_ok()).collect();
        let mut outputs = self.network.forward(encode(&self.letters, [&word[..]].into_iter()).view());
        softmax(&mut outputs, self.sounds.len());
        let best = |row: ndarray::ArrayView1<f32>| {
            // A vowel's chance is split among its qualities and stresses, so silence must beat them all together.
            let chance =
                |(&chance, sound): (&f32, &Sound)| if sound[0] == 0 && chance < 0.5 { 0.0 } else { chance };
            self.sounds[position_of_largest(&row.iter().zip(&self.sounds).map(chance).collect::<Vec<_>>())]
        };
        let sounds = outputs.rows().into_iter().skip(1).take(word.len()).flat_map(best);
        let mut phones: Vec<u16> = sounds.filter_map(|phone| phone.checked_sub(1)).collect();
        // Two letters that each claim the same phone share it.
        phones.dedup();
        phones
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;

    /// "c" is soft before "e", "x" is two phones, and "h" is silent.
    fn pronounce(word: &[char]) -> Vec<u16> {
        let phones = word.iter().enumerate().flat_map(|(index, letter)| match letter {
            'c' if word.get(index + 1) == Some(&'e') => vec![0],
            'c' => vec![1],
            'x' => vec![2, 3],
            'h' => vec![],
            other => vec![*other as u16 - 90],
        });
        phones.collect()
    }

    #[test]
    fn rules_of_spelling_carry_over_to_new_words() {
        let mut random = crate::random::generator(1, 0);
        let mut syllable = || {
            [['c', 'x', 't', 'h', 'm'][random.random_range(0..5)], ['a', 'e', 'o'][random.random_range(0..3)]]
        };
        let words = (0..300).map(|index| (0..1 + index % 3).flat_map(|_| syllable()).collect::<Vec<_>>());
        let entries: Vec<Entry> = words.map(|word| (word.clone(), pronounce(&word))).collect();
        let g2p = G2p::train(&entries, 1.0, &mut random).unwrap();
        for word in ["cecaxohe", "tahocemaco"] {
            assert_eq!(g2p.guess(word), pronounce(&word.chars().collect::<Vec<_>>()));
        }
        assert!(g2p.guess("語").is_empty());
    }
}
