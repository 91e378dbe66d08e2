//! A loaded model, and the alignment of one recording with it.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use isophone_core::acoustic::MEL;
use isophone_core::features::{FrameRate, Output};
use isophone_io::corpus::{PhoneLabels, Recording, Transcript};
use isophone_io::labels::Interval;
use isophone_io::pronouncing::Dictionary;
use ndarray::{ArrayView2, s};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::language::lexicon::Word;
use crate::models::source::ModelSource;
use crate::models::speech::{FILE_NAME, SpeechModel};
use crate::{Error, Result, Run};

/// The label of a stretch whose phones are unknown, as the Montreal Forced Aligner writes it.
const UNKNOWN_SOUND: &str = "spn";
pub(crate) const MISMATCH: &str =
    "the audio does not seem to be this text; check the transcript and its language";

#[derive(Clone, Debug, Default, PartialEq, clap::Args, Serialize, Deserialize)]
#[serde(default)]
pub struct ModelSettings {
    /// Acoustic model made by 'train' [default: built-in English]
    #[arg(long, value_name = "FILE")]
    pub model: Option<ModelSource>,
    /// Pronunciations to add to the model's, or to use instead of them: a word on each line, then its phones
    /// [default: none]
    #[arg(long, value_name = "FILE")]
    pub dictionary: Option<PathBuf>,
}

/// How a word's pronunciation is chosen.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Vowels {
    /// Whichever fits the audio best.
    AsHeard,
    /// Only those with the vowels of the dictionary's first, so that a word has the same vowels for every speaker.
    Usual,
}

/// A word that no dictionary had, and the phones that it was given.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct UnknownWord {
    pub word: String,
    pub pronunciation: String,
}

impl UnknownWord {
    pub(crate) fn among(words: &[Word]) -> impl Iterator<Item = Self> {
        let unknown = words.iter().filter(|word| word.unknown);
        unknown.map(|word| Self { word: word.label.clone(), pronunciation: word.pronunciations[0].join(" ") })
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Aligned {
    /// Pauses are gaps. ARPAbet vowels carry the dictionary's stress.
    pub labels: PhoneLabels,
    /// One for each time that such a word occurs.
    pub unknown_words: Vec<UnknownWord>,
    /// Why utterances were left out. Each is one of the file's problems; `labels` is empty if all were.
    pub failures: Vec<String>,
}

/// A stretch of a recording with its own text.
pub(crate) struct Passage<'a> {
    pub frames: Range<usize>,
    pub text: &'a str,
    is_whole: bool,
}

impl<'a> Passage<'a> {
    pub fn all(transcript: &'a Transcript, frames: usize) -> Vec<Self> {
        let passage = |utterance: &'a Interval| {
            let within = FrameRate::USUAL.frames_within(utterance.start, utterance.end);
            Self {
                frames: within.start.min(frames)..within.end.min(frames),
                text: &utterance.label,
                is_whole: false,
            }
        };
        match transcript {
            Transcript::Text(text) => vec![Self { frames: 0..frames, text, is_whole: true }],
            Transcript::Utterances(utterances) => utterances.iter().map(passage).collect(),
            Transcript::Turns { turns, speaker } => {
                (turns.iter().filter(|turn| speaker.is_none() || turn.speaker == *speaker))
                    .map(|turn| Self { text: &turn.text, frames: 0..frames, is_whole: true })
                    .collect()
            }
        }
    }

    /// `frames` are counted from this passage's start.
    pub fn part<'b>(&self, frames: Range<usize>, text: &'b str) -> Passage<'b> {
        Passage {
            frames: self.frames.start + frames.start..self.frames.start + frames.end,
            text,
            is_whole: false,
        }
    }

    /// In seconds from the start of the recording.
    pub fn time(&self, frame: usize) -> f64 {
        FrameRate::USUAL.seconds(self.frames.start + frame)
    }

    /// A reason, with the place that it concerns.
    pub fn locate(&self, reason: &str) -> String {
        if self.is_whole {
            reason.to_owned()
        } else {
            format!("the utterance at {:.2} s: {reason}", self.time(0))
        }
    }
}

/// What a recording says. `None` means that it cannot be known, and `run` has the reason.
pub(crate) fn transcript_of(recording: &Recording, run: &Run) -> Option<Transcript> {
    let transcript = run.attempt(&recording.id, recording.transcript())?;
    if transcript.is_none() {
        run.problem(&recording.id, "has no transcript; put its words in a .txt or .lab file of the same name, or give --text or --prompts");
    }
    transcript
}

