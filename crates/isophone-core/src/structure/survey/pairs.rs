//! Each pair of phones across all speakers.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::speaker::SpeakerResult;
use crate::structure::contrast::Contrast;
use crate::structure::pairing::{pair_index, pairs};

/// An interval that ends below this leaves room for only a small difference.
pub const SMALL_DISTANCE: f64 = 0.5;
const SIGNIFICANCE: f64 = 0.05;

/// One pair of phones across the speakers.
#[derive(Debug, Serialize, Deserialize)]
pub struct PairSurvey {
    pub phones: [String; 2],
    /// Speakers with enough tokens of both phones.
    pub measured: usize,
    /// Not the median, which is often zero where tokens are few.
    pub mean: f64,
    /// Speakers with no difference found, and room for only a small one.
    pub merged: usize,
    /// Speakers whose whole interval is beyond a small difference.
    pub apart: usize,
}

impl PairSurvey {
    pub fn name(&self) -> String {
        self.phones.join("–")
    }
}

fn is_merged(contrast: &Contrast) -> bool {
    contrast.high < SMALL_DISTANCE && contrast.p_adjusted >= SIGNIFICANCE
}

/// Pairs that some speakers merge and others keep apart come first, then the closest that most speakers have.
pub(super) fn survey(speakers: &[SpeakerResult]) -> Vec<PairSurvey> {
    let phones: BTreeSet<&String> = speakers.iter().flat_map(|speaker| &speaker.structure.phones).collect();
    let places: BTreeMap<&String, usize> = phones.iter().copied().zip(0..).collect();
    let mut found: Vec<(f64, usize, usize, usize)> = vec![Default::default(); pairs(phones.len()).count()];
    for speaker in speakers {
        let (structure, enough) = (&speaker.structure, speaker.enough_tokens());
        let place: Vec<usize> = structure.phones.iter().map(|phone| places[phone]).collect();
        for (((a, b), edge), contrast) in pairs(place.len()).zip(&structure.edges).zip(&speaker.contrasts) {
            if edge.length.is_finite() && structure.tokens[a].min(structure.tokens[b]) >= enough {
                let (total, measured, merged, apart) =
                    &mut found[pair_index(phones.len(), place[a], place[b])];
                *total += edge.length;
                *measured += 1;
                *merged += usize::from(is_merged(contrast));
                *apart += usize::from(contrast.low > SMALL_DISTANCE);
            }
        }
    }
    let phones: Vec<&String> = phones.into_iter().collect();
    let mut surveys: Vec<PairSurvey> = (pairs(phones.len()).zip(found))
        .filter(|(_, (_, measured, ..))| *measured > 0)
        .map(|((a, b), (total, measured, merged, apart))| PairSurvey {
            phones: [phones[a].clone(), phones[b].clone()],
            measured,
            mean: total / measured as f64,
            merged,
            apart,
        })
        .collect();
    // A split counts only if it is too common to be the stray ends of many intervals.
    let split =
        |pair: &PairSurvey| Some(pair.merged.min(pair.apart)).filter(|fewer| 10 * fewer >= pair.measured);
    let rank = |pair: &PairSurvey| (split(pair), 2 * pair.measured > speakers.len());
    surveys.sort_by(|a, b| rank(b).cmp(&rank(a)).then(a.mean.total_cmp(&b.mean)));
    surveys
}
