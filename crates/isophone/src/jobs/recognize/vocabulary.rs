//! Described examples, and the naming of queries by them.

use std::collections::BTreeSet;

use isophone_core::intrinsic::discrimination::Tag;
use isophone_core::recognition::{Method, Recogniser, Verdict, distances_between};
use ndarray::{Array2, ArrayView2};
use rayon::prelude::*;

use super::describer::Describer;
use super::examples::Person;
use super::results::Match;
use crate::frames::reader::{Heard, HeardSpeaker, Reader};
use crate::{Error, Result, Run};

/// All that is costly to find out about the examples.
pub(super) struct Described {
    /// Each example's label, and its speaker's number.
    pub tags: Vec<(String, u32)>,
    pub words: Vec<Array2<f32>>,
    pub distances: Array2<f32>,
}

impl Described {
    /// For queries that are `alone`, each example is described alone too, so that like meets like.
    pub fn new(
        describer: &Describer,
        reader: &Reader,
        examples: &[HeardSpeaker],
        alone: bool,
        run: &Run,
    ) -> Result<Self> {
        let of_speaker = |(speaker, voice): (usize, &HeardSpeaker)| {
            let tagged = |(word, described): (&Heard, _)| {
                ((word.transcript.clone().unwrap_or_default(), speaker as u32), described)
            };
            describer.describe(reader, voice, alone, run).into_iter().map(tagged).collect::<Vec<_>>()
        };
        let (tags, words): (Vec<_>, Vec<Array2<f32>>) =
            examples.par_iter().enumerate().flat_map(of_speaker).unzip();
        let distances =
            distances_between(describer.method, &Vec::from_iter(words.iter().map(ArrayView2::from)));
        let distances = distances.map_err(|_| run.nothing_done("no example could be used"))?;
        Ok(Self { tags, words, distances })
    }
}

pub(super) struct Vocabulary<'a> {
    labels: Vec<&'a str>,
    people: &'a [Person],
    recogniser: Recogniser,
    /// Whether a query that matches no example gets a label all the same.
    force: bool,
}

impl<'a> Vocabulary<'a> {
    pub fn new(method: Method, described: &'a Described, people: &'a [Person], force: bool) -> Result<Self> {
        let labels =
            Vec::from_iter(described.tags.iter().map(|(label, _)| label.as_str()).collect::<BTreeSet<_>>());
        let tag = |(label, speaker): &(String, u32)| Tag {
            label: labels.partition_point(|&known| known < label.as_str()),
            speaker: *speaker,
        };
        let (words, tags) =
            (Vec::from_iter(described.words.iter().map(ArrayView2::from)), described.tags.iter().map(tag));
        let recogniser = Recogniser::new(method, &words, tags.collect(), described.distances.view());
        Ok(Self { labels, people, recogniser: recogniser.map_err(Error::data)?, force })
    }

    /// Names the described `words` of one speaker.
    pub fn name(
        &self,
        voice: &HeardSpeaker,
        words: Vec<(&Heard, Array2<f32>)>,
        run: &Run,
    ) -> Result<Vec<Match>> {
        // Transcripts mean that accuracy is being measured, which the speaker's own examples would flatter.
        let (measured, person) = (words.iter().any(|(word, _)| word.transcript.is_some()), Person::of(voice));
        let own = (0..).zip(self.people).filter(|(_, known)| measured && known.is_same(&person));
        let panel = self.recogniser.without(&Vec::from_iter(own.map(|(speaker, _)| speaker)));
        let name = |(word, described): (&Heard, Array2<f32>)| {
            run.check()?;
            let Verdict { ranked, is_known } = panel.verdict(described.view()).map_err(Error::data)?;
            let Some(&(_, score)) = ranked.first() else {
                run.problem(&word.recording.id, "every example is by this same speaker; add other people's");
                return Ok(None);
            };
            let mut labels = ranked.iter().map(|&(label, _)| self.labels[label].to_owned());
            let transcript = word.transcript.as_deref().map(|said| self.spelling(said));
            Ok(Some(Match {
                file: word.recording.id.clone(),
                label: if is_known || self.force { labels.next() } else { None },
                score,
                runner_up: labels.next(),
                is_foreign: transcript
                    .is_some_and(|said| ranked.iter().all(|&(label, _)| self.labels[label] != said)),
                transcript: transcript.map(str::to_owned),
            }))
        };
        Ok(words.into_par_iter().map(name).collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }

    /// The examples' spelling of a transcript that differs from theirs only in case.
    fn spelling<'s>(&'s self, said: &'s str) -> &'s str {
        let alike = self.labels.iter().find(|label| label.to_lowercase() == said.to_lowercase());
        alike.filter(|_| !self.labels.contains(&said)).unwrap_or(&said)
    }
}
