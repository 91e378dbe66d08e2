//! One module for each command.

pub mod align;
pub mod analyze;
pub mod assess;
pub mod demo;
pub mod evaluate;
pub mod fit;
pub mod practice;
pub mod recognize;
mod screening;
pub mod search;
pub mod spectrogram;
pub mod train;
pub mod tube;
mod unknown_words;
pub mod utterance;
