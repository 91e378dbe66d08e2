//! Training a whole model.
//!
//! A scorer must learn from what a network hears in voices that are new to it. With ratings there are therefore two
//! networks, each trained without half of the rated speakers. The scorer learns from each network's unseen half,
//! and in use it scores what both hear and takes the mean.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::cases::cases;
use super::corpus::{Progress, TrainingError, Utterance};
use super::flat_start::first_alignments;
use super::network::train_network;
use super::scorer::fit_scorer;
use crate::acoustic::model::Model;
use crate::acoustic::phones::class_count;
use crate::random::generator;

/// Each network is kept from one in this many of the unrated speakers, who then show the scorer good speech.
const UNRATED_SPACING: usize = 6;

impl Model {
    /// Trains from a flat start, with a scorer if any utterance has ratings.
    pub fn train(
        utterances: &[Utterance],
        phones: usize,
        epochs: f32,
        seed: u64,
        progress: &dyn Progress,
    ) -> Result<Self, TrainingError> {
        let classes = class_count(phones);
        let labels = first_alignments(utterances, classes, &mut generator(seed, 0), progress)?;
        let aligned: Vec<_> = utterances
            .iter()
            .zip(&labels)
            .filter_map(|(utterance, labels)| Some((utterance, labels.as_deref()?)))
            .collect();
        let speakers = |rated: bool| -> Vec<usize> {
            let chosen = aligned.iter().filter(|(utterance, _)| utterance.ratings.is_some() == rated);
            chosen.map(|(utterance, _)| utterance.speaker).collect::<BTreeSet<_>>().into_iter().collect()
        };
        let (rated, unrated) = (speakers(true), speakers(false));
        if utterances.iter().all(|utterance| utterance.ratings.is_none()) {
            let network = train_network(
                &aligned,
                classes,
                epochs,
                &mut generator(seed, 1),
                "Training the network",
                progress,
            )?;
            return Ok(Self { networks: vec![network], scorer: None });
        }
        if rated.len() < 4 {
            return Err(TrainingError::TooFewRatedSpeakers(rated.len()));
        }

        let kept_from = |speaker: usize| match rated.binary_search(&speaker) {
            Ok(rank) => rank % 2,
            Err(_) => unrated.partition_point(|&other| other < speaker) % UNRATED_SPACING,
        };
        let network = |index: usize| {
            let seen: Vec<_> = aligned
                .iter()
                .copied()
                .filter(|(utterance, _)| kept_from(utterance.speaker) != index)
                .collect();
            let stage = format!("Training network {} of 2", index + 1);
            train_network(&seen, classes, epochs, &mut generator(seed, 1 + index as u64), &stage, progress)
        };
        let networks = vec![network(0)?, network(1)?];

        progress.stage("Listening to unseen speakers", aligned.len());
        let cases_of = |(index, (utterance, _)): (usize, &(&Utterance, _))| {
            // A rated speaker's other recordings are of unknown quality.
            let is_usable = utterance.ratings.is_some() || !rated.contains(&utterance.speaker);
            let network = networks.get(kept_from(utterance.speaker)).filter(|_| is_usable);
            let cases = network
                .map(|network| cases(utterance, network, phones, &mut generator(seed, 10 + index as u64)));
            progress.step().map(|()| cases.unwrap_or_default())
        };
        let cases: Vec<_> = aligned.par_iter().enumerate().map(cases_of).collect::<Result<_, _>>()?;
        let cases: Vec<_> = cases.iter().flatten().collect();
        let scorer = fit_scorer(&cases, phones, &mut generator(seed, 3), progress)?;
        Ok(Self { networks, scorer: Some(scorer) })
    }
}