#[derive(Debug)]
pub struct Aligner {
    pub(crate) model: SpeechModel,
}

/// Tells whether a file has been replaced since it was loaded.
type Stamps = Vec<Option<(PathBuf, u64, SystemTime)>>;

impl Aligner {
    /// The last model is kept, so loading it again costs nothing.
    pub fn load(settings: &ModelSettings) -> Result<Arc<Self>> {
        static LAST: Mutex<Option<(ModelSettings, Stamps, Arc<Aligner>)>> = Mutex::new(None);
        let model = settings.model.as_ref().and_then(|source| source.file(FILE_NAME));
        let stamp = |path: &PathBuf| {
            let metadata = path.metadata().ok()?;
            Some((std::path::absolute(path).ok()?, metadata.len(), metadata.modified().ok()?))
        };
        let stamps: Stamps = model.iter().chain(&settings.dictionary).map(stamp).collect();
        let mut last = LAST.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, _, aligner)) = last.as_ref().filter(|last| last.0 == *settings && last.1 == stamps) {
            return Ok(aligner.clone());
        }
        let mut model = settings.model.as_ref().map_or_else(SpeechModel::english, SpeechModel::read)?;
        if let Some(path) = &settings.dictionary {
            let additions = Dictionary::read(path)?;
            let unusable =
                additions.entries().find_map(|(word, phones)| model.lexicon.checked(word, phones).err());
            // The dictionary that a model was trained with may have phones that its corpus never used.
            if model.lexicon.dictionary() != Some(&additions) {
                unusable
                    .map_or(Ok(()), |reason| Err(Error::Setting(format!("{}: {reason}", path.display()))))?;
                model.lexicon.additions = Some(additions);
            }
        }
        Ok(last.insert((settings.clone(), stamps, Arc::new(Self { model }))).2.clone())
    }

    /// What the model needs from the front end.
    pub fn input(&self) -> Output {
        Output::Mel(MEL)
    }

    /// Whether the phones are CMUdict's.
    pub fn is_english(&self) -> bool {
        self.model.lexicon.is_english()
    }

    /// The words of a text, or the reason why the model cannot use it.
    pub(crate) fn words(&self, text: &str) -> Result<Vec<Word>, String> {
        let words = self.model.lexicon.words(text)?;
        if words.is_empty() {
            return Err("the transcript has no words".into());
        }
        Ok(words)
    }

    /// Aligns all of a recording's frames of [`Aligner::input`].
    pub(crate) fn align(&self, mel: ArrayView2<f32>, transcript: &Transcript, vowels: Vowels) -> Aligned {
        let align = |passage: &Passage| {
            let mut aligned = Aligned::default();
            if let Err(reason) = self.align_passage(mel, passage, vowels, &mut aligned) {
                aligned.failures.push(passage.locate(&reason));
            }
            aligned
        };
        let mut all = Aligned::default();
        for part in Passage::all(transcript, mel.nrows()).par_iter().map(align).collect::<Vec<_>>() {
            all.labels.words.extend(part.labels.words);
            all.labels.phones.extend(part.labels.phones);
            all.unknown_words.extend(part.unknown_words);
            all.failures.extend(part.failures);
        }
        all
    }

    fn align_passage(
        &self,
        mel: ArrayView2<f32>,
        passage: &Passage,
        vowels: Vowels,
        aligned: &mut Aligned,
    ) -> Result<(), String> {
        let SpeechModel { acoustic, lexicon, .. } = &self.model;
        let mut words = self.words(passage.text)?;
        aligned.unknown_words.extend(UnknownWord::among(&words));
        lexicon.check_language(passage.text)?;
        if vowels == Vowels::Usual {
            words.iter_mut().for_each(Word::keep_usual_vowels);
        }
        let mel = mel.slice(s![passage.frames.clone(), ..]);
        let alignment = acoustic.align(mel, &lexicon.variants(&words)).map_err(|error| error.to_string())?;
        if alignment.fit.is_mismatch() {
            return Err(MISMATCH.into());
        }
        let interval = |frames: &Range<usize>, label: &str| {
            Interval::new(passage.time(frames.start), passage.time(frames.end), label)
        };
        for (word, found) in words.iter().zip(&alignment.words) {
            let labels = word.pronunciations[found.variant].iter().map(String::as_str).chain([UNKNOWN_SOUND]);
            aligned.labels.words.push(interval(&found.frames(), &word.label));
            aligned
                .labels
                .phones
                .extend(found.phones.iter().zip(labels).map(|(frames, label)| interval(frames, label)));
        }
        Ok(())
    }
}
