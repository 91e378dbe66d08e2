//! The smoothest functions on a graph, in a form that extends to new points (Jansen and Niyogi, §4.2).
//!
//! Each function minimises ‖f‖²_K + ξ fᵀLf (Eq. 5) among those that are centred, have unit variance and
//! are uncorrelated with the earlier ones; without these constraints the minimum is f = 0. With f expanded
//! on m landmarks, node weights p, and Kc the centred N × m kernel matrix:
//!
//! ```text
//! B = Kcᵀ diag(p) Kc,   A = (Kcᵀ L Kc + K_mm / ξ) / vol,   A v = λ B v
//! ```
//!
//! The linear kernel expands on the coordinates instead, so K_mm = I and the problem is small at any N.

use ndarray::{Array1, Array2, ArrayView2, ArrayViewMut2, Axis, Zip, s};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::neighbours::distance_between;
use super::speaker::in_blocks;
use super::{Graph, IntrinsicError, all_moderate, check_points, check_positive, check_sound};
use crate::linalg::{self, matmul, matmul_into};
use crate::random::generator;
use crate::sampling::spread;
use crate::simd;

/// Rows whose products are summed in `f32` before they join the `f64` total.
const BLOCK: usize = 1024;
/// Added to A's diagonal as a share of B's, since close landmarks leave both nearly singular.
const RIDGE: f64 = 1e-6;
/// σ, as a share of the mean distance between landmarks.
const WIDTH: f32 = 0.5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kernel {
    Linear,
    /// exp(−|x − y|² / 2σ²), with σ half the mean distance between landmarks.
    Gaussian,
}

impl std::str::FromStr for Kernel {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        match name {
            "linear" => Ok(Self::Linear),
            "gaussian" => Ok(Self::Gaussian),
            _ => Err("the kernels are 'linear' and 'gaussian'".to_owned()),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct SolverOptions {
    pub kernel: Kernel,
    /// ξ: how much smoothness on the graph counts against simplicity in the ambient space.
    pub smoothness: f64,
    /// Points that the Gaussian kernel expands on; all of them if there are fewer.
    pub landmarks: usize,
    /// The most functions to keep. The linear kernel has no more than the points have dimensions.
    pub dimensions: usize,
    /// Weighs each point by its degree, rather than all alike, in means and variances.
    pub weigh_by_degree: bool,
    pub seed: u64,
}

impl Default for SolverOptions {
    fn default() -> Self {
        Self {
            kernel: Kernel::Gaussian,
            smoothness: 1.0,
            landmarks: 500,
            dimensions: 13,
            weigh_by_degree: true,
            seed: 0,
        }
    }
}

/// Functions from points to intrinsic coordinates, smoothest first.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Functions {
    expansion: Expansion,
    /// Terms × functions.
    weights: Array2<f32>,
    offsets: Array1<f32>,
    eigenvalues: Array1<f32>,
}

impl Functions {
    /// Fits on the graph that joins each of `points` (points × dimensions) to its nearest `neighbours`.
    pub fn fit(
        points: ArrayView2<f32>,
        neighbours: usize,
        options: &SolverOptions,
    ) -> Result<Self, IntrinsicError> {
        Self::on_graph(points, &Graph::nearest(points, neighbours)?, options)
    }

    pub fn on_graph(
        points: ArrayView2<f32>,
        graph: &Graph,
        options: &SolverOptions,
    ) -> Result<Self, IntrinsicError> {
        Self::solve(points, graph, options, RIDGE)
    }

