//! The Viterbi search for the best path through a [`Graph`], fed a block of frames at a time.
//!
//! Only a band of states near the best one is kept, and the path is settled a minute behind the newest frame.
//! Time therefore grows in step with the recording, and memory by four bytes a frame.

use std::ops::Range;

use ndarray::ArrayView2;

use super::graph::{Class, Graph};

/// A score that no path has, yet one that can be added and subtracted.
pub const IMPOSSIBLE: f32 = -1e9;
const UNREACHED: f32 = f32::NEG_INFINITY;
/// How many states to either side of the best may stay in the band.
const HALF_BAND: usize = 2000;
/// Frames that stay open to revision.
const OPEN_FRAMES: usize = 6000;

pub struct Search<'a> {
    graph: &'a Graph,
    beam: f32,
    frames_left: usize,
    /// Relative to the best state, and `UNREACHED` outside `band`.
    scores: Vec<f32>,
    band: Range<usize>,
    best: usize,
    /// For each open frame, the first state of its band and where its choices begin.
    open: Vec<(usize, usize)>,
    /// How each state was reached: 0 from itself, otherwise from that one of its sources.
    choices: Vec<u8>,
    settled: Vec<u32>,
}

impl<'a> Search<'a> {
    /// `None` if the transcript cannot be said in so few frames.
    pub fn new(graph: &'a Graph, frames: usize) -> Option<Self> {
        let mut scores = vec![UNREACHED; graph.states.len()];
        scores[0] = 0.0;
        // A long recording may hold whole sentences that its transcript lacks, and the right path must outlast them.
        let beam = (frames as f32 / 4.0).clamp(300.0, 2500.0);
        (frames >= graph.fewest_frames()).then_some(Self {
            graph,
            beam,
            frames_left: frames,
            scores,
            band: 0..1,
            best: 0,
            open: Vec::new(),
            choices: Vec::new(),
            settled: Vec::new(),
        })
    }

    /// Takes the next frames: a row each, with a finite score for every class.
    pub fn advance(&mut self, frames: ArrayView2<f32>) {
        for frame in frames.as_standard_layout().rows() {
            self.advance_one(frame.to_slice().expect("the layout is standard"));
            if self.open.len() == 2 * OPEN_FRAMES {
                self.settle();
            }
        }
    }

    fn advance_one(&mut self, frame: &[f32]) {
        let Graph { states, sources } = self.graph;
        self.frames_left -= 1;
        let band = self.band.start..states[self.band.end - 1].reach as usize;
        let first_choice = self.choices.len();
        self.open.push((band.start, first_choice));
        self.choices.resize(first_choice + band.len(), 0);

        // From right to left, so that the sources still hold the last frame's scores.
        let mut top = UNREACHED;
        let choices = band.clone().zip(&states[band.clone()]).zip(&mut self.choices[first_choice..]);
        for ((index, state), choice) in choices.rev() {
            let (mut score, mut way) = (self.scores[index], 0);
            for link in state.sources.clone() {
                let entered = self.scores[sources[link as usize] as usize] - state.entry_cost;
                way = std::hint::select_unpredictable(entered > score, link - state.sources.start + 1, way);
                score = if entered > score { entered } else { score };
            }
            // Dropping paths that can no longer finish guarantees that the band holds one that does.
            let in_time = state.frames_to_end as usize <= self.frames_left;
            score = if in_time { score + frame[usize::from(state.class)] } else { UNREACHED };
            (self.scores[index], *choice) = (score, way as u8);
            top = if score > top { score } else { top };
        }

        let scores = &mut self.scores[band.clone()];
        scores.iter_mut().for_each(|score| *score -= top);
        let best = scores.iter().position(|&score| score == 0.0).unwrap_or(0);
        let first =
            (best.saturating_sub(HALF_BAND)..best).find(|&at| scores[at] > -self.beam).unwrap_or(best);
        let last =
            (best..scores.len().min(best + HALF_BAND)).rfind(|&at| scores[at] > -self.beam).unwrap_or(best);
        scores[..first].fill(UNREACHED);
        scores[last + 1..].fill(UNREACHED);
        self.best = band.start + best;
        self.band = band.start + first..band.start + last + 1;
    }

    /// The state that came before `state` at an open frame.
    fn before(&self, frame: usize, state: u32) -> u32 {
        let (first_state, first_choice) = self.open[frame];
        match self.choices[first_choice + state as usize - first_state] {
            0 => state,
            way => {
                self.graph.sources
                    [(self.graph.states[state as usize].sources.start + u32::from(way) - 1) as usize]
            }
        }
    }

    fn best_open_path(&self) -> Vec<u32> {
        let mut path = vec![self.best as u32; self.open.len()];
        for frame in (1..path.len()).rev() {
            path[frame - 1] = self.before(frame, path[frame]);
        }
        path
    }

    /// Fixes the older half of the best path, and drops the paths that do not continue it.
    fn settle(&mut self) {
        let path = self.best_open_path();
        for index in self.band.clone() {
            let (mut frame, mut state) = (path.len() - 1, index as u32);
            while self.scores[index] > UNREACHED && state != path[frame] {
                if frame < OPEN_FRAMES {
                    self.scores[index] = UNREACHED;
                }
                (frame, state) = (frame - 1, self.before(frame, state));
            }
        }
        self.settled.extend(&path[..OPEN_FRAMES]);
        let dropped = self.open[OPEN_FRAMES].1;
        self.choices.drain(..dropped);
        self.open.drain(..OPEN_FRAMES);
        self.open.iter_mut().for_each(|(_, first_choice)| *first_choice -= dropped);
    }

