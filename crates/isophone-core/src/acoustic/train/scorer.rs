//! Fitting a [`Scorer`] to rated cases.

use std::collections::BTreeSet;

use ndarray::{Array2, Axis, aview1, aview2, s};
use rand::RngExt;
use rand::seq::SliceRandom;

use super::cases::{Case, WELL_SAID};
use super::corpus::{Progress, TrainingError};
use crate::acoustic::network::layers::Network;
use crate::acoustic::network::optimiser::{Optimiser, SHARDS};
use crate::acoustic::score::evidence::MEASURES;
use crate::acoustic::score::phone_scorer::{logistic, mean_estimates, network_input, stack};
use crate::acoustic::score::predictors::{NORMS, PHONE_COLUMNS, Predictors};
use crate::acoustic::score::ratings::{ESTIMATES, Ratings, SCALES};
use crate::acoustic::score::regression::fit_ridge;
use crate::acoustic::score::scorer::Scorer;
use crate::random::{Generator, generator};

const PHONE_SCORERS: usize = 5;
const WIDTH: usize = 48;
const DEPTH: usize = 2;
const EPOCHS: usize = 6;
/// In standard deviations. It keeps the network from learning the cases by heart.
const INPUT_NOISE: f32 = 0.4;
/// How much each of the word's and sentence's ratings counts beside the phone's.
const OTHER_RATINGS_WEIGHT: f32 = 0.25;
const CASES_PER_SHARD: usize = 16;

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

pub fn fit_scorer(
    cases: &[&Case],
    phones: usize,
    random: &mut Generator,
    progress: &dyn Progress,
) -> Result<Scorer, TrainingError> {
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
    let count = PHONE_SCORERS.min(speakers.len());
    progress.stage("Fitting the scorer", count);
    let norms = norms(cases, phones);
    let predictors: Vec<_> = cases.iter().map(|case| Predictors::new(&case.evidence, norms.view())).collect();
    let rows: Vec<_> = predictors.iter().map(Predictors::phone_rows).collect();
    let scaling = scaling(&stack(rows.iter()));
    let inputs: Vec<_> = rows
        .into_iter()
        .zip(cases)
        .map(|(rows, case)| network_input(&rows, &case.evidence, &scaling))
        .collect();
    let kept_from = |case: &Case| speakers.partition_point(|&speaker| speaker < case.speaker) % count;
    let train = |index: usize| {
        let seen = cases.iter().copied().zip(&inputs).filter(|(case, _)| kept_from(case) != index);
        let phone_scorer = train_phone_scorer(seen.collect(), random);
        progress.step().map(|()| phone_scorer)
    };
    let phone_scorers: Vec<Network> = (0..count).map(train).collect::<Result<_, _>>()?;

    let (mut word_rows, mut word_targets) = (Vec::new(), Vec::new());
    let (mut sentence_rows, mut sentence_targets) = (Vec::new(), Vec::new());
    for ((case, input), predictors) in
        cases.iter().zip(&inputs).zip(&predictors).filter(|((case, _), _)| is_whole(case))
    {
        let estimates = mean_estimates(&phone_scorers[kept_from(case)..][..1], input.view());
        word_rows.push(predictors.word_rows(&estimates));
        word_targets
            .extend(predictors.words().iter().map(|word| case.ratings.words[case.evidence[word.start].word]));
        sentence_rows.push(predictors.sentence_row(&estimates));
        sentence_targets.push(case.ratings.sentence);
    }
    let words = fit_ridge(stack(word_rows.iter()).view(), aview1(&word_targets).insert_axis(Axis(1)));
    let sentences = fit_ridge(stack(sentence_rows.iter()).view(), aview2(&sentence_targets));
    Ok(Scorer { norms: norms.clone(), scaling, phone_scorers, words, sentences })
}

/// Each case comes with its network input. There is at least one.
fn train_phone_scorer(mut cases: Vec<(&Case, &Array2<f32>)>, random: &mut Generator) -> Network {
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
