//! The one kernel behind every distance and test: quadratic forms of many small matrices at once.
//!
//! A 12 × 12 factorisation is too small to vectorise, so each of sixteen lanes takes its own problem.

use std::ops::{Add, Mul, Sub};

use ndarray::{Array1, ArrayView2};
use pulp::{Simd, WithSimd};
use rayon::prelude::*;

use crate::simd;

const LANES: usize = 16;
const PROBLEMS_PER_TASK: usize = 1024;
/// A pivot this far below its diagonal entry means that a column depends on the others.
const SINGULAR: f64 = 1e-11;

/// The lower triangle of a symmetric matrix, row by row.
pub(super) type Packed = Array1<f64>;

pub(super) const fn packed_length(size: usize) -> usize {
    size * (size + 1) / 2
}

pub(super) fn pack(matrix: ArrayView2<f64>) -> Packed {
    let mut packed = Vec::with_capacity(packed_length(matrix.nrows()));
    for (index, row) in matrix.rows().into_iter().enumerate() {
        packed.extend(row.iter().take(index + 1));
    }
    packed.into()
}

pub(super) fn unpack(packed: &Packed, size: usize) -> ndarray::Array2<f64> {
    ndarray::Array2::from_shape_fn((size, size), |(row, column)| {
        packed[packed_length(row.max(column)) + row.min(column)]
    })
}

/// Sets `output` to a weighted sum of vectors or packed matrices.
#[inline]
pub(super) fn combine<const TERMS: usize>(output: &mut [f64], terms: [(f64, &Array1<f64>); TERMS]) {
    let terms = terms.map(|(weight, values)| (weight, &values.as_slice().expect("owned")[..output.len()]));
    for (index, output) in output.iter_mut().enumerate() {
        *output = terms.iter().map(|(weight, values)| weight * values[index]).sum();
    }
}

/// A positive definite `metric` A, a `vector` x, and a symmetric `spread` B, to be filled in.
pub(super) struct Problem<'a> {
    pub metric: &'a mut [f64],
    pub vector: &'a mut [f64],
    /// Empty unless asked for.
    pub spread: &'a mut [f64],
}

/// All are NaN when A is singular.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Forms {
    /// ln |A|
    pub log_determinant: f64,
    /// xᵀA⁻¹x
    pub length: f64,
    /// tr(A⁻¹B)
    pub trace: f64,
    /// tr((A⁻¹B)²)
    pub square_trace: f64,
}

/// Whether the problems have a `spread`. Without one, only the first two forms are computed.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Spread {
    With,
    Without,
}

/// The forms of one problem for each item, in `size` dimensions.
pub(super) fn forms<Item: Sync>(
    items: &[Item],
    size: usize,
    spread: Spread,
    fill: impl Fn(&Item, Problem) + Sync,
) -> Vec<Forms> {
    let mut results = vec![Forms::default(); items.len()];
    let tasks = results.par_chunks_mut(PROBLEMS_PER_TASK).zip(items.par_chunks(PROBLEMS_PER_TASK));
    tasks.for_each(|(results, items)| {
        solve(Batch { results, size, spread, fill: &|index, problem| fill(&items[index], problem) })
    });
    results
}

// Not generic, so that the kernel is compiled once.
fn solve(batch: Batch) {
    simd::dispatch(batch);
}

struct Batch<'a> {
    results: &'a mut [Forms],
    size: usize,
    spread: Spread,
    fill: &'a dyn Fn(usize, Problem),
}

impl WithSimd for Batch<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) {
        let (size, triangle) = (self.size, packed_length(self.size));
        let spread_size = if self.spread == Spread::With { size } else { 0 };
        let mut problem = vec![0.0; triangle + size + packed_length(spread_size)];
        let mut lanes = vec![Lanes::ZERO; problem.len()];
        let mut square = vec![Lanes::ZERO; spread_size * spread_size];
        for (group, results) in self.results.chunks_mut(LANES).enumerate() {
            for lane in 0..LANES {
                // Spare lanes repeat the last problem.
                if lane < results.len() {
                    let (metric, rest) = problem.split_at_mut(triangle);
                    let (vector, spread) = rest.split_at_mut(size);
                    (self.fill)(group * LANES + lane, Problem { metric, vector, spread });
                }
                lanes.iter_mut().zip(&problem).for_each(|(slot, &value)| slot.0[lane] = value);
            }
            let (metric, rest) = lanes.split_at_mut(triangle);
            let (vector, spread) = rest.split_at_mut(size);
            let log_determinant = factorise(metric, size);
            substitute(metric, vector);
            let length = dot(vector, vector);
            let [trace, square_trace] = whitened_spread(metric, spread, &mut square, spread_size);
            for (lane, result) in results.iter_mut().enumerate() {
                let [log_determinant, length, trace, square_trace] =
                    [&log_determinant, &length, &trace, &square_trace].map(|form| form.0[lane]);
                *result = Forms { log_determinant, length, trace, square_trace };
            }
        }
    }
}

