//! Mel filters and the cosine transform that turns their logarithms into cepstra.

use std::f64::consts::PI;
use std::ops::Range;

use ndarray::{Array2, ArrayView2, s};
use serde::{Deserialize, Serialize};

use super::{BINS, HERTZ_PER_BIN};
use crate::linalg::matmul;

pub fn hertz_to_mel(hertz: f64) -> f64 {
    1127.0 * (hertz / 700.0).ln_1p()
}

pub fn mel_to_hertz(mel: f64) -> f64 {
    700.0 * (mel / 1127.0).exp_m1()
}

/// Triangular filters, evenly spaced in mel. Each sums to one.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct MelBands {
    pub count: usize,
    pub low_hertz: f64,
    pub high_hertz: f64,
    /// Scales the filter edges, to follow a shorter (above 1) or longer vocal tract. The top edge stays.
    pub warp: f64,
}

/// One filter's weights on consecutive Fourier bins.
#[derive(Clone, Debug)]
pub(super) struct Filter {
    pub first_bin: usize,
    pub weights: Vec<f32>,
}

impl MelBands {
    pub const fn new(count: usize, low_hertz: f64, high_hertz: f64) -> Self {
        Self { count, low_hertz, high_hertz, warp: 1.0 }
    }

    pub const fn warped(self, warp: f64) -> Self {
        Self { warp, ..self }
    }

    /// The `count + 2` edges in hertz. Filter `k` peaks at edge `k + 1`.
    pub fn edges(&self) -> Vec<f64> {
        let (low, high) = (hertz_to_mel(self.low_hertz), hertz_to_mel(self.high_hertz));
        let step = (high - low) / (self.count + 1) as f64;
        (0..self.count + 2).map(|edge| self.apply_warp(mel_to_hertz(low + step * edge as f64))).collect()
    }

    fn apply_warp(&self, hertz: f64) -> f64 {
        let knee = 0.85 * self.high_hertz / self.warp.max(1.0);
        if hertz <= knee {
            return self.warp * hertz;
        }
        let slope = (self.high_hertz - self.warp * knee) / (self.high_hertz - knee);
        self.high_hertz - slope * (self.high_hertz - hertz)
    }

    pub(super) fn filters(&self) -> Vec<Filter> {
        let bin_mels: Vec<f64> = (0..BINS).map(|bin| hertz_to_mel(bin as f64 * HERTZ_PER_BIN)).collect();
        let edges: Vec<f64> = self.edges().into_iter().map(hertz_to_mel).collect();
        let filter = |&[left, peak, right]: &[f64; 3]| {
            let first_bin = bin_mels.partition_point(|&mel| mel <= left).min(BINS - 1);
            let heights: Vec<f64> = bin_mels[first_bin..]
                .iter()
                .map(|mel| ((mel - left) / (peak - left)).min((right - mel) / (right - peak)))
                .take_while(|&height| height > 0.0)
                .collect();
            let total: f64 = heights.iter().sum();
            let mut weights: Vec<f32> = heights.iter().map(|height| (height / total) as f32).collect();
            // A filter narrower than a bin would otherwise be empty.
            if weights.is_empty() {
                weights.push(1.0);
            }
            Filter { first_bin, weights }
        };
        edges.array_windows().map(filter).collect()
    }
}

/// The orthonormal DCT-II as a `cepstra × bands` matrix.
pub fn cosine_transform(cepstra: usize, bands: usize) -> Array2<f64> {
    Array2::from_shape_fn((cepstra, bands), |(order, band)| {
        let scale = if order == 0 { 1.0 } else { 2.0 } / bands as f64;
        scale.sqrt() * (PI * order as f64 * (band as f64 + 0.5) / bands as f64).cos()
    })
}

/// The rows of [`cosine_transform`] for these orders.
pub(super) fn cosines(orders: Range<usize>, bands: usize) -> Array2<f32> {
    cosine_transform(orders.end, bands).slice(s![orders.start.., ..]).mapv(|weight| weight as f32)
}

/// The cepstra of these orders, from log-mel frames.
pub fn cepstra_of(mel: ArrayView2<f32>, orders: Range<usize>) -> Array2<f32> {
    matmul(mel, cosines(orders, mel.ncols()).t())
}
