//! The speech that a model learns from.

use std::collections::BTreeSet;

use isophone_core::acoustic::{Input, MEL, Progress, Ratings, TrainingError};
use isophone_core::features::{BandEvidence, FrontEnd, Output};
use isophone_io::corpus::{Recording, Speaker, Transcript};
use ndarray::{Array2, s};

use super::ratings::RatedCorpus;
use crate::frames::decode::read_frames;
use crate::language::lexicon::Word;
use crate::models::passage::{Passage, transcript_of};
use crate::{Error, Result, Run};

/// A stretch of speech whose words are not yet phones.
pub(super) struct Transcribed {
    pub origin: Origin,
    pub speaker: usize,
    pub mel: Array2<f32>,
    pub text: String,
    pub rated: Option<(Vec<Word>, Ratings)>,
}

pub(super) struct Origin {
    id: String,
    /// How a message about this part of the recording begins.
    place: String,
    pub evidence: BandEvidence,
}

impl Origin {
    pub fn fail(&self, reason: &str, run: &Run) {
        run.problem(&self.id, format!("{}{reason}", self.place));
    }
}

impl Progress for Run {
    fn stage(&self, name: &str, steps: usize) {
        Run::stage(self, name, steps);
    }

    fn step(&self) -> Result<(), TrainingError> {
        Run::step(self).map_err(|_| TrainingError::Interrupted)
    }
}

pub(super) fn read_speech(
    speakers: &[Speaker],
    rated: Option<&RatedCorpus>,
    run: &Run,
) -> Result<Vec<Transcribed>> {
    // One name in two inputs may be one person, who must not be on both sides when speakers are held out.
    fn person(speaker: &Speaker) -> &str {
        speaker.name.rsplit('/').next().unwrap_or_default()
    }
    let people: Vec<&str> = speakers.iter().map(person).collect::<BTreeSet<_>>().into_iter().collect();
    let numbered =
        speakers.iter().map(|speaker| (speaker, people.partition_point(|&name| name < person(speaker))));
    let recordings: Vec<(&Recording, usize)> = numbered
        .flat_map(|(speaker, number)| speaker.recordings.iter().map(move |recording| (recording, number)))
        .collect();
    let front_end = FrontEnd::new(&[Output::Mel(MEL)]);
    let read = run.map("Reading", &recordings, |&(recording, speaker)| {
        let rated = rated.and_then(|rated| rated.get(&recording.id));
        let transcript = match rated {
            Some(rated) => {
                let words: Vec<&str> = rated.words.iter().map(|word| word.label.as_str()).collect();
                Some(Transcript::Text(words.join(" ")))
            }
            None => transcript_of(recording, run),
        };
        let Some(transcript) = transcript else { return Ok(Vec::new()) };
        let Some((frames, decoded)) = read_frames(recording, &front_end, run)? else { return Ok(Vec::new()) };
        let transcribed = |passage: Passage| {
            let mel = frames.features[0].slice(s![passage.frames.clone(), ..]);
            if Input::new(mel).is_steady() {
                run.problem(&recording.id, passage.locate("no speech was found in the audio"));
                return None;
            }
            Some(Transcribed {
                origin: Origin {
                    id: recording.id.clone(),
                    place: passage.locate(""),
                    evidence: decoded.evidence,
                },
                speaker,
                mel: mel.to_owned(),
                text: passage.whole_text(),
                rated: rated.map(|rated| (rated.words.clone(), rated.ratings.clone())),
            })
        };
        Ok(Passage::all(&transcript, frames.len()).into_iter().filter_map(transcribed).collect())
    })?;
    Ok(read.into_iter().flatten().collect())
}

pub(super) fn training_failure(error: TrainingError) -> Error {
    if error == TrainingError::Interrupted { Error::Interrupted } else { Error::data(error) }
}
