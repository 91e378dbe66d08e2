//! Whether labels are in time with their audio. In any language, the spectrum changes most between phones.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use ndarray::ArrayView2;

/// Change is measured between this many frames before a boundary and as many after.
const SIDE: usize = 3;
/// Change counts against its mean over this many frames each way.
const SURROUND: usize = 10;
/// Labels are tried this many frames early and late.
const REACH: usize = 50;
const LAGS: usize = 2 * REACH + 1;
/// Aligners and people differ by this many frames anyway.
const USUAL_LAG: usize = 1;

/// Mean change at boundaries, in standard deviations. Right labels give 0.3 to 2, and wrong ones 0.
const WEAKEST_RIGHT: f64 = 0.3;
const STRONGEST_WRONG: f64 = 0.12;
/// In standard errors: for the best of all lags, and for a single one.
const SURE_OF_LAG: f64 = 4.5;
const SURE: f64 = 3.0;
/// For one recording among thousands.
const SURE_OF_ONE: f64 = 4.2;
/// A lag replaces another that gives less than this share of its change.
const CLEARLY_WORSE: f64 = 0.6;

/// How much the spectrum changes at the start of each frame.
#[derive(Default)]
pub(super) struct Changes {
    /// The values of the latest frames, end to end.
    recent: VecDeque<f32>,
    sizes: Vec<f32>,
}

impl Changes {
    pub fn add(&mut self, frames: ArrayView2<f32>) {
        let width = frames.ncols();
        if self.recent.is_empty() && !frames.is_empty() {
            // The first frame stands in for those before it.
            (0..SIDE).for_each(|_| self.recent.extend(frames.row(0)));
        }
        self.recent.extend(frames.as_standard_layout().as_slice().expect("standard layout"));
        let values = &*self.recent.make_contiguous();
        let count = (values.len() / width + 1).saturating_sub(2 * SIDE);
        let steps: Vec<f32> =
            values.iter().zip(values.get(SIDE * width..).unwrap_or_default()).map(|(a, b)| b - a).collect();
        let mut sums = steps[..count * width].to_vec();
        for offset in (1..SIDE).filter(|_| count > 0) {
            sums.iter_mut().zip(&steps[offset * width..]).for_each(|(sum, step)| *sum += step);
        }
        let size = |sums: &[f32]| (1.0 + sums.iter().map(|sum| sum * sum).sum::<f32>().sqrt()).ln();
        self.sizes.extend(sums.chunks_exact(width).map(size));
        self.recent.drain(..count * width);
    }

    pub fn agreement(&self, phones: &[Range<usize>]) -> Agreement {
        let mut boundaries: Vec<usize> =
            phones.iter().flat_map(|frames| [frames.start, frames.end]).collect();
        boundaries.sort_unstable();
        boundaries.dedup();
        boundaries.retain(|boundary| (1..self.sizes.len()).contains(boundary));
        let (peaks, mut sums) = (self.peaks(), vec![0.0; LAGS]);
        for &boundary in &boundaries {
            sums.iter_mut().zip(&peaks[boundary..]).for_each(|(sum, &peak)| *sum += f64::from(peak));
        }
        Agreement { sums, boundaries: boundaries.len() as f64 }
    }

    /// Each change less those around it, in standard deviations, with [`REACH`] zeros at both ends.
    fn peaks(&self) -> Vec<f32> {
        let running = self.sizes.iter().scan(0.0, |sum, &size| {
            *sum += f64::from(size);
            Some(*sum)
        });
        let before: Vec<f64> = [0.0].into_iter().chain(running).collect();
        let peak = |(frame, &size): (usize, &f32)| {
            let (start, end) = (frame.saturating_sub(SURROUND), (frame + SURROUND + 1).min(self.sizes.len()));
            size - ((before[end] - before[start]) / (end - start) as f64) as f32
        };
        let peaks: Vec<f32> = self.sizes.iter().enumerate().map(peak).collect();
        let variance = peaks.iter().map(|&peak| f64::from(peak * peak)).sum::<f64>() / peaks.len() as f64;
        let scale = variance.max(1e-12).sqrt().recip() as f32;
        [0.0; REACH].into_iter().chain(peaks.iter().map(|peak| peak * scale)).chain([0.0; REACH]).collect()
    }
}

/// How well a recording's boundaries meet its changes when the labels are moved by each lag.
#[derive(Clone, Debug)]
pub struct Agreement {
    sums: Vec<f64>,
    boundaries: f64,
}

/// How a recording's labels fit it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fit {
    /// Or there are too few of them to say.
    InTime,
    /// They fit once this many frames are added to their times.
    Lagged(isize),
    /// They fit no better than shifted ones.
    Unrelated,
}

