//! Where one vowel's tokens lie.

use serde::{Deserialize, Serialize};

use super::Position;

/// With fewer tokens, an ellipse says more about chance than about the vowel.
const FEWEST_FOR_AN_ELLIPSE: usize = 4;

/// The mean of some positions, and their sums of squares and products about it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scatter {
    pub count: usize,
    pub mean: Position,
    /// For F1 × F1, F1 × F2 and F2 × F2.
    pub products: [f64; 3],
}

impl Scatter {
    pub fn of(positions: &[Position]) -> Self {
        let mean = mean_of(positions.iter().copied());
        let sum = |a: usize, b: usize| positions.iter().map(|at| (at[a] - mean[a]) * (at[b] - mean[b])).sum();
        Self { count: positions.len(), mean, products: [sum(0, 0), sum(0, 1), sum(1, 1)] }
    }

    fn ellipse(&self) -> Ellipse {
        let [first, both, second] = self.products.map(|product| product / (self.count - 1) as f64);
        let height = first.sqrt();
        let lean = if height > 0.0 { both / height } else { 0.0 };
        Ellipse([[height, lean], [0.0, (second - lean * lean).max(0.0).sqrt()]])
    }
}

fn mean_of(positions: impl Iterator<Item = Position>) -> Position {
    let known = positions.filter(|[f1, f2]| (f1 + f2).is_finite());
    let (count, sum) =
        known.fold((0.0, [0.0; 2]), |(count, sum), at| (count + 1.0, [sum[0] + at[0], sum[1] + at[1]]));
    sum.map(|sum| sum / count)
}

/// The offsets that are one standard deviation from a mean: `a cos t + b sin t`, for these two radii.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ellipse(pub [Position; 2]);

impl Ellipse {
    pub fn at(&self, centre: Position, angle: f64) -> Position {
        let ([a, b], (sine, cosine)) = (self.0, angle.sin_cos());
        [0, 1].map(|number| centre[number] + a[number] * cosine + b[number] * sine)
    }
}

/// One vowel of a speaker or of a group.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cloud {
    pub name: String,
    /// Those that the rest is computed from: a speaker's tokens, or the means of a group's speakers.
    pub points: Vec<Position>,
    pub mean: Position,
    pub ellipse: Option<Ellipse>,
    /// The mean course through time. It is empty unless the vowel is shown as a diphthong.
    pub path: Vec<Position>,
}

impl Cloud {
    /// `paths` are of one length. A step that is unknown in one of them is the mean of the others.
    pub fn new(name: &str, points: Vec<Position>, paths: &[Vec<Position>]) -> Self {
        let scatter = Scatter::of(&points);
        let steps = 0..paths.iter().map(Vec::len).min().unwrap_or(0);
        let path = steps.map(|step| mean_of(paths.iter().map(|path| path[step])));
        Self {
            name: name.to_owned(),
            mean: scatter.mean,
            ellipse: (points.len() >= FEWEST_FOR_AN_ELLIPSE).then(|| scatter.ellipse()),
            path: path.filter(|[f1, _]| f1.is_finite()).collect(),
            points,
        }
    }

    /// How far the path's end is from its start, in the logarithms of F1 and F2.
    pub fn path_change(&self) -> f64 {
        let [first, .., last] = self.path[..] else { return 0.0 };
        (last[0] / first[0]).ln().hypot((last[1] / first[1]).ln())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_ellipse_lies_one_standard_deviation_from_the_mean() {
        let points =
            vec![[300.0, 2200.0], [340.0, 2100.0], [320.0, 2250.0], [390.0, 1900.0], [310.0, 2300.0]];
        let [a, b, c] = Scatter::of(&points).products.map(|product| product / 4.0);
        let cloud =
            Cloud::new("i", points, &[vec![[1.0, 2.0], [f64::NAN, 0.0]], vec![[3.0, 4.0], [5.0, 6.0]]]);
        for angle in [0.0, 1.0, 2.5, 4.0] {
            let [x, y] = cloud.ellipse.unwrap().at([0.0; 2], angle);
            assert!(((c * x * x - 2.0 * b * x * y + a * y * y) / (a * c - b * b) - 1.0).abs() < 1e-9);
        }
        assert_eq!((cloud.mean, cloud.path), ([332.0, 2150.0], vec![[2.0, 3.0], [5.0, 6.0]]));
    }
}
