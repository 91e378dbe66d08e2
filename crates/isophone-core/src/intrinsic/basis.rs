//! A fitted basis: from one speaker's log-mel frames to their intrinsic spectrogram.

use ndarray::{Array2, ArrayView2, ArrayViewMut1, s};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::normaliser::Normaliser;
use super::speaker::{Recording, in_blocks, speech_masks};
use super::tract::Tract;
use super::{Functions, IntrinsicError, Method, check_sound};
use crate::dtw::scale_to_unit_length;
use crate::features::{BINS, Band, MelBands, Output, RATE};

/// Everything needed to compute intrinsic spectrograms, front-end settings included.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Basis {
    pub(super) method: Method,
    pub(super) band: Band,
    pub(super) input: Input,
    pub(super) layers: Vec<Layer>,
}

impl Basis {
    pub fn method(&self) -> Method {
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
        self.layers.last().map_or(0, |layer| layer.functions.dimensions())
    }

    /// The first `dimensions` components (at most [`Self::dimensions`]) of each of one speaker's recordings.
    ///
    /// The warp and the normalisation draw on all the recordings. Where these are short, the statistics
    /// of the speakers that the basis was fitted on make up for what they lack.
    ///
    /// # Panics
    /// If the frames are not those of [`Self::input`], with a level each.
    pub fn project_speaker(&self, recordings: &[Recording], dimensions: usize) -> Vec<Array2<f32>> {
        let masks = speech_masks(recordings);
        let mut frames = self.input.apply(recordings, &masks);
        for (index, layer) in self.layers.iter().enumerate() {
            let all = layer.functions.dimensions();
            let width = if index + 1 == self.layers.len() { dimensions.min(all) } else { all };
            frames = layer.context.project(&layer.functions, &frames, width);
            layer.normaliser.apply(&mut frames, &masks, width);
        }
        frames
    }

    /// The normalised frames that the first layer sees: cepstra after the vocal-tract warp, or the
    /// paper's mel bands.
    pub fn normalised_input(&self, recordings: &[Recording]) -> Vec<Array2<f32>> {
        self.input.apply(recordings, &speech_masks(recordings))
    }

    /// Refuses a basis whose parts do not fit together, as after reading a damaged file.
    pub fn check(&self) -> Result<(), IntrinsicError> {
        let Input { bands, tract, normaliser } = &self.input;
        let ordered = 0.0 <= bands.low_hertz && bands.low_hertz + 100.0 < bands.high_hertz;
        let possible = bands.high_hertz <= RATE as f64 / 2.0 && (1..=BINS).contains(&bands.count);
        check_sound(ordered && possible && bands.warp == 1.0, "front-end settings")?;
        tract.iter().try_for_each(|tract| tract.check(*bands))?;
        let mut width = tract.as_ref().map_or(bands.count, Tract::width);
        normaliser.check(width)?;
        for Layer { context, functions, normaliser } in &self.layers {
            functions.check()?;
            check_sound(functions.input_width() == width * context.offsets.len(), "layers")?;
            width = functions.dimensions();
            normaliser.check(width)?;
        }
        check_sound(!self.layers.is_empty(), "layers")
    }
}

/// What comes before the first layer.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Input {
    pub bands: MelBands,
    pub tract: Option<Tract>,
    pub normaliser: Normaliser,
}

impl Input {
    fn apply(&self, recordings: &[Recording], masks: &[Vec<bool>]) -> Vec<Array2<f32>> {
        let mut frames = match &self.tract {
            Some(tract) => tract.cepstra(recordings, masks, self.bands),
            None => recordings.iter().map(|(frames, _)| frames.to_owned()).collect(),
        };
        self.normaliser.apply(&mut frames, masks, self.normaliser.width());
        frames
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Layer {
    pub context: Context,
    pub functions: Functions,
    pub normaliser: Normaliser,
}

/// How a layer sees a frame: with which of its neighbours in time.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Context {
    pub offsets: Vec<isize>,
    pub unit_length: bool,
}

impl Context {
    /// Writes the point that stands for one of `frames`.
    pub fn gather(&self, frames: ArrayView2<f32>, frame: usize, mut point: ArrayViewMut1<f32>) {
        let width = frames.ncols();
        for (slot, &offset) in self.offsets.iter().enumerate() {
            let source = frame.saturating_add_signed(offset).min(frames.nrows() - 1);
            point.slice_mut(s![slot * width..(slot + 1) * width]).assign(&frames.row(source));
        }
        if self.unit_length {
            point.into_slice().into_iter().for_each(scale_to_unit_length);
        }
    }

    pub fn project(
        &self,
        functions: &Functions,
        recordings: &[Array2<f32>],
        width: usize,
    ) -> Vec<Array2<f32>> {
        let project = |frames: &Array2<f32>| {
            in_blocks(frames.nrows(), width, |first, block| {
                let mut points = Array2::zeros((block.nrows(), functions.input_width()));
                (first..)
                    .zip(points.outer_iter_mut())
                    .for_each(|(at, point)| self.gather(frames.view(), at, point));
                functions.project_block(points, block);
            })
        };
        recordings.par_iter().map(project).collect()
    }
}
