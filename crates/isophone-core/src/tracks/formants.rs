//! Formant tracks: a consensus of the analyses whose readings are plausible and steady.
//!
//! 1. The speaker's scale is the one at which a sample of their frames is most plausible.
//! 2. Each analysis offers its best reading of each frame. A reading's cost is that of the cheapest path through
//!    it, where a path pays for implausible readings and for jumps.
//! 3. Each formant is the mean of the readings near their weighted median, and then the median of three frames.
//!
//! The tracker never sees a label, so it cannot pull two vowels apart or together.

use super::plausibility::{Each, Readings, Setting, lesser};
use super::poles::{COUNT, Poles};
use crate::simd::{self, exp, ln};

/// The scales that are tried: formants from 18% below a typical man's to 82% above.
const SCALES: std::ops::RangeInclusive<i32> = -5..=15;
const SCALE_STEP: f32 = 0.04;
/// Frames that settle the scale and the recordings' band.
const SAMPLE: usize = 200;
/// A voice at this pitch has a scale near zero, and the scale rises with its logarithm.
const TYPICAL_PITCH: f32 = 120.0;
const SCALE_PER_LOG_PITCH: f32 = 0.3;
const PITCH_COST: f32 = 4.0;
/// For each unit by which the logarithms of F1, F2 and F3 change in 10 ms.
const JUMP_COSTS: [f32; 3] = [4.5, 7.5, 5.0];
/// A formant that comes into reach, or leaves it, has jumped no further than this.
const LONGEST_JUMP: f32 = 0.5;
/// A reading's weight falls by a factor of e for each this much of cost.
const TEMPERATURE: f32 = 2.0;
/// Readings within this much of a logarithm agree.
const AGREEMENT: f32 = 0.11;
/// A formant may lie this far past the measured edge of the band, as a logarithm.
const EDGE_TOLERANCE: f32 = 0.05;

/// The formants of one frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Formants {
    /// F1 to F4 in Hz, with NaN for one that lies above the recording's band.
    pub hertz: [f32; 4],
    /// The share of the analyses' weight that agrees on F1 and on F2, whichever is less.
    pub agreement: f32,
}

/// The formants at each frame of each run of one speaker's frames. `pitch` is their median in Hz, or NaN.
pub(super) fn track(runs: &[&[Poles]], pitch: f32) -> Vec<Vec<Formants>> {
    let count: usize = runs.iter().map(|run| run.len()).sum();
    let sample: Vec<&Poles> = runs.iter().copied().flatten().step_by(count.div_ceil(SAMPLE).max(1)).collect();
    let setting = likeliest_setting(&sample, pitch);
    let follow = |run: &&[Poles]| {
        simd::vectorised(
            #[inline(always)]
            || follow(run, &setting),
        )
    };
    runs.iter().map(follow).collect()
}

fn likeliest_setting(sample: &[&Poles], pitch: f32) -> Setting {
    let mut edges: Vec<u16> = sample.iter().map(|poles| poles.edge).collect();
    edges.sort_unstable();
    let edge = ln(edges.get(edges.len() * 3 / 4).map_or(1.0, |&edge| edge.max(1).into()));
    let cost = |setting: &Setting| {
        let total = simd::vectorised(
            #[inline(always)]
            || {
                let mut total = 0.0;
                for poles in sample {
                    total -= simd::largest(&setting.read(poles).costs.map(|cost| -cost));
                }
                total
            },
        );
        let surprise = setting.scale - SCALE_PER_LOG_PITCH * (pitch / TYPICAL_PITCH).ln();
        total / sample.len().max(1) as f32 + if pitch > 0.0 { PITCH_COST * surprise * surprise } else { 0.0 }
    };
    let settings = SCALES.map(|step| Setting::new(step as f32 * SCALE_STEP, edge));
    let costed = settings.map(|setting| (cost(&setting), setting));
    costed.min_by(|a, b| a.0.total_cmp(&b.0)).expect("there are scales").1
}

