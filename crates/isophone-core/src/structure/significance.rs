//! Whether two phones' means differ by more than chance.
//!
//! Frames of a token, and tokens of a word, are not independent, so the test takes one mean for each word
//! where it can. The statistic is a regularised Pillai trace. Its mean and variance over all relabellings
//! are known in closed form, and the beta distribution with those moments gives the p-value.

use statrs::function::beta::checked_beta_reg;

use super::edges::{freedom, total_scatter};
use super::forms::{Forms, Spread, combine, forms};
use super::pairing::pairs;
use super::tokens::Sample;

const FEWEST_WORDS: f64 = 3.0;
/// The other phones' covariance counts as this many of the pair's means.
const PRIOR_MEANS: f64 = 20.0;

/// The p-value of each pair, or NaN. `tokens` and `words` hold each phone's means at those two levels.
pub(super) fn p_values(tokens: &[&Sample], words: &[&Sample], dimensions: usize) -> Vec<f64> {
    let levels = [tokens, words].map(|samples| {
        let all = samples.iter().copied();
        (samples, total_scatter(all.clone(), dimensions), freedom(all))
    });
    let chosen = |&(a, b): &(usize, usize)| {
        let (samples, scatter, freedom) =
            &levels[usize::from(words[a].count.min(words[b].count) >= FEWEST_WORDS)];
        let other_freedom = freedom - (samples[a].count + samples[b].count - 2.0);
        let prior = if other_freedom >= 2.0 * dimensions as f64 { PRIOR_MEANS / other_freedom } else { 0.0 };
        (samples[a], samples[b], scatter, prior)
    };
    let pairs: Vec<_> = pairs(tokens.len()).collect();
    let results = forms(&pairs, dimensions, Spread::With, |pair, problem| {
        let (a, b, all, prior) = chosen(pair);
        combine(problem.vector, [(1.0, &a.mean), (-1.0, &b.mean)]);
        combine(problem.spread, [(1.0, &a.scatter), (1.0, &b.scatter)]);
        combine(problem.metric, [(1.0 - prior, &a.scatter), (1.0 - prior, &b.scatter), (prior, all)]);
        let mut entries = problem.spread.iter_mut().zip(problem.metric.iter_mut());
        for (row, &left) in problem.vector.iter().enumerate() {
            for (right, (spread, metric)) in problem.vector[..=row].iter().zip(&mut entries) {
                let between = left * right * a.count * b.count / (a.count + b.count);
                (*spread, *metric) = (*spread + between, *metric + between);
            }
        }
    });
    let p_value = |(pair, forms): (&(usize, usize), &Forms)| {
        let (a, b, ..) = chosen(pair);
        if a.count.min(b.count) < 2.0 { f64::NAN } else { tail(forms, a.count, b.count) }
    };
    pairs.iter().zip(&results).map(p_value).collect()
}

fn tail(forms: &Forms, count_a: f64, count_b: f64) -> f64 {
    let freedom = count_a + count_b - 1.0;
    let statistic = forms.length / (1.0 / count_a + 1.0 / count_b);
    let mean = forms.trace / freedom;
    let variance =
        2.0 * (freedom * forms.square_trace - forms.trace.powi(2)) / (freedom.powi(2) * (freedom + 2.0));
    // With as many dimensions as means, every relabelling separates them perfectly.
    if statistic.is_nan() || variance <= 1e-12 * mean.powi(2) {
        return f64::NAN;
    }
    let precision = mean * (1.0 - mean) / variance - 1.0;
    checked_beta_reg((1.0 - mean) * precision, mean * precision, (1.0 - statistic).clamp(0.0, 1.0))
        .unwrap_or(f64::NAN)
}

/// Benjamini and Hochberg's adjustment over the values that are not NaN.
pub(super) fn adjust(p_values: &[f64]) -> Vec<f64> {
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
    #[test]
    fn the_adjustment_is_monotone_and_passes_over_missing_values() {
        let adjusted = super::adjust(&[0.04, f64::NAN, 0.01, 0.03, 0.5]);
        let expected = [0.04 * 4.0 / 3.0, 0.04, 0.04 * 4.0 / 3.0, 0.5];
        assert!(adjusted[1].is_nan());
        assert!(
            [0, 2, 3, 4]
                .iter()
                .zip(expected)
                .all(|(&index, expected)| (adjusted[index] - expected).abs() < 1e-12)
        );
    }
}
