//! How well features tell words and phones apart across speakers.

use ndarray::{Array2, ArrayView2};

use super::neighbours::across_groups;
use crate::dtw::{self, DtwError};
use crate::linalg::scale_to_unit_length;

/// What a token is, and who said it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tag {
    pub label: usize,
    pub speaker: u32,
}

/// Average precision at telling same-word from different-word pairs by their DTW cosine distance. Only
/// pairs of different speakers count. `None` if no two speakers share a word.
pub fn word_precision(words: &[ArrayView2<f32>], tags: &[Tag]) -> Result<Option<f64>, DtwError> {
    let distances = dtw::pairwise_cosines(words)?;
    let pairs = (0..tags.len()).flat_map(|a| (0..a).map(move |b| (a, b)));
    let pairs = pairs.filter(|&(a, b)| tags[a].speaker != tags[b].speaker);
    Ok(average_precision(pairs.map(|(a, b)| (distances[[a, b]], tags[a].label == tags[b].label)).collect()))
}

/// The mean precision at each true pair, nearest first. Tied pairs count together.
fn average_precision(mut pairs: Vec<(f32, bool)>) -> Option<f64> {
    pairs.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let (mut seen, mut hits, mut sum) = (0, 0, 0.0);
    for tied in pairs.chunk_by(|a, b| a.0 == b.0) {
        let new_hits = tied.iter().filter(|pair| pair.1).count();
        (seen, hits) = (seen + tied.len(), hits + new_hits);
        sum += (new_hits * hits) as f64 / seen as f64;
    }
    (hits > 0).then(|| sum / hits as f64)
}

/// The share of frames whose nearest frame by another speaker, by cosine, has the same label. `None`
/// with fewer than two speakers.
pub fn phone_accuracy(frames: ArrayView2<f32>, tags: &[Tag]) -> Option<f64> {
    let mut unit = Array2::zeros(frames.dim());
    unit.assign(&frames);
    unit.outer_iter_mut().flat_map(|row| row.into_slice()).for_each(scale_to_unit_length);
    let speakers: Vec<u32> = tags.iter().map(|tag| tag.speaker).collect();
    if speakers.iter().all(|&speaker| speaker == speakers[0]) {
        return None;
    }
    let nearest = across_groups((unit.view(), &speakers), (unit.view(), &speakers), 1);
    let right = tags
        .iter()
        .zip(nearest)
        .filter(|(tag, nearest)| nearest.iter().any(|&at| tags[at].label == tag.label));
    Some(right.count() as f64 / tags.len() as f64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn average_precision_follows_its_definition() {
        let ranked = vec![(0.3, true), (0.1, true), (0.2, false), (0.4, false)];
        assert!((average_precision(ranked).unwrap() - (1.0 + 2.0 / 3.0) / 2.0).abs() < 1e-12);
        assert_eq!(average_precision(vec![(0.0, true), (0.0, false)]), Some(0.5));
        assert_eq!(average_precision(vec![(0.0, false)]), None);
    }

    #[test]
    fn a_speakers_own_frames_do_not_count() {
        let frames = ndarray::arr2(&[[1.0, 0.0], [1.0, 0.01], [1.0, 0.5], [0.0, 1.0]]);
        let tags = [(0, 0), (0, 0), (1, 1), (0, 1)].map(|(label, speaker)| Tag { label, speaker });
        assert_eq!(phone_accuracy(frames.view(), &tags), Some(0.25));
    }
}
