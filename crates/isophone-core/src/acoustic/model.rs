//! A whole acoustic model: how it is trained, and how it assesses an utterance.
//!
//! A scorer must learn from what a listener hears in voices that are new to it. With ratings there are therefore two
//! listeners, each trained without half of the rated speakers. The scorer learns from each listener's unseen half,
//! and in use it scores what both hear and takes the mean.

use std::collections::BTreeSet;
use std::ops::Range;

use ndarray::{ArrayView2, s};
use rayon::prelude::*;

use super::alignment::{Alignment, AlignmentError, align, align_scores, mean};
use super::cases::{Heard, cases};
use super::flat_start::{self, LONGEST_STARTING_FRAMES};
use super::graph::{Phone, Variants, class_count};
use super::input::Input;
use super::listener::Listener;
use super::scorer::Scorer;
use super::stretches::Stretch;
use super::training::{Utterance, train_listener};
use crate::random::generator;

/// Each listener is kept from one in this many of the unrated speakers, who then show the scorer good speech.
const UNRATED_SPACING: usize = 6;
/// A recording as short as one word gives a listener little to go by, so all of them align it.
const SHORT_FRAMES: usize = 150;
/// Speech that stands less than this many dB above its background cannot be judged.
const LEAST_CLEAR_CONTRAST: f32 = 9.0;

#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    /// At least one. The first usually aligns alone.
    pub listeners: Vec<Listener>,
    pub scorer: Option<Scorer>,
}

#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum TrainingError {
    #[error(
        "training starts from utterances of at most {} s that are long enough for their transcripts, and there is none; \
         cut some recordings into sentences, or mark them in an utterance tier",
        LONGEST_STARTING_FRAMES / 100
    )]
    NoShortUtterance,
    #[error("a scorer needs rated speech from at least 4 speakers, but {0} had any that could be aligned")]
    TooFewRatedSpeakers(usize),
    #[error("interrupted")]
    Interrupted,
}

/// Hears how training is going. An error from `step` ends it.
pub trait Progress: Sync {
    fn stage(&self, name: &str, steps: usize);
    fn step(&self) -> Result<(), TrainingError>;
}

