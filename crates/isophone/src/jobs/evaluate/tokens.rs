//! The labelled stretches that are scored, and their frames.

use std::collections::BTreeMap;
use std::ops::Range;

use isophone_core::features::FrameRate;
use isophone_core::intrinsic::abx::abx_error;
use isophone_core::intrinsic::discrimination::{Tag, phone_accuracy, word_precision};
use isophone_core::intrinsic::spoken_part;
use isophone_core::random::generator;
use isophone_core::sampling::spread;
use isophone_io::corpus::Transcript;
use isophone_io::labels::{Interval, is_silence};
use ndarray::{Array2, ArrayView2, Axis, s};
use rand::seq::SliceRandom;

use super::scores::Measure;
use crate::frames::sample::Excerpt;
use crate::language::stress::split_stress;
use crate::{Error, Result, Run};

/// Every pair of words is warped, so time grows with the square of this.
const MOST_WORDS: usize = 1000;
const MOST_PHONES: usize = 12_000;
/// In running speech, shorter words are mostly function words too reduced to recognise alone.
const SHORTEST_WORD_SECONDS: f64 = 0.35;
/// A longer stretch under one transcript is not taken for a word.
const LONGEST_WORD_SECONDS: f64 = 3.0;
/// Triphones are drawn by whole contexts, with this many at most of one.
const MOST_TRIPHONES: usize = 8000;
const MOST_OF_A_CONTEXT: usize = 200;
/// Phones further apart than this, in seconds, are not neighbours.
const LONGEST_GAP: f64 = 0.011;

/// Some frames of one recording, and what they are.
pub(super) struct Item {
    tag: Tag,
    /// Numbers the neighbours of a triphone.
    context: usize,
    recording: usize,
    frames: Range<usize>,
}

/// The words, the phones' middle frames and the triphones, each in order of speaker.
pub(super) struct Items([Vec<Item>; 3]);

/// The frames of each of the [`Items`], or of one speaker's.
#[derive(Default)]
pub(super) struct Cut([Vec<Array2<f32>>; 3]);

impl FromIterator<Self> for Cut {
    fn from_iter<Speakers: IntoIterator<Item = Self>>(speakers: Speakers) -> Self {
        let mut all = Self::default();
        for speaker in speakers {
            all.0.iter_mut().zip(speaker.0).for_each(|(all, own)| all.extend(own));
        }
        all
    }
}

impl Cut {
    pub fn width(&self) -> usize {
        self.0.iter().flatten().next().map_or(0, Array2::ncols)
    }
}

impl Items {
    pub fn find(speakers: &[&Vec<Excerpt>], run: &Run) -> Self {
        let (mut words, mut phones, mut contexts) =
            (Types::new(), Types::new(), BTreeMap::<_, Vec<_>>::new());
        let mut numbers = BTreeMap::new();
        for (speaker, excerpts) in (0..).zip(speakers) {
            for (recording, excerpt) in excerpts.iter().enumerate() {
                let item =
                    |label, frames| Item { tag: Tag { label, speaker }, context: 0, recording, frames };
                let mut labels = run
                    .attempt(&excerpt.recording.id, excerpt.recording.phones())
                    .flatten()
                    .unwrap_or_default();
                labels.phones.retain(|phone| !is_silence(&phone.label));
                let name = |phone: &Interval| split_stress(&phone.label).0.to_owned();
                for phone in &labels.phones {
                    let middle = excerpt.locate(phone).map(|frames| frames.start.midpoint(frames.end));
                    phones.entry(name(phone)).or_default().extend(middle.map(|at| item(0, at..at + 1)));
                }
                for [before, phone, after] in labels.phones.array_windows() {
                    let adjoin = (phone.start - before.end).max(after.start - phone.end) < LONGEST_GAP;
                    let frames =
                        excerpt.locate(&Interval::new(before.start, after.end, "")).filter(|_| adjoin);
                    let next = numbers.len();
                    let label = *numbers.entry(name(phone)).or_insert(next);
                    contexts
                        .entry((name(before), name(after)))
                        .or_default()
                        .extend(frames.map(|at| item(label, at)));
                }
                for (word, frames) in words_of(excerpt, labels.words, run) {
                    words.entry(word.to_lowercase()).or_default().push(item(0, frames));
                }
            }
        }
        let phones = thinned(shared(phones).into_iter().flatten().collect(), MOST_PHONES);
        let mut kinds =
            [drawn_words(words, run), phones, drawn_triphones(contexts.into_values().collect(), run)];
        kinds.iter_mut().for_each(|items| items.sort_by_key(|item| item.tag.speaker));
        Self(kinds)
    }

    /// Of words, phones and triphones.
    pub fn counts(&self) -> [usize; 3] {
        self.0.each_ref().map(Vec::len)
    }

