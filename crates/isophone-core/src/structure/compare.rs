//! Structures, and the distance between two of them (Minematsu's equation 4).
//!
//! The paper's distance grows as speech gets scarce. The default weighs each edge by its tokens and takes
//! out the part of the difference that sampling explains, and most of any difference in overall size.

use std::collections::BTreeSet;

use ndarray::Array2;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::pairing::{pair_index, pairs, square};
use crate::simd;

/// Keeps a few very frequent phones from taking all the weight.
const LEAST_SCARCITY: f64 = 0.1;
/// The sampling variance of an edge, for each unit of scarcity.
const NOISE_PER_SCARCITY: f64 = 0.32;
/// The share left out of a difference that all edges have in common. It follows speaking style, noise and
/// the aligner as much as accent.
const LEVEL_DISCOUNT: f64 = 0.84;
/// Speakers are compared in square tiles, whose edges are laid out once and stay in the cache.
const TILE: usize = 24;
const LANES: usize = 4;

/// How a structure treats the chance differences between samples.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Sampling {
    /// They are taken out.
    Corrected,
    /// Too few phones are repeated to tell, as in a word list.
    Unknown,
    /// The paper's recipe.
    Ignored,
}

/// Lengths are NaN where they cannot be estimated.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Edge {
    pub length: f64,
    /// A steadier length, on which speakers are compared: between Gaussians of frames, before what
    /// shrinkage took is given back.
    pub cautious_length: f64,
    /// The sum of one over each phone's tokens.
    pub scarcity: f64,
}

/// The distances between a speaker's phones.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Structure {
    /// In sorted order.
    pub phones: Vec<String>,
    pub tokens: Vec<usize>,
    /// One for each of the phones' [`pairs`].
    pub edges: Vec<Edge>,
    pub sampling: Sampling,
}

/// Values are NaN where too few edges are shared.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Comparison {
    pub distance: f64,
    pub correlation: f64,
    /// Of the first structure's edges on the second's. Below 1, the first has weaker contrasts.
    pub slope: f64,
    pub shared_phones: usize,
}

impl Structure {
    /// The edge lengths, phones × phones.
    pub fn matrix(&self) -> Array2<f64> {
        square(self.phones.len(), self.edges.iter().map(|edge| edge.length))
    }

    pub fn compare(&self, other: &Self) -> Comparison {
        let inventory = inventory([self, other]);
        Dense::new(self, &inventory).compare(&Dense::new(other, &inventory))
    }

    /// A group's structure: the weighted mean of each edge over the members that have it.
    pub fn mean(members: &[&Self]) -> Self {
        let phones = inventory(members.iter().copied());
        let mut tokens = vec![0usize; phones.len()];
        let mut sums: Vec<[f64; 4]> = vec![[0.0; 4]; pairs(phones.len()).count()];
        for member in members {
            let places = member.places_in(&phones);
            places.iter().zip(&member.tokens).for_each(|(&place, count)| tokens[place] += count);
            for (index, edge) in member.known_edges(&places, phones.len()) {
                let weight = 1.0 / (edge.scarcity + LEAST_SCARCITY);
                let terms =
                    [weight, weight * edge.length, weight * edge.cautious_length, 1.0 / edge.scarcity];
                let sums: &mut [f64; 4] = &mut sums[index];
                sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
            }
        }
        let edge = |[weight, length, cautious, plenty]: [f64; 4]| Edge {
            length: length / weight,
            cautious_length: cautious / weight,
            scarcity: 1.0 / plenty,
        };
        Self {
            phones: phones.into_iter().map(str::to_owned).collect(),
            tokens,
            edges: sums.into_iter().map(edge).collect(),
            sampling: members.first().map_or(Sampling::Unknown, |member| member.sampling),
        }
    }

    /// The part that joins those of `phones` that it has.
    pub(super) fn restricted_to(&self, phones: &[&str]) -> Self {
        let kept: Vec<usize> = phones
            .iter()
            .flat_map(|phone| self.phones.binary_search_by(|own| own.as_str().cmp(phone)))
            .collect();
        let edge = |(a, b): (usize, usize)| self.edges[pair_index(self.phones.len(), kept[a], kept[b])];
        Self {
            phones: kept.iter().map(|&phone| self.phones[phone].clone()).collect(),
            tokens: kept.iter().map(|&phone| self.tokens[phone]).collect(),
            edges: pairs(kept.len()).map(edge).collect(),
            sampling: self.sampling,
        }
    }

    fn places_in(&self, inventory: &[&str]) -> Vec<usize> {
        self.phones.iter().map(|phone| inventory.partition_point(|other| *other < phone.as_str())).collect()
    }

    /// The edges that have a length, each with its index among the pairs of a larger inventory.
    fn known_edges(&self, places: &[usize], count: usize) -> impl Iterator<Item = (usize, &Edge)> {
        let known = pairs(places.len()).zip(&self.edges).filter(|(_, edge)| edge.length.is_finite());
        known.map(move |((a, b), edge)| (pair_index(count, places[a], places[b]), edge))
    }
}

