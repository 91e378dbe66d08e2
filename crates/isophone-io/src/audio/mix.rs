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

    pub fn mix(&mut self, mut channels: Channels) -> Vec<f32> {
        channels.iter_mut().for_each(|samples| self.replace_non_finite(samples));
        if channels.len() < 2 || channels[0].is_empty() {
            return channels.pop().unwrap_or_default();
        }
        self.peak_powers.resize(channels.len(), 0.0);
        self.signs.resize(channels.len(), (1.0, 0.0));
        let powers: Vec<f64> = channels.iter().map(|samples| mean_product(samples, samples)).collect();
        self.peak_powers.iter_mut().zip(&powers).for_each(|(peak, power)| *peak = peak.max(*power));
        let loudest = self.peak_powers.iter().copied().fold(0.0, f64::max);
        let live: Vec<usize> =
            (0..channels.len()).filter(|&i| self.peak_powers[i] >= EMPTY_BELOW * loudest).collect();

        let first = live[0];
        let mut mixed = std::mem::take(&mut channels[first]);
        for &other in &live[1..] {
            let shared_power = (powers[first] * powers[other]).sqrt();
            // Only a much louder block may overrule an earlier one.
            if shared_power > 10.0 * self.signs[other].1 {
                let correlation = mean_product(&mixed, &channels[other]) / shared_power;
                self.signs[other] = (if correlation < INVERTED_BELOW { -1.0 } else { 1.0 }, shared_power);
            }
        }
        for &other in &live[1..] {
            let sign = self.signs[other].0;
            let scale = if Some(&other) == live.last() { 1.0 / live.len() as f32 } else { 1.0 };
            mixed
                .iter_mut()
                .zip(&channels[other])
                .for_each(|(sum, sample)| *sum = (*sum + sign * sample) * scale);
        }
        mixed
    }

    fn replace_non_finite(&mut self, samples: &mut [f32]) {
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

fn mean_product(first: &[f32], second: &[f32]) -> f64 {
    let dot = |(a, b): (&[f32], &[f32])| f64::from(ndarray::aview1(a).dot(&ndarray::aview1(b)));
    first.chunks(4096).zip(second.chunks(4096)).map(dot).sum::<f64>() / first.len() as f64
}
