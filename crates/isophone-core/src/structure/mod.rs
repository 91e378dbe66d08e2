//! Minematsu's structure.

mod tree;
pub mod utterance;

pub use tree::{Map, Merge, Tree};
