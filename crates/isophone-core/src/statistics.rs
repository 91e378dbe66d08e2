//! Summaries of plain numbers.

use statrs::distribution::{Binomial, DiscreteCDF};
use statrs::statistics::{Data, Median};

/// The middle of the finite values, or NaN.
pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    Data::new(values.into_iter().filter(|value| value.is_finite()).collect::<Vec<_>>()).median()
}

/// The finite value that has about this share of the others below it, or NaN.
pub fn quantile(values: impl IntoIterator<Item = f64>, share: f64) -> f64 {
    let mut values: Vec<f64> = values.into_iter().filter(|value| value.is_finite()).collect();
    let Some(last) = values.len().checked_sub(1) else { return f64::NAN };
    *values.select_nth_unstable_by((share * last as f64).round() as usize, f64::total_cmp).1
}

/// The chance of at least `count` successes in `tries`, each with the chance `share`.
pub fn binomial_tail(count: usize, tries: usize, share: f64) -> f64 {
    let Some(fewer) = count.checked_sub(1) else { return 1.0 };
    Binomial::new(share, tries as u64).map_or(f64::NAN, |binomial| binomial.sf(fewer as u64))
}

/// Benjamini and Hochberg's adjustment over the values that are not NaN.
pub fn adjust_for_false_discoveries(p_values: &[f64]) -> Vec<f64> {
    let mut order: Vec<usize> = (0..p_values.len()).filter(|&index| !p_values[index].is_nan()).collect();
    order.sort_unstable_by(|&a, &b| p_values[a].total_cmp(&p_values[b]));
    let (mut adjusted, mut ceiling) = (p_values.to_vec(), 1.0f64);
    for (rank, &index) in order.iter().enumerate().rev() {
        ceiling = ceiling.min(p_values[index] * order.len() as f64 / (rank + 1) as f64);
        adjusted[index] = ceiling;
    }
    adjusted
}

#[cfg(test)]
mod tests {
    use super::median;

    #[test]
    fn the_adjustment_is_monotone_and_passes_over_missing_values() {
        let adjusted = super::adjust_for_false_discoveries(&[0.04, f64::NAN, 0.01, 0.03, 0.5]);
        let expected = [0.04 * 4.0 / 3.0, 0.04, 0.04 * 4.0 / 3.0, 0.5];
        assert!(adjusted[1].is_nan());
        assert!(
            [0, 2, 3, 4]
                .iter()
                .zip(expected)
                .all(|(&index, expected)| (adjusted[index] - expected).abs() < 1e-12)
        );
    }

    #[test]
    fn the_median_leaves_out_what_is_unknown() {
        assert_eq!(median([9.0, f64::NAN, 1.0, 2.0]), 2.0);
        assert_eq!(median([9.0, 4.0, 1.0, 2.0]), 3.0);
        assert!(median([f64::NAN]).is_nan());
    }
}
