//! From what a network heard to the scores that experts would give.
//!
//! Several [phone scorers](super::phone_scorer) rate the phones, each trained without some of the speakers. Word and sentence
//! scores are regressions on their estimates, fitted on what each phone scorer made of the speakers that it had not met.

use ndarray::Array2;

use super::evidence::PhoneEvidence;
use super::phone_scorer::{input_width, mean_estimates, network_input};
use super::predictors::{NORMS, PHONE_COLUMNS, Predictors, SENTENCE_COLUMNS, WORD_COLUMNS};
use super::ratings::{ESTIMATES, Ratings};
use super::regression::predict_linear;
use crate::acoustic::network::layers::Network;

/// So much speech between two words is a restart or a repeat, which costs at least this much fluency.
const LEAST_RESTART_FRAMES: f32 = 20.0;
const LEAST_RESTART_LOSS: f32 = 0.3;
/// The share of a loss of fluency that the total feels.
const FLUENCY_SHARE: f32 = 0.2;

#[derive(Clone, Debug, PartialEq)]
pub struct Scorer {
    /// For each phone, its mean measures when well said, and its mean rating.
    pub norms: Array2<f32>,
    /// The mean of each of a phone's predictors, and the inverse of its deviation.
    pub scaling: Array2<f32>,
    pub phone_scorers: Vec<Network>,
    /// Regression weights, in one column.
    pub words: Array2<f32>,
    /// The same with a column each for accuracy, fluency, prosody and total.
    pub sentences: Array2<f32>,
}

impl Scorer {
    /// Whether the parts agree with each other and with a phone set of this size.
    pub fn is_valid(&self, phones: usize) -> bool {
        self.norms.dim() == (phones, NORMS)
            && self.scaling.dim() == (2, PHONE_COLUMNS)
            && !self.phone_scorers.is_empty()
            && self.phone_scorers.iter().all(|phone_scorer| {
                (phone_scorer.inputs(), phone_scorer.outputs()) == (input_width(phones), ESTIMATES)
            })
            && self.words.dim() == (WORD_COLUMNS + 1, 1)
            && self.sentences.dim() == (SENTENCE_COLUMNS + 1, 4)
    }

    /// As [`Self::mean_scores`], but a restart or a repeat costs only fluency, and through that a little of the total.
    pub fn score(&self, mut networks: Vec<Vec<PhoneEvidence>>) -> Ratings {
        let as_said = self.mean_scores(&networks);
        let restarts: Vec<_> = networks
            .iter_mut()
            .flatten()
            .filter(|phone| phone.stray_before >= LEAST_RESTART_FRAMES)
            .collect();
        if restarts.is_empty() {
            return as_said;
        }
        restarts.into_iter().for_each(|phone| (phone.pause_before, phone.stray_before) = (0, 0.0));
        let mut tidied = self.mean_scores(&networks);
        let [_, fluency, _, total] = &mut tidied.sentence;
        let loss = (*fluency - as_said.sentence[1]).max(LEAST_RESTART_LOSS).min(*fluency);
        (*fluency, *total) = (*fluency - loss, (*total - FLUENCY_SHARE * loss).max(0.0));
        tidied
    }

    /// The mean over what each network heard of the same phones. A word with no phones gets no rating.
    fn mean_scores(&self, networks: &[Vec<PhoneEvidence>]) -> Ratings {
        let all: Vec<Ratings> = networks.iter().map(|evidence| self.score_one(evidence)).collect();
        let mean = |score: &dyn Fn(&Ratings) -> f32| all.iter().map(score).sum::<f32>() / all.len() as f32;
        Ratings {
            phones: (0..all[0].phones.len()).map(|index| mean(&|scores| scores.phones[index])).collect(),
            words: (0..all[0].words.len()).map(|index| mean(&|scores| scores.words[index])).collect(),
            sentence: std::array::from_fn(|aspect| mean(&|scores| scores.sentence[aspect])),
        }
    }

    fn score_one(&self, evidence: &[PhoneEvidence]) -> Ratings {
        let predictors = Predictors::new(evidence, self.norms.view());
        let estimates = mean_estimates(
            &self.phone_scorers,
            network_input(&predictors.phone_rows(), evidence, &self.scaling).view(),
        );
        let predict = |weights, rows: Array2<f32>| predict_linear(weights, rows.view()).clamp(0.0, 10.0);
        let words = predict(&self.words, predictors.word_rows(&estimates)).column(0).to_vec();
        let sentence = predict(&self.sentences, predictors.sentence_row(&estimates));
        let sentence = std::array::from_fn(|aspect| sentence[[0, aspect]]);
        Ratings { phones: estimates.column(0).to_vec(), words, sentence }
    }
}