    /// `ridge` is added to A's diagonal, as a share of the mean of B's.
    pub(super) fn solve(
        points: ArrayView2<f32>,
        graph: &Graph,
        options: &SolverOptions,
        ridge: f64,
    ) -> Result<Self, IntrinsicError> {
        check_points(points, None)?;
        check_positive("smoothness", options.smoothness)?;
        check_positive("landmarks", options.landmarks as f64)?;
        check_positive("dimensions", options.dimensions as f64)?;
        if graph.nodes() != points.nrows() {
            return Err(IntrinsicError::GraphSize { nodes: graph.nodes(), points: points.nrows() });
        }
        let (expansion, norm) = Expansion::new(points, options)?;
        let volume = 2.0 * graph.edges().len() as f64;
        let shares = match options.weigh_by_degree {
            true => Array1::from(graph.degrees()) / volume,
            false => Array1::from_elem(graph.nodes(), 1.0 / graph.nodes() as f64),
        };
        let (mean, covariance) = expansion.mean_and_covariance(points, &shares);
        // Summing over the edges' differences avoids the cancellation in D − W.
        let mut roughness = sum_of_grams(graph.edges().len(), |edges| {
            let ends = |side: usize| graph.edges()[edges.clone()].iter().map(move |edge| edge[side] as usize);
            expansion.terms_of(points, ends(0)) - expansion.terms_of(points, ends(1))
        });
        roughness = (roughness + norm / options.smoothness) / volume;
        let floor = ridge * covariance.diag().mean().unwrap_or(0.0);
        roughness.diag_mut().map_inplace(|value| *value += floor);

        let (gains, vectors) =
            generalised_eigen(&covariance, &roughness).ok_or(IntrinsicError::NoVariation)?;
        let real = gains.iter().take_while(|&&gain| gain > 1e-6 * gains[0] && gain > 1e-30).count();
        let gains = gains.slice(s![..real.min(options.dimensions)]);
        if gains.is_empty() {
            return Err(IntrinsicError::NoVariation);
        }
        let mut weights = &vectors.slice(s![.., ..gains.len()]) / &gains.sqrt();
        linalg::fix_signs(weights.view_mut());
        Ok(Self {
            expansion,
            offsets: mean.dot(&weights).mapv(|offset| offset as f32),
            weights: weights.mapv(|weight| weight as f32),
            eigenvalues: gains.mapv(|gain| gain.recip() as f32),
        })
    }

    pub fn input_width(&self) -> usize {
        self.expansion.centre.len()
    }

    pub fn dimensions(&self) -> usize {
        self.offsets.len()
    }

    /// λ of each function: the smaller, the smoother.
    pub fn eigenvalues(&self) -> &Array1<f32> {
        &self.eigenvalues
    }

    /// λ^−`emphasis` of each function, relative to the first: the spreads at which the smoothest count most.
    pub(super) fn spreads(&self, emphasis: f32) -> Array1<f32> {
        (&self.eigenvalues / self.eigenvalues[0]).powf(-emphasis)
    }

    /// Terms × functions.
    pub(super) fn into_weights(self) -> Array2<f32> {
        self.weights
    }

    /// Every function's value at each of `points` (Eq. 6).
    pub fn project(&self, points: ArrayView2<f32>) -> Result<Array2<f32>, IntrinsicError> {
        self.check()?;
        check_points(points, Some(self.input_width()))?;
        Ok(self.values(points))
    }

    pub(super) fn values(&self, points: ArrayView2<f32>) -> Array2<f32> {
        in_blocks(points.nrows(), self.dimensions(), |rows, block| {
            self.project_block(points.slice(s![rows, ..]).to_owned(), block);
        })
    }

    pub(super) fn project_block(&self, points: Array2<f32>, mut values: ArrayViewMut2<f32>) {
        matmul_into(values.view_mut(), self.expansion.terms(points).view(), self.weights.view());
        values -= &self.offsets;
    }

    /// The functions (f − `shift`) × `map`.
    pub(super) fn followed_by(&self, shift: &Array1<f32>, map: ArrayView2<f32>) -> Self {
        Self {
            expansion: self.expansion.clone(),
            weights: matmul(self.weights.view(), map),
            offsets: (&self.offsets + shift).dot(&map),
            eigenvalues: self.eigenvalues.slice(s![..map.ncols()]).to_owned(),
        }
    }

