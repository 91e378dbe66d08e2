//! Bases and models that released versions wrote keep opening, and give what they gave then.

use crate::support::Sandbox;

fn with_stored_files() -> Sandbox {
    let sandbox = Sandbox::new();
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/stored")).unwrap().flatten() {
        sandbox.write(&entry.file_name().to_string_lossy(), std::fs::read(entry.path()).unwrap());
    }
    sandbox
}

#[track_caller]
fn assert_near(found: &[f64], expected: &[f64], tolerance: f64) {
    let is_near = |(found, expected): (&f64, &f64)| (found - expected).abs() <= tolerance;
    assert!(found.len() == expected.len() && found.iter().zip(expected).all(is_near), "{found:?}");
}

#[test]
fn a_basis_of_format_1_gives_the_same_features() {
    let sandbox = with_stored_files();
    sandbox.succeeds("spectrogram english.flac --basis basis-1.basis --format csv -o out");
    let frame = |row: usize| -> Vec<f64> {
        (1..=6).map(|number| sandbox.numbers("out/english.csv", &format!("component{number}"))[row]).collect()
    };
    assert_near(&frame(40), &[-0.5664, -0.5793, -0.4755, -0.8974, 0.7010, 0.3140], 2e-3);
    assert_near(&frame(100), &[1.7892, 0.5053, -1.7006, -0.1565, -0.0638, -0.6196], 2e-3);
}

#[test]
fn a_model_of_format_1_aligns_with_its_dictionary_and_guesses_unknown_words() {
    let sandbox = with_stored_files();
    sandbox.write("welsh.txt", "diolch yn fawr am y bwyda");
    sandbox.succeeds("align welsh.flac --model welsh-1.model -o out");
    let tiers = isophone_io::labels::read(sandbox.path("out/welsh.TextGrid")).unwrap().tiers;
    let spoken = |tier: usize| tiers[tier].intervals.iter().filter(|interval| !interval.label.is_empty());
    assert_near(
        &spoken(0).map(|word| word.start).collect::<Vec<_>>(),
        &[0.0, 0.5, 0.6, 1.02, 1.22, 1.33],
        0.031,
    );
    assert_eq!(spoken(1).take(5).map(|phone| &phone.label).collect::<Vec<_>>(), ["d", "j", "ɔ", "l", "x"]);
    assert_eq!(sandbox.texts("out/unknown_words.csv", "pronunciation"), ["b uɨ ø d ɑː"]);
}

#[test]
fn a_scorer_of_format_1_gives_the_same_scores() {
    let sandbox = with_stored_files();
    sandbox.write("english.txt", "We visited a quiet village");
    sandbox.succeeds("assess english.flac --model scorer-1.model -o out");
    let score = |name| sandbox.numbers("out/utterance_scores.csv", name)[0];
    assert_near(&["accuracy", "fluency", "prosodic", "total"].map(score), &[9.612, 9.689, 9.57, 9.483], 0.05);
    assert_near(&sandbox.numbers("out/word_scores.csv", "score"), &[9.897, 9.944, 9.864, 9.941, 9.93], 0.05);
    assert_near(&sandbox.numbers("out/word_scores.csv", "start"), &[0.0, 0.18, 0.77, 0.84, 1.35], 0.031);
}
