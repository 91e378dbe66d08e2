//! A loaded model, and the alignment of one recording with it.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use isophone_core::acoustic::MEL;
use isophone_core::features::Output;
use isophone_io::corpus::Transcript;
use isophone_io::pronouncing::Dictionary;
use ndarray::ArrayView2;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::language::lexicon::Word;
use crate::models::aligned::Aligned;
use crate::models::passage::Passage;
use crate::models::script::{ForeignPhones, Script};
use crate::models::source::ModelSource;
use crate::models::speech::{FILE_NAME, SpeechModel};
use crate::{Error, Result};

pub(crate) const NO_WORDS: &str = "the transcript has no words";

/// The options that choose the acoustic model and its dictionary.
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

/// An acoustic model with its dictionary, ready to align and assess.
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

    /// The words of a passage, or the reason why the model cannot use it. With them comes whether each is this
    /// speaker's.
    pub(crate) fn script(
        &self,
        passage: &Passage,
        vowels: Vowels,
        foreign: ForeignPhones,
    ) -> Result<(Script<'_>, Vec<bool>), String> {
        let lexicon = &self.model.lexicon;
        let (mut script, mut is_own) = (Script::new(lexicon, foreign), Vec::new());
        for part in &passage.parts {
            for mut phrase in lexicon.phrases(part.text)? {
                if vowels == Vowels::Usual {
                    phrase.readings.iter_mut().flatten().for_each(Word::keep_usual_vowels);
                }
                script.push(phrase, part.expected.clone());
            }
            is_own.resize(script.words.len(), part.is_own);
        }
        Ok((script, is_own))
    }

    /// Aligns all of a recording's frames of [`Aligner::input`], and keeps the labels that are not in doubt.
    pub(crate) fn align(&self, mel: ArrayView2<f32>, transcript: &Transcript, vowels: Vowels) -> Aligned {
        let mut aligned = self.align_with_doubts(mel, transcript, vowels);
        aligned.labels.leave_out(&aligned.doubts);
        aligned
    }

    pub(crate) fn align_with_doubts(
        &self,
        mel: ArrayView2<f32>,
        transcript: &Transcript,
        vowels: Vowels,
    ) -> Aligned {
        let align = |passage: &Passage| {
            self.align_passage(mel, passage, vowels)
                .unwrap_or_else(|reason| Aligned::failed(passage, &reason, &[]))
        };
        let mut all = Aligned::default();
        for part in Passage::all(transcript, mel.nrows()).par_iter().map(align).collect::<Vec<_>>() {
            all.append(part);
        }
        if all.words.is_empty() && all.failures.is_empty() {
            all.failures.push(NO_WORDS.into());
        }
        all
    }

    fn align_passage(
        &self,
        mel: ArrayView2<f32>,
        passage: &Passage,
        vowels: Vowels,
    ) -> Result<Aligned, String> {
        let (script, is_own) = self.script(passage, vowels, ForeignPhones::Blended)?;
        if script.words.is_empty() {
            return Ok(Aligned::default());
        }
        let located = self.model.lexicon.check_language(&passage.whole_text()).and_then(|()| {
            self.model
                .acoustic
                .align(mel, passage.frames.clone(), &script.text)
                .map_err(|error| error.to_string())
        });
        let written: Vec<&Word> =
            script.text.usual_words().filter(|&word| is_own[word]).map(|word| &script.words[word]).collect();
        Ok(match located {
            Ok(located) => Aligned::new(passage, &script, &is_own, &located),
            // Nothing need be heard where the transcript has only a remark.
            Err(_) if written.iter().all(|word| word.pronunciations[0].is_empty() && !word.unknown) => {
                Aligned::default()
            }
            Err(reason) => Aligned::failed(passage, &reason, &written),
        })
    }
}