    /// A state for each frame.
    pub fn finish(mut self) -> Vec<u32> {
        let open = self.best_open_path();
        self.settled.extend(open);
        self.settled
    }
}

/// The best path for frames that are all at hand.
pub fn best_path(graph: &Graph, frames: ArrayView2<f32>) -> Option<Vec<u32>> {
    let mut search = Search::new(graph, frames.nrows())?;
    search.advance(frames);
    Some(search.finish())
}

/// The best score of passing through all of `classes` in order within the first 0, 1, 2… of `frames`.
pub fn prefix_scores(
    scores: ArrayView2<f32>,
    frames: impl Iterator<Item = usize>,
    classes: &[Class],
) -> Vec<f32> {
    // The first entry stands for the time before the first class begins.
    let mut states = vec![IMPOSSIBLE; classes.len() + 1];
    states[0] = 0.0;
    let mut ends = vec![states[classes.len()]];
    for frame in frames {
        for (index, &class) in classes.iter().enumerate().rev() {
            states[index + 1] = states[index + 1].max(states[index]) + scores[[frame, class.into()]];
        }
        states[0] = IMPOSSIBLE;
        ends.push(states[classes.len()]);
    }
    ends
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;
    use rand::RngExt;

    use super::*;
    use crate::acoustic::graph::{AlignedWord, Variants, class_count, classes_of};

    const PHONES: usize = 12;

    /// A random transcript, noisy scores for one reading of it, and that reading.
    fn reading(word_count: usize, noise: f32, seed: u64) -> (Vec<Variants>, Array2<f32>, Vec<AlignedWord>) {
        let mut random = crate::random::generator(seed, 0);
        let (mut words, mut truth, mut classes) = (Vec::new(), Vec::new(), Vec::new());
        for _ in 0..word_count {
            classes.extend(vec![0; 10 * random.random_range(0..2)]);
            let phones: Vec<u16> = (0..3).map(|_| random.random_range(0..PHONES as u16)).collect();
            let variants = vec![phones.clone(), vec![(phones[0] + 1) % PHONES as u16, phones[1]]];
            let variant = random.random_range(0..2);
            let mut say = |&phone: &u16| {
                let start = classes.len();
                classes_of(phone).for_each(|class| classes.extend(vec![class; random.random_range(1..5)]));
                start..classes.len()
            };
            truth.push(AlignedWord { variant, phones: variants[variant].iter().map(&mut say).collect() });
            words.push(variants);
        }
        let scores = Array2::from_shape_fn((classes.len(), class_count(PHONES)), |(frame, class)| {
            random.random_range(-noise..0.0) - if class == classes[frame] { 0.0 } else { 6.0 }
        });
        (words, scores, truth)
    }

    #[test]
    fn score_equals_that_of_a_search_without_pruning() {
        for seed in 0..5 {
            let (words, frames, _) = reading(6, 20.0, seed);
            let graph = Graph::new(&words);
            let mut scores = vec![UNREACHED; graph.states.len()];
            scores[0] = 0.0;
            for frame in frames.rows() {
                let next = graph.states.iter().zip(&scores).map(|(state, &stay)| {
                    let entries =
                        state.sources.clone().map(|link| scores[graph.sources[link as usize] as usize]);
                    entries.fold(stay, |best, score| best.max(score - state.entry_cost))
                        + frame[state.class as usize]
                });
                scores = next.collect();
            }
            let ends = graph.states.iter().zip(scores).filter(|(state, _)| state.frames_to_end == 0);
            let expected = ends.map(|(_, score)| score).fold(UNREACHED, f32::max);
            let (mut found, mut before) = (0.0, 0);
            for (frame, index) in frames.rows().into_iter().zip(best_path(&graph, frames.view()).unwrap()) {
                let state = &graph.states[index as usize];
                found += frame[state.class as usize] - if index == before { 0.0 } else { state.entry_cost };
                before = index;
            }
            assert!((found - expected).abs() < 0.05);
        }
    }

    #[test]
    fn a_long_reading_is_recovered_with_its_variants_and_pauses() {
        let (words, frames, truth) = reading(1200, 0.5, 7);
        assert!(frames.nrows() > 4 * OPEN_FRAMES);
        let graph = Graph::new(&words);
        assert_eq!(graph.words(&best_path(&graph, frames.view()).unwrap()), truth);
    }

    #[test]
    fn every_word_is_placed_whenever_there_are_enough_frames() {
        let graph = Graph::new(&reading(300, 1.0, 3).0);
        let silence =
            |frames| Array2::from_shape_fn((frames, class_count(PHONES)), |(_, class)| -(class as f32));
        let path = best_path(&graph, silence(graph.fewest_frames()).view()).unwrap();
        assert_eq!(graph.words(&path).len(), 300);
        assert!(best_path(&graph, silence(graph.fewest_frames() - 1).view()).is_none());
    }
}
