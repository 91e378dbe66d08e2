//! The check that some audio is some words at all.
//!
//! A forced path always exists, and weak learners fit their own text badly, so a bad fit alone proves little.
//! The fit is therefore set against that of decoys, which have the same phones in other orders. Another text fits no
//! better than its decoys do, and it squeezes some phones and leaves speech over.

use std::ops::Range;

use rand::seq::SliceRandom;

use super::alignment::{AlignedWord, Alignment};
use super::scores::Scores;
use crate::acoustic::network::input::blocks;
use crate::acoustic::phones::{Class, OTHER, STATES_PER_PHONE, Variants};
use crate::random::generator;

/// The most blocks on which the fit is measured.
const CHECKED_BLOCKS: usize = 16;
const DECOYS: usize = 6;
/// Frames that are added to those of speech, so that a very short recording is not judged by chance.
const PRIOR_FRAMES: usize = 10;
/// A path that falls short by less than this for each frame needs no test.
const PLAIN_SHORTFALL: f32 = 0.9;
/// Nor does one that beats its decoys by this share of their shortfall, times the root of its frames.
const CLEAR_LEAD: f32 = 7.0;

/// The signs of another text. A shortfall is how far a path is below each frame's best class.
struct Signs {
    /// For each frame of speech, of the text and of its decoys.
    shortfall: f32,
    decoy_shortfall: f32,
    /// The mean over the phones, in which short ones count as much as long ones.
    phone_shortfall: f32,
    /// The shares of the phones that have hardly any time, and of the speech that lies between words.
    squeezed: f32,
    stray: f32,
}

impl Signs {
    /// A logistic regression, fitted on weak learners with their own texts and on learners with others'.
    fn log_odds(&self) -> f32 {
        const BIAS: f32 = -8.05;
        BIAS + 4.94 * self.shortfall.ln() - 0.39 * self.decoy_shortfall.ln()
            + 2.79 * (self.phone_shortfall + 0.01).ln()
            + 6.57 * self.squeezed
            + 4.96 * self.stray
    }
}

impl Alignment {
    /// Whether the audio is of other words.
    pub fn is_mismatch(&self, words: &[Variants], scores: &Scores) -> bool {
        let mut spoken = blocks(self.classes.len());
        spoken.retain(|frames| scores.sound_in(frames.clone()) > 0);
        let checked = || spoken.iter().step_by(spoken.len().div_ceil(CHECKED_BLOCKS).max(1)).cloned();
        let frames = (PRIOR_FRAMES + checked().map(|frames| scores.sound_in(frames)).sum::<usize>()) as f32;
        let own = checked()
            .map(|frames| shortfall(&self.classes[frames.clone()], frames.start, scores))
            .sum::<f32>()
            / frames;
        if own < PLAIN_SHORTFALL {
            return false;
        }
        let decoys =
            checked().map(|frames| self.decoy_shortfall(words, frames, scores)).sum::<f32>() / frames;
        let phones = || self.words.iter().flat_map(|word| &word.phones);
        let count = phones().count().max(1) as f32;
        let stray: usize = (0..=self.words.len()).map(|gap| scores.speech_in(self.gap_before(gap))).sum();
        let signs = Signs {
            shortfall: own,
            decoy_shortfall: decoys,
            phone_shortfall: -phones().map(|frames| self.fit(frames.clone(), scores)).sum::<f32>() / count,
            squeezed: phones().filter(|frames| frames.len() <= STATES_PER_PHONE + 1).count() as f32 / count,
            stray: stray as f32 / (PRIOR_FRAMES + scores.sound_in(0..scores.frames())) as f32,
        };
        signs.log_odds() > 0.0 && (1.0 - own / decoys) * frames.sqrt() < CLEAR_LEAD
    }

    /// The mean over the words backwards, and over their phones in random orders.
    fn decoy_shortfall(&self, words: &[Variants], frames: Range<usize>, scores: &Scores) -> f32 {
        let is_inside =
            |word: &&AlignedWord| frames.contains(&word.frames().start.midpoint(word.frames().end));
        let mut decoy: Vec<Variants> =
            self.words.iter().filter(is_inside).map(|word| words[word.word].clone()).collect();
        let (rows, mut random) = (scores.part(frames.clone()), generator(0, 0));
        let next_shortfall = |number: usize| {
            if number == 0 {
                decoy.reverse();
                decoy.iter_mut().flatten().for_each(|variant| variant.phones.reverse());
            } else {
                decoy.shuffle(&mut random);
                decoy.iter_mut().flatten().for_each(|variant| variant.phones.shuffle(&mut random));
            }
            let found = Alignment::forced(&decoy, 0..decoy.len(), frames.len(), |frames| rows.get(frames));
            shortfall(
                found.as_ref().map_or(&self.classes[frames.clone()], |found| &found.classes),
                frames.start,
                scores,
            )
        };
        (0..DECOYS).map(next_shortfall).sum::<f32>() / DECOYS as f32
    }
}

fn shortfall(classes: &[Class], first_frame: usize, scores: &Scores) -> f32 {
    let known = classes.iter().zip(first_frame..).filter(|(class, _)| **class != OTHER);
    known.map(|(&class, frame)| -scores.at(frame, class)).sum()
}
