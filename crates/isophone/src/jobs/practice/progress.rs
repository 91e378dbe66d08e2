//! What a learner's attempts show together.

use std::collections::HashMap;

use isophone_core::assessment::{Mark, Sentence, SentenceScores};
use isophone_core::feedback::Advice;
use isophone_io::counted;
use isophone_io::table::Table;
use serde::Serialize;

use super::attempt::Attempt;
use super::vowels::VowelChart;
use crate::jobs::assess::advice::{Coach, mean_total};
use crate::jobs::assess::prosody::delivery;

/// Advice should follow the learner as they improve.
const ATTEMPTS_ADVISED_ON: usize = 30;
const ATTEMPTS_SHOWN: usize = 200;
/// The trend compares this many first attempts with as many last ones.
const TREND_SPAN: usize = 5;

/// An attempt in its place among the others.
#[derive(Clone, Debug, Serialize)]
pub struct Step {
    /// Counted from 1.
    pub number: usize,
    /// Of the total as it is shown, since the last attempt at the same sentence.
    pub change: Option<f32>,
    /// What was found.
    #[serde(flatten)]
    pub attempt: Attempt,
}

/// One learner's progress.
#[derive(Clone, Debug, Serialize)]
pub struct Progress {
    /// The latest attempts, in order.
    pub steps: Vec<Step>,
    /// How the scores have moved, in words.
    pub trend: String,
    /// Its examples count their sentences among `steps`.
    pub practise: Vec<Advice>,
    /// The one thing that would help most, or that nothing stands out.
    pub next_step: String,
    /// On the other sounds that were wrong in the latest attempt.
    pub tips: Vec<Advice>,
    /// For the steady vowels in `practise` and `tips`.
    pub charts: Vec<VowelChart>,
}

impl Progress {
    pub(super) fn of(attempts: Vec<Attempt>, coach: &Coach) -> Self {
        let sentences: Vec<Sentence> = attempts.iter().map(|attempt| attempt.sentence.clone()).collect();
        let [first_advised, first_shown] =
            [ATTEMPTS_ADVISED_ON, ATTEMPTS_SHOWN].map(|count| attempts.len().saturating_sub(count));
        let recent = &sentences[first_advised..];
        let (mut practise, next_step) = coach.advise(recent, &delivery(recent));
        for example in practise.iter_mut().flat_map(|advice| &mut advice.examples) {
            example.sentence += first_advised - first_shown;
        }
        let mut tips = sentences.last().map(|latest| coach.tips(latest)).unwrap_or_default();
        tips.retain(|tip| practise.iter().all(|advice| advice.phone != tip.phone));
        for example in tips.iter_mut().flat_map(|tip| &mut tip.examples) {
            example.sentence = attempts.len() - 1 - first_shown;
        }
        let chart = |advice: &Advice| VowelChart::of(advice.phone.as_ref()?, &attempts[first_advised..]);
        let charts = practise.iter().chain(&tips).filter_map(chart).collect();
        Self {
            steps: steps(attempts).skip(first_shown).collect(),
            trend: trend(&sentences),
            practise,
            next_step,
            tips,
            charts,
        }
    }
}

fn steps(attempts: Vec<Attempt>) -> impl Iterator<Item = Step> {
    let mut latest = HashMap::new();
    attempts.into_iter().zip(1..).map(move |(attempt, number)| {
        let tenths = attempt.sentence.scores.map(|scores| (10.0 * scores.total).round());
        let change =
            tenths.and_then(|now| Some((now - latest.insert(attempt.sentence.text.clone(), now)?) / 10.0));
        Step { number, change, attempt }
    })
}

fn trend(sentences: &[Sentence]) -> String {
    let attempts = counted(sentences.len(), "attempt");
    let Some(best) = sentences.iter().filter_map(|sentence| Some(sentence.scores?.total)).reduce(f32::max)
    else {
        return format!("{attempts}.");
    };
    let span = TREND_SPAN.min(sentences.len() / 2);
    match [&sentences[..span], &sentences[sentences.len() - span..]].map(mean_total) {
        [Some(first), Some(last)] if span > 1 => {
            format!(
                "{attempts}, best {best:.1}. Your first {span} averaged {first:.1}, your last {span} {last:.1}."
            )
        }
        _ => format!("{attempts}, best {best:.1}."),
    }
}

/// A row for each of a learner's attempts.
pub fn history_table(learner: &str, attempts: &[Attempt]) -> Table {
    let sentences = || attempts.iter().map(|attempt| &attempt.sentence);
    let cell =
        |value: Option<f32>| value.map_or(f64::NAN, |value| (f64::from(value) * 1000.0).round() / 1000.0);
    let scores = |aspect: fn(SentenceScores) -> f32| {
        sentences().map(move |sentence| cell(sentence.scores.map(aspect)))
    };
    let marked = |sentence: &Sentence| {
        let words =
            sentence.words.iter().filter(|word| word.phones.iter().any(|phone| phone.mark >= Mark::Wrong));
        words.map(|word| word.word.as_str()).collect::<Vec<_>>().join(" ")
    };
    Table::new()
        .text("learner", attempts.iter().map(|_| learner))
        .integer("attempt", 1..=attempts.len())
        .text("time", attempts.iter().map(|attempt| &attempt.time))
        .text("sentence", sentences().map(|sentence| &sentence.text))
        .number("accuracy", scores(|scores| scores.accuracy))
        .number("fluency", scores(|scores| scores.fluency))
        .number("prosodic", scores(|scores| scores.prosodic))
        .number("total", scores(|scores| scores.total))
        .number("completeness", sentences().map(|sentence| cell(sentence.completeness)))
        .number("rate", sentences().map(|sentence| cell(sentence.prosody.rate)))
        .number("pitch_range", sentences().map(|sentence| cell(sentence.prosody.pitch_range)))
        .text("wrong_words", sentences().map(marked))
}
