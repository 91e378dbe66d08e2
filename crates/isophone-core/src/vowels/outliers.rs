//! Tokens that lie far from the others of their vowel.

use super::Position;
use crate::statistics::median;

const FEWEST_TOKENS: usize = 4;
/// In robust standard deviations of the logarithms, over F1 and F2 together.
const FARTHEST: f64 = 4.0;
/// The median absolute deviation of a standard normal variable.
const NORMAL_DEVIATION: f64 = 0.6745;
/// A few tokens can agree closely by chance, so F1 and F2 are taken to vary by at least this share.
const LEAST_SPREAD: [f64; 2] = [0.08, 0.06];

/// Whether each of one vowel's tokens, in Hz, is far from their median.
pub fn outliers(tokens: &[Position]) -> Vec<bool> {
    let [f1, f2] = [0, 1].map(|number| {
        let logs: Vec<f64> = tokens.iter().map(|token| token[number].ln()).collect();
        let centre = median(logs.iter().copied());
        let spread = median(logs.iter().map(|log| (log - centre).abs())) / NORMAL_DEVIATION;
        logs.iter().map(|log| (log - centre) / spread.max(LEAST_SPREAD[number])).collect::<Vec<_>>()
    });
    f1.iter().zip(f2).map(|(f1, f2)| tokens.len() >= FEWEST_TOKENS && f1.hypot(f2) > FARTHEST).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_token_with_a_lost_formant_stands_out() {
        let tokens = [[300.0, 2300.0], [330.0, 2200.0], [310.0, 1100.0], [280.0, 2400.0], [350.0, 2100.0]];
        assert_eq!(super::outliers(&tokens), [false, false, true, false, false]);
        assert_eq!(super::outliers(&tokens[..3]), [false; 3]);
    }
}
