//! The structure of one utterance (Minematsu, §5): its consecutive sounds as distributions, known only by
//! the Bhattacharyya distances between them.
//!
//! A sound has about as few frames as dimensions, so its covariance is shrunk toward the whole
//! utterance's. That, and merging in the utterance's own metric, keep the affine invariance exact.

use std::ops::Range;

use ndarray::{Array1, Array2, ArrayView2, Axis, s};

use super::gaussian::{Gaussian, bhattacharyya_matrix};
use super::pairing::pairs;
use crate::linalg::{cholesky, mean_and_scatter, solve_lower};

/// The utterance's covariance counts as this many of a sound's frames.
const SHRINKAGE_FRAMES: f64 = 5.0;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum UtteranceError {
    #[error("{frames} frames are too few for {events} sounds; at least {needed} are needed")]
    TooShort { frames: usize, events: usize, needed: usize },
    #[error("its frames hardly vary, so it has no structure")]
    NoVariation,
}

#[derive(Clone, Debug, PartialEq)]
pub struct UtteranceStructure {
    /// The frames of each sound, in order.
    pub events: Vec<Range<usize>>,
    /// Equation 2 between every two of them.
    pub distances: Array2<f64>,
}

impl UtteranceStructure {
    /// Merges similar consecutive `frames` (frames × dimensions) into `events` distributions.
    pub fn new(frames: ArrayView2<f32>, events: usize) -> Result<Self, UtteranceError> {
        check_length(frames, events, frames.ncols() + 1)?;
        let whole = Gaussian::of_rows(frames);
        let lower = cholesky(whole.covariance.view()).ok_or(UtteranceError::NoVariation)?;
        let whitened = solve_lower(lower.view(), frames.t().mapv(f64::from).view());
        let events = merge_similar(whitened.t(), events.max(1));
        let distances = bhattacharyya_matrix(&distributions(frames, &events));
        if distances.iter().any(|distance| !distance.is_finite()) {
            return Err(UtteranceError::NoVariation);
        }
        Ok(Self { events, distances })
    }

    /// The distances between the [`pairs`] of events, divided by their number, so that equation 4 is the
    /// Euclidean distance between two such vectors.
    pub fn edges(&self) -> Array1<f64> {
        pairs(self.events.len()).map(|(a, b)| self.distances[[a, b]] / self.events.len() as f64).collect()
    }

    /// Equation 4, with events matched in order. `None` unless both have as many.
    pub fn distance(&self, other: &Self) -> Option<f64> {
        (self.events.len() == other.events.len()).then(|| (self.edges() - other.edges()).pow2().sum().sqrt())
    }
}

/// The roots of the distances between `events`, in each two adjacent dimensions of `frames` in turn.
///
/// Full affine invariance is too strong for telling words apart, since many words are an affine map of each
/// other. A structure for each small stream of dimensions is invariant only to maps within that stream.
pub fn stream_edges(frames: ArrayView2<f32>, events: &[Range<usize>]) -> Vec<f32> {
    let sounds = distributions(frames, events);
    let stream = |first: usize| {
        let marginal = |sound: &Gaussian| Gaussian {
            mean: sound.mean.slice(s![first..first + 2]).to_owned(),
            covariance: sound.covariance.slice(s![first..first + 2, first..first + 2]).to_owned(),
        };
        let distances = bhattacharyya_matrix(&sounds.iter().map(marginal).collect::<Vec<_>>());
        // A stream that does not vary has no distances, and counts as having no contrasts.
        pairs(events.len()).map(move |(a, b)| distances[[a, b]].max(0.0).sqrt() as f32)
    };
    (0..frames.ncols().saturating_sub(1)).flat_map(stream).collect()
}

/// Cuts frames into `count` runs of about equal weight, each with a frame if there are that many.
pub fn equal_shares(weights: &[f32], count: usize) -> Vec<Range<usize>> {
    let total: f32 = weights.iter().sum();
    let (mut end, mut passed) = (0, 0.0);
    let run = |index: usize| {
        let (start, left) = (end, count - 1 - index);
        let target = if left == 0 { f32::INFINITY } else { total * (index + 1) as f32 / count as f32 };
        while end + left < weights.len() && (end == start || passed + weights[end] / 2.0 < target) {
            passed += weights[end];
            end += 1;
        }
        start..end
    };
    (0..count).map(run).collect()
}

