//! Mean and variance normalisation for one speaker, with priors for what a short recording cannot show.

use ndarray::{Array1, Array2};
use serde::{Deserialize, Serialize};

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
}

impl Normaliser {
    /// From a sample of each speaker's speech frames. At least one has frames.
    pub fn fit(samples: &[Array2<f32>]) -> Self {
        let speakers: Vec<Moments> = samples.iter().map(moments).collect();
        let total: f64 = speakers.iter().map(|speaker| speaker.count).sum();
        let average = |value: &dyn Fn(&Moments) -> Array1<f64>| {
            let terms = speakers.iter().map(|speaker| value(speaker) * speaker.count / total);
            terms.reduce(|sum, term| sum + term).unwrap_or_default()
        };
        let mean = average(&Moments::mean);
        let variance = average(&Moments::variance) + 1e-8;
        let between = average(&|speaker| (speaker.mean() - &mean).pow2());
        let mean_weights =
            (FRAMES_PER_OBSERVATION * &variance / between).mapv(|frames| frames.min(PRIOR_FRAMES));
        let [mean, variance, mean_weights] = [mean, variance, mean_weights].map(narrowed);
        Self { mean, variance, mean_weights }
    }

    /// Takes the first dimension's mean from the speaker alone, as suits a recording's arbitrary gain.
    pub fn with_free_gain(mut self) -> Self {
        self.mean_weights[0] = 1e-6;
        self
    }

    pub fn width(&self) -> usize {
        self.mean.len()
    }

    /// Gives a speaker's sample zero mean and unit variance. Returns what it subtracted and multiplied by.
    pub fn standardise(&self, sample: &mut Array2<f32>) -> (Array1<f32>, Array1<f32>) {
        let own = moments(sample);
        let (own_mean, own_variance) = (narrowed(own.mean()), narrowed(own.variance()));
        // The priors fade quickly, since they describe other words in perhaps another language.
        let (count, fade) = (own.count as f32, (1.0 + (own.count / PRIOR_FRAMES).powi(2)).recip() as f32);
        let (weights, prior) = (&self.mean_weights * fade, PRIOR_FRAMES as f32 * fade);
        let mean = (&own_mean * count + &self.mean * &weights) / (weights + count);
        let spread = own_variance + (own_mean - &mean).pow2();
        let scale = ((spread * count + &self.variance * prior) / (count + prior)).sqrt().recip();
        *sample -= &mean;
        *sample *= &scale;
        (mean, scale)
    }

    pub fn check(&self, width: usize) -> Result<(), IntrinsicError> {
        let parts = [&self.mean, &self.variance, &self.mean_weights];
        let positive = self.variance.iter().chain(&self.mean_weights).all(|&value| value > 0.0);
        check_sound(positive && parts.iter().all(|part| part.len() == width && all_moderate(*part)), "priors")
    }
}

fn moments(frames: &Array2<f32>) -> Moments {
    let mut moments = Moments::new(frames.ncols());
    moments.add(frames.view(), &vec![true; frames.nrows()]);
    moments
}

fn narrowed(values: Array1<f64>) -> Array1<f32> {
    values.mapv(|value| value as f32)
}
