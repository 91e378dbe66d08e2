//! A frame's candidates for its period, one frame in each vector lane.
//!
//! The voice's low harmonics are kept, at 8 kHz, and their loud peaks compressed. For each lag, two stretches
//! that lie that far apart and evenly about the frame's centre are correlated:
//!
//! `r(lag) = Σ x[n] x[n + lag] / √(Σ x[n]² Σ x[n + lag]²)`
//!
//! This is the normalised cross-correlation of Talkin's RAPT (1995), centred so that no lag looks ahead.

use std::f32::consts::{PI, SQRT_2};

use pulp::Simd;

use super::windows::SPAN;
use crate::features::RATE;
use crate::simd::{self, Vector};

pub(super) const LOW_RATE: usize = RATE / 2;
pub(super) const LENGTH: usize = SPAN / 2;
/// Samples in each of the two stretches: 30 ms.
pub(super) const STRETCH: usize = 240;
/// From 800 Hz down to 51 Hz, with two more at each end to tell a peak by.
pub(super) const LAGS: std::ops::Range<usize> = 8..160;
/// Neighbouring lags share their first stretch, which is then loaded once.
pub(super) const LAGS_AT_ONCE: usize = 8;
pub(super) const CANDIDATES: usize = 5;
const LOW_PASS_HERTZ: f32 = 1200.0;
/// Above mains hum and most rumble. A low voice's period is still plain in its other harmonics.
const HIGH_PASS_HERTZ: f32 = 180.0;
/// Every multiple of a period correlates as well as the period does, so each octave down costs this much.
const OCTAVE_COST: f32 = 0.003;
/// Noise makes a multiple win by chance, so the cost grows with the share of the frame that does not repeat.
const OCTAVE_COST_OF_NOISE: f32 = 0.06;
/// The 15 ms whose power is the frame's level.
const CENTRE: std::ops::Range<usize> = LENGTH / 2 - 60..LENGTH / 2 + 60;
/// Far below the last bit of 24-bit audio. It keeps silence from dividing by zero.
const TINY: f32 = 1e-16;

/// How periodic one frame is, and at which pitches.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Periods {
    /// In Hz, strongest first. Zero where there are no more.
    pub(super) pitches: [f32; CANDIDATES],
    /// Each one's correlation, less the cost of its octave.
    pub(super) strengths: [f32; CANDIDATES],
    /// The mean square of the low harmonics.
    pub(super) power: f32,
}

/// A second-order Butterworth filter: `gain (1 + middle z⁻¹ + z⁻²) / (1 + a₁ z⁻¹ + a₂ z⁻²)`.
#[derive(Clone, Copy)]
pub(super) struct Biquad {
    pub gain: f32,
    pub middle: f32,
    pub feedback: [f32; 2],
}

impl Biquad {
    fn new(hertz: f32, rate: usize, is_low_pass: bool) -> Self {
        let warped = (PI * hertz / rate as f32).tan();
        let (square, damping) = (warped * warped, SQRT_2 * warped);
        let whole = 1.0 + damping + square;
        let (gain, middle) = if is_low_pass { (square, 2.0) } else { (1.0, -2.0) };
        let feedback = [2.0 * (square - 1.0), 1.0 - damping + square].map(|term| term / whole);
        Self { gain: gain / whole, middle, feedback }
    }

    #[inline(always)]
    fn step<S: Simd>(&self, input: Vector<S>, state: &mut [Vector<S>; 2]) -> Vector<S> {
        let simd = input.0;
        let scaled = input * Vector::splat(simd, self.gain);
        let output = scaled + state[0];
        let carried = scaled.mul_add(Vector::splat(simd, self.middle), state[1]);
        state[0] = output.mul_sub_from(Vector::splat(simd, self.feedback[0]), carried);
        state[1] = output.mul_sub_from(Vector::splat(simd, self.feedback[1]), scaled);
        output
    }
}

pub(super) fn filters() -> [Biquad; 2] {
    [Biquad::new(LOW_PASS_HERTZ, RATE, true), Biquad::new(HIGH_PASS_HERTZ, LOW_RATE, false)]
}