    /// Refuses functions whose parts do not fit together, as after reading a damaged file.
    pub fn check(&self) -> Result<(), IntrinsicError> {
        let Expansion { centre, landmarks } = &self.expansion;
        let terms = landmarks.as_ref().map_or(centre.len(), |landmarks| landmarks.points.nrows());
        let shapes =
            self.weights.dim() == (terms, self.dimensions()) && self.eigenvalues.len() == self.dimensions();
        let values = all_moderate(self.weights.iter().chain(centre).chain(&self.offsets));
        let landmarks = landmarks.as_ref().is_none_or(|Landmarks { points, biases, sharpness }| {
            (biases.len(), centre.len()) == points.dim()
                && all_moderate(points.iter().chain(biases).chain([sharpness]))
        });
        check_sound(shapes && values && landmarks && !self.weights.is_empty(), "functions")
    }
}

/// The terms that functions are weighted sums of.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Expansion {
    centre: Array1<f32>,
    /// `None` for the linear kernel.
    landmarks: Option<Landmarks>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Landmarks {
    /// Centred, and in units of σ.
    points: Array2<f32>,
    /// −½|point|².
    biases: Array1<f32>,
    /// 1 / σ.
    sharpness: f32,
}

impl Expansion {
    /// Also gives K_mm.
    fn new(points: ArrayView2<f32>, options: &SolverOptions) -> Result<(Self, Array2<f64>), IntrinsicError> {
        let count = options.landmarks.min(points.nrows());
        let mut chosen =
            rand::seq::index::sample(&mut generator(options.seed, 0), points.nrows(), count).into_vec();
        chosen.sort_unstable();
        let chosen = points.select(Axis(0), &chosen);
        let centre = chosen.mean_axis(Axis(0)).ok_or(IntrinsicError::NoVariation)?;
        if options.kernel == Kernel::Linear {
            return Ok((Self { centre, landmarks: None }, Array2::eye(points.ncols())));
        }
        let pairs = spread(count, 100).flat_map(|a| (0..count).filter(move |&b| b != a).map(move |b| (a, b)));
        let distances: Array1<f32> =
            pairs.map(|(a, b)| distance_between(chosen.row(a), chosen.row(b))).collect();
        let sharpness = 1.0 / (WIDTH * distances.mean().unwrap_or(0.0));
        if !all_moderate([&sharpness]) {
            return Err(IntrinsicError::NoVariation);
        }
        let scaled = (&chosen - &centre) * sharpness;
        let biases = -0.5 * scaled.pow2().sum_axis(Axis(1));
        let expansion = Self { centre, landmarks: Some(Landmarks { points: scaled, biases, sharpness }) };
        let norm = expansion.terms(chosen).mapv(f64::from);
        Ok((expansion, 0.5 * (&norm + &norm.t())))
    }

    fn terms(&self, mut points: Array2<f32>) -> Array2<f32> {
        points -= &self.centre;
        let Some(landmarks) = &self.landmarks else { return points };
        points *= landmarks.sharpness;
        let mut terms = matmul(points.view(), landmarks.points.t());
        let biases = landmarks.biases.as_standard_layout();
        let biases = biases.as_slice().expect("in standard layout");
        for (mut terms, point) in terms.outer_iter_mut().zip(points.outer_iter()) {
            let (terms, own) = (terms.as_slice_mut().expect("just made"), -0.5 * point.dot(&point));
            simd::vectorised(
                #[inline(always)]
                || {
                    for (term, bias) in terms.iter_mut().zip(biases) {
                        // The lower bound keeps products of terms clear of slow subnormal numbers.
                        *term = simd::exp((*term + bias + own).max(-30.0));
                    }
                },
            );
        }
        terms
    }

    fn terms_of(&self, points: ArrayView2<f32>, rows: impl ExactSizeIterator<Item = usize>) -> Array2<f32> {
        let mut chosen = Array2::zeros((rows.len(), points.ncols()));
        chosen.outer_iter_mut().zip(rows).for_each(|(mut chosen, row)| chosen.assign(&points.row(row)));
        self.terms(chosen)
    }

