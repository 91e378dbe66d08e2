//! What each frame offers the trackers, measured as a signal's blocks arrive.

use std::ops::Range;

use pulp::{Simd, WithSimd};

use super::periods::{self, Periods};
use super::poles::{self, Poles};
use super::windows::{SPAN, Window, Windows, into_lanes};
use crate::simd::{self, Vector};

/// The candidates of the measured frames, in order.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Candidates {
    /// Each one's number in the signal.
    pub frames: Vec<usize>,
    pub periods: Vec<Periods>,
    /// Empty unless the stream was made [`with_poles`](CandidateStream::with_poles).
    pub poles: Vec<Poles>,
}

/// Measures 16 kHz samples at every 10 ms, or at chosen frames.
pub struct CandidateStream {
    windows: Windows,
    found: Candidates,
    with_poles: bool,
}

impl CandidateStream {
    /// Measures the frames in any of `ranges`.
    pub fn new(ranges: Vec<Range<usize>>) -> Self {
        Self { windows: Windows::new(ranges), found: Candidates::default(), with_poles: false }
    }

    /// Measures every frame.
    pub fn whole() -> Self {
        Self::new(std::iter::once(0..usize::MAX).collect())
    }

    /// Measures the candidates for formants as well as for pitch.
    pub fn with_poles(self) -> Self {
        Self { with_poles: true, ..self }
    }

    pub fn push(&mut self, block: &[f32]) {
        self.windows.push(block, |frames, windows| self.found.measure(frames, windows, self.with_poles));
    }

    /// The first `count` frames, once half as many again have followed, so that the last piece is never short.
    /// The stream then forgets them.
    pub fn take_piece(&mut self, count: usize) -> Option<Candidates> {
        let Candidates { frames, periods, poles } = &mut self.found;
        (frames.len() >= count + count / 2).then(|| Candidates {
            frames: frames.drain(..count).collect(),
            periods: periods.drain(..count).collect(),
            poles: poles.drain(..count.min(poles.len())).collect(),
        })
    }

    pub fn finish(mut self) -> Candidates {
        self.windows.finish(|frames, windows| self.found.measure(frames, windows, self.with_poles));
        self.found
    }
}

impl Candidates {
    /// Where those of `frames` that were measured lie in the lists.
    pub(super) fn rows_of(&self, frames: Range<usize>) -> Range<usize> {
        let row = |frame: usize| self.frames.partition_point(|&measured| measured < frame);
        row(frames.start)..row(frames.end)
    }

    fn measure(&mut self, frames: &[usize], windows: &[&Window], with_poles: bool) {
        self.frames.extend(frames);
        if !windows.is_empty() {
            simd::dispatch(Batch { windows, found: self, with_poles });
        }
    }
}

struct Batch<'a> {
    windows: &'a [&'a Window],
    found: &'a mut Candidates,
    with_poles: bool,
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
        let mut for_poles = poles::Scratch::new(zero);
        for group in self.windows.chunks(Vector::<S>::LANES) {
            into_lanes(simd, group, &mut lanes.0);
            periods::measure(simd, &lanes.0, &mut for_periods, group.len(), &mut self.found.periods);
            if self.with_poles {
                let earlier = self.found.poles.len();
                self.found.poles.resize(earlier + group.len(), Poles::default());
                poles::measure(simd, &lanes.0, &mut for_poles, &mut self.found.poles[earlier..]);
            }
        }
    }
}