#[repr(C, align(64))]
pub(super) struct Scratch<V> {
    low: [V; LENGTH],
    /// The running sum of `low`'s squares.
    energy: [V; LENGTH + 1],
    correlations: [V; LAGS.end],
}

impl<V: Copy> Scratch<V> {
    #[inline(always)]
    pub fn new(zero: V) -> Self {
        Self { low: [zero; LENGTH], energy: [zero; LENGTH + 1], correlations: [zero; LAGS.end] }
    }
}

/// Adds the periods of the first `count` lanes to `found`.
#[inline(always)]
pub(super) fn measure<S: Simd>(
    simd: S,
    samples: &[S::f32s; SPAN],
    scratch: &mut Scratch<S::f32s>,
    count: usize,
    found: &mut Vec<Periods>,
) {
    let power = low_harmonics(simd, samples, &mut scratch.low);
    correlate(simd, scratch);
    let (lags, strengths) = strongest_peaks(simd, &scratch.correlations);
    for lane in 0..count {
        let mut periods = Periods { power: power.lane(lane), ..Periods::default() };
        for rank in (0..CANDIDATES).filter(|&rank| strengths[rank].lane(lane) > 0.0) {
            periods.pitches[rank] = LOW_RATE as f32 / lags[rank].lane(lane);
            periods.strengths[rank] = strengths[rank].lane(lane);
        }
        found.push(periods);
    }
}

/// Fills `low`, and returns the power at its centre before compression.
#[inline(always)]
fn low_harmonics<S: Simd>(simd: S, samples: &[S::f32s; SPAN], low: &mut [S::f32s; LENGTH]) -> Vector<S> {
    let ([low_pass, high_pass], zero) = (filters(), Vector::splat(simd, 0.0));
    // Starting from the first sample keeps an offset from ringing in the filters.
    let offset = Vector(simd, samples[0]);
    let (mut low_state, mut high_state, mut power) = ([zero; 2], [zero; 2], zero);
    for (index, (pair, slot)) in samples.as_chunks::<2>().0.iter().zip(low).enumerate() {
        let first = low_pass.step(Vector(simd, pair[0]) - offset, &mut low_state);
        let second = low_pass.step(Vector(simd, pair[1]) - offset, &mut low_state);
        // A faint tone keeps the filters' tails from becoming subnormal numbers, which are slow.
        let dither = Vector::splat(simd, if index % 2 == 0 { TINY } else { -TINY });
        let value = high_pass.step(first + second + dither, &mut high_state);
        if CENTRE.contains(&index) {
            power = value.mul_add(value, power);
        }
        *slot = (value / (value.abs() + Vector::splat(simd, TINY)).sqrt()).1;
    }
    power * Vector::splat(simd, 0.25 / CENTRE.len() as f32)
}

/// Where the first stretch starts for the lags from `first_lag`.
pub(super) const fn stretch_start(first_lag: usize) -> usize {
    // The filters delay the signal by about this much.
    const DELAY: usize = 2;
    (LENGTH - STRETCH - first_lag - LAGS_AT_ONCE / 2) / 2 + DELAY
}

