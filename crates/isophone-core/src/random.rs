//! Seeded random numbers.

use ndarray::Array2;
use rand::SeedableRng;
use rand_distr::{Distribution, StandardNormal};

/// The generator behind every random choice. Unlike `StdRng`, it gives the same numbers in every version.
pub type Generator = rand::rngs::ChaCha12Rng;

/// An independent generator for each `stream` of one `seed`, so that parallel tasks need not share one.
pub fn generator(seed: u64, stream: u64) -> Generator {
    let mut key = [0; 32];
    key[..8].copy_from_slice(&seed.to_le_bytes());
    key[8..16].copy_from_slice(&stream.to_le_bytes());
    Generator::from_seed(key)
}

/// One draw from the standard normal distribution.
pub fn normal(generator: &mut Generator) -> f64 {
    StandardNormal.sample(generator)
}

/// A matrix of independent standard normal values.
pub fn normal_matrix(rows: usize, columns: usize, generator: &mut Generator) -> Array2<f64> {
    Array2::from_shape_simple_fn((rows, columns), || normal(generator))
}
