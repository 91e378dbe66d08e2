//! The rows from which phone, word and sentence scores are predicted.
//!
//! Nothing here grows with the length of a recording, so a paragraph is scored like a sentence. Nothing comes from
//! the speaker's other recordings either.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, s};

use super::evidence::{
    LOG_DOUBT, LOG_DURATION, LOG_POSTERIOR, MEASURES, POSTERIOR, PhoneEvidence, SUBSTITUTION,
};
use super::ratings::ESTIMATES;

/// The measures that are also taken from a phone's surroundings.
const SHARED: [usize; 5] = [LOG_DURATION, LOG_POSTERIOR, POSTERIOR, LOG_DOUBT, SUBSTITUTION];
/// Phones on either side that count as the same sentence.
const SENTENCE_REACH: usize = 25;
/// Longer words, in phones, and longer pauses, in frames, are not told apart.
const LONGEST_WORD: usize = 10;
const LONGEST_PAUSE: usize = 200;
/// A phone's mean measures when well said, and last its mean rating.
pub const NORMS: usize = MEASURES + 1;
/// The views of the [`SHARED`] measures: the phones before and after, the word's mean and least, the nearby phones'
/// mean, the sentence's mean, and the phone's departure from that.
const SURROUNDINGS: usize = 7;
/// Phones on either side that count as nearby.
const NEARBY_REACH: usize = 3;
/// A phone's measures as they are and less their norms, its surroundings, and its [`Setting`].
pub const PHONE_COLUMNS: usize = 2 * MEASURES + SURROUNDINGS * SHARED.len() + Setting::COLUMNS;
pub const WORD_COLUMNS: usize = 2 * SHARED.len() + ESTIMATES + 6;
pub const SENTENCE_COLUMNS: usize = MEASURES + SHARED.len() + ESTIMATES + 16;

/// What is known of a phone besides how it and its neighbours sounded. Pairs are before and after.
struct Setting {
    usual_rating: f32,
    usual_word_rating: f32,
    usual_log_duration: f32,
    usual_posterior: f32,
    /// The probability that the phone's frames are silent.
    silence: f32,
    /// Within the word.
    phones_around: [usize; 2],
    word_length: usize,
    /// Around the word.
    pauses_around: [f32; 2],
    stray_speech_around: [f32; 2],
    sentence_pause: f32,
    sentence_stray_speech: f32,
}

impl Setting {
    const COLUMNS: usize = 14;
    const FURTHEST_FROM_EDGE: usize = 6;

    /// Stored scorers depend on this order.
    fn columns(&self) -> [f32; Self::COLUMNS] {
        let [before, after] = self.phones_around.map(|phones| phones.min(Self::FURTHEST_FROM_EDGE) as f32);
        [
            self.usual_rating,
            self.usual_word_rating,
            self.usual_log_duration,
            self.usual_posterior,
            self.silence,
            before,
            after,
            self.word_length.min(LONGEST_WORD) as f32,
            self.pauses_around[0],
            self.pauses_around[1],
            self.stray_speech_around[0],
            self.stray_speech_around[1],
            self.sentence_pause,
            self.sentence_stray_speech,
        ]
    }
}

/// An utterance's evidence, with each measure also set against what is usual for its phone.
pub struct Predictors<'a> {
    evidence: &'a [PhoneEvidence],
    norms: ArrayView2<'a, f32>,
    centred: Array2<f32>,
    shared: Array2<f32>,
}

fn mean(values: impl Iterator<Item = f32>) -> f32 {
    let (sum, count) = values.fold((0.0, 0.0f32), |(sum, count), value| (sum + value, count + 1.0));
    sum / count.max(1.0)
}

fn column_means(rows: ArrayView2<f32>) -> Array1<f32> {
    rows.sum_axis(Axis(0)) / rows.nrows().max(1) as f32
}

fn column_minima(rows: ArrayView2<f32>) -> Array1<f32> {
    rows.fold_axis(Axis(0), f32::MAX, |least, &value| least.min(value))
}

fn log_frames(frames: f32) -> f32 {
    (frames.min(LONGEST_PAUSE as f32) / 10.0).ln_1p()
}

impl<'a> Predictors<'a> {
    /// `evidence` is not empty.
    pub fn new(evidence: &'a [PhoneEvidence], norms: ArrayView2<'a, f32>) -> Self {
        let centred = Array2::from_shape_fn((evidence.len(), MEASURES), |(index, measure)| {
            evidence[index].measures[measure] - norms[[evidence[index].phone.into(), measure]]
        });
        let shared = centred.select(Axis(1), &SHARED).as_standard_layout().into_owned();
        Self { evidence, norms, centred, shared }
    }

    /// The phones of each word that has any.
    pub fn words(&self) -> Vec<std::ops::Range<usize>> {
        let mut end = 0;
        let span = |word: &[PhoneEvidence]| {
            end += word.len();
            end - word.len()..end
        };
        self.evidence.chunk_by(|a, b| a.word == b.word).map(span).collect()
    }

    fn usual_rating(&self, index: usize) -> f32 {
        self.norms[[self.evidence[index].phone.into(), MEASURES]]
    }

