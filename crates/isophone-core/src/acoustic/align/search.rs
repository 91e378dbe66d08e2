//! The Viterbi search for the best path through a [`Graph`].
//!
//! Only a band of phrases is searched at each frame: those near the best path, and those between the anchors on
//! either side. When the record of choices is full, most of the best path is settled and the search starts again
//! from there. Time therefore grows in step with the recording, and memory by four bytes a frame.

use std::ops::Range;

use ndarray::{Array2, ArrayView2};

use super::anchors::Anchor;
use super::graph::{Graph, Node, SKIPPED_WORD_COST, Slot};
use crate::acoustic::network::layers::position_of_largest;
use crate::acoustic::phones::Class;
use crate::simd;

/// A score that no path has, yet one that can be added and subtracted.
pub const IMPOSSIBLE: f32 = -1e9;
const UNREACHED: f32 = f32::NEG_INFINITY;
/// Phrases that are searched beyond the best path and the anchors, where anchors are close together and elsewhere.
const ANCHORED_MARGIN: usize = 12;
const OPEN_MARGIN: usize = 150;
/// An anchor is close when it is within this many frames.
const ANCHOR_REACH: usize = 1000;
/// About what a word gains where it was really said, and so loses by matching earlier speech by chance.
const EARLY_WORD_COST: f32 = 70.0;
const WIDEST_BAND: usize = 3000;
/// Frames for which the band stays in place.
const BAND_FRAMES: usize = 32;
const MOST_CHOICES: usize = if cfg!(test) { 1 << 21 } else { 1 << 26 };
/// A transcript's times may be this many frames out at no cost. The cost of a word then rises to its most.
const TIME_SLACK: usize = 100;
const MOST_TIME_COST: f32 = 6.0;

/// A path's score, and the state that it was last in.
#[derive(Clone, Copy)]
struct Arrival {
    score: f32,
    state: u32,
}

impl Arrival {
    const NONE: Self = Self { score: UNREACHED, state: 0 };

    #[inline(always)]
    fn or_better(self, other: Self) -> Self {
        std::hint::select_unpredictable(other.score > self.score, other, self)
    }

    #[inline(always)]
    fn less(self, cost: f32) -> Self {
        Self { score: self.score - cost, ..self }
    }
}

/// Where one frame's choices are kept: its first state and node, and their places in the records.
struct Record {
    first: Slot,
    choices: usize,
    sources: usize,
}

struct Search<'a> {
    graph: &'a Graph,
    /// State `i` is at `i + 1`. Those outside the band are `UNREACHED`.
    scores: Vec<f32>,
    /// The band's new scores, while the old ones are still needed.
    entered: Vec<f32>,
    /// Of slots.
    band: Range<usize>,
    records: Vec<Record>,
    /// Whether each state was entered, or stayed in.
    choices: Vec<bool>,
    /// The state from which each node was reached.
    sources: Vec<u32>,
}

/// A state for each frame, or `None` if a forced text does not fit into them. `scores` gives a row for each of some
/// frames, with a finite score for every class.
pub fn best_path(
    graph: &Graph,
    frames: usize,
    anchors: &[Anchor],
    scores: impl Fn(Range<usize>) -> Array2<f32>,
) -> Option<Vec<u32>> {
    let mut path: Vec<u32> = Vec::with_capacity(frames);
    loop {
        let mut search = Search::new(graph, path.last().map_or(0, |&state| state as usize));
        let mut frame = path.len();
        while frame < frames && search.choices.len() < MOST_CHOICES {
            let block = scores(frame..frames.min(frame + 8 * BAND_FRAMES));
            for rows in block.axis_chunks_iter(ndarray::Axis(0), BAND_FRAMES) {
                search.advance(rows, frame, search.next_band(frame, frames, anchors));
                frame += rows.nrows();
            }
        }
        if frame == frames {
            path.extend(search.path_to(search.last_state()?));
            return Some(path);
        }
        let open = search.path_to(search.best_state(frame, anchors) as u32);
        path.extend(&open[..(2 * open.len()).div_ceil(3)]);
    }
}

