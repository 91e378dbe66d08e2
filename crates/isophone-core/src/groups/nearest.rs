//! The group that a speaker sounds most like.

use ndarray::ArrayView2;
use serde::{Deserialize, Serialize};

/// A group is as near as this many members of the smallest group, or the same share of a larger one.
const NEIGHBOURS: usize = 3;

/// One speaker's nearest groups.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Guess {
    pub speaker: usize,
    /// Each group with its distance, the nearest first.
    pub groups: Vec<(usize, f64)>,
}

/// Guesses for the speakers who have no group.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NearestGroups {
    pub guesses: Vec<Guess>,
    /// How often the nearest group is right for the speakers who have one, each left out in turn.
    pub accuracy: f64,
    /// How often always naming the largest group would be.
    pub chance: f64,
}

impl NearestGroups {
    /// `groups` lists the members of each, and `unknown` the speakers to place.
    pub fn new(distances: ArrayView2<f64>, groups: &[Vec<usize>], unknown: &[usize]) -> Self {
        let smallest =
            groups.iter().map(Vec::len).filter(|&size| size > 0).min().unwrap_or(0).max(2 * NEIGHBOURS);
        let guess = |&speaker: &usize| {
            let to_group = |members: &Vec<usize>| {
                let others = members.iter().filter(|&&member| member != speaker);
                let mut apart: Vec<f64> = others
                    .map(|&member| distances[[speaker, member]])
                    .filter(|apart| apart.is_finite())
                    .collect();
                apart.sort_by(f64::total_cmp);
                apart.truncate((NEIGHBOURS * apart.len()).div_ceil(smallest));
                apart.iter().sum::<f64>() / apart.len() as f64
            };
            let mut groups: Vec<_> =
                groups.iter().map(to_group).enumerate().filter(|(_, apart)| apart.is_finite()).collect();
            groups.sort_by(|a, b| a.1.total_cmp(&b.1));
            Guess { speaker, groups }
        };
        let right = |(group, members): (usize, &Vec<usize>)| {
            members
                .iter()
                .filter(|member| guess(member).groups.first().is_some_and(|nearest| nearest.0 == group))
                .count()
        };
        let known = groups.iter().map(Vec::len).sum::<usize>() as f64;
        Self {
            guesses: unknown.iter().map(guess).filter(|guess| !guess.groups.is_empty()).collect(),
            accuracy: groups.iter().enumerate().map(right).sum::<usize>() as f64 / known,
            chance: groups.iter().map(Vec::len).max().unwrap_or(0) as f64 / known,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_speaker_is_left_out_of_their_own_guess() {
        let places: [f64; 8] = [0.0, 1.0, 2.0, 10.5, 10.0, 11.0, 12.0, 9.0];
        let distances = ndarray::Array2::from_shape_fn((8, 8), |(a, b)| (places[a] - places[b]).abs());
        let nearest = NearestGroups::new(distances.view(), &[vec![0, 1, 2, 3], vec![4, 5, 6]], &[7]);
        assert_eq!((nearest.guesses[0].groups[0].0, nearest.accuracy), (1, 6.0 / 7.0));
    }
}
