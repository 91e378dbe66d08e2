//! Turns a speaker's frames to fit everyone else's.
//!
//! What is left of a voice after normalisation is close to a linear map. Whitening the speaker's frames
//! leaves only a rotation (Minematsu, §3.3), which is then chosen to suit a mixture of all speakers' sounds:
//! the orthogonal Procrustes solution, alternating with the frames' assignment to the mixture.

use ndarray::{Array2, ArrayView2};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::IntrinsicError;
use super::mixture::Mixture;
use crate::linalg::{gram, matmul, symmetric_eigen};

/// Fewer frames hold too few different sounds to show a map.
const LEAST_FRAMES: usize = 300;
/// The identity counts as this many frames in the covariance, and in the rotation.
const WHITENING_PRIOR: f32 = 300.0;
const ROTATION_PRIOR: f32 = 100.0;
const COMPONENTS: usize = 64;
const ITERATIONS: usize = 4;
const TRAINING_ROUNDS: usize = 3;

/// Frames have zero mean and unit variance throughout.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Adaptation {
    mixture: Mixture,
}

impl Adaptation {
    /// Alternates between turning each speaker's sample and fitting the mixture to the results.
    pub fn fit(samples: &[Array2<f32>]) -> Self {
        let mapped = |map: &(dyn Fn(ArrayView2<f32>) -> Array2<f32> + Sync)| -> Vec<_> {
            samples.par_iter().map(|sample| matmul(sample.view(), map(sample.view()).view())).collect()
        };
        let mut adaptation = Self { mixture: Mixture::fit(&mapped(&whitening), COMPONENTS, None) };
        for _ in 1..TRAINING_ROUNDS {
            let turned = mapped(&|sample| adaptation.map(sample));
            adaptation.mixture = Mixture::fit(&turned, COMPONENTS, Some(adaptation.mixture));
        }
        adaptation
    }

    /// The matrix to multiply this speaker's frames by.
    pub fn map(&self, sample: ArrayView2<f32>) -> Array2<f32> {
        let identity = Array2::<f32>::eye(sample.ncols());
        if sample.nrows() < LEAST_FRAMES {
            return identity;
        }
        let whitening = whitening(sample);
        let mut map = whitening.clone();
        for _ in 0..ITERATIONS {
            let pull = self.mixture.pull(sample, matmul(sample, map.view()).view());
            let target = matmul(whitening.view(), pull.view()) + &identity * ROTATION_PRIOR;
            let rotation = matmul(target.view(), inverse_root(gram(target.view())).view());
            map = matmul(whitening.view(), rotation.view());
        }
        map
    }

    pub fn check(&self, width: usize) -> Result<(), IntrinsicError> {
        self.mixture.check(width)
    }
}

fn whitening(sample: ArrayView2<f32>) -> Array2<f32> {
    let scatter = gram(sample) + Array2::<f32>::eye(sample.ncols()) * WHITENING_PRIOR;
    inverse_root(scatter / (sample.nrows() as f32 + WHITENING_PRIOR))
}

fn inverse_root(matrix: Array2<f32>) -> Array2<f32> {
    let Some((values, vectors)) = symmetric_eigen(matrix.mapv(f64::from).view()) else {
        return Array2::eye(matrix.nrows());
    };
    let scaled = &vectors / values.mapv(|value| value.max(1e-7 * values[0] + 1e-20).sqrt());
    matmul(scaled.view(), vectors.t()).mapv(|value| value as f32)
}

#[cfg(test)]
mod tests {
    use ndarray::Axis;

    use super::*;
    use crate::intrinsic::testing::noise;

    #[test]
    fn a_new_speakers_linear_distortion_is_mostly_undone() {
        let sounds = noise(12, 4, 1).select(Axis(0), &(0..6000).map(|frame| frame % 12).collect::<Vec<_>>());
        let sounds = &sounds - sounds.mean_axis(Axis(0)).unwrap();
        let speaker = |seed| &sounds + 0.15 * noise(6000, 4, seed);
        let adaptation = Adaptation::fit(&[speaker(2), speaker(3)]);
        let (plain, distortion) = (speaker(4), Array2::<f32>::eye(4) + noise(4, 4, 5) * 0.12);
        let distorted = plain.dot(&distortion);
        let adapted = |frames: &Array2<f32>| frames.dot(&adaptation.map(frames.view()));
        assert!(
            (adapted(&distorted) - adapted(&plain)).pow2().sum() < 0.1 * (distorted - plain).pow2().sum()
        );
    }
}
