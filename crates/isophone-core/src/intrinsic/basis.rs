//! A fitted basis: from one speaker's log-mel frames, or reduced hidden states, to their intrinsic spectrogram.

use ndarray::Array2;
use serde::{Deserialize, Serialize};

use super::input::Input;
use super::layer::{Layer, SpeakerFrames};
use super::{FitMethod, IntrinsicError, Recording, Reduction, check_sound};
use crate::features::{Band, MelBands};

/// Everything needed to compute intrinsic spectrograms, front-end settings included.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Basis {
    pub(super) method: FitMethod,
    pub(super) band: Band,
    pub(super) input: Front,
    pub(super) layers: Vec<Layer>,
}

/// What comes before the first layer.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged)]
pub(super) enum Front {
    Mel(Input),
    Encoder(Reduction),
}

impl Front {
    fn apply(&self, recordings: &[Recording]) -> SpeakerFrames {
        match self {
            Self::Mel(input) => input.apply(recordings),
            Self::Encoder(reduction) => reduction.apply(recordings),
        }
    }
}

impl Basis {
    pub fn method(&self) -> FitMethod {
        self.method
    }

    pub fn band(&self) -> Band {
        self.band
    }

    /// The log-mel frames that it takes. `None` for a basis over an encoder.
    pub fn bands(&self) -> Option<MelBands> {
        match &self.input {
            Front::Mel(input) => Some(input.bands),
            Front::Encoder(_) => None,
        }
    }

    /// What makes its frames from hidden states. `None` for a basis on log-mel frames.
    pub fn reduction(&self) -> Option<&Reduction> {
        match &self.input {
            Front::Mel(_) => None,
            Front::Encoder(reduction) => Some(reduction),
        }
    }

    pub fn dimensions(&self) -> usize {
        self.layers.last().map_or(0, Layer::dimensions)
    }

    /// The first `dimensions` components (at most [`Self::dimensions`]) of each of one speaker's recordings.
    ///
    /// The warp and the normalisation draw on all the recordings. Where these are short, the statistics
    /// of the speakers that the basis was fitted on make up for what they lack.
    ///
    /// # Panics
    /// If the frames are not those of [`Self::bands`] or [`Self::reduction`], with a level each.
    pub fn project_speaker(&self, recordings: &[Recording], dimensions: usize) -> Vec<Array2<f32>> {
        let mut voice = self.input.apply(recordings);
        for (number, layer) in (1..).zip(&self.layers) {
            layer.apply(&mut voice, if number == self.layers.len() { dimensions } else { usize::MAX });
        }
        voice.frames
    }

    /// The normalised frames that the first layer sees: cepstra after the vocal-tract warp, or the
    /// paper's mel bands.
    pub fn normalised_input(&self, recordings: &[Recording]) -> Vec<Array2<f32>> {
        self.input.apply(recordings).frames
    }

    /// Refuses a basis whose parts do not fit together, as after reading a damaged file.
    pub fn check(&self) -> Result<(), IntrinsicError> {
        let width = match &self.input {
            Front::Mel(input) => input.check().map(|()| input.width())?,
            Front::Encoder(reduction) => reduction.check().map(|()| reduction.width())?,
        };
        let widths = [width].into_iter().chain(self.layers.iter().map(Layer::dimensions));
        self.layers.iter().zip(widths).try_for_each(|(layer, width)| layer.check(width))?;
        check_sound(!self.layers.is_empty(), "layers")
    }
}
