//! The one rule between times and frames: frame `i` covers `i / rate` to `(i + 1) / rate` seconds, and belongs to
//! whatever holds its centre.

use std::ops::Range;

use serde::{Deserialize, Serialize};

/// Keeps a time that falls on a centre or a boundary from being decided by rounding error.
const NUDGE: f64 = 1e-6;

/// Frames a second.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct FrameRate(pub f64);

impl FrameRate {
    /// A frame every 10 ms.
    pub const USUAL: Self = Self(100.0);

    /// The frames whose centres lie from `start` to `end` seconds.
    pub fn frames_within(self, start: f64, end: f64) -> Range<usize> {
        let first_from = |seconds: f64| (seconds * self.0 - 0.5 - NUDGE).ceil().max(0.0) as usize;
        first_from(start)..first_from(end).max(first_from(start))
    }

    /// The frame that covers a time.
    pub fn frame_at(self, seconds: f64) -> usize {
        (seconds * self.0 + NUDGE) as usize
    }

    /// How long that many frames last, which is also when the next one starts.
    pub fn seconds(self, frames: usize) -> f64 {
        frames as f64 / self.0
    }

    /// The time of a frame's centre.
    pub fn centre(self, frame: usize) -> f64 {
        (frame as f64 + 0.5) / self.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_and_frames_make_a_round_trip() {
        for rate in [FrameRate::USUAL, FrameRate(50.0), FrameRate(86.13)] {
            for frame in 0..5000 {
                let (start, end) = (rate.seconds(frame), rate.seconds(frame + 1));
                assert_eq!((rate.frame_at(start), rate.frame_at(rate.centre(frame))), (frame, frame));
                assert_eq!(rate.frames_within(start, end), frame..frame + 1);
                assert_eq!(rate.frames_within(rate.centre(frame), rate.centre(frame + 1)), frame..frame + 1);
            }
        }
    }
}
