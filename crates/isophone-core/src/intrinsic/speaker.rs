//! One speaker's recordings on their way through a basis.

use std::ops::Range;

use ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis};
use rayon::prelude::*;

use super::IntrinsicError;
use crate::features::{FrameRate, speech_mask};
use crate::sampling::spread;

/// Speech frames lie within this many dB of their recording's peak.
pub const SPEECH_RANGE: f32 = 30.0;
/// A word starts and ends where its level crosses this many dB below the peak.
const WORD_RANGE: f32 = 35.0;
/// Fewer frames leave the functions fitted to noise.
pub(super) const LEAST_SPEECH: usize = 500;
const SAMPLE: usize = 3000;
/// Frames transformed at a time: their kernel values stay in the cache.
pub(super) const BLOCK: usize = 128;

/// A recording's number, and a frame's within it.
pub(super) type Position = (usize, usize);

/// A recording's frames of the kind that a [`Basis`](super::Basis) takes, at the usual rate, and their levels.
pub type Recording<'a> = (ArrayView2<'a, f32>, &'a [f32]);

/// The frames of a recording of one word, without the silence before and after. `None` if all is silent.
pub fn spoken_part(levels: &[f32]) -> Option<Range<usize>> {
    let loud = speech_mask(levels, WORD_RANGE);
    Some(loud.iter().position(|&loud| loud)?..loud.iter().rposition(|&loud| loud)? + 1)
}

/// Every speech frame, in order.
pub(super) fn speech_frames(recordings: &[Recording]) -> Vec<Position> {
    let speech = |(recording, (_, levels)): (usize, &Recording)| {
        let mask = speech_mask(levels, SPEECH_RANGE).into_iter().enumerate();
        mask.filter_map(move |(frame, speech)| speech.then_some((recording, frame)))
    };
    recordings.iter().enumerate().flat_map(speech).collect()
}

/// The speech frames, evenly spread, that a speaker's statistics are taken from.
pub(super) fn speech_sample(recordings: &[Recording]) -> Vec<Position> {
    let speech = speech_frames(recordings);
    spread(speech.len(), SAMPLE).map(|index| speech[index]).collect()
}

/// Refuses recordings, given by their levels, with too little speech to fit a basis on.
pub(super) fn check_speech<'a>(levels: impl Iterator<Item = &'a [f32]>) -> Result<(), IntrinsicError> {
    let speech = levels.flat_map(|levels| speech_mask(levels, SPEECH_RANGE)).filter(|&speech| speech).count();
    let [found, needed] = [speech, LEAST_SPEECH].map(|frames| FrameRate::USUAL.seconds(frames));
    if speech < LEAST_SPEECH { Err(IntrinsicError::TooLittleSpeech { found, needed }) } else { Ok(()) }
}

/// The frames at `positions`.
pub(super) fn rows(recordings: &[Recording], positions: &[Position], width: usize) -> Array2<f32> {
    let mut rows = Array2::zeros((positions.len(), width));
    for (mut row, &(recording, frame)) in rows.outer_iter_mut().zip(positions) {
        row.assign(&recordings[recording].0.row(frame));
    }
    rows
}

/// A new `frames × width` array, filled in parallel. `fill` gets a block's rows and the block.
pub(super) fn in_blocks(
    frames: usize,
    width: usize,
    fill: impl Fn(Range<usize>, ArrayViewMut2<f32>) + Sync,
) -> Array2<f32> {
    let mut output = Array2::zeros((frames, width));
    let blocks = output.axis_chunks_iter_mut(Axis(0), BLOCK).into_par_iter().enumerate().with_min_len(4);
    blocks.for_each(|(index, block)| fill(index * BLOCK..index * BLOCK + block.nrows(), block));
    output
}
