//! A long recording, cut where its alignment is sure.
//!
//! What follows the first pass needs only the neighbourhood of each word, so stretches can take a thread each.

use std::ops::Range;

use super::alignment::Alignment;
use super::review::LITTLE_SPEECH;
use super::scores::Scores;

/// A recording of less than twice this is never cut.
const SHORTEST_STRETCH_FRAMES: usize = 1500;
const SHORTEST_PAUSE_FRAMES: usize = 20;

/// Some words of an alignment, and the frames that hold them and no others.
#[derive(Clone, Debug, PartialEq)]
pub struct Stretch {
    pub words: Range<usize>,
    pub frames: Range<usize>,
}

impl Alignment {
    /// Together they cover every word and frame. The cuts are in the middle of pauses.
    pub fn stretches(&self, scores: &Scores) -> Vec<Stretch> {
        let mut rest = Stretch { words: 0..self.words.len(), frames: 0..self.classes.len() };
        let mut stretches = Vec::new();
        for (word, gap) in self.gaps(scores).into_iter().enumerate() {
            let frame = gap.frames.start.midpoint(gap.frames.end);
            // Half of a passage of unwritten speech might pass for the end of a badly said word.
            if (gap.is_trusted && !(LITTLE_SPEECH..4 * LITTLE_SPEECH).contains(&gap.speech_frames))
                && gap.frames.len() >= SHORTEST_PAUSE_FRAMES
                && (frame - rest.frames.start).min(rest.frames.end - frame) >= SHORTEST_STRETCH_FRAMES
                && (rest.words.start + 1..rest.words.end).contains(&word)
            {
                stretches.push(Stretch { words: rest.words.start..word, frames: rest.frames.start..frame });
                (rest.words.start, rest.frames.start) = (word, frame);
            }
        }
        stretches.push(rest);
        stretches
    }
}
