//! Word lists in another language, whose transcripts are each too short to give that away.

use std::collections::{BTreeMap, HashSet};

use isophone_io::corpus::{Recording, Speaker};
use rayon::prelude::*;

use crate::models::aligner::{Aligner, ModelSettings};
use crate::{Result, Run};

/// A transcript with more words is judged alone, when it is aligned.
const MOST_WORDS: usize = 3;
/// A folder is a word list if one of its first few recordings has a short transcript.
const RECORDINGS_TRIED: usize = 3;

/// Which recordings a job aligns.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Aligning {
    All,
    ThoseWithoutPhones,
}

/// Judges the short transcripts of each folder together, and leaves out those that the model cannot read.
pub(crate) fn in_model_language(
    mut speakers: Vec<Speaker>,
    model: &ModelSettings,
    aligning: Aligning,
    run: &Run,
) -> Result<Vec<Speaker>> {
    let mut folders: BTreeMap<&str, Vec<&Recording>> = BTreeMap::new();
    for recording in speakers.iter().flat_map(|speaker| &speaker.recordings) {
        folders.entry(recording.id.rsplit_once('/').unwrap_or_default().0).or_default().push(recording);
    }
    let lists: Vec<_> = folders.into_par_iter().map(|(_, all)| word_list(&all, aligning)).collect();
    let mut refused = HashSet::new();
    for list in lists.iter().filter(|list| list.len() > 1) {
        let texts: Vec<&str> = list.iter().map(|(_, text)| text.as_str()).collect();
        let Err(reason) = Aligner::load(model)?.model.lexicon.check_language_of_all(&texts) else { continue };
        for (recording, _) in list {
            recording.refusals(&[&reason]).for_each(|reason| run.problem(&recording.id, reason));
            refused.insert(recording.id.clone());
        }
    }
    for speaker in &mut speakers {
        speaker.recordings.retain(|recording| !refused.contains(&recording.id));
    }
    speakers.retain(|speaker| !speaker.recordings.is_empty());
    if speakers.is_empty() {
        return Err(run.nothing_done("no transcript is in the model's language"));
    }
    Ok(speakers)
}

/// A file that cannot be read is reported later, by the job.
fn word_list<'a>(recordings: &[&'a Recording], aligning: Aligning) -> Vec<(&'a Recording, String)> {
    let is_aligned =
        |recording: &Recording| aligning == Aligning::All || matches!(recording.phones(), Ok(None));
    let short = |&recording: &&'a Recording| {
        let text = is_aligned(recording).then(|| recording.transcript())?.ok()??.text();
        text.split_whitespace().nth(MOST_WORDS).is_none().then_some((recording, text))
    };
    if recordings.len() < 2 || !recordings.iter().take(RECORDINGS_TRIED).any(|one| short(one).is_some()) {
        return Vec::new();
    }
    recordings.par_iter().filter_map(short).collect()
}
