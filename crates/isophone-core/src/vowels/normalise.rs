//! Formants with the size of the speaker's tract taken out.

use serde::{Deserialize, Serialize};
use statrs::statistics::Statistics;

/// The units of a vowel's formants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Scale {
    Hertz,
    /// Each formant's z-score among the speaker's tokens (Lobanov, 1971).
    Lobanov,
    /// Each formant's logarithm, less the speaker's mean logarithm of F1 and F2 (Nearey, 1978).
    Nearey,
}

/// One speaker's constants for F1, F2 and F3.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Normaliser {
    pub means: [f64; 3],
    pub deviations: [f64; 3],
    /// F3 is left out, so that telephone speech and tables that lack it are on the same scale.
    pub log_mean: f64,
}

impl Normaliser {
    /// From F1 to F3 of all of a speaker's tokens, in Hz, with NaN for those that are unknown.
    pub fn of(tokens: &[[f64; 3]]) -> Self {
        let known =
            |number: usize| tokens.iter().map(move |token| token[number]).filter(|hertz| hertz.is_finite());
        let log_mean = |number: usize| known(number).map(f64::ln).mean();
        Self {
            means: std::array::from_fn(|number| known(number).mean()),
            deviations: std::array::from_fn(|number| known(number).std_dev()),
            log_mean: (log_mean(0) + log_mean(1)) / 2.0,
        }
    }

    /// The first `N` formants on another scale.
    pub fn apply<const N: usize>(&self, scale: Scale, hertz: [f64; N]) -> [f64; N] {
        std::array::from_fn(|number| match scale {
            Scale::Hertz => hertz[number],
            Scale::Lobanov if self.deviations[number] == 0.0 => f64::NAN,
            Scale::Lobanov => (hertz[number] - self.means[number]) / self.deviations[number],
            Scale::Nearey => hertz[number].ln() - self.log_mean,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shorter_tract_changes_no_normalised_value() {
        let man = [[300.0, 2300.0, 3000.0], [700.0, 1100.0, f64::NAN], [350.0, 800.0, 2200.0]];
        let child = man.map(|token| token.map(|hertz| 1.4 * hertz));
        for scale in [Scale::Lobanov, Scale::Nearey] {
            let [first, second] = [man, child].map(|tokens| Normaliser::of(&tokens).apply(scale, tokens[0]));
            assert!((0..3).all(|number| (first[number] - second[number]).abs() < 1e-12));
        }
        let [_, _, f3] = Normaliser::of(&man).apply(Scale::Lobanov, man[0]);
        assert!((f3 - 0.5f64.sqrt()).abs() < 1e-12);
    }
}
