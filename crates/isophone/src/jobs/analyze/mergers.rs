//! Who merges what, in plain words.

use isophone_core::structure::survey::{Overview, PairSurvey, SpeakerResult};
use isophone_core::structure::{Contrast, ENOUGH_TOKENS, SMALL_DISTANCE, Verdict};

use super::wording::some_of;
use crate::language::english_phonology::{MERGERS, Merger};

const ALWAYS_REPORTED: usize = 2;
const PAIRS_LISTED: usize = 3;
/// With at most this many pairs, as under `--phones`, each gets a sentence.
pub(super) const FEW_PAIRS: usize = 6;

/// A sentence for each pair that is worth one: those that are merged, those that have a name, and all of a few.
pub(super) fn mergers(overview: &Overview, is_english: bool) -> Vec<String> {
    let named: Vec<(usize, &Merger, [String; 2])> = (MERGERS.iter().enumerate().filter(|_| is_english))
        .filter_map(|(rank, merger)| Some((rank, merger, categories_of(merger, overview)?)))
        .collect();
    let name_of = |pair: &PairSurvey| named.iter().find(|(.., phones)| *phones == pair.phones);
    let are_few = overview.pairs.len() <= FEW_PAIRS;
    let has_tokens = overview.least_tokens >= ENOUGH_TOKENS;
    let is_notable = |(place, pair): &(usize, &PairSurvey)| {
        let is_awaited = name_of(pair).is_some_and(|(rank, ..)| *rank < ALWAYS_REPORTED || pair.merged > 0);
        has_tokens && (are_few || is_awaited || (*place < PAIRS_LISTED && pair.is_often_merged()))
    };
    let notable: Vec<&PairSurvey> =
        overview.pairs.iter().enumerate().filter(is_notable).map(|(_, pair)| pair).collect();
    let title = |pair: &PairSurvey| match name_of(pair) {
        Some((_, merger, _)) => format!("{} ({})", pair.name(), merger.name),
        None => pair.name(),
    };
    let mut sentences: Vec<String> =
        notable.iter().map(|pair| format!("{}: {}.", title(pair), verdicts(overview, pair))).collect();
    if notable.iter().any(|pair| pair.merged > 0) {
        sentences.push(format!("Merged means that no difference is found, and the whole 95% interval lies below {SMALL_DISTANCE}."));
    }

    let (mut apart, mut scarce) = (Vec::new(), Vec::new());
    for (_, merger, phones) in
        named.iter().filter(|(.., phones)| notable.iter().all(|pair| pair.phones != *phones))
    {
        match overview.pairs.iter().find(|pair| pair.phones == *phones).filter(|_| has_tokens) {
            Some(pair) => {
                apart.push(format!("{} (distinct in {} of {})", merger.name, pair.distinct, pair.measured))
            }
            None => scarce.push(merger.name),
        }
    }
    sentences
        .extend((!apart.is_empty()).then(|| format!("No speaker is shown to merge {}.", apart.join(", "))));
    sentences.extend((!scarce.is_empty()).then(|| {
        format!("No speaker has the {ENOUGH_TOKENS} tokens a side needed to check {}.", scarce.join(", "))
    }));
    sentences
}

/// The two categories, in order of name, if any speaker has both.
fn categories_of(merger: &Merger, overview: &Overview) -> Option<[String; 2]> {
    let [first, second] = merger.labels;
    let candidates = first.iter().flat_map(|a| second.iter().map(move |b| [a.min(b), a.max(b)]));
    candidates.map(|labels| labels.map(|label| format!("{label}{}", merger.environment))).find(|[a, b]| {
        let is_judged = |contrast: &Contrast| contrast.verdict.is_some();
        overview.speakers.iter().any(|speaker| speaker.system.contrast([a, b]).is_some_and(is_judged))
    })
}

/// Such as "of 5 speakers, merged in 1 (ann on 31 and 22 tokens); distinct in 4".
fn verdicts(overview: &Overview, pair: &PairSurvey) -> String {
    let found = overview
        .speakers
        .iter()
        .filter_map(|speaker| Some((speaker, speaker.system.contrast(pair.names())?)));
    let found: Vec<(&SpeakerResult, &Contrast)> = found
        .filter(|(speaker, contrast)| {
            speaker.system.tokens(contrast).iter().all(|&count| count >= ENOUGH_TOKENS)
        })
        .collect();
    if let [(speaker, contrast)] = found[..] {
        let ([a, b], estimate) = (speaker.system.tokens(contrast), contrast.estimate);
        let interval = if estimate.high.is_nan() {
            String::new()
        } else {
            format!(" ({:.2} to {:.2})", estimate.low, estimate.high)
        };
        let verdict = contrast.verdict.unwrap_or(Verdict::Unclear).name();
        let others = if overview.speakers.len() > 1 { ". No one else has enough tokens" } else { "" };
        return format!(
            "{verdict} in {}, at {:.2}{interval} on {a} and {b} tokens{others}",
            speaker.name, estimate.distance
        );
    }
    let with = |verdict: Verdict| {
        let members = found.iter().filter(|(_, contrast)| contrast.verdict == Some(verdict));
        let with_tokens = |(speaker, contrast): &(&SpeakerResult, &Contrast)| {
            let [a, b] = speaker.system.tokens(contrast);
            format!("{} on {a} and {b} tokens", speaker.name)
        };
        let names: Vec<String> = match verdict {
            Verdict::Merged => members.map(with_tokens).collect(),
            _ => members.map(|(speaker, _)| speaker.name.clone()).collect(),
        };
        // Beyond those who merge, only a minority is worth naming.
        let is_named =
            verdict == Verdict::Merged || (verdict != Verdict::Unclear && 2 * names.len() <= found.len());
        let who = if is_named { format!(" ({})", some_of(&names)) } else { String::new() };
        (!names.is_empty()).then(|| format!("{} in {}{who}", verdict.name(), names.len()))
    };
    let parts: Vec<String> = [Verdict::Merged, Verdict::Close, Verdict::Distinct, Verdict::Unclear]
        .into_iter()
        .filter_map(with)
        .collect();
    let among = match overview.speakers.len() - found.len() {
        0 => format!("of {} speakers", found.len()),
        _ => format!("of the {} speakers with {ENOUGH_TOKENS} tokens a side", found.len()),
    };
    // A mean over those who merge and those who do not describes neither.
    let mean = if pair.merged > 0 && pair.distinct > 0 {
        String::new()
    } else {
        format!(". The mean distance is {:.2}", pair.mean)
    };
    format!("{among}, {}{mean}", parts.join("; "))
}
