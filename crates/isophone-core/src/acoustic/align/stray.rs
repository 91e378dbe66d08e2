//! Deciding whether speech between two words really lies outside the transcript.
//!
//! Between words that fit well, that speech is a false start or a filler. Beside a word that fits badly, it is more
//! likely the word itself, said wrongly: the search has put the word's phones on a few frames that happen to suit
//! them, and the speaker would seem better than they are.

use std::ops::Range;

use super::alignment::{AlignedWord, Alignment};
use super::review::LITTLE_SPEECH;
use super::scores::Scores;
use crate::acoustic::network::classifier::WORST_SCORE;
use crate::acoustic::phones::{OTHER, SILENCE, Variants};

/// The fit beside a gap is the mean score of this many frames of phones.
const NEIGHBOURING_FRAMES: usize = 30;
const POOR_FIT: f32 = -1.0;

/// The frames between two words, or between a word and an end of the recording.
pub struct Gap {
    pub frames: Range<usize>,
    /// Whether any speech in it may be left there.
    pub is_trusted: bool,
    pub speech_frames: usize,
}

impl Alignment {
    /// One before each word, and one after the last. Many are empty.
    pub fn gaps(&self, scores: &Scores) -> Vec<Gap> {
        let spoken = self.words.iter().flat_map(AlignedWord::frames);
        let fits: Vec<f32> = spoken.map(|frame| scores.at(frame, self.classes[frame])).collect();
        let is_poor = |fits: &[f32]| fits.iter().sum::<f32>() < POOR_FIT * fits.len() as f32;
        let mut paused = 0;
        let gap = |index: usize| {
            let frames = self.gap_before(index);
            let (before, after) = fits.split_at(frames.start - paused);
            paused += frames.len();
            let mut neighbours =
                before.rchunks(NEIGHBOURING_FRAMES).take(1).chain(after.chunks(NEIGHBOURING_FRAMES).take(1));
            let speech_frames = scores.speech_in(frames.clone());
            Gap {
                frames,
                is_trusted: speech_frames > LITTLE_SPEECH || !neighbours.any(is_poor),
                speech_frames,
            }
        };
        (0..=self.words.len()).map(gap).collect()
    }

    /// Searches again if need be, with speech allowed only in the gaps that can be trusted.
    pub fn reclaim_stray_speech(&mut self, words: &[Variants], scores: &Scores) {
        let gaps = self.gaps(scores);
        if gaps.iter().all(|gap| gap.speech_frames == 0 || gap.is_trusted) {
            return;
        }
        let mut stricter = scores.clone();
        for frame in (0..scores.frames()).filter(|&frame| scores.is_speech(frame)) {
            stricter.set(frame, SILENCE, WORST_SCORE);
        }
        for frame in gaps.iter().filter(|gap| gap.is_trusted).flat_map(|gap| gap.frames.clone()) {
            stricter.set(frame, SILENCE, scores.at(frame, SILENCE).max(scores.at(frame, OTHER)));
        }
        let said = self.words.iter().map(|said| said.word);
        if let Some(again) = Self::forced(words, said, scores.frames(), |frames| stricter.get(frames)) {
            *self = again;
        }
    }
}
