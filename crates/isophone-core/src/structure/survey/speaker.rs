//! One speaker's results.

use serde::{Deserialize, Serialize};

use crate::features::Band;
use crate::quality::Conditions;
use crate::structure::contrast::{Contrast, ENOUGH_TOKENS};
use crate::structure::system::System;
use crate::vowels::VowelSpace;

const CLOSEST_LISTED: usize = 15;

#[derive(Debug, Serialize, Deserialize)]
pub struct SpeakerResult {
    pub name: String,
    pub system: System,
    pub split_half_distance: f64,
    pub band: Option<Band>,
    pub conditions: Conditions,
    /// `None` if no vowel has formants.
    pub vowels: Option<VowelSpace>,
}

impl SpeakerResult {
    /// The least tokens for a phone to count as measured. A word list has to make do with what it has.
    pub fn enough_tokens(&self) -> usize {
        let is_met = |least: &usize| self.judged(*least).next().is_some();
        [ENOUGH_TOKENS, ENOUGH_TOKENS / 2].into_iter().find(is_met).unwrap_or(1)
    }

    /// The contrasts of like with like that have this many tokens a side.
    pub fn judged(&self, least: usize) -> impl Iterator<Item = &Contrast> {
        self.system.contrasts.iter().filter(move |contrast| {
            let has_tokens = self.system.tokens(contrast).iter().all(|&tokens| tokens >= least);
            has_tokens && contrast.verdict.is_some() && contrast.estimate.distance.is_finite()
        })
    }

    /// The closest pairs that have enough tokens.
    pub fn closest(&self) -> Vec<&Contrast> {
        let mut closest: Vec<&Contrast> = self.judged(self.enough_tokens()).collect();
        // The upper end breaks ties, and keeps pairs that are merely uncertain from the top of the list.
        let closeness =
            |Contrast { estimate, .. }: &Contrast| estimate.distance + estimate.high.max(estimate.distance);
        closest.sort_by(|a, b| closeness(a).total_cmp(&closeness(b)));
        closest.truncate(CLOSEST_LISTED);
        closest
    }
}
