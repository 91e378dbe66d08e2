//! `analyze` checks the recording before it judges the speaker.

use isophone::core::random::{generator, normal};
use isophone::core::tube::{Preset, Tract, Voice, synthesise};
use isophone_io::labels::{Annotation, Interval, Tier, textgrid_text};

use crate::support::Sandbox;

type Speech = (Vec<f32>, Vec<Interval>);

/// 240 vowels of uneven length in no order, with a pause after every third. `ɔ` is said as `ɑ`.
fn speech(seed: u64) -> Speech {
    let (mut generator, mut samples, mut phones) = (generator(seed, 0), Vec::new(), Vec::new());
    for index in 0..240 {
        let label = ["i", "ɑ", "ɔ", "u"][(1e6 * normal(&mut generator).abs()) as usize % 4];
        let shape = Preset::named(if label == "ɔ" { "ɑ" } else { label }).unwrap();
        let areas = shape.areas.map(|area| area * (0.1 * normal(&mut generator)).exp());
        let voice = Voice {
            pitch: 120.0 + 8.0 * normal(&mut generator),
            seconds: 0.12 * (0.3 * normal(&mut generator)).exp(),
        };
        let start = samples.len() as f64 / 16e3;
        samples.extend(synthesise(&Tract::from_areas(17.0, areas.to_vec()).unwrap(), voice, &mut generator));
        phones.push(Interval::new(start, samples.len() as f64 / 16e3, label));
        samples.resize(samples.len() + if index % 3 == 2 { 9600 } else { 0 }, 0.0);
    }
    (with_noise(&samples, 1e-4), phones)
}

fn with_noise(samples: &[f32], size: f32) -> Vec<f32> {
    let mut generator = generator(9, 0);
    samples.iter().map(|sample| sample + size * normal(&mut generator) as f32).collect()
}

fn delayed((samples, phones): &Speech, seconds: f64) -> Speech {
    ([&vec![0.0; (seconds * 16e3) as usize], &samples[..]].concat(), phones.clone())
}

#[test]
fn a_small_lag_is_corrected_and_reported() {
    let (sandbox, said) = (Sandbox::new(), speech(1));
    sandbox.record("corpus/ann/one", &said);
    sandbox.record("corpus/bo/one", &delayed(&said, 0.07));
    assert!(sandbox.succeeds("analyze corpus -o out").stderr.contains("70 ms early"));
    assert_eq!(sandbox.numbers("out/speaker_summary.csv", "lag_seconds"), [0.0, 0.07]);
    let distances = sandbox.numbers("out/contrasts.csv", "distance");
    assert!((0..6).all(|pair| (distances[pair] - distances[6 + pair]).abs() < 0.05), "{distances:?}");
}

#[test]
fn labels_that_do_not_fit_are_a_problem_and_not_a_merger() {
    let (sandbox, said) = (Sandbox::new(), speech(1));
    sandbox.record("corpus/ann/right", &said);
    sandbox.record("corpus/ann/swapped", &(speech(2).0, said.1.clone()));
    sandbox.record("corpus/bo/late", &delayed(&said, 0.3));
    sandbox.record("corpus/cy/other", &(speech(3).0, said.1.clone()));
    assert_eq!(sandbox.run("analyze corpus -o out").status, 1);
    assert_eq!(sandbox.texts("out/problems.csv", "file"), ["ann/swapped", "bo/late", "cy/other"]);
    assert!(sandbox.texts("out/problems.csv", "problem")[1].contains("300 ms"));
    assert_eq!(sandbox.texts("out/speaker_summary.csv", "tokens"), ["240"]);
}

#[test]
fn labels_of_only_the_steady_part_are_left_as_they_are() {
    let (sandbox, (samples, phones)) = (Sandbox::new(), speech(1));
    let middle = |phone: &Interval| {
        let margin = 0.3 * (phone.end - phone.start);
        Interval::new(phone.start + margin, phone.end - margin, &phone.label)
    };
    sandbox.record("corpus/ann/one", &(samples, phones.iter().map(middle).collect()));
    sandbox.succeeds("analyze corpus -o out");
    assert_eq!(sandbox.numbers("out/speaker_summary.csv", "lag_seconds"), [0.0]);
}

#[test]
fn noise_echo_and_clipping_are_measured_and_make_no_merger() {
    let (sandbox, (samples, phones)) = (Sandbox::new(), speech(1));
    let mut echoing = samples.clone();
    for delay in [331, 557, 719] {
        // Each fades by 60 dB in 0.8 s.
        let gain = 10f32.powf(-3.0 * delay as f32 / 12_800.0);
        (delay..echoing.len()).for_each(|at| echoing[at] = 0.5 * echoing[at] + gain * echoing[at - delay]);
    }
    let clipped = samples.iter().map(|sample| sample.clamp(-0.1, 0.1)).collect();
    let noisy = with_noise(&samples, 0.02);
    for (name, samples) in [("clean", samples), ("clipped", clipped), ("echo", echoing), ("noise", noisy)] {
        sandbox.record(&format!("corpus/{name}/one"), &(samples, phones.clone()));
    }
    let said = sandbox.succeeds("analyze corpus --phones ɑ,ɔ -o out").stdout;
    assert!(
        ["clipped (clipping", "echo (echo", "noise (noise"].iter().all(|part| said.contains(part)),
        "{said}"
    );
    assert_eq!(sandbox.texts("out/contrasts.csv", "verdict"), ["merged", "unclear", "unclear", "unclear"]);
}

#[test]
fn tokens_under_another_speaker_are_left_out_and_counted() {
    let (sandbox, said) = (Sandbox::new(), speech(1));
    sandbox.record("corpus/talk", &said);
    let tiers = vec![
        Tier::new("Ann - phones", said.1[..150].to_vec()),
        Tier::new("Bo - phones", said.1[140..].to_vec()),
    ];
    sandbox.write(
        "corpus/talk.TextGrid",
        textgrid_text(&Annotation { tiers, end: said.0.len() as f64 / 16e3, ..Annotation::default() }),
    );
    assert!(
        sandbox.succeeds("analyze corpus --speakers Ann -o out").stderr.contains("left out 10 tokens of Ann")
    );
    assert_eq!(sandbox.texts("out/speaker_summary.csv", "tokens"), ["140"]);
    assert_eq!(sandbox.texts("out/speaker_summary.csv", "overlapped_tokens"), ["10"]);
}
