//! The tables of `assess`.

use isophone_core::assessment::{Sentence, SentenceScores, Word};
use isophone_core::feedback::Learner;
use isophone_io::table::Table;

use super::advice::in_brief;
use super::stress;

/// Without the digits that widening to `f64` would invent.
fn cell(score: Option<f32>) -> f64 {
    score.map_or(f64::NAN, |score| (f64::from(score) * 1000.0).round() / 1000.0)
}

#[derive(Clone, Copy)]
struct WordRow<'a> {
    file: &'a str,
    speaker: &'a str,
    /// Counted from 0 through all of a speaker's scored utterances in a file.
    index: usize,
    word: &'a Word,
}

fn word_rows(learners: &[Learner]) -> Vec<WordRow<'_>> {
    let mut rows = Vec::new();
    for learner in learners {
        for sentences in learner.sentences.chunk_by(|a, b| a.file == b.file) {
            let words = sentences.iter().flat_map(|sentence| &sentence.words).enumerate();
            rows.extend(words.map(|(index, word)| WordRow {
                file: &sentences[0].file,
                speaker: &learner.name,
                index,
                word,
            }));
        }
    }
    rows
}

fn word_columns<'a>(rows: impl Iterator<Item = &'a WordRow<'a>> + Clone) -> Table {
    Table::new()
        .text("file", rows.clone().map(|row| row.file))
        .text("speaker", rows.clone().map(|row| row.speaker))
        .integer("word_index", rows.clone().map(|row| row.index))
        .text("word", rows.map(|row| &row.word.word))
}

pub(crate) fn phones(learners: &[Learner]) -> Table {
    let words = word_rows(learners);
    let phones = || words.iter().flat_map(|row| &row.word.phones);
    word_columns(words.iter().flat_map(|row| std::iter::repeat_n(row, row.word.phones.len())))
        .text("phone", phones().map(|phone| &phone.phone))
        .number("start", phones().map(|phone| phone.start))
        .number("end", phones().map(|phone| phone.end))
        .number("score", phones().map(|phone| cell(phone.score)))
        .text("heard", phones().map(|phone| phone.heard.as_deref().unwrap_or_default()))
        .text("mark", phones().map(|phone| phone.mark.name()))
}

fn stress_verdict(word: &Word) -> &'static str {
    match word.misplaced_stress {
        Some(_) => "wrong",
        None if stress::can_judge(word) => "good",
        None => "",
    }
}

pub(crate) fn words(learners: &[Learner]) -> Table {
    let rows = word_rows(learners);
    word_columns(rows.iter())
        .number("start", rows.iter().map(|row| row.word.start))
        .number("end", rows.iter().map(|row| row.word.end))
        .number("score", rows.iter().map(|row| cell(row.word.score)))
        .text("stress", rows.iter().map(|row| stress_verdict(row.word)))
        .integer("pause_before", rows.iter().map(|row| row.word.after_hesitation.into()))
}

pub(crate) fn utterances(learners: &[Learner]) -> Table {
    let sentences = || learners.iter().flat_map(|learner| &learner.sentences);
    let scores = |aspect: fn(SentenceScores) -> f32| {
        sentences().map(move |sentence: &Sentence| cell(sentence.scores.map(aspect)))
    };
    Table::new()
        .text("file", sentences().map(|sentence| &sentence.file))
        .text(
            "speaker",
            learners.iter().flat_map(|learner| std::iter::repeat_n(&learner.name, learner.sentences.len())),
        )
        .text("status", sentences().map(|sentence| sentence.status.name()))
        .number("accuracy", scores(|scores| scores.accuracy))
        .number("fluency", scores(|scores| scores.fluency))
        .number("prosodic", scores(|scores| scores.prosodic))
        .number("total", scores(|scores| scores.total))
        .number("start", sentences().map(|sentence| sentence.start))
        .number("end", sentences().map(|sentence| sentence.end))
        .number("completeness", sentences().map(|sentence| cell(sentence.completeness)))
        .number("rate", sentences().map(|sentence| cell(sentence.prosody.rate)))
        .number("pitch_range", sentences().map(|sentence| cell(sentence.prosody.pitch_range)))
        .integer(
            "pauses",
            sentences().map(|sentence| sentence.words.iter().filter(|word| word.after_hesitation).count()),
        )
}

pub(crate) fn speakers(learners: &[Learner]) -> Table {
    Table::new()
        .text("speaker", learners.iter().map(|learner| &learner.name))
        .integer("utterances", learners.iter().map(Learner::assessed_sentences))
        .number("total", learners.iter().map(|learner| cell(learner.total)))
        .number("structure_score", learners.iter().map(|learner| learner.structure_score.unwrap_or(f64::NAN)))
        .text("practise", learners.iter().map(|learner| in_brief(&learner.practise)))
        .text("next_step", learners.iter().map(|learner| &learner.next_step))
        .number("rate", learners.iter().map(|learner| cell(learner.delivery.rate)))
        .number("pitch_range", learners.iter().map(|learner| cell(learner.delivery.pitch_range)))
        .integer("pauses", learners.iter().map(|learner| learner.delivery.pauses))
        .integer("stress_errors", learners.iter().map(|learner| learner.delivery.stress_errors))
}
