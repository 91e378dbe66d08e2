//! What the analysis shows, in plain words. Each sentence is left out where the data cannot support it.

use std::collections::BTreeMap;

use isophone_core::features::Band;
use isophone_core::quality::Fault;
use isophone_core::statistics::median;
use isophone_core::structure::survey::{Overview, PairSurvey, SpeakerResult};
use isophone_core::structure::{Category, ENOUGH_TOKENS, Sampling, Verdict, pairs};

use super::analysis::Sampled;
use super::categories::split_category;
use super::groups;
use super::mergers::{FEW_PAIRS, mergers};
use super::wording::some_of;

const PAIRS_LISTED: usize = 3;

/// `wanted` is `--phones`, and `measures` are what tokens were measured in.
pub(super) fn findings(
    overview: &Overview,
    speakers: &[Sampled],
    wanted: &[String],
    measures: &str,
    is_english: bool,
) -> Vec<String> {
    let of_pairs =
        [mergers(overview, is_english), scarce(overview), unmatched(overview, wanted), closest(overview)];
    let of_speakers =
        [speaker_differences(overview), bands(overview), word_lists(overview), pillai(overview, measures)];
    let all = doubts(speakers)
        .into_iter()
        .chain(groups::findings(&overview.study, &overview.names()))
        .chain(of_pairs.into_iter().flatten())
        .chain(of_speakers.into_iter().flatten());
    all.chain(failures(overview)).collect()
}

/// What is wrong with the recordings comes before anything about the speakers.
fn doubts(speakers: &[Sampled]) -> Vec<String> {
    let faulty = |Sampled { speaker, recorded, .. }: &Sampled| {
        let conditions = recorded.conditions;
        let describe = |fault| match fault {
            Fault::Noise => format!("noise {:.0} dB below the speech", conditions.signal_to_noise),
            Fault::Echo => format!("echo of {:.1} s", conditions.echo),
            Fault::Clipping => format!("clipping in {:.0}% of samples", 100.0 * conditions.clipped),
        };
        let faults: Vec<String> = conditions.faults().into_iter().map(describe).collect();
        (!faults.is_empty()).then(|| format!("{} ({})", speaker.name, faults.join(", ")))
    };
    let faulty: Vec<String> = speakers.iter().filter_map(faulty).collect();
    let blurred = speakers.iter().filter(|sampled| sampled.recorded.labels_explain_little);
    let blurred: Vec<String> = blurred.map(|sampled| sampled.speaker.name.clone()).collect();
    let sentences = [
        (
            faulty,
            "Noise, echo and clipping shrink contrasts, so distances are too low, and no pair is called merged, for",
        ),
        (
            blurred,
            "Hardly any phones differ, which suggests that the labels do not fit the audio. No pair is called merged for",
        ),
    ];
    sentences
        .iter()
        .filter(|(names, _)| !names.is_empty())
        .map(|(names, start)| format!("{start} {}.", some_of(names)))
        .collect()
}

/// What can be said of pairs that no speaker has enough tokens of. Among many pairs, those are not worth naming.
fn scarce(overview: &Overview) -> Vec<String> {
    let mut pairs: BTreeMap<[&str; 2], (usize, usize, usize)> = BTreeMap::new();
    for speaker in &overview.speakers {
        for contrast in speaker.judged(1) {
            let (most, distinct, speakers) = pairs.entry(speaker.system.names(contrast)).or_default();
            let [a, b] = speaker.system.tokens(contrast);
            (*most, *speakers) = (a.min(b).max(*most), *speakers + 1);
            *distinct += usize::from(contrast.verdict == Some(Verdict::Distinct));
        }
        if pairs.len() > 2 * FEW_PAIRS {
            let nothing = format!(
                "No speaker has {ENOUGH_TOKENS} tokens of two like phones, so no merger can be shown."
            );
            return (overview.least_tokens < ENOUGH_TOKENS).then_some(nothing).into_iter().collect();
        }
    }
    let describe = |(names, &(_, distinct, speakers)): (&[&str; 2], &(usize, usize, usize))| match (
        distinct,
        overview.speakers.len(),
    ) {
        (0, _) => names.join("–"),
        (_, 1) => format!("{} (yet distinct)", names.join("–")),
        _ => format!("{} (yet distinct in {distinct} of {speakers})", names.join("–")),
    };
    let listed: Vec<String> =
        pairs.iter().filter(|(_, (most, ..))| *most < ENOUGH_TOKENS).map(describe).collect();
    let sentence = format!(
        "With under {ENOUGH_TOKENS} tokens a side, no merger can be shown for {}.",
        listed.join(", ")
    );
    (!listed.is_empty()).then_some(sentence).into_iter().collect()
}

/// Pairs of vowels that were asked for, and that some speakers never have in one context.
fn unmatched(overview: &Overview, wanted: &[String]) -> Vec<String> {
    let sentence = |(a, b): (usize, usize)| {
        let lacks_match = |speaker: &&SpeakerResult| {
            let of = |name: &String| -> Vec<&Category> {
                let is_its =
                    |category: &&Category| category.name == *name || split_category(&category.name).0 == name;
                speaker
                    .system
                    .categories
                    .iter()
                    .filter(is_its)
                    .filter(|category| !category.is_consonant)
                    .collect()
            };
            let (first, second) = (of(&wanted[a]), of(&wanted[b]));
            !first.is_empty()
                && !second.is_empty()
                && !first.iter().any(|one| second.iter().any(|other| one.is_like(other)))
        };
        let names: Vec<String> =
            overview.speakers.iter().filter(lacks_match).map(|speaker| speaker.name.clone()).collect();
        (!names.is_empty()).then(|| {
            format!(
                "{} and {} share no context in {}, so their distance has no verdict. --contexts pooled compares them regardless.",
                wanted[a], wanted[b], some_of(&names)
            )
        })
    };
    pairs(wanted.len()).filter_map(sentence).take(PAIRS_LISTED).collect()
}

