//! Which recordings serve as examples, and who spoke them.

use std::collections::BTreeMap;

use isophone_core::sampling::spread;
use isophone_io::corpus::Speaker;
use serde::{Deserialize, Serialize};

use crate::frames::reader::{HeardSpeaker, Reader, transcribed};
use crate::runtime::corpus::counted;
use crate::{Error, Result, Run};

/// Every two examples are compared, so time grows with the square of this.
const MOST_EXAMPLES: usize = 2000;

/// Enough of a speaker to know them again in another corpus.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Person {
    /// `None` for a lone file, which is named after its word as often as after its speaker.
    name: Option<String>,
    /// Of each recording's frame levels, in order of size.
    fingerprints: Vec<u32>,
}

impl Person {
    pub fn of(heard: &HeardSpeaker) -> Self {
        let Speaker { name, recordings, .. } = heard.speaker;
        let is_named = recordings.iter().any(|recording| recording.id != *name);
        let mut fingerprints: Vec<u32> = heard.recordings.iter().map(|word| word.fingerprint()).collect();
        fingerprints.sort_unstable();
        Self { name: is_named.then(|| name.clone()), fingerprints }
    }

    /// Whether they have the same name, or a recording in common.
    pub fn is_same(&self, other: &Self) -> bool {
        (self.name.is_some() && self.name == other.name)
            || self.fingerprints.iter().any(|own| other.fingerprints.binary_search(own).is_ok())
    }
}

/// The recordings that have a transcript, or an even share of each word's if there are very many.
pub(super) fn read_examples<'a>(
    reader: &Reader,
    speakers: &'a [Speaker],
    run: &Run,
) -> Result<Vec<HeardSpeaker<'a>>> {
    let mut listed = transcribed(speakers, run);
    let mut by_label: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    let mut unlabelled = Vec::new();
    for &(recording, ref transcript) in listed.iter().flat_map(|(_, recordings)| recordings) {
        match transcript {
            Some(label) => by_label.entry(label.clone()).or_default().push(&recording.id),
            None => unlabelled.push(&recording.id),
        }
    }
    if by_label.is_empty() {
        return Err(Error::data(
            "no example has a transcript; beside each recording put NAME.lab, holding its word",
        ));
    }
    if !(2..=MOST_EXAMPLES / 2).contains(&by_label.len()) {
        return Err(Error::Data(format!(
            "the examples have {}; recognize chooses among 2 to {} words, with a few examples of each",
            counted(by_label.len(), "different transcript"),
            MOST_EXAMPLES / 2
        )));
    }
    unlabelled
        .iter()
        .for_each(|id| run.problem(id, "this example has no transcript; put its word in a .lab file"));
    let count = |share: usize| by_label.values().map(|ids| ids.len().min(share)).sum::<usize>();
    let share = (2..=MOST_EXAMPLES).rev().find(|&share| count(share) <= MOST_EXAMPLES).unwrap_or(2);
    if count(share) < count(usize::MAX) {
        run.note(format!("Using at most {share} examples of each word, spread over the speakers."));
    }
    let mut kept: Vec<&str> =
        by_label.values().flat_map(|ids| spread(ids.len(), share).map(|at| ids[at])).collect();
    kept.sort_unstable();
    for (_, recordings) in &mut listed {
        recordings.retain(|(recording, _)| kept.binary_search(&recording.id.as_str()).is_ok());
    }
    let voices = reader.words("Reading examples", &listed, run)?;
    if voices.is_empty() { Err(run.nothing_done("no example could be used")) } else { Ok(voices) }
}
