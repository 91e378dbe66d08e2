//! The field's usual scores of overlap, on token means and with no correction.

use super::edges::constant_dimension;
use super::forms::{Forms, Spread, combine, forms};
use super::gaussian::Shapes;
use super::tokens::Sample;

/// NaN where a covariance is singular.
pub(super) struct Scores {
    pub bhattacharyya: f64,
    pub pillai: f64,
    pub pillai_chance: f64,
}

pub(super) fn scores(phones: &[Sample], pairs: &[(usize, usize)]) -> Vec<Scores> {
    let dimensions = phones.first().map_or(1, |phone| phone.mean.len());
    let both =
        raw_bhattacharyya(phones, pairs, dimensions).into_iter().zip(pillai(phones, pairs, dimensions));
    let scores = |((bhattacharyya, pillai), &(a, b)): ((f64, f64), &(usize, usize))| {
        let chance = dimensions as f64 / (phones[a].count + phones[b].count - 1.0);
        Scores { bhattacharyya, pillai, pillai_chance: if pillai.is_nan() { f64::NAN } else { chance } }
    };
    both.zip(pairs).map(scores).collect()
}

fn raw_bhattacharyya(phones: &[Sample], pairs: &[(usize, usize)], dimensions: usize) -> Vec<f64> {
    let shape = |phone: &Sample| {
        let usable =
            phone.count > dimensions as f64 && constant_dimension(&phone.mean, &phone.scatter).is_none();
        (phone.mean.clone(), &phone.scatter * if usable { 1.0 / (phone.count - 1.0) } else { f64::NAN })
    };
    Shapes::new(phones.iter().map(shape).collect())
        .terms_of(pairs, None)
        .iter()
        .map(|terms| terms.distance())
        .collect()
}

/// With two groups, Pillai's trace is `r / (1 + r)`, where `r` is the one eigenvalue of between over within.
fn pillai(phones: &[Sample], pairs: &[(usize, usize)], dimensions: usize) -> Vec<f64> {
    let constant: Vec<_> =
        phones.iter().map(|phone| constant_dimension(&phone.mean, &phone.scatter)).collect();
    let results = forms(pairs, dimensions, Spread::Without, |&(a, b), problem| {
        combine(problem.metric, [(1.0, &phones[a].scatter), (1.0, &phones[b].scatter)]);
        combine(problem.vector, [(1.0, &phones[a].mean), (-1.0, &phones[b].mean)]);
    });
    let trace = |(&(a, b), forms): (&(usize, usize), &Forms)| {
        let ratio = forms.length / (1.0 / phones[a].count + 1.0 / phones[b].count);
        let degenerate = constant[a].is_some() && constant[a] == constant[b];
        if degenerate || phones[a].count + phones[b].count - 2.0 < dimensions as f64 {
            f64::NAN
        } else {
            ratio / (1.0 + ratio)
        }
    };
    pairs.iter().zip(&results).map(trace).collect()
}
