//! Kernel ridge regression from distances to labels.
//!
//! Unlike a vote among the nearest examples, it discounts examples that are close to everything and
//! near-copies of each other, and it learns from the examples of similar words what a word is not.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis};

use crate::linalg::{cholesky, gram, matmul, solve_lower, solve_positive};

const RIDGE: f64 = 0.2;

pub(super) struct Classifier {
    /// Similarity is exp(−`decay` × distance).
    decay: f64,
    /// (K + ridge I)⁻¹
    inverse: Array2<f64>,
    /// Examples × labels.
    weights: Array2<f64>,
}

impl Classifier {
    /// Similarity falls by e^−`sharpness` over the mean of the examples' `distances`.
    pub fn new(distances: ArrayView2<f32>, labels: &[usize], label_count: usize, sharpness: f64) -> Self {
        let distances = distances.mapv(f64::from);
        let decay = sharpness / distances.mean().unwrap_or(0.0).max(1e-6);
        let (kernel, identity) = ((distances * -decay).exp(), Array2::<f64>::eye(labels.len()));
        // Warping distances do not make a true kernel, so the ridge may have to grow.
        let mut ridges = (0..20).map(|step| RIDGE * 2_f64.powi(step));
        let lower = ridges.find_map(|ridge| cholesky((&kernel + &identity * ridge).view()));
        let inverse = gram(solve_lower(lower.as_ref().unwrap_or(&identity).view(), identity.view()).view());
        let targets =
            Array2::from_shape_fn((labels.len(), label_count), |(at, label)| f64::from(labels[at] == label));
        Self { decay, weights: matmul(inverse.view(), targets.view()), inverse }
    }

    pub fn similarities(&self, distances: ArrayView1<f32>) -> Array1<f64> {
        distances.mapv(|distance| (-self.decay * f64::from(distance)).exp())
    }

    /// The weights that a fit without some examples would give, by the block inverse and with no new fit.
    pub fn weights_without(&self, left_out: &[usize]) -> Array2<f64> {
        let columns = self.inverse.select(Axis(1), left_out);
        let own = self.weights.select(Axis(0), left_out);
        let mut weights = self.weights.clone();
        if let Some(shares) = solve_positive(columns.select(Axis(0), left_out).view(), own.view()) {
            weights -= &matmul(columns.view(), shares.view());
        }
        left_out.iter().for_each(|&example| weights.row_mut(example).fill(0.0));
        weights
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::intrinsic::testing::noise;

    #[test]
    fn the_labels_of_examples_left_out_have_no_effect() {
        let places = noise(12, 1, 3);
        let distances = (&places - &places.t()).abs();
        let (labels, mut changed) = ([0, 1, 2].repeat(4), [0, 1, 2].repeat(4));
        (changed[2], changed[9]) = (0, 1);
        let [first, second] =
            [labels, changed].map(|labels| Classifier::new(distances.view(), &labels, 3, 2.0));
        assert!((first.weights_without(&[2, 9]) - second.weights_without(&[2, 9])).abs().sum() < 1e-10);
        assert!((first.weights_without(&[]) - second.weights_without(&[])).abs().sum() > 0.1);
    }
}
