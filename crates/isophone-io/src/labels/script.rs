//! Transcripts with speakers or times, as tiers.

use indexmap::IndexMap;

use super::{Annotation, Interval, Tier, TierKind};
use crate::transcripts::Turn;

/// A tier for each name and speaker, in the order in which they first appear. Turns with no times are left out.
pub(crate) fn annotation(rows: impl IntoIterator<Item = (String, Turn)>) -> Annotation {
    let mut tiers: IndexMap<(String, Option<String>), Vec<Interval>> = IndexMap::new();
    for (name, Turn { speaker, start, end, text }) in rows {
        let interval = start.zip(end).map(|(start, end)| Interval::new(start, end, text));
        tiers.entry((name, speaker)).or_default().extend(interval);
    }
    let tier = |((name, speaker), intervals): ((String, Option<String>), _)| {
        let is_speaker = speaker.as_ref() == Some(&name);
        let tier = Tier { speaker, ..Tier::new(name.clone(), intervals) };
        // An ELAN export also has tiers of translations and notes, which their names give away.
        if !is_speaker && tier.stated_kind().is_some() {
            return tier;
        }
        let speaker = tier.owner_and_title().0.unwrap_or(name);
        tier.spoken_by(speaker).of_kind(TierKind::Utterances)
    };
    Annotation::new(tiers.into_iter().map(tier).collect(), 0.0)
}
