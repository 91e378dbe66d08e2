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
use super::network::{Labelled, Trainer, useful_frames};
use super::scorer::fit_scorer;
use super::transfer::{blended_labels, with_new_outputs};
use crate::acoustic::align::text::{Blend, Text};
use crate::acoustic::model::Model;
use crate::acoustic::network::classifier::AcousticNetwork;
use crate::acoustic::network::layers::Network;
use crate::acoustic::phones::{Class, class_count};
use crate::acoustic::score::scorer::Scorer;
use crate::random::generator;

/// Both networks are kept from one in this many of the unrated speakers, who then show the scorer good speech.
const UNRATED_SPACING: usize = 8;
const FEWEST_RATED_SPEAKERS: usize = 4;
/// Where most speech is unrated, the two networks are one for this share of their training.
const SHARED_TRAINING: f32 = 0.6;
/// After they part, the rated speech is repeated until it makes up about this share of theirs.
const RATED_SHARE: f32 = 0.3;
/// How far through a stage of training the network relabels the speech that is new to it.
const REALIGNMENT: f32 = 0.4;

/// Which networks never meet which speakers.
struct HeldOut {
    rated: Vec<usize>,
    unrated: Vec<usize>,
}

impl HeldOut {
    fn of(utterances: &[Utterance]) -> Self {
        let rated = speakers_of(utterances.iter().filter(|utterance| utterance.ratings.is_some()));
        let unrated = &speakers_of(utterances.iter()) - &rated;
        Self { rated: rated.into_iter().collect(), unrated: unrated.into_iter().collect() }
    }

    fn is_rated(&self, speaker: usize) -> bool {
        self.rated.binary_search(&speaker).is_ok()
    }

    /// A network that does not meet the speaker.
    fn kept_from(&self, speaker: usize) -> Option<usize> {
        self.rated.binary_search(&speaker).map(|rank| rank % 2).ok().or_else(|| {
            let rank = self.unrated.binary_search(&speaker).ok()?;
            rank.is_multiple_of(UNRATED_SPACING).then_some(rank / UNRATED_SPACING % 2)
        })
    }
}

fn speakers_of<'a>(utterances: impl Iterator<Item = &'a Utterance>) -> BTreeSet<usize> {
    utterances.map(|utterance| utterance.speaker).collect()
}

/// One run of training.
pub struct Training<'a> {
    pub utterances: &'a [Utterance],
    pub phones: usize,
    pub epochs: f32,
    pub seed: u64,
    pub progress: &'a dyn Progress,
}

