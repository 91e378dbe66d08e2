//! A whole acoustic model: how it aligns and assesses an utterance.

use std::ops::Range;

use ndarray::{ArrayView2, s};
use rayon::prelude::*;

use super::align::alignment::{Alignment, AlignmentError, align, align_scores, mean};
use super::align::graph::AlignedWord;
use super::align::stretches::Stretch;
use super::network::classifier::AcousticNetwork;
use super::network::input::Input;
use super::phones::{Phone, Variants};
use super::score::evidence::{Heard, best_rival};
use super::score::scorer::Scorer;

/// A recording as short as one word gives a network little to go by, so all of them align it.
const SHORT_FRAMES: usize = 150;
/// Speech that stands less than this many dB above its background cannot be judged.
const LEAST_CLEAR_CONTRAST: f32 = 9.0;

#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    /// At least one. The first usually aligns alone.
    pub networks: Vec<AcousticNetwork>,
    pub scorer: Option<Scorer>,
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
    /// Whether the parts agree with each other and with a phone set of this size.
    pub fn is_valid(&self, phones: usize) -> bool {
        phones > 0
            && !self.networks.is_empty()
            && self.networks.iter().all(|network| network.is_valid(phones))
            && self.scorer.iter().all(|scorer| scorer.is_valid(phones))
    }

    /// `mel` holds frames of [`MEL`](crate::acoustic::MEL). Whether the audio is this text is left to the alignment's fit.
    pub fn align(&self, mel: ArrayView2<f32>, words: &[Variants]) -> Result<Alignment, AlignmentError> {
        let networks = if mel.nrows() <= SHORT_FRAMES { &self.networks } else { &self.networks[..1] };
        let (alignment, scores) = align(networks, mel, words)?;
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
        align(&self.networks[..1], mel, words).map(|(alignment, scores)| alignment.stretches(&scores))
    }

    /// Unlike alignment, this holds every frame's scores at once: about 15 MB a minute.
    pub fn assess(&self, mel: ArrayView2<f32>, words: &[Variants]) -> Result<Assessment, Unassessed> {
        let input = Input::new(mel);
        let heard: Vec<Heard> = self.networks.par_iter().map(|network| Heard::new(network, &input)).collect();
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
        let assess_word = |(word, said): (&AlignedWord, &Variants)| {
            let phone = |(frames, index): (&Range<usize>, usize)| AssessedPhone {
                frames: frames.clone(),
                score: scores.as_ref().map(|scores| scores.phones[index]),
                heard: best_rival(evidence.iter().map(|phones| &phones[index])),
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
