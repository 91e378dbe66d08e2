//! One layer of a basis: functions of a frame and its neighbours in time, normalised for each speaker.

use ndarray::{Array1, Array2, ArrayView2, ArrayViewMut1, Axis, s};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::adaptation::Adaptation;
use super::normaliser::Normaliser;
use super::speaker::{BLOCK, Position, in_blocks};
use super::student::Student;
use super::{Functions, IntrinsicError, all_moderate, check_sound};
use crate::linalg::{scale_to_unit_length, stack_rows};

/// How a layer sees a frame.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Context {
    offsets: Vec<isize>,
    unit_length: bool,
    /// What the frames pass through, if anything.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub student: Option<Student>,
}

impl Context {
    /// The frame alone.
    pub fn single(unit_length: bool) -> Self {
        Self { offsets: vec![0], unit_length, student: None }
    }

    /// The frames at these offsets, side by side.
    pub fn around(offsets: &[isize]) -> Self {
        Self { offsets: offsets.to_vec(), unit_length: false, student: None }
    }

    /// The points that stand for the frames at `positions`.
    pub fn points(
        &self,
        recordings: &[ArrayView2<f32>],
        positions: impl ExactSizeIterator<Item = Position>,
    ) -> Array2<f32> {
        let Some(student) = &self.student else { return self.gathered(recordings, positions) };
        let positions: Vec<Position> = positions.collect();
        let outputs = |block: &[Position]| student.apply(self.gathered(recordings, block.iter().copied()));
        if positions.len() <= BLOCK {
            return outputs(&positions);
        }
        stack_rows(positions.par_chunks(BLOCK).map(outputs).collect())
    }

    fn gathered(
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
            match frames.as_slice() {
                Some(values) => slot.copy_from_slice(&values[source * slot.len()..][..slot.len()]),
                None => ndarray::aview_mut1(slot).assign(&frames.row(source)),
            }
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
        let scales = functions.spreads(emphasis);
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
        let gathered = input_width * self.context.offsets.len();
        let seen = self.context.student.as_ref().map_or(Ok(gathered), |student| student.check(gathered))?;
        let fits = self.functions.input_width() == seen;
        check_sound(fits && self.scales.len() == self.dimensions() && all_moderate(&self.scales), "layers")
    }
}
