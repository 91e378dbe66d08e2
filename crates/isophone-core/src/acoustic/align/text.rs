//! A transcript as the search takes it.

use std::ops::Range;

use ndarray::{Array2, s};

use crate::acoustic::network::classifier::WORST_SCORE;
use crate::acoustic::phones::{Class, STATES_PER_PHONE, Variants};

const MOST_PHRASES_SEARCHED_WHOLE: usize = 100;
/// A sum over several classes is flatter than one class's score, and this restores the contrast.
const BLEND_WEIGHT: f32 = 1.2;

/// A transcript: its pieces in order, each with the ways in which it may have been said.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Text {
    /// The words of every reading of every phrase. Results name a word by its place here.
    pub words: Vec<Variants>,
    pub phrases: Vec<Phrase>,
    /// Phones that the model lacks. They are numbered after its own.
    pub blends: Vec<Blend>,
}

/// One written item, such as a word or a number.
#[derive(Clone, Debug, PartialEq)]
pub struct Phrase {
    /// Runs of [`Text::words`], the usual reading first. An empty one means that the item may be mere markup.
    pub readings: Vec<Range<usize>>,
    /// Roughly the frames in which it was said, if the transcript has times.
    pub expected: Option<Range<usize>>,
}

/// A phone that is heard as any of several classes of the model's.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Blend {
    /// For its beginning, middle and end: the classes, each with what it costs a frame.
    pub states: [Vec<(Class, f32)>; STATES_PER_PHONE],
}

impl Phrase {
    pub fn is_optional(&self) -> bool {
        self.readings.iter().any(Range::is_empty)
    }
}

impl Text {
    /// Words that have one reading each.
    pub fn plain(words: Vec<Variants>) -> Self {
        let phrase =
            |word: usize| Phrase { readings: std::iter::once(word..word + 1).collect(), expected: None };
        Self { phrases: (0..words.len()).map(phrase).collect(), words, blends: Vec::new() }
    }

    /// Whether it is too long to be searched whole at every frame.
    pub fn is_long(&self) -> bool {
        self.phrases.len() > MOST_PHRASES_SEARCHED_WHOLE
    }

    /// The phrase that has a word in one of its readings.
    pub fn phrase_of(&self, word: usize) -> usize {
        self.phrases.partition_point(|phrase| phrase.readings.iter().all(|reading| reading.end <= word))
    }

    /// The words of each phrase's usual reading.
    pub fn usual_words(&self) -> impl Iterator<Item = usize> {
        self.phrases.iter().flat_map(|phrase| phrase.readings[0].clone())
    }

    /// The number of phones in these words' usual pronunciations.
    pub fn phones_in(&self, words: impl IntoIterator<Item = usize>) -> usize {
        words.into_iter().map(|word| self.words[word][0].phones.len()).sum()
    }

    /// Adds the blends' classes to the model's scores.
    pub fn with_blends(&self, scores: Array2<f32>) -> Array2<f32> {
        if self.blends.is_empty() {
            return scores;
        }
        let own = scores.ncols();
        let mut all = Array2::zeros((scores.nrows(), own + STATES_PER_PHONE * self.blends.len()));
        all.slice_mut(s![.., ..own]).assign(&scores);
        for (mut all, scores) in all.rows_mut().into_iter().zip(scores.rows()) {
            let states = self.blends.iter().flat_map(|blend| &blend.states);
            for (score, parts) in all.slice_mut(s![own..]).iter_mut().zip(states) {
                let sum: f32 =
                    parts.iter().map(|&(class, cost)| (scores[usize::from(class)] - cost).exp()).sum();
                *score = (BLEND_WEIGHT * sum.ln()).clamp(WORST_SCORE, 0.0);
            }
        }
        all
    }
}
