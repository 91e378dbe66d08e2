//! The samples around each wanted frame, cut from a signal as its blocks arrive and set in vector lanes.

use std::cmp::Reverse;
use std::ops::Range;

use pulp::Simd;

use crate::features::{HOP, RATE};

/// Samples around a frame's centre: 56 ms, for the longest period and the stretch that is compared across it.
pub(super) const SPAN: usize = 896;
/// Samples gathered before they are cut, so that sparse frames still fill the lanes.
const BATCH: usize = 8 * RATE;
const MOST_LANES: usize = 16;

pub(super) type Window = [f32; SPAN];

/// Frame `i` is centred on `(i + ½)` hops, as in `features`. There is silence beyond both ends.
pub(super) struct Windows {
    /// From the start of `next_frame`'s window.
    pending: Vec<f32>,
    next_frame: usize,
    samples_seen: usize,
    /// Last first, so that those that are over can be popped.
    wanted: Vec<Range<usize>>,
}

impl Windows {
    pub fn new(mut wanted: Vec<Range<usize>>) -> Self {
        wanted.sort_by_key(|range| Reverse(range.start));
        Self { pending: vec![0.0; SPAN / 2 - HOP / 2], next_frame: 0, samples_seen: 0, wanted }
    }

    /// Gives `take` some of the wanted frames that are now complete, with their numbers.
    pub fn push(&mut self, block: &[f32], mut take: impl FnMut(&[usize], &[&Window])) {
        for piece in block.chunks(BATCH) {
            self.pending.extend_from_slice(piece);
            self.samples_seen += piece.len();
            if self.pending.len() >= BATCH {
                self.cut((self.pending.len() - SPAN) / HOP, &mut take);
            }
        }
    }

    /// Gives `take` the rest. A signal of `n` samples has `n / HOP` frames, rounded to the nearest.
    pub fn finish(mut self, take: impl FnMut(&[usize], &[&Window])) {
        self.pending.resize(self.pending.len() + SPAN, 0.0);
        self.cut((self.samples_seen + HOP / 2) / HOP - self.next_frame, take);
    }

    fn cut(&mut self, count: usize, mut take: impl FnMut(&[usize], &[&Window])) {
        let first = self.next_frame;
        let frames: Vec<usize> = (first..first + count).filter(|&frame| self.wants(frame)).collect();
        let window =
            |frame: &usize| self.pending[(frame - first) * HOP..].first_chunk().expect("a whole window");
        take(&frames, &frames.iter().map(window).collect::<Vec<_>>());
        self.pending.drain(..count * HOP);
        self.next_frame += count;
    }

    fn wants(&mut self, frame: usize) -> bool {
        while self.wanted.pop_if(|range| range.end <= frame).is_some() {}
        self.wanted.last().is_some_and(|range| range.start <= frame)
    }
}

/// Sets one window in each lane. Spare lanes repeat the first.
#[inline(always)]
pub(super) fn into_lanes<S: Simd>(simd: S, group: &[&Window], lanes: &mut [S::f32s; SPAN]) {
    // The shuffle leaves the lanes in an order of its own, which numbered quads reveal.
    let mut quads = [simd.splat_f32s(0.0); 4];
    for (number, quad) in bytemuck::cast_slice_mut::<_, [f32; 4]>(&mut quads).iter_mut().enumerate() {
        *quad = [number as f32; 4];
    }
    let order = simd.deinterleave_shfl_f32s(quads);
    let mut sources = [group[0]; MOST_LANES];
    for (&number, window) in bytemuck::cast_slice::<_, f32>(&order[..1]).iter().zip(group) {
        sources[number as usize] = window;
    }
    for (index, four) in lanes.as_chunks_mut::<4>().0.iter_mut().enumerate() {
        for (quad, source) in bytemuck::cast_slice_mut::<_, [f32; 4]>(&mut quads).iter_mut().zip(&sources) {
            *quad = source.as_chunks().0[index];
        }
        *four = simd.deinterleave_shfl_f32s(quads);
    }
}
