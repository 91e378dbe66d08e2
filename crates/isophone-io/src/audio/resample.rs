//! Resampling to 16 kHz by overlap-save: transform a window, taper and cut its spectrum, transform back.
//!
//! The filter has no delay, is flat to 200 Hz below the lower Nyquist frequency, and lets nothing above that
//! frequency through. Since it is real, two windows go through one transform, as its real and imaginary parts.
//! Pairs of windows do not depend on each other, so they are shared among threads and give the same samples at
//! any thread count. rubato can do neither, and takes nearly twice as long on one thread.

use std::borrow::Cow;
use std::cell::RefCell;
use std::sync::Arc;

use rayon::prelude::*;
use rustfft::num_complex::Complex32;
use rustfft::{Fft, FftPlanner};

use super::RATE;

const TRANSITION_HZ: f64 = 200.0;
/// The filter's impulse response has fallen by over 90 dB this far from its centre.
const MARGIN_SECONDS: f64 = 0.02;
const PAIRS_A_TASK: usize = 12;

pub(super) struct Resampler {
    /// `None` when the rate is already right.
    plan: Option<Arc<Plan>>,
    /// Input not yet used up, starting one margin before the next output sample.
    pending: Vec<f32>,
}

impl Resampler {
    pub fn new(rate: u32) -> Self {
        let plan = (rate != RATE).then(|| Plan::cached(rate));
        let pending = vec![0.0; plan.as_ref().map_or(0, |plan| plan.margin.input)];
        Self { plan, pending }
    }

    /// The output that these consecutive `parts` complete. After the `last`, the input is taken to be silent.
    pub fn push(&mut self, mut parts: Vec<Vec<f32>>, last: bool) -> Vec<f32> {
        let Some(plan) = &self.plan else {
            return if parts.len() == 1 { parts.remove(0) } else { parts.concat() };
        };
        parts.insert(0, std::mem::take(&mut self.pending));
        let available: usize = parts.iter().map(Vec::len).sum();
        let pair = Samples { input: 2 * plan.step.input, output: 2 * plan.step.output };
        let length = if last {
            ((available - plan.margin.input) as u64 * pair.output as u64).div_ceil(pair.input as u64) as usize
        } else {
            available.saturating_sub(2 * plan.margin.input) / pair.input * pair.output
        };
        let mut output = vec![0.0; length];
        let task = |(index, output): (usize, &mut [f32])| {
            plan.convert(&parts, index * PAIRS_A_TASK * pair.input, output);
        };
        if length <= PAIRS_A_TASK * pair.output {
            task((0, &mut output));
        } else {
            output.par_chunks_mut(PAIRS_A_TASK * pair.output).enumerate().for_each(task);
        }
        if !last {
            let used = length / pair.output * pair.input;
            self.pending = stretch(&parts, used, available - used).into_owned();
        }
        output
    }
}

/// One duration, in samples at each rate.
#[derive(Clone, Copy)]
struct Samples {
    input: usize,
    output: usize,
}

struct Plan {
    rate: u32,
    /// A window is a step with a margin on each side.
    margin: Samples,
    step: Samples,
    forward: Arc<dyn Fft<f32>>,
    inverse: Arc<dyn Fft<f32>>,
    /// The gain of each bin below the lower Nyquist frequency.
    gains: Vec<f32>,
}

impl Plan {
    fn cached(rate: u32) -> Arc<Self> {
        const KEPT: usize = 6;
        thread_local!(static PLANS: RefCell<Vec<Arc<Plan>>> = const { RefCell::new(Vec::new()) });
        PLANS.with_borrow_mut(|plans| {
            plans.iter().find(|plan| plan.rate == rate).cloned().unwrap_or_else(|| {
                plans.truncate(KEPT - 1);
                plans.insert(0, Arc::new(Self::new(rate)));
                plans[0].clone()
            })
        })
    }

