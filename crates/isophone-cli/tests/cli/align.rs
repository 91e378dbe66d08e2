//! `align` and `train`. A made-up language of three vowels needs no recordings; English needs the real speech.

use std::sync::LazyLock;

use isophone_io::audio::{AudioSource, read_all, wav_bytes};
use isophone_io::labels::{self, Annotation, Interval, Tier, textgrid_text};

use crate::support::{Sandbox, real_speech, vowels};

const WORDS: [&str; 6] = ["ai", "ua", "iu", "aui", "ia", "uia"];

/// Six words with pauses around them: the samples, the text, and the true phones.
pub fn sentence(number: usize, tract_length: f64) -> (Vec<f32>, String, Vec<Interval>) {
    let words: Vec<&str> =
        (0..6).map(|index| WORDS[(number + index * (1 + number % 4) + index / 3) % 6]).collect();
    let (mut samples, mut phones) = (Vec::new(), Vec::new());
    let pause = |samples: &mut Vec<f32>| {
        samples.extend((0..2400).map(|index| ((index * index % 97) as f32 - 48.0) * 1e-5))
    };
    for (index, word) in words.iter().enumerate() {
        pause(&mut samples);
        let start = samples.len() as f64 / 16e3;
        let letters: Vec<&str> = (0..word.len()).map(|at| &word[at..=at]).collect();
        let (sound, labels) = vowels(&letters, 1, tract_length, (10 * number + index) as u64);
        samples.extend(sound);
        phones.extend(
            labels
                .into_iter()
                .map(|phone| Interval::new(start + phone.start, start + phone.end, phone.label)),
        );
    }
    pause(&mut samples);
    (samples, words.join(" "), phones)
}

pub fn say(sandbox: &Sandbox, id: &str, number: usize, tract_length: f64) -> Vec<Interval> {
    let (samples, text, phones) = sentence(number, tract_length);
    sandbox.write(&format!("{id}.wav"), wav_bytes(&samples, 16_000));
    sandbox.write(&format!("{id}.txt"), text);
    phones
}

fn training_corpus(sandbox: &Sandbox) {
    for number in 0..16 {
        say(sandbox, &format!("corpus/{}/{number}", number % 4), number, 15.0 + (number % 4) as f64);
    }
}

/// A sandbox with `toy.model`, which is trained once from the spelling of the made-up language.
pub fn with_toy_model() -> Sandbox {
    static MODEL: LazyLock<Vec<u8>> = LazyLock::new(|| {
        let sandbox = Sandbox::new();
        training_corpus(&sandbox);
        sandbox.succeeds("train corpus --epochs 1.5 -o toy.model");
        std::fs::read(sandbox.path("toy.model")).unwrap()
    });
    let sandbox = Sandbox::new();
    sandbox.write("toy.model", &*MODEL);
    sandbox
}

fn tier(sandbox: &Sandbox, file: &str, name: &str) -> Vec<Interval> {
    let tiers = labels::read(sandbox.path(file)).unwrap().tiers;
    let intervals = tiers.into_iter().find(|tier| tier.name == name).unwrap().intervals;
    intervals.into_iter().filter(|interval| !interval.label.is_empty()).collect()
}

