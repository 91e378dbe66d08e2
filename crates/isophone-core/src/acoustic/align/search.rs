//! The Viterbi search for the best path through a [`Graph`], fed a block of frames at a time.
//!
//! Only a band of states near the best one is kept, and the path is settled a minute behind the newest frame.
//! Time therefore grows in step with the recording, and memory by four bytes a frame.
//!
//! Most states are entered from the one or two just before them, so a frame is a few vector passes over the band.
//! Only the junctions around words with several pronunciations are taken one at a time.

use std::ops::Range;

use ndarray::ArrayView2;

use super::graph::Graph;
use crate::acoustic::phones::Class;
use crate::simd;

/// A score that no path has, yet one that can be added and subtracted.
pub const IMPOSSIBLE: f32 = -1e9;
const UNREACHED: f32 = f32::NEG_INFINITY;
/// How many states to either side of the best may stay in the band.
const HALF_BAND: usize = 2000;
/// Frames that stay open to revision.
const OPEN_FRAMES: usize = 6000;
/// How many states back the vector pass looks. The scores begin with this many that stand for no state.
const BACK: usize = 2;

/// The graph as the vector passes read it: one entry for each state.
struct Columns {
    classes: Vec<Class>,
    frames_to_end: Vec<u32>,
    /// The cost of entering from one state back, and from two. It is infinite where there is no such way.
    entry_costs: [Vec<f32>; BACK],
    /// The states that have other ways in, and for each state the number of those before it.
    junctions: Vec<u32>,
    junctions_before: Vec<u32>,
}

impl Columns {
    fn new(Graph { states, sources }: &Graph) -> Self {
        let mut entry_costs = [(); BACK].map(|()| vec![f32::INFINITY; states.len()]);
        let (mut junctions, mut junctions_before) = (Vec::new(), vec![0]);
        for (index, state) in (0..).zip(states) {
            let sources = &sources[state.sources.start as usize..state.sources.end as usize];
            if sources.len() <= BACK && sources.iter().copied().eq(index - sources.len() as u32..index) {
                entry_costs[..sources.len()]
                    .iter_mut()
                    .for_each(|costs| costs[index as usize] = state.entry_cost);
            } else {
                junctions.push(index);
            }
            junctions_before.push(junctions.len() as u32);
        }
        let (classes, frames_to_end) = states.iter().map(|state| (state.class, state.frames_to_end)).unzip();
        Self { classes, frames_to_end, entry_costs, junctions, junctions_before }
    }
}

/// How far a path may fall behind the best one. A long recording may hold whole sentences that its transcript
/// lacks, and the right path must outlast them.
fn beam_for(frames: usize) -> f32 {
    (frames as f32 / 4.0).clamp(300.0, 2500.0)
}

pub struct Search<'a> {
    graph: &'a Graph,
    columns: Columns,
    beam: f32,
    frames_left: usize,
    /// Relative to the best state, and `UNREACHED` outside `band`. State `i` is at `i + BACK`.
    scores: Vec<f32>,
    /// The band's new scores, while the old ones are still needed.
    entered: Vec<f32>,
    band: Range<usize>,
    best: usize,
    /// For each open frame, the first state of its band and where its choices begin.
    open: Vec<(usize, usize)>,
    /// How each state was reached: 0 from itself, otherwise from that one of its sources, counted from the last.
    choices: Vec<u8>,
    settled: Vec<u32>,
}

impl<'a> Search<'a> {
    /// `None` if the transcript cannot be said in so few frames.
    pub fn new(graph: &'a Graph, frames: usize) -> Option<Self> {
        let mut scores = vec![UNREACHED; BACK + graph.states.len()];
        scores[BACK] = 0.0;
        (frames >= graph.fewest_frames()).then(|| Self {
            graph,
            columns: Columns::new(graph),
            entered: Vec::new(),
            beam: beam_for(frames),
            frames_left: frames,
            scores,
            band: 0..1,
            best: 0,
            open: Vec::new(),
            choices: Vec::new(),
            settled: Vec::new(),
        })
    }

