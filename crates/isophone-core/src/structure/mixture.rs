//! Minematsu's equation 1 for Gaussian mixtures, where it has no closed form.
//!
//! The integral is estimated by importance sampling from the products of pairs of components, whose own
//! integrals are known. Each weight lies between 1/N and 1, so few points suffice, and two plain Gaussians
//! give equation 2 exactly. All of it happens in axes that are fixed by the frames themselves; an affine map
//! of the frames changes nothing there, so the estimate is as invariant as the integral.

use ndarray::{Array1, Array2, ArrayView2, Axis, concatenate};
use rayon::prelude::*;

use super::gaussian::{Gaussian, bhattacharyya_matrix};
use super::pairing::pairs;
use crate::linalg::{cholesky, gram, matmul, solve_lower, solve_lower_transposed, symmetric_eigen};
use crate::random::{generator, normal_matrix};

const TOKENS_PER_COMPONENT: usize = 10;
const ROUNDS: usize = 20;
/// The covariance that the components share counts as this many frames of each.
const TIED_FRAMES: f64 = 20.0;
const POINTS: usize = 128;

pub(super) struct Phone {
    /// The single Gaussian that the recipe gives it.
    pub gaussian: Gaussian,
    pub frames: Array2<f64>,
    pub tokens: usize,
    /// How many frames' worth of the pooled covariance that Gaussian holds.
    pub prior_frames: f64,
}

/// The distance of each pair, or `None` where the single Gaussians' distance stands.
pub(super) fn distances(phones: Vec<Phone>, most_components: usize) -> Vec<Option<f64>> {
    let pairs: Vec<_> = pairs(phones.len()).collect();
    let Some((matrix, shift)) = own_axes(&phones) else { return vec![None; pairs.len()] };
    let fit = |phone: Phone| {
        let frames = matmul(phone.frames.view(), matrix.t()) + &shift;
        Mixture::fit(
            &Phone { gaussian: phone.gaussian.mapped(&matrix, &shift), frames, ..phone },
            most_components,
        )
    };
    let mixtures: Vec<Option<Mixture>> = phones.into_par_iter().map(fit).collect();
    let half = normal_matrix(shift.len(), POINTS / 2, &mut generator(0, 1));
    let points = concatenate![Axis(1), half, -&half];
    let distance = |&(a, b): &(usize, usize)| {
        let (a, b) = (mixtures[a].as_ref()?, mixtures[b].as_ref()?);
        (a.0.len() + b.0.len() > 2).then(|| a.distance(b, points.view()))?
    };
    pairs.par_iter().map(distance).collect()
}

/// The map that whitens the frames and turns them to face fixed random sums of themselves.
fn own_axes(phones: &[Phone]) -> Option<(Array2<f64>, Array1<f64>)> {
    let frames =
        concatenate(Axis(0), &phones.iter().map(|phone| phone.frames.view()).collect::<Vec<_>>()).ok()?;
    let Gaussian { mean, covariance } = Gaussian::of_rows(frames.view());
    let whitening = solve_lower(cholesky(covariance.view())?.view(), Array2::eye(mean.len()).view());
    let weights = normal_matrix(frames.nrows(), mean.len(), &mut generator(0, 0));
    let sums = whitening.dot(&matmul((frames - &mean).t(), weights.view()));
    let rotation = solve_lower(cholesky(gram(sums.view()).view())?.view(), sums.t());
    let matrix = rotation.dot(&whitening);
    let shift = -matrix.dot(&mean);
    Some((matrix, shift))
}

struct Component {
    weight: f64,
    gaussian: Gaussian,
    /// The inverse of the covariance's Cholesky factor.
    whitening: Array2<f64>,
}

impl Component {
    fn new(weight: f64, gaussian: Gaussian) -> Option<Self> {
        let whitening = solve_lower(
            cholesky(gaussian.covariance.view())?.view(),
            Array2::eye(gaussian.mean.len()).view(),
        );
        Some(Self { weight, gaussian, whitening })
    }

    /// The log of weight times density at each row, up to a constant.
    fn log_density(&self, points: ArrayView2<f64>) -> Array1<f64> {
        let whitened = matmul((&points - &self.gaussian.mean).view(), self.whitening.t());
        let peak = self.weight.ln() + self.whitening.diag().ln().sum();
        whitened.map_axis(Axis(1), |row| peak - row.dot(&row) / 2.0)
    }
}

struct Mixture(Vec<Component>);

