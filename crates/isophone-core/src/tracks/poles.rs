//! A frame's candidates for its formants, one frame in each vector lane.
//!
//! One power spectrum serves every analysis. The cosine transform of its part below a ceiling is the
//! autocorrelation that the signal would have if resampled to twice that ceiling, which is Makhoul's selective
//! linear prediction (1975). Each analysis gives the frequencies and bandwidths of its poles.

use std::f32::consts::{PI, TAU};
use std::sync::LazyLock;

use pulp::Simd;

use super::roots::{Complex, MOST_PAIRS, MOST_TERMS, complex_roots, first_guesses, levinson};
use super::windows::SPAN;
use crate::features::fft::quadrupled_power;
use crate::features::{BINS, FFT_SIZE, HERTZ_PER_BIN};
use crate::simd::{self, Vector};

/// One all-pole model of the spectrum.
#[derive(Clone, Copy, Debug)]
pub(super) struct Analysis {
    /// The ceiling, in bins of 31.25 Hz.
    pub bins: usize,
    /// Half of the order: the number of formants that it can hold.
    pub pairs: usize,
}

impl Analysis {
    const fn new(ceiling: usize, pairs: usize) -> Self {
        Self { bins: (ceiling as f64 / HERTZ_PER_BIN) as usize, pairs }
    }

    pub fn ceiling(self) -> f32 {
        self.bins as f32 * HERTZ_PER_BIN as f32
    }
}

pub(super) const COUNT: usize = 16;
/// The first few fit a telephone's band. The others suit tracts from a tall man's to a small child's.
pub(super) const ANALYSES: [Analysis; COUNT] = [
    Analysis::new(3400, 3),
    Analysis::new(3400, 4),
    Analysis::new(3750, 4),
    Analysis::new(3500, 5),
    Analysis::new(4200, 5),
    Analysis::new(4550, 5),
    Analysis::new(4900, 5),
    Analysis::new(5300, 5),
    Analysis::new(5750, 5),
    Analysis::new(6250, 5),
    Analysis::new(6800, 5),
    Analysis::new(7400, 5),
    Analysis::new(4500, 4),
    Analysis::new(5200, 4),
    Analysis::new(5000, 6),
    Analysis::new(6000, 6),
];
/// F1 to F4, and one that may be spurious.
pub(super) const KEPT: usize = 5;
/// Samples under the Hann window: 30 ms.
pub(super) const LENGTH: usize = 480;
pub(super) const PRE_EMPHASIS: f32 = 0.94;
/// White noise at this share of the spectrum's power keeps Levinson's recursion stable in single precision.
pub(super) const NOISE_FLOOR: f32 = 1e-4;
/// Poles outside these limits shape the spectrum's slope and are not formants.
const LOWEST_HERTZ: f32 = 150.0;
const CEILING_MARGIN_HERTZ: f32 = 30.0;
/// The spectrum ends where it falls to this share of its mean.
const EDGE_SHARE: f32 = 1e-4;
/// Steps for each unit of the natural logarithm, as frequencies and bandwidths are stored.
const FREQUENCY_STEPS: f32 = 4096.0;
const BANDWIDTH_STEPS: f32 = 24.0;
/// What stands for a pole that an analysis lacks.
const NO_POLE_HERTZ: f32 = 16_000.0;
const TINY: f32 = 1e-20;

/// The lowest poles of one frame by every analysis. They are held for all of a speaker's vowels, so are packed.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Poles {
    frequencies: [[u16; COUNT]; KEPT],
    bandwidths: [[u8; COUNT]; KEPT],
    /// The highest frequency that has any energy, in Hz.
    pub(super) edge: u16,
}

impl Poles {
    /// The natural logarithm of each analysis's `rank`th frequency in Hz.
    #[inline(always)]
    pub(super) fn log_frequencies(&self, rank: usize) -> [f32; COUNT] {
        let mut logs = [0.0; COUNT];
        for (log, &steps) in logs.iter_mut().zip(&self.frequencies[rank]) {
            *log = f32::from(steps) * (1.0 / FREQUENCY_STEPS);
        }
        logs
    }

    /// The same for bandwidths.
    #[inline(always)]
    pub(super) fn log_bandwidths(&self, rank: usize) -> [f32; COUNT] {
        let mut logs = [0.0; COUNT];
        for (log, &steps) in logs.iter_mut().zip(&self.bandwidths[rank]) {
            *log = f32::from(steps) * (1.0 / BANDWIDTH_STEPS);
        }
        logs
    }
}

