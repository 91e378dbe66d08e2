//! Edges between Gaussians of frames: for the paper's recipe, mixtures, word lists, and comparing speakers.
//!
//! The paper takes equation 2 between each phone's own Gaussian. A minute of speech is too little for
//! that: rare phones look far from everything. The corrected form shrinks each covariance toward the speaker's
//! pooled one, which keeps the invariance, subtracts what sampling alone would give, and takes the square
//! root. Tokens, not frames, count as the independent samples. `docs/methods/structure.md` has the formulas.

use ndarray::{Array1, Array2};
use serde::{Deserialize, Serialize};

use super::compare::{Edge, Sampling, Structure};
use super::error::StructureError;
use super::forms::{Packed, Spread, combine, forms, packed_length, unpack};
use super::gaussian::{Gaussian, Shapes, Terms};
use super::mixture;
use super::pairing::pairs;
use super::tokens::{PhoneSummary, Sample, Selection, Tokens};

/// The pooled covariance counts as this many of a phone's frames.
const PRIOR_FRAMES: f64 = 50.0;
/// The pooled covariance of token means counts as this many of a phone's tokens.
const PRIOR_TOKENS: f64 = 10.0;
/// In a word list, this share of the spread between phones stands in for the unseen spread between tokens.
const UNSEEN_SPREAD: f64 = 0.1;
/// The share by which full shrinkage shortens squared distances between phones of unlike shape.
const SHRINKAGE_LOSS: f64 = 0.75;
/// Shapes differ clearly once their mean squared difference, relative to the pooled one, passes this.
const CLEARLY_UNLIKE: f64 = 0.05;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Estimator {
    Corrected,
    Paper,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Recipe {
    pub method: Estimator,
    /// The most Gaussians for each phone. Above one, the [`Tokens`] must keep their frames.
    pub mixtures: usize,
}

impl Recipe {
    pub const DEFAULT: Self = Self { method: Estimator::Corrected, mixtures: 1 };
}

impl Structure {
    /// The structure of a speaker's frames. Edges that cannot be estimated are NaN.
    pub fn of(tokens: &Tokens, selection: Selection, recipe: Recipe) -> Self {
        gaussian_structure(tokens, selection, recipe).0
    }
}

/// Also gives the reason if no edge is known.
pub(super) fn gaussian_structure(
    tokens: &Tokens,
    selection: Selection,
    recipe: Recipe,
) -> (Structure, Option<StructureError>) {
    let phones = &tokens.summaries(selection);
    let sampling = match recipe.method {
        Estimator::Paper => Sampling::Ignored,
        _ if freedom(phones.iter().map(|phone| &phone.tokens)) < 2.0 * tokens.dimensions() as f64 => {
            Sampling::Unknown
        }
        _ => Sampling::Corrected,
    };
    let outcome = Pool::new(phones, sampling).map(|pool| pool.edges(tokens, selection, recipe.mixtures));
    let structure = Structure {
        phones: phones.iter().map(|phone| phone.name.to_owned()).collect(),
        tokens: phones.iter().map(|phone| phone.tokens.count as usize).collect(),
        edges: outcome
            .clone()
            .unwrap_or_else(|_| pairs(phones.len()).map(|_| plain(f64::NAN, 0.0)).collect()),
        sampling,
    };
    (structure, outcome.err())
}

fn plain(length: f64, scarcity: f64) -> Edge {
    Edge { length, cautious_length: length, scarcity }
}

fn freedom<'a>(samples: impl Iterator<Item = &'a Sample>) -> f64 {
    samples.map(|sample| sample.count - 1.0).sum()
}

fn total_scatter<'a>(samples: impl Iterator<Item = &'a Sample>, dimensions: usize) -> Packed {
    samples.fold(Array1::zeros(packed_length(dimensions)), |sum, sample| sum + &sample.scatter)
}

/// The first dimension in which `covariance` is no more than the rounding error of values like `mean`.
pub(super) fn constant_dimension(mean: &Array1<f64>, covariance: &Packed) -> Option<usize> {
    (0..mean.len()).find(|&index| covariance[packed_length(index + 1) - 1] <= (1e-12 * mean[index]).powi(2))
}

