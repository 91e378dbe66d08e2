use isophone_io::arrays::{npy_bytes, read_npy};
use isophone_io::audio::{resample, wav_bytes};
use ndarray::Array2;

use crate::support::{Sandbox, vowels};

const TABLES: [&str; 4] = ["contrasts.csv", "speaker_distances.csv", "speaker_summary.csv", "tokens.csv"];

fn corpus() -> Sandbox {
    let sandbox = Sandbox::new();
    for (seed, (speaker, length)) in [("ann", 15.0), ("bob", 17.5), ("cy", 13.5)].into_iter().enumerate() {
        sandbox.record(
            &format!("corpus/{speaker}/one"),
            &vowels(&["i", "eh", "a", "u"], 12, length, seed as u64),
        );
    }
    sandbox
}

#[track_caller]
fn assert_close(left: &[f64], right: &[f64], tolerance: f64) {
    assert!(!left.is_empty() && left.len() == right.len());
    assert!(
        left.iter().zip(right).all(|(left, right)| (left - right).abs() < tolerance),
        "{left:?} {right:?}"
    );
}

#[test]
fn the_demo_groups_speakers_by_accent_and_says_that_it_is_synthetic() {
    let sandbox = Sandbox::new();
    assert!(sandbox.succeeds("demo").stdout.contains("o–ɑ: of 18 speakers, merged in"));
    let [a, b, verdicts] =
        ["phone_a", "phone_b", "verdict"].map(|column| sandbox.texts("isophone-demo/contrasts.csv", column));
    assert!((0..a.len()).all(|row| verdicts[row] == "distinct" || (a[row] == "o" && b[row] == "ɑ")));
    assert!(sandbox.read("isophone-demo/report.html").contains("This speech is synthetic"));
    let summary = "isophone-demo/speaker_summary.csv";
    let (names, accents) = (sandbox.texts(summary, "speaker"), sandbox.texts(summary, "accent"));
    let distances = isophone::core::structure::square(
        names.len(),
        sandbox.numbers("isophone-demo/speaker_distances.csv", "distance"),
    );
    for speaker in 0..names.len() {
        let others = (0..names.len()).filter(|&other| other != speaker);
        let nearest =
            others.min_by(|&a, &b| distances[[speaker, a]].total_cmp(&distances[[speaker, b]])).unwrap();
        assert_eq!(accents[nearest], accents[speaker], "{}", names[speaker]);
    }
}

#[test]
fn every_file_is_the_same_at_any_thread_count_and_holds_no_absolute_path() {
    let sandbox = corpus();
    let input = sandbox.path("corpus").display().to_string();
    sandbox.succeeds(&format!("analyze {input} -o one --threads 1"));
    sandbox.succeeds(&format!("analyze {input} -o five --threads 5"));
    for name in TABLES.into_iter().chain(["report.html", "run.json", "figures/speaker-map.svg"]) {
        let text = sandbox.read(&format!("one/{name}"));
        assert!(text == sandbox.read(&format!("five/{name}")) && !text.contains(&input), "{name}");
    }
    assert_eq!(sandbox.texts("one/contrasts.csv", "speaker").len(), 18);
}

