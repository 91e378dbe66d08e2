//! A small network that reads a sentence's phones in order and rates each one.
//!
//! It also learns the ratings of each phone's word and sentence. These are less noisy than a phone's own, and their
//! estimates feed the word and sentence scores.

use ndarray::{Array2, ArrayView2, Axis, concatenate, s};

use super::evidence::PhoneEvidence;
use super::predictors::PHONE_COLUMNS;
use super::ratings::{ESTIMATES, SCALES};
use crate::acoustic::network::layers::Network;

pub fn input_width(phones: usize) -> usize {
    PHONE_COLUMNS + 2 * phones + 1
}

/// The rows in standard units, the expected phone, and what was heard. `scaling` holds the mean of each column and
/// the inverse of its deviation.
pub fn network_input(rows: &Array2<f32>, evidence: &[PhoneEvidence], scaling: &Array2<f32>) -> Array2<f32> {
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
pub fn logistic(output: f32) -> f32 {
    1.0 / (1.0 + (-2.0 - output).exp())
}

/// The mean of the networks' [`ESTIMATES`], a row for each phone.
pub fn mean_estimates(networks: &[Network], input: ArrayView2<f32>) -> Array2<f32> {
    let zeros = Array2::zeros((input.nrows(), ESTIMATES));
    let sum = networks.iter().fold(zeros, |sum, network| sum + network.forward(input).mapv(logistic));
    sum * ndarray::aview1(&SCALES) / networks.len() as f32
}

pub fn stack(parts: impl Iterator<Item = impl std::borrow::Borrow<Array2<f32>>>) -> Array2<f32> {
    let parts: Vec<_> = parts.collect();
    let views: Vec<_> = parts.iter().map(|part| part.borrow().view()).collect();
    concatenate(Axis(0), &views).expect("there are rows, all of one width")
}