impl<'a> Search<'a> {
    fn new(graph: &'a Graph, state: usize) -> Self {
        let mut scores = vec![UNREACHED; 1 + graph.classes.len()];
        scores[1 + state] = 0.0;
        let slot = graph.slot_of(state);
        Self {
            graph,
            scores,
            entered: Vec::new(),
            band: slot..slot + 1,
            records: Vec::new(),
            choices: Vec::new(),
            sources: Vec::new(),
        }
    }

    fn states(&self, band: &Range<usize>) -> Range<usize> {
        self.graph.slots[band.start].state..self.graph.slots[band.end].state
    }

    /// The likeliest state at a frame. Paths that are behind the last anchor have still to pay for skipping to it, and
    /// those beyond the next have used up words that are yet to be said.
    fn best_state(&self, frame: usize, anchors: &[Anchor]) -> usize {
        let (passed, coming) = anchors.split_at(anchors.partition_point(|anchor| anchor.frame < frame));
        let least = passed.last().map_or(0, |anchor| anchor.phrase);
        let most = coming.first().map_or(usize::MAX, |anchor| anchor.phrase);
        let scores = |slot: usize| &self.scores[1..][self.states(&(slot..slot + 1))];
        let merit = |slot: usize| {
            simd::largest(scores(slot))
                - SKIPPED_WORD_COST * least.saturating_sub(slot) as f32
                - EARLY_WORD_COST * slot.saturating_sub(most) as f32
        };
        let slot = self.band.start + position_of_largest(&self.band.clone().map(merit).collect::<Vec<_>>());
        self.graph.slots[slot].state + position_of_largest(scores(slot))
    }

    fn next_band(&self, frame: usize, frames: usize, anchors: &[Anchor]) -> Range<usize> {
        let (best, slots) = (self.graph.slot_of(self.best_state(frame, anchors)), self.graph.slots.len() - 1);
        let passed = anchors.partition_point(|anchor| anchor.frame < frame);
        let behind = anchors[..passed].last().copied().unwrap_or(Anchor { frame: 0, phrase: 0 });
        let ahead = anchors.get(passed).copied().unwrap_or(Anchor { frame: frames, phrase: slots });
        let is_anchored = !anchors.is_empty() && ahead.frame - behind.frame < ANCHOR_REACH;
        let margin = if is_anchored { ANCHORED_MARGIN } else { OPEN_MARGIN };
        let can_jump = self.graph.skip_opening_cost.is_finite() && ahead.frame - frame < ANCHOR_REACH;
        let furthest = best.max(if can_jump { ahead.phrase } else { behind.phrase });
        let end = slots.min(furthest + margin);
        let start = if anchors.is_empty() { best } else { best.min(behind.phrase) }.saturating_sub(margin);
        // A transcript may run on far beyond its recording, and then the end of the text is no guide.
        let end = if passed == anchors.len() { end.min(best + WIDEST_BAND / 2) } else { end };
        start.max(self.band.start).max(end.saturating_sub(WIDEST_BAND))..end
    }

    fn advance(&mut self, rows: ArrayView2<f32>, first_frame: usize, band: Range<usize>) {
        let (old, states) = (self.states(&self.band), self.states(&band));
        let best = simd::largest(&self.scores[1..][old.clone()]).max(IMPOSSIBLE);
        self.scores[1..][old.clone()].iter_mut().for_each(|score| *score -= best);
        for (row, frame) in rows.rows().into_iter().zip(first_frame..) {
            let row = row.to_slice().expect("rows are contiguous");
            simd::vectorised(
                #[inline(always)]
                || {
                    self.follow_chains(&band);
                    self.cross_nodes(&band, frame);
                    let scores = self.scores[1..][states.clone()].iter_mut();
                    for ((score, entered), &class) in
                        scores.zip(&self.entered).zip(&self.graph.classes[states.clone()])
                    {
                        *score = entered + row[usize::from(class)];
                    }
                },
            );
            if self.band != band {
                self.scores[1..][old.start..states.start].fill(UNREACHED);
                self.scores[1..][states.end..old.end.max(states.end)].fill(UNREACHED);
                self.band = band.clone();
            }
        }
    }

