//! Transcripts as people make them.

pub mod markup;
mod notes;
mod turn;

pub use turn::Turn;
