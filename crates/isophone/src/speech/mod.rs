//! The jobs that start from a transcript: `align`, `train` and `assess`.
//!
//! `text` and `lexicon` turn a transcript into phones. An [`Aligner`] holds them with the acoustic model.

mod align;
mod aligner;
mod assess;
mod lexicon;
mod model_file;
mod numerals;
mod practise;
mod ratings;
mod score_tables;
mod sentence;
mod sound_system;
mod text;
mod train;

pub use align::{AlignSettings, AlignedRecording, Alignments, align};
pub(crate) use aligner::Vowels;
pub use aligner::{Aligner, ModelSettings, UnknownWord};
pub use assess::{AssessSettings, Assessments, assess};
pub use practise::{advice_in_words, sounds_to_practise};
pub use train::{TrainSettings, Trained, train};

use crate::tasks::{Handler, handler};

pub(crate) const TASKS: &[Handler] =
    &[handler::<align::AlignTask>(), handler::<assess::AssessTask>(), handler::<assess::ReferenceTask>()];

const MOST_PHONES: usize = 1000;
