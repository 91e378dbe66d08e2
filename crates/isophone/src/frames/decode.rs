//! From a recording to its samples and spectral frames, decoding it once and in blocks.

use std::fmt::Display;
use std::ops::ControlFlow;

use isophone_core::features::{BandEvidence, FrameStream, Frames, FrontEnd, RATE};
use isophone_io::audio;
use isophone_io::corpus::Recording;

use crate::{Result, Run};

/// Mono samples at 16 kHz, with full scale at ±1.
#[derive(Clone, Copy)]
pub(crate) enum Signal<'a> {
    /// Decoded when it is asked for. The run hears of its faults.
    Recording(&'a Recording, &'a Run),
    Samples(&'a [f32]),
}

/// What decoding a recording showed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Decoded {
    pub seconds: f64,
    /// Merge a speaker's evidence before asking for the band: one short word can lack treble by chance.
    pub evidence: BandEvidence,
}

impl Signal<'_> {
    /// Passes consecutive blocks of samples to `sink`, and returns their length in seconds. `None` means that the
    /// file failed, and the run has the reason.
    pub fn stream_samples(self, sink: &mut dyn FnMut(&[f32])) -> Result<Option<f64>> {
        let (recording, run) = match self {
            Self::Recording(recording, run) => (recording, run),
            Self::Samples(samples) => {
                sink(samples);
                return Ok(Some(samples.len() as f64 / RATE as f64));
            }
        };
        let outcome = audio::read_blocks(&recording.audio, &mut |samples| {
            sink(samples);
            if run.check().is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        run.check()?;
        let Some(info) = run.attempt(&recording.id, outcome) else { return Ok(None) };
        info.warnings.iter().for_each(|warning| self.note(warning));
        Ok(Some(info.seconds))
    }

    /// Passes each block of samples to `sink` with the frames that it completes. The last frames come with no samples.
    pub fn stream_frames(
        self,
        mut stream: FrameStream,
        sink: &mut dyn FnMut(&[f32], Frames),
    ) -> Result<Option<Decoded>> {
        let mut evidence = BandEvidence::default();
        let mut deliver = |samples: &[f32], frames: Frames| {
            evidence.add(&frames);
            sink(samples, frames);
        };
        let seconds = self.stream_samples(&mut |samples| deliver(samples, stream.push(samples)))?;
        let Some(seconds) = seconds else { return Ok(None) };
        deliver(&[], stream.finish());
        Ok(Some(Decoded { seconds, evidence }))
    }

    pub fn frames(self, front_end: &FrontEnd) -> Result<Option<(Frames, Decoded)>> {
        let mut frames = front_end.no_frames();
        let decoded = self.stream_frames(front_end.stream(), &mut |_, more| frames.append(more))?;
        Ok(decoded.map(|decoded| (frames, decoded)))
    }

    /// Tells the user something about this recording.
    pub fn note(self, text: impl Display) {
        if let Self::Recording(recording, run) = self {
            run.note(format!("{}: {text}", recording.id));
        }
    }
}

/// All of a recording's frames. `None` means the file failed, and `run` has the reason.
pub(crate) fn read_frames(
    recording: &Recording,
    front_end: &FrontEnd,
    run: &Run,
) -> Result<Option<(Frames, Decoded)>> {
    Signal::Recording(recording, run).frames(front_end)
}