    /// For a part of a recording of this many frames.
    pub fn within(self, recording_frames: usize) -> Self {
        Self { beam: beam_for(recording_frames), ..self }
    }

    /// Takes the next frames: a row each, with a finite score for every class.
    pub fn advance(&mut self, frames: ArrayView2<f32>) {
        for frame in frames.as_standard_layout().rows() {
            let frame = frame.to_slice().expect("the layout is standard");
            let band = self.band.start..self.graph.states[self.band.end - 1].reach as usize;
            simd::vectorised(
                #[inline(always)]
                || {
                    self.enter(band.clone());
                    self.hear(band.clone(), frame);
                    self.narrow(band);
                },
            );
            if self.open.len() == 2 * OPEN_FRAMES {
                self.settle();
            }
        }
    }

    /// Finds the best way into each state of the band.
    #[inline(always)]
    fn enter(&mut self, band: Range<usize>) {
        let (first_choice, width) = (self.choices.len(), band.len());
        self.open.push((band.start, first_choice));
        self.choices.resize(first_choice + width, 0);
        self.entered.resize(width, 0.0);
        let (entered, choices) = (&mut self.entered[..width], &mut self.choices[first_choice..][..width]);

        let Columns { entry_costs: [near_costs, far_costs], junctions, junctions_before, .. } = &self.columns;
        let (near_costs, far_costs) = (&near_costs[band.start..][..width], &far_costs[band.start..][..width]);
        let scores = &self.scores[band.start..];
        let (far, near, own) = (&scores[..width], &scores[1..][..width], &scores[BACK..][..width]);
        for index in 0..width {
            let (far, near) = (far[index] - far_costs[index], near[index] - near_costs[index]);
            let (score, way) = if far > own[index] { (far, 2) } else { (own[index], 0) };
            (entered[index], choices[index]) = if near > score { (near, 1) } else { (score, way) };
        }

        for &junction in
            &junctions[junctions_before[band.start] as usize..junctions_before[band.end] as usize]
        {
            let (state, index) = (&self.graph.states[junction as usize], junction as usize - band.start);
            let (mut score, mut way) = (own[index], 0);
            for link in state.sources.clone() {
                let other = self.scores[BACK + self.graph.sources[link as usize] as usize] - state.entry_cost;
                way = std::hint::select_unpredictable(other > score, state.sources.end - link, way);
                score = if other > score { other } else { score };
            }
            (entered[index], choices[index]) = (score, way as u8);
        }
    }

    /// Adds the frame's scores, and makes them relative to the best.
    #[inline(always)]
    fn hear(&mut self, band: Range<usize>, frame: &[f32]) {
        self.frames_left -= 1;
        let scores = &mut self.scores[BACK + band.start..BACK + band.end];
        for (score, &class) in scores.iter_mut().zip(&self.columns.classes[band.clone()]) {
            *score = frame[usize::from(class)];
        }
        // Dropping paths that can no longer finish guarantees that the band holds one that does.
        let frames_left = self.frames_left as u32;
        for ((score, entered), &needed) in
            scores.iter_mut().zip(&self.entered).zip(&self.columns.frames_to_end[band])
        {
            let heard = *score + entered;
            *score = if needed <= frames_left { heard } else { UNREACHED };
        }
        let top = simd::largest(scores);
        for score in scores {
            *score -= top;
        }
    }

    /// Drops the states at either end of the band that have fallen out of the beam.
    #[inline(always)]
    fn narrow(&mut self, band: Range<usize>) {
        let scores = &mut self.scores[BACK + band.start..BACK + band.end];
        let best = simd::position(scores, 0.0).unwrap_or(0);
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
                self.graph.sources[(self.graph.states[state as usize].sources.end - u32::from(way)) as usize]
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
            while self.scores[BACK + index] > UNREACHED && state != path[frame] {
                if frame < OPEN_FRAMES {
                    self.scores[BACK + index] = UNREACHED;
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
    use crate::acoustic::align::graph::AlignedWord;
    use crate::acoustic::phones::{Variants, class_count, classes_of};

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