impl Agreement {
    fn mean(&self, lag: usize) -> f64 {
        self.sums[lag] / self.boundaries.max(1.0)
    }

    fn in_errors(&self, change: f64) -> f64 {
        change * self.boundaries.sqrt()
    }

    /// The best lag if it is surely better than `assumed` and over `tolerance` from it, or else that.
    fn lag(&self, assumed: usize, tolerance: usize) -> usize {
        const AS_GOOD: f64 = 0.85;
        let best = self.sums.iter().copied().fold(0.0, f64::max);
        // Evenly spaced labels fit at several lags, and the least is the likeliest.
        let is_peak =
            |&lag: &usize| self.sums[lag] >= (AS_GOOD * best).max(self.sums[lag - 1]).max(self.sums[lag + 1]);
        let lag = (1..LAGS - 1).filter(is_peak).min_by_key(|lag| lag.abs_diff(assumed)).unwrap_or(assumed);
        let is_better = self.in_errors(self.mean(lag)) > SURE_OF_LAG
            && self.mean(assumed) < CLEARLY_WORSE * self.mean(lag);
        if is_better && lag.abs_diff(assumed) > tolerance { lag } else { assumed }
    }

    fn pooled<'a>(members: impl Iterator<Item = &'a Self>) -> Self {
        members.fold(Self { sums: vec![0.0; LAGS], boundaries: 0.0 }, |mut all, one| {
            all.sums.iter_mut().zip(&one.sums).for_each(|(sum, more)| *sum += more);
            Self { boundaries: all.boundaries + one.boundaries, ..all }
        })
    }
}

/// Judges one speaker's recordings. One that is too short to speak for itself is taken to be like the rest.
pub fn judge(recordings: &[&Agreement]) -> Vec<Fit> {
    let common = Agreement::pooled(recordings.iter().copied()).lag(REACH, USUAL_LAG);
    let lags: Vec<usize> = recordings.iter().map(|recording| recording.lag(common, 2 * USUAL_LAG)).collect();
    // Each recording's own lag would flatter a set of wrong labels, so those that have one do not count here.
    let rest = Agreement::pooled(
        recordings.iter().zip(&lags).filter(|(_, lag)| **lag == common).map(|(one, _)| *one),
    );
    let typical = rest.mean(common);
    let all_unrelated = typical < STRONGEST_WRONG && rest.in_errors(WEAKEST_RIGHT - typical) > SURE - 1.0;
    let fit = |(recording, &lag): (&&Agreement, &usize)| {
        let own = recording.mean(lag);
        let falls_short = recording.in_errors(typical.max(WEAKEST_RIGHT) - own) > SURE_OF_ONE
            && own < (typical / 3.0).max(STRONGEST_WRONG);
        match () {
            () if recording.in_errors(own) < SURE && all_unrelated || falls_short => Fit::Unrelated,
            () if lag.abs_diff(REACH) <= USUAL_LAG => Fit::InTime,
            () => Fit::Lagged(lag as isize - REACH as isize),
        }
    };
    recordings.iter().zip(&lags).map(fit).collect()
}

/// The share of the variance of some tokens' values that their labels explain, beyond chance and averaged over the
/// dimensions. It is NaN if too few labels are repeated.
pub fn explained_share<'a>(tokens: impl Iterator<Item = (&'a str, &'a [f64])>) -> f64 {
    const LEAST_FREEDOM: f64 = 10.0;
    let (mut groups, mut squares) = (BTreeMap::<&str, (f64, Vec<f64>)>::new(), Vec::new());
    for (label, values) in tokens {
        let (count, sums) = groups.entry(label).or_insert_with(|| (0.0, vec![0.0; values.len()]));
        squares.resize(values.len(), 0.0);
        *count += 1.0;
        for ((sum, square), value) in sums.iter_mut().zip(&mut squares).zip(values) {
            (*sum, *square) = (*sum + value, *square + value * value);
        }
    }
    let count: f64 = groups.values().map(|(count, _)| count).sum();
    let freedom = count - groups.len() as f64;
    let share = |(index, square): (usize, &f64)| {
        let within = square - groups.values().map(|(count, sums)| sums[index].powi(2) / count).sum::<f64>();
        let total = square - groups.values().map(|(_, sums)| sums[index]).sum::<f64>().powi(2) / count;
        1.0 - (within / freedom) / (total / (count - 1.0))
    };
    let mean = squares.iter().enumerate().map(share).sum::<f64>() / squares.len() as f64;
    if freedom >= LEAST_FREEDOM { mean } else { f64::NAN }
}