/// Compares each of the [`pairs`] of `structures` for which `wanted` holds, and hands over the results.
pub fn compare_pairs(
    structures: &[&Structure],
    wanted: impl Fn(usize, usize) -> bool + Sync,
    mut take: impl FnMut(usize, usize, Comparison),
) {
    let tile_from = |start: usize| start..(start + TILE).min(structures.len());
    for rows in (0..structures.len()).step_by(TILE).map(tile_from) {
        let compare_tile = |start: usize| {
            let all = rows.clone().flat_map(|a| tile_from(start).map(move |b| (a, b)));
            let chosen: Vec<(usize, usize)> = all.filter(|&(a, b)| a < b && wanted(a, b)).collect();
            if chosen.is_empty() {
                return Vec::new();
            }
            let members = || rows.clone().chain(tile_from(start)).map(|index| structures[index]);
            let inventory = inventory(members());
            let dense: Vec<Dense> = members().map(|structure| Dense::new(structure, &inventory)).collect();
            let compare = |(a, b): (usize, usize)| {
                (a, b, dense[a - rows.start].compare(&dense[rows.len() + b - start]))
            };
            chosen.into_iter().map(compare).collect()
        };
        let tiles: Vec<_> =
            (rows.start..structures.len()).into_par_iter().step_by(TILE).map(compare_tile).collect();
        tiles.into_iter().flatten().for_each(|(a, b, comparison)| take(a, b, comparison));
    }
}

fn inventory<'a>(structures: impl IntoIterator<Item = &'a Structure>) -> Vec<&'a str> {
    let mut phones = BTreeSet::new();
    structures.into_iter().for_each(|structure| phones.extend(structure.phones.iter().map(String::as_str)));
    phones.into_iter().collect()
}

/// A structure spread over a shared inventory. A missing edge is infinitely scarce, and so has no weight.
struct Dense {
    lengths: Vec<f64>,
    scarcities: Vec<f64>,
    noises: Vec<f64>,
    has_phone: Vec<bool>,
    sampling: Sampling,
}

impl Dense {
    fn new(structure: &Structure, inventory: &[&str]) -> Self {
        let size = (inventory.len() * inventory.len().saturating_sub(1) / 2).next_multiple_of(LANES);
        let mut dense = Self {
            lengths: vec![0.0; size],
            scarcities: vec![f64::INFINITY; size],
            noises: vec![0.0; size],
            has_phone: vec![false; inventory.len()],
            sampling: structure.sampling,
        };
        let places = structure.places_in(inventory);
        let noise = if structure.sampling == Sampling::Corrected { NOISE_PER_SCARCITY } else { 0.0 };
        for (index, edge) in structure.known_edges(&places, inventory.len()) {
            dense.lengths[index] = edge.cautious_length;
            dense.scarcities[index] = edge.scarcity + LEAST_SCARCITY;
            dense.noises[index] = noise * edge.scarcity;
        }
        for ((a, b), _) in
            pairs(places.len()).zip(&structure.edges).filter(|(_, edge)| edge.length.is_finite())
        {
            (dense.has_phone[places[a]], dense.has_phone[places[b]]) = (true, true);
        }
        dense
    }

    fn compare(&self, other: &Self) -> Comparison {
        let [weight, noise, first, gap, first_square, gap_square, product] = simd::vectorised(
            #[inline(always)]
            || self.weighted_sums(other),
        );
        let shared_phones = self.has_phone.iter().zip(&other.has_phone).filter(|(a, b)| **a && **b).count();
        let distance = match self.sampling {
            _ if weight == 0.0 => f64::NAN,
            Sampling::Ignored => (2.0 * LEAST_SCARCITY * gap_square).sqrt() / shared_phones as f64,
            _ => {
                // With two phones there is no shape, and the one edge is all there is to compare.
                let discount = LEVEL_DISCOUNT * (1.0 - 2.0 / shared_phones as f64);
                less_noise((gap_square - discount * gap * gap / weight) / weight, noise / weight).sqrt()
            }
        };
        // The second length is the first less the gap; summing gaps keeps near copies exact.
        let first_variance = first_square - first * first / weight;
        let with_gap = product - first * gap / weight;
        let covariance = first_variance - with_gap;
        let second_variance = covariance - with_gap + gap_square - gap * gap / weight;
        let varied = shared_phones > 2 && first_variance.min(second_variance) > 1e-12 * first_square;
        let covariance = if varied { covariance } else { f64::NAN };
        let correlation = (covariance / (first_variance * second_variance).sqrt()).clamp(-1.0, 1.0);
        Comparison { distance, correlation, slope: covariance / second_variance, shared_phones }
    }

    #[inline(always)]
    fn weighted_sums(&self, other: &Self) -> [f64; 7] {
        let columns =
            [&self.lengths, &self.scarcities, &self.noises, &other.lengths, &other.scarcities, &other.noises];
        let [lengths, scarcities, noises, other_lengths, other_scarcities, other_noises] =
            columns.map(|column| column[..self.lengths.len()].as_chunks::<LANES>().0);
        let mut sums = [[0.0f64; LANES]; 7];
        for group in 0..lengths.len() {
            for lane in 0..LANES {
                let weight = 1.0 / (scarcities[group][lane] + other_scarcities[group][lane]);
                let (first, gap) = (lengths[group][lane], lengths[group][lane] - other_lengths[group][lane]);
                let noise = noises[group][lane] + other_noises[group][lane];
                let terms = [1.0, noise, first, gap, first * first, gap * gap, first * gap];
                for (sum, term) in sums.iter_mut().zip(terms) {
                    sum[lane] += weight * term;
                }
            }
        }
        sums.map(|lanes| lanes.iter().sum())
    }
}

/// `observed − noise`, with the corner at zero rounded off, so that near speakers keep their order and only
/// equal structures are at no distance.
fn less_noise(observed: f64, noise: f64) -> f64 {
    const SHARPNESS: i32 = 6;
    if observed > 1e3 * noise || noise == 0.0 {
        return observed - noise;
    }
    noise * ((observed / noise).powi(SHARPNESS).ln_1p() / f64::from(SHARPNESS)).exp_m1()
}