#[inline(always)]
fn correlate<S: Simd>(simd: S, Scratch { low, energy, correlations }: &mut Scratch<S::f32s>) {
    let zero = Vector::splat(simd, 0.0);
    let mut total = zero;
    for (slot, &value) in energy[1..].iter_mut().zip(low.iter()) {
        total = Vector(simd, value).mul_add(Vector(simd, value), total);
        *slot = total.1;
    }
    let floor = total.mul_add(Vector::splat(simd, 1e-4), Vector::splat(simd, TINY));
    for first_lag in LAGS.step_by(LAGS_AT_ONCE) {
        let start = stretch_start(first_lag);
        let mut sums = [zero; LAGS_AT_ONCE];
        let firsts = low[start..][..STRETCH].as_chunks::<LAGS_AT_ONCE>().0;
        for (block, firsts) in firsts.iter().enumerate() {
            let seconds = &low[start + first_lag + block * LAGS_AT_ONCE..][..2 * LAGS_AT_ONCE - 1];
            for place in 0..LAGS_AT_ONCE {
                for lag in 0..LAGS_AT_ONCE {
                    sums[lag] =
                        Vector(simd, firsts[place]).mul_add(Vector(simd, seconds[place + lag]), sums[lag]);
                }
            }
        }
        let first = Vector(simd, energy[start + STRETCH]) - Vector(simd, energy[start]) + floor;
        for (lag, sum) in (first_lag..).zip(sums) {
            let second =
                Vector(simd, energy[start + lag + STRETCH]) - Vector(simd, energy[start + lag]) + floor;
            correlations[lag] = (sum / (first * second).sqrt()).1;
        }
    }
}

/// The lags and strengths of the best peaks. A strength of zero is no peak.
#[inline(always)]
fn strongest_peaks<S: Simd>(
    simd: S,
    correlations: &[S::f32s; LAGS.end],
) -> ([Vector<S>; CANDIDATES], [Vector<S>; CANDIDATES]) {
    let zero = Vector::splat(simd, 0.0);
    let (mut lags, mut strengths, mut highest) = ([zero; CANDIDATES], [zero; CANDIDATES], zero);
    for lag in LAGS.start + 2..LAGS.end - 2 {
        let (is_peak, shift, height) = peak(simd, correlations[lag - 2..].first_chunk().expect("five lags"));
        let octaves = simd::ln(lag as f32 / LAGS.start as f32) * std::f32::consts::LOG2_E;
        let noise = (Vector::splat(simd, 1.0) - height).max(zero);
        let cost = noise.mul_add(Vector::splat(simd, OCTAVE_COST_OF_NOISE), Vector::splat(simd, OCTAVE_COST));
        let mut strength = cost.mul_sub_from(Vector::splat(simd, octaves), height).where_else(is_peak, zero);
        highest = height.where_else(strength.exceeds(strengths[0]), highest);
        let mut place = Vector::splat(simd, lag as f32) + shift;
        for (kept_lag, kept) in lags.iter_mut().zip(&mut strengths) {
            let is_better = strength.exceeds(*kept);
            (*kept, strength) = (strength.where_else(is_better, *kept), kept.where_else(is_better, strength));
            (*kept_lag, place) =
                (place.where_else(is_better, *kept_lag), kept_lag.where_else(is_better, place));
        }
    }
    // The cost of an octave ranks the candidates, but must not make a low voice seem less voiced.
    let refund = highest - strengths[0];
    for strength in &mut strengths {
        *strength = (*strength + refund).where_else(strength.exceeds(zero), zero);
    }
    (lags, strengths)
}

/// Whether the middle of five values is a peak, and that peak's offset and height. A parabola places it, but
/// would flatten a high voice's sharp peak enough for a multiple to win, so the height is a quartic's.
#[inline(always)]
fn peak<S: Simd>(simd: S, &[a, b, c, d, e]: &[S::f32s; 5]) -> (S::m32s, Vector<S>, Vector<S>) {
    let (a, b, c, d, e) =
        (Vector(simd, a), Vector(simd, b), Vector(simd, c), Vector(simd, d), Vector(simd, e));
    let half = Vector::splat(simd, 0.5);
    let (slope, bend) = ((d - b) * half, c + c - b - d);
    let shift = slope / bend.max(Vector::splat(simd, TINY));
    let third = ((e - a) * half - (d - b)) * Vector::splat(simd, 1.0 / 6.0);
    let fourth = bend.mul_add(Vector::splat(simd, 4.0), a + e - c - c) * Vector::splat(simd, 1.0 / 24.0);
    let beyond_parabola = shift.mul_add(shift, Vector::splat(simd, -1.0)) * fourth.mul_add(shift, third);
    (c.exceeds(b.max(d)), shift, slope.mul_add(half, beyond_parabola).mul_add(shift, c))
}