    pub fn phone_rows(&self) -> Array2<f32> {
        let count = self.evidence.len();
        let pause = |index: usize| {
            self.evidence.get(index).map_or(0.0, |phone| log_frames(phone.pause_before as f32))
        };
        let stray =
            |index: usize| self.evidence.get(index).map_or(0.0, |phone| log_frames(phone.stray_before));
        let mut values = Vec::with_capacity(count * PHONE_COLUMNS);
        for word in self.words() {
            let in_word = self.shared.slice(s![word.clone(), ..]);
            for index in word.clone() {
                let around = |reach: usize| index.saturating_sub(reach)..count.min(index + reach + 1);
                let phone = &self.evidence[index];
                let sentence = column_means(self.shared.slice(s![around(SENTENCE_REACH), ..]));
                values.extend(phone.measures);
                values.extend(self.centred.row(index));
                values.extend(self.shared.row(index.saturating_sub(1)));
                values.extend(self.shared.row((index + 1).min(count - 1)));
                values.extend(column_means(in_word));
                values.extend(column_minima(in_word));
                values.extend(column_means(self.shared.slice(s![around(NEARBY_REACH), ..])));
                values.extend(&sentence);
                values.extend(&self.shared.row(index) - &sentence);
                let setting = Setting {
                    usual_rating: self.usual_rating(index),
                    usual_word_rating: mean(word.clone().map(|index| self.usual_rating(index))),
                    usual_log_duration: self.norms[[phone.phone.into(), LOG_DURATION]],
                    usual_posterior: self.norms[[phone.phone.into(), POSTERIOR]],
                    silence: phone.profile[phone.profile.len() - 1],
                    phones_around: [index - word.start, word.end - 1 - index],
                    word_length: word.len(),
                    pauses_around: [word.start, word.end].map(pause),
                    stray_speech_around: [word.start, word.end].map(stray),
                    sentence_pause: mean(around(SENTENCE_REACH).map(pause)),
                    sentence_stray_speech: mean(around(SENTENCE_REACH).map(stray)),
                };
                values.extend(setting.columns());
            }
        }
        Array2::from_shape_vec((count, PHONE_COLUMNS), values).expect("whole rows")
    }

    /// One row for each of [`Self::words`], given the phone scorers' estimates.
    pub fn word_rows(&self, estimates: &Array2<f32>) -> Array2<f32> {
        let scores = estimates.column(0).to_vec();
        let (words, mut values) = (self.words(), Vec::new());
        for word in &words {
            let own = &scores[word.clone()];
            let sentence =
                word.start.saturating_sub(SENTENCE_REACH)..scores.len().min(word.end + SENTENCE_REACH);
            values.extend(column_means(self.shared.slice(s![word.clone(), ..])));
            values.extend(column_means(self.shared.slice(s![sentence.clone(), ..])));
            values.extend(column_means(estimates.slice(s![word.clone(), ..])));
            values.extend([
                own.iter().copied().fold(2.0, f32::min),
                own.iter().copied().fold(0.0, f32::max),
                own.iter().map(|score| 2.0 - score).sum(),
                mean(scores[sentence].iter().copied()),
                word.len().min(LONGEST_WORD) as f32,
                log_frames(self.evidence[word.start].pause_before as f32),
            ]);
        }
        Array2::from_shape_vec((words.len(), WORD_COLUMNS), values).expect("whole rows")
    }

    pub fn sentence_row(&self, estimates: &Array2<f32>) -> Array2<f32> {
        let scores = estimates.column(0).to_vec();
        let words = self.words();
        let word_scores = || words.iter().map(|word| mean(scores[word.clone()].iter().copied()));
        let pauses = || {
            words.iter().skip(1).map(|word| self.evidence[word.start].pause_before.min(LONGEST_PAUSE) as f32)
        };
        let spoken = mean(self.evidence.iter().map(|phone| phone.frames.len() as f32));
        let paused = mean(self.evidence.iter().map(|phone| phone.pause_before.min(LONGEST_PAUSE) as f32));
        let deviation = |column: ArrayView1<f32>| column.std(0.0);
        let loss = mean(scores.iter().map(|score| 2.0 - score));
        let mut values = column_means(self.centred.view()).to_vec();
        values.extend(self.shared.columns().into_iter().map(deviation));
        values.extend(column_means(estimates.view()));
        values.extend([
            loss.sqrt(),
            mean(scores.iter().map(|score| (2.02 - score).ln())),
            mean(scores.iter().map(|score| (1.5 - score).max(0.0))),
            mean(word_scores().map(|score| (2.0 - score).sqrt())),
            mean(word_scores().map(|score| (2.0 - score).powi(2))).sqrt(),
            mean((0..scores.len()).map(|index| self.usual_rating(index))),
            mean(pauses().map(log_frames)),
            mean(pauses().map(|frames| frames.min(10.0) / 10.0)),
            mean(pauses().map(|frames| (frames / 50.0).powi(2))).sqrt(),
            log_frames(paused),
            (spoken + paused).ln(),
            spoken.ln(),
            mean(self.evidence.iter().map(|phone| log_frames(phone.stray_before))),
            mean(self.evidence.iter().map(|phone| phone.profile[phone.profile.len() - 1])),
            (scores.len() as f32 / words.len() as f32).clamp(2.0, 5.0),
            (scores.len() as f32).clamp(10.0, 30.0).ln(),
        ]);
        Array1::from(values).insert_axis(Axis(0))
    }
}
