//! One speaker's vowel system, and the chart of a speaker or of a group.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Position;
use super::cloud::{Cloud, Scatter};
use super::normalise::{Normaliser, Scale};
use super::pillai::pillai;
use crate::tracks::POINTS;

/// More categories than this are no vowel system, and could not be read on a chart.
const MOST_CHARTED: usize = 300;

/// How a vowel figures on a chart. The more prominent sort last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Prominence {
    /// Shown only when it is picked out, such as a vowel before /r/.
    OnRequest,
    /// Named, so that the chosen vowels can be seen in their place.
    Background,
    Full,
}

/// One vowel on a chart.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ChartVowel {
    pub cloud: Cloud,
    /// Its name with IPA symbols.
    pub ipa: String,
    pub prominence: Prominence,
    /// The categories whose tokens it is drawn from. A group's vowel has none.
    pub sources: Vec<String>,
}

/// One category of a speaker's vowels.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct VowelCategory {
    /// In Hz, from the tokens that are not suspect.
    pub charted: ChartVowel,
    /// F1 and F2 of all of its tokens.
    pub scatter: Scatter,
    /// The mean, in seconds.
    pub duration: f64,
}

/// The median pitch of one tone's vowels.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToneContour {
    pub name: String,
    pub tokens: usize,
    /// From the speaker's median, at each of a vowel's points.
    pub semitones: [f64; POINTS],
}

/// What one speaker's vowels show.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct VowelSpace {
    pub normaliser: Normaliser,
    /// False for a table whose formants are in Bark or already normalised.
    pub is_in_hertz: bool,
    /// In order of name.
    pub categories: Vec<VowelCategory>,
    /// In cm.
    pub tract_length: f64,
    /// The median, in Hz.
    pub pitch: f64,
    pub tones: Vec<ToneContour>,
}

/// How one vowel differs from another: its mean less the other's, and their overlap.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct VowelDifference {
    pub formants: Position,
    pub duration: f64,
    pub pillai: f64,
    /// What `pillai` averages with no contrast.
    pub pillai_chance: f64,
}

impl VowelSpace {
    pub fn category(&self, name: &str) -> Option<&VowelCategory> {
        let place =
            self.categories.binary_search_by(|category| category.charted.cloud.name.as_str().cmp(name));
        Some(&self.categories[place.ok()?])
    }

    /// `None` unless both are vowels of this speaker.
    pub fn difference(&self, [first, second]: [&str; 2]) -> Option<VowelDifference> {
        let (a, b) = (self.category(first)?, self.category(second)?);
        let pillai = pillai(&a.scatter, &b.scatter);
        let chance = || 2.0 / (a.scatter.count + b.scatter.count - 1) as f64;
        Some(VowelDifference {
            formants: [0, 1].map(|number| a.scatter.mean[number] - b.scatter.mean[number]),
            duration: a.duration - b.duration,
            pillai,
            pillai_chance: if pillai.is_nan() { f64::NAN } else { chance() },
        })
    }

    /// The vowels that have a place on this scale.
    pub fn chart(&self, scale: Scale) -> Vec<ChartVowel> {
        if self.categories.len() > MOST_CHARTED {
            return Vec::new();
        }
        let scaled =
            |points: &[Position]| points.iter().map(|&point| self.normaliser.apply(scale, point)).collect();
        let vowels = self.categories.iter().map(|VowelCategory { charted, .. }| {
            let Cloud { name, points, path, .. } = &charted.cloud;
            let cloud = Cloud::new(name, scaled(points), &[scaled(path)]);
            ChartVowel {
                cloud,
                ipa: charted.ipa.clone(),
                prominence: charted.prominence,
                sources: charted.sources.clone(),
            }
        });
        vowels.filter(|vowel| vowel.cloud.mean.iter().all(|value| value.is_finite())).collect()
    }
}

/// A group's chart from its speakers' charts. Each speaker's mean is one point, however much they said.
pub fn group_chart<'a>(speakers: impl IntoIterator<Item = &'a [ChartVowel]>) -> Vec<ChartVowel> {
    let mut by_name: BTreeMap<&str, Vec<&ChartVowel>> = BTreeMap::new();
    speakers
        .into_iter()
        .flatten()
        .for_each(|vowel| by_name.entry(&vowel.cloud.name).or_default().push(vowel));
    let commonest = by_name.values().map(Vec::len).max().unwrap_or(0);
    let pooled = by_name.into_iter().map(|(name, vowels)| {
        let mut paths: Vec<_> = vowels.iter().map(|vowel| vowel.cloud.path.clone()).collect();
        paths.retain(|path| !path.is_empty());
        // What is true of few of the speakers is not shown as the group's.
        let paths = if 2 * paths.len() > vowels.len() { &paths[..] } else { &[] };
        let mut prominences: Vec<_> = vowels.iter().map(|vowel| vowel.prominence).collect();
        prominences.sort_unstable_by(|a, b| b.cmp(a));
        ChartVowel {
            cloud: Cloud::new(name, vowels.iter().map(|vowel| vowel.cloud.mean).collect(), paths),
            ipa: vowels[0].ipa.clone(),
            sources: Vec::new(),
            prominence: prominences.get(commonest / 4).copied().unwrap_or(Prominence::OnRequest),
        }
    });
    pooled.collect()
}
