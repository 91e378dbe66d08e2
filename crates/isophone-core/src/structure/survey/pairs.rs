//! Each pair of phones across all speakers.

use std::collections::{BTreeSet, HashMap};

use serde::{Deserialize, Serialize};

use super::speaker::SpeakerResult;
use crate::structure::contrast::{ENOUGH_TOKENS, Verdict};

/// One pair of like phones, across the speakers who have enough tokens of both.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct PairSurvey {
    pub phones: [String; 2],
    pub are_consonants: bool,
    pub measured: usize,
    /// The root of the mean unbiased square, which does not depend on how much each speaker said.
    pub mean: f64,
    /// How many have each verdict.
    pub distinct: usize,
    pub close: usize,
    pub merged: usize,
}

impl PairSurvey {
    pub fn name(&self) -> String {
        self.phones.join("–")
    }

    /// Whether its mergers are too common to be the stray ends of many intervals.
    pub fn is_often_merged(&self) -> bool {
        self.merged > 0 && 10 * self.merged >= self.measured
    }

    pub fn names(&self) -> [&str; 2] {
        self.phones.each_ref().map(String::as_str)
    }
}

/// The least tokens a side for a pair to be surveyed: [`ENOUGH_TOKENS`], unless no speaker has that many.
pub(super) fn least_tokens(speakers: &[SpeakerResult]) -> usize {
    speakers.iter().map(SpeakerResult::enough_tokens).max().unwrap_or(ENOUGH_TOKENS)
}

/// Pairs that many speakers merge come first, then the closest vowels that most speakers have.
pub(super) fn survey(speakers: &[SpeakerResult], least: usize) -> Vec<PairSurvey> {
    let categories = speakers.iter().flat_map(|speaker| &speaker.system.categories);
    let names: BTreeSet<&str> = categories.map(|category| category.name.as_str()).collect();
    let names: Vec<&str> = names.into_iter().collect();
    let mut found: HashMap<[usize; 2], PairSurvey> = HashMap::new();
    for speaker in speakers {
        let categories = &speaker.system.categories;
        let places: Vec<usize> = categories
            .iter()
            .map(|category| names.partition_point(|name| *name < category.name.as_str()))
            .collect();
        for contrast in speaker.judged(least) {
            let pair =
                found.entry(contrast.pair.map(|category| places[category])).or_insert_with(|| PairSurvey {
                    phones: speaker.system.names(contrast).map(str::to_owned),
                    are_consonants: contrast.pair.iter().any(|&category| categories[category].is_consonant),
                    ..PairSurvey::default()
                });
            let has = |verdict| usize::from(contrast.verdict == Some(verdict));
            pair.measured += 1;
            pair.mean += contrast.estimate.square;
            pair.distinct += has(Verdict::Distinct);
            pair.close += has(Verdict::Close);
            pair.merged += has(Verdict::Merged);
        }
    }
    let with_root =
        |pair: PairSurvey| PairSurvey { mean: (pair.mean / pair.measured as f64).max(0.0).sqrt(), ..pair };
    let mut surveys: Vec<PairSurvey> = found.into_values().map(with_root).collect();
    let rank = |pair: &PairSurvey| {
        (
            Some(pair.merged).filter(|_| pair.is_often_merged()),
            2 * pair.measured > speakers.len(),
            !pair.are_consonants,
        )
    };
    surveys.sort_by(|a, b| {
        rank(b).cmp(&rank(a)).then(a.mean.total_cmp(&b.mean)).then_with(|| a.phones.cmp(&b.phones))
    });
    surveys
}
