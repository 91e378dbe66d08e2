//! One speaker's model: a regression for their vowels and one for their consonants.

use std::collections::HashMap;

use ndarray::{Array1, Array2, ArrayView1, Axis};

use super::columns::{FREEDOM_PER_DIMENSION, Measured, Whitened, whitened};
use super::estimate::Gap;
use super::regression::{Regression, Row};
use crate::linalg::{cholesky, matmul, solve_lower};

/// A category's own spread is blended with this many tokens' worth of the usual one.
const PRIOR_TOKENS: f64 = 10.0;
/// Two samples of one phone differ in their neighbours' shares by this much, times one over their tokens.
const CHANCE_MISMATCH: f64 = 1.8;
/// A neighbour does not move every phone alike. The variance of the difference, against that of the common effect.
const INTERACTION: f64 = 1.7;
const LARGEST_INTERACTION: f64 = 0.2;
/// Beyond this the tokens are few or all beside one phone, and the common effects' own uncertainty takes over.
const LARGEST_MISMATCH: f64 = 0.4;
/// Neighbours change a duration this many times as much as the average measure.
const DURATION_CONTEXT: f64 = 4.0;
/// Further neighbours share one effect, which bounds the size of the normal equations.
const MOST_NEIGHBOURS: usize = 120;

/// What is known of a token besides its sound. Unknown text is empty.
#[derive(Clone, Copy)]
pub(in crate::structure) struct Labels<'a> {
    pub category: usize,
    /// The same for all tokens of a category.
    pub is_consonant: bool,
    pub previous: &'a str,
    pub next: &'a str,
    pub word: &'a str,
}

pub(in crate::structure) struct Model {
    /// Each category's class and its place in it, if it has tokens.
    places: Vec<Option<(usize, usize)>>,
    classes: Vec<Class>,
}

/// The vowels, or the consonants.
struct Class {
    is_consonant: bool,
    regression: Regression,
    counts: Vec<f64>,
    /// For comparing its categories with each other, and with those of the other class.
    metrics: [Metric; 2],
}

struct Metric {
    /// The categories' coefficients, in axes where the covariance is one.
    positions: Array2<f64>,
    /// Their log durations in standard deviations, if durations are among the measures.
    durations: Option<Array1<f64>>,
    /// The mean variance of each category's tokens in those axes.
    scales: Vec<f64>,
    freedom: f64,
}

impl Model {
    /// `None` if the tokens have no covariance. The first `optional` dimensions need not vary.
    pub fn fit(labels: &[Labels], tokens: &[Measured], optional: usize) -> Option<Self> {
        let categories: Vec<usize> = labels.iter().map(|token| token.category).collect();
        let last = categories.iter().max()?;
        let Whitened { values, floor, duration } = whitened(tokens, &categories, optional)?;
        let (mut places, mut fits) = (vec![None; last + 1], Vec::new());
        for is_consonant in [false, true] {
            let members: Vec<usize> =
                (0..labels.len()).filter(|&token| labels[token].is_consonant == is_consonant).collect();
            if members.is_empty() {
                continue;
            }
            let mut counts = Vec::new();
            let place = |category: usize| {
                let (_, place) = *places[category].get_or_insert((fits.len(), counts.len()));
                counts.resize(counts.len().max(place + 1), 0.0);
                counts[place] += 1.0;
                place
            };
            let rows = rows(members.iter().map(|&token| &labels[token]), place);
            let mut regression = Regression::fit(&rows, values.select(Axis(0), &members).view())?;
            regression.scatter.scaled_add(freedom(&counts), &floor);
            fits.push((regression, counts, is_consonant));
        }
        let all_scatter = fits.iter().fold(Array2::zeros(floor.dim()), |sum, (fit, ..)| sum + &fit.scatter);
        let all_freedom: f64 = fits.iter().map(|(_, counts, _)| freedom(counts)).sum();
        let class = |(regression, counts, is_consonant): (Regression, Vec<f64>, bool)| {
            let others = all_freedom - freedom(&counts);
            let metric = |lent: f64| {
                let borrowed = (&all_scatter - &regression.scatter) * (lent / others.max(1.0));
                Metric::new(&regression, &counts, borrowed, lent, duration.as_ref())
            };
            let metrics =
                [metric(others.min((FREEDOM_PER_DIMENSION * floor.nrows()) as f64))?, metric(others)?];
            Some(Class { is_consonant, regression, counts, metrics })
        };
        Some(Self { places, classes: fits.into_iter().map(class).collect::<Option<_>>()? })
    }

