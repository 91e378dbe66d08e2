//! What the analysis shows, in plain words. Each sentence is left out where the data cannot support it.

use isophone_core::features::Band;
use isophone_core::statistics::median;
use isophone_core::structure::{Sampling, pair_index, pairs};

use super::Overview;
use super::groups::GroupProfile;
use super::survey::SMALL_DISTANCE;

/// In margins of a 95% interval. Wider than one, since hundreds of pairs are looked at.
const CLEAR_DIFFERENCE: f64 = 2.0;

impl Overview {
    pub fn findings(&self) -> Vec<String> {
        let findings = [
            self.mergers(),
            self.closest(),
            self.groups(),
            self.speaker_differences(),
            self.bands(),
            self.word_lists(),
        ];
        findings.into_iter().flatten().chain(self.failures()).collect()
    }

    fn mergers(&self) -> Option<String> {
        let mut pairs: Vec<_> =
            self.pairs.iter().filter(|pair| pair.merged > 0 && 10 * pair.merged >= pair.measured).collect();
        pairs.sort_by_key(|pair| std::cmp::Reverse(pair.merged));
        let describe = |pair: &&super::PairSurvey| match (self.speakers.len(), pair.apart) {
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

    fn closest(&self) -> Option<String> {
        let most = self.pairs.iter().map(|pair| pair.measured).max()?;
        let mut common: Vec<_> = self.pairs.iter().filter(|pair| 2 * pair.measured > most).collect();
        common.sort_by(|a, b| a.mean.total_cmp(&b.mean));
        let listed: Vec<String> =
            common.iter().take(3).map(|pair| format!("{} ({:.2})", pair.name(), pair.mean)).collect();
        let whose = if self.speakers.len() > 1 { "On average, the" } else { "The" };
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

    fn groups(&self) -> Option<String> {
        let groups = &self.groupings[0];
        let profiles = self.group_profiles(groups);
        let candidates = pairs(profiles.len())
            .map(|(a, b)| (&profiles[a], &profiles[b], clear_differences(&profiles[a], &profiles[b])));
        let candidates =
            candidates.filter(|(first, second, _)| first.members.len().min(second.members.len()) >= 3);
        let (first, second, differences) = candidates.max_by_key(|(.., differences)| differences.len())?;
        if differences.is_empty() {
            return Some(format!("No single contrast clearly separates the groups of “{}”.", groups.title));
        }
        let listed: Vec<String> = differences
            .iter()
            .take(3)
            .map(|(_, name, [a, b])| format!("{name} ({a:.2} against {b:.2})"))
            .collect();
        Some(format!(
            "“{}” and “{}” speakers differ most clearly in {}.",
            first.name,
            second.name,
            listed.join(", ")
        ))
    }

    fn speaker_differences(&self) -> Option<String> {
        let between = median(pairs(self.speakers.len()).map(|pair| self.distances[pair]));
        let within = median(self.speakers.iter().map(|speaker| speaker.split_half_distance));
        let start = between
            .is_finite()
            .then(|| format!("Two speakers' structures are typically {between:.2} apart"))?;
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

    fn bands(&self) -> Option<String> {
        let narrow = self.speakers.iter().filter(|speaker| speaker.band == Some(Band::Telephone)).count();
        match narrow {
            0 => None,
            _ if narrow == self.speakers.len() => {
                Some("All speech was analysed in the telephone band, 300–3400 Hz.".to_owned())
            }
            _ => Some(format!(
                "Telephone-band speech: {narrow} of {} speakers. Distances between speakers allow for this; \
                 to compare single contrasts across the two bands, run again with --band telephone.",
                self.speakers.len()
            )),
        }
    }

    fn word_lists(&self) -> Option<String> {
        let scarce = self
            .speakers
            .iter()
            .filter(|speaker| speaker.structure.sampling == Sampling::Unknown && speaker.failure.is_none());
        match scarce.count() {
            0 => None,
            count => Some(format!(
                "{count} of {} speakers repeat too few phones for intervals or tests, as in a word list.",
                self.speakers.len()
            )),
        }
    }

    fn failures(&self) -> impl Iterator<Item = String> {
        let failed = self.speakers.iter().filter_map(|speaker| {
            Some(format!("{} has no distances: {}.", speaker.name, speaker.failure.as_ref()?))
        });
        failed.take(5)
    }
}

/// The pairs of phones in which two groups clearly differ, the clearest first, with both distances.
fn clear_differences(first: &GroupProfile, second: &GroupProfile) -> Vec<(f64, String, [f64; 2])> {
    let phones = &first.structure.phones;
    let difference = |(index, (a, b)): (usize, (usize, usize))| {
        let place = |phone: usize| second.structure.phones.binary_search(&phones[phone]).ok();
        let other = pair_index(second.structure.phones.len(), place(a)?, place(b)?);
        let lengths = [first.structure.edges[index].length, second.structure.edges[other].length];
        let clarity = (lengths[0] - lengths[1]).abs() / first.margins[index].hypot(second.margins[other]);
        (clarity > CLEAR_DIFFERENCE).then(|| (clarity, format!("{}–{}", phones[a], phones[b]), lengths))
    };
    let mut differences: Vec<_> = pairs(phones.len()).enumerate().filter_map(difference).collect();
    differences.sort_by(|a, b| b.0.total_cmp(&a.0));
    differences
}
