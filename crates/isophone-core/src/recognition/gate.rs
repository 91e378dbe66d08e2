//! Whether a query is any of the examples' words at all.
//!
//! A query's confidence is its best score, less half the next, less its distance from the best label's examples as a
//! share of its usual distance from a label's. The last term does not care how unusual its voice is.

use ndarray::ArrayView1;

use crate::statistics::median;

/// A label's distance is the mean over this many of its nearest examples.
const NEAREST: usize = 3;
/// The bar follows the confidence that nine in ten of the examples reach when their speaker is left out. Unknown
/// words gain less than that from more examples, so it follows only part of the way.
const BAR_OFFSET: f64 = -0.19;
const BAR_SLOPE: f64 = 0.65;
/// Examples that are copies of each other must not make it stricter than real speakers ever do.
const HIGHEST_BAR: f64 = -0.2;
/// For examples by one speaker, two, and more. Among so few, leaving one out makes the rest look worse than they are.
const LOWEST_BARS: [f64; 3] = [-0.72, -0.6, -0.5];
const LEAST_TRIALS: usize = 6;

/// `ranked` has each label that has `members` with its score, best first.
pub(super) fn confidence(distances: ArrayView1<f32>, members: &[Vec<usize>], ranked: &[(usize, f64)]) -> f64 {
    let distance = |&(label, _): &(usize, f64)| {
        let mut own: Vec<f64> = members[label].iter().map(|&example| distances[example].into()).collect();
        own.sort_by(f64::total_cmp);
        own.iter().take(NEAREST).sum::<f64>() / own.len().min(NEAREST) as f64
    };
    let Some(&(_, next)) = ranked.get(1) else { return f64::INFINITY };
    ranked[0].1
        - 0.5 * next
        - distance(&ranked[0]) / median(ranked[1..].iter().map(distance)).max(f64::EPSILON)
}

/// The confidence that a query needs, from that of known words by those of the `speakers` who were left out.
pub(super) fn bar(mut trials: Vec<f64>, speakers: usize) -> f64 {
    if trials.len() < LEAST_TRIALS {
        return LOWEST_BARS[0];
    }
    trials.sort_by(f64::total_cmp);
    (BAR_OFFSET + BAR_SLOPE * trials[trials.len() / 10])
        .clamp(LOWEST_BARS[speakers.clamp(1, LOWEST_BARS.len()) - 1], HIGHEST_BAR)
}
