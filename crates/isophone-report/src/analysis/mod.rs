//! The findings, figures and page of `analyze`.

mod figures;
mod findings;
mod groups;
mod page;
mod survey;

pub use figures::voice_and_structure;
pub use groups::{INPUT_GROUPING, groupings};
use isophone_core::features::Band;
use isophone_core::structure::{Contrast, Map, Sampling, Structure, Tree};
use ndarray::Array2;
pub use page::{DrawnRecording, Example, Extras, Introduction, Sound};
use serde::{Deserialize, Serialize};

use self::survey::PairSurvey;
use crate::figure::Groups;

#[derive(Debug, Serialize, Deserialize)]
pub struct SpeakerResult {
    pub name: String,
    pub structure: Structure,
    /// One for each edge.
    pub contrasts: Vec<Contrast>,
    pub split_half_distance: f64,
    pub band: Option<Band>,
    /// Why no edge is known, if none is.
    pub failure: Option<String>,
}

/// All speakers' results, ready to be put in words and pictures.
#[derive(Debug, Serialize, Deserialize)]
pub struct Overview {
    pub speakers: Vec<SpeakerResult>,
    /// Speakers × speakers.
    pub distances: Array2<f64>,
    /// Of the frames or measurements.
    dimensions: usize,
    /// Ways to colour the speakers, the chosen one first. There is at least one, which may have no groups.
    groupings: Vec<Groups>,
    map: Map,
    tree: Tree,
    /// Each pair of phones across the speakers, the most telling first.
    pairs: Vec<PairSurvey>,
}

impl Overview {
    /// There is at least one speaker.
    pub fn new(
        speakers: Vec<SpeakerResult>,
        distances: Array2<f64>,
        dimensions: usize,
        mut groupings: Vec<Groups>,
    ) -> Self {
        if groupings.is_empty() {
            groupings.push(Groups::default());
        }
        let (map, tree, pairs) =
            (Map::new(distances.view()), Tree::ward(distances.view()), survey::survey(&speakers));
        Self { speakers, distances, dimensions, groupings, map, tree, pairs }
    }

    fn names(&self) -> Vec<String> {
        self.speakers.iter().map(|speaker| speaker.name.clone()).collect()
    }

    /// What an edge's length is.
    fn unit(&self) -> &'static str {
        match self.speakers[0].structure.sampling {
            Sampling::Ignored => "Bhattacharyya distance",
            _ => "Distance (√Bhattacharyya)",
        }
    }
}
