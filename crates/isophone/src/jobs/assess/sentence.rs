//! The assessment of one sentence.

use isophone_core::acoustic::{AssessedPhone, AssessedWord, Stretch, Unassessed};
use isophone_core::assessment::{
    DOUBTFUL_BELOW, FLAGGED_BELOW, Mark, Phone, Sentence, SentenceScores, Status, Word,
};
use isophone_core::features::FrameRate;
use isophone_io::corpus::Transcript;
use ndarray::{ArrayView2, s};
use rayon::prelude::*;

use crate::language::lexicon;
use crate::language::stress::split_stress;
use crate::models::aligner::{Aligner, Passage};
use crate::models::speech::SpeechModel;
use crate::{Error, Result};

/// Assessment holds a passage's every frame in memory, so a longer one is cut up.
const LONGEST_MINUTES: usize = 20;
const LONGEST_FRAMES: usize = LONGEST_MINUTES * 60 * FrameRate::USUAL.0 as usize;

/// No score is known better than this.
fn rounded(score: f32) -> f32 {
    (score * 1000.0).round() / 1000.0
}

impl Aligner {
    /// Assesses all of a recording's frames as a reading of `text`.
    pub(crate) fn assess_frames(&self, mel: ArrayView2<f32>, text: &str) -> Result<Sentence> {
        let transcript = Transcript::Text(text.trim().to_owned());
        let passage = &Passage::all(&transcript, mel.nrows())[0];
        self.assess(mel.view(), passage, &self.words(text).map_err(Error::Data)?).map_err(Error::Data)
    }

    /// One sentence for the passage or, if it is very long, one for each stretch between pauses. `mel` is the whole
    /// recording. The caller fills in the file and the link.
    pub(crate) fn assess_passage(
        &self,
        mel: ArrayView2<f32>,
        passage: &Passage,
        words: &[lexicon::Word],
    ) -> Result<Vec<Sentence>, String> {
        if passage.frames.len() <= LONGEST_FRAMES {
            return Ok(vec![self.assess(mel, passage, words)?]);
        }
        let SpeechModel { acoustic, lexicon, .. } = &self.model;
        let stretches =
            acoustic.stretches(mel.slice(s![passage.frames.clone(), ..]), &lexicon.variants(words));
        let assess = |stretch: Stretch| {
            let words = &words[stretch.words];
            let text = words.iter().map(|word| word.label.as_str()).collect::<Vec<_>>().join(" ");
            self.assess(mel, &passage.part(stretch.frames, &text), words)
        };
        stretches.map_err(|error| error.to_string())?.into_par_iter().map(assess).collect()
    }

    fn assess(
        &self,
        mel: ArrayView2<f32>,
        passage: &Passage,
        words: &[lexicon::Word],
    ) -> Result<Sentence, String> {
        let SpeechModel { acoustic, lexicon, .. } = &self.model;
        if passage.frames.len() > LONGEST_FRAMES {
            return Err(format!(
                "more than {LONGEST_MINUTES} minutes pass with no clear end of a sentence; check the transcript, or mark the sentences in an utterance tier"
            ));
        }
        let outcome =
            match acoustic.assess(mel.slice(s![passage.frames.clone(), ..]), &lexicon.variants(words)) {
                Ok(_) if lexicon.check_language(passage.text).is_err() => Err(Unassessed::Mismatch),
                outcome => outcome,
            };
        let status = match outcome {
            Ok(_) => Status::Ok,
            Err(Unassessed::Mismatch) => Status::Mismatch,
            Err(Unassessed::NoSpeech) => Status::NoSpeech,
            Err(Unassessed::PoorAudio) => Status::PoorAudio,
        };
        let phone = |(label, found): (&String, &AssessedPhone)| Phone {
            phone: label.clone(),
            start: passage.time(found.frames.start),
            end: passage.time(found.frames.end),
            score: found.score.map(rounded),
            // Stress is not heard, so the expected vowel keeps the dictionary's.
            heard: (found.heard.map(|heard| &lexicon.phones[usize::from(heard)]))
                .map(|heard| if heard == split_stress(label).0 { label } else { heard }.clone()),
            mark: match found.score {
                Some(score) if score < DOUBTFUL_BELOW && found.heard.is_none() => Mark::Missing,
                Some(score) if score < FLAGGED_BELOW => Mark::Wrong,
                Some(score) if score < DOUBTFUL_BELOW => Mark::Doubtful,
                _ => Mark::Good,
            },
            error_chance: found.score.map_or(0.0, |score| rounded(1.0 - score / 2.0)),
        };
        let word = |(word, found): (&lexicon::Word, &AssessedWord)| Word {
            word: word.label.clone(),
            start: passage.time(found.frames.start),
            end: passage.time(found.frames.end),
            score: found.score.map(rounded),
            guessed: word.unknown,
            phones: word.pronunciations[found.variant].iter().zip(&found.phones).map(phone).collect(),
            ..Word::default()
        };
        let scores = outcome
            .as_ref()
            .ok()
            .and_then(|assessment| assessment.sentence)
            .map(|scores| scores.map(rounded));
        Ok(Sentence {
            file: String::new(),
            text: passage.text.to_owned(),
            start: passage.time(0),
            end: passage.time(passage.frames.len()),
            status,
            scores: scores.map(|[accuracy, fluency, prosodic, total]| SentenceScores {
                accuracy,
                fluency,
                prosodic,
                total,
            }),
            words: words
                .iter()
                .zip(outcome.iter().flat_map(|assessment| &assessment.words))
                .map(word)
                .collect(),
            ..Sentence::default()
        })
    }
}
