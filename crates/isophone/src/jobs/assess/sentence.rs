//! The assessment of one sentence.

use std::ops::Range;

use isophone_core::acoustic::{AssessedWord, Assessment, Located, Unassessed};
use isophone_core::assessment::{Mark, Phone, Sentence, SentenceScores, Status, Word};
use isophone_core::features::FrameRate;
use isophone_io::corpus::Transcript;
use ndarray::{ArrayView2, s};
use rayon::prelude::*;

use super::diagnosis::diagnose;
use crate::models::aligned::UnknownWord;
use crate::models::aligner::{Aligner, NO_WORDS, Vowels};
use crate::models::passage::{Part, Passage};
use crate::models::script::{ForeignPhones, Script, Segment};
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
        let (script, _) =
            self.script(passage, Vowels::AsHeard, ForeignPhones::Nearest).map_err(Error::Data)?;
        self.assess(mel.view(), passage, &script).map_err(Error::Data)
    }

    /// One sentence for the passage or, if it is very long or has other speakers, one for each stretch of it. `mel` is
    /// the whole recording. The caller fills in the file and the link.
    pub(crate) fn assess_passage(
        &self,
        mel: ArrayView2<f32>,
        passage: &Passage,
    ) -> Result<(Vec<Sentence>, Vec<UnknownWord>), String> {
        let (script, is_own) = self.script(passage, Vowels::AsHeard, ForeignPhones::Nearest)?;
        let unknown = UnknownWord::among(
            script.text.usual_words().filter(|&word| is_own[word]).map(|word| &script.words[word]),
        )
        .collect();
        if passage.frames.len() <= LONGEST_FRAMES && !is_own.contains(&false) {
            return Ok((vec![self.assess(mel, passage, &script)?], unknown));
        }
        let located = self
            .model
            .acoustic
            .align(mel, passage.frames.clone(), &script.text)
            .map_err(|error| error.to_string())?;
        let assess = |(words, frames): (Vec<usize>, Range<usize>)| {
            let words = words.into_iter().map(|word| script.words[word].clone());
            let script = Script::of_words(&self.model.lexicon, ForeignPhones::Nearest, words);
            let text = script.words.iter().map(|word| word.label.as_str()).collect::<Vec<_>>().join(" ");
            let frames = passage.frames.start + frames.start..passage.frames.start + frames.end;
            let parts = vec![Part { text: &text, expected: None, is_own: true }];
            self.assess(mel, &Passage { frames, parts, is_whole: false }, &script)
        };
        Ok((own_stretches(&located, &is_own).into_par_iter().map(assess).collect::<Result<_, _>>()?, unknown))
    }

    fn assess(&self, mel: ArrayView2<f32>, passage: &Passage, script: &Script) -> Result<Sentence, String> {
        if script.words.is_empty() {
            return Err(NO_WORDS.into());
        }
        if passage.frames.len() > LONGEST_FRAMES {
            return Err(format!(
                "more than {LONGEST_MINUTES} minutes pass with no clear end of a sentence; check the transcript, or mark the sentences in an utterance tier"
            ));
        }
        let text = passage.whole_text();
        let outcome =
            match self.model.acoustic.assess(mel.slice(s![passage.frames.clone(), ..]), &script.text) {
                Ok(_) if self.model.lexicon.check_language(&text).is_err() => Err(Unassessed::Mismatch),
                outcome => outcome,
            };
        let whole = Sentence {
            text,
            start: passage.time(0),
            end: passage.time(passage.frames.len()),
            ..Sentence::default()
        };
        let assessment = match outcome {
            Ok(assessment) => assessment,
            Err(Unassessed::Mismatch) => return Ok(Sentence { status: Status::Mismatch, ..whole }),
            Err(Unassessed::NoSpeech) => return Ok(Sentence { status: Status::NoSpeech, ..whole }),
            Err(Unassessed::PoorAudio) => return Ok(Sentence { status: Status::PoorAudio, ..whole }),
        };
        let words = self.words(passage, script, &assessment);
        let spoken = || words.iter().filter(|word| !word.phones.is_empty());
        let read = spoken().filter(|word| !word.missing).count() as f32 / spoken().count() as f32;
        let scores = assessment.sentence.map(|[accuracy, fluency, prosodic, total]| {
            let [accuracy, fluency, prosodic, total] =
                [accuracy, fluency, prosodic, read * total].map(rounded);
            SentenceScores { accuracy, fluency, prosodic, total }
        });
        Ok(Sentence { scores, completeness: Some(rounded(10.0 * read)), words, ..whole })
    }

    /// Every word of the text in order, with its marks.
    fn words(&self, passage: &Passage, script: &Script, assessment: &Assessment) -> Vec<Word> {
        let said = &assessment.words;
        let mut words: Vec<Word> = said.iter().map(|found| said_word(passage, script, found)).collect();
        let rivals = said.iter().flat_map(|found| {
            script
                .segments(found.word, found.variant)
                .into_iter()
                .map(|(_, phones)| &found.phones[phones.start].rivals)
        });
        diagnose(&mut words, &rivals.collect::<Vec<_>>(), &self.model.lexicon);
        let mut all: Vec<(usize, Word)> = said.iter().map(|found| found.word).zip(words).collect();
        for &word in assessment.unsaid.iter().filter(|&&word| !script.segments(word, 0).is_empty()) {
            let earlier = said[..said.partition_point(|found| found.word < word)].last();
            let time = passage.time(earlier.map_or(said[0].frames.start, |earlier| earlier.frames.end));
            all.push((word, missing_word(script, word, time, assessment.sentence.map(|_| 0.0))));
        }
        all.sort_by_key(|(place, _)| *place);
        all.into_iter().map(|(_, word)| word).collect()
    }
}

