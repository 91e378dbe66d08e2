//! Pitch and formants as frames, in Hz.

use std::sync::Arc;

use isophone_core::features::FrameRate;
use isophone_core::tracks::{CandidateStream, Candidates, track_formants, track_pitch};
use ndarray::Array2;
use rayon::prelude::*;

use super::decode::Signal;
use super::source::{Features, FrameSource, Origin};
use crate::Result;

/// Two minutes say all that the trackers need about a voice, so longer recordings are tracked piece by piece.
const FRAMES_AT_ONCE: usize = 12_000;
/// Recordings whose candidates are held together.
const RECORDINGS_AT_ONCE: usize = 64;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum TrackSource {
    Pitch,
    Formants,
}

impl FrameSource for TrackSource {
    fn adapts_to_speaker(&self) -> bool {
        true
    }

    fn features(&self, signals: &[Signal]) -> Result<Vec<Option<Features>>> {
        let (origin, mut all) = (self.origin(), Vec::new());
        // Groups are of one size, so that the last is not left with too little speech.
        let groups = signals.len().div_ceil(RECORDINGS_AT_ONCE).max(1);
        for signals in signals.chunks(signals.len().div_ceil(groups).max(1)) {
            let read: Vec<_> = signals.par_iter().map(|&signal| self.read(signal)).collect::<Result<_>>()?;
            let mut ends =
                self.track(&read.iter().flatten().map(|(_, end)| end).collect::<Vec<_>>()).into_iter();
            all.extend(read.into_iter().map(|read| {
                let (values, width) = ([read?.0, ends.next()?].concat(), origin.columns.len());
                let frames =
                    Array2::from_shape_vec((values.len() / width, width), values).expect("whole frames");
                Some(Features { frames, rate: FrameRate::USUAL, origin: origin.clone() })
            }));
        }
        Ok(all)
    }
}

impl TrackSource {
    fn origin(self) -> Arc<Origin> {
        match self {
            Self::Pitch => Origin::numbered("the pitch tracker", "f", 0..1),
            Self::Formants => Origin::numbered("the formant tracker", "F", 1..4),
        }
    }

    /// The values of a signal's whole pieces, and the candidates of what is left after them.
    fn read(self, signal: Signal) -> Result<Option<(Vec<f32>, Candidates)>> {
        let (whole, mut values) = (CandidateStream::whole(), Vec::new());
        let mut stream = if self == Self::Formants { whole.with_poles() } else { whole };
        let seconds = signal.stream_samples(&mut |samples| {
            stream.push(samples);
            while let Some(piece) = stream.take_piece(FRAMES_AT_ONCE) {
                values.extend(self.track(&[&piece]).concat());
            }
        })?;
        Ok(seconds.map(|_| (values, stream.finish())))
    }

    /// Each recording's values, frame after frame.
    fn track(self, recordings: &[&Candidates]) -> Vec<Vec<f32>> {
        match self {
            Self::Pitch => track_pitch(recordings),
            Self::Formants => track_formants(recordings).into_iter().map(Vec::into_flattened).collect(),
        }
    }
}
