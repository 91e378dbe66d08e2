//! Gaussians and the Bhattacharyya distance between them (Minematsu's equation 2).
//!
//! `B = Δᵀ Σ⁻¹ Δ / 8 + ln(|Σ| / √(|Σ_a| |Σ_b|)) / 2`, with Δ the difference of the means and Σ the mean of
//! the two covariances. The paper's Σ_u and Σ_v are these same two covariances.

use ndarray::{Array1, Array2, ArrayView2};
use serde::{Deserialize, Serialize};

use super::forms::{Forms, Packed, Spread, combine, forms, pack};
use super::pairing::{pairs, square};
use crate::linalg::mean_and_scatter;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Gaussian {
    pub mean: Array1<f64>,
    pub covariance: Array2<f64>,
}

impl Gaussian {
    /// The mean and sample covariance of the rows.
    pub fn of_rows<T: Copy + Into<f64>>(rows: ArrayView2<T>) -> Self {
        let (mean, scatter) = mean_and_scatter(rows);
        Self { mean, covariance: scatter / (rows.nrows().max(2) - 1) as f64 }
    }

    /// The Gaussian of `matrix × x + shift`.
    pub fn mapped(&self, matrix: &Array2<f64>, shift: &Array1<f64>) -> Self {
        Self {
            mean: matrix.dot(&self.mean) + shift,
            covariance: matrix.dot(&self.covariance).dot(&matrix.t()),
        }
    }
}

/// The distance between every two of `gaussians`, which share one dimension.
///
/// It is NaN where either covariance is singular.
pub fn bhattacharyya_matrix(gaussians: &[Gaussian]) -> Array2<f64> {
    let packed =
        gaussians.iter().map(|gaussian| (gaussian.mean.to_vec().into(), pack(gaussian.covariance.view())));
    let distances = Shapes::new(packed.collect()).terms(None).into_iter().map(|terms| terms.distance());
    square(gaussians.len(), distances)
}

/// Gaussians laid out for the kernel.
pub(super) struct Shapes {
    pub members: Vec<(Array1<f64>, Packed)>,
    log_determinants: Vec<f64>,
}

/// The two terms of one distance.
#[derive(Clone, Copy, Debug)]
pub(super) struct Terms {
    pub of_means: f64,
    pub of_covariances: f64,
    pub forms: Forms,
}

impl Terms {
    pub fn distance(&self) -> f64 {
        // Rounding can leave equal Gaussians just below zero. Unlike `max`, this keeps NaN.
        (self.of_means + self.of_covariances).clamp(0.0, f64::INFINITY)
    }
}

impl Shapes {
    pub fn new(members: Vec<(Array1<f64>, Packed)>) -> Self {
        let size = members.first().map_or(0, |(mean, _)| mean.len());
        let own = forms(&members, size, Spread::Without, |(_, covariance), problem| {
            combine(problem.metric, [(1.0, covariance)]);
        });
        Self { members, log_determinants: own.iter().map(|forms| forms.log_determinant).collect() }
    }

    /// The terms of every pair. With `spreads`, the forms also describe the sum of the pair's two.
    pub fn terms(&self, spreads: Option<&[Packed]>) -> Vec<Terms> {
        self.terms_of(&pairs(self.members.len()).collect::<Vec<_>>(), spreads)
    }

    pub fn terms_of(&self, pairs: &[(usize, usize)], spreads: Option<&[Packed]>) -> Vec<Terms> {
        let size = self.members.first().map_or(0, |(mean, _)| mean.len());
        let spread = if spreads.is_some() { Spread::With } else { Spread::Without };
        let results = forms(pairs, size, spread, |&(a, b), problem| {
            let ((mean_a, covariance_a), (mean_b, covariance_b)) = (&self.members[a], &self.members[b]);
            combine(problem.metric, [(0.5, covariance_a), (0.5, covariance_b)]);
            combine(problem.vector, [(1.0, mean_a), (-1.0, mean_b)]);
            if let Some(spreads) = spreads {
                combine(problem.spread, [(1.0, &spreads[a]), (1.0, &spreads[b])]);
            }
        });
        let terms = |(&(a, b), forms): (&(usize, usize), Forms)| Terms {
            of_means: forms.length / 8.0,
            of_covariances: forms.log_determinant / 2.0
                - (self.log_determinants[a] + self.log_determinants[b]) / 4.0,
            forms,
        };
        pairs.iter().zip(results).map(terms).collect()
    }
}
