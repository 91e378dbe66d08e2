//! One layer of a basis: functions of a frame and its neighbours in time, normalised for each speaker.

use ndarray::{Array1, Array2, ArrayView2, ArrayViewMut1, Axis, s};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::adaptation::Adaptation;
use super::normaliser::Normaliser;
use super::speaker::{Position, in_blocks};
use super::{Functions, IntrinsicError, all_moderate, check_sound};
use crate::linalg::scale_to_unit_length;

/// How a layer sees a frame.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Context {
    pub offsets: Vec<isize>,
    pub unit_length: bool,
}

impl Context {
    /// The points that stand for the frames at `positions`.
    pub fn points(
        &self,
        recordings: &[ArrayView2<f32>],
        positions: impl ExactSizeIterator<Item = Position>,
    ) -> Array2<f32> {
        let width = recordings.first().map_or(0, |frames| frames.ncols());
        let mut points = Array2::zeros((positions.len(), width * self.offsets.len()));
        for (point, (recording, frame)) in points.outer_iter_mut().zip(positions) {
            self.gather(recordings[recording], frame, point);
        }
        points
    }

    fn gather(&self, frames: ArrayView2<f32>, frame: usize, point: ArrayViewMut1<f32>) {
        let point = point.into_slice().expect("a row of a new array");
        for (slot, &offset) in point.chunks_exact_mut(frames.ncols()).zip(&self.offsets) {
            let source = frame.saturating_add_signed(offset).min(frames.nrows() - 1);
            ndarray::aview_mut1(slot).assign(&frames.row(source));
        }
        if self.unit_length {
            scale_to_unit_length(point);
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Layer {
    context: Context,
    functions: Functions,
    normaliser: Normaliser,
    adaptation: Option<Adaptation>,
    /// The standard deviation that each function is given.
    scales: Array1<f32>,
}

/// One speaker's recordings as the layers so far leave them, and the speech frames that stand for them.
pub(super) struct SpeakerFrames {
    pub frames: Vec<Array2<f32>>,
    pub sample: Vec<Position>,
}

impl SpeakerFrames {
    pub fn views(&self) -> Vec<ArrayView2<'_, f32>> {
        self.frames.iter().map(|frames| frames.view()).collect()
    }

    fn sampled(&self, context: &Context, functions: &Functions) -> Array2<f32> {
        functions.values(context.points(&self.views(), self.sample.iter().copied()).view())
    }
}

impl Layer {
    /// Each function's spread becomes λ^−`emphasis`, so that the smoothest count most.
    pub fn new(
        context: Context,
        functions: Functions,
        emphasis: f32,
        adapts: bool,
        voices: &[SpeakerFrames],
    ) -> Self {
        let mut samples: Vec<_> =
            voices.par_iter().map(|voice| voice.sampled(&context, &functions)).collect();
        let normaliser = Normaliser::fit(&samples);
        samples.iter_mut().for_each(|sample| drop(normaliser.standardise(sample)));
        let scales = (functions.eigenvalues() / functions.eigenvalues()[0]).powf(-emphasis);
        Self { context, functions, normaliser, adaptation: adapts.then(|| Adaptation::fit(&samples)), scales }
    }

    pub fn dimensions(&self) -> usize {
        self.functions.dimensions()
    }

    /// Replaces the voice's frames by at most `dimensions` functions of them.
    pub fn apply(&self, voice: &mut SpeakerFrames, dimensions: usize) {
        // The speaker's map is found on the sample and folded into the functions, so the frames take one pass.
        let mut sample = voice.sampled(&self.context, &self.functions);
        let (mean, scale) = self.normaliser.standardise(&mut sample);
        let turn = self
            .adaptation
            .as_ref()
            .map_or_else(|| Array2::eye(scale.len()), |adaptation| adaptation.map(sample.view()));
        let map = turn * scale.insert_axis(Axis(1)) * &self.scales;
        let functions =
            self.functions.followed_by(&mean, map.slice(s![.., ..dimensions.min(self.dimensions())]));
        voice.frames.par_iter_mut().for_each(|frames| {
            *frames = in_blocks(frames.nrows(), functions.dimensions(), |rows, block| {
                functions
                    .project_block(self.context.points(&[frames.view()], rows.map(|row| (0, row))), block);
            });
        });
    }

    pub fn check(&self, input_width: usize) -> Result<(), IntrinsicError> {
        self.functions.check()?;
        self.normaliser.check(self.dimensions())?;
        self.adaptation.iter().try_for_each(|adaptation| adaptation.check(self.dimensions()))?;
        let fits = self.functions.input_width() == input_width * self.context.offsets.len();
        check_sound(fits && self.scales.len() == self.dimensions() && all_moderate(&self.scales), "layers")
    }
}