impl Training<'_> {
    /// Trains from nothing but the transcripts: two networks if any utterance has ratings, and otherwise one.
    pub fn from_flat_start(&self) -> Result<Model, TrainingError> {
        let Self { utterances, phones, seed, progress, .. } = *self;
        let held_out = HeldOut::of(utterances);
        if (1..FEWEST_RATED_SPEAKERS).contains(&held_out.rated.len()) {
            return Err(TrainingError::TooFewRatedSpeakers(held_out.rated.len()));
        }
        let labels = first_alignments(utterances, class_count(phones), &mut generator(seed, 0), progress)?;
        let corpus = labelled(utterances, &labels);
        if !held_out.rated.is_empty() {
            return Ok(Model { networks: self.two_networks(&corpus, &held_out)?, scorer: None });
        }
        let mut trainer = self.trainer(None, useful_frames(&corpus));
        self.stage(&mut trainer, &corpus, 0.0..1.0, 0, "Training the network")?;
        Ok(Model { networks: vec![trainer.network()], scorer: None })
    }

    /// Goes on from a trained model, in which each of the phones is one of the `blends`. `None` if that model cannot
    /// follow most of the speech.
    pub fn from_model(&self, model: &Model, blends: Vec<Blend>) -> Result<Option<Model>, TrainingError> {
        let (network, blends) = (&model.networks[0], Text { blends, ..Text::default() });
        self.progress.stage("Finding first alignments", self.utterances.len());
        let label = |utterance| self.progress.step().map(|()| blended_labels(network, &blends, utterance));
        let labels: Vec<_> = self.utterances.par_iter().map(label).collect::<Result<_, _>>()?;
        let corpus = labelled(self.utterances, &labels);
        if 2 * corpus.len() <= self.utterances.len() {
            return Ok(None);
        }
        let mut trainer =
            self.trainer(Some(with_new_outputs(network, &blends.blends)), useful_frames(&corpus));
        self.stage(&mut trainer, &corpus, 0.0..1.0, 0, "Adapting the network")?;
        Ok(Some(Model { networks: vec![trainer.network()], scorer: None }))
    }

    fn trainer<'a>(&self, start: Option<Network>, frames: usize) -> Trainer<'a> {
        Trainer::new(start, frames, class_count(self.phones), self.epochs, &mut generator(self.seed, 1))
    }

    /// Adds speech, and trains through a `span` of the whole training.
    fn stage<'a>(
        &self,
        trainer: &mut Trainer<'a>,
        added: &[Labelled<'a>],
        span: std::ops::Range<f32>,
        stream: u64,
        name: &str,
    ) -> Result<(), TrainingError> {
        let mut random = generator(self.seed, 4 + stream);
        self.progress.stage(name, trainer.steps_until(span.end));
        trainer.add(added);
        trainer.train_until(
            span.start + REALIGNMENT * (span.end - span.start),
            &mut random,
            self.progress,
        )?;
        trainer.realign(&speakers_of(added.iter().map(|labelled| labelled.0)));
        trainer.train_until(span.end, &mut random, self.progress)
    }

    fn two_networks(
        &self,
        corpus: &[Labelled],
        held_out: &HeldOut,
    ) -> Result<Vec<AcousticNetwork>, TrainingError> {
        let kept_from = |network: Option<usize>, rated: bool| -> Vec<Labelled> {
            let is_chosen =
                |speaker| held_out.kept_from(speaker) == network && held_out.is_rated(speaker) == rated;
            corpus.iter().copied().filter(|(utterance, _)| is_chosen(utterance.speaker)).collect()
        };
        let (common, halves) = (kept_from(None, false), [1, 0].map(|other| kept_from(Some(other), true)));
        if halves.iter().any(Vec::is_empty) {
            let rated = speakers_of(halves.iter().flatten().map(|labelled| labelled.0));
            return Err(TrainingError::TooFewRatedSpeakers(rated.len()));
        }
        let (common_frames, own_frames) = (useful_frames(&common), useful_frames(&halves[0]).max(1));
        let mut shared = self.trainer(None, common_frames + own_frames);
        let parting = if common_frames > 2 * own_frames { SHARED_TRAINING } else { 0.0 };
        if parting > 0.0 {
            self.stage(&mut shared, &common, 0.0..parting, 0, "Training on the unrated speech")?;
        }
        let repeats = RATED_SHARE / (1.0 - RATED_SHARE) * common_frames as f32 / own_frames as f32;
        let finish = |(half, number): (&Vec<Labelled>, u64)| {
            let (mut trainer, mut added) =
                (shared.clone(), half.repeat((repeats.round() as usize).clamp(1, 4)));
            added.extend(common.iter().filter(|_| parting == 0.0));
            self.stage(
                &mut trainer,
                &added,
                parting..1.0,
                number,
                &format!("Training network {number} of 2"),
            )?;
            Ok(trainer.network())
        };
        halves.iter().zip(1..).map(finish).collect()
    }

    /// Fits a scorer to the two networks that [`Self::from_flat_start`] made from the same speakers.
    pub fn scorer(&self, networks: &[AcousticNetwork]) -> Result<Scorer, TrainingError> {
        let Self { utterances, phones, seed, progress, .. } = *self;
        let held_out = HeldOut::of(utterances);
        progress.stage("Listening to unseen speakers", utterances.len());
        let cases_of = |(index, utterance): (usize, &Utterance)| {
            // A rated speaker's other recordings are of unknown quality.
            let is_usable = utterance.ratings.is_some() || !held_out.is_rated(utterance.speaker);
            let network = held_out.kept_from(utterance.speaker).filter(|_| is_usable);
            let cases = network.map(|network| {
                cases(utterance, &networks[network], phones, &mut generator(seed, 10 + index as u64))
            });
            progress.step().map(|()| cases.unwrap_or_default())
        };
        let cases: Vec<_> = utterances.par_iter().enumerate().map(cases_of).collect::<Result<_, _>>()?;
        fit_scorer(&cases.iter().flatten().collect::<Vec<_>>(), phones, &mut generator(seed, 3), progress)
    }
}

fn labelled<'a>(utterances: &'a [Utterance], labels: &'a [Option<Vec<Class>>]) -> Vec<Labelled<'a>> {
    utterances
        .iter()
        .zip(labels)
        .filter_map(|(utterance, labels)| Some((utterance, labels.as_deref()?)))
        .collect()
}
