//! Resampling to 16 kHz by overlap-save: transform a window, taper and cut its spectrum, transform back.
//!
//! Windows do not depend on each other, so they are shared among threads and give the same samples at any
//! thread count. The filter has no delay, is flat to 200 Hz below the lower Nyquist frequency, and lets
//! nothing above that frequency through.

use std::cell::RefCell;
use std::sync::Arc;

use rayon::prelude::*;
use realfft::{ComplexToReal, RealFftPlanner, RealToComplex};

use super::RATE;

const TRANSITION_HZ: f64 = 200.0;
/// The filter's impulse response has fallen by over 90 dB this far from its centre.
const MARGIN_SECONDS: f64 = 0.02;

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

    /// The output that `samples` complete. After the `last` block, the input is taken to be silent.
    pub fn push(&mut self, samples: Vec<f32>, last: bool) -> Vec<f32> {
        let Some(plan) = &self.plan else { return samples };
        let Plan { margin, step, .. } = **plan;
        let available = self.pending.len() + samples.len();
        let length = if last {
            ((available - margin.input) as u64 * step.output as u64).div_ceil(step.input as u64) as usize
        } else {
            available.saturating_sub(2 * margin.input) / step.input * step.output
        };
        let mut output = vec![0.0; length];
        const WINDOWS_A_TASK: usize = 16;
        let task = |(index, output): (usize, &mut [f32])| {
            plan.convert([&self.pending, &samples], index * WINDOWS_A_TASK * step.input, output);
        };
        if length <= WINDOWS_A_TASK * step.output {
            task((0, &mut output));
        } else {
            output.par_chunks_mut(WINDOWS_A_TASK * step.output).enumerate().for_each(task);
        }
        if !last {
            let used = length / step.output * step.input;
            let mut rest = vec![0.0; available - used];
            copy_padded([&self.pending, &samples], used, &mut rest);
            self.pending = rest;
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
    forward: Arc<dyn RealToComplex<f32>>,
    inverse: Arc<dyn ComplexToReal<f32>>,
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
        let mut planner = RealFftPlanner::new();
        let (forward, inverse) =
            (planner.plan_fft_forward(size.input), planner.plan_fft_inverse(size.output));
        Self { rate, margin: samples(margin), step: samples(window - 2 * margin), forward, inverse, gains }
    }

    /// Fills `output` from the windows that begin at `start` in the joined `input`.
    fn convert(&self, input: [&[f32]; 2], start: usize, output: &mut [f32]) {
        let (mut window, mut converted) = (self.forward.make_input_vec(), self.inverse.make_output_vec());
        let (wide, narrow) = (self.forward.complex_len(), self.inverse.complex_len());
        let mut spectrum = vec![Default::default(); wide.max(narrow)];
        let mut scratch =
            vec![Default::default(); self.forward.get_scratch_len().max(self.inverse.get_scratch_len())];
        for (index, output) in output.chunks_mut(self.step.output).enumerate() {
            copy_padded(input, start + index * self.step.input, &mut window);
            self.forward
                .process_with_scratch(&mut window, &mut spectrum[..wide], &mut scratch)
                .expect("the buffers fit the plan");
            spectrum.iter_mut().zip(&self.gains).for_each(|(bin, gain)| *bin *= gain);
            spectrum[self.gains.len()..narrow].fill(Default::default());
            spectrum[0].im = 0.0;
            self.inverse
                .process_with_scratch(&mut spectrum[..narrow], &mut converted, &mut scratch)
                .expect("the buffers fit the plan");
            output.copy_from_slice(&converted[self.margin.output..][..output.len()]);
        }
    }
}

/// Copies from `start` in the joined `parts`, with zeros past their end.
fn copy_padded(parts: [&[f32]; 2], mut start: usize, mut target: &mut [f32]) {
    for part in parts {
        let source = part.get(start..).unwrap_or_default();
        let (filled, rest) = target.split_at_mut(source.len().min(target.len()));
        filled.copy_from_slice(&source[..filled.len()]);
        (start, target) = (start.saturating_sub(part.len()), rest);
    }
    target.fill(0.0);
}

fn greatest_common_divisor(a: u32, b: u32) -> u32 {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}
