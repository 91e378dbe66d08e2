//! Finds stretches of speech that different speakers have in common, without labels.
//!
//! Most nearest neighbours of a single frame come from its own speaker, so a graph of them learns voices.
//! A third of a second is long enough to be recognised in another voice: each query window is matched with
//! its nearest windows by a coarse summary, these are warped against it, and the best path gives the edges.

use std::collections::BTreeSet;
use std::ops::Range;

use ndarray::{Array2, ArrayView2, Axis, s};
use rayon::prelude::*;

use super::layer::{Context, SpeakerFrames};
use super::neighbours::across_groups;
use super::speaker::{LEAST_SPEECH, Recording, SPEECH_RANGE, speech_frames};
use super::{Functions, Graph, IntrinsicError, SolverOptions};
use crate::dtw::occurrences;
use crate::features::speech_mask;
use crate::linalg::scale_to_unit_length;
use crate::linalg::{gram, matmul, symmetric_eigen};
use crate::random::Generator;
use crate::sampling::spread;

/// A window reaches this many frames to each side of its centre: about a syllable in running speech, and
/// the whole word in a word list, where whole words recur.
const REACH: isize = 16;
const WORD_LIST_REACH: isize = 32;
/// In a word list, most speech is in recordings with no more speech frames than this.
const WORD_FRAMES: usize = 100;
const WINDOW_STEP: usize = 3;
const SPEECH_SHARE: f32 = 0.6;
/// A summary samples the window at this many places, and is then reduced to `SUMMARY_WIDTH`.
const SUMMARY_SLOTS: usize = 9;
const SUMMARY_WIDTH: usize = 48;
/// Queries cover this many frames in all.
const QUERY_FRAMES: usize = 400_000;
/// A selective search keeps one match in this many, but no fewer than `LEAST_SELECTED`.
const SELECTIVITY: usize = 14;
const LEAST_SELECTED: usize = 1000;
/// In squared distance between unit frames.
const UNEVEN_STEP_PENALTY: f32 = 0.2;
/// Frames further below their recording's peak than this, in dB, get no edges.
const AUDIBLE_RANGE: f32 = 40.0;
/// When one speaker has nearly all the speech, pieces of this many frames stand in for speakers.
const PIECE: usize = 500;

/// How each query's matches are found.
#[derive(Clone, Copy)]
pub(super) struct Search {
    /// Stretches that are warped against it.
    pub candidates: usize,
    /// How many of those it is joined to, each by another speaker.
    pub links: usize,
    /// Whether running speech keeps only its closest matches. Those are mostly whole words, and the rest only
    /// syllables, from which the functions would learn to forget the word.
    pub selective: bool,
}

/// All recordings end to end, so that one number names a frame.
pub(super) struct Timeline {
    reach: isize,
    /// Each recording's first frame, and last of all the total.
    starts: Vec<usize>,
    audible: Vec<bool>,
    /// The centre of each window that is mostly speech, and the group it may not be paired within.
    centres: Vec<usize>,
    groups: Vec<u32>,
}

impl Timeline {
    pub fn new(speakers: &[Vec<Recording>]) -> Self {
        let counts = speakers.iter().flatten().map(|recording| speech_frames(&[*recording]).len());
        let (words, running): (Vec<_>, Vec<_>) = counts.partition(|&frames| frames <= WORD_FRAMES);
        let reach = if words.iter().sum::<usize>() > running.iter().sum() { WORD_LIST_REACH } else { REACH };
        let mut timeline =
            Self { reach, starts: vec![0], audible: Vec::new(), centres: Vec::new(), groups: Vec::new() };
        for (speaker, recordings) in (0..).zip(speakers) {
            for (_, levels) in recordings {
                let (start, speech) = (timeline.audible.len(), speech_mask(levels, SPEECH_RANGE));
                let mostly_speech = |&centre: &usize| {
                    let frames = clamped(centre, reach, 0..speech.len());
                    frames.filter(|&frame| speech[frame]).count() as f32
                        > SPEECH_SHARE * (2 * reach + 1) as f32
                };
                let centres = (0..levels.len()).step_by(WINDOW_STEP).filter(mostly_speech);
                timeline.centres.extend(centres.map(|centre| start + centre));
                timeline.groups.resize(timeline.centres.len(), speaker);
                timeline.audible.extend(speech_mask(levels, AUDIBLE_RANGE));
                timeline.starts.push(timeline.audible.len());
            }
        }
        let largest = timeline.groups.chunk_by(u32::eq).map(<[u32]>::len).max().unwrap_or(0);
        if 10 * largest > 9 * timeline.groups.len() {
            let piece = PIECE.min(timeline.audible.len() / 4).max(1);
            timeline.groups = timeline.centres.iter().map(|centre| (centre / piece) as u32).collect();
        }
        timeline
    }