    /// `None` if either category has no token.
    pub fn gap(&self, a: usize, b: usize) -> Option<Gap> {
        let ((class_a, a), (class_b, b)) = ((*self.places.get(a)?)?, (*self.places.get(b)?)?);
        let is_mixed = class_a != class_b;
        let (first, second) = (&self.classes[class_a], &self.classes[class_b]);
        let [metric_a, metric_b] = [first, second].map(|class| &class.metrics[usize::from(is_mixed)]);
        let shared = if is_mixed { 0.0 } else { first.regression.covariance[[a, b]] };
        let noise = (first.regression.covariance[[a, a]] - shared) * metric_a.scales[a]
            + (second.regression.covariance[[b, b]] - shared) * metric_b.scales[b];
        let dimensions = metric_a.positions.ncols() as f64;
        Some(Gap {
            length: squared_distance(metric_a.positions.row(a), metric_b.positions.row(b)),
            noise,
            context: if is_mixed { 0.0 } else { dimensions * first.unmatched_context(a, b) },
            context_may_be_contrast: first.is_consonant,
            is_in_context: first.regression.neighbour_variance > 0.0,
            dimensions,
            freedom: metric_a.freedom,
        })
    }

    /// The same in duration alone. `None` also if durations are not known.
    pub fn duration_gap(&self, a: usize, b: usize) -> Option<Gap> {
        let whole = self.gap(a, b)?;
        let [a, b] = [self.places[a]?, self.places[b]?];
        let duration = |(class, place): (usize, usize)| {
            Some(self.classes[class].metrics[usize::from(a.0 != b.0)].durations.as_ref()?[place])
        };
        let context = DURATION_CONTEXT * whole.context / whole.dimensions;
        Some(Gap {
            length: (duration(a)? - duration(b)?).powi(2),
            noise: whole.noise + context,
            context: 0.0,
            dimensions: 1.0,
            ..whole
        })
    }
}

impl Class {
    /// The variance that two categories' unlike neighbours leave in their difference, after the common effects.
    fn unmatched_context(&self, a: usize, b: usize) -> f64 {
        let Regression { shares, neighbour_variance, .. } = &self.regression;
        let chance = CHANCE_MISMATCH * (1.0 / self.counts[a] + 1.0 / self.counts[b]);
        let mismatch = (squared_distance(shares.row(a), shares.row(b)) - chance).clamp(0.0, LARGEST_MISMATCH);
        (INTERACTION * neighbour_variance).min(LARGEST_INTERACTION) * mismatch
    }
}

impl Metric {
    /// The metric of a class's scatter together with `borrowed`, which has `lent` degrees of freedom.
    fn new(
        regression: &Regression,
        counts: &[f64],
        borrowed: Array2<f64>,
        lent: f64,
        duration: Option<&Array1<f64>>,
    ) -> Option<Self> {
        let (own, size) = (freedom(counts), borrowed.nrows());
        let covariance = (borrowed + &regression.scatter) / (own + lent);
        let whitening = solve_lower(cholesky(covariance.view())?.view(), Array2::eye(size).view());
        let total: f64 = regression.spreads.iter().sum();
        let scales = if total > 1e-9 {
            let usual = (matmul(whitening.view(), regression.scatter.view()) * &whitening).sum()
                / (size as f64 * own);
            let scale = |(spread, count): (&f64, &f64)| {
                usual * (spread * own / total + PRIOR_TOKENS) / (count - 1.0 + PRIOR_TOKENS)
            };
            regression.spreads.iter().zip(counts).map(scale).collect()
        } else {
            vec![1.0; counts.len()]
        };
        Some(Self {
            positions: matmul(regression.coefficients.view(), whitening.t()),
            durations: duration.map(|weights| {
                regression.coefficients.dot(weights) / covariance.dot(weights).dot(weights).sqrt()
            }),
            scales,
            freedom: own + lent,
        })
    }
}

/// Numbers the tokens' neighbours and words. A token of no known word is a word of its own.
fn rows<'a>(tokens: impl Iterator<Item = &'a Labels<'a>>, mut place: impl FnMut(usize) -> usize) -> Vec<Row> {
    let (mut sides, mut words) = ([HashMap::new(), HashMap::new()], HashMap::new());
    // The first effect on each side is for a pause, or a neighbour that is not known.
    let (mut neighbour_count, mut word_count) = (2, 0);
    let take = |count: &mut usize| std::mem::replace(count, *count + 1);
    let row = |token: &'a Labels<'a>| {
        let neighbours = [(0, token.previous), (1, token.next)].map(|(side, label)| match label {
            "" => side,
            _ => *sides[side].entry(label).or_insert_with(|| {
                if neighbour_count < 2 * MOST_NEIGHBOURS { take(&mut neighbour_count) } else { side }
            }),
        });
        let word = match token.word {
            "" => take(&mut word_count),
            word => *words.entry((token.category, word)).or_insert_with(|| take(&mut word_count)),
        };
        Row { category: place(token.category), neighbours, word }
    };
    tokens.map(row).collect()
}

fn freedom(counts: &[f64]) -> f64 {
    counts.iter().map(|count| count - 1.0).sum()
}

fn squared_distance(a: ArrayView1<f64>, b: ArrayView1<f64>) -> f64 {
    ndarray::Zip::from(a).and(b).fold(0.0, |sum, a, b| sum + (a - b) * (a - b))
}
