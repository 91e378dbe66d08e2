//! Finding where spoken examples occur in a long recording, by subsequence DTW on cosine distance.

use ndarray::Array2;

use crate::dtw::{Haystack, occurrences};

/// What holding or skipping a frame costs, in squared distance between unit frames.
const UNEVEN_STEP_PENALTY: f32 = 0.2;
/// Several examples' matches count together if they end within this many frames of one place.
const END_SLACK: usize = 3;

/// Where a word was found.
#[derive(Clone, Debug, PartialEq)]
pub struct Place {
    pub frames: std::ops::Range<usize>,
    /// The mean cosine between the examples' frames and those they are matched with, less the penalties.
    pub score: f32,
}

/// For each word, given by its examples, its best places in `recording`: at most `most`, none overlapping another, and
/// none scoring under `least`. All frames are rows of unit length, in standard layout.
pub fn places(
    words: &[Vec<Array2<f32>>],
    recording: &Array2<f32>,
    least: f32,
    most: usize,
) -> Vec<Vec<Place>> {
    let longest = words.iter().flatten().map(Array2::nrows).max().unwrap_or(1);
    let haystack = Haystack::new(values(recording), recording.ncols(), longest);
    let of_word = |examples: &Vec<Array2<f32>>| {
        let scores = mean_scores(examples, &haystack, recording.nrows());
        let is_peak = |&end: &usize| scores[end] >= least && nearby(&scores, end) <= scores[end];
        let mut ends: Vec<usize> = (0..scores.len()).filter(is_peak).collect();
        ends.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
        let (mut found, mut taken) = (Vec::new(), vec![false; scores.len()]);
        for end in ends {
            if found.len() == most {
                break;
            }
            let frames = if taken[end] { continue } else { extent(examples, recording, end) };
            if !taken[frames.clone()].contains(&true) {
                taken[frames.clone()].fill(true);
                found.push(Place { frames, score: scores[end] });
            }
        }
        found
    };
    words.iter().map(of_word).collect()
}

fn values(frames: &Array2<f32>) -> &[f32] {
    frames.as_slice().expect("in standard layout")
}

/// The best score within the slack of `end`.
fn nearby(scores: &[f32], end: usize) -> f32 {
    let near = &scores[end.saturating_sub(END_SLACK)..scores.len().min(end + END_SLACK + 1)];
    near.iter().fold(f32::MIN, |best, &score| if score > best { score } else { best })
}

/// How well the examples match, on average, if they end near each frame.
fn mean_scores(examples: &[Array2<f32>], haystack: &Haystack, frames: usize) -> Vec<f32> {
    let mut means = vec![0.0; frames];
    for example in examples {
        let mut scores = haystack.costs(values(example), example.ncols(), UNEVEN_STEP_PENALTY);
        // Between unit vectors |x − y|² = 2 (1 − cos).
        scores.iter_mut().for_each(|cost| *cost = 1.0 - 0.5 * *cost / example.nrows() as f32);
        (0..).zip(&mut means).for_each(|(end, mean)| *mean += nearby(&scores, end) / examples.len() as f32);
    }
    means
}

/// The frames of the best example's match that ends near `end`.
fn extent(examples: &[Array2<f32>], recording: &Array2<f32>, end: usize) -> std::ops::Range<usize> {
    let (width, count) = (recording.ncols(), recording.nrows());
    let matched = |example: &Array2<f32>| {
        // The example's frames are numbered after the recording's.
        let frame = |index: usize| match index.checked_sub(count) {
            Some(own) => &values(example)[own * width..][..width],
            None => &values(recording)[index * width..][..width],
        };
        let first = end.saturating_sub(2 * example.nrows() + END_SLACK);
        let (query, stretch) = (count..count + example.nrows(), first..count.min(end + END_SLACK + 1));
        let query = Vec::from_iter(query);
        let found = occurrences(frame, &query, &[stretch.collect()], UNEVEN_STEP_PENALTY).remove(0);
        (
            found.cost / query.len() as f32,
            first + found.positions[0]..first + found.positions[query.len() - 1] + 1,
        )
    };
    examples.iter().map(matched).min_by(|a, b| a.0.total_cmp(&b.0)).expect("a word has examples").1
}

#[cfg(test)]
mod tests {
    use ndarray::{Axis, s};

    use super::*;
    use crate::intrinsic::testing::noise;
    use crate::recognition::intrinsic_word;

    #[test]
    fn every_copy_is_found_once_wherever_the_stretches_are_cut() {
        let unit = |frames: Array2<f32>| {
            let doubled = frames.select(Axis(0), &Vec::from_iter((0..2 * frames.nrows()).map(|at| at / 2)));
            intrinsic_word(&[doubled.view()], 0..doubled.nrows())
        };
        let (word, mut recording) = (unit(noise(9, 30, 1)), unit(noise(5000, 30, 2)));
        let starts: Vec<usize> = (0..4991).step_by(101).chain([4991]).collect();
        starts.iter().for_each(|&start| recording.slice_mut(s![start..start + 9, ..]).assign(&word));
        let mut found = places(&[vec![word], vec![unit(noise(12, 30, 3))]], &recording, 0.6, 100);
        found[0].sort_by_key(|place| place.frames.start);
        let expected = starts.iter().map(|&start| Place { frames: start..start + 9, score: 1.0 });
        assert_eq!(found, [expected.collect(), Vec::new()]);
    }
}
