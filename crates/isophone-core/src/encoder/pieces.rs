//! Audio of any length through the encoder, in pieces that are cut where it is quietest.

use ndarray::{Array2, ArrayView2, s};
use rayon::prelude::*;

use super::network::{Encoder, STRIDE};
use crate::features::RATE;
use crate::linalg::stack_rows;

/// Attention costs the square of a piece's length, and longer pieces tell words apart no better.
const SHORTEST_PIECE: usize = 8 * RATE;
const LONGEST_PIECE: usize = 12 * RATE;
/// A cut falls in the middle of the quietest run of this many strides.
const PAUSE: usize = 6;
/// The silence after a piece stands for the padding that the model was trained with.
const SILENCE: usize = 15 * STRIDE;
/// The frames of the longest piece, each of which needs a position in the model.
pub const MOST_FRAMES: usize = (LONGEST_PIECE + SILENCE) / STRIDE;
/// Each piece is scaled to this peak, so that a recording's gain does not matter.
const PEAK: f32 = 0.5;
/// A piece with a lower peak is not scaled any further.
const FAINTEST_PEAK: f32 = 1e-4;

/// An [`Encoder`] part-way through a signal. The frames do not depend on where its blocks are cut.
pub struct EncoderStream<'a, Keep> {
    encoder: &'a Encoder,
    keep: Keep,
    pending: Vec<f32>,
    /// Pieces wait until every thread can have one.
    waiting: Vec<Vec<f32>>,
    kept: Vec<Array2<f32>>,
}

impl<'a, Keep: Fn(ArrayView2<f32>) -> Array2<f32> + Sync> EncoderStream<'a, Keep> {
    /// Of each piece's hidden states, only what `keep` makes of them is held.
    pub fn new(encoder: &'a Encoder, keep: Keep) -> Self {
        Self { encoder, keep, pending: Vec::new(), waiting: Vec::new(), kept: Vec::new() }
    }

    pub fn push(&mut self, samples: &[f32]) {
        for block in samples.chunks(RATE) {
            self.pending.extend_from_slice(block);
            if self.pending.len() > LONGEST_PIECE {
                let cut = quietest_cut(&self.pending);
                self.waiting.push(self.pending.drain(..cut).collect());
            }
            if self.waiting.len() >= rayon::current_num_threads() {
                self.encode_waiting();
            }
        }
    }

    /// A frame for every 20 ms that has begun, and at least one.
    pub fn finish(mut self) -> Array2<f32> {
        self.waiting.push(std::mem::take(&mut self.pending));
        self.encode_waiting();
        stack_rows(self.kept)
    }

    fn encode_waiting(&mut self) {
        let encode = |mut piece: Vec<f32>| {
            let frames = piece.len().div_ceil(STRIDE).max(1);
            let gain = PEAK / piece.iter().fold(FAINTEST_PEAK, |peak, sample| peak.max(sample.abs()));
            piece.iter_mut().for_each(|sample| *sample *= gain);
            piece.resize(frames * STRIDE + SILENCE, 0.0);
            (self.keep)(self.encoder.hidden_states(&piece).slice(s![..frames, ..]))
        };
        self.kept.par_extend(self.waiting.par_drain(..).map(encode));
    }
}

/// Where to end a piece. It leaves a second at least for the next.
fn quietest_cut(samples: &[f32]) -> usize {
    let strides = samples[SHORTEST_PIECE..LONGEST_PIECE - RATE].chunks_exact(STRIDE);
    let energies: Vec<f32> =
        strides.map(|stride| stride.iter().map(|sample| sample * sample).sum()).collect();
    let pauses = energies.windows(PAUSE).map(|pause| pause.iter().sum::<f32>()).enumerate();
    let quietest = pauses.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(start, _)| start);
    SHORTEST_PIECE + (quietest + PAUSE / 2) * STRIDE
}

/// `count` frames at the usual rate, each interpolated between the two of the encoder's that its centre lies between.
pub fn at_usual_rate(frames: ArrayView2<f32>, count: usize) -> Array2<f32> {
    let last = frames.nrows() - 1;
    Array2::from_shape_fn((count, frames.ncols()), |(frame, column)| {
        let [before, after] = [frame / 2, frame / 2 + 1].map(|at| frames[[at.min(last), column]]);
        before + (after - before) * if frame % 2 == 0 { 0.25 } else { 0.75 }
    })
}