    /// The recording that a frame lies in, and the frame's number there.
    pub fn locate(&self, frame: usize) -> (usize, usize) {
        let recording = self.starts.partition_point(|&start| start <= frame) - 1;
        (recording, frame - self.starts[recording])
    }

    /// The frames round `centre`, with the first and last of its recording repeated where that ends.
    fn window(&self, centre: usize, reach: isize) -> Vec<usize> {
        let (recording, _) = self.locate(centre);
        clamped(centre, reach, self.starts[recording]..self.starts[recording + 1]).collect()
    }

    /// Pairs of frames that are the same sound, judged by `features` (an array for each recording).
    pub fn edges(
        &self,
        features: &[ArrayView2<f32>],
        Search { candidates, links, selective }: Search,
        random: &mut Generator,
    ) -> Result<Vec<[u32; 2]>, IntrinsicError> {
        super::check_positive("neighbours", candidates as f64)?;
        if self.centres.is_empty() {
            return Err(IntrinsicError::NoPairs);
        }
        let width = features[0].ncols();
        let mut values = Vec::with_capacity(self.audible.len() * width);
        features.iter().for_each(|frames| frames.iter().for_each(|&value| values.push(value)));
        values.par_chunks_mut(width).for_each(scale_to_unit_length);
        let frame = |index: usize| &values[index * width..][..width];

        let summaries = self.summaries(&values, width).ok_or(IntrinsicError::NoVariation)?;
        let selective = selective && self.reach == REACH;
        let query_frames = if selective { 2 * QUERY_FRAMES } else { QUERY_FRAMES };
        let count = (query_frames / (2 * self.reach as usize + 1)).min(self.centres.len());
        let mut queries = rand::seq::index::sample(random, self.centres.len(), count).into_vec();
        queries.sort_unstable();
        let query_groups: Vec<u32> = queries.iter().map(|&window| self.groups[window]).collect();
        let query_summaries = summaries.select(Axis(0), &queries);
        let nearest = across_groups(
            (query_summaries.view(), &query_groups),
            (summaries.view(), &self.groups),
            candidates,
        );

        let join = |(&query, nearest): (&usize, Vec<usize>)| self.joined(&frame, query, &nearest, links);
        let mut paths: Vec<_> = queries.par_iter().zip(nearest).flat_map_iter(join).collect();
        if selective {
            paths.sort_by(|a, b| a.0.total_cmp(&b.0));
            paths.truncate((paths.len() / SELECTIVITY).max(LEAST_SELECTED));
        }
        let edges: Vec<_> = paths.into_iter().flat_map(|(_, edges)| edges).collect();
        if edges.len() < LEAST_SPEECH { Err(IntrinsicError::NoPairs) } else { Ok(edges) }
    }