/// Each sound needs two frames, and the whole at least `least`.
pub fn check_length(frames: ArrayView2<f32>, events: usize, least: usize) -> Result<(), UtteranceError> {
    let (frames, needed) = (frames.nrows(), events.saturating_mul(2).max(least));
    if frames < needed { Err(UtteranceError::TooShort { frames, events, needed }) } else { Ok(()) }
}

fn distributions(frames: ArrayView2<f32>, events: &[Range<usize>]) -> Vec<Gaussian> {
    let prior = Gaussian::of_rows(frames).covariance * SHRINKAGE_FRAMES;
    let shrunk = |event: &Range<usize>| {
        let (mean, scatter) = mean_and_scatter(frames.slice(s![event.clone(), ..]));
        Gaussian { mean, covariance: (scatter + &prior) / (event.len() as f64 + SHRINKAGE_FRAMES) }
    };
    events.iter().map(shrunk).collect()
}

/// Ward's clustering, in which only neighbours in time may merge.
fn merge_similar(frames: ArrayView2<f64>, count: usize) -> Vec<Range<usize>> {
    let mut sums = frames.to_owned();
    sums.accumulate_axis_inplace(Axis(0), |earlier, sum| *sum += earlier);
    let mean = |run: &Range<usize>| match run.start {
        0 => &sums.row(run.end - 1) / run.len() as f64,
        start => (&sums.row(run.end - 1) - &sums.row(start - 1)) / run.len() as f64,
    };
    let cost = |pair: &[Range<usize>]| {
        let [a, b] = [&pair[0], &pair[1]];
        (mean(a) - mean(b)).pow2().sum() * (a.len() * b.len()) as f64 / (a.len() + b.len()) as f64
    };
    let mut runs: Vec<_> = (0..frames.nrows()).map(|frame| frame..frame + 1).collect();
    let mut costs: Vec<f64> = runs.windows(2).map(cost).collect();
    while runs.len() > count {
        let cheapest = (0..costs.len()).min_by(|&a, &b| costs[a].total_cmp(&costs[b])).unwrap_or(0);
        runs[cheapest].end = runs.remove(cheapest + 1).end;
        costs.remove(cheapest);
        for pair in cheapest.saturating_sub(1)..costs.len().min(cheapest + 1) {
            costs[pair] = cost(&runs[pair..]);
        }
    }
    runs
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::intrinsic::testing::noise;

    fn utterance(seed: u64) -> Array2<f32> {
        let sounds: Vec<usize> = [(0, 12), (1, 30), (2, 9), (3, 20)]
            .iter()
            .flat_map(|&(sound, frames)| vec![sound; frames])
            .collect();
        noise(4, 3, seed).select(Axis(0), &sounds) + 0.02 * noise(sounds.len(), 3, 99)
    }

    #[test]
    fn the_events_and_their_structure_survive_an_affine_map() {
        let plain = UtteranceStructure::new(utterance(1).view(), 4).unwrap();
        assert_eq!(plain.events, [0..12, 12..42, 42..51, 51..71]);
        let mapped = utterance(1).dot(&(noise(3, 3, 5) + Array2::<f32>::eye(3) * 3.0)) + noise(1, 3, 6);
        assert!(plain.distance(&UtteranceStructure::new(mapped.view(), 4).unwrap()).unwrap() < 1e-4);
        assert_eq!(plain.distance(&UtteranceStructure::new(mapped.view(), 3).unwrap()), None);
    }

    #[test]
    fn streams_ignore_each_dimensions_scale_and_offset_but_not_the_word() {
        let events = equal_shares(&[1.0; 71], 5);
        let edges = |frames: Array2<f32>| Array1::from(stream_edges(frames.view(), &events));
        let (plain, scaled) = (edges(utterance(1)), edges(utterance(1) * noise(1, 3, 7) + noise(1, 3, 8)));
        assert!((&plain - scaled).abs().sum() < 1e-2 && (&plain - edges(utterance(2))).abs().sum() > 1.0);
    }

    #[test]
    fn every_share_gets_a_frame() {
        assert_eq!(equal_shares(&[1.0; 6], 3), [0..2, 2..4, 4..6]);
        assert_eq!(equal_shares(&[0.0, 0.0, 0.0, 9.0], 3), [0..2, 2..3, 3..4]);
    }

    #[test]
    fn short_and_constant_utterances_are_refused() {
        let short = UtteranceError::TooShort { frames: 71, events: 40, needed: 80 };
        assert_eq!(UtteranceStructure::new(utterance(1).view(), 40), Err(short));
        assert_eq!(
            UtteranceStructure::new(Array2::ones((50, 3)).view(), 4),
            Err(UtteranceError::NoVariation)
        );
    }
}
