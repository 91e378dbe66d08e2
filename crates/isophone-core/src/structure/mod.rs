//! Minematsu's structure.

pub mod utterance;
