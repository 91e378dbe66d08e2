//! All speakers' results.

use ndarray::Array2;
use serde::{Deserialize, Serialize};

use super::groups::{Groups, UNKNOWN};
use super::pairs::{PairSurvey, least_tokens, survey};
use super::profile::GroupProfile;
use super::speaker::SpeakerResult;
use crate::structure::tree::{Map, Tree};
use crate::vowels::{ChartVowel, Scale, group_chart};

/// All speakers' results, ready to be put in words and pictures.
#[derive(Debug, Serialize, Deserialize)]
pub struct Overview {
    pub speakers: Vec<SpeakerResult>,
    /// Speakers × speakers.
    pub distances: Array2<f64>,
    /// Ways to colour the speakers, the chosen one first. There is at least one, which may have no groups.
    pub groupings: Vec<Groups>,
    pub map: Map,
    pub tree: Tree,
    /// Each pair of phones across the speakers, the most telling first.
    pub pairs: Vec<PairSurvey>,
    /// The least tokens a side that count there.
    pub least_tokens: usize,
}

impl Overview {
    /// There is at least one speaker.
    pub fn new(speakers: Vec<SpeakerResult>, distances: Array2<f64>, mut groupings: Vec<Groups>) -> Self {
        if groupings.is_empty() {
            groupings.push(Groups::default());
        }
        let least_tokens = least_tokens(&speakers);
        let (map, tree, pairs) =
            (Map::new(distances.view()), Tree::ward(distances.view()), survey(&speakers, least_tokens));
        Self { speakers, distances, groupings, map, tree, pairs, least_tokens }
    }

    pub fn names(&self) -> Vec<String> {
        self.speakers.iter().map(|speaker| speaker.name.clone()).collect()
    }

    /// The vowels of one speaker, or the mean vowels of several.
    pub fn vowel_chart(&self, members: &[usize], scale: Scale) -> Vec<ChartVowel> {
        let spaces = members.iter().filter_map(|&speaker| self.speakers[speaker].vowels.as_ref());
        let mut charts: Vec<_> = spaces.map(|space| space.chart(scale)).collect();
        if members.len() == 1 {
            charts.pop().unwrap_or_default()
        } else {
            group_chart(charts.iter().map(Vec::as_slice))
        }
    }

    pub fn vowels_are_in_hertz(&self) -> bool {
        self.speakers.iter().flat_map(|speaker| &speaker.vowels).all(|space| space.is_in_hertz)
    }

    /// The mean structure of each named group that has members.
    pub fn group_profiles(&self, groups: &Groups) -> Vec<GroupProfile> {
        let profile = |(group, name): (usize, &String)| {
            let members: Vec<usize> =
                (0..self.speakers.len()).filter(|&speaker| groups.of(speaker) == group).collect();
            (!members.is_empty() && name != UNKNOWN)
                .then(|| GroupProfile::of(name.clone(), members, &self.speakers))
        };
        groups.names.iter().enumerate().filter_map(profile).collect()
    }

    /// The groups of every grouping, each under a full name, and last all the speakers together.
    pub fn all_profiles(&self) -> Vec<GroupProfile> {
        let mut profiles = Vec::new();
        for grouping in &self.groupings {
            let titled = |group: GroupProfile| GroupProfile {
                name: format!("{}: {}", grouping.title, group.name),
                ..group
            };
            profiles.extend(self.group_profiles(grouping).into_iter().map(titled));
        }
        if self.speakers.len() > 2 {
            let everyone = (0..self.speakers.len()).collect();
            profiles.push(GroupProfile::of("All speakers".to_owned(), everyone, &self.speakers));
        }
        profiles
    }
}
