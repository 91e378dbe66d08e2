//! The stretches of a recording that are each aligned with their own text.

use std::ops::Range;

use isophone_core::features::FrameRate;
use isophone_io::corpus::{Recording, Transcript};
use isophone_io::labels::Interval;
use isophone_io::transcripts::Turn;

use crate::Run;

/// A stretch of a recording with its own text.
pub(crate) struct Passage<'a> {
    pub frames: Range<usize>,
    pub parts: Vec<Part<'a>>,
    pub is_whole: bool,
}

/// What one speaker says at a time.
pub(crate) struct Part<'a> {
    pub text: &'a str,
    /// Roughly its frames, counted from the passage's start.
    pub expected: Option<Range<usize>>,
    /// Whether it is by the speaker whose recording this is.
    pub is_own: bool,
}

impl<'a> Passage<'a> {
    pub fn all(transcript: &'a Transcript, frames: usize) -> Vec<Self> {
        let alone = |text| vec![Part { text, expected: None, is_own: true }];
        let passage = |utterance: &'a Interval| {
            let within = FrameRate::USUAL.frames_within(utterance.start, utterance.end);
            Self {
                frames: within.start.min(frames)..within.end.min(frames),
                parts: alone(&utterance.label),
                is_whole: false,
            }
        };
        match transcript {
            Transcript::Text(text) => vec![Self { frames: 0..frames, parts: alone(text), is_whole: true }],
            Transcript::Utterances(utterances) => utterances.iter().map(passage).collect(),
            Transcript::Turns { turns, speaker } => vec![Self {
                frames: 0..frames,
                parts: parts_of(turns, speaker.as_deref(), frames),
                is_whole: true,
            }],
        }
    }

    /// What everyone says.
    pub fn whole_text(&self) -> String {
        self.parts.iter().map(|part| part.text).collect::<Vec<_>>().join("\n")
    }

    /// In seconds from the start of the recording.
    pub fn time(&self, frame: usize) -> f64 {
        FrameRate::USUAL.seconds(self.frames.start + frame)
    }

    pub fn interval(&self, frames: Range<usize>, label: impl Into<String>) -> Interval {
        Interval::new(self.time(frames.start), self.time(frames.end), label)
    }

    /// A reason, with the place that it concerns.
    pub fn locate(&self, reason: &str) -> String {
        if self.is_whole {
            reason.to_owned()
        } else {
            format!("the utterance at {:.2} s: {reason}", self.time(0))
        }
    }
}

/// A turn with no end lasts until the next that has a start.
fn parts_of<'a>(turns: &'a [Turn], speaker: Option<&str>, frames: usize) -> Vec<Part<'a>> {
    let frame = |seconds: f64| FrameRate::USUAL.frame_at(seconds);
    let mut next_start = frames;
    let part = |turn: &'a Turn| {
        let expected = turn.start.map(|start| frame(start)..turn.end.map_or(next_start, frame));
        next_start = turn.start.map_or(next_start, frame);
        Part { text: &turn.text, expected, is_own: speaker.is_none() || turn.speaker.as_deref() == speaker }
    };
    let mut parts: Vec<Part> = turns.iter().rev().map(part).collect();
    parts.reverse();
    parts
}

/// What a recording says. `None` means that it cannot be known, and `run` has the reason.
pub(crate) fn transcript_of(recording: &Recording, run: &Run) -> Option<Transcript> {
    let transcript = run.attempt(&recording.id, recording.transcript())?;
    if transcript.is_none() {
        run.problem(&recording.id, "has no transcript; put its words in a file of the same name, such as a .txt, .lab or .srt, or give --text or --prompts");
    }
    transcript
}
