//! Minematsu's structure: a speaker's phones as distributions, known only by the distances between them.
//!
//! [`Tokens`] collects one speaker's frames. From it come the [`Structure`], which no invertible affine map
//! of the frames can change, and a [`Contrast`] with honest uncertainty for each pair of phones. Pairs are
//! always listed in the order of [`pairs`].

mod compare;
mod contrast;
mod edges;
mod forms;
mod gaussian;
mod mixture;
mod pairing;
mod significance;
pub mod survey;
#[cfg(test)]
mod tests;
mod tokens;
mod tree;
pub mod utterance;

pub use compare::{Comparison, Edge, Sampling, Structure, compare_pairs};
pub use contrast::Contrast;
pub use edges::{Estimator, Recipe, StructureError};
pub use gaussian::{Gaussian, bhattacharyya_matrix};
pub use pairing::{pair_index, pairs, square};
pub use tokens::{Selection, Tokens};
pub use tree::{Map, Merge, Tree};