fn labels_of(intervals: &[Interval]) -> String {
    intervals.iter().map(|interval| interval.label.as_str()).collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn assert_close(found: &[Interval], truth: &[Interval], offset: f64) {
    assert_eq!(labels_of(found), labels_of(truth));
    for (found, truth) in found.iter().zip(truth) {
        let error = (found.start - offset - truth.start).abs().max((found.end - offset - truth.end).abs());
        assert!(error < 0.031, "{found:?} should be {truth:?}");
    }
}

#[test]
fn a_model_from_a_flat_start_finds_the_phones_of_a_new_speaker() {
    let sandbox = with_toy_model();
    let truth = say(&sandbox, "new/one", 21, 16.5);
    sandbox.succeeds("align new --model toy.model -o out");
    assert_close(&tier(&sandbox, "out/one.TextGrid", "phones"), &truth, 0.0);
    assert_eq!(labels_of(&tier(&sandbox, "out/one.TextGrid", "words")), sandbox.read("new/one.txt"));
}

#[test]
fn training_with_a_dictionary_gives_one_model_at_any_thread_count() {
    let sandbox = Sandbox::new();
    training_corpus(&sandbox);
    let spelt = |word: &&str| {
        format!("{word}\t{}\n", word.chars().map(|letter| format!("{letter}ː ")).collect::<String>())
    };
    sandbox.write("words.txt", WORDS.iter().map(spelt).collect::<String>());
    let models = [1, 3].map(|threads| {
        sandbox.run(&format!(
            "train corpus --dictionary words.txt --epochs 1 --threads {threads} -o out{threads}"
        ));
        std::fs::read(sandbox.path(&format!("out{threads}/acoustic.model"))).unwrap()
    });
    assert!(models[0] == models[1]);
    sandbox.succeeds("align corpus/0/0.wav --model out1 -o aligned");
    assert!(labels_of(&tier(&sandbox, "aligned/0.TextGrid", "phones")).starts_with("aː iː uː aː"));
}

#[test]
fn each_speaker_of_an_interview_gets_their_own_tiers() {
    let sandbox = with_toy_model();
    let turns = [sentence(30, 15.5), sentence(31, 17.5)];
    let (change, samples) = (turns[0].0.len() as f64 / 16e3, [&turns[0].0[..], &turns[1].0].concat());
    let end = samples.len() as f64 / 16e3;
    let tiers = vec![
        Tier::new("Ann", vec![Interval::new(0.0, change, &turns[0].1)]),
        Tier::new("Bob", vec![Interval::new(change, end, &turns[1].1)]),
    ];
    sandbox.write("talk/a.wav", wav_bytes(&samples, 16_000));
    sandbox.write("talk/a.TextGrid", textgrid_text(&Annotation::new(tiers, end)));
    sandbox.succeeds("align talk --model toy.model -o out");
    assert_close(&tier(&sandbox, "out/a.TextGrid", "Ann - phones"), &turns[0].2, 0.0);
    assert_close(&tier(&sandbox, "out/a.TextGrid", "Bob - phones"), &turns[1].2, change);
    let names: Vec<String> = labels::read(sandbox.path("out/a.TextGrid"))
        .unwrap()
        .tiers
        .into_iter()
        .map(|tier| tier.name)
        .collect();
    assert_eq!(names, ["Ann - words", "Ann - phones", "Bob - words", "Bob - phones", "Ann", "Bob"]);
}

#[test]
fn analyze_leaves_out_the_stretches_that_are_marked_as_doubtful() {
    let sandbox = Sandbox::new();
    let (samples, phones) = vowels(&["a", "i", "u"], 20, 16.0, 1);
    sandbox.write("in/s/a.wav", wav_bytes(&samples, 16_000));
    let tiers =
        vec![Tier::new("phones", phones), Tier::new("doubtful", vec![Interval::new(0.3, 1.5, "poor fit")])];
    sandbox.write("in/s/a.TextGrid", textgrid_text(&Annotation::new(tiers, 6.0)));
    sandbox.succeeds("analyze in -o out");
    let starts = sandbox.numbers("out/tokens.csv", "start");
    assert!(starts.len() == 48 && !starts.iter().any(|start| (0.29..1.49).contains(start)), "{starts:?}");
}

#[test]
fn a_corrected_textgrid_is_kept_unless_forced() {
    let sandbox = with_toy_model();
    say(&sandbox, "in/s/a", 1, 16.0);
    say(&sandbox, "in/s/b", 2, 16.0);
    let command = "align in --model toy.model -o out";
    sandbox.succeeds(command);
    sandbox.succeeds(command);
    let written = sandbox.read("out/s/a.TextGrid");
    let corrected = written.replace("\"ua\"", "\"oa\"");
    sandbox.write("out/s/a.TextGrid", &corrected);
    for _ in 0..2 {
        assert_eq!(sandbox.run(command).status, 1);
        assert_eq!(sandbox.read("out/s/a.TextGrid"), corrected);
    }
    sandbox.succeeds(&format!("{command} --force"));
    assert_eq!(sandbox.read("out/s/a.TextGrid"), written);
}

#[test]
fn a_file_that_cannot_be_aligned_gets_its_reason() {
    let sandbox = with_toy_model();
    for name in ["good", "long", "none", "quiet", "script"] {
        say(&sandbox, &format!("in/s/{name}"), 3, 16.0);
    }
    sandbox.write("in/s/long.txt", "aui".repeat(200));
    std::fs::remove_file(sandbox.path("in/s/none.txt")).unwrap();
    sandbox.write("in/s/quiet.wav", wav_bytes(&[0.0; 32_000], 16_000));
    sandbox.write("in/s/script.txt", "один два три");
    assert_eq!(sandbox.run("align in --model toy.model -o out").status, 1);
    let problems = sandbox.texts("out/problems.csv", "problem");
    let reasons = ["needs at least", "no transcript", "no speech", "another language"];
    assert!(
        problems.len() == 4 && problems.iter().zip(reasons).all(|(problem, reason)| problem.contains(reason)),
        "{problems:?}"
    );
    assert!(sandbox.path("out/s/good.TextGrid").exists() && !sandbox.path("out/s/long.TextGrid").exists());
}

#[test]
fn unusable_models_and_dictionaries_are_refused_by_name() {
    let sandbox = with_toy_model();
    say(&sandbox, "in/a", 1, 16.0);
    sandbox.write("cut.model", &std::fs::read(sandbox.path("toy.model")).unwrap()[..5000]);
    sandbox.refuses("align in --model cut.model", "cut.model");
    sandbox.write("sampa.txt", "cat k @ t");
    sandbox.refuses("align in --dictionary sampa.txt", "\"@\"");
}

#[test]
#[ignore = "needs ../shared"]
fn english_as_typed_is_aligned_and_other_words_are_not() {
    let data = real_speech().unwrap();
    let (sandbox, audio) = (Sandbox::new(), data.join("learners/0001/000010035.ogg"));
    let align = |text| sandbox.run_with(&["align", audio.to_str().unwrap(), "--text", text, "-o", "out"]);
    assert_eq!(align("“Zeerow,3—five{F AY1 V} 1.”").status, 0);
    assert_eq!(labels_of(&tier(&sandbox, "out/000010035.TextGrid", "words")), "zeerow three five one");
    assert_eq!(sandbox.texts("out/unknown_words.csv", "word"), ["zeerow"]);
    let other = align("Please shut the kitchen door");
    assert!(other.status == 2 && other.stderr.contains("does not seem to be this text"), "{other:?}");
}
#[test]
#[ignore = "needs ../shared"]
fn a_long_recording_aligns_as_its_sentences_do_despite_untranscribed_speech() {
    let data = real_speech().unwrap();
    let sandbox = Sandbox::new();
    sandbox.succeeds("align $DATA/natives/118 -o parts");
    let mut files: Vec<_> =
        data.join("natives/118").read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    files.retain(|file| file.extension().is_some_and(|extension| extension == "ogg"));
    files.sort();
    let (mut samples, mut expected) = (Vec::new(), Vec::new());
    for (index, file) in files.iter().enumerate() {
        let offset = samples.len() as f64 / 16e3;
        let words =
            tier(&sandbox, &format!("parts/{}.TextGrid", file.file_stem().unwrap().display()), "words");
        expected.extend(
            words
                .into_iter()
                .filter(|_| index != 3)
                .map(|word| Interval::new(offset + word.start, 0.0, word.label)),
        );
        samples.extend(read_all(&AudioSource::new(file)).unwrap().0);
    }
    sandbox.write("long/a.wav", wav_bytes(&samples, 16_000));
    sandbox.write("long/a.txt", labels_of(&expected));
    sandbox.succeeds("align long -o whole");
    let found = tier(&sandbox, "whole/a.TextGrid", "words");
    let is_found = |word: &&Interval| {
        found.iter().any(|found| found.label == word.label && (found.start - word.start).abs() <= 0.05)
    };
    let close = expected.iter().filter(is_found).count();
    assert!(close as f64 > 0.97 * expected.len() as f64, "{close} of {}", expected.len());
}
