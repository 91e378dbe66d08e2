//! An affine map of rows, laid out once to be applied to many: the layers of a trained network.
//!
//! On x86 it computes in 16-bit integers, at twice the speed of floats. Each row of inputs and of weights is scaled to
//! a length of 32,000, so by Cauchy–Schwarz no sum can overflow, and no outlier needs care. A product's error is
//! about 10⁻⁵ of the two lengths. Other processors use the matrix library, in `f32`.

mod kernel;

use kernel::{GROUPS, Kernel, LANES, Line, ROWS, Tile};
use ndarray::{Array1, Array2, ArrayView2, ArrayViewMut2};

use crate::linalg::matmul_into;
use crate::simd;

/// The length that a row is scaled to. Rounding cannot take it past `i16::MAX`.
const LENGTH: f32 = 32_000.0;
/// Outputs in a tile.
const PANEL: usize = GROUPS * LANES;
/// Rows are best given in multiples of this.
pub(crate) const TILE_ROWS: usize = ROWS;

/// `outputs = inputs × weightsᵀ + biases`.
#[derive(Clone, Debug)]
pub(crate) struct Dense {
    weights: Weights,
    biases: Array1<f32>,
}

#[derive(Clone, Debug)]
enum Weights {
    Floats(Array2<f32>),
    Integers(Packed),
}

#[derive(Clone, Debug)]
struct Packed {
    kernel: Kernel,
    /// Group by group, with zeros to fill the last tile.
    lines: Vec<Line>,
    /// What one unit of each output's weights stands for.
    units: Vec<f32>,
}

impl Dense {
    /// `weights` are outputs × inputs, in any layout.
    pub fn new(weights: ArrayView2<f32>, biases: Array1<f32>) -> Self {
        Self::on(Kernel::available().next(), weights, biases)
    }

    fn on(kernel: Option<Kernel>, weights: ArrayView2<f32>, biases: Array1<f32>) -> Self {
        let weights = match kernel {
            Some(kernel) => Weights::Integers(Packed::new(kernel, weights)),
            None => Weights::Floats(weights.to_owned()),
        };
        Self { weights, biases }
    }

    pub fn apply(&self, inputs: ArrayView2<f32>) -> Array2<f32> {
        let mut outputs = Array2::zeros((inputs.nrows(), self.biases.len()));
        self.apply_into(inputs, outputs.view_mut());
        outputs
    }

    /// Each row of `inputs` and `outputs` must be contiguous. About a hundred rows at a time stay in the cache.
    pub fn apply_into(&self, inputs: ArrayView2<f32>, mut outputs: ArrayViewMut2<f32>) {
        match &self.weights {
            Weights::Integers(packed) => {
                packed.apply(inputs, self.biases.as_slice().expect("a plain vector"), outputs)
            }
            Weights::Floats(weights) => {
                matmul_into(outputs.view_mut(), inputs, weights.t());
                outputs += &self.biases;
            }
        }
    }
}

impl Packed {
    fn new(kernel: Kernel, weights: ArrayView2<f32>) -> Self {
        let (pairs, outputs) = (weights.ncols().div_ceil(2), weights.nrows().next_multiple_of(PANEL));
        let (mut lines, mut units) = (vec![Line::default(); outputs / LANES * pairs], Vec::new());
        let groups = weights.axis_chunks_iter(ndarray::Axis(0), LANES);
        for (group, lines) in groups.zip(lines.chunks_exact_mut(pairs)) {
            let (rounded, group_units) = rounded_rows(group.as_standard_layout().view(), LANES);
            for (pair, line) in lines.iter_mut().enumerate() {
                line.0 = std::array::from_fn(|lane| rounded[lane * pairs + pair]);
            }
            units.extend(group_units);
        }
        Self { kernel, lines, units }
    }

