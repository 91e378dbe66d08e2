//! All speakers' results.

use ndarray::{Array2, ArrayView2};
use serde::{Deserialize, Serialize};

use super::groups::{Groups, UNKNOWN};
use super::pairs::{PairSurvey, least_tokens, survey};
use super::speaker::SpeakerResult;
use crate::groups::Study;
use crate::structure::compare::Structure;
use crate::structure::tree::{Map, Tree};
use crate::vowels::{ChartVowel, Scale, group_chart};

/// All speakers' results, ready to be put in words and pictures.
#[derive(Debug, Serialize, Deserialize)]
pub struct Overview {
    pub speakers: Vec<SpeakerResult>,
    /// Speakers × speakers, by their structures alone.
    pub structure_distances: Array2<f64>,
    /// What the columns of `speakers.csv` explain.
    pub study: Study,
    /// Ways to colour the speakers, the chosen one first. There is at least one, which may have no groups.
    pub groupings: Vec<Groups>,
    /// By accent.
    pub map: Map,
    pub tree: Tree,
    /// Each pair of phones across the speakers, the most telling first.
    pub pairs: Vec<PairSurvey>,
    /// The least tokens a side that count there.
    pub least_tokens: usize,
}

impl Overview {
    /// There is at least one speaker.
    pub fn new(
        speakers: Vec<SpeakerResult>,
        distances: ArrayView2<f64>,
        structure_distances: Array2<f64>,
    ) -> Self {
        let least_tokens = least_tokens(&speakers);
        let (map, tree, pairs) =
            (Map::new(distances), Tree::ward(distances), survey(&speakers, least_tokens));
        let (study, groupings) = (Study::default(), vec![Groups::default()]);
        Self { speakers, structure_distances, study, groupings, map, tree, pairs, least_tokens }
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

    /// The groups of every grouping, and last all the speakers together.
    pub fn groups(&self) -> Vec<Group> {
        let (mut groups, everyone) = (Vec::new(), 0..self.speakers.len());
        for grouping in &self.groupings {
            for (group, name) in grouping.names.iter().enumerate().filter(|(_, name)| *name != UNKNOWN) {
                let members: Vec<usize> =
                    everyone.clone().filter(|&speaker| grouping.of(speaker) == group).collect();
                groups.extend(
                    (!members.is_empty())
                        .then(|| Group { name: Group::full_name(&grouping.title, name), members }),
                );
            }
        }
        groups.extend(
            (everyone.len() > 2)
                .then(|| Group { name: "All speakers".to_owned(), members: everyone.collect() }),
        );
        groups
    }

    pub fn mean_structure(&self, members: &[usize]) -> Structure {
        Structure::mean(
            &members.iter().map(|&speaker| &self.speakers[speaker].system.structure).collect::<Vec<_>>(),
        )
    }
}

/// Some of the speakers.
#[derive(Clone, Debug)]
pub struct Group {
    pub name: String,
    pub members: Vec<usize>,
}

impl Group {
    pub fn full_name(column: &str, value: &str) -> String {
        format!("{column}: {value}")
    }
}
