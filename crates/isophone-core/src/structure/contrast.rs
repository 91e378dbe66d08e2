//! Everything that is reported about a pair of phones.

use serde::{Deserialize, Serialize};

use super::compare::{Sampling, Structure};
use super::edges::{Fitted, Recipe, StructureError, constant_dimension, fit};
use super::forms::{Spread, combine, forms};
use super::gaussian::Shapes;
use super::pairing::pairs;
use super::significance;
use super::tokens::{Sample, Selection, Tokens};

/// What stands beside one edge. A value that cannot be estimated is NaN.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Contrast {
    /// The ends of the edge's 95% interval.
    pub low: f64,
    pub high: f64,
    pub p_value: f64,
    /// Adjusted for the speaker's other pairs.
    pub p_adjusted: f64,
    /// Between Gaussians of token means, uncorrected, as the field reports it.
    pub bhattacharyya: f64,
    /// On token means, as R's `manova` gives it.
    pub pillai: f64,
}

impl Structure {
    /// The structure of all of a speaker's tokens, a contrast for each edge, and the reason if no edge is known.
    pub fn with_contrasts(tokens: &Tokens, recipe: Recipe) -> (Self, Vec<Contrast>, Option<StructureError>) {
        let phones = tokens.summaries(Selection::All);
        let fitted = fit(tokens, &phones, Selection::All, recipe);
        let (means, dimensions): (Vec<&Sample>, _) =
            (phones.iter().map(|phone| &phone.tokens).collect(), tokens.dimensions());
        let p_values = match fitted.structure.sampling == Sampling::Corrected && fitted.failure.is_none() {
            true => {
                significance::p_values(&means, &tokens.word_samples().iter().collect::<Vec<_>>(), dimensions)
            }
            false => vec![f64::NAN; fitted.intervals.len()],
        };
        let (bhattacharyya, pillai) = (raw_bhattacharyya(&means, dimensions), pillai(&means, dimensions));
        let Fitted { mut structure, intervals, failure } = fitted;
        let reported = structure.retain(|phone| tokens.is_reported(phone));
        let adjusted = significance::adjust(&reported.iter().map(|&pair| p_values[pair]).collect::<Vec<_>>());
        let contrast = |(&pair, p_adjusted): (&usize, f64)| Contrast {
            low: intervals[pair].0,
            high: intervals[pair].1,
            p_value: p_values[pair],
            p_adjusted,
            bhattacharyya: bhattacharyya[pair],
            pillai: pillai[pair],
        };
        let failure = failure.or(reported.is_empty().then_some(StructureError::OnePhone));
        (structure, reported.iter().zip(adjusted).map(contrast).collect(), failure)
    }
}

fn raw_bhattacharyya(phones: &[&Sample], dimensions: usize) -> Vec<f64> {
    let shape = |phone: &&Sample| {
        let usable =
            phone.count > dimensions as f64 && constant_dimension(&phone.mean, &phone.scatter).is_none();
        (phone.mean.clone(), &phone.scatter * if usable { 1.0 / (phone.count - 1.0) } else { f64::NAN })
    };
    Shapes::new(phones.iter().map(shape).collect()).terms(None).iter().map(|terms| terms.distance()).collect()
}

/// With two groups, Pillai's trace is `r / (1 + r)`, where `r` is the one eigenvalue of between over within.
fn pillai(phones: &[&Sample], dimensions: usize) -> Vec<f64> {
    let constant: Vec<_> =
        phones.iter().map(|phone| constant_dimension(&phone.mean, &phone.scatter)).collect();
    let pairs: Vec<_> = pairs(phones.len()).collect();
    let results = forms(&pairs, dimensions, Spread::Without, |&(a, b), problem| {
        combine(problem.metric, [(1.0, &phones[a].scatter), (1.0, &phones[b].scatter)]);
        combine(problem.vector, [(1.0, &phones[a].mean), (-1.0, &phones[b].mean)]);
    });
    let trace = |(&(a, b), forms): (&(usize, usize), &super::forms::Forms)| {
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
