//! What comes before the layers of a basis over an encoder: linear functions of its hidden states.
//!
//! They are the same for every speaker, so each piece of a recording is reduced as soon as it is encoded.

use std::sync::OnceLock;

use ndarray::{Array1, Array2, ArrayView2, Axis};
use serde::{Deserialize, Serialize};

use super::layer::SpeakerFrames;
use super::normaliser::Normaliser;
use super::speaker::{Recording, rows, speech_sample};
use super::{IntrinsicError, all_moderate, check_sound};
use crate::dense::Dense;
use crate::encoder::EncoderId;

/// From an encoder's hidden states to the frames that a [`Basis`](super::Basis) takes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reduction {
    encoder: EncoderId,
    /// Functions × hidden values.
    weights: Array2<f32>,
    normaliser: Normaliser,
    /// The standard deviation that each function is given.
    scales: Array1<f32>,
    #[serde(skip)]
    packed: OnceLock<Dense>,
}

impl Reduction {
    /// `speakers` are already reduced by the `weights`.
    pub(super) fn new(
        encoder: EncoderId,
        weights: Array2<f32>,
        scales: Array1<f32>,
        speakers: &[Vec<Recording>],
    ) -> Self {
        let sample = |recordings: &Vec<Recording>| rows(recordings, &speech_sample(recordings), scales.len());
        let normaliser = Normaliser::fit(&speakers.iter().map(sample).collect::<Vec<_>>());
        Self { encoder, weights, normaliser, scales, packed: OnceLock::new() }
    }

    pub fn encoder(&self) -> &EncoderId {
        &self.encoder
    }

    /// Values in a frame of the hidden states that it takes.
    pub fn input_width(&self) -> usize {
        self.weights.ncols()
    }

    pub fn reduce(&self, states: ArrayView2<f32>) -> Array2<f32> {
        self.packed.get_or_init(|| Dense::new(self.weights.view(), Array1::zeros(self.width()))).apply(states)
    }

    pub(super) fn width(&self) -> usize {
        self.weights.len_of(Axis(0))
    }

    pub(super) fn apply(&self, recordings: &[Recording]) -> SpeakerFrames {
        let sample = speech_sample(recordings);
        let (mean, scale) = self.normaliser.standardise(&mut rows(recordings, &sample, self.width()));
        let scale = scale * &self.scales;
        let frames = recordings.iter().map(|(frames, _)| (frames - &mean) * &scale).collect();
        SpeakerFrames { frames, sample }
    }

    pub(super) fn check(&self) -> Result<(), IntrinsicError> {
        self.normaliser.check(self.width())?;
        let layers = &self.encoder.layers;
        check_sound(layers.first() >= Some(&1) && layers.is_sorted_by(|a, b| a < b), "encoder layers")?;
        let values = !self.weights.is_empty() && all_moderate(self.weights.iter().chain(&self.scales));
        check_sound(values && self.scales.len() == self.width(), "encoder functions")
    }
}
