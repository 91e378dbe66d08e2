//! A mixture of diagonal Gaussians over frames, as one matrix product: a rough model of anyone's speech.

use ndarray::{Array2, ArrayView2, Axis, s};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{IntrinsicError, all_moderate, check_sound};
use crate::linalg::matmul;
use crate::sampling::spread;
use crate::simd;

/// Frames of unit variance are assumed.
const VARIANCE_FLOOR: f32 = 0.02;
const TRAINING_FRAMES: usize = 30_000;
const REFINEMENTS: usize = 6;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Mixture {
    /// Takes [x, x², 1] to each component's log density and weight.
    coefficients: Array2<f32>,
}

impl Mixture {
    /// Fits to the speakers' samples together, going on from `start` if it has as many `components`.
    pub fn fit(samples: &[Array2<f32>], components: usize, start: Option<Self>) -> Self {
        let rows: Vec<_> = samples.iter().flat_map(|sample| sample.outer_iter()).collect();
        let rows: Vec<_> = spread(rows.len(), TRAINING_FRAMES).map(|index| rows[index]).collect();
        let frames = ndarray::stack(Axis(0), &rows).expect("there are frames, of one width");
        let start = start.filter(|start| start.coefficients.ncols() == components);
        let start = start.unwrap_or_else(|| Self::seeded(frames.view(), components));
        (0..REFINEMENTS).fold(start, |mixture, _| mixture.refined(frames.view()))
    }

    /// Components of unit variance on evenly spread frames.
    fn seeded(frames: ArrayView2<f32>, components: usize) -> Self {
        let width = frames.ncols();
        let seeds: Vec<usize> = spread(frames.nrows(), components).collect();
        let mut sums = powers(frames.select(Axis(0), &seeds).view());
        sums.slice_mut(s![.., width..2 * width]).map_inplace(|square| *square += 1.0);
        Self::from_sums(sums)
    }

    /// One round of expectation–maximisation.
    fn refined(&self, frames: ArrayView2<f32>) -> Self {
        let blocks = frames.axis_chunks_iter(Axis(0), 1024).into_par_iter().map(|block| {
            let powers = powers(block);
            matmul(self.posteriors(&powers).0.t(), powers.view())
        });
        let none = Array2::zeros(self.coefficients.t().dim());
        Self::from_sums(blocks.collect::<Vec<_>>().iter().fold(none, |sum, block| sum + block))
    }

    /// From each component's sums of [x, x², 1].
    fn from_sums(mut sums: Array2<f32>) -> Self {
        let width = sums.ncols() / 2;
        for mut component in sums.outer_iter_mut() {
            let count = component[2 * width] + 1e-3;
            component[2 * width] = count.ln();
            for axis in 0..width {
                let mean = component[axis] / count;
                let variance = (component[width + axis] / count - mean * mean).max(VARIANCE_FLOOR);
                (component[axis], component[width + axis]) = (mean / variance, -0.5 / variance);
                component[2 * width] -= 0.5 * (mean * mean / variance + variance.ln());
            }
        }
        Self { coefficients: sums.t().as_standard_layout().into_owned() }
    }

    /// The frames' log likelihood, up to a constant for each frame.
    pub fn log_likelihood(&self, frames: ArrayView2<f32>) -> f64 {
        self.posteriors(&powers(frames)).1
    }

    /// Σ sourceᵀ (μ / σ²) over frames and the components that they belong to: how their likelihood grows
    /// with a linear map from the `sources` to the `frames`.
    pub fn pull(&self, sources: ArrayView2<f32>, frames: ArrayView2<f32>) -> Array2<f32> {
        let sums = matmul(sources.t(), self.posteriors(&powers(frames)).0.view());
        matmul(sums.view(), self.coefficients.slice(s![..frames.ncols(), ..]).t())
    }

    fn posteriors(&self, powers: &Array2<f32>) -> (Array2<f32>, f64) {
        let mut scores = matmul(powers.view(), self.coefficients.view());
        let mut likelihood = 0.0;
        let rows = scores.as_slice_mut().expect("just made").chunks_exact_mut(self.coefficients.ncols());
        simd::vectorised(
            #[inline(always)]
            || {
                for scores in rows {
                    let best = simd::largest(scores);
                    for score in scores.iter_mut() {
                        *score = simd::exp((*score - best).max(-30.0));
                    }
                    let total = simd::sum(scores);
                    for score in scores.iter_mut() {
                        *score *= total.recip();
                    }
                    likelihood += f64::from(best + simd::ln(total));
                }
            },
        );
        (scores, likelihood)
    }

    pub fn check(&self, width: usize) -> Result<(), IntrinsicError> {
        let shape = self.coefficients.nrows() == 2 * width + 1 && !self.coefficients.is_empty();
        check_sound(shape && all_moderate(&self.coefficients), "mixture components")
    }
}

/// [x, x², 1] for each frame.
fn powers(frames: ArrayView2<f32>) -> Array2<f32> {
    let width = frames.ncols();
    let mut powers = Array2::ones((frames.nrows(), 2 * width + 1));
    powers.slice_mut(s![.., ..width]).assign(&frames);
    powers.slice_mut(s![.., width..2 * width]).zip_mut_with(&frames, |square, value| *square = value * value);
    powers
}
