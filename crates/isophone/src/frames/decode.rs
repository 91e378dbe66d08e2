//! From a recording's file to its frames, decoding it once and in blocks.

use std::ops::ControlFlow;

use isophone_core::features::{BandEvidence, FrameStream, Frames, FrontEnd};
use isophone_io::audio;
use isophone_io::corpus::Recording;

use crate::{Result, Run};

/// What decoding a recording showed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Decoded {
    pub seconds: f64,
    /// Merge a speaker's evidence before asking for the band: one short word can lack treble by chance.
    pub evidence: BandEvidence,
}

/// Passes consecutive runs of frames to `sink`. `None` means the file failed, and `run` has the reason.
pub(crate) fn stream_frames(
    recording: &Recording,
    mut stream: FrameStream,
    run: &Run,
    mut sink: impl FnMut(Frames),
) -> Result<Option<Decoded>> {
    let mut evidence = BandEvidence::default();
    let mut deliver = |frames: Frames| {
        evidence.add(&frames);
        sink(frames);
    };
    let outcome = audio::read_blocks(&recording.audio, &mut |samples| {
        deliver(stream.push(samples));
        if run.check().is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    });
    run.check()?;
    let Some(info) = run.attempt(&recording.id, outcome) else { return Ok(None) };
    deliver(stream.finish());
    info.warnings.iter().for_each(|warning| run.note(format!("{}: {warning}", recording.id)));
    Ok(Some(Decoded { seconds: info.seconds, evidence }))
}

/// All of a recording's frames. `None` means the file failed, and `run` has the reason.
pub(crate) fn read_frames(
    recording: &Recording,
    front_end: &FrontEnd,
    run: &Run,
) -> Result<Option<(Frames, Decoded)>> {
    let mut frames = front_end.no_frames();
    let decoded = stream_frames(recording, front_end.stream(), run, |more| frames.append(more))?;
    Ok(decoded.map(|decoded| (frames, decoded)))
}
