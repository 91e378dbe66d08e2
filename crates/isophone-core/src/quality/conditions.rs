//! Noise, echo and clipping, each of which brings phones closer together.

use serde::{Deserialize, Serialize};

use crate::statistics::{median, quantile};

const FRAME_SECONDS: f64 = 0.01;
/// Frames over which a fall in level is measured.
const FALL: usize = 5;
/// Noise and echo show only in pauses, so a recording needs this many frames of them.
const LEAST_PAUSE: usize = 5;
/// The share of the pauses that is quieter than the noise floor.
const QUIET: f64 = 0.2;
/// Falls are measured from frames within this many dB of the loud ones.
const LOUD_RANGE: f64 = 15.0;

/// Beyond these, a contrast can vanish. White noise 20 dB below the speech reads 10 to 20 dB.
const LEAST_SIGNAL_TO_NOISE: f64 = 22.0;
const LONGEST_ECHO: f64 = 0.3;
const MOST_CLIPPED: f64 = 0.03;

/// A value that cannot be measured is NaN.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Conditions {
    /// Speech over the quiet part of the pauses, in dB, at 100–4000 Hz after pre-emphasis.
    pub signal_to_noise: f64,
    /// Seconds to fall by 60 dB, at the rate of the quickest falls. Speech itself takes 0.1 to 0.2.
    pub echo: f64,
    /// The share of the samples that are piled up at a limit.
    pub clipped: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Fault {
    Noise,
    Echo,
    Clipping,
}

impl Conditions {
    pub const UNKNOWN: Self = Self { signal_to_noise: f64::NAN, echo: f64::NAN, clipped: f64::NAN };

    pub(super) fn of(levels: &[f32], is_speech: &[bool], amplitudes: &Amplitudes) -> Self {
        let among = |wanted: bool| {
            levels
                .iter()
                .zip(is_speech)
                .filter(move |(_, is_speech)| **is_speech == wanted)
                .map(|(&level, _)| level)
        };
        let clipped = amplitudes.clipped();
        if among(false).count() < LEAST_PAUSE {
            return Self { clipped, ..Self::UNKNOWN };
        }
        let power: f64 =
            among(true).map(|level| f64::from((level * std::f32::consts::LN_10 / 10.0).exp())).sum();
        let speech = 10.0 * (power / among(true).count() as f64).log10();
        // Where only some phones are labelled, the rest pass for pauses, so the quietest frames of all count too.
        let floor = quantile(among(false).map(f64::from), QUIET)
            .min(quantile(levels.iter().map(|&level| level.into()), QUIET / 4.0));
        let signal_to_noise = speech - floor;
        // Noise also cuts a fall short.
        let echo =
            if signal_to_noise >= LEAST_SIGNAL_TO_NOISE { echo(levels, is_speech, speech) } else { f64::NAN };
        Self { signal_to_noise, echo, clipped }
    }

    /// The conditions of a speaker's middling recording.
    pub fn typical(recordings: &[Self]) -> Self {
        let middle = |measure: fn(&Self) -> f64| median(recordings.iter().map(measure));
        Self {
            signal_to_noise: middle(|one| one.signal_to_noise),
            echo: middle(|one| one.echo),
            clipped: middle(|one| one.clipped),
        }
    }

    pub fn faults(&self) -> Vec<Fault> {
        let found = [
            (self.signal_to_noise < LEAST_SIGNAL_TO_NOISE, Fault::Noise),
            (self.echo > LONGEST_ECHO, Fault::Echo),
            (self.clipped > MOST_CLIPPED, Fault::Clipping),
        ];
        found.into_iter().filter_map(|(is_found, fault)| is_found.then_some(fault)).collect()
    }
}

/// No sound in a room dies away faster than the room does.
fn echo(levels: &[f32], is_speech: &[bool], speech: f64) -> f64 {
    const QUICKEST: f64 = 0.98;
    let falls: Vec<f64> =
        levels.windows(FALL + 1).map(|window| f64::from(window[0] - window[FALL])).collect();
    let from_loud = falls.iter().zip(levels).filter(|(_, level)| f64::from(**level) > speech - LOUD_RANGE);
    // Speech without stops falls quickly only where it ends.
    let ends = (1..falls.len()).filter(|&frame| is_speech[frame - 1] && !is_speech[frame]);
    let at_end = |frame: usize| falls[frame.saturating_sub(FALL)..=frame].iter().copied().fold(0.0, f64::max);
    let at_ends = median(ends.map(at_end));
    let decibels = quantile(from_loud.map(|(&fall, _)| fall), QUICKEST).max(at_ends);
    if at_ends.is_nan() || decibels <= 0.0 { f64::NAN } else { 60.0 * FALL as f64 * FRAME_SECONDS / decibels }
}

/// A histogram of the samples' sizes, in sixteenths of an octave.
pub(super) struct Amplitudes(Vec<u32>);

impl Default for Amplitudes {
    fn default() -> Self {
        Self(vec![0; Self::BINS])
    }
}

impl Amplitudes {
    /// A float's bits above these are its octave and the sixteenth within it.
    const FINE_BITS: u32 = 19;
    const BINS: usize = 1 << (31 - Self::FINE_BITS);
    const SAMPLE_STEP: usize = 7;
    /// Coding and resampling spread a limit over about this many bins.
    const SPREAD: usize = 4;

    pub fn add(&mut self, samples: &[f32]) {
        for sample in samples.iter().step_by(Self::SAMPLE_STEP) {
            self.0[(sample.abs().to_bits() >> Self::FINE_BITS) as usize] += 1;
        }
    }

    /// Larger samples are rarer, unless they were cut down to a limit.
    fn clipped(&self) -> f64 {
        const STRAY: f64 = 1e-3;
        let mass = |first: usize, bins: usize| {
            self.0.iter().skip(first).take(bins).map(|&count| f64::from(count)).sum::<f64>()
        };
        let edge = |bin: usize| f64::from(f32::from_bits((bin as u32) << Self::FINE_BITS));
        let (total, mut above) = (mass(0, Self::BINS), 0.0);
        let is_top = |count: &u32| {
            above += f64::from(*count);
            above > STRAY * total
        };
        let Some(top) = self.0.iter().rposition(is_top).filter(|&top| top >= 4 * Self::SPREAD) else {
            return f64::NAN;
        };
        let excess = |first: usize| {
            let (below, end) = (first - Self::SPREAD, first + Self::SPREAD);
            let widening = (edge(end) - edge(first)) / (edge(first) - edge(below));
            mass(first, Self::SPREAD) - widening * mass(below, Self::SPREAD)
        };
        (top - 3 * Self::SPREAD..=top).map(excess).fold(0.0, f64::max) / total
    }
}
