//! Deciding whether speech inside a pause really lies outside the transcript.
//!
//! The first pass lets a pause absorb speech cheaply. Between words that fit well, that speech is a false start or a
//! filler. Beside a word that fits badly, it is more likely the word itself, said wrongly: the search has put the
//! word's phones on a few frames that happen to suit them, and the speaker would seem better than they are.

use std::ops::Range;

use super::alignment::{Alignment, StoredScores};
use super::graph::Graph;
use super::search::Search;
use crate::acoustic::network::classifier::{STRAY_SPEECH, WORST_SCORE};
use crate::acoustic::network::input::blocks;
use crate::acoustic::phones::{SILENCE, Variants};

/// The fit beside a pause is the mean score of this many frames of phones.
const NEIGHBOURING_FRAMES: usize = 30;
const POOR_FIT: f32 = -1.0;
/// More speech than this in one pause is a passage of its own.
const LONGEST_RECLAIMED_FRAMES: usize = 150;

pub struct Pause {
    pub frames: Range<usize>,
    /// Whether any speech in it may be left there.
    pub is_trusted: bool,
    has_speech: bool,
}

fn is_speech(scores: &StoredScores, frame: usize) -> bool {
    scores.at(frame, SILENCE) < STRAY_SPEECH + 0.01
}

impl Alignment {
    pub fn pauses(&self, scores: &StoredScores) -> Vec<Pause> {
        let spoken = (0..self.classes.len()).filter(|&frame| self.classes[frame] != SILENCE);
        let fits: Vec<f32> = spoken.map(|frame| scores.at(frame, self.classes[frame])).collect();
        let is_poor = |fits: &[f32]| fits.iter().sum::<f32>() < POOR_FIT * fits.len() as f32;

        let (mut pauses, mut end, mut phone_frames) = (Vec::new(), 0, 0);
        for run in self.classes.chunk_by(|&a, &b| (a == SILENCE) == (b == SILENCE)) {
            let frames = end..end + run.len();
            end = frames.end;
            if run[0] != SILENCE {
                phone_frames += run.len();
                continue;
            }
            let stray = frames.clone().filter(|&frame| is_speech(scores, frame)).count();
            let (before, after) = fits.split_at(phone_frames);
            let mut neighbours =
                before.rchunks(NEIGHBOURING_FRAMES).take(1).chain(after.chunks(NEIGHBOURING_FRAMES).take(1));
            let is_trusted = stray > LONGEST_RECLAIMED_FRAMES || !neighbours.any(is_poor);
            pauses.push(Pause { frames, is_trusted, has_speech: stray > 0 });
        }
        pauses
    }

    /// Searches again if need be, with speech allowed only in the pauses that can be trusted.
    pub fn reclaim_stray_speech(
        &mut self,
        words: &[Variants],
        scores: &StoredScores,
        recording_frames: usize,
    ) {
        let (pauses, frames) = (self.pauses(scores), self.classes.len());
        if !pauses.iter().any(|pause| pause.has_speech && !pause.is_trusted) {
            return;
        }
        let mut trusted = vec![false; frames];
        pauses.into_iter().for_each(|pause| trusted[pause.frames].fill(pause.is_trusted));

        let graph = Graph::new(words);
        let Some(mut search) = Search::new(&graph, frames).map(|search| search.within(recording_frames))
        else {
            return;
        };
        for block in blocks(frames) {
            let mut stricter = scores.get(block.clone());
            for frame in block.clone().filter(|&frame| !trusted[frame] && is_speech(scores, frame)) {
                stricter[[frame - block.start, SILENCE.into()]] = WORST_SCORE;
            }
            search.advance(stricter.view());
        }
        *self = Self { fit: self.fit, ..Self::along(&graph, &search.finish()) };
    }
}

#[cfg(test)]
mod tests {

    use ndarray::Array2;

    use super::*;
    use crate::acoustic::align::alignment::align_scores;
    use crate::acoustic::network::input::{BANDS, Input};
    use crate::acoustic::phones::{class_count, phone_of};

    /// The frames of a one-phone word that is heard in frames 10–40, with other speech in frames 40–70.
    fn word_frames(own_score: f32) -> Range<usize> {
        let input = Input::new(Array2::from_shape_fn((80, BANDS), |(frame, _)| (frame % 20) as f32).view());
        let score = |(frame, class): (usize, usize)| match (frame, phone_of(class as u16)) {
            (10..40, Some(0)) => own_score,
            (10..70, Some(_)) => -8.0,
            (10..70, None) => STRAY_SPEECH,
            (_, None) => 0.0,
            (_, Some(_)) => WORST_SCORE,
        };
        let words = [vec![vec![0]]];
        let (mut alignment, scores) =
            align_scores(&input, &words, |_| Array2::from_shape_fn((80, class_count(2)), score)).unwrap();
        alignment.reclaim_stray_speech(&words, &scores, 80);
        alignment.words[0].frames()
    }

    #[test]
    fn stray_speech_joins_a_word_only_if_the_word_fits_badly() {
        assert_eq!(word_frames(0.0), 10..40);
        assert_eq!(word_frames(-3.0), 10..70);
    }
}
