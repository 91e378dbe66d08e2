//! From what a listener heard to the scores that experts would give.
//!
//! Several [readers](super::reader) rate the phones, each trained without some of the speakers. Word and sentence
//! scores are regressions on their estimates, fitted on what each reader made of the speakers that it had not met.

use std::collections::BTreeSet;

use ndarray::{Array2, Axis, aview1, aview2};

use super::cases::{Case, WELL_SAID};
use super::evidence::{MEASURES, PhoneEvidence};
use super::model::{Progress, TrainingError};
use super::network::Network;
use super::predictors::{NORMS, PHONE_COLUMNS, Predictors, SENTENCE_COLUMNS, WORD_COLUMNS};
use super::reader::{self, ESTIMATES, stack};
use super::regression;
use super::training::Ratings;
use crate::random::Generator;

const READERS: usize = 5;

#[derive(Clone, Debug, PartialEq)]
pub struct Scorer {
    /// For each phone, its mean measures when well said, and its mean rating.
    pub norms: Array2<f32>,
    /// The mean of each of a phone's predictors, and the inverse of its deviation.
    pub scaling: Array2<f32>,
    pub readers: Vec<Network>,
    /// Regression weights, in one column.
    pub words: Array2<f32>,
    /// The same with a column each for accuracy, fluency, prosody and total.
    pub sentences: Array2<f32>,
}

fn norms(cases: &[&Case], phones: usize) -> Array2<f32> {
    let (mut sums, mut counts) =
        (Array2::<f64>::zeros((phones, NORMS)), Array2::<f64>::zeros((phones, NORMS)));
    for case in cases.iter().filter(|case| case.swapped.is_none()) {
        for (evidence, &rating) in case.evidence.iter().zip(&case.ratings.phones) {
            let values = evidence.measures.iter().chain([&rating]).enumerate();
            for (column, &value) in values.skip(if rating >= WELL_SAID { 0 } else { MEASURES }) {
                sums[[evidence.phone.into(), column]] += f64::from(value);
                counts[[evidence.phone.into(), column]] += 1.0;
            }
        }
    }
    // A rare phone is taken to be like the others.
    let overall = sums.sum_axis(Axis(0)) / (counts.sum_axis(Axis(0)) + 1e-9);
    ((sums + overall * 30.0) / (counts + 30.0)).mapv(|norm| norm as f32)
}

fn scaling(rows: &Array2<f32>) -> Array2<f32> {
    let inverse_deviations = rows.std_axis(Axis(0), 0.0).mapv(|deviation| 1.0 / (deviation + 0.01));
    ndarray::stack![Axis(0), rows.sum_axis(Axis(0)) / rows.nrows() as f32, inverse_deviations]
}

impl Scorer {
    pub(super) fn fit(
        cases: &[&Case],
        phones: usize,
        random: &mut Generator,
        progress: &dyn Progress,
    ) -> Result<Self, TrainingError> {
        let is_whole = |case: &&Case| case.swapped.is_none();
        let speakers: Vec<usize> = cases
            .iter()
            .copied()
            .filter(is_whole)
            .map(|case| case.speaker)
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect();
        if speakers.len() < 2 {
            return Err(TrainingError::TooFewRatedSpeakers(speakers.len()));
        }
        let count = READERS.min(speakers.len());
        progress.stage("Fitting the scorer", count);
        let norms = norms(cases, phones);
        let predictors: Vec<_> =
            cases.iter().map(|case| Predictors::new(&case.evidence, norms.view())).collect();
        let rows: Vec<_> = predictors.iter().map(Predictors::phone_rows).collect();
        let scaling = scaling(&stack(rows.iter()));
        let inputs: Vec<_> = rows
            .into_iter()
            .zip(cases)
            .map(|(rows, case)| reader::input(&rows, &case.evidence, &scaling))
            .collect();
        let kept_from = |case: &Case| speakers.partition_point(|&speaker| speaker < case.speaker) % count;
        let train = |index: usize| {
            let seen = cases.iter().copied().zip(&inputs).filter(|(case, _)| kept_from(case) != index);
            let reader = reader::train(seen.collect(), random);
            progress.step().map(|()| reader)
        };
        let readers: Vec<Network> = (0..count).map(train).collect::<Result<_, _>>()?;

        let (mut word_rows, mut word_targets) = (Vec::new(), Vec::new());
        let (mut sentence_rows, mut sentence_targets) = (Vec::new(), Vec::new());
        for ((case, input), predictors) in
            cases.iter().zip(&inputs).zip(&predictors).filter(|((case, _), _)| is_whole(case))
        {
            let estimates = reader::estimates(&readers[kept_from(case)..][..1], input.view());
            word_rows.push(predictors.word_rows(&estimates));
            word_targets.extend(
                predictors.words().iter().map(|word| case.ratings.words[case.evidence[word.start].word]),
            );
            sentence_rows.push(predictors.sentence_row(&estimates));
            sentence_targets.push(case.ratings.sentence);
        }
        let words =
            regression::fit(stack(word_rows.iter()).view(), aview1(&word_targets).insert_axis(Axis(1)));
        let sentences = regression::fit(stack(sentence_rows.iter()).view(), aview2(&sentence_targets));
        Ok(Self { norms: norms.clone(), scaling, readers, words, sentences })
    }

    /// Whether the parts agree with each other and with a phone set of this size.
    pub(super) fn is_valid(&self, phones: usize) -> bool {
        self.norms.dim() == (phones, NORMS)
            && self.scaling.dim() == (2, PHONE_COLUMNS)
            && !self.readers.is_empty()
            && self
                .readers
                .iter()
                .all(|reader| (reader.inputs(), reader.outputs()) == (reader::input_width(phones), ESTIMATES))
            && self.words.dim() == (WORD_COLUMNS + 1, 1)
            && self.sentences.dim() == (SENTENCE_COLUMNS + 1, 4)
    }

    /// The mean over what each listener heard of the same phones. A word with no phones gets no rating.
    pub(super) fn score(&self, listeners: &[Vec<PhoneEvidence>]) -> Ratings {
        let all: Vec<Ratings> = listeners.iter().map(|evidence| self.score_one(evidence)).collect();
        let mean = |score: &dyn Fn(&Ratings) -> f32| all.iter().map(score).sum::<f32>() / all.len() as f32;
        Ratings {
            phones: (0..all[0].phones.len()).map(|index| mean(&|scores| scores.phones[index])).collect(),
            words: (0..all[0].words.len()).map(|index| mean(&|scores| scores.words[index])).collect(),
            sentence: std::array::from_fn(|aspect| mean(&|scores| scores.sentence[aspect])),
        }
    }

    fn score_one(&self, evidence: &[PhoneEvidence]) -> Ratings {
        let predictors = Predictors::new(evidence, self.norms.view());
        let estimates = reader::estimates(
            &self.readers,
            reader::input(&predictors.phone_rows(), evidence, &self.scaling).view(),
        );
        let predict = |weights, rows: Array2<f32>| regression::predict(weights, rows.view()).clamp(0.0, 10.0);
        let words = predict(&self.words, predictors.word_rows(&estimates)).column(0).to_vec();
        let sentence = predict(&self.sentences, predictors.sentence_row(&estimates));
        let sentence = std::array::from_fn(|aspect| sentence[[0, aspect]]);
        Ratings { phones: estimates.column(0).to_vec(), words, sentence }
    }
}
