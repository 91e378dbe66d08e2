//! One speaker's alignment in one recording, in seconds and labels.

use isophone_core::acoustic::Located;
use isophone_io::corpus::PhoneLabels;
use isophone_io::labels::Interval;
use serde::{Deserialize, Serialize};

use crate::language::lexicon::Word;
use crate::models::passage::Passage;
use crate::models::script::Script;

/// The label of a stretch whose phones are unknown, as the Montreal Forced Aligner writes it.
const UNKNOWN_SOUND: &str = "spn";
/// A word is doubtful when its confidence is lower.
const LEAST_CONFIDENCE: f32 = 0.5;
/// The labels of the doubtful stretches.
pub(crate) const UNWRITTEN: &str = "unwritten speech";
const POOR_FIT: &str = "poor fit";
const NOT_ALIGNED: &str = "not aligned";

/// A word that no dictionary had, and the phones that it was given.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct UnknownWord {
    /// In lower case, unless the dictionary tells cases apart.
    pub word: String,
    /// With spaces between the phones.
    pub pronunciation: String,
}

impl UnknownWord {
    pub(crate) fn among<'a>(words: impl IntoIterator<Item = &'a Word>) -> impl Iterator<Item = Self> {
        let unknown = words.into_iter().filter(|word| word.unknown);
        unknown.map(|word| Self { word: word.label.clone(), pronunciation: word.pronunciations[0].join(" ") })
    }
}

/// What became of a word of the transcript.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum WordStatus {
    /// It was found.
    Ok,
    /// It has a place, but the sound there is not much like it.
    Doubtful,
    /// It was not said.
    Unsaid,
    /// Its whole utterance could not be aligned.
    Unaligned,
}

impl WordStatus {
    /// As `alignment.csv` has it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Doubtful => "doubtful",
            Self::Unsaid => "unsaid",
            Self::Unaligned => "unaligned",
        }
    }
}

/// A word of the transcript, as it was read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WordOutcome {
    /// As on the word tier.
    pub word: String,
    /// Its start and end in seconds, if it has a place.
    pub times: Option<(f64, f64)>,
    /// The chance that this word is what was said there, if it has a place and known phones.
    pub confidence: Option<f32>,
    /// Whether it was found.
    pub status: WordStatus,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Aligned {
    /// Pauses are gaps. ARPAbet vowels carry the dictionary's stress.
    pub labels: PhoneLabels,
    /// Every word of the transcript, in order.
    pub words: Vec<WordOutcome>,
    /// Where text and audio disagree, and how.
    pub doubts: Vec<Interval>,
    /// One for each time that such a word occurs.
    pub unknown_words: Vec<UnknownWord>,
    /// Why utterances were left out. Each is one of the file's problems; `labels` is empty if all were.
    pub failures: Vec<String>,
}

fn without_times(word: &Word, status: WordStatus) -> WordOutcome {
    WordOutcome { word: word.label.clone(), times: None, confidence: None, status }
}

impl Aligned {
    /// Keeps the words of the script that are the speaker's own.
    pub fn new(passage: &Passage, script: &Script, is_own: &[bool], located: &Located) -> Self {
        let (mut aligned, alignment) = (Self::default(), &located.alignment);
        let mut unsaid = located.unsaid.iter().copied().filter(|&word| is_own[word]).peekable();
        let mut unwritten = located.unwritten.iter().peekable();
        for index in 0..=alignment.words.len() {
            let (said, gap) = (alignment.words.get(index), alignment.gap_before(index));
            let is_earlier = |&word: &usize| said.is_none_or(|said| word < said.word);
            let skipped: Vec<&Word> =
                std::iter::from_fn(|| unsaid.next_if(is_earlier)).map(|word| &script.words[word]).collect();
            aligned.words.extend(skipped.iter().map(|word| without_times(word, WordStatus::Unsaid)));
            match unwritten.next_if(|frames| frames.start < gap.end) {
                Some(frames) => aligned.doubts.push(passage.interval(frames.clone(), UNWRITTEN)),
                None if !skipped.is_empty() && !gap.is_empty() => {
                    aligned.doubts.push(passage.interval(gap, unsaid_label(&skipped)))
                }
                None => {}
            }
            if said.is_some_and(|said| is_own[said.word]) {
                aligned.add_word(passage, script, located, index);
            }
        }
        aligned
    }

    fn add_word(&mut self, passage: &Passage, script: &Script, located: &Located, index: usize) {
        let (said, confidence) = (&located.alignment.words[index], located.confidences[index]);
        let (word, segments) = (&script.words[said.word], script.segments(said.word, said.variant));
        let interval = passage.interval(said.frames(), &word.label);
        if segments.is_empty() {
            self.labels.phones.push(passage.interval(said.frames(), UNKNOWN_SOUND));
        }
        for (label, phones) in segments {
            self.labels.phones.push(
                passage.interval(said.phones[phones.start].start..said.phones[phones.end - 1].end, label),
            );
        }
        let is_doubtful = confidence < LEAST_CONFIDENCE;
        match self.doubts.last_mut() {
            _ if !is_doubtful => {}
            Some(last) if last.label == POOR_FIT && last.end == interval.start => last.end = interval.end,
            _ => self.doubts.push(passage.interval(said.frames(), POOR_FIT)),
        }
        self.words.push(WordOutcome {
            times: Some((interval.start, interval.end)),
            confidence: confidence.is_finite().then_some(confidence),
            ..without_times(word, if is_doubtful { WordStatus::Doubtful } else { WordStatus::Ok })
        });
        self.labels.words.push(interval);
        self.unknown_words.extend(UnknownWord::among([word]));
    }

    pub fn failed(passage: &Passage, reason: &str, words: &[&Word]) -> Self {
        let whole =
            (!passage.frames.is_empty()).then(|| passage.interval(0..passage.frames.len(), NOT_ALIGNED));
        Self {
            labels: PhoneLabels::default(),
            words: words.iter().map(|word| without_times(word, WordStatus::Unaligned)).collect(),
            doubts: whole.into_iter().collect(),
            unknown_words: UnknownWord::among(words.iter().copied()).collect(),
            failures: vec![passage.locate(reason)],
        }
    }

    pub fn append(&mut self, later: Self) {
        self.labels.words.extend(later.labels.words);
        self.labels.phones.extend(later.labels.phones);
        self.words.extend(later.words);
        self.doubts.extend(later.doubts);
        self.unknown_words.extend(later.unknown_words);
        self.failures.extend(later.failures);
    }
}

fn unsaid_label(words: &[&Word]) -> String {
    match words {
        [first, _, _, .., last] => format!("unsaid: {} … {}", first.label, last.label),
        few => {
            format!("unsaid: {}", few.iter().map(|word| word.label.as_str()).collect::<Vec<_>>().join(" "))
        }
    }
}
