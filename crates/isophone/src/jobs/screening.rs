//! Corpora in another language, whose transcripts may each be too short to give that away.

use std::collections::{BTreeMap, HashSet};

use isophone_io::corpus::{Recording, Speaker};
use rayon::prelude::*;

use crate::language::english::is_clearly_english;
use crate::models::aligner::{Aligner, ModelSettings};
use crate::{Result, Run};

/// A folder's language is judged from this many of its transcripts.
const SAMPLE_SIZE: usize = 40;
/// A folder needs no judging if none of its first few recordings is to be aligned.
const RECORDINGS_TRIED: usize = 3;

/// Which recordings a job aligns.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Aligning {
    All,
    ThoseWithoutPhones,
}

/// Judges the transcripts of each folder together, and leaves out those that an English model would misread.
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
    let judge = |(_, all): (_, Vec<&Recording>)| foreign_recordings(&all, model, aligning);
    let refusals: Vec<_> = folders.into_par_iter().map(judge).collect::<Result<_>>()?;
    let mut refused = HashSet::new();
    for (id, reason) in refusals.into_iter().flatten() {
        run.problem(&id, reason);
        refused.insert(id);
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

/// The IDs of one folder's recordings that are refused, each with the reason.
fn foreign_recordings(
    all: &[&Recording],
    model: &ModelSettings,
    aligning: Aligning,
) -> Result<Vec<(String, String)>> {
    // A file that cannot be read is reported later, by the job.
    let text = |recording: &&Recording| {
        let is_aligned = aligning == Aligning::All || matches!(recording.phones(), Ok(None));
        Some(is_aligned.then(|| recording.transcript())?.ok()??.text())
    };
    if all.len() < 2 || all.iter().take(RECORDINGS_TRIED).all(|one| text(one).is_none()) {
        return Ok(Vec::new());
    }
    let sample: Vec<String> = all.iter().step_by(all.len().div_ceil(SAMPLE_SIZE)).filter_map(text).collect();
    let aligner = Aligner::load(model)?;
    let lexicon = &aligner.model.lexicon;
    let sample: Vec<&str> = sample.iter().map(String::as_str).filter(|_| lexicon.is_english()).collect();
    let Err(reason) = lexicon.check_language_of_all(&sample) else { return Ok(Vec::new()) };
    let foreign = all.iter().filter(|one| text(one).is_some_and(|text| !is_clearly_english(&text, lexicon)));
    Ok(foreign.map(|one| (one.id.clone(), one.refusals(&[&reason]).collect())).collect())
}
