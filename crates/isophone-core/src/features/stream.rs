//! Cutting a signal into windows as its blocks arrive.

use std::cmp::Reverse;
use std::ops::Range;

use super::kernel::Window;
use super::{Frames, FrontEnd, WINDOW};

/// Outside the chosen frames, one in this many is measured. That is still finer than any speech sound.
const LEVEL_STEP: usize = 4;

/// A [`FrontEnd`] part-way through a signal.
pub struct FrameStream<'a> {
    front_end: &'a FrontEnd,
    hop: usize,
    /// Samples from the start of the next frame, once `padded`.
    pending: Vec<f32>,
    samples_seen: usize,
    padded: bool,
    choice: Choice,
}

/// Which frames are computed.
struct Choice {
    next_frame: usize,
    /// Last first, so that those that are over can be popped.
    ranges: Vec<Range<usize>>,
    /// The level and treble of the last computed frame.
    held: (f32, f32),
}

impl FrontEnd {
    /// The frames of a whole signal at 16 kHz, with full scale at ±1.
    pub fn frames(&self, samples: &[f32]) -> Frames {
        let mut stream = self.stream();
        let mut frames = stream.push(samples);
        frames.append(stream.finish());
        frames
    }

    /// For a signal that arrives in blocks. The frames do not depend on where the blocks are cut.
    pub fn stream(&self) -> FrameStream<'_> {
        FrameStream::new(self, self.hop)
    }
}

impl<'a> FrameStream<'a> {
    fn new(front_end: &'a FrontEnd, hop: usize) -> Self {
        let choice =
            Choice { next_frame: 0, ranges: std::iter::once(0..usize::MAX).collect(), held: (0.0, 0.0) };
        Self { front_end, hop, pending: Vec::new(), samples_seen: 0, padded: false, choice }
    }

    /// Skips most frames outside `ranges`. A skipped frame has features of zero and the levels of the one before,
    /// so that the band of the whole signal can still be told.
    pub fn only(mut self, mut ranges: Vec<Range<usize>>) -> Self {
        ranges.sort_by_key(|range| Reverse(range.start));
        self.choice.ranges = ranges;
        self
    }

    /// The frames that this block completes.
    pub fn push(&mut self, block: &[f32]) -> Frames {
        // Only the windows that begin before the block need a copy of it.
        let head = &block[..block.len().min(WINDOW)];
        self.pending.extend_from_slice(head);
        self.samples_seen += block.len();
        if self.samples_seen < WINDOW {
            return self.front_end.no_frames();
        }
        self.pad_start();
        let earlier = self.pending.len() - head.len();
        // One frame is held back, so that enough samples remain to mirror at the end.
        let count = (earlier + block.len()).saturating_sub(WINDOW) / self.hop;
        let starts = (0..count).map(|frame| frame * self.hop);
        let from =
            |start: usize| if start < earlier { &self.pending[start..] } else { &block[start - earlier..] };
        let frames = self.choice.frames(self.front_end, starts.map(from));
        let used = count * self.hop;
        self.pending.truncate(earlier);
        self.pending.drain(..used.min(earlier));
        self.pending.extend_from_slice(&block[used.saturating_sub(earlier)..]);
        frames
    }

    /// The last frames. A signal of `n` samples gives `n / hop` frames in all, rounded to the nearest.
    pub fn finish(mut self) -> Frames {
        let count = (self.samples_seen + self.hop / 2) / self.hop - self.choice.next_frame;
        self.pad_start();
        let tail: Vec<f32> = mirrored(self.pending.iter().rev()).take(WINDOW).collect();
        self.pending.extend(tail);
        self.choice.frames(self.front_end, (0..count).map(|frame| &self.pending[frame * self.hop..]))
    }

    fn pad_start(&mut self) {
        if !std::mem::replace(&mut self.padded, true) {
            let head: Vec<f32> = mirrored(self.pending.iter()).take(WINDOW / 2 - self.hop / 2).collect();
            self.pending.splice(..0, head.into_iter().rev());
        }
    }
}

impl Choice {
    /// The next frames, each from the start of one of `signals`.
    fn frames<'a>(&mut self, front_end: &FrontEnd, signals: impl Iterator<Item = &'a [f32]>) -> Frames {
        let windows: Vec<Option<&Window>> = signals
            .map(|signal| self.takes_next().then(|| signal.first_chunk().expect("a whole window")))
            .collect();
        let mut frames = front_end.compute(&windows);
        for ((level, treble), window) in frames.levels.iter_mut().zip(&mut frames.treble).zip(windows) {
            self.held = window.map_or(self.held, |_| (*level, *treble));
            (*level, *treble) = self.held;
        }
        frames
    }

    fn takes_next(&mut self) -> bool {
        let frame = self.next_frame;
        self.next_frame += 1;
        while self.ranges.pop_if(|range| range.end <= frame).is_some() {}
        frame.is_multiple_of(LEVEL_STEP) || self.ranges.last().is_some_and(|range| range.start <= frame)
    }
}

/// The samples there and back, without end, for signals shorter than the padding.
fn mirrored<'a>(samples: impl DoubleEndedIterator<Item = &'a f32> + Clone) -> impl Iterator<Item = f32> {
    samples.clone().chain(samples.rev()).copied().cycle()
}