fn closest(overview: &Overview) -> Vec<String> {
    if overview.least_tokens < ENOUGH_TOKENS || overview.pairs.len() <= FEW_PAIRS {
        return Vec::new();
    }
    let has_classes = overview
        .speakers
        .iter()
        .flat_map(|speaker| &speaker.system.categories)
        .any(|category| category.environment.is_some());
    let describe = |pair: &&PairSurvey| match &overview.speakers[..] {
        [only] => only.system.contrast(pair.names()).map_or(String::new(), |contrast| {
            let ([a, b], verdict) =
                (only.system.tokens(contrast), contrast.verdict.map_or("", Verdict::name));
            format!("{} ({:.2}, {verdict}, on {a} and {b} tokens)", pair.name(), pair.mean)
        }),
        _ => {
            format!("{} ({:.2}, distinct in {} of {})", pair.name(), pair.mean, pair.distinct, pair.measured)
        }
    };
    let sentence = |are_consonants: bool| {
        let mut common: Vec<_> =
            overview.pairs.iter().filter(|pair| pair.are_consonants == are_consonants).collect();
        let most = common.iter().map(|pair| pair.measured).max()?;
        common.retain(|pair| 2 * pair.measured > most && !pair.is_often_merged());
        common.sort_by(|a, b| a.mean.total_cmp(&b.mean));
        let kind = if are_consonants {
            "consonants"
        } else if has_classes {
            "vowels"
        } else {
            "phones"
        };
        let listed: Vec<String> = common.iter().take(PAIRS_LISTED).map(describe).collect();
        let middling = match common.len() > 2 * PAIRS_LISTED {
            true => format!(" A middling pair is {:.2} apart.", median(common.iter().map(|pair| pair.mean))),
            false => String::new(),
        };
        let other = if overview.pairs.iter().any(PairSurvey::is_often_merged) { "other " } else { "" };
        let start = match common.len() {
            ..=PAIRS_LISTED => format!("The only {other}{kind} with enough tokens"),
            count => format!("The closest of {count} {other}pairs of {kind} with enough tokens"),
        };
        (!listed.is_empty()).then(|| format!("{start}: {}.{middling}", listed.join(", ")))
    };
    [false, true].into_iter().filter_map(sentence).collect()
}

fn speaker_differences(overview: &Overview) -> Option<String> {
    let between = median(pairs(overview.speakers.len()).map(|pair| overview.structure_distances[pair]));
    let within = median(overview.speakers.iter().map(|speaker| speaker.split_half_distance));
    let start =
        between.is_finite().then(|| format!("Two speakers' structures are typically {between:.2} apart"))?;
    Some(match within {
        _ if within.is_nan() => format!("{start}."),
        _ if between > 1.5 * within => {
            format!("{start}, against {within:.2} for two halves of one speaker's tokens.")
        }
        _ => format!(
            "{start}, and two halves of one speaker's tokens {within:.2}, so much of the difference may be chance."
        ),
    })
}

fn bands(overview: &Overview) -> Option<String> {
    let narrow = overview.speakers.iter().filter(|speaker| speaker.band == Some(Band::Telephone)).count();
    match narrow {
        0 => None,
        _ if narrow == overview.speakers.len() => {
            Some("All speech was analysed in the telephone band, 300–3400 Hz.".to_owned())
        }
        _ => Some(format!(
            "Telephone-band speech: {narrow} of {} speakers. Distances between speakers allow for this; \
                 to compare single contrasts across the two bands, run again with --band telephone.",
            overview.speakers.len()
        )),
    }
}

fn word_lists(overview: &Overview) -> Option<String> {
    let scarce = overview.speakers.iter().filter(|speaker| {
        speaker.system.structure.sampling == Sampling::Unknown && speaker.system.failure.is_none()
    });
    match scarce.count() {
        0 => None,
        count if count == overview.speakers.len() => {
            Some("Too few phones are repeated for intervals or tests, as in a word list.".to_owned())
        }
        count => Some(format!(
            "{count} of {} speakers repeat too few phones for intervals or tests, as in a word list.",
            overview.speakers.len()
        )),
    }
}

/// Readers know Pillai's trace on two formants, where it is much lower.
fn pillai(overview: &Overview, measures: &str) -> Option<String> {
    let contrasts = overview.speakers.iter().flat_map(|speaker| speaker.judged(overview.least_tokens));
    let chance = median(contrasts.map(|contrast| contrast.pillai_chance));
    chance.is_finite().then(|| {
        format!("The column pillai is on {measures}. With no contrast it would be about {chance:.2} here; pillai_chance has each pair's level.")
    })
}

fn failures(overview: &Overview) -> impl Iterator<Item = String> {
    let failed = overview.speakers.iter().filter_map(|speaker| {
        Some(format!("{} has no distances: {}.", speaker.name, speaker.system.failure.as_ref()?))
    });
    failed.take(5)
}
