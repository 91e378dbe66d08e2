//! Mean and variance normalisation for one speaker, with priors for what a short recording cannot show.

use ndarray::{Array1, Array2, Zip, s};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::speaker::speech_moments;
use super::{IntrinsicError, all_moderate, check_sound};
use crate::features::Moments;

/// Frames to one independent observation: about a syllable.
const FRAMES_PER_OBSERVATION: f64 = 15.0;
/// The most frames that a prior is worth.
const PRIOR_FRAMES: f64 = 200.0;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Normaliser {
    /// The typical speaker's mean and variance.
    mean: Array1<f32>,
    variance: Array1<f32>,
    /// Frames that the typical mean is worth: few where speakers and microphones differ much.
    mean_weights: Array1<f32>,
    /// The standard deviation that each dimension is given.
    scales: Array1<f32>,
}

impl Normaliser {
    /// `scales` has one value for each dimension of the speakers' moments.
    pub fn fit(speakers: &[Moments], scales: Array1<f32>) -> Self {
        // A speaker with a few seconds of speech says little about what is typical.
        let weight = |speaker: &Moments| speaker.count.min(5.0 * PRIOR_FRAMES);
        let total: f64 = speakers.iter().map(weight).sum();
        let average = |value: &dyn Fn(&Moments) -> Array1<f64>| {
            let terms = speakers.iter().map(|speaker| value(speaker) * weight(speaker) / total);
            terms.fold(Array1::<f64>::zeros(scales.len()), |sum, term| sum + term)
        };
        let mean = average(&Moments::mean);
        let variance = average(&Moments::variance) + 1e-8;
        let between = average(&|speaker| (speaker.mean() - &mean).pow2());
        let mean_weights =
            (FRAMES_PER_OBSERVATION * &variance / between).mapv(|frames| frames.min(PRIOR_FRAMES));
        let [mean, variance, mean_weights] =
            [mean, variance, mean_weights].map(|values| values.mapv(|v| v as f32));
        Self { mean, variance, mean_weights, scales }
    }

    /// Takes the first dimension's mean from the speaker alone, as suits a recording's arbitrary gain.
    pub fn with_free_gain(mut self) -> Self {
        self.mean_weights[0] = 1e-6;
        self
    }

    pub fn width(&self) -> usize {
        self.scales.len()
    }

    /// Normalises one speaker's recordings, which may have only the first `width` dimensions.
    pub fn apply(&self, recordings: &mut [Array2<f32>], masks: &[Vec<bool>], width: usize) {
        let (mean, scale) = self.mean_and_scale(&speech_moments(recordings, masks, width));
        recordings.par_iter_mut().for_each(|frames| {
            for frame in frames.rows_mut() {
                Zip::from(frame)
                    .and(&mean)
                    .and(&scale)
                    .for_each(|value, mean, scale| *value = (*value - mean) * scale);
            }
        });
    }

    /// What to subtract from a speaker's frames, and what to multiply them by.
    pub fn mean_and_scale(&self, speaker: &Moments) -> (Array1<f32>, Array1<f32>) {
        let (own_mean, own_variance) =
            (speaker.mean().mapv(|v| v as f32), speaker.variance().mapv(|v| v as f32));
        let (count, prior, kept) = (speaker.count as f32, PRIOR_FRAMES as f32, s![..own_mean.len()]);
        let weights = self.mean_weights.slice(kept);
        let mean = (&own_mean * count + &self.mean.slice(kept) * &weights) / (&weights + count);
        let spread = own_variance + (own_mean - &mean).pow2();
        let variance = (spread * count + &self.variance.slice(kept) * prior) / (count + prior);
        (mean, &self.scales.slice(kept) / variance.sqrt())
    }

    pub fn check(&self, width: usize) -> Result<(), IntrinsicError> {
        let parts = [&self.mean, &self.variance, &self.mean_weights, &self.scales];
        let positive = self.variance.iter().chain(&self.mean_weights).all(|&value| value > 0.0);
        check_sound(positive && parts.iter().all(|part| part.len() == width && all_moderate(*part)), "priors")
    }
}
