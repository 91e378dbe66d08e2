//! A trained network that says which sound each frame is.

use std::ops::Range;

use ndarray::{Array1, Array2, ArrayView2, Axis, s};
use rayon::prelude::*;

use super::input::{BLOCK, Input, STEP_WIDTH, STRIDE, blocks, push_steps};
use super::layers::{Network, log_softmax};
use crate::acoustic::phones::{OTHER, SILENCE, class_count};
use crate::simd;

/// How much of a class's frequency in training is divided out of its posterior.
const PRIOR_WEIGHT: f32 = 0.5;
/// No frame costs more than this, so that one odd sound cannot drag a path far.
pub const WORST_SCORE: f32 = -12.0;
/// What a frame of speech costs inside a pause: a repeated word or a cough must have somewhere to go.
pub const STRAY_SPEECH: f32 = -4.5;
/// What a frame costs inside a word whose sounds are unknown, or in a passage that the text lacks. A weak
/// learner's own words cost a little less.
pub const UNKNOWN_SOUND: f32 = -3.0;

#[derive(Clone, Debug, PartialEq)]
pub struct AcousticNetwork {
    pub network: Network,
    /// The log frequency of each class in training.
    pub log_priors: Array1<f32>,
}

impl AcousticNetwork {
    /// Whether the parts agree with each other and with a phone set of this size.
    pub fn is_valid(&self, phones: usize) -> bool {
        self.network.inputs() == STEP_WIDTH
            && self.network.outputs() == STRIDE * class_count(phones)
            && self.log_priors.len() == class_count(phones)
            && self.log_priors.iter().all(|prior| prior.is_finite())
    }

    /// The log probability of every class, for a run of frames that is not empty. [`OTHER`] is the chance that
    /// experts would mark the sound as wrong.
    pub fn log_posteriors(&self, input: &Input, frames: Range<usize>) -> Array2<f32> {
        let (reach, classes) = (self.network.reach(), self.log_priors.len());
        let steps = frames.len().div_ceil(STRIDE) + 2 * reach;
        let mut rows = Vec::with_capacity(steps * STEP_WIDTH);
        let first = frames.start as isize - (reach * STRIDE) as isize;
        push_steps(&mut rows, input.frames.as_slice().expect("made contiguous"), first, steps);
        let rows = ArrayView2::from_shape((steps, STEP_WIDTH), &rows).expect("whole steps");
        let mut outputs = self.network.forward(rows);
        log_softmax(&mut outputs, classes);
        let outputs =
            outputs.into_shape_with_order((steps * STRIDE, classes)).expect("a step is whole frames");
        outputs.slice_move(s![reach * STRIDE..reach * STRIDE + frames.len(), ..])
    }

    /// The same for every frame.
    pub fn all_log_posteriors(&self, input: &Input) -> Array2<f32> {
        let mut all = Array2::zeros((input.len(), self.log_priors.len()));
        let parts = all.axis_chunks_iter_mut(Axis(0), BLOCK).into_par_iter().zip(blocks(input.len()));
        parts.for_each(|(mut part, frames)| part.assign(&self.log_posteriors(input, frames)));
        all
    }

    /// Turns log posteriors into what the search adds up: 0 for a frame's best class, and less for the others.
    pub fn search_scores(&self, mut log_posteriors: Array2<f32>) -> Array2<f32> {
        let priors = (&self.log_priors * PRIOR_WEIGHT).to_vec();
        let values = log_posteriors.as_slice_mut().expect("rows are contiguous");
        simd::vectorised(
            #[inline(always)]
            || {
                for frame in values.chunks_exact_mut(priors.len()) {
                    for (score, prior) in frame.iter_mut().zip(&priors) {
                        *score -= prior;
                    }
                    frame[usize::from(OTHER)] = f32::MIN;
                    let best = simd::largest(frame);
                    for score in frame.iter_mut() {
                        *score = (*score - best).max(WORST_SCORE);
                    }
                    let silence = frame[usize::from(SILENCE)];
                    frame[usize::from(SILENCE)] = silence.max(STRAY_SPEECH);
                    frame[usize::from(OTHER)] = (silence - 0.1).max(UNKNOWN_SOUND);
                }
            },
        );
        log_posteriors
    }
}

/// The mean of the networks' scores for the same frames. There is at least one.
pub fn mean_scores(mut scores: impl ExactSizeIterator<Item = Array2<f32>>) -> Array2<f32> {
    let (count, first) = (scores.len() as f32, scores.next().expect("a model has a network"));
    if count == 1.0 { first } else { scores.fold(first, |sum, other| sum + other) * count.recip() }
}
