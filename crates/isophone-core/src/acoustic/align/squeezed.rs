//! Finding the words that were given a place only because the text has them.
//!
//! Skipping one short word saves the search little, and fluent speakers swallow such words too. What gives an
//! unsaid word away is that the audio fits better without it, and that it is far quicker than the speaker's others.

use std::ops::Range;

use super::alignment::{AlignedWord, Alignment};
use super::scores::Scores;
use super::text::Text;
use crate::acoustic::phones::OTHER;

/// Words that fit better than this, in the mean score of their frames, are not tested.
const GOOD_FIT: f32 = -1.0;
/// What may be markup must fit better than this to be a word.
const MARKUP_FIT: f32 = -2.0;

/// A word's frames for each phone and its mean score, or the medians of those over a speaker's words.
#[derive(Clone, Copy)]
struct Delivery {
    pace: f32,
    fit: f32,
}

/// The log odds that a word was not said, if the audio fits better without it by `gain`. The weights are of a logistic
/// regression on words that were cut out of recordings. A speaker whose words all fit badly has the benefit of the doubt.
fn unsaid_log_odds(gain: f32, word: Delivery, usual: Delivery) -> f32 {
    const BIAS: f32 = -8.7;
    const USUAL_GAIN: f32 = 8.0;
    const SLOWEST_PACE: f32 = 13.0;
    const FIT_WEIGHT: f32 = 1.0;
    BIAS + 2.15 * (gain / USUAL_GAIN).asinh() - 1.5 * word.pace.ln()
        + 3.6 * usual.pace.min(SLOWEST_PACE).ln()
        + FIT_WEIGHT * usual.fit
}

impl Alignment {
    /// Removes those words. Their neighbours take their frames.
    pub fn drop_squeezed_words(&mut self, text: &Text, scores: &Scores) {
        if self.words.len() < 2 {
            return;
        }
        let median = |measure: fn(Delivery) -> f32| {
            let mut values: Vec<f32> =
                self.words.iter().map(|word| measure(self.delivery(word, scores))).collect();
            *values.select_nth_unstable_by(self.words.len() / 2, f32::total_cmp).1
        };
        let (usual, mut index) =
            (Delivery { pace: median(|word| word.pace), fit: median(|word| word.fit) }, 0);
        while index < self.words.len() && self.words.len() > 1 {
            let word = &self.words[index];
            let (phrase, delivery) = (&text.phrases[text.phrase_of(word.word)], self.delivery(word, scores));
            let is_alone = phrase.readings.contains(&(word.word..word.word + 1));
            let is_tested = is_alone && delivery.fit < GOOD_FIT && self.classes[word.frames().start] != OTHER;
            let is_markup = phrase.is_optional() && delivery.fit < MARKUP_FIT;
            match is_tested.then(|| self.without(index, text, scores)).flatten() {
                Some((words, frames, part, gain))
                    if is_markup || unsaid_log_odds(gain, delivery, usual) > 0.0 =>
                {
                    self.words.splice(
                        words,
                        part.words.iter().map(|word| word.moved(|frame| frame + frames.start)),
                    );
                    self.classes[frames].copy_from_slice(&part.classes);
                }
                _ => index += 1,
            }
        }
    }

    fn delivery(&self, word: &AlignedWord, scores: &Scores) -> Delivery {
        Delivery {
            pace: word.frames().len() as f32 / word.phones.len() as f32,
            fit: self.fit(word.frames(), scores),
        }
    }

    /// A word with its neighbours, their frames, the alignment of those without it, and how much better that fits.
    fn without(
        &self,
        index: usize,
        text: &Text,
        scores: &Scores,
    ) -> Option<(Range<usize>, Range<usize>, Self, f32)> {
        let (words, frames) = self.surroundings(index..index + 1);
        let scores = scores.part(frames.clone());
        let neighbours = words.clone().filter(|&other| other != index).map(|other| self.words[other].word);
        let part = Self::forced(&text.words, neighbours, frames.len(), |frames| scores.get(frames))?;
        let gain = part.score(0..frames.len(), &scores)
            - self.part(words.clone(), frames.clone()).score(0..frames.len(), &scores);
        Some((words, frames, part, gain))
    }
}
