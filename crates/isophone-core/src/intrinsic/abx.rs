//! The ABX error across speakers (Schatz et al., 2013), as fastabx and the ZeroSpeech challenges define it.
//!
//! A and B are tokens of two labels by one speaker, in one context. X has A's label and context, and another speaker.
//! It is an error when X is nearer to B than to A, and half of one when it is as near. The share of errors is averaged
//! over contexts and X's speakers, then over the speakers of A and B, and then over ordered pairs of labels.

use std::collections::BTreeMap;

use ndarray::ArrayView2;
use rayon::prelude::*;

use super::discrimination::Tag;
use crate::dtw::{self, DtwError};

/// The labels of A and B, and their speaker.
type Contrast = (usize, usize, u32);

/// `contexts` numbers each token's context. `None` if the tokens make no triple.
pub fn abx_error(
    tokens: &[ArrayView2<f32>],
    tags: &[Tag],
    contexts: &[usize],
) -> Result<Option<f64>, DtwError> {
    let mut order: Vec<usize> = (0..tokens.len()).collect();
    order.sort_by_key(|&token| (contexts[token], tags[token].speaker, tags[token].label));
    let cells = order.par_chunk_by(|&a, &b| contexts[a] == contexts[b]).map(|members| {
        let distances = dtw::pairwise_angles(&Vec::from_iter(members.iter().map(|&token| tokens[token])))?;
        Ok(cells(distances.view(), &Vec::from_iter(members.iter().map(|&token| tags[token]))))
    });
    let by_speaker = means(cells.collect::<Result<Vec<_>, DtwError>>()?.into_iter().flatten());
    let by_labels = means(by_speaker.map(|((a, b, _), error)| ((a, b), error)));
    Ok(means(by_labels.map(|(_, error)| ((), error))).next().map(|(_, error)| error))
}

/// The error of each cell of one context, whose tokens are sorted by speaker and label.
fn cells(distances: ArrayView2<f32>, tags: &[Tag]) -> Vec<(Contrast, f64)> {
    let numbers: Vec<usize> = (0..tags.len()).collect();
    let groups: Vec<(Tag, &[usize])> =
        numbers.chunk_by(|&a, &b| tags[a] == tags[b]).map(|group| (tags[group[0]], group)).collect();
    let mut cells = Vec::new();
    for spoken in groups.chunk_by(|a, b| a.0.speaker == b.0.speaker) {
        for &(tag, of_a) in spoken {
            let others =
                groups.iter().filter(|(other, _)| other.label == tag.label && other.speaker != tag.speaker);
            for &(_, of_x) in others {
                for &(rival, of_b) in spoken.iter().filter(|(rival, _)| rival.label != tag.label) {
                    cells.push((
                        (tag.label, rival.label, tag.speaker),
                        share_wrong(distances, of_a, of_b, of_x),
                    ));
                }
            }
        }
    }
    cells
}

fn share_wrong(distances: ArrayView2<f32>, of_a: &[usize], of_b: &[usize], of_x: &[usize]) -> f64 {
    let mut halves = 0;
    for row in of_x.iter().map(|&x| distances.row(x)) {
        for near in of_a.iter().map(|&a| row[a]) {
            halves +=
                of_b.iter().map(|&b| usize::from(near > row[b]) + usize::from(near >= row[b])).sum::<usize>();
        }
    }
    halves as f64 / (2 * of_a.len() * of_b.len() * of_x.len()) as f64
}

fn means<Key: Ord>(values: impl Iterator<Item = (Key, f64)>) -> impl Iterator<Item = (Key, f64)> {
    let mut sums = BTreeMap::new();
    for (key, value) in values {
        let (sum, count) = sums.entry(key).or_insert((0.0, 0.0));
        (*sum, *count) = (*sum + value, *count + 1.0);
    }
    sums.into_iter().map(|(key, (sum, count))| (key, sum / count))
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;

    use super::*;

    /// By fastabx 0.10, on `label` by `context` across `speaker`, collapsed in that order.
    const BY_FASTABX: f64 = 0.410_124_1;

    fn error(token: impl Fn(usize, Tag) -> Array2<f32>) -> Option<f64> {
        let tags: Vec<Tag> =
            (0..70).map(|at| Tag { label: at * at % 7 % 3, speaker: at as u32 % 3 }).collect();
        let tokens: Vec<_> = tags.iter().enumerate().map(|(at, &tag)| token(at, tag)).collect();
        let contexts: Vec<usize> = (0..70).map(|at| at / 9 % 4).collect();
        abx_error(&Vec::from_iter(tokens.iter().map(ArrayView2::from)), &tags, &contexts).unwrap()
    }

    #[test]
    fn it_equals_fastabx_on_cells_of_unequal_size() {
        let token = |at: usize, tag: Tag| {
            Array2::from_shape_fn((2 + at % 6, 4), |(frame, axis)| {
                let wobble = ((at * 31 + frame * 17 + axis * 7).pow(2) % 101) as f32 / 50.0 - 1.0;
                wobble + if axis == tag.label { 0.5 } else { 0.0 }
            })
        };
        assert!((error(token).unwrap() - BY_FASTABX).abs() < 1e-6, "{:?}", error(token));
    }

    #[test]
    fn ties_count_half() {
        assert_eq!(error(|_, _| Array2::ones((1, 2))), Some(0.5));
    }
}
