//! A long recording, cut where its alignment is sure.
//!
//! What follows the first pass needs only the neighbourhood of each word, so stretches can take a thread each.

use std::ops::Range;

use super::alignment::{Alignment, StoredScores};
use super::graph::AlignedWord;

/// A recording of less than twice this is never cut.
const SHORTEST_STRETCH_FRAMES: usize = 1500;
const SHORTEST_PAUSE_FRAMES: usize = 20;

/// Some words of a transcript, and the frames that hold them and no others.
#[derive(Clone, Debug, PartialEq)]
pub struct Stretch {
    pub words: Range<usize>,
    pub frames: Range<usize>,
}

impl Alignment {
    /// Together they cover every word and frame. The cuts are in the middle of pauses.
    pub fn stretches(&self, scores: &StoredScores) -> Vec<Stretch> {
        let mut rest = Stretch { words: 0..self.words.len(), frames: 0..self.classes.len() };
        let mut stretches = Vec::new();
        for pause in self.pauses(scores) {
            let frame = pause.frames.start.midpoint(pause.frames.end);
            let word = self.words.partition_point(|word| word.frames().start < frame);
            if pause.is_trusted
                && pause.frames.len() >= SHORTEST_PAUSE_FRAMES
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

    /// With frames counted from the stretch's start.
    pub fn part(&self, Stretch { words, frames }: &Stretch) -> Self {
        let words = self.words[words.clone()].iter().map(|word| moved(word, |frame| frame - frames.start));
        Self { words: words.collect(), classes: self.classes[frames.clone()].to_vec(), fit: self.fit }
    }

    /// Adds the part that follows.
    pub fn joined(mut self, later: Self) -> Self {
        self.words.extend(later.words.iter().map(|word| moved(word, |frame| frame + self.classes.len())));
        self.classes.extend(later.classes);
        self
    }
}

fn moved(word: &AlignedWord, to: impl Fn(usize) -> usize) -> AlignedWord {
    AlignedWord { phones: word.phones.iter().map(|phone| to(phone.start)..to(phone.end)).collect(), ..*word }
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;

    use super::*;
    use crate::acoustic::align::alignment::align_scores;
    use crate::acoustic::network::input::{BANDS, Input};
    use crate::acoustic::phones::{class_count, phone_of};

    #[test]
    fn a_long_alignment_is_cut_in_its_pauses_and_joins_up_again() {
        // A one-phone word in the second half of every second.
        let input = Input::new(Array2::from_shape_fn((7000, BANDS), |(frame, _)| (frame % 20) as f32).view());
        let scores = |frames: Range<usize>| {
            Array2::from_shape_fn((frames.len(), class_count(2)), |(frame, class)| {
                let (second, is_spoken) = ((frames.start + frame) / 100, (frames.start + frame) % 100 >= 50);
                if phone_of(class as u16) == is_spoken.then_some(second as u16 % 2) { 0.0 } else { -4.0 }
            })
        };
        let words: Vec<_> = (0..70).map(|word| vec![vec![word % 2]]).collect();
        let (alignment, scores) = align_scores(&input, &words, scores).unwrap();
        let stretches = alignment.stretches(&scores);
        assert_eq!(stretches.len(), 4);
        assert_eq!(stretches[1], Stretch { words: 15..30, frames: 1525..3025 });
        let parts = stretches.iter().map(|stretch| alignment.part(stretch));
        assert_eq!(parts.reduce(Alignment::joined).as_ref(), Some(&alignment));
    }
}
