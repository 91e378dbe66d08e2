use std::f32::consts::TAU;

use super::periods::{self, LAGS, LAGS_AT_ONCE, LENGTH, LOW_RATE, STRETCH};
use super::windows::SPAN;
use super::*;
use crate::features::{HOP, RATE};
use crate::random::{generator, normal};
use crate::tube::{Preset, Tract, Voice, synthesise};

fn tract(vowel: &str, length: f64) -> Tract {
    Tract::from_areas(length, Preset::named(vowel).unwrap().areas.to_vec()).unwrap()
}

fn vowel(name: &str, length: f64, pitch: f64) -> Vec<f32> {
    synthesise(&tract(name, length), Voice { pitch, seconds: 0.3 }, &mut generator(7, pitch as u64))
}

fn hiss(seconds: f64, size: f32) -> Vec<f32> {
    let mut generator = generator(3, 0);
    (0..(seconds * RATE as f64) as usize).map(|_| size * normal(&mut generator) as f32).collect()
}

fn candidates(samples: &[f32]) -> Candidates {
    let mut stream = CandidateStream::whole();
    stream.push(samples);
    stream.finish()
}

#[test]
fn pitch_is_found_from_a_bass_to_an_infant_and_not_in_noise() {
    for (length, pitch) in [(19.0, 65.0), (17.5, 110.0), (14.5, 220.0), (12.0, 330.0), (9.0, 560.0)] {
        for name in ["i", "aa", "u"] {
            let contour = pitch_of(&[hiss(0.2, 0.05), vowel(name, length, pitch), vec![0.0; 3200]].concat());
            assert_eq!(contour.len(), 70);
            assert!(contour[..18].iter().chain(&contour[52..]).all(|hertz| hertz.is_nan()), "{contour:?}");
            for (frame, &hertz) in contour.iter().enumerate().take(47).skip(23) {
                let spoken = pitch * (1.04 - 0.08 * (frame as f64 - 19.5) / 30.0);
                assert!((f64::from(hertz) / spoken - 1.0).abs() < 0.03, "{name} at {pitch}: {contour:?}");
            }
        }
    }
}

#[test]
fn pitch_ignores_gain_an_offset_and_a_missing_fundamental() {
    let harmonics = |time: f32| (4..9).map(|number| (TAU * 123.0 * number as f32 * time).sin()).sum::<f32>();
    for (gain, offset) in [(0.1, 0.0), (0.0005, 0.0), (0.05, 0.4)] {
        let sound: Vec<f32> =
            (0..8000).map(|at| offset + gain * harmonics(at as f32 / RATE as f32)).collect();
        assert!(pitch_of(&sound)[4..46].iter().all(|hertz| (hertz - 123.0).abs() < 0.3));
    }
}

#[test]
fn signals_too_short_for_a_window_still_have_their_frames() {
    for length in [0, 1, 79, 80, 500] {
        assert_eq!(pitch_of(&vec![0.0; length]).len(), (length + HOP / 2) / HOP);
    }
}

#[test]
fn blocks_and_chosen_frames_change_no_candidate() {
    let sound = vowel("eh", 16.0, 140.0).repeat(60);
    let whole = candidates(&sound);
    let mut stream = CandidateStream::new(vec![790..830, 3..9, 5..12, 1795..4000]);
    sound.chunks(1237).for_each(|block| stream.push(block));
    let chosen = stream.finish();
    assert_eq!(chosen.frames, (3..12).chain(790..830).chain(1795..1800).collect::<Vec<_>>());
    for (row, &frame) in chosen.frames.iter().enumerate() {
        assert_eq!(chosen.periods[row], whole.periods[frame]);
    }
}

/// The correlation of one window at each lag, by the definition.
fn plain_correlations(window: &[f32]) -> Vec<f64> {
    let filtered = |filter: periods::Biquad, input: Vec<f64>| {
        let mut output = vec![0.0; input.len()];
        for at in 0..input.len() {
            let back = |values: &[f64], steps| at.checked_sub(steps).map_or(0.0, |at| values[at]);
            let forward = input[at] + f64::from(filter.middle) * back(&input, 1) + back(&input, 2);
            let [first, second] = filter.feedback.map(f64::from);
            output[at] =
                f64::from(filter.gain) * forward - first * back(&output, 1) - second * back(&output, 2);
        }
        output
    };
    let [low_pass, high_pass] = periods::filters();
    let low = filtered(low_pass, window.iter().map(|sample| f64::from(sample - window[0])).collect());
    let low = filtered(high_pass, low.chunks(2).map(|pair| pair[0] + pair[1]).collect());
    let low: Vec<f64> = low.iter().map(|value| value.signum() * value.abs().sqrt()).collect();
    assert_eq!(low.len(), LENGTH);
    let product = |a: usize, b: usize| (0..STRETCH).map(|at| low[a + at] * low[b + at]).sum::<f64>();
    let correlation = |lag: usize| {
        let start = periods::stretch_start(lag - lag % LAGS_AT_ONCE);
        product(start, start + lag) / (product(start, start) * product(start + lag, start + lag)).sqrt()
    };
    (0..LAGS.end).map(correlation).collect()
}

fn window_of(sound: &[f32], frame: usize) -> &[f32] {
    &sound[frame * HOP + HOP / 2 - SPAN / 2..][..SPAN]
}

#[test]
fn the_periods_agree_with_a_plain_correlation() {
    let sound = vowel("ae", 17.5, 131.0);
    for (frame, found) in candidates(&sound).periods.iter().enumerate().take(26).skip(4) {
        let plain = plain_correlations(window_of(&sound, frame));
        let near = (LOW_RATE as f32 / found.pitches[0]) as usize;
        let lag = (near - 3..near + 4).max_by(|&a, &b| plain[a].total_cmp(&plain[b])).unwrap();
        let slope = (plain[lag + 1] - plain[lag - 1]) / 2.0;
        let shift = slope / (2.0 * plain[lag] - plain[lag - 1] - plain[lag + 1]);
        assert!((f64::from(found.pitches[0]) - LOW_RATE as f64 / (lag as f64 + shift)).abs() < 0.01);
        let weight = |node: i32| {
            let others = (-2..=2).filter(|&other| other != node);
            others.map(|other| (shift - f64::from(other)) / f64::from(node - other)).product::<f64>()
        };
        let height: f64 = (-2..=2).zip(&plain[lag - 2..]).map(|(node, value)| weight(node) * value).sum();
        assert!((f64::from(found.strengths[0]) - height).abs() < 1e-3);
    }
}