struct Tables {
    taper: [f32; LENGTH],
    /// For each analysis and bin, its weight in the autocorrelation at each lag.
    cosines: [Vec<[f32; MOST_TERMS]>; COUNT],
    guesses: [[[f32; 2]; MOST_PAIRS]; COUNT],
}

static TABLES: LazyLock<Tables> = LazyLock::new(|| Tables {
    taper: std::array::from_fn(|index| 0.5 - 0.5 * (TAU * (index as f32 + 0.5) / LENGTH as f32).cos()),
    cosines: ANALYSES.map(|Analysis { bins, .. }| {
        // A bin and its mirror image about half the ceiling are folded together, and the middle one is its own.
        let weight = |bin: usize| if bin == 0 || 2 * bin == bins { 0.5 } else { 1.0 };
        let cosine = |bin: usize, lag: usize| (std::f64::consts::PI * (bin * lag) as f64 / bins as f64).cos();
        (0..=bins / 2).map(|bin| std::array::from_fn(|lag| (weight(bin) * cosine(bin, lag)) as f32)).collect()
    }),
    guesses: ANALYSES.map(|analysis| first_guesses(analysis.pairs)),
});

#[repr(C, align(64))]
pub(super) struct Scratch<V> {
    frame: [[V; 2]; FFT_SIZE / 2],
    power: [V; BINS],
}

impl<V: Copy> Scratch<V> {
    #[inline(always)]
    pub fn new(zero: V) -> Self {
        Self { frame: [[zero; 2]; FFT_SIZE / 2], power: [zero; BINS] }
    }
}

/// Fills `found`, one for each of the first lanes.
#[inline(always)]
pub(super) fn measure<S: Simd>(
    simd: S,
    samples: &[S::f32s; SPAN],
    Scratch { frame, power }: &mut Scratch<S::f32s>,
    found: &mut [Poles],
) {
    let tables = &*TABLES;
    taper(simd, samples, &tables.taper, frame.as_flattened_mut());
    quadrupled_power(simd, frame, power);
    let edge = edge(simd, power);
    for (lane, poles) in found.iter_mut().enumerate() {
        poles.edge = edge.lane(lane) as u16;
    }
    for (index, analysis) in ANALYSES.into_iter().enumerate() {
        let lags = autocorrelation(simd, &power[..=analysis.bins], &tables.cosines[index]);
        let count = 2 * analysis.pairs + 1;
        let roots = complex_roots(simd, &levinson(simd, &lags[..count])[..count], &tables.guesses[index]);
        for (rank, [frequency, bandwidth]) in resonances(simd, &roots, analysis).iter().take(KEPT).enumerate()
        {
            let frequency = logarithm(*frequency) * Vector::splat(simd, FREQUENCY_STEPS);
            let bandwidth = logarithm(*bandwidth) * Vector::splat(simd, BANDWIDTH_STEPS);
            for (lane, poles) in found.iter_mut().enumerate() {
                poles.frequencies[rank][index] = (frequency.lane(lane) + 0.5) as u16;
                poles.bandwidths[rank][index] = (bandwidth.lane(lane) + 0.5) as u8;
            }
        }
    }
}

#[inline(always)]
fn taper<S: Simd>(simd: S, samples: &[S::f32s; SPAN], weights: &[f32; LENGTH], frame: &mut [S::f32s]) {
    let (emphasis, from) =
        (Vector::splat(simd, PRE_EMPHASIS), &samples[(SPAN - LENGTH) / 2 - 1..][..LENGTH + 1]);
    let mut total = Vector::splat(simd, 0.0);
    for (index, slot) in frame[..LENGTH].iter_mut().enumerate() {
        let value = Vector(simd, from[index]).mul_sub_from(emphasis, Vector(simd, from[index + 1]));
        total = value.mul_add(Vector::splat(simd, weights[index]), total);
        *slot = value.1;
    }
    let mean = total * Vector::splat(simd, 2.0 / LENGTH as f32);
    for (slot, &weight) in frame.iter_mut().zip(weights) {
        *slot = ((Vector(simd, *slot) - mean) * Vector::splat(simd, weight)).1;
    }
    frame[LENGTH..].fill(simd.splat_f32s(0.0));
}

