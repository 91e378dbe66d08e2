//! `--split-by`: each style or session of a speaker is analysed as a speaker of its own.

use std::collections::{BTreeMap, HashMap};

use isophone_io::corpus::{Recording, Speaker};

use super::course::Cut;
use super::summary::Summary;
use crate::{Error, Result, Run};

/// Tokens by the label of their part. Without `--split-by` there is one, with an empty label.
pub(super) type Parts = BTreeMap<String, Vec<Cut>>;

/// Refuses a tier that no recording has, before the long work.
pub(super) fn check(speakers: &[Speaker], tier: &str) -> Result<()> {
    let mut recordings = speakers.iter().flat_map(|speaker| &speaker.recordings);
    if recordings.any(|recording| matches!(recording.stretches(tier), Ok(Some(_)))) {
        return Ok(());
    }
    Err(Error::Setting(format!(
        "--split-by names the tier '{tier}', which no label file has; add an interval tier of that name, with the style or session as each interval's label"
    )))
}

/// A token belongs to the stretch that holds its middle, and is left out if none does.
pub(super) fn by_tier(cuts: Vec<Cut>, recordings: &[Recording], tier: Option<&str>, run: &Run) -> Parts {
    let Some(tier) = tier else { return Parts::from([(String::new(), cuts)]) };
    let mut stretches = HashMap::new();
    for recording in recordings {
        match run.attempt(&recording.id, recording.stretches(tier)) {
            Some(Some(found)) => drop(stretches.insert(recording.id.as_str(), found)),
            Some(None) => {
                run.problem(&recording.id, format!("has no tier '{tier}' for --split-by, so it is left out"))
            }
            None => {}
        }
    }
    let mut parts = Parts::new();
    for cut in cuts {
        let (Some(stretches), middle) =
            (stretches.get(cut.token.file.as_str()), cut.token.start.midpoint(cut.token.end))
        else {
            continue;
        };
        if let Some(stretch) = stretches
            .get(stretches.partition_point(|stretch| stretch.end <= middle))
            .filter(|stretch| stretch.start <= middle)
        {
            parts.entry(stretch.label.clone()).or_default().push(cut);
        }
    }
    parts
}

/// A speaker for each part, such as `ann/casual`, with the part's label as one more column.
pub(super) fn as_speakers(
    speaker: Speaker,
    parts: Vec<(String, Summary)>,
    column: Option<&str>,
) -> Vec<(Speaker, Summary)> {
    let Some(column) = column else {
        return parts.into_iter().next().map(|(_, summary)| (speaker, summary)).into_iter().collect();
    };
    let one = |(label, summary): (String, Summary)| {
        let mut part = Speaker { name: format!("{}/{label}", speaker.name), ..speaker.clone() };
        part.attributes.retain(|(name, _)| !name.eq_ignore_ascii_case(column));
        part.attributes.push((column.to_owned(), label));
        (part, Summary { part_of: Some(speaker.name.clone()), ..summary })
    };
    parts.into_iter().map(one).collect()
}