    fn mean_and_covariance(
        &self,
        points: ArrayView2<f32>,
        shares: &Array1<f64>,
    ) -> (Array1<f64>, Array2<f64>) {
        // Sums are taken about a rough mean, and a leading column of ones gathers what it missed.
        let sample = self.terms_of(points, spread(points.nrows(), BLOCK));
        let rough = sample.mean_axis(Axis(0)).expect("there are points");
        let sums = sum_of_grams(points.nrows(), |rows| {
            let terms = self.terms_of(points, rows.clone());
            let mut weighted = Array2::zeros((rows.len(), rough.len() + 1));
            for ((mut weighted, terms), row) in weighted.outer_iter_mut().zip(terms.outer_iter()).zip(rows) {
                let root = shares[row].sqrt() as f32;
                weighted[0] = root;
                let pairs = Zip::from(terms).and(&rough);
                pairs.map_assign_into(weighted.slice_mut(s![1..]), |term, mean| root * (term - mean));
            }
            weighted
        });
        let missed = sums.slice(s![1.., ..1]);
        (rough.mapv(f64::from) + missed.column(0), &sums.slice(s![1.., 1..]) - matmul(missed, missed.t()))
    }
}

/// XᵀX, for a matrix of `count` rows that `rows` makes a block at a time.
fn sum_of_grams(count: usize, rows: impl Fn(std::ops::Range<usize>) -> Array2<f32> + Sync) -> Array2<f64> {
    let mut total = linalg::gram(rows(0..0).view()).mapv(f64::from);
    let starts: Vec<usize> = (0..count).step_by(BLOCK).collect();
    for wave in starts.chunks(4 * rayon::current_num_threads()) {
        let gram = |&start: &usize| linalg::gram(rows(start..count.min(start + BLOCK)).view());
        for part in wave.par_iter().map(gram).collect::<Vec<_>>() {
            total.zip_mut_with(&part, |total, &value| *total += f64::from(value));
        }
    }
    total
}

/// Solves `left v = μ right v` with vᵀ right v = 1, largest μ first. `right` must be positive definite.
pub(super) fn generalised_eigen(
    left: &Array2<f64>,
    right: &Array2<f64>,
) -> Option<(Array1<f64>, Array2<f64>)> {
    let lower = linalg::cholesky(right.view())?;
    let half = linalg::solve_lower(lower.view(), left.view());
    let (values, vectors) = linalg::symmetric_eigen(linalg::solve_lower(lower.view(), half.t()).view())?;
    Some((values, linalg::solve_lower_transposed(lower.view(), vectors.view())))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::intrinsic::testing::noise;

    /// Checks the paper's N × N eigenproblem, corrected and centred: (I + ξLK)α = λ′ (P − ppᵀ)Kα.
    fn assert_exact(points: &Array2<f32>, kernel: &Array2<f64>, options: SolverOptions) {
        let graph = Graph::nearest(points.view(), 6).unwrap();
        let functions = Functions::solve(points.view(), &graph, &options, 0.0).unwrap();
        let (count, volume) = (points.nrows(), 2.0 * graph.edges().len() as f64);
        let shares = match options.weigh_by_degree {
            true => Array1::from(graph.degrees()) / volume,
            false => Array1::from_elem(count, 1.0 / count as f64),
        };
        // In the coordinates K^½ α the norm is the plain one, also when K is singular.
        let (values, vectors) = linalg::symmetric_eigen(kernel.view()).unwrap();
        let root = vectors * values.mapv(|value| value.max(0.0).sqrt());
        let centred = &root - shares.dot(&root);
        let variance = centred.t().dot(&Array2::from_diag(&shares)).dot(&centred);
        let penalty =
            root.t().dot(&graph.laplacian()).dot(&root) + Array2::<f64>::eye(count) / options.smoothness;
        let (gains, vectors) = generalised_eigen(&variance, &(penalty / volume)).unwrap();

        let found = functions.project(points.view()).unwrap().mapv(f64::from);
        assert_eq!(found.ncols(), options.dimensions);
        for (index, found) in found.columns().into_iter().enumerate() {
            assert!((f64::from(functions.eigenvalues[index]) * gains[index] - 1.0).abs() < 1e-5);
            let exact = centred.dot(&vectors.column(index)) / gains[index].sqrt();
            let error = &found - &exact * exact.dot(&found).signum();
            assert!(error.iter().all(|error| error.abs() < 2e-4), "function {index}");
        }
    }

    #[test]
    fn with_every_point_a_landmark_the_solver_is_exact() {
        let points = noise(90, 5, 1) * ndarray::arr1(&[2.0, 1.5, 1.2, 1.0, 0.7]);
        let distances =
            Array2::from_shape_fn((90, 90), |(a, b)| distance_between(points.row(a), points.row(b)));
        let sigma = 0.5 * f64::from(distances.sum()) / (90.0 * 89.0);
        let gaussian = distances.mapv(|distance| (-0.5 * (f64::from(distance) / sigma).powi(2)).exp());
        let options =
            SolverOptions { landmarks: 90, dimensions: 5, smoothness: 0.3, ..SolverOptions::default() };
        assert_exact(&points, &gaussian, options);
        let linear = points.mapv(f64::from).dot(&points.mapv(f64::from).t());
        assert_exact(
            &points,
            &linear,
            SolverOptions { kernel: Kernel::Linear, weigh_by_degree: false, ..options },
        );
    }

    #[test]
    fn the_first_function_unrolls_a_curve_for_new_points_too() {
        let arc = |count: usize| {
            let angle = move |point: usize| 5.0 * (point as f32 + 0.5) / count as f32;
            Array2::from_shape_fn((count, 2), move |(at, axis)| [angle(at).cos(), angle(at).sin()][axis])
        };
        let options = SolverOptions { smoothness: 100.0, landmarks: 100, ..SolverOptions::default() };
        let along = Functions::fit(arc(400).view(), 6, &options).unwrap().project(arc(15).view()).unwrap();
        let steps = along.column(0).diff(1, Axis(0));
        assert!(steps.iter().all(|step| step * steps[0] > 0.0));
    }

    #[test]
    fn points_that_do_not_vary_are_refused() {
        for kernel in [Kernel::Linear, Kernel::Gaussian] {
            let options = SolverOptions { kernel, ..SolverOptions::default() };
            assert_eq!(
                Functions::fit(Array2::ones((20, 3)).view(), 3, &options),
                Err(IntrinsicError::NoVariation)
            );
        }
    }
}
