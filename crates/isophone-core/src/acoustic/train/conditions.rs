//! Other voices, paces, rooms and microphones, imitated on log-mel frames for training.

use std::sync::LazyLock;

use ndarray::{Array2, ArrayView2};
use rand::RngExt;

use crate::acoustic::network::input::{BANDS, CENTRES, DECIBEL, levels, pre_emphasis, speech_threshold};
use crate::features::hertz_to_mel;
use crate::random::{Generator, generator, normal};
use crate::simd;

type Spectrum = [f32; BANDS];

/// How the power of steady noise varies from frame to frame: most in the narrow, low bands.
static FLUCTUATIONS: LazyLock<Vec<Spectrum>> = LazyLock::new(|| {
    let mut random = generator(0, 0);
    let frame = |_| {
        let draws: Vec<f64> = (0..=BANDS).map(|_| normal(&mut random)).collect();
        std::array::from_fn(|band| {
            let deviation = 0.95 - 0.6 * band as f64 / BANDS as f64;
            (deviation * (0.96 * draws[band] + 0.28 * draws[band + 1]) - 0.5 * deviation * deviation).exp()
                as f32
        })
    };
    (0..4096).map(frame).collect()
});

pub struct Conditions {
    /// Multiplies every frequency.
    warp: f64,
    /// Old frames to a new one.
    tempo: f32,
    /// The microphone's gain in each band, as a log power.
    colour: Spectrum,
    /// The share of the power that lingers, and how much of that is left after each frame.
    echo: Option<(f32, f32)>,
    /// Signal-to-noise ratio and the rise of the noise from the lowest band to the highest, both in dB.
    noise: Option<(f32, f32)>,
    /// The power that a band limit lets through.
    passed: Option<Spectrum>,
}

impl Conditions {
    pub fn random(random: &mut Generator) -> Self {
        let ripples: [f32; 4] =
            std::array::from_fn(|order| normal(random) as f32 * 3.0 * DECIBEL / (1.0 + order as f32).sqrt());
        let colour = std::array::from_fn(|band| {
            let angle = std::f32::consts::PI * (band as f32 + 0.5) / BANDS as f32;
            ripples.iter().zip(1..).map(|(ripple, order)| ripple * (angle * order as f32).cos()).sum()
        });
        let passed = random.random_bool(0.25).then(|| {
            let (low, high) = match random.random_range(0..5) {
                0..3 => (random.random_range(200.0..350.0), random.random_range(3200.0..3800.0)),
                3 => (0.0, 3900.0),
                _ => (random.random_range(0.0..300.0), random.random_range(4000.0..7000.0)),
            };
            let (steepness, leak) = (random.random_range(0.03..0.25), random.random_range(-70.0..-35.0));
            std::array::from_fn(|band| {
                let mel = hertz_to_mel(CENTRES[band]);
                let outside = (hertz_to_mel(low) - mel).max(2.0 * (mel - hertz_to_mel(high))) + 15.0;
                (DECIBEL * (-steepness * outside.max(0.0) as f32).max(leak)).exp()
            })
        });
        Self {
            warp: (random.random_range(-0.12..0.12f64) + random.random_range(-0.08..0.1)).exp(),
            tempo: if random.random_bool(0.4) { 1.0 } else { random.random_range(-0.3..0.2f32).exp() },
            colour,
            echo: random
                .random_bool(0.15)
                .then(|| (random.random_range(0.02..0.4), random.random_range(0.55..0.85))),
            noise: random
                .random_bool(0.4)
                .then(|| (random.random_range(8.0..35.0), random.random_range(-15.0..30.0))),
            passed,
        }
    }

    /// The old frame that a new one shows.
    pub fn source_frame(&self, frame: usize) -> usize {
        ((frame as f32 + 0.5) * self.tempo) as usize
    }

