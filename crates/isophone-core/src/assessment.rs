//! The results of assessing pronunciation.

use serde::{Deserialize, Serialize};

/// What the evidence says of one sound, whatever score experts would give it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mark {
    #[default]
    Good,
    Doubtful,
    Wrong,
    /// It was left out, alone or with its whole word.
    Missing,
}

impl Mark {
    pub fn name(self) -> &'static str {
        match self {
            Self::Good => "good",
            Self::Doubtful => "doubtful",
            Self::Wrong => "wrong",
            Self::Missing => "missing",
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    #[default]
    Ok,
    /// The audio is not this text.
    Mismatch,
    NoSpeech,
    PoorAudio,
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Mismatch => "mismatch",
            Self::NoSpeech => "no_speech",
            Self::PoorAudio => "poor_audio",
        }
    }
}

/// Times are in seconds from the start of the recording. Scores are `None` if the model has no scorer.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Phone {
    pub phone: String,
    pub start: f64,
    pub end: f64,
    /// 0–2.
    pub score: Option<f32>,
    /// The phone itself, unless the evidence names another, or the phone with a vowel after it. `None` if it was left
    /// out.
    pub heard: Option<String>,
    pub mark: Mark,
    /// The probability that it was changed, left out or given a vowel.
    pub error_chance: f32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Word {
    pub word: String,
    pub start: f64,
    pub end: f64,
    /// 0–10.
    pub score: Option<f32>,
    /// Whether its phones were guessed from the spelling.
    pub guessed: bool,
    /// Whether it was not read. It then takes no time.
    pub missing: bool,
    /// The place among `phones` of the vowel that took the stress, if that was the wrong one.
    pub misplaced_stress: Option<usize>,
    /// Whether the reader paused before it, inside a phrase.
    pub after_hesitation: bool,
    pub phones: Vec<Phone>,
}

/// Each 0–10.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct SentenceScores {
    pub accuracy: f32,
    pub fluency: f32,
    pub prosodic: f32,
    pub total: f32,
}

/// The melody and timing of a reading. Each is `None` where there is too little to measure.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Prosody {
    /// Syllables a second, from the first word to the last.
    pub rate: Option<f32>,
    /// Semitones between the 10th and 90th percentiles of the vowels' pitch.
    pub pitch_range: Option<f32>,
    /// Hz at every [`PITCH_STEP`] from the first word's start, and 0 where there is no voice.
    pub pitch: Vec<u16>,
}

/// In seconds.
pub const PITCH_STEP: f64 = 0.03;

/// A recording, or one utterance of its utterance tier.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Sentence {
    pub file: String,
    pub text: String,
    pub start: f64,
    pub end: f64,
    pub status: Status,
    pub scores: Option<SentenceScores>,
    /// 0–10: the share of the words that were read. `None` unless the status is `Ok`.
    pub completeness: Option<f32>,
    pub prosody: Prosody,
    /// Empty unless the status is `Ok`.
    pub words: Vec<Word>,
    /// A relative link to the audio, and what to add to a time to find it there.
    pub audio: Option<(String, f64)>,
}