impl Mixture {
    fn fit(phone: &Phone, most_components: usize) -> Option<Self> {
        let size = phone.gaussian.mean.len();
        let single = Component::new(1.0, phone.gaussian.clone())?;
        let count =
            most_components.min(phone.tokens / TOKENS_PER_COMPONENT).min(phone.frames.nrows() / (2 * size));
        if count < 2 {
            return Some(Self(vec![single]));
        }
        // Clusters lie along the direction of least kurtosis if they are of like size, else of most.
        let whitened = matmul((&phone.frames - &phone.gaussian.mean).view(), single.whitening.t());
        let radii = whitened.map_axis(Axis(1), |row| row.dot(&row).sqrt()).insert_axis(Axis(1));
        let (_, directions) = symmetric_eigen(gram((&whitened * &radii).view()).view())?;
        let from_split = |direction: usize| {
            let along = whitened.dot(&directions.column(direction));
            let closeness = |(frame, component): (usize, usize)| {
                -2.0 * (along[frame] - (2.0 * component as f64 / (count - 1) as f64 - 1.0)).powi(2)
            };
            Self::refine(phone, Array2::from_shape_fn((along.len(), count), closeness))
        };
        let (flat, peaked) = (from_split(size - 1)?, from_split(0)?);
        // The margin keeps rounding from choosing between two equally good fits.
        Some(if peaked.1 > flat.1 + 1e-6 { peaked.0 } else { flat.0 })
    }

    /// Expectation-maximisation from log responsibilities. Also returns the mean log likelihood.
    fn refine(phone: &Phone, mut scores: Array2<f64>) -> Option<(Self, f64)> {
        let frames = phone.frames.nrows() as f64;
        let mut mixture = Self(Vec::new());
        for _ in 0..ROUNDS {
            normalise_rows(&mut scores);
            let mut tied = phone.gaussian.covariance.clone();
            let mut parts = Vec::new();
            for shares in scores.columns() {
                let count = shares.sum() + 1e-9;
                let mean = shares.dot(&phone.frames) / count;
                let offset = (&mean - &phone.gaussian.mean).insert_axis(Axis(0));
                // What the components' means explain leaves the phone's covariance, all but a trace of it.
                tied.scaled_add(-0.999 * count / (frames - 1.0 + phone.prior_frames), &gram(offset.view()));
                let weighted = (&phone.frames - &mean) * shares.sqrt().insert_axis(Axis(1));
                parts.push((count, mean, gram(weighted.view())));
            }
            let borrowed = TIED_FRAMES + phone.prior_frames;
            let component = |(count, mean, scatter): (f64, Array1<f64>, Array2<f64>)| {
                Component::new(
                    count / frames,
                    Gaussian { mean, covariance: (scatter + &tied * borrowed) / (count + borrowed) },
                )
            };
            mixture = Self(parts.into_iter().map(component).collect::<Option<_>>()?);
            scores = mixture.log_densities(phone.frames.view());
        }
        Some((mixture, normalise_rows(&mut scores) / frames))
    }

    /// Points × components.
    fn log_densities(&self, points: ArrayView2<f64>) -> Array2<f64> {
        let mut densities = Array2::zeros((points.nrows(), self.0.len()));
        for (mut column, component) in densities.columns_mut().into_iter().zip(&self.0) {
            column.assign(&component.log_density(points));
        }
        densities
    }

    /// At each point, the root of the density over the sum of the roots of its parts.
    fn overlap_factor(&self, points: ArrayView2<f64>) -> Array1<f64> {
        let mut shares = self.log_densities(points);
        normalise_rows(&mut shares);
        shares.sqrt().sum_axis(Axis(1)).recip()
    }

    /// `standard` holds standard normal points as columns.
    fn distance(&self, other: &Self, standard: ArrayView2<f64>) -> Option<f64> {
        let gaussians: Vec<Gaussian> =
            self.0.iter().chain(&other.0).map(|part| part.gaussian.clone()).collect();
        let between = bhattacharyya_matrix(&gaussians);
        let mut logs = Vec::new();
        for (row, a) in self.0.iter().enumerate() {
            for (column, b) in other.0.iter().enumerate() {
                let [precision_a, precision_b] = [a, b].map(|part| gram(part.whitening.view()) / 2.0);
                let pull = (precision_a.dot(&a.gaussian.mean) + precision_b.dot(&b.gaussian.mean))
                    .insert_axis(Axis(1));
                let factor = cholesky((precision_a + precision_b).view())?;
                let shifted = &standard + &solve_lower(factor.view(), pull.view());
                let points = solve_lower_transposed(factor.view(), shifted.view());
                let share = (self.overlap_factor(points.t()) * other.overlap_factor(points.t())).mean()?;
                logs.push(
                    (share * (a.weight * b.weight).sqrt()).ln() - between[[row, self.0.len() + column]],
                );
            }
        }
        Some((-normalise_rows(&mut Array1::from(logs).insert_axis(Axis(0)))).clamp(0.0, f64::INFINITY))
    }
}

/// Turns each row of logs into shares that sum to one, and returns the sum of the rows' log totals.
fn normalise_rows(logs: &mut Array2<f64>) -> f64 {
    let normalise = |mut row: ndarray::ArrayViewMut1<f64>| {
        let peak = row.fold(f64::MIN, |peak, &value| peak.max(value));
        row.mapv_inplace(|value| (value - peak).exp());
        let total = row.sum();
        row /= total;
        peak + total.ln()
    };
    logs.rows_mut().into_iter().map(normalise).sum()
}
