//! A small network that reads a sentence's phones in order and rates each one.
//!
//! It also learns the ratings of each phone's word and sentence. These are less noisy than a phone's own, and their
//! estimates feed the word and sentence scores.

use ndarray::{Array2, ArrayView2, Axis, concatenate, s};
use rand::RngExt;
use rand::seq::SliceRandom;

use super::cases::Case;
use super::evidence::PhoneEvidence;
use super::network::Network;
use super::optimiser::{Optimiser, SHARDS};
use super::predictors::PHONE_COLUMNS;
use super::training::Ratings;
use crate::random::{Generator, generator};

/// A phone's rating, its word's, and the four of its sentence.
pub(super) const ESTIMATES: usize = 6;
/// The top of each rating's scale.
const SCALES: [f32; ESTIMATES] = [2.0, 10.0, 10.0, 10.0, 10.0, 10.0];
const WIDTH: usize = 48;
const DEPTH: usize = 2;
const EPOCHS: usize = 6;
/// In standard deviations. It keeps the network from learning the cases by heart.
const INPUT_NOISE: f32 = 0.4;
/// How much each of the word's and sentence's ratings counts beside the phone's.
const OTHER_RATINGS_WEIGHT: f32 = 0.25;
const CASES_PER_SHARD: usize = 16;

pub(super) fn input_width(phones: usize) -> usize {
    PHONE_COLUMNS + 2 * phones + 1
}

/// The rows in standard units, the expected phone, and what was heard. `scaling` holds the mean of each column and
/// the inverse of its deviation.
pub(super) fn input(rows: &Array2<f32>, evidence: &[PhoneEvidence], scaling: &Array2<f32>) -> Array2<f32> {
    let phones = evidence[0].profile.len() - 1;
    let mut input = Array2::zeros((rows.nrows(), input_width(phones)));
    let scaled = ((rows - &scaling.row(0)) * scaling.row(1)).mapv(|value| value.clamp(-5.0, 5.0));
    input.slice_mut(s![.., ..PHONE_COLUMNS]).assign(&scaled);
    for (mut row, phone) in input.rows_mut().into_iter().zip(evidence) {
        row[PHONE_COLUMNS + usize::from(phone.phone)] = 2.0;
        let heard = row.slice_mut(s![PHONE_COLUMNS + phones..]);
        heard.into_iter().zip(&phone.profile).for_each(|(value, share)| *value = 3.0 * share);
    }
    input
}

/// Shifted, so that an untrained output means "well said".
fn logistic(output: f32) -> f32 {
    1.0 / (1.0 + (-2.0 - output).exp())
}

/// The mean of the networks' [`ESTIMATES`], a row for each phone.
pub(super) fn estimates(networks: &[Network], input: ArrayView2<f32>) -> Array2<f32> {
    let zeros = Array2::zeros((input.nrows(), ESTIMATES));
    let sum = networks.iter().fold(zeros, |sum, network| sum + network.forward(input).mapv(logistic));
    sum * ndarray::aview1(&SCALES) / networks.len() as f32
}

pub(super) fn stack(parts: impl Iterator<Item = impl std::borrow::Borrow<Array2<f32>>>) -> Array2<f32> {
    let parts: Vec<_> = parts.collect();
    let views: Vec<_> = parts.iter().map(|part| part.borrow().view()).collect();
    concatenate(Axis(0), &views).expect("there are rows, all of one width")
}

/// Each case comes with its [`input`]. There is at least one.
pub(super) fn train(mut cases: Vec<(&Case, &Array2<f32>)>, random: &mut Generator) -> Network {
    let network = Network::random(cases[0].1.ncols(), WIDTH, DEPTH, ESTIMATES, random);
    let batch_size = SHARDS * CASES_PER_SHARD;
    let steps = (EPOCHS * cases.len() / batch_size).max(60);
    let mut optimiser = Optimiser::new(network, steps, 0.02, 0.3);
    while !optimiser.is_done() {
        let (batch, seed) = (optimiser.steps_taken() % cases.len().div_ceil(batch_size), random.random());
        if batch == 0 {
            cases.shuffle(random);
        }
        optimiser.step(|network, shard| {
            let first = batch * batch_size + shard * CASES_PER_SHARD;
            let part = || (first..first + CASES_PER_SHARD).map(|index| cases[index % cases.len()]);
            let (mut input, mut random) =
                (stack(part().map(|(_, input)| input)), generator(seed, shard as u64));
            input
                .slice_mut(s![.., ..PHONE_COLUMNS])
                .mapv_inplace(|value| value + random.random_range(-INPUT_NOISE..INPUT_NOISE));
            network.gradient(input.view(), |outputs| {
                let places =
                    part().flat_map(|(case, _)| (0..case.evidence.len()).map(move |index| (case, index)));
                for (mut output, (case, index)) in outputs.rows_mut().into_iter().zip(places) {
                    let Ratings { phones, words, sentence } = &case.ratings;
                    let ratings =
                        [phones[index], words[case.evidence[index].word]].into_iter().chain(*sentence);
                    for (estimate, (output, rating)) in output.iter_mut().zip(ratings).enumerate() {
                        let weight = match (case.swapped, estimate) {
                            (Some(swapped), 0) if swapped == index => 1.0,
                            (Some(_), _) => 0.0,
                            (None, 0) => 1.0,
                            (None, _) => OTHER_RATINGS_WEIGHT,
                        };
                        *output = weight * (logistic(*output) - rating / SCALES[estimate]);
                    }
                }
            })
        });
    }
    optimiser.network
}
