//! Laplacian eigenmaps (Belkin and Niyogi): L f = λ D f on the neighbour graph.
//!
//! The eigenvectors of S = D^−½ W D^−½ with the largest eigenvalues are found by subspace iteration with
//! a Chebyshev filter. It needs only sparse products, and a block of vectors does not miss repeated
//! eigenvalues, as a single Lanczos sequence can.

use ndarray::{Array1, Array2, ArrayView2, Axis, s};
use rayon::prelude::*;

use super::functions::generalised_eigen;
use super::{Graph, IntrinsicError, check_positive};
use crate::linalg::{fix_signs, matmul, symmetric_eigen};
use crate::random::{generator, normal_matrix};
use crate::simd;

const TOLERANCE: f64 = 1e-6;
const MOST_ROUNDS: usize = 300;
const HIGHEST_DEGREE: f64 = 1000.0;
/// The most that one round may favour one direction over another, and leave the block well conditioned.
const AMPLIFICATION: f64 = 1e4;
/// Vectors are multiplied this many at a time, so that the sums stay in registers.
const GROUP: usize = 8;

/// The smoothest non-constant functions on the points' neighbour graph.
#[derive(Clone, Debug)]
pub struct Eigenmap {
    /// Points × dimensions. Each column has fᵀDf = 1.
    pub coordinates: Array2<f64>,
    /// λ of each column, rising.
    pub eigenvalues: Array1<f64>,
    /// How many pieces the graph fell into. They are joined at their closest points, so that each keeps
    /// its place and the first coordinates tell them apart.
    pub components: usize,
}

impl Eigenmap {
    pub fn new(
        points: ArrayView2<f32>,
        neighbours: usize,
        dimensions: usize,
        seed: u64,
    ) -> Result<Self, IntrinsicError> {
        check_positive("dimensions", dimensions as f64)?;
        let mut graph = Graph::nearest(points, neighbours)?;
        if dimensions >= graph.nodes() {
            let available = graph.nodes() - 1;
            return Err(IntrinsicError::TooFewPoints { wanted: dimensions, of: "dimensions", available });
        }
        let components = graph.connect(points);
        let roots = Array1::from(graph.degrees()).sqrt();
        let (values, vectors) = Adjacency::new(&graph, &roots).leading(&roots, dimensions, seed)?;
        let mut coordinates = vectors / roots.insert_axis(Axis(1));
        fix_signs(coordinates.view_mut());
        Ok(Self { coordinates, eigenvalues: 1.0 - values, components })
    }
}

/// S, by rows.
struct Adjacency {
    starts: Vec<usize>,
    entries: Vec<(u32, f64)>,
}

impl Adjacency {
    fn new(graph: &Graph, roots: &Array1<f64>) -> Self {
        let mut starts = vec![0];
        graph.degrees().iter().for_each(|&degree| starts.push(starts[starts.len() - 1] + degree as usize));
        let mut entries = vec![(0, 0.0); 2 * graph.edges().len()];
        let mut next = starts.clone();
        for (from, to) in graph.edges().iter().flat_map(|&[a, b]| [(a as usize, b), (b as usize, a)]) {
            entries[next[from]] = (to, 1.0 / (roots[from] * roots[to as usize]));
            next[from] += 1;
        }
        Self { starts, entries }
    }

    /// The `count` largest eigenvalues after the trivial one, whose vector is `roots`, and their vectors.
    fn leading(
        &self,
        roots: &Array1<f64>,
        count: usize,
        seed: u64,
    ) -> Result<(Array1<f64>, Array2<f64>), IntrinsicError> {
        let nodes = roots.len();
        let trivial = (roots / roots.dot(roots).sqrt()).insert_axis(Axis(1));
        let width = (count + (count / 2).max(5)).next_multiple_of(GROUP);
        let wanted = |(values, vectors): (Array1<f64>, Array2<f64>)| {
            (values.slice_move(s![..count]), vectors.slice(s![.., ..count]).to_owned())
        };
        if nodes < 8 * width {
            let mut dense = -3.0 * matmul(trivial.view(), trivial.t());
            for (row, span) in self.starts.windows(2).enumerate() {
                self.entries[span[0]..span[1]]
                    .iter()
                    .for_each(|&(to, weight)| dense[[row, to as usize]] += weight);
            }
            return symmetric_eigen(dense.view()).map(wanted).ok_or(IntrinsicError::NotConverged(f64::NAN));
        }

        let mut block = normal_matrix(nodes, width, &mut generator(seed, 0));
        let (mut cutoff, mut residual) = (0.0, f64::NAN);
        for _ in 0..MOST_ROUNDS {
            block = by_groups(&block, |group| self.filter(group, cutoff));
            block -= &matmul(trivial.view(), matmul(trivial.t(), block.view()).view());
            let image = by_groups(&block, |group| {
                let mut product = vec![[0.0; GROUP]; nodes];
                self.step(&group, &mut product, 1.0, 0.0);
                product
            });
            let (projected, gram) = (matmul(block.t(), image.view()), matmul(block.t(), block.view()));
            let Some((values, rotation)) = generalised_eigen(&projected, &gram) else { break };
            block = matmul(block.view(), rotation.view());
            let errors = matmul(image.view(), rotation.view()) - &block * &values;
            residual = errors
                .pow2()
                .sum_axis(Axis(0))
                .iter()
                .take(count)
                .fold(0.0, |worst, sum| sum.sqrt().max(worst));
            if residual < TOLERANCE {
                return Ok(wanted((values, block)));
            }
            // The margin keeps the filter selective when the whole block shares one eigenvalue.
            cutoff = values[width - 1].min(1.0 - 1.2 * (1.0 - values[count - 1])).max(-0.9);
        }
        Err(IntrinsicError::NotConverged(residual))
    }

