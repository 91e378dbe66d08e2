//! What each frame offers the trackers, measured as a signal's blocks arrive.

use std::ops::Range;

use pulp::{Simd, WithSimd};

use super::periods::{self, Periods};
use super::windows::{SPAN, Window, Windows, into_lanes};
use crate::simd::{self, Vector};

/// The candidates of the measured frames, in order.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Candidates {
    /// Each one's number in the signal.
    pub frames: Vec<usize>,
    pub periods: Vec<Periods>,
}

/// Measures 16 kHz samples at every 10 ms, or at chosen frames.
pub struct CandidateStream {
    windows: Windows,
    found: Candidates,
}

impl CandidateStream {
    /// Measures the frames in any of `ranges`.
    pub fn new(ranges: Vec<Range<usize>>) -> Self {
        Self { windows: Windows::new(ranges), found: Candidates::default() }
    }

    /// Measures every frame.
    pub fn whole() -> Self {
        Self::new(std::iter::once(0..usize::MAX).collect())
    }

    pub fn push(&mut self, block: &[f32]) {
        self.windows.push(block, |frames, windows| self.found.measure(frames, windows));
    }

    pub fn finish(mut self) -> Candidates {
        self.windows.finish(|frames, windows| self.found.measure(frames, windows));
        self.found
    }
}

impl Candidates {
    fn measure(&mut self, frames: &[usize], windows: &[&Window]) {
        self.frames.extend(frames);
        simd::dispatch(Batch { windows, found: self });
    }
}

struct Batch<'a> {
    windows: &'a [&'a Window],
    found: &'a mut Candidates,
}

/// pulp's vectors are aligned only as their lanes are, and half of them would straddle two cache lines.
#[repr(C, align(64))]
struct Lanes<V>([V; SPAN]);

impl WithSimd for Batch<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let zero = simd.splat_f32s(0.0);
        let (mut lanes, mut for_periods) = (Lanes([zero; SPAN]), periods::Scratch::new(zero));
        for group in self.windows.chunks(Vector::<S>::LANES) {
            into_lanes(simd, group, &mut lanes.0);
            periods::measure(simd, &lanes.0, &mut for_periods, group.len(), &mut self.found.periods);
        }
    }
}