    /// The cost and the edges of the path from a window to each of the best `links` of its `nearest`.
    fn joined<'f>(
        &self,
        frame: &impl Fn(usize) -> &'f [f32],
        query: usize,
        nearest: &[usize],
        links: usize,
    ) -> Vec<(f32, Vec<[u32; 2]>)> {
        let (query, slack) = (self.window(self.centres[query], self.reach), 4 + self.reach / 4);
        let stretch =
            |&window: &usize| (self.window(self.centres[window], self.reach + slack), self.groups[window]);
        let overlaps = |stretch: &[usize]| {
            stretch[0] <= query[query.len() - 1] && query[0] <= stretch[stretch.len() - 1]
        };
        let (stretches, groups): (Vec<_>, Vec<_>) =
            nearest.iter().map(stretch).filter(|(stretch, _)| !overlaps(stretch)).unzip();
        let found = occurrences(frame, &query, &stretches, UNEVEN_STEP_PENALTY);
        let mut order: Vec<usize> = (0..found.len()).collect();
        order.sort_by(|&a, &b| found[a].cost.total_cmp(&found[b].cost));
        let mut joined = BTreeSet::new();
        let path = |best: usize| {
            let pairs = query.iter().zip(&found[best].positions);
            let mut path: Vec<_> = pairs.map(|(&own, &at)| [own, stretches[best][at]]).collect();
            path.dedup_by_key(|pair| pair[0]);
            path.retain(|pair| pair.iter().all(|&frame| self.audible[frame]));
            // Consecutive edges say nearly the same.
            (
                found[best].cost,
                path.into_iter().step_by(2).map(|pair| pair.map(|frame| frame as u32)).collect(),
            )
        };
        order.into_iter().filter(|&at| joined.insert(groups[at])).take(links).map(path).collect()
    }

    /// The smoothest functions on a graph of these `edges`, of the frames as `context` sees them.
    pub fn functions(
        &self,
        edges: Vec<[u32; 2]>,
        voices: &[SpeakerFrames],
        context: &Context,
        solver: &SolverOptions,
    ) -> Result<Functions, IntrinsicError> {
        let recordings: Vec<_> = voices.iter().flat_map(SpeakerFrames::views).collect();
        let (graph, nodes) = Graph::of_edges(edges);
        let points = context.points(&recordings, nodes.iter().map(|&node| self.locate(node as usize)));
        Functions::on_graph(points.view(), &graph, solver)
    }

    /// A short unit vector for each window: smoothed frames side by side, on their main axes.
    fn summaries(&self, values: &[f32], width: usize) -> Option<Array2<f32>> {
        let (slots, step) = (SUMMARY_SLOTS, 2 * self.reach as usize / (SUMMARY_SLOTS - 1));
        let stacked = |centres: &[usize]| {
            let mut stacked = Array2::zeros((centres.len(), slots * width));
            let rows = stacked.as_slice_mut().expect("just made").chunks_exact_mut(slots * width);
            for (row, &centre) in rows.zip(centres) {
                let window = self.window(centre, self.reach + 2);
                for (slot, frames) in row.chunks_exact_mut(width).zip(window.windows(5).step_by(step)) {
                    for frame in frames {
                        slot.iter_mut().zip(&values[frame * width..]).for_each(|(sum, value)| *sum += value);
                    }
                }
            }
            stacked
        };
        let sample: Vec<usize> =
            spread(self.centres.len(), 8000).map(|window| self.centres[window]).collect();
        let (_, axes) = symmetric_eigen(gram(stacked(&sample).view()).mapv(f64::from).view())?;
        let axes = axes.slice(s![.., ..SUMMARY_WIDTH.min(axes.ncols())]).mapv(|value| value as f32);
        let mut summaries = Array2::zeros((self.centres.len(), axes.ncols()));
        let blocks = summaries.axis_chunks_iter_mut(Axis(0), 256).into_par_iter();
        blocks.zip(self.centres.par_chunks(256)).for_each(|(mut block, centres)| {
            block.assign(&matmul(stacked(centres).view(), axes.view()));
            block.outer_iter_mut().flat_map(|row| row.into_slice()).for_each(scale_to_unit_length);
        });
        Some(summaries)
    }
}

fn clamped(centre: usize, reach: isize, within: Range<usize>) -> impl Iterator<Item = usize> {
    (-reach..=reach)
        .map(move |offset| centre.saturating_add_signed(offset).clamp(within.start, within.end - 1))
}
