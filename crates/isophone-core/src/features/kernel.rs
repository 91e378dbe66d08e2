//! The vector kernel of the front end: a stretch of samples in, rows of features out.
//!
//! Each lane walks through its own run of consecutive frames, so a step loads only one hop of new samples.

use std::f64::consts::TAU;
use std::ops::Range;
use std::sync::LazyLock;

use pulp::{Simd, WithSimd};

use super::band::{TREBLE_BINS, VOICE_BINS};
use super::fft::quadrupled_power;
use super::mel::Filter;
use super::{BINS, FFT_SIZE, WINDOW};
use crate::simd::{self, Vector};

const PRE_EMPHASIS: f32 = 0.97;
/// Far above full scale, yet low enough that no power overflows.
const SAMPLE_LIMIT: f32 = 1e6;
const MOST_LANES: usize = 16;

/// The Hamming window, on the 16-bit scale and halved for [`quadrupled_power`].
static TAPER: LazyLock<[f32; WINDOW]> = LazyLock::new(|| {
    std::array::from_fn(|index| {
        (16_384.0 * (0.54 - 0.46 * (TAU * index as f64 / (WINDOW - 1) as f64).cos())) as f32
    })
});

/// How one output follows from the power spectrum: optional filters, the logarithm, an optional matrix.
#[derive(Clone, Debug)]
pub(super) struct Recipe {
    pub filters: Option<Vec<Filter>>,
    /// Row-major, a row for each output column.
    pub transform: Option<Vec<f32>>,
    pub width: usize,
}

/// Consecutive frames, the first of which starts at `samples[0]`.
pub(super) struct Batch<'a> {
    pub samples: &'a [f32],
    pub hop: usize,
    pub recipes: &'a [Recipe],
    pub outputs: Vec<&'a mut [f32]>,
    pub levels: &'a mut [f32],
    pub treble: &'a mut [f32],
}

/// pulp's vectors are aligned only as their lanes are, and half of them would straddle two cache lines.
#[repr(C, align(64))]
struct Scratch<V> {
    samples: [V; WINDOW],
    frame: [[V; 2]; FFT_SIZE / 2],
    power: [V; BINS],
    logs: [V; BINS],
    cepstra: [V; BINS],
}

impl WithSimd for Batch<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        let run = self.levels.len().div_ceil(Vector::<S>::LANES);
        let zero = simd.splat_f32s(0.0);
        let mut scratch = Scratch {
            samples: [zero; WINDOW],
            frame: [[zero; 2]; FFT_SIZE / 2],
            power: [zero; BINS],
            logs: [zero; BINS],
            cepstra: [zero; BINS],
        };
        let Scratch { samples, frame, power, logs, cepstra } = std::hint::black_box(&mut scratch);
        for step in 0..run {
            self.advance::<S>(samples, step, run);
            taper(simd, samples, frame.as_flattened_mut());
            quadrupled_power(simd, frame, power);

            let mut decibels = [mean_of(simd, power, VOICE_BINS), mean_of(simd, power, TREBLE_BINS)];
            compress::<S>(&mut decibels, 10.0 / std::f32::consts::LN_10);
            scatter::<S>(&decibels[..1], self.levels, step, run);
            scatter::<S>(&decibels[1..], self.treble, step, run);

            for (recipe, output) in self.recipes.iter().zip(&mut self.outputs) {
                let bands = recipe.filters.as_ref().map_or(BINS, Vec::len);
                let logs = &mut logs[..bands];
                match &recipe.filters {
                    None => logs.copy_from_slice(power),
                    Some(filters) => {
                        for (band, filter) in logs.iter_mut().zip(filters) {
                            *band = weighted_sum(simd, &power[filter.first_bin..], &filter.weights);
                        }
                    }
                }
                compress::<S>(logs, 1.0);
                match &recipe.transform {
                    None => scatter::<S>(logs, output, step, run),
                    Some(transform) => {
                        for (value, weights) in cepstra.iter_mut().zip(transform.chunks_exact(bands)) {
                            *value = weighted_sum(simd, logs, weights);
                        }
                        scatter::<S>(&cepstra[..recipe.width], output, step, run);
                    }
                }
            }
        }
    }
}

