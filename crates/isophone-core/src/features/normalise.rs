//! Picking out speech frames, normalising them, and adding their slopes.

use ndarray::{Array1, Array2, ArrayView2, ArrayViewMut2, Zip, s};
use serde::{Deserialize, Serialize};

/// Whether a frame at this level is digital silence, weaker than the rounding noise of 16-bit samples.
pub fn is_silent(level: f32) -> bool {
    level < 3.0
}

/// Marks the frames within `range` dB of the loudest one.
///
/// A long recording is taken half a minute at a time, so that one bang or one loud passage cannot hide
/// the rest; a stretch that is all pause is still held to within 20 dB of the loudest stretches.
pub fn speech_mask(levels: &[f32], range: f32) -> Vec<bool> {
    const STRETCH: usize = 3000;
    let length = levels.len().div_ceil((levels.len() / STRETCH).max(1)).max(1);
    let peaks: Vec<f32> =
        levels.chunks(length).map(|part| part.iter().copied().fold(0.0, f32::max)).collect();
    let mut sorted = peaks.clone();
    sorted.sort_by(f32::total_cmp);
    let lowest_peak = sorted.get(sorted.len() * 3 / 4).map_or(0.0, |loud| loud - 20.0);
    let threshold = |frame: usize| peaks[frame / length].max(lowest_peak) - range;
    levels.iter().enumerate().map(|(frame, &level)| !is_silent(level) && level >= threshold(frame)).collect()
}

/// Running mean and variance of each column.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Moments {
    pub count: f64,
    sums: Array1<f64>,
    squares: Array1<f64>,
}

impl Moments {
    pub fn new(width: usize) -> Self {
        Self { count: 0.0, sums: Array1::zeros(width), squares: Array1::zeros(width) }
    }

    /// As if `count` frames with this mean and variance had been seen: a prior for scarce speech.
    pub fn prior(mean: &Array1<f64>, variance: &Array1<f64>, count: f64) -> Self {
        Self { count, sums: mean * count, squares: (variance + mean * mean) * count }
    }

    /// Adds the frames that `mask` marks.
    pub fn add(&mut self, frames: ArrayView2<f32>, mask: &[bool]) {
        for (frame, _) in frames.rows().into_iter().zip(mask).filter(|(_, kept)| **kept) {
            self.count += 1.0;
            Zip::from(&mut self.sums).and(&mut self.squares).and(frame).for_each(|sum, square, &value| {
                *sum += f64::from(value);
                *square += f64::from(value).powi(2);
            });
        }
    }

    pub fn merge(&mut self, other: &Self) {
        self.count += other.count;
        self.sums += &other.sums;
        self.squares += &other.squares;
    }

    pub fn mean(&self) -> Array1<f64> {
        &self.sums / self.count.max(f64::MIN_POSITIVE)
    }

    pub fn variance(&self) -> Array1<f64> {
        (&self.squares / self.count.max(f64::MIN_POSITIVE) - self.mean().powi(2)).mapv(|value| value.max(0.0))
    }

    /// Gives frames zero mean and unit variance. A constant column is only centred.
    pub fn normalise(&self, mut frames: ArrayViewMut2<f32>) {
        let mean = self.mean().mapv(|mean| mean as f32);
        let scale =
            self.variance().mapv(|variance| if variance > 1e-10 { variance.powf(-0.5) as f32 } else { 1.0 });
        for frame in frames.rows_mut() {
            Zip::from(frame)
                .and(&mean)
                .and(&scale)
                .for_each(|value, mean, scale| *value = (*value - mean) * scale);
        }
    }
}

/// Appends `orders` sets of slopes, each a regression over ±2 frames of the set before.
pub fn with_deltas(frames: ArrayView2<f32>, orders: usize) -> Array2<f32> {
    let (count, width) = frames.dim();
    let stride = width * (orders + 1);
    let mut output = Array2::zeros((count, stride));
    output.slice_mut(s![.., ..width]).assign(&frames);
    let values = output.as_slice_mut().expect("just made");
    for order in 0..orders {
        for frame in 0..count {
            let [far_back, back, ahead, far_ahead] = [-2, -1, 1, 2]
                .map(|offset| frame.saturating_add_signed(offset).min(count - 1) * stride + order * width);
            for column in 0..width {
                let near = values[ahead + column] - values[back + column];
                let far = values[far_ahead + column] - values[far_back + column];
                values[frame * stride + (order + 1) * width + column] = 0.1 * near + 0.2 * far;
            }
        }
    }
    output
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn normalising_removes_offset_and_scale() {
        let ramp = Array2::from_shape_fn((50, 2), |(row, column)| (row * column) as f32 * 3.0 + 7.0);
        let (mut before, mut after, mut frames) = (Moments::new(2), Moments::new(2), ramp.clone());
        before.add(ramp.view(), &[true; 50]);
        before.normalise(frames.view_mut());
        after.add(frames.view(), &[true; 50]);
        assert!(after.mean().iter().all(|mean| mean.abs() < 1e-6));
        assert!(after.variance()[0] == 0.0 && (after.variance()[1] - 1.0).abs() < 1e-6);
    }

    #[test]
    fn the_delta_of_a_ramp_is_its_slope() {
        let ramp = Array2::from_shape_fn((20, 1), |(row, _)| 3.0 * row as f32);
        let row = with_deltas(ramp.view(), 2).row(10).to_vec();
        assert!((row[1] - 3.0).abs() < 1e-5 && row[2].abs() < 1e-5);
    }

    #[test]
    fn one_bang_does_not_hide_the_speech_of_a_long_recording() {
        let mut levels = vec![60.0; 30_000];
        levels[10] = 110.0;
        levels[27_000..].fill(5.0);
        let mask = speech_mask(&levels, 30.0);
        assert!(mask[3000..27_000].iter().all(|&speech| speech) && !mask[29_000]);
    }
}
