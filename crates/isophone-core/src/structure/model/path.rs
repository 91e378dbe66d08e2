//! A token as a short path: the first two cosine coefficients of its frames over time.
//!
//! Both are weighted sums of frames, so an affine map of the frames is an affine map of the path.

use std::f64::consts::PI;
use std::ops::Range;
use std::sync::LazyLock;

use ndarray::ArrayView2;

const POINTS: usize = 12;
/// The share of a token at each end that belongs as much to its neighbours.
const MARGIN: f64 = 0.15;

static COSINES: LazyLock<[f64; POINTS]> =
    LazyLock::new(|| std::array::from_fn(|point| (PI * (point as f64 + 0.5) / POINTS as f64).cos()));

/// The level of each dimension, and then the slope of each. Frame `i` of `frames`, which has at least one, covers
/// `i..i + 1` of the token's `span`.
pub fn path<T: Copy + Into<f64>>(frames: ArrayView2<T>, span: Range<f64>) -> Vec<f64> {
    let (size, last, frames) = (frames.ncols(), frames.nrows() - 1, frames.as_standard_layout());
    let frame = |index: usize| &frames.as_slice().expect("standard layout")[index * size..][..size];
    let mut path = vec![0.0; 2 * size];
    let (levels, slopes) = path.split_at_mut(size);
    // Measuring from one frame makes the slope of a steady token exactly zero.
    let origin = frame(0);
    let mut add = |index: usize, [level_weight, slope_weight]: [f64; 2]| {
        for (((level, slope), &value), &origin) in
            levels.iter_mut().zip(&mut *slopes).zip(frame(index)).zip(origin)
        {
            let value = value.into() - origin.into();
            (*level, *slope) = (*level + level_weight * value, *slope + slope_weight * value);
        }
    };
    // The weights of the frame before the current point, and of the one after it.
    let (mut before, mut weights) = (0, [[0.0; 2]; 2]);
    for (point, cosine) in COSINES.iter().enumerate() {
        let progress = MARGIN + (1.0 - 2.0 * MARGIN) * point as f64 / (POINTS - 1) as f64;
        let place = (span.start + progress * (span.end - span.start) - 0.5).clamp(0.0, last as f64);
        while before < place as usize {
            if weights[0][0] > 0.0 {
                add(before, weights[0]);
            }
            (before, weights) = (before + 1, [weights[1], [0.0; 2]]);
        }
        let later = place - before as f64;
        for (weight, share) in weights.iter_mut().zip([1.0 - later, later]) {
            *weight = [weight[0] + share / POINTS as f64, weight[1] + share * cosine / POINTS as f64];
        }
    }
    add(before, weights[0]);
    add((before + 1).min(last), weights[1]);
    levels.iter_mut().zip(origin).for_each(|(level, &origin)| *level += origin.into());
    path
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;

    use super::*;

    #[test]
    fn a_ramp_has_its_middle_as_level_and_the_same_path_at_any_tempo() {
        let ramp = |frames: usize| {
            Array2::from_shape_fn((frames, 1), |(frame, _)| (frame as f64 + 0.5) / frames as f64)
        };
        let [quick, slow] = [5, 90].map(|frames| path(ramp(frames).view(), 0.0..frames as f64));
        assert!((quick[0] - 0.5).abs() < 1e-12 && quick[1] < -0.1 && (quick[1] - slow[1]).abs() < 1e-12);
        assert_eq!(path(Array2::from_elem((3, 1), 0.1).view(), 0.0..3.0), [0.1, 0.0]);
    }
}
