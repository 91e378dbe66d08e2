//! What training is given, and how it reports.

use ndarray::Array2;

use crate::acoustic::phones::Variants;
use crate::acoustic::score::ratings::Ratings;

/// An even spread says nothing about a recording longer than this.
pub const LONGEST_STARTING_FRAMES: usize = 6000;

/// Transcribed speech to learn from.
pub struct Utterance {
    /// Frames of [`MEL`](crate::acoustic::MEL).
    pub mel: Array2<f32>,
    pub words: Vec<Variants>,
    pub speaker: usize,
    /// With ratings, each word has one pronunciation.
    pub ratings: Option<Ratings>,
}

#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum TrainingError {
    #[error(
        "training starts from utterances of at most {} s that are long enough for their transcripts, and there is none; \
         cut some recordings into sentences, or mark them in an utterance tier",
        LONGEST_STARTING_FRAMES / 100
    )]
    NoShortUtterance,
    #[error("a scorer needs rated speech from at least 4 speakers, but {0} had any that could be aligned")]
    TooFewRatedSpeakers(usize),
    #[error("interrupted")]
    Interrupted,
}

/// Hears how training is going. An error from `step` ends it.
pub trait Progress: Sync {
    fn stage(&self, name: &str, steps: usize);
    fn step(&self) -> Result<(), TrainingError>;
}