/// Cholesky in place, leaving reciprocals on the diagonal. Returns the log determinant.
#[inline(always)]
fn factorise(matrix: &mut [Lanes], size: usize) -> Lanes {
    let (mut log_determinant, mut product) = (Lanes::ZERO, Lanes([1.0; LANES]));
    for index in 0..size {
        let (above, rest) = matrix.split_at_mut(packed_length(index));
        let (row, diagonal) = rest.split_at_mut(index);
        substitute(above, row);
        let mut pivot = diagonal[0] - dot(row, row);
        for lane in 0..LANES {
            let sound = pivot.0[lane] > SINGULAR * diagonal[0].0[lane];
            pivot.0[lane] = if sound { pivot.0[lane] } else { f64::NAN };
            diagonal[0].0[lane] = 1.0 / pivot.0[lane].sqrt();
        }
        product = product * pivot;
        // A product of six pivots stays in range for any sane unit, and saves most of the logarithms.
        if index % 6 == 5 || index + 1 == size {
            log_determinant = log_determinant + Lanes(product.0.map(f64::ln));
            product = Lanes([1.0; LANES]);
        }
    }
    log_determinant
}

/// Replaces `vector` by L⁻¹ `vector`, using as many rows of the factor as it has entries.
#[inline(always)]
fn substitute(factor: &[Lanes], vector: &mut [Lanes]) {
    for index in 0..vector.len() {
        let row = &factor[packed_length(index)..packed_length(index + 1)];
        vector[index] = (vector[index] - dot(&row[..index], &vector[..index])) * row[index];
    }
}

/// The trace and squared trace of L⁻¹BL⁻ᵀ.
#[inline(always)]
fn whitened_spread(factor: &[Lanes], spread: &mut [Lanes], square: &mut [Lanes], size: usize) -> [Lanes; 2] {
    for row in 0..size {
        let values = &mut square[row * size..][..size];
        for (column, value) in values.iter_mut().enumerate() {
            *value = spread[packed_length(row.max(column)) + row.min(column)];
        }
        substitute(factor, values);
    }
    let [mut trace, mut square_trace] = [Lanes::ZERO; 2];
    for row in 0..size {
        let values = &mut spread[..=row];
        for (column, value) in values.iter_mut().enumerate() {
            *value = square[column * size + row];
        }
        substitute(factor, values);
        let (beside, diagonal) = (&values[..row], values[row]);
        let squares = dot(beside, beside);
        trace = trace + diagonal;
        square_trace = square_trace + squares + squares + diagonal * diagonal;
    }
    [trace, square_trace]
}

#[inline(always)]
fn dot(left: &[Lanes], right: &[Lanes]) -> Lanes {
    let mut sum = Lanes::ZERO;
    for (&left, &right) in left.iter().zip(right) {
        sum = sum + left * right;
    }
    sum
}

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Lanes([f64; LANES]);

impl Lanes {
    const ZERO: Self = Self([0.0; LANES]);
}

macro_rules! operator {
    ($trait:ident, $method:ident) => {
        impl $trait for Lanes {
            type Output = Self;

            #[inline(always)]
            fn $method(mut self, other: Self) -> Self {
                for lane in 0..LANES {
                    self.0[lane] = self.0[lane].$method(other.0[lane]);
                }
                self
            }
        }
    };
}
operator!(Add, add);
operator!(Sub, sub);
operator!(Mul, mul);

#[cfg(test)]
mod tests {
    use ndarray::Array2;

    use super::*;
    use crate::linalg::{cholesky, gram, solve_positive};
    use crate::random::{generator, normal_matrix};

    #[test]
    fn forms_match_plain_linear_algebra_and_flag_singular_matrices() {
        let mut generator = generator(5, 0);
        for size in [1, 2, 7, 13] {
            let mut matrix = |rows| gram(normal_matrix(rows, size, &mut generator).view());
            let problems: Vec<_> =
                (0..19).map(|index| (matrix(if index == 4 { size - 1 } else { 30 }), matrix(5))).collect();
            let vector = Array1::linspace(1.0, 2.0, size);
            let results = forms(&problems, size, Spread::With, |(metric, spread), problem| {
                combine(problem.metric, [(1.0, &pack(metric.view()))]);
                combine(problem.spread, [(1.0, &pack(spread.view()))]);
                combine(problem.vector, [(1.0, &vector)]);
            });
            assert!(results[4].length.is_nan() && results[4].log_determinant.is_nan());
            for ((metric, spread), fast) in problems.iter().zip(results).skip(5) {
                let inverse = solve_positive(metric.view(), Array2::eye(size).view()).unwrap();
                let (ratio, solved) = (inverse.dot(spread), inverse.dot(&vector));
                let expected = [
                    (fast.log_determinant, 2.0 * cholesky(metric.view()).unwrap().diag().ln().sum()),
                    (fast.length, solved.dot(&vector)),
                    (fast.trace, ratio.diag().sum()),
                    (fast.square_trace, ratio.dot(&ratio).diag().sum()),
                ];
                assert!(expected.iter().all(|(fast, plain)| (fast - plain).abs() < 1e-10), "{expected:?}");
            }
        }
    }
}
