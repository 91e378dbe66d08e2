//! One speaker's recordings on their way through a basis.

use std::ops::Range;

use ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis};
use rayon::prelude::*;

use super::functions::PROJECTION_BLOCK;
use super::spread;
use crate::features::{Moments, speech_mask};

/// Speech frames lie within this many dB of their recording's peak.
pub const SPEECH_RANGE: f32 = 30.0;
/// A word starts and ends where its level crosses this many dB below the peak.
const WORD_RANGE: f32 = 35.0;

/// A recording's frames of the kind that [`Basis::input`](super::Basis::input) names, and their levels.
pub type Recording<'a> = (ArrayView2<'a, f32>, &'a [f32]);

/// The frames of a recording of one word, without the silence before and after. `None` if all is silent.
pub fn spoken_part(levels: &[f32]) -> Option<Range<usize>> {
    let loud = speech_mask(levels, WORD_RANGE);
    Some(loud.iter().position(|&loud| loud)?..loud.iter().rposition(|&loud| loud)? + 1)
}

/// Which frames of each recording are speech.
pub(super) fn speech_masks(recordings: &[Recording]) -> Vec<Vec<bool>> {
    recordings.iter().map(|(_, levels)| speech_mask(levels, SPEECH_RANGE)).collect()
}

/// At most `count` speech frames, spread evenly over the recordings.
pub(super) fn speech_sample(
    recordings: &[Recording],
    masks: &[Vec<bool>],
    width: usize,
    count: usize,
) -> Array2<f32> {
    let total = masks.iter().flatten().filter(|&&speech| speech).count();
    let frames = recordings.iter().zip(masks).flat_map(|((frames, _), mask)| frames.outer_iter().zip(mask));
    let mut speech = frames.filter(|(_, speech)| **speech).enumerate();
    let mut sample = Array2::zeros((count.min(total), width));
    for (mut row, wanted) in sample.outer_iter_mut().zip(spread(total, count)) {
        if let Some((_, (frame, _))) = speech.find(|(index, _)| *index == wanted) {
            row.assign(&frame);
        }
    }
    sample
}

pub(super) fn speech_moments(frames: &[Array2<f32>], masks: &[Vec<bool>], width: usize) -> Moments {
    let mut moments = Moments::new(width);
    frames.iter().zip(masks).for_each(|(frames, mask)| moments.add(frames.view(), mask));
    moments
}

/// A new `frames × width` array, filled in parallel. `fill` gets a block and its first frame's number.
pub(super) fn in_blocks(
    frames: usize,
    width: usize,
    fill: impl Fn(usize, ArrayViewMut2<f32>) + Sync,
) -> Array2<f32> {
    let mut output = Array2::zeros((frames, width));
    let blocks = output.axis_chunks_iter_mut(Axis(0), PROJECTION_BLOCK).into_par_iter();
    blocks.enumerate().with_min_len(4).for_each(|(index, block)| fill(index * PROJECTION_BLOCK, block));
    output
}