#[inline(always)]
fn follow(run: &[Poles], setting: &Setting) -> Vec<Formants> {
    let mut readings = Vec::with_capacity(run.len());
    for poles in run {
        readings.push(setting.read(poles));
    }
    let (mut before, mut after) = (vec![[0.0; COUNT]; run.len()], vec![[0.0; COUNT]; run.len()]);
    for frame in 1..run.len() {
        before[frame] = cheapest_arrivals(&readings[frame - 1], &before[frame - 1], &readings[frame]);
        let back = run.len() - 1 - frame;
        after[back] = cheapest_arrivals(&readings[back + 1], &after[back + 1], &readings[back]);
    }
    let mut tracks = Vec::with_capacity(run.len());
    for ((frame, before), after) in readings.iter().zip(&before).zip(&after) {
        let mut costs = frame.costs;
        for lane in 0..COUNT {
            costs[lane] += before[lane] + after[lane];
        }
        let (weights, mut hertz, mut shares) = (weights(&costs), [0.0; 4], [0.0; 4]);
        for number in 0..4 {
            let (log, share) = consensus(&frame.formants[number], &weights);
            (hertz[number], shares[number]) =
                (if log < setting.edge + EDGE_TOLERANCE { exp(log) } else { f32::NAN }, share);
        }
        tracks.push(Formants { hertz, agreement: lesser(shares[0], shares[1]) });
    }
    without_blips(&tracks)
}

/// The median of each three frames.
fn without_blips(tracks: &[Formants]) -> Vec<Formants> {
    let mut smooth = tracks.to_vec();
    for (middle, three) in smooth.iter_mut().skip(1).zip(tracks.array_windows::<3>()) {
        for (number, hertz) in middle.hertz.iter_mut().enumerate() {
            let [a, b, c] = three.map(|frame| frame.hertz[number]);
            if (a + b + c).is_finite() {
                *hertz = b.clamp(a.min(c), a.max(c));
            }
        }
    }
    smooth
}

/// The least cost of reaching each reading of a frame from its neighbour, less the least of them.
#[inline(always)]
fn cheapest_arrivals(neighbour: &Readings, so_far: &Each, frame: &Readings) -> Each {
    let mut arrivals = [f32::MAX; COUNT];
    let mut least = f32::MAX;
    for (from, so_far) in so_far.iter().enumerate() {
        let start = so_far + neighbour.costs[from];
        least = lesser(least, start);
        for (lane, arrival) in arrivals.iter_mut().enumerate() {
            let mut cost = start;
            for (number, jump_cost) in JUMP_COSTS.into_iter().enumerate() {
                let jump = (frame.formants[number][lane] - neighbour.formants[number][from]).abs();
                cost += jump_cost * lesser(jump, LONGEST_JUMP);
            }
            *arrival = lesser(*arrival, cost);
        }
    }
    for arrival in &mut arrivals {
        *arrival -= least;
    }
    arrivals
}

/// Weights that sum to one.
#[inline(always)]
fn weights(costs: &Each) -> Each {
    // Smaller weights would make subnormal products, which are slow.
    const NEGLIGIBLE: f32 = 30.0;
    let mut weights = *costs;
    for weight in &mut weights {
        *weight *= -1.0 / TEMPERATURE;
    }
    let best = simd::largest(&weights);
    for weight in &mut weights {
        *weight = exp(-lesser(best - *weight, NEGLIGIBLE));
    }
    let total = simd::sum(&weights);
    for weight in &mut weights {
        *weight /= total;
    }
    weights
}

/// The weighted mean of the values near the weighted median, and their share of the weight.
#[inline(always)]
fn consensus(values: &Each, weights: &Each) -> (f32, f32) {
    let mut below = [0.0; COUNT];
    // With its length hidden this loop is not unrolled, and the inner one becomes one vector operation.
    for (&other, &weight) in std::hint::black_box(&values[..]).iter().zip(weights) {
        for (below, &value) in below.iter_mut().zip(values) {
            *below += f32::from(other < value) * weight;
        }
    }
    let mut lower_half = *values;
    for lane in 0..COUNT {
        lower_half[lane] = if below[lane] < 0.5 { values[lane] } else { 0.0 };
    }
    let (middle, mut near, mut offsets) = (simd::largest(&lower_half), [0.0; COUNT], [0.0; COUNT]);
    for lane in 0..COUNT {
        let offset = values[lane] - middle;
        near[lane] = if offset.abs() < AGREEMENT { weights[lane] } else { 0.0 };
        offsets[lane] = near[lane] * offset;
    }
    let share = simd::sum(&near);
    (middle + simd::sum(&offsets) / share, share)
}
