//! From the gap between two categories to an unbiased distance, its interval and its test.

use serde::{Deserialize, Serialize};
use statrs::function::beta::checked_beta_reg;

/// The Bhattacharyya distance between Gaussians of one shape is their squared Mahalanobis distance over this.
const MAHALANOBIS_PER_BHATTACHARYYA: f64 = 8.0;
const NORMAL_975: f64 = 1.96;
/// What unmatched neighbours add is usually little and sometimes a lot. These are its spreads above and below its
/// mean, against that of one χ².
const CONTEXT_ABOVE: f64 = 1.6;
const CONTEXT_BELOW: f64 = 0.5;
/// A small sample of real speech meets few words and neighbours, and what they add to a gap is skewed upward.
const BELOW_IN_CONTEXT: f64 = 2.6;
const INTERVAL_STEPS: usize = 8;

/// The distance between two phones. A value that cannot be estimated is NaN.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Estimate {
    pub distance: f64,
    /// The squared distance before it is cut off at zero. It is unbiased, so it is the one to average.
    pub square: f64,
    /// The ends of the distance's 95% interval.
    pub low: f64,
    pub high: f64,
    pub p_value: f64,
}

impl Estimate {
    /// With the estimate from `part` of the measures, which is a floor for the whole and can be far sharper. Each
    /// test gets half of the chance of a false alarm.
    pub(in crate::structure) fn with_part(self, part: Self) -> Self {
        Self {
            distance: self.distance.max(part.distance),
            square: self.square.max(part.square),
            low: self.low.max(part.low),
            high: self.high.max(part.high),
            p_value: (2.0 * self.p_value.min(part.p_value)).clamp(0.0, 1.0),
        }
    }

    /// A distance with no interval or test.
    pub(in crate::structure) fn bare(distance: f64) -> Self {
        Self { distance, square: distance * distance, low: f64::NAN, high: f64::NAN, p_value: f64::NAN }
    }
}

/// The difference of two categories' coefficients, in the metric of an estimated covariance.
#[derive(Clone, Copy, Debug)]
pub(in crate::structure) struct Gap {
    /// Its squared length.
    pub length: f64,
    /// Its sampling variance in each dimension.
    pub noise: f64,
    /// The squared length to expect because the two have different neighbours.
    pub context: f64,
    /// Whether that may be the contrast itself. A consonant's place is heard mostly in its neighbours.
    pub context_may_be_contrast: bool,
    /// Whether neighbours have any effect on these tokens.
    pub is_in_context: bool,
    pub dimensions: f64,
    /// Of the covariance.
    pub freedom: f64,
}

impl Gap {
    /// The inverse of an estimated covariance is too large by a known factor.
    fn unbiased_length(&self) -> f64 {
        self.length * (self.freedom - self.dimensions - 1.0) / self.freedom
    }

    /// The mean and variance of the length when the two are one phone.
    fn at_zero(&self, context_spread: f64) -> (f64, f64) {
        let Self { noise, context, dimensions, .. } = *self;
        let variance =
            dimensions * noise * noise + 2.0 * noise * context + (context_spread * context).powi(2);
        (dimensions * noise + context, 2.0 * variance)
    }

    /// With no interval or test.
    pub fn point(&self) -> Estimate {
        let square = (self.unbiased_length() - self.at_zero(0.0).0) / MAHALANOBIS_PER_BHATTACHARYYA;
        Estimate { square, ..Estimate::bare(square.max(0.0).sqrt()) }
    }

    pub fn estimate(&self) -> Estimate {
        let at_most = if self.context_may_be_contrast { Self { context: 0.0, ..*self } } else { *self };
        Estimate {
            low: self.end(if self.is_in_context { -BELOW_IN_CONTEXT } else { -NORMAL_975 }),
            high: at_most.end(NORMAL_975),
            p_value: self.p_value(),
            ..self.point()
        }
    }

    /// Hotelling's test, with Satterthwaite's degrees of freedom. It is exact where the tokens have no context.
    fn p_value(&self) -> f64 {
        let (mean, variance) = self.at_zero(CONTEXT_ABOVE);
        let (shape, rest) = (2.0 * mean * mean / variance, self.freedom - self.dimensions + 1.0);
        let ratio = shape * self.length / (mean * self.freedom);
        checked_beta_reg(rest / 2.0, shape / 2.0, 1.0 / (1.0 + ratio)).unwrap_or(f64::NAN)
    }

    /// The distance from which the observed length lies `deviations` below expectation. The length's root is
    /// close to normal.
    fn end(&self, deviations: f64) -> f64 {
        let (chance, variance_at_zero) =
            self.at_zero(if deviations > 0.0 { CONTEXT_BELOW } else { CONTEXT_ABOVE });
        // A length below chance is no stronger evidence of a merger than one at chance.
        let observed = self.unbiased_length().max(chance).sqrt();
        let mut square = observed * observed - chance;
        for _ in 0..INTERVAL_STEPS {
            let mean = square + chance;
            let of_metric = 2.0 * mean * mean / (self.freedom - self.dimensions);
            let of_gap = variance_at_zero + 4.0 * square * (self.noise + self.context / self.dimensions);
            let variance = (of_gap + of_metric) / (4.0 * mean);
            square =
                ((observed + deviations * variance.sqrt()).max(0.0).powi(2) + variance - chance).max(0.0);
        }
        (square / MAHALANOBIS_PER_BHATTACHARYYA).sqrt()
    }
}
