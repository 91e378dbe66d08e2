//! A whole acoustic model: how it aligns and assesses an utterance.

use std::ops::Range;

use ndarray::{ArrayView2, Axis, s};
use rayon::prelude::*;

use super::align::alignment::AlignedWord;
use super::align::passes::{AlignmentError, Located, Scrutiny, locate};
use super::align::scores::Scores;
use super::align::text::Text;
use super::network::classifier::{AcousticNetwork, mean_scores};
use super::network::input::Input;
use super::phones::{Phone, STATES_PER_PHONE, class_count};
use super::score::evidence::Heard;
use super::score::rivals::Rivals;
use super::score::scorer::Scorer;

/// A recording as short as one word gives a network little to go by, so all of them align it.
const SHORT_FRAMES: usize = 150;
/// It is also heard with this much of its recording on either side.
const CONTEXT_FRAMES: usize = 50;
/// A short utterance with fewer frames than this to a phone is slowed down.
const ROOMY_PHONE_FRAMES: usize = 4;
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
    /// Those that were said, and the places in the text of those that were not.
    pub words: Vec<AssessedWord>,
    pub unsaid: Vec<usize>,
    /// 0–10: accuracy, fluency, prosody and total. Like every score, `None` without a scorer.
    pub sentence: Option<[f32; 4]>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct AssessedWord {
    /// Its place among the text's words, and which pronunciation.
    pub word: usize,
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
    pub rivals: Rivals,
}

impl Model {
    /// Whether the parts agree with each other and with a phone set of this size.
    pub fn is_valid(&self, phones: usize) -> bool {
        phones > 0
            && !self.networks.is_empty()
            && self.networks.iter().all(|network| network.is_valid(phones))
            && self.scorer.iter().all(|scorer| scorer.is_valid(phones))
    }

    fn phones(&self) -> usize {
        (self.networks[0].log_priors.len() - class_count(0)) / STATES_PER_PHONE
    }

    /// Finds a text in the frames `within` a recording's frames of [`MEL`](crate::acoustic::MEL). The result counts
    /// frames from the first of those.
    pub fn align(
        &self,
        mel: ArrayView2<f32>,
        within: Range<usize>,
        text: &Text,
    ) -> Result<Located, AlignmentError> {
        let is_short = within.len() <= SHORT_FRAMES;
        let margin = if is_short { CONTEXT_FRAMES } else { 0 };
        let first = within.start.saturating_sub(margin);
        let mel = mel.slice(s![first..mel.nrows().min(within.end + margin), ..]);
        let within = within.start - first..within.end - first;
        let slowing = (ROOMY_PHONE_FRAMES * text.phones_in(text.usual_words())).div_ceil(within.len().max(1));
        let networks = if is_short { &self.networks } else { &self.networks[..1] };
        if !is_short || !(2..=ROOMY_PHONE_FRAMES).contains(&slowing) {
            return self.listen(networks, mel, within, text);
        }
        // A phone takes three frames, which is more than hurried speech has.
        let slowing = slowing.min(STATES_PER_PHONE);
        let slow =
            mel.select(Axis(0), &(0..slowing * mel.nrows()).map(|frame| frame / slowing).collect::<Vec<_>>());
        let located =
            self.listen(networks, slow.view(), slowing * within.start..slowing * within.end, text)?;
        Ok(located.quickened(slowing))
    }

    fn listen(
        &self,
        networks: &[AcousticNetwork],
        mel: ArrayView2<f32>,
        within: Range<usize>,
        text: &Text,
    ) -> Result<Located, AlignmentError> {
        let input = Input::new(mel);
        if input.is_steady() {
            return Err(AlignmentError::NoSpeech);
        }
        let scores = Scores::heard(networks, &input, within.clone(), text);
        drop(input);
        locate(text, mel.slice(s![within, ..]), &scores, self.phones(), Scrutiny::Lenient)
    }

    /// `text` has no blends. Unlike alignment, this holds every frame's scores at once: about 15 MB a minute.
    pub fn assess(&self, mel: ArrayView2<f32>, text: &Text) -> Result<Assessment, Unassessed> {
        let input = Input::new(mel);
        if input.is_steady() {
            return Err(Unassessed::NoSpeech);
        }
        let heard: Vec<Heard> = self.networks.par_iter().map(|network| Heard::new(network, &input)).collect();
        let together = mean_scores(heard.iter().map(|heard| heard.scores.clone()));
        let scores =
            Scores::new(input.len(), together.ncols(), |frames| together.slice(s![frames, ..]).to_owned());
        let located = match locate(text, mel, &scores, self.phones(), Scrutiny::Strict) {
            Err(AlignmentError::NoSpeech) => Err(Unassessed::NoSpeech),
            _ if input.contrast < LEAST_CLEAR_CONTRAST && input.len() > 100 => Err(Unassessed::PoorAudio),
            outcome => outcome.map_err(|_| Unassessed::Mismatch),
        }?;
        let evidence: Vec<_> =
            heard.par_iter().map(|heard| heard.evidence(&located.alignment, &text.words)).collect();
        if evidence[0].is_empty() {
            return Err(Unassessed::Mismatch);
        }
        let scores = self.scorer.as_ref().map(|scorer| scorer.score(evidence));
        let (mut phone_index, mut word_index) = (0.., 0..);
        let assess_word = |said: &AlignedWord| {
            let phone = |((&phone, frames), index): ((&Phone, &Range<usize>), usize)| AssessedPhone {
                frames: frames.clone(),
                score: scores.as_ref().map(|scores| scores.phones[index]),
                rivals: Rivals::with_additions(together.view(), &located.alignment.classes, phone, frames),
            };
            let expected = text.words[said.word][said.variant].phones.iter();
            let phones: Vec<_> = expected.zip(&said.phones).zip(&mut phone_index).map(phone).collect();
            let score = scores
                .as_ref()
                .filter(|_| !phones.is_empty())
                .and_then(|scores| Some(scores.words[word_index.next()?]));
            AssessedWord { word: said.word, variant: said.variant, frames: said.frames(), score, phones }
        };
        let words = located.alignment.words.iter().map(assess_word).collect();
        Ok(Assessment { words, unsaid: located.unsaid, sentence: scores.map(|scores| scores.sentence) })
    }
}
