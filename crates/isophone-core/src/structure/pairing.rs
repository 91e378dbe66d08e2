//! The one order in which pairs of phones, or of speakers, are listed.

use ndarray::Array2;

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