    /// Lets each state of the band be stayed in, or entered from the one before it.
    #[inline(always)]
    fn follow_chains(&mut self, band: &Range<usize>) {
        let (states, first) = (self.states(band), self.choices.len());
        self.records.push(Record {
            first: self.graph.slots[band.start],
            choices: first,
            sources: self.sources.len(),
        });
        let width = states.len();
        self.choices.resize(first + width, false);
        self.entered.resize(width, 0.0);
        let (entered, choices) = (&mut self.entered[..width], &mut self.choices[first..][..width]);
        let (before, own) =
            (&self.scores[states.start..][..width], &self.scores[states.start + 1..][..width]);
        let costs = &self.graph.chain_costs[states][..width];
        for index in 0..width {
            let moved = before[index] - costs[index];
            choices[index] = moved > own[index];
            entered[index] = if moved > own[index] { moved } else { own[index] };
        }
    }

    /// Lets the heads of the band's chains be entered. Paths that the band is leaving behind may skip into it.
    #[inline(always)]
    fn cross_nodes(&mut self, band: &Range<usize>, frame: usize) {
        let Self { graph, scores, entered, choices, sources, .. } = self;
        let (first, first_choice) = (graph.slots[band.start], choices.len() - entered.len());
        let mut passage = Passage::default();
        for index in graph.slots[self.band.start].node..graph.slots[band.end].node {
            let node = &graph.nodes[index];
            let arrival = passage.arrive(graph, node, scores);
            if index < first.node {
                continue;
            }
            sources.push(arrival.state);
            let lateness = node
                .gate
                .as_ref()
                .and_then(|gate| gate.expected.as_ref())
                .map_or(0.0, |expected| time_cost(expected, frame));
            for head in &graph.heads[node.heads.start as usize..node.heads.end as usize] {
                let is_late = lateness > 0.0 && graph.places[head.state as usize].is_some();
                let score = arrival.score - head.cost - if is_late { lateness } else { 0.0 };
                let at = head.state as usize - first.state;
                choices[first_choice + at] = score > entered[at];
                entered[at] = if score > entered[at] { score } else { entered[at] };
            }
        }
    }

    /// The state in which the best path through the whole text ends.
    fn last_state(&self) -> Option<u32> {
        let (mut passage, nodes) =
            (Passage::default(), &self.graph.nodes[self.graph.slots[self.band.start].node..]);
        let end = nodes.iter().fold(Arrival::NONE, |_, node| passage.arrive(self.graph, node, &self.scores));
        (end.score > UNREACHED).then_some(end.state)
    }

    fn path_to(&self, mut state: u32) -> Vec<u32> {
        let mut path = vec![0; self.records.len()];
        for (step, record) in path.iter_mut().zip(&self.records).rev() {
            *step = state;
            if !self.choices[record.choices + state as usize - record.first.state] {
                continue;
            }
            state = if self.graph.chain_costs[state as usize] == 0.0 {
                state - 1
            } else {
                let head = self.graph.heads.partition_point(|head| head.state < state) as u32;
                let node = self.graph.nodes.partition_point(|node| node.heads.end <= head);
                self.sources[record.sources + node - record.first.node]
            };
        }
        path
    }
}

/// The paths that are passing over phrases within one frame.
struct Passage {
    over_markup: Arrival,
    skipping: Arrival,
}

impl Default for Passage {
    fn default() -> Self {
        Self { over_markup: Arrival::NONE, skipping: Arrival::NONE }
    }
}

impl Passage {
    /// The best way to a node. Nodes are taken in order.
    #[inline(always)]
    fn arrive(&mut self, graph: &Graph, node: &Node, scores: &[f32]) -> Arrival {
        let mut best = Arrival::NONE;
        for &state in &graph.exits[node.exits.start as usize..node.exits.end as usize] {
            best = best.or_better(Arrival { score: scores[1 + state as usize], state });
        }
        if let Some(gate) = &node.gate {
            best = best.or_better(self.over_markup).or_better(self.skipping);
            self.over_markup = best.less(gate.markup_cost);
            self.skipping = self.skipping.or_better(best.less(graph.skip_opening_cost)).less(gate.skip_cost);
        }
        best
    }
}

#[inline(always)]
fn time_cost(expected: &Range<usize>, frame: usize) -> f32 {
    let distance = expected.start.saturating_sub(frame).max(frame.saturating_sub(expected.end));
    MOST_TIME_COST * (distance.saturating_sub(TIME_SLACK) as f32 / TIME_SLACK as f32).min(1.0)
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
