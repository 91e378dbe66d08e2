//! The difference between two means of speakers' values, with its interval and test.

use ndarray::{Array1, aview1};
use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::statistics::adjust_for_false_discoveries;

/// With fewer speakers, their spread is little more than a guess.
const FEWEST_SPEAKERS: usize = 3;

/// Two means and the uncertainty of the first less the second.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Difference {
    pub speakers: [usize; 2],
    pub means: [f64; 2],
    /// The standard error.
    pub error: f64,
    /// Of Student's t.
    pub freedom: f64,
}

impl Difference {
    /// Welch's, for two sets of different speakers.
    pub fn between(sets: [&[f64]; 2]) -> Option<Self> {
        let speakers = sets.map(<[f64]>::len);
        let means = [enough(sets[0])?.mean()?, enough(sets[1])?.mean()?];
        let [a, b] = sets.map(|values| aview1(values).var(1.0) / values.len() as f64);
        let freedom = (a + b).powi(2) / (a * a / (speakers[0] - 1) as f64 + b * b / (speakers[1] - 1) as f64);
        Some(Self { speakers, means, error: (a + b).sqrt(), freedom })
    }

    /// For the same speakers in two conditions.
    pub fn paired([first, second]: [&[f64]; 2]) -> Option<Self> {
        let (first, second, count) = (enough(first)?, enough(second)?, first.len());
        let error = (&first - &second).std(1.0) / (count as f64).sqrt();
        Some(Self {
            speakers: [count; 2],
            means: [first.mean()?, second.mean()?],
            error,
            freedom: (count - 1) as f64,
        })
    }

    /// Between two places on the least-squares line of `values` against `positions`.
    pub fn along(positions: &[f64], values: &[f64], places: [f64; 2]) -> Option<Self> {
        let (x, y, count) = (enough(positions)?, enough(values)?, values.len());
        let (centre, level) = (x.mean()?, y.mean()?);
        let (x, y) = (x - centre, y - level);
        let (slope, freedom) = (x.dot(&y) / x.dot(&x), (count - 2) as f64);
        let slope_error = ((&y - slope * &x).pow2().sum() / freedom / x.dot(&x)).sqrt();
        let means = places.map(|place| level + slope * (place - centre));
        slope.is_finite().then_some(Self {
            speakers: [count; 2],
            means,
            error: slope_error * (places[0] - places[1]).abs(),
            freedom,
        })
    }

    /// From a difference between mean squares to that between their roots, by a − b = (a² − b²) / (a + b). The test
    /// is unchanged.
    pub fn of_roots(self) -> Self {
        let means = self.means.map(|square| square.max(0.0).sqrt());
        let scale = (means[0] - means[1]) / self.value();
        // Two means that are both cut at zero do not differ, by as much as the root of their uncertainty.
        Self { means, error: if scale > 0.0 { self.error * scale } else { self.error.sqrt() }, ..self }
    }

    pub fn value(&self) -> f64 {
        self.means[0] - self.means[1]
    }

    /// The ends of the 95% interval.
    pub fn interval(&self) -> [f64; 2] {
        let margin = self.student().map_or(f64::NAN, |student| student.inverse_cdf(0.975)) * self.error;
        [self.value() - margin, self.value() + margin]
    }

    /// Two-sided.
    pub fn p_value(&self) -> f64 {
        self.student().map_or(f64::NAN, |student| 2.0 * student.sf((self.value() / self.error).abs()))
    }

    fn student(&self) -> Option<StudentsT> {
        StudentsT::new(0.0, 1.0, self.freedom).ok().filter(|_| self.error > 0.0 && self.value().is_finite())
    }
}

fn enough(values: &[f64]) -> Option<Array1<f64>> {
    (values.len() >= FEWEST_SPEAKERS).then(|| aview1(values).to_owned())
}

/// Benjamini and Yekutieli's false discovery rate, since tests that share groups and phones can depend on each
/// other in either direction.
pub fn adjust_under_any_dependence(p_values: &[f64]) -> Vec<f64> {
    let tests = p_values.iter().filter(|p| p.is_finite()).count();
    let harmonic: f64 = (1..=tests).map(|rank| 1.0 / rank as f64).sum();
    adjust_for_false_discoveries(p_values).into_iter().map(|p| (p * harmonic).clamp(0.0, 1.0)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const FIRST: [f64; 4] = [1.0, 2.0, 4.0, 9.0];
    const SECOND: [f64; 4] = [0.5, 0.0, 3.0, 5.0];

    #[test]
    fn an_interval_leaves_out_zero_exactly_when_p_is_small() {
        for shift in 0..40 {
            let first = FIRST.map(|value| value + f64::from(shift) / 4.0);
            let found = [Difference::between([&first, &SECOND]), Difference::paired([&first, &SECOND])];
            for difference in found.into_iter().flatten().flat_map(|squares| [squares, squares.of_roots()]) {
                assert_eq!(difference.interval()[0] > 0.0, difference.p_value() < 0.05);
            }
        }
    }

    #[test]
    fn a_line_through_two_equal_groups_compares_them() {
        let line =
            Difference::along(&[[0.0; 4], [1.0; 4]].concat(), &[FIRST, SECOND].concat(), [0.0, 1.0]).unwrap();
        let groups = Difference::between([&FIRST, &SECOND]).unwrap();
        assert!((line.value() - groups.value()).abs() < 1e-12 && (line.error - groups.error).abs() < 1e-12);
        assert!(Difference::between([&FIRST[..2], &SECOND]).is_none());
    }
}
