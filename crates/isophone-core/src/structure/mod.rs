//! Minematsu's structure: a speaker's phones, known only by the distances between them.
//!
//! [`Speech`] is one speaker's tokens. From it comes their [`System`]: a [`Structure`], which no invertible affine
//! map of the frames can change, and a [`Contrast`] with an interval, a test and a [`Verdict`] for each pair of
//! phones. Pairs are always listed in the order of [`pairs`].

mod compare;
mod contrast;
mod edges;
mod error;
mod forms;
mod gaussian;
mod mixture;
mod model;
mod overlap;
mod pairing;
pub mod survey;
mod system;
#[cfg(test)]
mod tests;
mod tokens;
mod tree;
pub mod utterance;

pub use compare::{Comparison, Edge, Sampling, Structure, compare_pairs};
pub use contrast::{Category, Contrast, ENOUGH_TOKENS, Environment, Role, SMALL_DISTANCE, Verdict};
pub use edges::{Estimator, Recipe};
pub use gaussian::{Gaussian, bhattacharyya_matrix};
pub use model::{Estimate, path};
pub use pairing::{pair_index, pairs, square};
pub use system::{Observation, Speech, System};
pub use tokens::{Selection, Tokens};
pub use tree::{Map, Merge, Tree};
