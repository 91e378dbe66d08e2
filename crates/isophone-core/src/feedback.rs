//! What a learner, and the teacher of a class, are told after an assessment.

use serde::{Deserialize, Serialize};

use crate::assessment::{Sentence, Status};
use crate::structure::Verdict;

/// What a piece of advice is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Topic {
    UnreadWords,
    /// One phone, wherever it comes.
    Sound,
    VoicedEndings,
    DroppedEndings,
    AddedVowels,
    WordStress,
    Pauses,
    Rate,
    FlatPitch,
}

/// Something that is worth practising.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Advice {
    pub topic: Topic,
    /// For a [`Topic::Sound`], the phone and what it was most often heard as, if one sound stands out.
    pub phone: Option<String>,
    pub heard: Option<String>,
    /// In plain words: what to work on, the evidence for it, and what to do. A phone outside English has no `how`.
    pub title: String,
    pub finding: String,
    pub how: String,
    /// A word with the sound, and the word that the error turns it into.
    pub minimal_pairs: Vec<[String; 2]>,
    /// The learner's clearest cases.
    pub examples: Vec<Example>,
}

/// One of a learner's words.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Example {
    pub word: String,
    /// Indices into the learner's sentences, and into that sentence's words.
    pub sentence: usize,
    pub position: usize,
}

/// Two sounds that were heard one for the other, and whose tokens are not shown to be distinct.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Confusion {
    pub phones: [String; 2],
    pub tokens: [usize; 2],
    /// How many of each one's tokens were heard as the other.
    pub swapped: [usize; 2],
    pub distance: f64,
    pub verdict: Verdict,
}

/// The prosody of all of a learner's readings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Delivery {
    /// The medians of the sentences' values.
    pub rate: Option<f32>,
    pub pitch_range: Option<f32>,
    /// Words that were read, and those of them that came after a pause inside a phrase.
    pub words: usize,
    pub pauses: usize,
    /// Words whose stress can be judged, and those of them that had it on the wrong syllable.
    pub long_words: usize,
    pub stress_errors: usize,
}

/// A recording, or a part of one, that could not be used.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    pub file: String,
    pub reason: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Learner {
    pub name: String,
    /// The mean total of the sentences that have one.
    pub total: Option<f32>,
    /// How far apart the learner keeps the sounds: 1 is as far as the reference does.
    pub structure_score: Option<f64>,
    /// The most useful first.
    pub practise: Vec<Advice>,
    /// The one thing that would help most, or that nothing stands out.
    pub next_step: String,
    pub confusions: Vec<Confusion>,
    pub delivery: Delivery,
    pub sentences: Vec<Sentence>,
    pub failures: Vec<Failure>,
    /// The learner's phone tree and the reference's, over the same phones, as one SVG drawing.
    pub trees: Option<String>,
}

impl Learner {
    pub fn assessed_sentences(&self) -> usize {
        self.sentences.iter().filter(|sentence| sentence.status == Status::Ok).count()
    }

    /// Counts those that got no score, and those that could not be read at all.
    pub fn all_sentences(&self) -> usize {
        self.sentences.len() + self.failures.len()
    }
}

/// Advice that several learners of a class share.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lesson {
    /// With no finding or examples, which are each learner's own.
    pub advice: Advice,
    /// Their places in the class.
    pub learners: Vec<usize>,
}

/// What is said of a whole class.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ClassSummary {
    pub findings: Vec<String>,
    /// The most widely needed first.
    pub lessons: Vec<Lesson>,
    /// Those that belong to no learner.
    pub failures: Vec<Failure>,
}

/// How a page names a phone.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct SoundName {
    pub label: &'static str,
    pub ipa: &'static str,
    /// A word that has it.
    pub keyword: &'static str,
}
