//! Describes words as the method needs, and matches queries with the described examples.

use std::collections::BTreeSet;
use std::sync::Arc;

use isophone_core::features::{Band, FrameRate};
use isophone_core::intrinsic::{self, Basis, Training};
use isophone_core::recognition::{Method, Recogniser, intrinsic_word, paper_word, structure_word};
use ndarray::Array2;
use rayon::prelude::*;

use super::Match;
use super::words::{Reader, SpeakerWords, Word};
use crate::frames::sample::FRAME_BUDGET;
use crate::jobs::fit::fit_training;
use crate::models::basis::load_basis;
use crate::{Error, Result, Run};

/// With less speech than this, a speaker's own statistics are mostly those of the word.
const ALONE_SECONDS: f64 = 1.5;
/// With less speech than this, a fitted basis adds nothing to the built-in one.
const FITTING_SECONDS: f64 = 30.0;

pub(super) struct Describer<'a> {
    reader: &'a Reader,
    band: Band,
    /// Empty unless the method warps intrinsic spectrograms.
    bases: Vec<Arc<Basis>>,
}

impl<'a> Describer<'a> {
    /// Unless a basis is `given`, fits one to the voices' sound. Their transcripts are not used.
    pub fn new(
        reader: &'a Reader,
        band: Band,
        given: Option<Arc<Basis>>,
        examples: &[SpeakerWords],
        queries: &[&SpeakerWords],
        run: &Run,
    ) -> Result<Self> {
        let mut describer = Self { reader, band, bases: given.into_iter().collect() };
        if reader.method != Method::Dtw || !describer.bases.is_empty() {
            return Ok(describer);
        }
        describer.bases.push(load_basis(None, band)?);
        let strangers =
            queries.iter().copied().filter(|voice| !examples.iter().any(|known| known.is_same_person(voice)));
        let voices: Vec<&SpeakerWords> =
            examples.iter().chain(strangers).filter(|voice| !describer.is_alone(voice)).collect();
        if voices.len() > 1 && voices.iter().map(|voice| seconds(voice)).sum::<f64>() >= FITTING_SECONDS {
            let mut speakers: Vec<_> = voices.iter().map(|voice| describer.frames(&voice.words)).collect();
            let frames: usize = speakers.iter().flatten().map(|(_, levels)| levels.len()).sum();
            for words in &mut speakers {
                *words = words.iter().step_by(frames.div_ceil(FRAME_BUDGET)).copied().collect();
            }
            let training = Training { band, speakers, chosen: Vec::new() };
            match fit_training(&training, intrinsic::FitMethod::Pairs.defaults(), run) {
                Ok(basis) => describer.bases.push(Arc::new(basis)),
                Err(Error::Data(_)) => {
                    run.note("These recordings do not support a basis; using the built-in one alone.")
                }
                Err(error) => return Err(error),
            }
        }
        Ok(describer)
    }

    /// Whether the method has to do without this speaker's statistics.
    pub fn is_alone(&self, voice: &SpeakerWords) -> bool {
        self.reader.method == Method::Dtw && seconds(voice) < ALONE_SECONDS
    }

    fn frames<'w>(&self, words: &'w [Word]) -> Vec<intrinsic::Recording<'w>> {
        words.iter().map(|word| self.reader.frames(word, self.band)).collect()
    }

    /// Describes words that are normalised together. Those that fail are reported and left out.
    fn describe<'w>(&self, words: &'w [Word<'w>], run: &Run) -> Vec<(&'w Word<'w>, Array2<f32>)> {
        let frames = self.frames(words);
        let projected: Vec<_> =
            self.bases.iter().map(|basis| basis.project_speaker(&frames, usize::MAX)).collect();
        let describe = |(index, word): (usize, &'w Word<'w>)| {
            let spoken = word.spoken.clone();
            let described = match self.reader.method {
                Method::Dtw => Ok(intrinsic_word(
                    &projected.iter().map(|all| all[index].view()).collect::<Vec<_>>(),
                    spoken,
                )),
                Method::Structure => structure_word(frames[index], self.band, spoken),
                Method::Paper => paper_word(frames[index], spoken),
            };
            Some((word, described.map_err(|cause| run.problem(&word.recording.id, cause)).ok()?))
        };
        words.par_iter().enumerate().filter_map(describe).collect()
    }

    fn describe_voice<'w>(
        &self,
        voice: &'w SpeakerWords<'w>,
        alone: bool,
        run: &Run,
    ) -> Vec<(&'w Word<'w>, Array2<f32>)> {
        let together = if alone { 1 } else { voice.words.len() };
        voice.words.par_chunks(together).flat_map(|words| self.describe(words, run)).collect()
    }
}

