//! The tokens on the report's vowel chart, with their sounds.

use std::collections::{BTreeMap, HashMap};

use isophone_core::sampling::spread;
use isophone_io::corpus::{Recording, Speaker};
use isophone_io::output::safe_name;
use isophone_report::analysis::{ChartToken, Sound};

use crate::jobs::analyze::token::{Token, Vowel};
use crate::output::destination::Destination;
use crate::{Result, Run};

/// Tokens on all of a page's charts, which keeps it quick to open, and the limits for one speaker.
const TOKENS_ON_A_PAGE: usize = 30_000;
const TOKENS_OF_A_SPEAKER: (usize, usize) = (100, 2000);
/// Each clip is a file of its own, so fewer tokens are shown when they are copied.
const CLIPS_OF_A_SPEAKER: usize = 150;
/// A vowel alone is too short to judge by ear.
const CONTEXT_SECONDS: f64 = 0.15;

/// An even sample of each category, as links to the user's files or, `with_audio`, to clips cut from them.
pub(crate) fn tokens_to_show<'a>(
    (speaker, tokens): (&Speaker, &'a [Token]),
    speakers: usize,
    with_audio: bool,
    destination: &Destination,
    run: &Run,
) -> Result<Vec<ChartToken<'a>>> {
    let most = (TOKENS_ON_A_PAGE / speakers).clamp(TOKENS_OF_A_SPEAKER.0, TOKENS_OF_A_SPEAKER.1);
    let recordings: HashMap<&str, &Recording> =
        speaker.recordings.iter().map(|recording| (recording.id.as_str(), recording)).collect();
    let (mut wholes, mut shown) = (HashMap::new(), Vec::new());
    for (token, vowel) in sample(tokens, if with_audio { most.min(CLIPS_OF_A_SPEAKER) } else { most }) {
        let (start, end) = ((token.start - CONTEXT_SECONDS).max(0.0), token.end + CONTEXT_SECONDS);
        let sound = match recordings.get(token.file.as_str()) {
            None => None,
            Some(recording) if with_audio => {
                let stem = format!("clips/{}/vowels/{}", safe_name(&speaker.name), shown.len() + 1);
                destination.sound(recording, start..end, Some(stem), run)?
            }
            Some(recording) => {
                // Finding a link asks the file system, so it is done once for each recording.
                if !wholes.contains_key(&token.file) {
                    wholes.insert(&token.file, destination.sound(recording, 0.0..end, None, run)?);
                }
                let within = |whole: &Sound| Sound {
                    link: whole.link.clone(),
                    start: whole.start + start,
                    end: whole.start + end,
                };
                wholes[&token.file].as_ref().map(within)
            }
        };
        let (position, is_suspect) = ([vowel.formants[0], vowel.formants[1]], vowel.is_suspect);
        shown.push(ChartToken { category: &token.category, word: &token.word, position, is_suspect, sound });
    }
    Ok(shown)
}

/// Rare categories keep all of their tokens, and common ones share the rest of `most`.
fn sample(tokens: &[Token], mut most: usize) -> Vec<(&Token, &Vowel)> {
    let mut by_category: BTreeMap<&str, Vec<_>> = BTreeMap::new();
    for token in tokens {
        let placed = token
            .measures
            .vowel
            .as_deref()
            .filter(|vowel| (vowel.formants[0] + vowel.formants[1]).is_finite());
        by_category.entry(&token.category).or_default().extend(placed.map(|vowel| (token, vowel)));
    }
    let mut categories: Vec<_> = by_category.into_values().collect();
    categories.sort_by_key(Vec::len);
    let mut chosen = Vec::new();
    for (done, members) in categories.iter().enumerate() {
        let count = members.len().min(most / (categories.len() - done));
        chosen.extend(spread(members.len(), count).map(|index| members[index]));
        most -= count;
    }
    chosen
}
