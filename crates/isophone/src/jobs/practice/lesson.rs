//! The sentences to practise, and the teacher's recordings of them.

use std::path::{Path, PathBuf};

use isophone_core::assessment::{Sentence, Status};
use isophone_io::audio::{self, AudioSource};
use isophone_io::corpus::is_audio_name;
use isophone_io::transcripts::{Prompt, read_prompts, read_sentences};
use rayon::prelude::*;
use serde::Serialize;

use crate::{Error, Result, Run};

/// One sentence of a lesson.
#[derive(Clone, Debug, Serialize)]
pub struct Exercise {
    /// As the lesson writes it.
    pub text: String,
    /// The teacher's reading, if the lesson has one.
    pub model: Option<ModelReading>,
}

/// A teacher's recording of a sentence.
#[derive(Clone, Debug, Serialize)]
pub struct ModelReading {
    /// Its words' times and its pitch.
    pub sentence: Sentence,
    /// The sound, as a WAV file.
    #[serde(skip)]
    pub wav: Vec<u8>,
}

type Assess<'a> = &'a (dyn Fn(&[f32], &str) -> Result<Sentence> + Sync);

pub(super) fn built_in() -> Vec<Exercise> {
    include_str!("sentences.txt")
        .lines()
        .map(|text| Exercise { text: text.to_owned(), model: None })
        .collect()
}

pub(super) fn read(file: &Path, assess: Assess, run: &Run) -> Result<Vec<Exercise>> {
    let (sentences, prompts) = (read_sentences(file)?, read_prompts(file).unwrap_or_default());
    let recordings = recordings_beside(file);
    let exercise = |(place, text): (usize, String)| {
        let path = recordings.iter().find(|path| is_named_after(path, place + 1, &text, &prompts));
        let model = path.and_then(|path| {
            let note = |error| run.note(format!("{} is not offered as a model: {error}.", path.display()));
            model_reading(path, &text, assess).map_err(note).ok()
        });
        Exercise { text, model }
    };
    Ok(run.install(|| sentences.into_par_iter().enumerate().map(exercise).collect()))
}

/// Those in a folder with the lesson's name come before those in the lesson's own folder.
fn recordings_beside(file: &Path) -> Vec<PathBuf> {
    let within = |folder: PathBuf| {
        let entries = folder.read_dir().into_iter().flatten().flatten();
        let mut paths: Vec<PathBuf> =
            entries.map(|entry| entry.path()).filter(|path| is_audio_name(path)).collect();
        paths.sort();
        paths
    };
    [file.with_extension(""), file.with_file_name(".")].into_iter().flat_map(within).collect()
}

/// By the sentence's name in the lesson or by its place, with or without leading zeros.
fn is_named_after(path: &Path, number: usize, text: &str, prompts: &[Prompt]) -> bool {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let name = prompts.iter().find(|prompt| prompt.text == text).map(|prompt| Path::new(&prompt.name));
    let name = name.and_then(Path::file_stem).map(|name| name.to_string_lossy());
    let number = name.as_ref().and_then(|name| name.parse().ok()).unwrap_or(number);
    name.as_ref() == Some(&stem) || stem.parse() == Ok(number)
}

fn model_reading(path: &Path, text: &str, assess: Assess) -> Result<ModelReading> {
    let (samples, _) =
        audio::read_all(&AudioSource::new(path)).map_err(|error| Error::Data(error.reason()))?;
    let sentence = assess(&samples, text)?;
    if sentence.status != Status::Ok {
        return Err(Error::data("it does not seem to be a clear reading of its sentence"));
    }
    Ok(ModelReading { sentence, wav: audio::wav_bytes(&samples, audio::RATE) })
}