fn said_word(passage: &Passage, script: &Script, found: &AssessedWord) -> Word {
    let phone = |(label, phones): Segment| Phone {
        phone: label.to_owned(),
        start: passage.time(found.phones[phones.start].frames.start),
        end: passage.time(found.phones[phones.end - 1].frames.end),
        score: found.phones[phones.start].score.map(rounded),
        ..Phone::default()
    };
    let word = &script.words[found.word];
    Word {
        word: word.label.clone(),
        start: passage.time(found.frames.start),
        end: passage.time(found.frames.end),
        score: found.score.map(rounded),
        guessed: word.unknown,
        phones: script.segments(found.word, found.variant).into_iter().map(phone).collect(),
        ..Word::default()
    }
}

fn missing_word(script: &Script, index: usize, time: f64, score: Option<f32>) -> Word {
    let phone = |(label, _): Segment| Phone {
        phone: label.to_owned(),
        start: time,
        end: time,
        score,
        heard: None,
        mark: Mark::Missing,
        error_chance: 1.0,
    };
    let (word, phones) = (&script.words[index], script.segments(index, 0).into_iter().map(phone).collect());
    Word {
        word: word.label.clone(),
        start: time,
        end: time,
        score,
        guessed: word.unknown,
        missing: true,
        phones,
        ..Word::default()
    }
}

/// The speaker's own words, said or not, and their frames. They are cut at long pauses and at others' turns.
fn own_stretches(located: &Located, is_own: &[bool]) -> Vec<(Vec<usize>, Range<usize>)> {
    let (said, mut unsaid) =
        (&located.alignment.words, located.unsaid.iter().copied().filter(|&word| is_own[word]).peekable());
    let cut_before = |index: usize| match located.alignment.gap_before(index) {
        gap if index == 0 => gap.start,
        gap if index == said.len() => gap.end,
        gap => gap.start.midpoint(gap.end),
    };
    let mut stretches: Vec<(Vec<usize>, Range<usize>)> = Vec::new();
    for stretch in &located.stretches {
        let indices: Vec<usize> = stretch.words.clone().collect();
        for turn in indices
            .chunk_by(|&a, &b| is_own[said[a].word] == is_own[said[b].word])
            .filter(|turn| is_own[said[turn[0]].word])
        {
            let (first, last) = (turn[0], turn[turn.len() - 1]);
            let next = said.get(last + 1).map_or(usize::MAX, |next| next.word);
            let mut words: Vec<usize> = turn.iter().map(|&index| said[index].word).collect();
            words.extend(std::iter::from_fn(|| unsaid.next_if(|&word| word < next)));
            words.sort_unstable();
            stretches.push((words, cut_before(first)..cut_before(last + 1)));
        }
    }
    stretches
}
