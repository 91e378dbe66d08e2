//! A speaker's numbers, as the page's script reads them.

use isophone_core::structure::survey::SpeakerResult;
use isophone_core::structure::{Contrast, Verdict};
use serde::Serialize;

/// The verdicts in the order in which a profile numbers them.
pub(super) const VERDICTS: [Verdict; 4] =
    [Verdict::Distinct, Verdict::Close, Verdict::Merged, Verdict::Unclear];

/// Each value is rounded once, as it is shown: distances to hundredths, and p-values to two figures.
#[derive(Serialize)]
pub(super) struct Profile<'a> {
    phones: Vec<&'a str>,
    tokens: Vec<usize>,
    /// Each pair as its first place in `phones` times their number, plus its second.
    pairs: Vec<usize>,
    distance: Vec<Option<i32>>,
    low: Vec<Option<i32>>,
    high: Vec<Option<i32>>,
    /// In ten-thousandths, and 0 below 0.001.
    p: Vec<Option<i32>>,
    pillai: Vec<Option<i32>>,
    chance: Vec<Option<i32>>,
    /// A digit for each pair, or a space where it has no verdict.
    verdicts: String,
    /// The closest pairs, as places in `phones`.
    closest: Vec<[usize; 2]>,
}

fn hundredths(value: f64) -> Option<i32> {
    value.is_finite().then_some((100.0 * value).round() as i32)
}

fn two_figures(p_value: f64) -> Option<i32> {
    let unit = if p_value < 0.01 {
        1.0
    } else if p_value < 0.1 {
        10.0
    } else {
        100.0
    };
    let rounded = if p_value < 0.001 { 0.0 } else { (10_000.0 * p_value / unit).round() * unit };
    p_value.is_finite().then_some(rounded as i32)
}

impl<'a> Profile<'a> {
    pub fn of_speaker(speaker: &'a SpeakerResult) -> Self {
        let (categories, contrasts) = (&speaker.system.categories, &speaker.system.contrasts);
        let each = |value: fn(&Contrast) -> f64| contrasts.iter().map(value).map(hundredths).collect();
        let digit = |contrast: &Contrast| {
            VERDICTS
                .iter()
                .zip('0'..)
                .find(|(verdict, _)| Some(**verdict) == contrast.verdict)
                .map_or(' ', |(_, digit)| digit)
        };
        Self {
            phones: categories.iter().map(|category| category.name.as_str()).collect(),
            tokens: categories.iter().map(|category| category.tokens).collect(),
            pairs: contrasts.iter().map(|Contrast { pair: [a, b], .. }| a * categories.len() + b).collect(),
            distance: each(|contrast| contrast.estimate.distance),
            low: each(|contrast| contrast.estimate.low),
            high: each(|contrast| contrast.estimate.high),
            p: contrasts.iter().map(|contrast| two_figures(contrast.estimate.p_value)).collect(),
            pillai: each(|contrast| contrast.pillai),
            chance: each(|contrast| contrast.pillai_chance),
            verdicts: contrasts.iter().map(digit).collect(),
            closest: speaker.closest().into_iter().map(|contrast| contrast.pair).collect(),
        }
    }
}
