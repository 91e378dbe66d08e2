//! A speaker's vocal tract and microphone as an affine map on cepstra, c′ = A c + b (Minematsu, §2).
//!
//! Cepstra here are the orthonormal cosine transform of a log spectrum in equally spaced bands.

use std::f64::consts::PI;

use ndarray::{Array1, Array2};

use super::{MelBands, cosine_transform, hertz_to_mel};
use crate::linalg::matmul;

/// The `cepstra × bands` matrix A that gives the first cepstra of a warped spectrum from all of the
/// original's. The warped spectrum at `x` is the original at `source(x)`; the axis runs from 0 to 1.
pub fn warp_matrix(cepstra: usize, bands: usize, source: impl Fn(f64) -> f64) -> Array2<f64> {
    let half_band = 0.5 / bands as f64;
    let spectrum = Array2::from_shape_fn((bands, bands), |(band, order)| {
        let position = source((2 * band + 1) as f64 * half_band).clamp(half_band, 1.0 - half_band);
        (if order == 0 { 1.0 } else { 2.0 } / bands as f64).sqrt() * (PI * order as f64 * position).cos()
    });
    matmul(cosine_transform(cepstra, bands).view(), spectrum.view())
}

/// The warp of a first-order all-pass filter. At 16 kHz, `alpha` = −0.42 is close to the mel scale.
pub fn all_pass(alpha: f64) -> impl Fn(f64) -> f64 {
    move |position| {
        let (sine, cosine) = (PI * position).sin_cos();
        position + 2.0 / PI * (alpha * sine).atan2(1.0 - alpha * cosine)
    }
}

/// The `cepstra × bands` matrix from log-mel frames to the cepstra of [`MelBands::warped`] filters.
pub fn tract_matrix(bands: MelBands, factor: f64, cepstra: usize) -> Array2<f64> {
    let peaks = bands.warped(factor).edges();
    let (low, high) = (hertz_to_mel(bands.low_hertz), hertz_to_mel(bands.high_hertz));
    let count = bands.count as f64;
    let source = |position: f64| {
        let peak = hertz_to_mel(peaks[(position * count) as usize + 1]);
        ((peak - low) / (high - low) * (count + 1.0) - 0.5) / count
    };
    let warp = warp_matrix(cepstra, bands.count, source);
    matmul(warp.view(), cosine_transform(bands.count, bands.count).view())
}

/// The vector b that a channel adds to cepstra, from its gain in dB at each frequency in hertz.
pub fn channel_vector(bands: MelBands, cepstra: usize, gain: impl Fn(f64) -> f64) -> Array1<f64> {
    let peaks = &bands.edges()[1..=bands.count];
    let log_powers: Array1<f64> = peaks.iter().map(|&hertz| gain(hertz) * 10_f64.ln() / 10.0).collect();
    cosine_transform(cepstra, bands.count).dot(&log_powers)
}

#[cfg(test)]
mod tests {
    use ndarray::{Axis, s};

    use super::*;
    use crate::features::{FrontEnd, Output, RATE};
    use crate::random::{generator, normal};

    const BANDS: MelBands = MelBands::new(40, 60.0, 7800.0);

    fn mean_frame(output: Output, samples: &[f32]) -> Array1<f64> {
        FrontEnd::new(&[output]).frames(samples).features[0].mapv(f64::from).mean_axis(Axis(0)).unwrap()
    }

    fn cepstra(bands: MelBands) -> Output {
        Output::Cepstra { bands, first: 0, count: 13 }
    }

    fn resonant_noise() -> Vec<f32> {
        let (mut random, mut last) = (generator(0, 0), [0.0; 2]);
        let sample = |_| {
            last = [0.01 * normal(&mut random) + 1.6 * last[0] - 0.92 * last[1], last[0]];
            last[0] as f32
        };
        (0..2 * RATE).map(sample).collect()
    }

    fn norm(vector: Array1<f64>) -> f64 {
        vector.dot(&vector).sqrt()
    }

    #[test]
    fn opposite_warps_cancel_on_smooth_spectra() {
        let round_trip = warp_matrix(13, 256, all_pass(-0.1)).dot(&warp_matrix(256, 256, all_pass(0.1)));
        assert!(
            (&round_trip.slice(s![.., ..13]) - Array2::<f64>::eye(13)).iter().all(|error| error.abs() < 1e-3)
        );
    }

    #[test]
    fn the_matrix_does_what_warped_filters_do() {
        let samples = resonant_noise();
        let (mel, plain) = (mean_frame(Output::Mel(BANDS), &samples), mean_frame(cepstra(BANDS), &samples));
        assert!(norm(tract_matrix(BANDS, 1.0, 13).dot(&mel) - &plain) < 1e-3);
        for factor in [0.85, 1.2] {
            let warped = mean_frame(cepstra(BANDS.warped(factor)), &samples);
            let error = tract_matrix(BANDS, factor, 13).dot(&mel) - &warped;
            assert!(norm(error) < 0.25 * norm(warped - &plain), "factor {factor}");
        }
    }

    #[test]
    fn a_filter_adds_its_vector() {
        let samples = resonant_noise();
        let filtered: Vec<f32> = samples.windows(2).map(|pair| pair[1] + 0.6 * pair[0]).collect();
        let gain = |hertz: f64| 10.0 * (1.36 + 1.2 * (2.0 * PI * hertz / RATE as f64).cos()).log10();
        let shift = mean_frame(cepstra(BANDS), &filtered) - mean_frame(cepstra(BANDS), &samples);
        assert!(norm(channel_vector(BANDS, 13, gain) - &shift) < 0.03 * norm(shift));
    }
}