    fn apply(&self, inputs: ArrayView2<f32>, biases: &[f32], mut outputs: ArrayViewMut2<f32>) {
        let pairs = inputs.ncols().div_ceil(2);
        let (rounded, row_units) = rounded_rows(inputs, ROWS);
        let mut outputs: Vec<&mut [f32]> =
            outputs.outer_iter_mut().map(|row| row.into_slice().expect("contiguous rows")).collect();
        let panels = self.lines.chunks_exact(GROUPS * pairs).zip(self.units.chunks(PANEL));
        let mut tile = Tile::default();
        simd::vectorised(
            #[inline(always)]
            || {
                for (panel, ((lines, units), biases)) in panels.zip(biases.chunks(PANEL)).enumerate() {
                    let groups = std::array::from_fn(|group| &lines[group * pairs..][..pairs]);
                    let tiles = rounded.chunks_exact(ROWS * pairs).zip(row_units.chunks(ROWS));
                    for ((rounded, row_units), outputs) in tiles.zip(outputs.chunks_mut(ROWS)) {
                        let rows = std::array::from_fn(|row| &rounded[row * pairs..][..pairs]);
                        self.kernel.multiply((rows, groups), &mut tile);
                        for ((output, sums), &unit) in outputs.iter_mut().zip(&tile).zip(row_units) {
                            store(&mut output[panel * PANEL..], sums.as_flattened(), unit, units, biases);
                        }
                    }
                }
            },
        );
    }
}

#[inline(always)]
fn store(outputs: &mut [f32], sums: &[i32], row_unit: f32, units: &[f32], biases: &[f32]) {
    let value = |at: usize| sums[at] as f32 * row_unit * units[at] + biases[at];
    // A loop of fixed length is unrolled.
    match outputs.first_chunk_mut::<PANEL>() {
        Some(whole) if units.len() == PANEL && biases.len() == PANEL => *whole = std::array::from_fn(value),
        _ => outputs.iter_mut().enumerate().for_each(|(at, output)| *output = value(at)),
    }
}

/// The rows as pairs of integers, with rows of zeros up to a `multiple`, and what one unit of each row stands for.
fn rounded_rows(rows: ArrayView2<f32>, multiple: usize) -> (Vec<[i16; 2]>, Vec<f32>) {
    // Adding 1.5 × 2²³ leaves the nearest integer in the low bits.
    const ROUNDER: f32 = 12_582_912.0;
    let (pairs, count) = (rows.ncols().div_ceil(2), rows.nrows().next_multiple_of(multiple));
    let (mut rounded, mut units) = (vec![[0_i16; 2]; count * pairs], vec![0.0; count]);
    let targets = rounded.chunks_exact_mut(pairs).zip(&mut units);
    simd::vectorised(
        #[inline(always)]
        || {
            for (row, (rounded, unit)) in rows.outer_iter().zip(targets) {
                let row = row.to_slice().expect("contiguous rows");
                *unit = sum_of(row, |value| value * value).sqrt().max(1e-12) / LENGTH;
                let scale = unit.recip();
                for (rounded, value) in rounded.as_flattened_mut().iter_mut().zip(row) {
                    *rounded = (value * scale + ROUNDER).to_bits() as i16;
                }
            }
        },
    );
    (rounded, units)
}

/// Sums a function of a long row's values, in enough lanes to keep the widest vectors busy.
#[inline(always)]
pub(crate) fn sum_of(values: &[f32], term: impl Fn(f32) -> f32) -> f32 {
    let (blocks, rest) = values.as_chunks::<32>();
    let mut lanes = [0.0; 32];
    for block in blocks {
        for (lane, &value) in lanes.iter_mut().zip(block) {
            *lane += term(value);
        }
    }
    simd::sum(&lanes) + rest.iter().map(|&value| term(value)).sum::<f32>()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::{generator, normal_matrix};

    #[test]
    fn every_kernel_gives_the_plain_product_even_with_outliers_and_parallel_rows() {
        for (rows, inputs, outputs) in [(1, 1, 1), (13, 77, 70), (6, 2048, 64)] {
            let random = |rows| normal_matrix(rows, inputs, &mut generator(1, rows as u64));
            let (mut left, weights) = (random(rows), random(outputs));
            left[[rows - 1, 0]] = 500.0;
            left.row_mut(0).assign(&weights.row(0));
            let biases = Array1::linspace(-1.0, 1.0, outputs);
            let exact = left.dot(&weights.t()) + &biases;
            let lengths = left.pow2().sum_axis(ndarray::Axis(1)).sqrt() * (inputs as f64).sqrt();
            let [left, weights] = [left, weights].map(|matrix| matrix.mapv(|value| value as f32));
            for kernel in Kernel::available().map(Some).chain([None]) {
                let dense = Dense::on(kernel, weights.view(), biases.mapv(|bias| bias as f32));
                for (at, &found) in dense.apply(left.view()).indexed_iter() {
                    assert!((f64::from(found) - exact[at]).abs() < 1e-4 * lengths[at.0], "{kernel:?} {at:?}");
                }
            }
        }
    }
}
