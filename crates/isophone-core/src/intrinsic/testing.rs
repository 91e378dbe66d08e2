//! Small seeded inputs for tests.

use ndarray::Array2;

use crate::random::{generator, normal_matrix};

pub fn noise(rows: usize, columns: usize, seed: u64) -> Array2<f32> {
    normal_matrix(rows, columns, &mut generator(seed, 0)).mapv(|value| value as f32)
}
