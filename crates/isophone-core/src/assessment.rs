//! The results of assessing pronunciation.

use serde::{Deserialize, Serialize};

/// A phone that scores less is flagged as wrong.
pub const FLAGGED_BELOW: f32 = 1.3;
/// A phone that scores less is shown as doubtful.
pub const DOUBTFUL_BELOW: f32 = 1.65;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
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
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Phone {
    pub phone: String,
    pub start: f64,
    pub end: f64,
    /// 0–2.
    pub score: Option<f32>,
    /// The phone that it sounded most like. `None` if it was left out.
    pub heard: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Word {
    pub word: String,
    pub start: f64,
    pub end: f64,
    /// 0–10.
    pub score: Option<f32>,
    /// Whether its phones were guessed from the spelling.
    pub guessed: bool,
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

/// A recording, or one utterance of its utterance tier.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sentence {
    pub file: String,
    pub text: String,
    pub start: f64,
    pub end: f64,
    pub status: Status,
    pub scores: Option<SentenceScores>,
    /// Empty unless the status is `Ok`.
    pub words: Vec<Word>,
    /// A relative link to the audio, and what to add to a time to find it there.
    pub audio: Option<(String, f64)>,
}

/// A sound that is worth practising.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Advice {
    pub phone: String,
    pub tokens: usize,
    pub weak: usize,
    /// What it was most often heard as, if one sound stands out.
    pub heard: Option<String>,
    /// The learner's worst words with it.
    pub examples: Vec<Example>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Example {
    pub word: String,
    /// Indices into the learner's sentences, and into that sentence's words.
    pub sentence: usize,
    pub position: usize,
}

/// Two sounds that the learner keeps less far apart than the reference does.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WeakContrast {
    pub phones: [String; 2],
    /// The learner's distance as a share of the reference's.
    pub share: f64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Learner {
    pub name: String,
    /// The mean total of the sentences that have one.
    pub total: Option<f32>,
    /// How far apart the learner keeps the sounds: 1 is as far as the reference does.
    pub structure_score: Option<f64>,
    pub practise: Vec<Advice>,
    pub contrasts: Vec<WeakContrast>,
    pub sentences: Vec<Sentence>,
    /// The learner's phone tree and the reference's, over the same phones, as one SVG drawing.
    pub trees: Option<String>,
}

impl Learner {
    pub fn assessed_sentences(&self) -> usize {
        self.sentences.iter().filter(|sentence| sentence.status == Status::Ok).count()
    }
}
