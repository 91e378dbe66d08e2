//! A group's mean structure, and where two groups differ.

use statrs::distribution::{ContinuousCDF, StudentsT};

use super::speaker::SpeakerResult;
use crate::structure::compare::Structure;
use crate::structure::pairing::{pair_index, pairs};

/// In margins of a 95% interval. Wider than one, since hundreds of pairs are looked at.
const CLEAR_DIFFERENCE: f64 = 2.0;

/// A pair of phones in which two groups clearly differ.
pub struct GroupDifference {
    pub phones: [String; 2],
    /// In each group.
    pub distances: [f64; 2],
    clarity: f64,
}

/// One group's mean structure.
pub struct GroupProfile {
    pub name: String,
    pub members: Vec<usize>,
    pub structure: Structure,
    /// Half the 95% interval of each edge, from how the members differ. NaN with fewer than three of them.
    pub margins: Vec<f64>,
}

impl GroupProfile {
    pub(super) fn of(name: String, members: Vec<usize>, speakers: &[SpeakerResult]) -> Self {
        let structures: Vec<&Structure> =
            members.iter().map(|&speaker| &speakers[speaker].system.structure).collect();
        let structure = Structure::mean(&structures);
        let mut sums = vec![(0.0, 0.0); structure.edges.len()];
        for member in structures {
            let places: Vec<usize> = member
                .phones
                .iter()
                .map(|phone| structure.phones.partition_point(|other| other < phone))
                .collect();
            for ((a, b), edge) in
                pairs(places.len()).zip(&member.edges).filter(|(_, edge)| edge.length.is_finite())
            {
                let index = pair_index(structure.phones.len(), places[a], places[b]);
                sums[index].0 += 1.0;
                sums[index].1 += (edge.length - structure.edges[index].length).powi(2);
            }
        }
        let student =
            |freedom| StudentsT::new(0.0, 1.0, freedom as f64).map_or(f64::NAN, |t| t.inverse_cdf(0.975));
        let quantiles: Vec<f64> = (0..members.len()).map(student).collect();
        let margin = |(count, squares): (f64, f64)| match count >= 3.0 {
            true => quantiles[count as usize - 1] * (squares / (count - 1.0) / count).sqrt(),
            false => f64::NAN,
        };
        Self { name, members, structure, margins: sums.into_iter().map(margin).collect() }
    }

    /// The ends of each edge's 95% interval.
    pub fn intervals(&self) -> impl Iterator<Item = (f64, f64)> + Clone {
        let around = self.structure.edges.iter().zip(&self.margins);
        around.map(|(edge, margin)| ((edge.length - margin).clamp(0.0, f64::INFINITY), edge.length + margin))
    }

    /// The clearest first.
    pub fn differences(&self, other: &Self) -> Vec<GroupDifference> {
        let phones = &self.structure.phones;
        let difference = |(index, (a, b)): (usize, (usize, usize))| {
            let place = |phone: usize| other.structure.phones.binary_search(&phones[phone]).ok();
            let twin = pair_index(other.structure.phones.len(), place(a)?, place(b)?);
            let distances = [self.structure.edges[index].length, other.structure.edges[twin].length];
            let clarity =
                (distances[0] - distances[1]).abs() / self.margins[index].hypot(other.margins[twin]);
            let phones = || [phones[a].clone(), phones[b].clone()];
            (clarity > CLEAR_DIFFERENCE).then(|| GroupDifference { phones: phones(), distances, clarity })
        };
        let mut differences: Vec<_> = pairs(phones.len()).enumerate().filter_map(difference).collect();
        differences.sort_by(|a, b| b.clarity.total_cmp(&a.clarity));
        differences
    }
}