    /// Applies the Chebyshev polynomial that stays within ±1 on [−1, cutoff] and grows fastest above.
    fn filter(&self, mut current: Vec<[f64; GROUP]>, cutoff: f64) -> Vec<[f64; GROUP]> {
        let (centre, radius) = ((cutoff - 1.0) / 2.0, (cutoff + 1.0) / 2.0);
        let degree = (AMPLIFICATION.acosh() / ((1.0 - centre) / radius).acosh()).min(HIGHEST_DEGREE);
        let mut previous = vec![[0.0; GROUP]; current.len()];
        for order in 0..(degree as usize).max(1) {
            self.step(&current, &mut previous, if order == 0 { 1.0 } else { 2.0 } / radius, centre);
            std::mem::swap(&mut current, &mut previous);
        }
        current
    }

    /// `previous ← scale (S − shift) current − previous`.
    fn step(&self, current: &[[f64; GROUP]], previous: &mut [[f64; GROUP]], scale: f64, shift: f64) {
        const ROWS: usize = 4096;
        previous.par_chunks_mut(ROWS).enumerate().for_each(|(chunk, rows)| {
            simd::vectorised(
                #[inline(always)]
                || {
                    for (row, previous) in (chunk * ROWS..).zip(rows) {
                        let mut sums = current[row].map(|value| -shift * value);
                        for &(other, weight) in &self.entries[self.starts[row]..self.starts[row + 1]] {
                            let other = &current[other as usize];
                            sums = std::array::from_fn(|lane| sums[lane] + weight * other[lane]);
                        }
                        *previous = std::array::from_fn(|lane| scale * sums[lane] - previous[lane]);
                    }
                },
            );
        });
    }
}

/// Transforms each [`GROUP`] columns of `block`.
fn by_groups(block: &Array2<f64>, transform: impl Fn(Vec<[f64; GROUP]>) -> Vec<[f64; GROUP]>) -> Array2<f64> {
    let mut output = Array2::zeros(block.dim());
    let outputs = output.axis_chunks_iter_mut(Axis(1), GROUP);
    for (group, mut output) in block.axis_chunks_iter(Axis(1), GROUP).zip(outputs) {
        let rows = group.outer_iter().map(|row| std::array::from_fn(|lane| row[lane])).collect();
        output.assign(&ndarray::aview2(&transform(rows)));
    }
    output
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::intrinsic::testing::noise;

    fn assert_solves(points: &Array2<f32>, neighbours: usize, dimensions: usize) -> Eigenmap {
        let map = Eigenmap::new(points.view(), neighbours, dimensions, 0).unwrap();
        let mut graph = Graph::nearest(points.view(), neighbours).unwrap();
        graph.connect(points.view());
        let (laplacian, degrees) = (graph.laplacian(), Array2::from_diag(&Array1::from(graph.degrees())));
        let weighted = matmul(degrees.view(), map.coordinates.view());
        let residual = matmul(laplacian.view(), map.coordinates.view()) - &weighted * &map.eigenvalues;
        assert!(residual.iter().all(|error| error.abs() < 1e-5));
        let overlaps = matmul(map.coordinates.t(), weighted.view()) - Array2::<f64>::eye(dimensions);
        assert!(overlaps.iter().all(|error| error.abs() < 1e-7));
        let (all, _) = generalised_eigen(&laplacian, &degrees).unwrap();
        assert!(
            all.iter().rev().skip(1).zip(&map.eigenvalues).all(|(exact, found)| (exact - found).abs() < 1e-8)
        );
        map
    }

    #[test]
    fn the_smallest_eigenvalues_are_found_with_a_small_residual() {
        assert_eq!(assert_solves(&noise(500, 4, 1), 8, 6).components, 1);
        assert_solves(&noise(9, 2, 1), 3, 8);
    }

    #[test]
    fn a_circle_keeps_its_repeated_eigenvalues() {
        let angle = |point: usize| point as f32 * std::f32::consts::TAU / 400.0;
        let circle = Array2::from_shape_fn((400, 2), |(at, axis)| [angle(at).cos(), angle(at).sin()][axis]);
        let map = assert_solves(&circle, 4, 2);
        assert!((map.eigenvalues[0] - map.eigenvalues[1]).abs() < 1e-9);
    }

    #[test]
    fn separate_clusters_are_joined_and_told_apart() {
        let offsets = Array2::from_shape_fn((300, 1), |(point, _)| (point % 3) as f32 * 50.0);
        let map = assert_solves(&(noise(300, 3, 2) + offsets), 5, 2);
        assert_eq!(map.components, 3);
        let gap = |a: usize, b: usize| (&map.coordinates.row(a) - &map.coordinates.row(b)).pow2().sum();
        assert!((3..300).all(|point| gap(point, point % 3) < 0.5 * gap(point, (point + 1) % 3)));
    }

    #[test]
    fn identical_points_give_finite_coordinates() {
        let map = Eigenmap::new(Array2::zeros((300, 2)).view(), 4, 3, 0).unwrap();
        assert!(map.coordinates.iter().all(|value| value.is_finite()));
    }
}
