//! What the analysis shows, in plain words. Each sentence is left out where the data cannot support it.

use isophone_core::features::Band;
use isophone_core::statistics::median;
use isophone_core::structure::survey::{GroupDifference, Overview, PairSurvey, SMALL_DISTANCE};
use isophone_core::structure::{Sampling, pairs};

pub(super) fn findings(overview: &Overview) -> Vec<String> {
    let findings = [
        mergers(overview),
        closest(overview),
        groups(overview),
        speaker_differences(overview),
        bands(overview),
        word_lists(overview),
    ];
    findings.into_iter().flatten().chain(failures(overview)).collect()
}

fn mergers(overview: &Overview) -> Option<String> {
    let mut pairs: Vec<_> =
        overview.pairs.iter().filter(|pair| pair.merged > 0 && 10 * pair.merged >= pair.measured).collect();
    pairs.sort_by_key(|pair| std::cmp::Reverse(pair.merged));
    let describe = |pair: &&PairSurvey| match (overview.speakers.len(), pair.apart) {
        (1, _) => pair.name(),
        (_, 0) => format!("{} in {} of {} speakers", pair.name(), pair.merged, pair.measured),
        (_, apart) => format!(
            "{} in {} of {} speakers (clearly apart in {apart})",
            pair.name(),
            pair.merged,
            pair.measured
        ),
    };
    let listed: Vec<String> = pairs.iter().take(3).map(describe).collect();
    (!listed.is_empty()).then(|| {
            format!("Merged or nearly so: {}. No difference is found, and the whole interval lies below {SMALL_DISTANCE}.", listed.join("; "))
        })
}

fn closest(overview: &Overview) -> Option<String> {
    let most = overview.pairs.iter().map(|pair| pair.measured).max()?;
    let mut common: Vec<_> = overview.pairs.iter().filter(|pair| 2 * pair.measured > most).collect();
    common.sort_by(|a, b| a.mean.total_cmp(&b.mean));
    let listed: Vec<String> =
        common.iter().take(3).map(|pair| format!("{} ({:.2})", pair.name(), pair.mean)).collect();
    let whose = if overview.speakers.len() > 1 { "On average, the" } else { "The" };
    Some(match common.len() {
        1 => format!("{whose} distance is: {}.", listed[0]),
        2 | 3 => format!("{whose} distances are {}.", listed.join(", ")),
        _ => format!(
            "{whose} closest phones are {}. A middling pair is {:.2} apart.",
            listed.join(", "),
            median(common.iter().map(|pair| pair.mean))
        ),
    })
}

fn groups(overview: &Overview) -> Option<String> {
    let groups = &overview.groupings[0];
    let profiles = overview.group_profiles(groups);
    let candidates = pairs(profiles.len())
        .map(|(a, b)| (&profiles[a], &profiles[b], profiles[a].differences(&profiles[b])));
    let candidates =
        candidates.filter(|(first, second, _)| first.members.len().min(second.members.len()) >= 3);
    let (first, second, differences) = candidates.max_by_key(|(.., differences)| differences.len())?;
    if differences.is_empty() {
        return Some(format!("No single contrast clearly separates the groups of “{}”.", groups.title));
    }
    let listed: Vec<String> = differences
        .iter()
        .take(3)
        .map(|GroupDifference { phones, distances: [a, b], .. }| {
            format!("{} ({a:.2} against {b:.2})", phones.join("–"))
        })
        .collect();
    Some(format!(
        "“{}” and “{}” speakers differ most clearly in {}.",
        first.name,
        second.name,
        listed.join(", ")
    ))
}

fn speaker_differences(overview: &Overview) -> Option<String> {
    let between = median(pairs(overview.speakers.len()).map(|pair| overview.distances[pair]));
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
    let scarce = overview
        .speakers
        .iter()
        .filter(|speaker| speaker.structure.sampling == Sampling::Unknown && speaker.failure.is_none());
    match scarce.count() {
        0 => None,
        count => Some(format!(
            "{count} of {} speakers repeat too few phones for intervals or tests, as in a word list.",
            overview.speakers.len()
        )),
    }
}

fn failures(overview: &Overview) -> impl Iterator<Item = String> {
    let failed = overview.speakers.iter().filter_map(|speaker| {
        Some(format!("{} has no distances: {}.", speaker.name, speaker.failure.as_ref()?))
    });
    failed.take(5)
}
