//! A fitted basis: from one speaker's log-mel frames to their intrinsic spectrogram.

use ndarray::Array2;
use serde::{Deserialize, Serialize};

use super::input::Input;
use super::layer::Layer;
use super::{FitMethod, IntrinsicError, Recording, check_sound};
use crate::features::{Band, MelBands, Output};

/// Everything needed to compute intrinsic spectrograms, front-end settings included.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Basis {
    pub(super) method: FitMethod,
    pub(super) band: Band,
    pub(super) input: Input,
    pub(super) layers: Vec<Layer>,
}

impl Basis {
    pub fn method(&self) -> FitMethod {
        self.method
    }

    pub fn band(&self) -> Band {
        self.band
    }

    /// What the front end has to compute.
    pub fn input(&self) -> Output {
        Output::Mel(self.input.bands)
    }

    pub fn bands(&self) -> MelBands {
        self.input.bands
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
    /// If the frames are not those of [`Self::input`], with a level each.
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
        self.input.check()?;
        let widths = [self.input.width()].into_iter().chain(self.layers.iter().map(Layer::dimensions));
        self.layers.iter().zip(widths).try_for_each(|(layer, width)| layer.check(width))?;
        check_sound(!self.layers.is_empty(), "layers")
    }
}
