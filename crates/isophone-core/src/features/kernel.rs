//! The vector kernel of the front end: windows of samples in, rows of features out, one frame in each lane.

use std::f64::consts::TAU;
use std::ops::Range;
use std::sync::LazyLock;

use pulp::{Simd, WithSimd};

use super::band::{TREBLE_BINS, VOICE_BINS};
use super::fft::quadrupled_power;
use super::mel::Filter;
use super::{BINS, FFT_SIZE, WINDOW};
use crate::simd::{self, Vector};

pub const PRE_EMPHASIS: f32 = 0.97;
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

/// The samples under one frame.
pub(super) type Window = [f32; WINDOW];

/// Consecutive frames. The rows of those that have no window are left as they are.
pub(super) struct Batch<'a> {
    pub windows: &'a [Option<&'a Window>],
    pub recipes: &'a [Recipe],
    pub outputs: Vec<&'a mut [f32]>,
    pub levels: &'a mut [f32],
    pub treble: &'a mut [f32],
}

/// pulp's vectors are aligned only as their lanes are, and half of them would straddle two cache lines.
#[repr(C, align(64))]
struct Scratch<V> {
    frame: [[V; 2]; FFT_SIZE / 2],
    power: [V; BINS],
    logs: [V; BINS],
    cepstra: [V; BINS],
}

impl WithSimd for Batch<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        let wanted: Vec<(usize, &Window)> =
            (self.windows.iter().enumerate()).filter_map(|(row, window)| Some((row, (*window)?))).collect();
        let zero = simd.splat_f32s(0.0);
        let mut scratch = Scratch {
            frame: [[zero; 2]; FFT_SIZE / 2],
            power: [zero; BINS],
            logs: [zero; BINS],
            cepstra: [zero; BINS],
        };
        let Scratch { frame, power, logs, cepstra } = std::hint::black_box(&mut scratch);
        for group in wanted.chunks(Vector::<S>::LANES) {
            taper(simd, group, frame.as_flattened_mut());
            quadrupled_power(simd, frame, power);

            let mut decibels = [mean_of(simd, power, VOICE_BINS), mean_of(simd, power, TREBLE_BINS)];
            compress::<S>(&mut decibels, 10.0 / std::f32::consts::LN_10);
            scatter::<S>(&decibels[..1], self.levels, group);
            scatter::<S>(&decibels[1..], self.treble, group);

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
                    None => scatter::<S>(logs, output, group),
                    Some(transform) => {
                        for (value, weights) in cepstra.iter_mut().zip(transform.chunks_exact(bands)) {
                            *value = weighted_sum(simd, logs, weights);
                        }
                        scatter::<S>(&cepstra[..recipe.width], output, group);
                    }
                }
            }
        }
    }
}

/// Removes each window's mean, then emphasises and tapers it. Spare lanes repeat the first.
#[inline(always)]
fn taper<S: Simd>(simd: S, group: &[(usize, &Window)], frame: &mut [S::f32s]) {
    let zero = simd.splat_f32s(0.0);
    // The transposition leaves the lanes in an order of its own, which is undone here.
    let mut numbers = [zero; 4];
    for (number, quad) in bytemuck::cast_slice_mut::<_, [f32; 4]>(&mut numbers).iter_mut().enumerate() {
        *quad = [number as f32; 4];
    }
    let numbers = simd.deinterleave_shfl_f32s(numbers);
    let mut sources = [group[0].1; MOST_LANES];
    for (&number, (_, window)) in bytemuck::cast_slice::<_, f32>(&numbers[..1]).iter().zip(group) {
        sources[number as usize] = window;
    }

    let (emphasis, weights) = (Vector::splat(simd, PRE_EMPHASIS), &*TAPER);
    let mut previous = Vector(simd, transposed(simd, &sources, 0)[0]);
    let mut sums = [Vector(simd, zero); 4];
    for (index, outputs) in frame[..WINDOW].as_chunks_mut::<4>().0.iter_mut().enumerate() {
        let samples = transposed(simd, &sources, index);
        for place in 0..4 {
            let sample = Vector(simd, samples[place]);
            sums[place] = sums[place] + sample;
            outputs[place] = previous.mul_sub_from(emphasis, sample).1;
            previous = sample;
        }
    }
    let share = Vector::splat(simd, (1.0 - PRE_EMPHASIS) / WINDOW as f32);
    let offset = ((sums[0] + sums[1]) + (sums[2] + sums[3])) * share;
    for (value, &weight) in frame.iter_mut().zip(weights) {
        *value = ((Vector(simd, *value) - offset) * Vector::splat(simd, weight)).1;
    }
    frame[WINDOW..].fill(zero);
}

/// The `index`th four samples of every source, with a source in each lane.
#[inline(always)]
fn transposed<S: Simd>(simd: S, sources: &[&Window; MOST_LANES], index: usize) -> [S::f32s; 4] {
    let mut quads = [simd.splat_f32s(0.0); 4];
    for (quad, source) in bytemuck::cast_slice_mut::<_, [f32; 4]>(&mut quads).iter_mut().zip(sources) {
        *quad = source.as_chunks().0[index];
    }
    simd.deinterleave_shfl_f32s(quads)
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
fn scatter<S: Simd>(columns: &[S::f32s], output: &mut [f32], group: &[(usize, &Window)]) {
    let (lanes, width) = (Vector::<S>::LANES, columns.len());
    let values: &[f32] = bytemuck::cast_slice(columns);
    for (lane, (row, _)) in (0..lanes).zip(group) {
        for (slot, column) in output[row * width..][..width].iter_mut().zip(values.chunks_exact(lanes)) {
            *slot = column[lane];
        }
    }
}