#[inline(always)]
fn edge<S: Simd>(simd: S, power: &[S::f32s; BINS]) -> Vector<S> {
    const GROUP: usize = 4;
    let mut sums = [Vector::splat(simd, 0.0); BINS / GROUP];
    let (mut total, mut edge) = (sums[0], sums[0]);
    for (sum, &[a, b, c, d]) in sums.iter_mut().zip(power.as_chunks::<GROUP>().0) {
        *sum = (Vector(simd, a) + Vector(simd, b)) + (Vector(simd, c) + Vector(simd, d));
        total = total + *sum;
    }
    let least = total * Vector::splat(simd, EDGE_SHARE / sums.len() as f32);
    for (index, sum) in sums.iter().enumerate() {
        let hertz = Vector::splat(simd, (GROUP * (index + 1)) as f32 * HERTZ_PER_BIN as f32);
        edge = hertz.where_else(sum.exceeds(least), edge);
    }
    edge
}

/// Even lags weigh a bin and its mirror image alike, and odd lags oppositely, which halves the work.
#[inline(always)]
fn autocorrelation<S: Simd>(
    simd: S,
    power: &[S::f32s],
    cosines: &[[f32; MOST_TERMS]],
) -> [Vector<S>; MOST_TERMS] {
    let mut lags = [Vector::splat(simd, 0.0); MOST_TERMS];
    for ((&low, &high), weights) in power.iter().zip(power.iter().rev()).zip(cosines) {
        let folded = [Vector(simd, low) + Vector(simd, high), Vector(simd, low) - Vector(simd, high)];
        for lag in 0..MOST_TERMS {
            lags[lag] = folded[lag % 2].mul_add(Vector::splat(simd, weights[lag]), lags[lag]);
        }
    }
    lags[0] = lags[0].mul_add(Vector::splat(simd, 1.0 + NOISE_FLOOR), Vector::splat(simd, TINY));
    lags
}

/// The frequency and bandwidth of each root in Hz, lowest first.
#[inline(always)]
fn resonances<S: Simd>(
    simd: S,
    roots: &[(Complex<S>, S::m32s); MOST_PAIRS],
    analysis: Analysis,
) -> [[Vector<S>; 2]; MOST_PAIRS] {
    let (none, one) = (Vector::splat(simd, NO_POLE_HERTZ), Vector::splat(simd, 1.0));
    let (lowest, highest) = (LOWEST_HERTZ, analysis.ceiling() - CEILING_MARGIN_HERTZ);
    let mut sorted = [[none; 2]; MOST_PAIRS];
    for &(root, has_settled) in &roots[..analysis.pairs] {
        let square = root.square_norm().max(Vector::splat(simd, TINY));
        let hertz = arc_cosine(root.real / square.sqrt()) * Vector::splat(simd, analysis.ceiling() / PI);
        let width = (logarithm(square) * Vector::splat(simd, -analysis.ceiling() / PI)).max(one);
        let is_inside = simd.and_m32s(
            hertz.exceeds(Vector::splat(simd, lowest)),
            Vector::splat(simd, highest).exceeds(hertz),
        );
        let is_formant = simd.and_m32s(has_settled, is_inside);
        let mut pole = [hertz.where_else(is_formant, none), width.where_else(is_formant, none)];
        for kept in &mut sorted {
            let is_lower = kept[0].exceeds(pole[0]);
            for (kept, new) in kept.iter_mut().zip(&mut pole) {
                (*kept, *new) = (new.where_else(is_lower, *kept), kept.where_else(is_lower, *new));
            }
        }
    }
    sorted
}

#[inline(always)]
fn logarithm<S: Simd>(values: Vector<S>) -> Vector<S> {
    let mut lanes = [values.1];
    for value in bytemuck::cast_slice_mut::<_, f32>(&mut lanes) {
        *value = simd::ln(*value);
    }
    Vector(values.0, lanes[0])
}

/// To 7 × 10⁻⁵ radians: Abramowitz and Stegun, 4.4.45.
#[inline(always)]
fn arc_cosine<S: Simd>(cosine: Vector<S>) -> Vector<S> {
    let (simd, size) = (cosine.0, cosine.abs());
    let zero = Vector::splat(simd, 0.0);
    let mut series = zero;
    for term in [-0.018_729_3, 0.074_261, -0.212_114_4, 1.570_728_8] {
        series = series.mul_add(size, Vector::splat(simd, term));
    }
    let angle = series * (Vector::splat(simd, 1.0) - size).max(zero).sqrt();
    angle.where_else(cosine.exceeds(zero), Vector::splat(simd, PI) - angle)
}
