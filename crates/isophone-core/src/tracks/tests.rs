use std::f32::consts::TAU;

use num_complex::Complex64;

use super::periods::{self, LAGS, LAGS_AT_ONCE, LENGTH, LOW_RATE, STRETCH};
use super::poles::{self, ANALYSES, KEPT};
use super::windows::SPAN;
use super::*;
use crate::features::{HOP, RATE};
use crate::random::{generator, normal};
use crate::tube::{Losses, PRESETS, Preset, Tract, Voice, synthesise};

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
    let mut stream = CandidateStream::whole().with_poles();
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
    let mut stream = CandidateStream::new(vec![790..830, 3..9, 5..12, 1795..4000]).with_poles();
    sound.chunks(1237).for_each(|block| stream.push(block));
    let chosen = stream.finish();
    assert_eq!(chosen.frames, (3..12).chain(790..830).chain(1795..1800).collect::<Vec<_>>());
    for (row, &frame) in chosen.frames.iter().enumerate() {
        assert_eq!(chosen.periods[row], whole.periods[frame]);
        assert_eq!(chosen.poles[row], whole.poles[frame]);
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

/// The sharp poles of one analysis as frequency and bandwidth, by a plain transform, elimination and iteration.
fn plain_poles(window: &[f32], analysis: poles::Analysis) -> Vec<[f64; 2]> {
    use std::f64::consts::PI;
    let (length, order, ceiling) = (poles::LENGTH, 2 * analysis.pairs, f64::from(analysis.ceiling()));
    let from = &window[(SPAN - length) / 2 - 1..];
    let emphasised = |at: usize| f64::from(from[at + 1] - poles::PRE_EMPHASIS * from[at]);
    let weight = |at: usize| (PI * (at as f64 + 0.5) / length as f64).sin().powi(2);
    let mean = (0..length).map(|at| weight(at) * emphasised(at)).sum::<f64>() / (length / 2) as f64;
    let term = |bin: usize, at: usize| {
        Complex64::cis(PI * (bin * at) as f64 / 256.0) * weight(at) * (emphasised(at) - mean)
    };
    let mut power: Vec<f64> = (0..=analysis.bins)
        .map(|bin| (0..length).map(|at| term(bin, at)).sum::<Complex64>().norm_sqr())
        .collect();
    (power[0], power[analysis.bins]) = (power[0] / 2.0, power[analysis.bins] / 2.0);
    let lag = |lag: usize| {
        let cosine = |bin: usize| (PI * (bin * lag) as f64 / analysis.bins as f64).cos();
        let floor = if lag == 0 { f64::from(poles::NOISE_FLOOR) } else { 0.0 };
        power.iter().enumerate().map(|(bin, power)| power * (cosine(bin) + floor)).sum::<f64>()
    };
    let mut rows: Vec<Vec<f64>> = (0..order)
        .map(|row| (0..order).map(|at| lag(row.abs_diff(at))).chain([-lag(row + 1)]).collect())
        .collect();
    for pivot in 0..order {
        let unit: Vec<f64> = rows[pivot].iter().map(|value| value / rows[pivot][pivot]).collect();
        for row in &mut rows {
            *row = row.iter().zip(&unit).map(|(value, unit)| value - row[pivot] * unit).collect();
        }
        rows[pivot] = unit;
    }
    let mut roots: Vec<Complex64> =
        (0..order).map(|power| Complex64::new(0.4, 0.9).powu(power as u32)).collect();
    for at in (0..order).cycle().take(200 * order) {
        let here = roots[at];
        let others: Complex64 =
            (0..order).filter(|&other| other != at).map(|other| here - roots[other]).product();
        roots[at] -= rows.iter().fold(Complex64::ONE, |value, row| value * here + row[order]) / others;
    }
    let resonances =
        roots.iter().map(|root| [root.arg(), -2.0 * root.norm().ln()].map(|value| value * ceiling / PI));
    resonances
        .filter(|&[hertz, width]| hertz > 200.0 && hertz < ceiling.min(3500.0) - 100.0 && width < 500.0)
        .collect()
}

#[test]
fn the_poles_agree_with_plain_linear_prediction() {
    let (mut sought, mut matched) = (0, 0);
    for name in ["i", "ao", "ae"] {
        let sound = vowel(name, 16.5, 125.0);
        let found = candidates(&sound).poles[15];
        for (index, analysis) in ANALYSES.into_iter().enumerate() {
            for [hertz, width] in plain_poles(window_of(&sound, 15), analysis) {
                let fits = |rank: usize| {
                    (f64::from(found.log_frequencies(rank)[index]) - hertz.ln()).abs() < 0.002
                        && (f64::from(found.log_bandwidths(rank)[index]) - width.ln()).abs() < 0.05
                };
                (sought, matched) = (sought + 1, matched + usize::from((0..KEPT).any(fits)));
            }
        }
    }
    // The fast iteration has a fixed number of rounds, and may leave the odd root unsettled.
    assert!(sought > 100 && 100 * matched >= 97 * sought, "{matched} of {sought}");
}

/// The share of the presets' first `count` formants that are found to within 10%.
fn share_found(length: f64, pitch: f64, count: usize, channel: impl Fn(Vec<f32>) -> Vec<f32>) -> f64 {
    let found = PRESETS.map(|preset| candidates(&channel(vowel(preset.symbol, length, pitch))));
    let tracks = track_vowels(&found.each_ref().map(|found| (found, (0.0, 0.3))));
    let right = PRESETS.iter().zip(tracks).map(|(preset, track)| {
        let known = tract(preset.symbol, length).formants(5500.0, Losses::ALL);
        let pairs = track.unwrap().central_formants().into_iter().zip(known).take(count);
        pairs.filter(|(hertz, known)| (hertz / known.frequency - 1.0).abs() < 0.1).count()
    });
    right.sum::<usize>() as f64 / (count * PRESETS.len()) as f64
}

#[test]
fn formants_are_found_for_men_women_and_children_alike() {
    for (length, pitch, least) in
        [(19.0, 90.0, 0.95), (17.0, 125.0, 0.95), (14.5, 200.0, 0.9), (12.0, 260.0, 0.9)]
    {
        let share = share_found(length, pitch, 3, |sound| sound);
        assert!(share >= least, "{length} cm: {share}");
    }
}

#[test]
fn speech_that_ends_at_3400_hertz_gives_f1_and_f2() {
    let tap = |at: i32| {
        let (time, taper) = (at as f32 + 1e-4, (TAU * at as f32 / 256.0).cos().powi(2));
        taper * (TAU * 3400.0 / RATE as f32 * time).sin() / (TAU / 2.0 * time)
    };
    let taps: Vec<f32> = (-64..=64).map(tap).collect();
    let narrow = |sound: Vec<f32>| {
        sound.windows(taps.len()).map(|near| near.iter().zip(&taps).map(|(a, b)| a * b).sum()).collect()
    };
    for (length, pitch) in [(17.5, 110.0), (14.5, 190.0)] {
        let share = share_found(length, pitch, 2, narrow);
        assert!(share >= 0.9, "{length} cm: {share}");
    }
}

#[test]
fn running_speech_has_formants_only_in_its_vowels() {
    let found = candidates(&[hiss(0.2, 0.02), vowel("eh", 17.5, 120.0), vec![0.0; 3200]].concat());
    let track = track_formants(&[&found, &candidates(&[]), &candidates(&[0.0; 900])]).remove(0);
    let known = tract("eh", 17.5).formants(3500.0, Losses::ALL);
    assert!(track[..18].iter().chain(&track[52..]).flatten().all(|hertz| hertz.is_nan()));
    for frame in &track[23..47] {
        assert!(
            frame
                .iter()
                .zip(&known)
                .all(|(&hertz, known)| (f64::from(hertz) / known.frequency - 1.0).abs() < 0.06)
        );
    }
    assert_eq!(track_vowels(&[(&found, (5.0, 5.2))]), [None]);
}