    fn new(rate: u32) -> Self {
        // A tick is the shortest time that holds a whole number of samples at both rates.
        let ticks_a_second = greatest_common_divisor(rate, RATE);
        let samples = |ticks: usize| Samples {
            input: ticks * (rate / ticks_a_second) as usize,
            output: ticks * (RATE / ticks_a_second) as usize,
        };
        let ticks = |seconds: f64| (seconds * f64::from(ticks_a_second)).ceil() as usize;
        let margin = ticks(MARGIN_SECONDS);
        let window = ticks(0.25).max(4 * margin).next_power_of_two();

        let size = samples(window);
        let bins = size.input.min(size.output) / 2;
        let transition = (TRANSITION_HZ * window as f64 / f64::from(ticks_a_second)) as usize;
        // The edge is a Gaussian's integral, whose impulse response dies away fastest.
        let slope =
            |bin: usize| (-0.5 * (8.0 * ((bin as f64 + 0.5) / transition as f64 - 0.5)).powi(2)).exp();
        let total: f64 = (0..transition).map(slope).sum();
        let mut gains = vec![1.0 / size.input as f32; bins];
        let mut passed = 0.0;
        for (bin, gain) in gains.iter_mut().rev().take(transition).enumerate() {
            passed += slope(bin) / total;
            *gain *= passed as f32;
        }
        let mut planner = FftPlanner::new();
        let (forward, inverse) =
            (planner.plan_fft_forward(size.input), planner.plan_fft_inverse(size.output));
        Self { rate, margin: samples(margin), step: samples(window - 2 * margin), forward, inverse, gains }
    }

    /// Fills `output` from the windows that begin at `start` in the joined `parts`.
    fn convert(&self, parts: &[Vec<f32>], start: usize, output: &mut [f32]) {
        let zeros = |length: usize| vec![Complex32::ZERO; length];
        let (wide, narrow, bins) = (self.forward.len(), self.inverse.len(), self.gains.len());
        let (mut windows, mut spectrum, mut converted) = (zeros(wide), zeros(wide), zeros(narrow));
        let mut scratch =
            zeros(self.forward.get_outofplace_scratch_len().max(self.inverse.get_inplace_scratch_len()));
        for (index, output) in output.chunks_mut(2 * self.step.output).enumerate() {
            let input = stretch(parts, start + 2 * index * self.step.input, self.step.input + wide);
            for (both, (&first, &second)) in
                windows.iter_mut().zip(input.iter().zip(&input[self.step.input..]))
            {
                *both = Complex32::new(first, second);
            }
            self.forward.process_outofplace_with_scratch(&mut windows, &mut spectrum, &mut scratch);
            for ((bin, value), gain) in converted.iter_mut().zip(&spectrum).zip(&self.gains) {
                *bin = value * gain;
            }
            converted[bins..=narrow - bins].fill(Complex32::ZERO);
            let negative = converted[narrow - bins + 1..].iter_mut().zip(&spectrum[wide - bins + 1..]);
            negative.zip(self.gains.iter().rev()).for_each(|((bin, value), gain)| *bin = value * gain);
            self.inverse.process_with_scratch(&mut converted, &mut scratch);
            let kept = &converted[self.margin.output..];
            let (first, second) = output.split_at_mut(self.step.output.min(output.len()));
            first.iter_mut().zip(kept).for_each(|(sample, both)| *sample = both.re);
            second.iter_mut().zip(kept).for_each(|(sample, both)| *sample = both.im);
        }
    }
}

/// `length` samples from `start` in the joined `parts`, with zeros past their end.
fn stretch(parts: &[Vec<f32>], mut start: usize, length: usize) -> Cow<'_, [f32]> {
    let mut joined = Vec::new();
    for part in parts {
        let rest = part.get(start..).unwrap_or_default();
        if joined.is_empty() && rest.len() >= length {
            return Cow::Borrowed(&rest[..length]);
        }
        joined.extend_from_slice(&rest[..rest.len().min(length - joined.len())]);
        start = start.saturating_sub(part.len());
    }
    joined.resize(length, 0.0);
    Cow::Owned(joined)
}

fn greatest_common_divisor(a: u32, b: u32) -> u32 {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}