#[test]
fn bad_files_are_named_and_the_rest_are_analysed() {
    let sandbox = corpus();
    sandbox.write("corpus/ann/broken.wav", "not audio");
    sandbox.write("corpus/ann/broken.TextGrid", sandbox.read("corpus/ann/one.TextGrid"));
    sandbox.write("corpus/bob/bare.wav", wav_bytes(&[0.1; 800], 16_000));
    let outcome = sandbox.run("analyze corpus -o out");
    assert_eq!(outcome.status, 1);
    assert_eq!(sandbox.texts("out/problems.csv", "file"), ["ann/broken", "bob/bare"]);
    assert_eq!(sandbox.texts("out/speaker_summary.csv", "tokens"), ["48"; 3]);

    sandbox.refuses("analyze corpus --tier vowels", "phones");
    sandbox.refuses("analyze corpus --phones IY,IH", r#"the labels are "a", "eh", "i", "u""#);
    std::fs::create_dir(sandbox.path("empty")).unwrap();
    sandbox.refuses("analyze empty", "empty");
}

#[test]
fn choosing_phones_changes_no_distance() {
    let sandbox = corpus();
    sandbox.succeeds("analyze corpus -o all");
    sandbox.succeeds("analyze corpus --phones a,eh --speakers ann -o some");
    assert_eq!(
        sandbox.numbers("some/contrasts.csv", "distance"),
        sandbox.numbers("all/contrasts.csv", "distance")[..1]
    );
    assert_eq!(sandbox.texts("some/tokens.csv", "phone").len(), 24);
}

#[test]
fn a_telephone_copy_changes_nobody_else_and_lies_nearest_its_original() {
    let sandbox = corpus();
    sandbox.succeeds("analyze corpus -o before");
    let (samples, _) = vowels(&["i", "eh", "a", "u"], 12, 17.5, 1);
    // Read as 32 kHz and brought to 16, the samples are at half their true rate.
    sandbox.write("corpus/zed/one.wav", wav_bytes(&resample(&samples, 32_000).unwrap(), 8000));
    sandbox.write("corpus/zed/one.TextGrid", sandbox.read("corpus/bob/one.TextGrid"));
    sandbox.succeeds("analyze corpus -o after");
    for name in TABLES {
        let after = sandbox.read(&format!("after/{name}"));
        let others: Vec<&str> = after.lines().filter(|line| !line.contains("zed")).collect();
        assert_eq!(others, sandbox.read(&format!("before/{name}")).lines().collect::<Vec<_>>());
    }
    assert_eq!(sandbox.texts("after/speaker_summary.csv", "band"), ["wide", "wide", "wide", "telephone"]);
    for (column, share) in [("structure_distance", 0.1), ("distance", 0.9)] {
        let distances = sandbox.numbers("after/speaker_distances.csv", column);
        assert!(distances[4] < share * distances[2].min(distances[5]), "{distances:?}");
    }
}

#[test]
fn outside_features_are_affine_invariant_and_a_wrong_rate_is_refused() {
    let sandbox = corpus();
    sandbox.succeeds("spectrogram corpus --kind mfcc -o plain");
    let mixing =
        Array2::from_shape_fn(
            (13, 13),
            |(row, column)| if row == column { 2.0 } else { (row + 2 * column) as f32 / 200.0 },
        );
    for speaker in ["ann", "bob", "cy"] {
        let frames = read_npy(sandbox.path(&format!("plain/{speaker}/one.npy"))).unwrap();
        sandbox.write(&format!("mixed/{speaker}/one.npy"), npy_bytes((frames.dot(&mixing) + 5.0).view()));
    }
    sandbox.succeeds("analyze corpus --features plain -o first");
    sandbox.succeeds("analyze corpus --features mixed -o second");
    assert_close(
        &sandbox.numbers("first/contrasts.csv", "distance"),
        &sandbox.numbers("second/contrasts.csv", "distance"),
        1e-3,
    );
    sandbox.refuses("analyze corpus --features plain --frame-rate 50", "give the right rate");
    sandbox.refuses("analyze corpus --features plain --frame-rate 200", "give the right rate");
}

#[test]
fn other_recipes_and_features_keep_the_vowels_apart() {
    let sandbox = corpus();
    for options in ["--method paper", "--features intrinsic", "--mixtures 2", "--band telephone"] {
        sandbox.succeeds(&format!("analyze corpus --speakers ann {options} -o out"));
        assert!(
            sandbox.numbers("out/contrasts.csv", "distance").iter().all(|&distance| distance > 1.0),
            "{options}"
        );
    }
}

#[test]
fn a_long_recording_gives_what_its_parts_give() {
    let sandbox = Sandbox::new();
    let (samples, phones) = vowels(&["i", "a", "u"], 20, 16.0, 1);
    let shifted = |copy: usize| {
        phones.iter().map(move |phone| {
            isophone_io::labels::Interval::new(
                phone.start + 6.0 * copy as f64,
                phone.end + 6.0 * copy as f64,
                &phone.label,
            )
        })
    };
    sandbox.record("corpus/ann/long", &(samples.repeat(16), (0..16).flat_map(shifted).collect()));
    sandbox.succeeds("analyze corpus -o out");
    let first_cepstrum = sandbox.numbers("out/tokens.csv", "c1");
    assert_close(&first_cepstrum, &first_cepstrum[..60].repeat(16), 1e-4);
}

#[test]
fn audio_is_copied_only_on_request() {
    let sandbox = corpus();
    sandbox.succeeds("analyze corpus -o linked");
    assert!(
        sandbox.read("linked/report.html").contains("../corpus/ann/one.wav")
            && !sandbox.path("linked/clips").exists()
    );
    sandbox.succeeds("analyze corpus --with-audio -o copied");
    assert!(
        !sandbox.read("copied/report.html").contains("../corpus")
            && sandbox.path("copied/clips/ann/i-1.wav").exists()
    );
}

#[test]
fn show_draws_the_recordings_that_it_names() {
    let sandbox = corpus();
    sandbox.succeeds("analyze corpus --show cy/one -o out");
    let is_drawn = |id: &str| sandbox.path(&format!("out/figures/recordings/{id}-spectrograms.png")).exists();
    assert!(is_drawn("cy/one") && !is_drawn("ann/one"));
    sandbox.refuses("analyze corpus --show cy/two", "they look like 'ann/one'");
}

#[test]
fn many_speakers_get_pngs_only_with_all_figures() {
    let sandbox = Sandbox::new();
    let row = |at: usize| {
        format!("s{},{},{},{}\n", at % 5, ["i", "a"][at % 2], 300 + 400 * (at % 2) + at * at % 47, 900 + at)
    };
    sandbox.write("t.csv", "speaker,phone,F1,F2\n".to_owned() + &(0..100).map(row).collect::<String>());
    for (options, has_png) in [("", false), ("--all-figures", true)] {
        sandbox.succeeds(&format!("analyze t.csv {options} -o out"));
        assert!(sandbox.path("out/figures/speakers/s4-tree.svg").exists());
        assert_eq!(sandbox.path("out/figures/speakers/s4-tree.png").exists(), has_png);
    }
}