fn seconds(voice: &SpeakerWords) -> f64 {
    FrameRate::USUAL.seconds(voice.words.iter().map(|word| word.spoken.len()).sum())
}

pub(super) struct Vocabulary<'a> {
    describer: &'a Describer<'a>,
    alone: bool,
    labels: Vec<&'a str>,
    /// Each speaker of examples, with their examples' numbers.
    speakers: Vec<(&'a SpeakerWords<'a>, std::ops::Range<usize>)>,
    recogniser: Recogniser,
}

impl<'a> Vocabulary<'a> {
    /// For queries that are `alone`, each example is described alone too, so that like meets like.
    pub fn new(
        describer: &'a Describer,
        examples: &'a [SpeakerWords],
        alone: bool,
        run: &Run,
    ) -> Result<Self> {
        let described: Vec<_> =
            examples.par_iter().map(|voice| describer.describe_voice(voice, alone, run)).collect();
        let mut next = 0;
        let numbers = described.iter().map(|words| {
            next += words.len();
            next - words.len()..next
        });
        let speakers = examples.iter().zip(numbers).collect();
        let label_of = |word: &'a Word| word.transcript.as_deref().unwrap_or_default();
        let labels = Vec::from_iter(
            described.iter().flatten().map(|(word, _)| label_of(word)).collect::<BTreeSet<_>>(),
        );
        let number = |word| labels.partition_point(|&label| label < label_of(word));
        let (numbers, words): (Vec<_>, Vec<_>) =
            described.iter().flatten().map(|(word, described)| (number(word), described.view())).unzip();
        let recogniser = Recogniser::new(describer.reader.method, &words, numbers);
        let recogniser = recogniser.map_err(|_| run.nothing_done("no example could be used"))?;
        Ok(Self { describer, alone, labels, speakers, recogniser })
    }

    pub fn name(&self, voice: &SpeakerWords, run: &Run) -> Result<Vec<Match>> {
        // Transcripts mean that accuracy is being measured, which the speaker's own examples would flatter.
        let measured = voice.words.iter().any(|word| word.transcript.is_some());
        let own = self.speakers.iter().filter(|(speaker, _)| measured && speaker.is_same_person(voice));
        let left_out: Vec<usize> = own.flat_map(|(_, examples)| examples.clone()).collect();
        let panel = self.recogniser.without(&left_out);
        let name = |(word, described): (&Word, Array2<f32>)| {
            run.check()?;
            let scores = panel.scores(described.view()).map_err(Error::data)?;
            let mut ranked: Vec<_> =
                scores.into_iter().zip(&self.labels).filter(|(score, _)| score.is_finite()).collect();
            ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
            let Some(&(score, label)) = ranked.first() else {
                run.problem(&word.recording.id, "every example is by this same speaker; add other people's");
                return Ok(None);
            };
            Ok(Some(Match {
                file: word.recording.id.clone(),
                label: label.to_string(),
                score,
                runner_up: ranked.get(1).map(|(_, label)| label.to_string()),
                transcript: word.transcript.as_deref().map(|said| self.spelling(said).to_owned()),
            }))
        };
        let named = self.describer.describe_voice(voice, self.alone, run).into_par_iter().map(name);
        Ok(named.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }

    /// The examples' spelling of a transcript that differs from theirs only in case.
    fn spelling<'s>(&'s self, said: &'s str) -> &'s str {
        let alike = self.labels.iter().find(|label| label.to_lowercase() == said.to_lowercase());
        alike.filter(|_| !self.labels.contains(&said)).unwrap_or(&said)
    }
}