/// What a speaker's phones have in common.
struct Pool<'a> {
    phones: &'a [PhoneSummary<'a>],
    sampling: Sampling,
    dimensions: usize,
    prior_frames: f64,
    /// Of frames within a phone.
    frame_covariance: Packed,
    /// Of token means within a phone.
    token_covariance: Packed,
    token_freedom: f64,
    /// The share of a frame's variance that it has in common with the rest of its token.
    coherence: f64,
}

impl<'a> Pool<'a> {
    fn new(phones: &'a [PhoneSummary<'a>], sampling: Sampling) -> Result<Self, StructureError> {
        let [first, _, ..] = phones else { return Err(StructureError::OnePhone) };
        let dimensions = first.frames.mean.len();
        let (frames, tokens) =
            (phones.iter().map(|phone| &phone.frames), phones.iter().map(|phone| &phone.tokens));
        let token_freedom = freedom(tokens.clone());
        let token_covariance = total_scatter(tokens, dimensions) / token_freedom.max(1.0);
        let mut frame_covariance = total_scatter(frames.clone(), dimensions) / freedom(frames).max(1.0);
        if sampling == Sampling::Unknown {
            let means = Array2::from_shape_fn((phones.len(), dimensions), |(phone, index)| {
                phones[phone].frames.mean[index]
            });
            frame_covariance
                .scaled_add(UNSEEN_SPREAD / (phones.len() - 1) as f64, &Sample::of(means.view()).scatter);
        }
        if let Some(dimension) = constant_dimension(&first.frames.mean, &frame_covariance) {
            return Err(StructureError::Constant(dimension));
        }
        let relative = forms(&[()], dimensions, Spread::With, |(), problem| {
            combine(problem.metric, [(1.0, &frame_covariance)]);
            combine(problem.spread, [(1.0, &token_covariance)]);
        });
        if relative[0].trace.is_nan() {
            return Err(StructureError::Singular(dimensions));
        }
        let coherence = (relative[0].trace / dimensions as f64).min(1.0);
        let prior_frames = if sampling == Sampling::Ignored { 0.0 } else { PRIOR_FRAMES };
        Ok(Self {
            phones,
            sampling,
            dimensions,
            prior_frames,
            frame_covariance,
            token_covariance,
            token_freedom,
            coherence,
        })
    }

    fn edges(&self, tokens: &Tokens, selection: Selection, mixtures: usize) -> Vec<Edge> {
        let shape = |phone: &PhoneSummary| {
            let frames = &phone.frames;
            let covariance = (&frames.scatter + &self.frame_covariance * self.prior_frames)
                / (frames.count - 1.0 + self.prior_frames);
            let usable = frames.count + self.prior_frames > self.dimensions as f64
                && constant_dimension(&frames.mean, &covariance).is_none();
            (frames.mean.clone(), if usable { covariance } else { covariance * f64::NAN })
        };
        let shapes = Shapes::new(self.phones.iter().map(shape).collect());
        let mean_variance = |phone: &PhoneSummary| {
            let scale = phone.concentration / (phone.tokens.count - 1.0 + PRIOR_TOKENS);
            (&phone.tokens.scatter + &self.token_covariance * PRIOR_TOKENS) * scale
        };
        let corrected = self.sampling == Sampling::Corrected;
        let mean_variances: Option<Vec<Packed>> =
            corrected.then(|| self.phones.iter().map(mean_variance).collect());
        let terms = shapes.terms(mean_variances.as_deref());
        let mixed = (mixtures > 1).then(|| self.mixture_distances(&shapes, tokens, selection, mixtures));
        let unlikeness = if corrected { self.unlikeness() } else { 0.0 };

        let estimate = |(index, ((a, b), mut terms)): (usize, ((usize, usize), Terms))| {
            let (a, b) = (&self.phones[a], &self.phones[b]);
            let scarcity = 1.0 / a.tokens.count + 1.0 / b.tokens.count;
            let mixed = mixed.as_ref().and_then(|distances| distances[index]);
            terms.of_covariances = mixed.map_or(terms.of_covariances, |distance| distance - terms.of_means);
            match self.sampling {
                Sampling::Ignored => plain(terms.distance(), 0.0),
                Sampling::Unknown => plain(terms.distance().sqrt(), scarcity),
                Sampling::Corrected => self.corrected(&terms, [a, b], unlikeness, scarcity),
            }
        };
        pairs(self.phones.len()).zip(terms).enumerate().map(estimate).collect()
    }

    fn mixture_distances(
        &self,
        shapes: &Shapes,
        tokens: &Tokens,
        selection: Selection,
        most: usize,
    ) -> Vec<Option<f64>> {
        let describe =
            |(phone, (mean, covariance)): (&PhoneSummary, &(Array1<f64>, Packed))| mixture::Phone {
                gaussian: Gaussian { mean: mean.clone(), covariance: unpack(covariance, self.dimensions) },
                frames: tokens.frames_of(phone.name, selection),
                tokens: phone.tokens.count as usize,
                prior_frames: self.prior_frames,
            };
        mixture::distances(self.phones.iter().zip(&shapes.members).map(describe).collect(), most)
    }

    /// The weight of a phone's own covariance against the pooled one.
    fn own_weight(&self, phone: &PhoneSummary) -> f64 {
        (phone.frames.count - 1.0) / (phone.frames.count - 1.0 + self.prior_frames)
    }

    /// The sampling variance of each entry of a phone's own covariance, relative to the pooled one.
    fn covariance_noise(&self, phone: &PhoneSummary) -> f64 {
        let shared = self.coherence.powi(2);
        phone.concentration * shared + (1.0 - shared) / phone.frames.count
    }

    /// From 0 to 1: how surely the phones differ in shape, and so how much shrinkage hides.
    fn unlikeness(&self) -> f64 {
        let size = self.dimensions as f64;
        let repeated: Vec<_> = self.phones.iter().filter(|phone| phone.tokens.count > 1.0).collect();
        let relative = forms(&repeated, self.dimensions, Spread::With, |phone, problem| {
            let freedom =
                phone.frames.count * (1.0 - phone.concentration * self.coherence) - (1.0 - self.coherence);
            combine(problem.metric, [(1.0, &self.frame_covariance)]);
            combine(problem.spread, [(1.0 / freedom, &phone.frames.scatter)]);
        });
        let (mut excess, mut weight) = (0.0, 1e-9);
        for (phone, forms) in repeated.iter().zip(relative) {
            let noise = self.covariance_noise(phone) / (1.0 - phone.concentration);
            let outside_pool = 1.0 - (phone.tokens.count - 1.0) / self.token_freedom;
            let difference = (forms.square_trace - 2.0 * forms.trace) / size + 1.0;
            excess += difference / noise - outside_pool * (size + 1.0);
            weight += outside_pool / noise;
        }
        let difference = (excess / weight).max(0.0);
        difference / (difference + CLEARLY_UNLIKE)
    }

    fn corrected(&self, terms: &Terms, pair: [&PhoneSummary; 2], unlikeness: f64, scarcity: f64) -> Edge {
        let size = self.dimensions as f64;
        let noise = |phone| {
            self.own_weight(phone).powi(2) * (1.0 - phone.concentration) * self.covariance_noise(phone)
        };
        let own_noise = (noise(pair[0]) + noise(pair[1])) / 4.0;
        let borrowed = 1.0 - ((self.own_weight(pair[0]) + self.own_weight(pair[1])) / 2.0).powi(2);
        let metric_noise = own_noise + borrowed / self.token_freedom;

        let of_means = (terms.of_means - terms.forms.trace / 8.0) / (1.0 + (size + 1.0) * metric_noise);
        let of_covariances = terms.of_covariances - size * (size + 1.0) * own_noise / 4.0;
        let cautious = (of_means + of_covariances).clamp(0.0, f64::INFINITY);
        // A factor, not a term, so that a merger still reads zero.
        let gain = 1.0 + SHRINKAGE_LOSS * unlikeness * borrowed * (size / 12.0).sqrt().sqrt();
        Edge { length: (gain * cautious).sqrt(), cautious_length: cautious.sqrt(), scarcity }
    }
}