    pub fn apply(&self, mel: ArrayView2<f32>, random: &mut Generator) -> Array2<f32> {
        let count = (mel.nrows() as f32 / self.tempo) as usize;
        let mel = mel.as_standard_layout();
        let (old, _) = mel.as_slice().expect("the layout is standard").as_chunks::<BANDS>();
        let step = hertz_to_mel(CENTRES[1]) - hertz_to_mel(CENTRES[0]);
        let sources: [(usize, f32); BANDS] = std::array::from_fn(|band| {
            let position = (hertz_to_mel(CENTRES[band] / self.warp) - hertz_to_mel(CENTRES[0])) / step;
            let below = (position.max(0.0) as usize).min(BANDS - 2);
            (below, (position - below as f64).clamp(0.0, 1.0) as f32)
        });
        let mut frames: Vec<Spectrum> = (0..count)
            .map(|frame| {
                let old = &old[self.source_frame(frame).min(old.len() - 1)];
                sources.map(|(below, share)| old[below] + share * (old[below + 1] - old[below]))
            })
            .collect();
        if self.echo.is_some() || self.noise.is_some() || self.passed.is_some() {
            let noise = self.noise_spectrum(&frames);
            simd::vectorised(
                #[inline(always)]
                || self.degrade(&mut frames, &noise, random),
            );
        }
        frames
            .iter_mut()
            .for_each(|frame| frame.iter_mut().zip(&self.colour).for_each(|(value, gain)| *value += gain));
        Array2::from_shape_vec((count, BANDS), frames.into_flattened()).expect("whole frames")
    }

    fn noise_spectrum(&self, frames: &[Spectrum]) -> Spectrum {
        let Some((ratio, rise)) = self.noise else { return [0.0; BANDS] };
        // Undoes the pre-emphasis and the filters' unit sums, so that the ratio is that of the waveforms.
        let emphasis = pre_emphasis();
        let weights: Spectrum = std::array::from_fn(|band| (700.0 + CENTRES[band] as f32) / emphasis[band]);
        let power = |spectrum: &Spectrum| {
            spectrum.iter().zip(weights).map(|(power, weight)| power * weight).sum::<f32>()
        };
        let levels = levels(ndarray::aview2(frames));
        let threshold = speech_threshold(&levels);
        let loud = frames.iter().zip(&levels).step_by(4).filter(|(_, level)| **level >= threshold);
        let (sum, count) = loud
            .fold((0.0, 1e-3), |(sum, count), (frame, _)| (sum + power(&frame.map(simd::exp)), count + 1.0));
        let shape: Spectrum =
            std::array::from_fn(|band| (DECIBEL * rise * (band as f32 / BANDS as f32).sqrt()).exp());
        let scale = 0.5 * sum / count / power(&shape) * (-DECIBEL * ratio).exp();
        shape.map(|power| power * scale)
    }

    #[inline(always)]
    fn degrade(&self, frames: &mut [Spectrum], noise: &Spectrum, random: &mut Generator) {
        let (lingering, decay) = self.echo.unwrap_or((0.0, 0.0));
        let passed = self.passed.unwrap_or([1.0; BANDS]);
        let mut tail = [0.0; BANDS];
        for frame in frames {
            let fluctuation = &FLUCTUATIONS[random.random_range(0..FLUCTUATIONS.len())];
            for band in 0..BANDS {
                let power = simd::exp(frame[band]);
                let added = (noise[band] + lingering * tail[band]) * fluctuation[band];
                tail[band] = decay * tail[band] + (1.0 - decay) * power;
                frame[band] = simd::ln(1.0 + (power + added) * passed[band]);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::acoustic::network::layers::position_of_largest;

    #[test]
    fn a_warp_moves_a_peak_to_the_scaled_frequency_and_a_tempo_stretches_time() {
        let conditions =
            Conditions { warp: 1.2, tempo: 0.8, colour: [0.0; BANDS], echo: None, noise: None, passed: None };
        let mel = Array2::from_shape_fn((40, BANDS), |(_, band)| 20.0 - (band as f32 - 15.0).abs());
        let changed = conditions.apply(mel.view(), &mut generator(1, 0));
        assert_eq!(changed.nrows(), 50);
        let peak = position_of_largest(changed.row(0).as_slice().unwrap());
        assert!((CENTRES[peak] / CENTRES[15] - 1.2).abs() < 0.05);
    }
}
