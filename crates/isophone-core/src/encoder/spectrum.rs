//! Whisper's own log-mel spectrogram: Hann windows of 25 ms centred on every 160th sample, and Slaney's filters.

use std::f64::consts::TAU;
use std::sync::Arc;

use ndarray::Array2;
use realfft::{RealFftPlanner, RealToComplex};

use crate::features::{HOP, RATE, WINDOW};
use crate::linalg::matmul;
use crate::simd;

const BINS: usize = WINDOW / 2 + 1;
const LEAST_POWER: f32 = 1e-10;
/// Powers further below the largest than this many decades are raised to it.
const DECADES: f32 = 8.0;
/// Slaney's scale is linear up to 1 kHz, which is 15 mel, and then has 27 steps to each factor of 6.4.
const KNEE_HERTZ: f64 = 1000.0;
const KNEE_MEL: f64 = 15.0;
const LOG_STEP: f64 = 0.068_751_777_420_949_12;

pub(super) struct Spectrum {
    transform: Arc<dyn RealToComplex<f32>>,
    window: Vec<f32>,
    /// Bins × bands.
    filters: Array2<f32>,
}

impl Spectrum {
    pub fn new(bands: usize) -> Self {
        let hann = |at: usize| (0.5 - 0.5 * (TAU * at as f64 / WINDOW as f64).cos()) as f32;
        let transform = RealFftPlanner::new().plan_fft_forward(WINDOW);
        Self { transform, window: (0..WINDOW).map(hann).collect(), filters: filters(bands) }
    }

    /// A frame for each whole hop. There must be more than half a window of samples.
    pub fn frames(&self, samples: &[f32]) -> Array2<f32> {
        let before = samples[1..=WINDOW / 2].iter().rev();
        let after = samples.iter().rev().skip(1).take(WINDOW / 2);
        let padded: Vec<f32> = before.chain(samples).chain(after).copied().collect();
        let mut powers = Array2::zeros((samples.len() / HOP, BINS));
        let (mut frame, mut bins) = (self.transform.make_input_vec(), self.transform.make_output_vec());
        let mut scratch = self.transform.make_scratch_vec();
        for (mut powers, signal) in powers.outer_iter_mut().zip(padded.windows(WINDOW).step_by(HOP)) {
            for ((value, sample), weight) in frame.iter_mut().zip(signal).zip(&self.window) {
                *value = sample * weight;
            }
            self.transform.process_with_scratch(&mut frame, &mut bins, &mut scratch).expect("sizes match");
            powers.iter_mut().zip(&bins).for_each(|(power, bin)| *power = bin.norm_sqr());
        }
        let mut mel = matmul(powers.view(), self.filters.view());
        let values = mel.as_slice_mut().expect("just made");
        simd::vectorised(
            #[inline(always)]
            || {
                let floor = (simd::largest(values) * 10_f32.powf(-DECADES)).max(LEAST_POWER);
                for value in values {
                    *value = simd::ln(value.max(floor)) * (std::f32::consts::LOG10_E / 4.0) + 1.0;
                }
            },
        );
        mel
    }
}

/// Triangles of equal area from 0 to 8 kHz.
fn filters(bands: usize) -> Array2<f32> {
    let top = KNEE_MEL + (RATE as f64 / 2.0 / KNEE_HERTZ).ln() / LOG_STEP;
    let edge = |number: usize| match top * number as f64 / (bands + 1) as f64 {
        mel if mel < KNEE_MEL => KNEE_HERTZ * mel / KNEE_MEL,
        mel => KNEE_HERTZ * (LOG_STEP * (mel - KNEE_MEL)).exp(),
    };
    let edges: Vec<f64> = (0..bands + 2).map(edge).collect();
    Array2::from_shape_fn((BINS, bands), |(bin, band)| {
        let (hertz, [low, peak, high]) =
            ((bin * RATE) as f64 / WINDOW as f64, [0, 1, 2].map(|at| edges[band + at]));
        let height = ((hertz - low) / (peak - low)).min((high - hertz) / (high - peak)).max(0.0);
        (2.0 * height / (high - low)) as f32
    })
}
