//! Channels to mono. A plain mean would halve a recording with one dead channel, and cancel one whose
//! second channel is wired the wrong way round.

use super::Channels;

/// A channel that has never come within 40 dB of the loudest is empty.
const EMPTY_BELOW: f64 = 1e-4;
const INVERTED_BELOW: f64 = -0.5;
/// Far above any real sample, even at 32-bit scale, and low enough that its power spectrum is finite.
pub const LARGEST_SAMPLE: f32 = 1e10;

/// Remembers earlier blocks, so that a pause does not change the mix.
#[derive(Default)]
pub(super) struct Mixer {
    /// Each channel's highest mean power in any block.
    peak_powers: Vec<f64>,
    /// The sign of each channel, and the power of the block that decided it.
    signs: Vec<(f32, f64)>,
    replaced: usize,
}

impl Mixer {
    /// How many samples were not numbers, and became zero.
    pub fn replaced(&self) -> usize {
        self.replaced
    }

    /// Mixes the consecutive parts of one block.
    pub fn mix(&mut self, parts: Vec<Channels>) -> Vec<Vec<f32>> {
        let frames: usize = parts.iter().map(|channels| channels[0].len()).sum();
        let count = parts.first().map_or(0, Vec::len);
        if count < 2 || frames == 0 {
            return parts.into_iter().flatten().collect();
        }
        let mean_product = |first: usize, second: usize| {
            parts.iter().map(|channels| product(&channels[first], &channels[second])).sum::<f64>()
                / frames as f64
        };
        self.peak_powers.resize(count, 0.0);
        self.signs.resize(count, (1.0, 0.0));
        let powers: Vec<f64> = (0..count).map(|channel| mean_product(channel, channel)).collect();
        self.peak_powers.iter_mut().zip(&powers).for_each(|(peak, power)| *peak = peak.max(*power));
        let loudest = self.peak_powers.iter().copied().fold(0.0, f64::max);
        let live: Vec<usize> = (0..count).filter(|&i| self.peak_powers[i] >= EMPTY_BELOW * loudest).collect();

        let first = live[0];
        for &other in &live[1..] {
            let shared_power = (powers[first] * powers[other]).sqrt();
            // Only a much louder block may overrule an earlier one.
            if shared_power > 10.0 * self.signs[other].1 {
                let correlation = mean_product(first, other) / shared_power;
                self.signs[other] = (if correlation < INVERTED_BELOW { -1.0 } else { 1.0 }, shared_power);
            }
        }
        let mix_part = |mut channels: Channels| {
            let mut mixed = std::mem::take(&mut channels[first]);
            for &other in &live[1..] {
                let sign = self.signs[other].0;
                let scale = if Some(&other) == live.last() { 1.0 / live.len() as f32 } else { 1.0 };
                mixed
                    .iter_mut()
                    .zip(&channels[other])
                    .for_each(|(sum, sample)| *sum = (*sum + sign * sample) * scale);
            }
            mixed
        };
        parts.into_iter().map(mix_part).collect()
    }

    pub fn replace_non_finite(&mut self, samples: &mut [f32]) {
        let usable = |sample: f32| sample.abs() <= LARGEST_SAMPLE;
        // No early exit, so that the usual case is one vectorised pass.
        if samples.iter().fold(true, |all, &sample| all & usable(sample)) {
            return;
        }
        for sample in samples.iter_mut().filter(|sample| !usable(**sample)) {
            *sample = 0.0;
            self.replaced += 1;
        }
    }
}

fn product(first: &[f32], second: &[f32]) -> f64 {
    let dot = |(a, b): (&[f32], &[f32])| f64::from(ndarray::aview1(a).dot(&ndarray::aview1(b)));
    first.chunks(4096).zip(second.chunks(4096)).map(dot).sum()
}
