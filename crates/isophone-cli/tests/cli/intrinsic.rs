//! `fit`, `evaluate` and `tube manifold`.

use isophone_io::audio::wav_bytes;

use crate::support::{Sandbox, vowels};

const VOWELS: [&str; 7] = ["i", "aa", "u", "eh", "ao", "ae", "ih"];

fn corpus() -> Sandbox {
    let sandbox = Sandbox::new();
    for (speaker, length) in [17.5, 15.0, 16.5, 14.0].into_iter().enumerate() {
        sandbox.record(&format!("corpus/{speaker}/list"), &vowels(&VOWELS, 5, length, speaker as u64));
    }
    sandbox
}

fn score(sandbox: &Sandbox, features: &str, measure: &str) -> f64 {
    let table = "isophone-evaluate/discrimination.csv";
    let rows = sandbox.texts(table, "features").into_iter().zip(sandbox.texts(table, "measure"));
    let mut values = rows.zip(sandbox.numbers(table, "value"));
    values.rfind(|((name, kind), _)| name == features && kind == measure).unwrap().1
}

fn frames(sandbox: &Sandbox, name: &str) -> ndarray::Array2<f32> {
    isophone_io::arrays::read_npy(sandbox.path(name)).unwrap()
}

#[test]
fn a_basis_is_the_same_at_any_thread_count_and_gives_features() {
    let sandbox = corpus();
    for (flags, dimensions) in
        [("--landmarks 60 --dimensions 9", 9), ("--method paper", 50), ("--kernel linear", 32)]
    {
        sandbox.succeeds(&format!("fit corpus {flags} --threads 1 -o one.basis"));
        sandbox.succeeds(&format!("fit corpus {flags} --threads 3 -o three"));
        let [one, three] =
            ["one.basis", "three/intrinsic.basis"].map(|name| std::fs::read(sandbox.path(name)).unwrap());
        assert!(one == three, "{flags}");
        sandbox.succeeds("spectrogram corpus --basis three -o out");
        let features = frames(&sandbox, "out/0/list.npy");
        assert!(
            features.dim() == (350, dimensions) && features.iter().all(|value| value.is_finite()),
            "{flags}"
        );
    }
}

#[test]
fn one_recording_by_one_speaker_is_enough_to_fit() {
    let sandbox = Sandbox::new();
    sandbox.record("only", &vowels(&VOWELS, 12, 17.0, 0));
    assert!(sandbox.succeeds("fit only.wav --landmarks 50").stdout.contains("1 speaker"));
}

#[test]
fn the_gain_of_a_lone_short_recording_hardly_matters() {
    let sandbox = Sandbox::new();
    let (samples, _) = vowels(&VOWELS[..4], 1, 16.0, 0);
    for (name, gain) in [("loud", 1.8), ("soft", 0.4)] {
        let scaled: Vec<f32> = samples.iter().map(|sample| sample * gain).collect();
        sandbox.write(&format!("lone/{name}.wav"), wav_bytes(&scaled, 16_000));
    }
    sandbox.succeeds("spectrogram lone --band telephone -o out");
    let [loud, soft] = ["out/loud.npy", "out/soft.npy"].map(|name| frames(&sandbox, name));
    assert!((&loud - soft).pow2().sum() < 0.01 * loud.pow2().sum());
}

#[test]
fn too_little_speech_silence_and_a_damaged_basis_are_refused() {
    let sandbox = corpus();
    sandbox.refuses("fit corpus/0", "needs at least 5 s");
    sandbox.write("silent/a/a.wav", wav_bytes(&vec![0.0; 160_000], 16_000));
    sandbox.refuses("fit silent", "0.0 s of speech");
    sandbox.refuses("fit corpus --smoothness 0", "--smoothness");
    sandbox.succeeds("spectrogram silent -o out");
    assert!(frames(&sandbox, "out/a/a.npy").iter().all(|value| value.is_finite()));

    sandbox.succeeds("fit corpus --method paper -o my.basis");
    let mut bytes = std::fs::read(sandbox.path("my.basis")).unwrap();
    *bytes.last_mut().unwrap() ^= 1;
    sandbox.write("my.basis", bytes);
    sandbox.refuses("evaluate corpus --basis my.basis", "damaged");
}

#[test]
fn evaluate_scores_every_kind_of_features_and_says_what_it_lacks() {
    let sandbox = corpus();
    sandbox.succeeds("evaluate corpus --dimensions 4,13");
    assert_eq!(sandbox.texts("isophone-evaluate/discrimination.csv", "features").len(), 14);
    assert!(score(&sandbox, "intrinsic", "phone_accuracy") > 0.5);
    assert!(sandbox.read("isophone-evaluate/discrimination.svg").contains("mfcc-vtln"));
    sandbox.refuses("evaluate corpus --speakers 0,1", "4 without");
    (0..4).for_each(|speaker| {
        std::fs::remove_file(sandbox.path(&format!("corpus/{speaker}/list.TextGrid"))).unwrap()
    });
    sandbox.refuses("evaluate corpus", "share a labelled word or phone");
}

#[test]
#[ignore = "needs ../shared"]
fn on_real_words_a_fitted_basis_beats_the_built_in_one_and_that_beats_mfccs() {
    let sandbox = Sandbox::new();
    sandbox.succeeds("fit $DATA/digits");
    sandbox.succeeds(
        "evaluate $DATA/digits --basis isophone-fit --dimensions 40 --features intrinsic,built-in,mfcc",
    );
    let [fitted, built_in, mfcc] =
        ["intrinsic", "built-in", "mfcc"].map(|name| score(&sandbox, name, "word_average_precision"));
    assert!(fitted > 1.35 * mfcc && fitted > built_in && built_in > mfcc, "{fitted} {built_in} {mfcc}");
}

#[test]
fn the_manifold_has_a_dimension_for_each_free_parameter() {
    let sandbox = Sandbox::new();
    for (flags, free, tolerance) in
        [("", 2.0, 0.2), ("--sections 2", 4.0, 0.5), ("--lengths 7:9,8 --areas 1,7", 1.0, 0.1)]
    {
        let printed = sandbox.succeeds(&format!("tube manifold --json {flags}")).stdout;
        let found: serde_json::Value = serde_json::from_str(&printed).unwrap();
        assert!((found["dimension"].as_f64().unwrap() - free).abs() < tolerance, "{found}");
        assert!(found["linear_span"].as_f64().unwrap() > 3.0 * free, "{found}");
    }
    assert!(sandbox.path("isophone-tube/manifold.png").exists());
    sandbox.refuses("tube manifold --lengths 9,8 --areas 1", "--areas lists 1");
    sandbox.refuses("tube manifold --lengths 0:9", "length");
}