    /// A speaker's items, from each of their recordings' `features`, which have a frame for every `step` usual ones.
    pub fn cut(&self, speaker: usize, features: &[ArrayView2<f32>], step: usize) -> Cut {
        let frames = |item: &Item| {
            let (features, Range { start, end }) = (features[item.recording], item.frames.clone());
            let first = start.div_ceil(step).min(features.nrows() - 1);
            features.slice(s![first..end.div_ceil(step).max(first + 1), ..]).to_owned()
        };
        let own = |item: &&Item| item.tag.speaker as usize == speaker;
        Cut(self.0.each_ref().map(|items| items.iter().filter(own).map(frames).collect()))
    }

    /// On the first `dimensions`. `None` if the items do not allow the measure.
    pub fn measure(&self, measure: Measure, cut: &Cut, dimensions: usize) -> Result<Option<f64>> {
        let kind = match measure {
            Measure::WordPrecision | Measure::WordAbxError => 0,
            Measure::PhoneAccuracy => 1,
            Measure::AbxError => 2,
        };
        let frames: Vec<_> = cut.0[kind].iter().map(|frames| frames.slice(s![.., ..dimensions])).collect();
        let (tags, contexts): (Vec<_>, Vec<_>) =
            self.0[kind].iter().map(|item| (item.tag, item.context)).unzip();
        match measure {
            Measure::WordPrecision => word_precision(&frames, &tags).map_err(Error::data),
            Measure::AbxError | Measure::WordAbxError => {
                abx_error(&frames, &tags, &contexts).map_err(Error::data)
            }
            Measure::PhoneAccuracy => Ok(ndarray::concatenate(Axis(0), &frames)
                .ok()
                .and_then(|frames| phone_accuracy(frames.view(), &tags))),
        }
    }
}

/// Whole word types are drawn, since a word's tokens are only of use together.
fn drawn_words(words: Types, run: &Run) -> Vec<Item> {
    let mut words = shared(words);
    words.shuffle(&mut generator(run.seed, 2));
    let most_of_a_type = MOST_WORDS / words.len().clamp(1, 25);
    words.into_iter().flat_map(|tokens| thinned(tokens, most_of_a_type)).take(MOST_WORDS).collect()
}

/// From the contexts in which some speaker has two phones.
fn drawn_triphones(mut contexts: Vec<Vec<Item>>, run: &Run) -> Vec<Item> {
    let contrast = |[a, b]: &[Item; 2]| a.tag.speaker == b.tag.speaker && a.tag.label != b.tag.label;
    contexts.retain(|items| items.array_windows().any(contrast));
    contexts.shuffle(&mut generator(run.seed, 3));
    let numbered = |(context, items)| {
        thinned(items, MOST_OF_A_CONTEXT).into_iter().map(move |item| Item { context, ..item })
    };
    contexts.into_iter().enumerate().flat_map(numbered).take(MOST_TRIPHONES).collect()
}

type Types = BTreeMap<String, Vec<Item>>;

/// A recording's words from its word tier or, without one, whatever short stretches have a transcript.
fn words_of(excerpt: &Excerpt, mut tier: Vec<Interval>, run: &Run) -> Vec<(String, Range<usize>)> {
    let mut words = Vec::new();
    if tier.is_empty() {
        match run.attempt(&excerpt.recording.id, excerpt.recording.transcript()).flatten() {
            Some(Transcript::Text(text)) => {
                words.extend(spoken_part(&excerpt.levels).map(|frames| (text, frames)))
            }
            Some(timed) => tier = timed.into_intervals(),
            None => {}
        }
    }
    tier.retain(|word| !is_silence(&word.label) && word.end - word.start > SHORTEST_WORD_SECONDS - 1e-6);
    words
        .extend(tier.into_iter().filter_map(|word| excerpt.locate(&word).map(|frames| (word.label, frames))));
    words.retain(|(_, frames)| FrameRate::USUAL.seconds(frames.len()) <= LONGEST_WORD_SECONDS);
    words
}

/// The types that several speakers have, numbered.
fn shared(types: Types) -> Vec<Vec<Item>> {
    let mut types: Vec<_> = types.into_values().collect();
    types.retain(|tokens| tokens.iter().any(|token| token.tag.speaker != tokens[0].tag.speaker));
    for (label, tokens) in types.iter_mut().enumerate() {
        tokens.iter_mut().for_each(|token| token.tag.label = label);
    }
    types
}

fn thinned(tokens: Vec<Item>, most: usize) -> Vec<Item> {
    let mut kept = spread(tokens.len(), most).peekable();
    tokens
        .into_iter()
        .enumerate()
        .filter_map(|(index, token)| kept.next_if_eq(&index).map(|_| token))
        .collect()
}
