//! A vowel from a tract: glottal pulses with jitter and breath, through the lossy transfer function.

use std::cell::RefCell;
use std::f64::consts::{PI, TAU};

use num_complex::Complex64;
use realfft::RealFftPlanner;

use super::tract::{Losses, Tract};
use crate::features::RATE;
use crate::random::{Generator, normal};

/// 64 ms, by when the narrowest formant has died away.
const RESPONSE_LENGTH: usize = 1024;
const OPEN_SHARE: f64 = 0.6;
const JITTER: f64 = 0.008;
const SHIMMER: f64 = 0.04;
const BREATH: f64 = 0.012;
const FADE_SECONDS: f64 = 0.02;
const PEAK: f64 = 0.5;

thread_local! {
    static PLANNER: RefCell<RealFftPlanner<f64>> = RefCell::new(RealFftPlanner::new());
}

#[derive(Clone, Copy, Debug)]
pub struct Voice {
    /// Mean fundamental frequency, in Hz.
    pub pitch: f64,
    pub seconds: f64,
}

/// Samples at 16 kHz that peak at half of full scale.
pub fn synthesise(tract: &Tract, voice: Voice, generator: &mut Generator) -> Vec<f32> {
    let length = (voice.seconds * RATE as f64) as usize;
    let size = (length + RESPONSE_LENGTH).next_power_of_two();
    let source = spectrum(glottal_slope(voice.pitch, length, generator), size);
    let filter = spectrum(impulse_response(tract), size);
    let mut sound = signal(source.iter().zip(filter).map(|(source, filter)| source * filter).collect());
    sound.truncate(length);
    for (index, sample) in sound.iter_mut().enumerate() {
        let progress = index.min(length - 1 - index) as f64 / (FADE_SECONDS * RATE as f64);
        if progress < 1.0 {
            *sample *= (PI / 2.0 * progress).sin().powi(2);
        }
    }
    let peak = sound.iter().fold(f64::MIN_POSITIVE, |peak, sample| peak.max(sample.abs()));
    sound.iter().map(|sample| (PEAK * sample / peak) as f32).collect()
}

/// The slope of the glottal flow, since the pressure heard at a distance follows the slope of the lip flow.
fn glottal_slope(pitch: f64, length: usize, generator: &mut Generator) -> Vec<f64> {
    let (mut phase, mut step, mut strength, mut previous) = (1.0, 0.0, 0.0, 0.0);
    let sample = |index: usize| {
        if phase >= 1.0 {
            let declination = 1.04 - 0.08 * index as f64 / length as f64;
            phase -= 1.0;
            step = pitch * declination * (1.0 + JITTER * normal(generator)) / RATE as f64;
            strength = 1.0 + SHIMMER * normal(generator);
        }
        let open = (phase / OPEN_SHARE).min(1.0);
        let flow = strength * 6.75 * open * open * (1.0 - open);
        let slope = (flow - previous) * OPEN_SHARE / (6.75 * step);
        (phase, previous) = (phase + step, flow);
        slope + BREATH * (0.5 + flow) * normal(generator)
    };
    (0..length).map(sample).collect()
}

fn impulse_response(tract: &Tract) -> Vec<f64> {
    // The losses are not quite causal, and a short delay keeps what comes early from wrapping round.
    const DELAY: f64 = 16.0;
    let bin = |index: usize| {
        let turns = index as f64 / RESPONSE_LENGTH as f64;
        tract.flow_response(turns * RATE as f64, Losses::ALL) * Complex64::cis(-TAU * turns * DELAY)
    };
    signal((0..RESPONSE_LENGTH / 2).map(bin).chain([Complex64::ZERO]).collect())
}

fn spectrum(mut signal: Vec<f64>, size: usize) -> Vec<Complex64> {
    signal.resize(size, 0.0);
    let transform = PLANNER.with_borrow_mut(|planner| planner.plan_fft_forward(size));
    let mut spectrum = transform.make_output_vec();
    transform.process(&mut signal, &mut spectrum).expect("the sizes agree");
    spectrum
}

fn signal(mut spectrum: Vec<Complex64>) -> Vec<f64> {
    let last = spectrum.len() - 1;
    (spectrum[0].im, spectrum[last].im) = (0.0, 0.0);
    let transform = PLANNER.with_borrow_mut(|planner| planner.plan_fft_inverse(2 * last));
    let mut signal = transform.make_output_vec();
    transform.process(&mut spectrum, &mut signal).expect("the sizes agree and both ends are real");
    signal
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::generator;
    use crate::tube::Preset;

    #[test]
    fn a_vowel_has_its_pitch_and_is_strongest_near_its_first_formant() {
        for name in ["i", "ae"] {
            let tract = Tract::from_areas(17.5, Preset::named(name).unwrap().areas.to_vec()).unwrap();
            let sound = synthesise(&tract, Voice { pitch: 100.0, seconds: 0.3 }, &mut generator(1, 0));
            let echo = |lag: usize| sound.iter().zip(&sound[lag..]).map(|(a, b)| a * b).sum::<f32>();
            let period = (100..250).max_by(|&a, &b| echo(a).total_cmp(&echo(b))).unwrap();
            assert!(period.abs_diff(160) < 8, "{name}: period {period}");

            let bins = spectrum(sound.iter().map(|&sample| sample.into()).collect(), 16_000);
            // Weighing by frequency undoes the fall of the source's spectrum.
            let strength = |hertz: usize| bins[hertz].norm() * hertz as f64;
            let peak = (150..1200).max_by(|&a, &b| strength(a).total_cmp(&strength(b))).unwrap();
            assert!(
                (peak as f64 - tract.formants(1000.0, Losses::ALL)[0].frequency).abs() < 80.0,
                "{name}: {peak}"
            );
        }
    }
}