impl Batch<'_> {
    /// Moves each lane on to its frame for this step. Lanes past the last frame repeat the first.
    #[inline(always)]
    fn advance<S: Simd>(&self, samples: &mut [S::f32s; WINDOW], step: usize, run: usize) {
        let lanes = Vector::<S>::LANES;
        let kept = if step == 0 { 0 } else { WINDOW - self.hop };
        samples.copy_within(WINDOW - kept.., 0);
        let source = |lane: usize| {
            let start = (lane * run + step) * self.hop;
            &self.samples.get(start..start + WINDOW).unwrap_or(&self.samples[..WINDOW])[kept..]
        };
        let sources: [&[f32]; MOST_LANES] = std::array::from_fn(|lane| source(lane % lanes));
        let fresh: &mut [f32] = bytemuck::cast_slice_mut(&mut samples[kept..]);
        for index in 0..WINDOW - kept {
            for lane in 0..lanes {
                let sample = sources[lane][index];
                let sample = if sample > -SAMPLE_LIMIT { sample } else { -SAMPLE_LIMIT };
                fresh[index * lanes + lane] = if sample < SAMPLE_LIMIT { sample } else { SAMPLE_LIMIT };
            }
        }
    }
}

#[inline(always)]
fn taper<S: Simd>(simd: S, samples: &[S::f32s; WINDOW], frame: &mut [S::f32s]) {
    let offset = Vector(simd, mean_of(simd, samples, 0..WINDOW)) * Vector::splat(simd, 1.0 - PRE_EMPHASIS);
    let emphasis = Vector::splat(simd, PRE_EMPHASIS);
    let mut previous = Vector(simd, samples[0]);
    for ((output, &sample), &weight) in frame.iter_mut().zip(samples).zip(&*TAPER) {
        let sample = Vector(simd, sample);
        *output = (previous.mul_sub_from(emphasis, sample - offset) * Vector::splat(simd, weight)).1;
        previous = sample;
    }
    frame[WINDOW..].fill(simd.splat_f32s(0.0));
}

/// The range's length is a multiple of four: four running sums hide the latency of an addition.
#[inline(always)]
fn mean_of<S: Simd>(simd: S, values: &[S::f32s], range: Range<usize>) -> S::f32s {
    let share = Vector::splat(simd, 1.0 / range.len() as f32);
    let mut sums = [Vector::splat(simd, 0.0); 4];
    for group in values[range].as_chunks::<4>().0 {
        for (sum, &value) in sums.iter_mut().zip(group) {
            *sum = *sum + Vector(simd, value);
        }
    }
    (((sums[0] + sums[1]) + (sums[2] + sums[3])) * share).1
}

#[inline(always)]
fn weighted_sum<S: Simd>(simd: S, values: &[S::f32s], weights: &[f32]) -> S::f32s {
    let (value_pairs, last_value) = values[..weights.len()].as_chunks::<2>();
    let (weight_pairs, last_weight) = weights.as_chunks::<2>();
    let (mut even, mut odd) = (Vector::splat(simd, 0.0), Vector::splat(simd, 0.0));
    for (values, weights) in value_pairs.iter().zip(weight_pairs) {
        even = Vector(simd, values[0]).mul_add(Vector::splat(simd, weights[0]), even);
        odd = Vector(simd, values[1]).mul_add(Vector::splat(simd, weights[1]), odd);
    }
    if let ([value], [weight]) = (last_value, last_weight) {
        even = Vector(simd, *value).mul_add(Vector::splat(simd, *weight), even);
    }
    (even + odd).1
}

#[inline(always)]
fn compress<S: Simd>(powers: &mut [S::f32s], scale: f32) {
    for power in bytemuck::cast_slice_mut::<_, f32>(powers) {
        *power = scale * simd::ln(1.0 + *power);
    }
}

/// Writes each lane of `columns` to the row of its frame.
#[inline(always)]
fn scatter<S: Simd>(columns: &[S::f32s], output: &mut [f32], step: usize, run: usize) {
    let (lanes, width) = (Vector::<S>::LANES, columns.len());
    let values: &[f32] = bytemuck::cast_slice(columns);
    for lane in 0..lanes {
        let start = (lane * run + step) * width;
        let Some(row) = output.get_mut(start..start + width) else { return };
        for (slot, column) in row.iter_mut().zip(values.chunks_exact(lanes)) {
            *slot = column[lane];
        }
    }
}
