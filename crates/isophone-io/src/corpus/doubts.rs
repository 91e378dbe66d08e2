//! The tier on which an aligner marks the stretches that it doubts.

use crate::labels::{Annotation, Interval, Tier};

/// Its name, after the speaker's if there is one.
pub const DOUBTFUL_TIER: &str = "doubtful";

pub(super) fn is_doubtful_tier(tier: &Tier) -> bool {
    tier.owner_and_title().1.eq_ignore_ascii_case(DOUBTFUL_TIER)
}

/// The stretches that are marked on the speaker's own tier, or on one that is nobody's.
pub(super) fn marked(annotation: &Annotation, speaker: Option<&str>) -> Vec<Interval> {
    let is_theirs = |tier: &&Tier| {
        tier.owner_and_title().0.is_none_or(|owner| speaker.is_none_or(|speaker| owner == speaker))
    };
    let tiers = annotation.tiers.iter().filter(|tier| is_doubtful_tier(tier)).filter(is_theirs);
    tiers
        .flat_map(|tier| &tier.intervals)
        .filter(|interval| !interval.label.trim().is_empty())
        .cloned()
        .collect()
}

/// Drops the intervals whose middle lies in one of the `doubts`.
pub(super) fn drop_within(intervals: &mut Vec<Interval>, doubts: &[Interval]) {
    let mut spans: Vec<(f64, f64)> = doubts.iter().map(|doubt| (doubt.start, doubt.end)).collect();
    spans.sort_by(|a, b| a.0.total_cmp(&b.0));
    for index in 1..spans.len() {
        spans[index].1 = spans[index].1.max(spans[index - 1].1);
    }
    intervals.retain(|interval| {
        let middle = interval.start.midpoint(interval.end);
        spans[..spans.partition_point(|span| span.0 <= middle)].last().is_none_or(|span| span.1 <= middle)
    });
}
