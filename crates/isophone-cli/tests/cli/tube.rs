use crate::support::Sandbox;

#[test]
fn formants_of_an_ideal_tube_are_odd_multiples_of_the_first() {
    let printed =
        Sandbox::new().succeeds("tube formants --lengths 17.7 --areas 4 --no-radiation --json").stdout;
    let result: serde_json::Value = serde_json::from_str(&printed).unwrap();
    assert_eq!(result["formants"], serde_json::json!([500.0, 1500.0, 2500.0, 3500.0, 4500.0]));
}

#[test]
fn say_writes_the_asked_length_and_spares_an_existing_recording() {
    let sandbox = Sandbox::new();
    sandbox.succeeds("tube say --preset ae --length 13 --pitch 260 --seconds 0.25 -o child.wav");
    let source = isophone_io::audio::AudioSource::new(sandbox.path("child.wav"));
    assert_eq!(isophone_io::audio::read_all(&source).unwrap().0.len(), 4000);
    sandbox.succeeds("tube say --preset i -o child.wav");
    sandbox.write("interview.wav", isophone_io::audio::wav_bytes(&[0.1; 100], 16_000));
    sandbox.refuses("tube say --preset i -o interview.wav", "exists");
}

#[test]
fn a_tract_that_cannot_be_is_refused_with_the_rule() {
    let sandbox = Sandbox::new();
    sandbox.refuses("tube formants --lengths 9,8 --areas 1", "one area for each length");
    sandbox.refuses("tube formants --lengths 9 --areas -1", "area is -1");
    sandbox.refuses("tube say --preset x", "no preset 'x'");
}