#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum Unassessed {
    #[error("no speech was found in the audio")]
    NoSpeech,
    #[error("the audio does not seem to be this text")]
    Mismatch,
    #[error("the speech hardly stands out from the noise")]
    PoorAudio,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Assessment {
    /// One for each word of the transcript.
    pub words: Vec<AssessedWord>,
    /// 0–10: accuracy, fluency, prosody and total. Like every score, `None` without a scorer.
    pub sentence: Option<[f32; 4]>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct AssessedWord {
    pub variant: usize,
    pub frames: Range<usize>,
    /// 0–10.
    pub score: Option<f32>,
    pub phones: Vec<AssessedPhone>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct AssessedPhone {
    pub frames: Range<usize>,
    /// 0–2.
    pub score: Option<f32>,
    /// The phone that it sounded most like, or `None` if it was not said.
    pub heard: Option<Phone>,
}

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
        let labels = flat_start::first_alignments(utterances, classes, &mut generator(seed, 0), progress)?;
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
            let listener = train_listener(
                &aligned,
                classes,
                epochs,
                &mut generator(seed, 1),
                "Training the network",
                progress,
            )?;
            return Ok(Self { listeners: vec![listener], scorer: None });
        }
        if rated.len() < 4 {
            return Err(TrainingError::TooFewRatedSpeakers(rated.len()));
        }

        let kept_from = |speaker: usize| match rated.binary_search(&speaker) {
            Ok(rank) => rank % 2,
            Err(_) => unrated.partition_point(|&other| other < speaker) % UNRATED_SPACING,
        };
        let listener = |index: usize| {
            let seen: Vec<_> = aligned
                .iter()
                .copied()
                .filter(|(utterance, _)| kept_from(utterance.speaker) != index)
                .collect();
            let stage = format!("Training network {} of 2", index + 1);
            train_listener(&seen, classes, epochs, &mut generator(seed, 1 + index as u64), &stage, progress)
        };
        let listeners = vec![listener(0)?, listener(1)?];

        progress.stage("Listening to unseen speakers", aligned.len());
        let cases_of = |(index, (utterance, _)): (usize, &(&Utterance, _))| {
            // A rated speaker's other recordings are of unknown quality.
            let is_usable = utterance.ratings.is_some() || !rated.contains(&utterance.speaker);
            let listener = listeners.get(kept_from(utterance.speaker)).filter(|_| is_usable);
            let cases = listener
                .map(|listener| cases(utterance, listener, phones, &mut generator(seed, 10 + index as u64)));
            progress.step().map(|()| cases.unwrap_or_default())
        };
        let cases: Vec<_> = aligned.par_iter().enumerate().map(cases_of).collect::<Result<_, _>>()?;
        let cases: Vec<_> = cases.iter().flatten().collect();
        let scorer = Scorer::fit(&cases, phones, &mut generator(seed, 3), progress)?;
        Ok(Self { listeners, scorer: Some(scorer) })
    }

    /// Whether the parts agree with each other and with a phone set of this size.
    pub fn is_valid(&self, phones: usize) -> bool {
        phones > 0
            && !self.listeners.is_empty()
            && self.listeners.iter().all(|listener| listener.is_valid(phones))
            && self.scorer.iter().all(|scorer| scorer.is_valid(phones))
    }

    /// `mel` holds frames of [`MEL`](super::MEL). Whether the audio is this text is left to the alignment's fit.
    pub fn align(&self, mel: ArrayView2<f32>, words: &[Variants]) -> Result<Alignment, AlignmentError> {
        let listeners = if mel.nrows() <= SHORT_FRAMES { &self.listeners } else { &self.listeners[..1] };
        let (alignment, scores) = align(listeners, mel, words)?;
        let refine = |stretch: &Stretch| {
            let (mut part, scores) = (alignment.part(stretch), scores.part(stretch.frames.clone()));
            part.reclaim_stray_speech(&words[stretch.words.clone()], &scores, mel.nrows());
            part.adapt(mel.slice(s![stretch.frames.clone(), ..]), |frames| scores.get(frames));
            part
        };
        let parts: Vec<Alignment> = alignment.stretches(&scores).par_iter().map(refine).collect();
        Ok(parts.into_iter().reduce(Alignment::joined).expect("there is always a stretch"))
    }

    /// Cuts a long reading at its pauses, into stretches that can be assessed one by one.
    pub fn stretches(
        &self,
        mel: ArrayView2<f32>,
        words: &[Variants],
    ) -> Result<Vec<Stretch>, AlignmentError> {
        align(&self.listeners[..1], mel, words).map(|(alignment, scores)| alignment.stretches(&scores))
    }

    /// Unlike alignment, this holds every frame's scores at once: about 15 MB a minute.
    pub fn assess(&self, mel: ArrayView2<f32>, words: &[Variants]) -> Result<Assessment, Unassessed> {
        let input = Input::new(mel);
        let heard: Vec<Heard> =
            self.listeners.par_iter().map(|listener| Heard::new(listener, &input)).collect();
        let mean_scores = |frames: Range<usize>| {
            mean(heard.iter().map(|heard| heard.scores.slice(s![frames.clone(), ..]).to_owned()))
        };
        let (mut alignment, scores) = match align_scores(&input, words, mean_scores) {
            Err(AlignmentError::NoSpeech) => Err(Unassessed::NoSpeech),
            Ok(_) if input.contrast < LEAST_CLEAR_CONTRAST && input.len() > 100 => Err(Unassessed::PoorAudio),
            Ok(found) if !found.0.fit.is_mismatch() => Ok(found),
            _ => Err(Unassessed::Mismatch),
        }?;
        alignment.adapt(mel, |frames| scores.get(frames));

        let said: Vec<Variants> = alignment
            .words
            .iter()
            .zip(words)
            .map(|(word, variants)| vec![variants[word.variant].clone()])
            .collect();
        let evidence: Vec<_> = heard
            .par_iter()
            .map(|heard| heard.evidence(&said))
            .collect::<Option<_>>()
            .ok_or(Unassessed::Mismatch)?;
        let scores = self.scorer.as_ref().map(|scorer| scorer.score(&evidence));
        let (mut phone_index, mut word_index) = (0.., 0..);
        let assess_word = |(word, said): (&super::AlignedWord, &Variants)| {
            let phone = |(frames, index): (&Range<usize>, usize)| AssessedPhone {
                frames: frames.clone(),
                score: scores.as_ref().map(|scores| scores.phones[index]),
                heard: super::evidence::heard(evidence.iter().map(|phones| &phones[index])),
            };
            let phones: Vec<_> =
                word.phones[..said[0].len()].iter().zip(&mut phone_index).map(phone).collect();
            let score = scores
                .as_ref()
                .filter(|_| !phones.is_empty())
                .and_then(|scores| Some(scores.words[word_index.next()?]));
            AssessedWord { variant: word.variant, frames: word.frames(), score, phones }
        };
        let words = alignment.words.iter().zip(&said).map(assess_word).collect();
        Ok(Assessment { words, sentence: scores.map(|scores| scores.sentence) })
    }
}
