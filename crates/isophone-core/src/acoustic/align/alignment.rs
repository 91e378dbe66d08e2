//! Where the words of a text lie among the frames.

use std::ops::Range;

use ndarray::Array2;

use super::graph::{Graph, Place};
use super::scores::Scores;
use super::search::best_path;
use crate::acoustic::phones::{Class, SILENCE, Variants};

/// A phone speaks for its word if its mean score is above this. One that is far below counts only so much against it.
const TELLING_FIT: f32 = -1.7;
const LEAST_EVIDENCE: f32 = -2.5;

/// Where one word was said.
#[derive(Clone, Debug, PartialEq)]
pub struct AlignedWord {
    /// Its place among the text's words, and which pronunciation.
    pub word: usize,
    pub variant: usize,
    /// The frames of each phone; one span if the pronunciation is empty.
    pub phones: Vec<Range<usize>>,
}

impl AlignedWord {
    pub fn frames(&self) -> Range<usize> {
        self.phones[0].start..self.phones[self.phones.len() - 1].end
    }

    pub fn moved(&self, to: impl Fn(usize) -> usize) -> Self {
        Self { phones: self.phones.iter().map(|phone| to(phone.start)..to(phone.end)).collect(), ..*self }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Alignment {
    /// Those that were said, in order.
    pub words: Vec<AlignedWord>,
    /// One for each frame. All between the words is [`SILENCE`].
    pub classes: Vec<Class>,
}

impl Alignment {
    /// Places every one of the `chosen` words. `None` if they do not fit into the frames.
    pub fn forced(
        words: &[Variants],
        chosen: impl IntoIterator<Item = usize>,
        frames: usize,
        scores: impl Fn(Range<usize>) -> Array2<f32>,
    ) -> Option<Self> {
        let graph = Graph::forced(words, chosen);
        Some(Self::along(&graph, &best_path(&graph, frames, &[], scores)?))
    }

    pub fn along(graph: &Graph, path: &[u32]) -> Self {
        let place = |state: u32| graph.places[state as usize];
        let (mut words, mut start) = (Vec::<AlignedWord>::new(), 0);
        for run in path.chunk_by(|&a, &b| place(a) == place(b)) {
            let frames = start..start + run.len();
            start = frames.end;
            let Some(Place { word, variant, phone }) = place(run[0]) else { continue };
            match words.last_mut() {
                Some(last) if phone > 0 => last.phones.push(frames),
                _ => words.push(AlignedWord {
                    word: word as usize,
                    variant: variant.into(),
                    phones: vec![frames],
                }),
            }
        }
        let class = |&state: &u32| place(state).map_or(SILENCE, |_| graph.classes[state as usize]);
        Self { words, classes: path.iter().map(class).collect() }
    }

    /// The frames between word `index` and the one before it. The index after the last gives those at the end.
    pub fn gap_before(&self, index: usize) -> Range<usize> {
        let start = index.checked_sub(1).map_or(0, |before| self.words[before].frames().end);
        start..self.words.get(index).map_or(self.classes.len(), |word| word.frames().start)
    }

    /// The sum of the path's scores over some frames.
    pub fn score(&self, frames: Range<usize>, scores: &Scores) -> f32 {
        frames.map(|frame| scores.at(frame, self.classes[frame])).sum()
    }

    /// The mean score of some frames of the path.
    pub fn fit(&self, frames: Range<usize>, scores: &Scores) -> f32 {
        self.score(frames.clone(), scores) / frames.len() as f32
    }

    /// How plainly some words were said: about one for each phone that fits well, less for those that do not. Phones
    /// count and not frames, since any text has a vowel to match a long one.
    pub fn evidence(&self, words: Range<usize>, scores: &Scores) -> f32 {
        let phones = self.words[words].iter().flat_map(|word| &word.phones);
        phones.map(|frames| (self.fit(frames.clone(), scores) - TELLING_FIT).max(LEAST_EVIDENCE)).sum()
    }

    /// Some words with a neighbour on either side, and the frames of them all. At an end of the text, the frames
    /// reach the end of the recording.
    pub fn surroundings(&self, Range { start, end }: Range<usize>) -> (Range<usize>, Range<usize>) {
        let first = start.checked_sub(1).map_or(0, |before| self.words[before].frames().start);
        let last = self.words.get(end).map_or(self.classes.len(), |after| after.frames().end);
        (start.saturating_sub(1)..self.words.len().min(end + 1), first..last)
    }

    /// Some words with the frames that hold them, counted from the first of those.
    pub fn part(&self, words: Range<usize>, frames: Range<usize>) -> Self {
        let words = self.words[words].iter().map(|word| word.moved(|frame| frame - frames.start));
        Self { words: words.collect(), classes: self.classes[frames].to_vec() }
    }

    /// Adds the part that follows.
    pub fn append(&mut self, later: Self) {
        self.words.extend(later.words.iter().map(|word| word.moved(|frame| frame + self.classes.len())));
        self.classes.extend(later.classes);
    }
}
