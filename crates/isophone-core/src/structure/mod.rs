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
mod significance;
#[cfg(test)]
mod tests;
mod tokens;
mod tree;
pub mod utterance;

pub use compare::{Comparison, Edge, Sampling, Structure, compare_pairs};
pub use contrast::Contrast;
pub use edges::{Method, Recipe, StructureError};
pub use gaussian::{Gaussian, bhattacharyya_matrix};
use ndarray::Array2;
pub use tokens::{Selection, Tokens};
pub use tree::{Map, Merge, Tree};

/// Every `(a, b)` with `a < b < count`, in row order.
pub fn pairs(count: usize) -> impl Iterator<Item = (usize, usize)> + Clone {
    (0..count).flat_map(move |a| (a + 1..count).map(move |b| (a, b)))
}

/// Where `(a, b)`, in either order, comes among the [`pairs`].
pub fn pair_index(count: usize, a: usize, b: usize) -> usize {
    let (a, b) = (a.min(b), a.max(b));
    a * (2 * count - a - 3) / 2 + b - 1
}

/// The symmetric matrix with a zero diagonal that has `values` at its [`pairs`].
pub fn square(count: usize, values: impl IntoIterator<Item = f64>) -> Array2<f64> {
    let mut matrix = Array2::zeros((count, count));
    for ((a, b), value) in pairs(count).zip(values) {
        (matrix[[a, b]], matrix[[b, a]]) = (value, value);
    }
    matrix
}
