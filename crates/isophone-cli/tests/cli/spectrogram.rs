use isophone_io::arrays::read_npy;

use crate::support::{Sandbox, vowels};

#[test]
fn each_kind_has_its_width_and_a_frame_every_ten_milliseconds() {
    let sandbox = Sandbox::new();
    sandbox.record("corpus/ann/take.1", &vowels(&["i", "a", "u"], 2, 15.0, 1));
    for (kind, width) in [("fourier", 257), ("mel", 40), ("mfcc", 13), ("mfcc --dimensions 20", 20)] {
        sandbox.succeeds(&format!("spectrogram corpus --kind {kind} -o out"));
        assert_eq!(read_npy(sandbox.path("out/ann/take.1.npy")).unwrap().dim(), (60, width));
    }
}

#[test]
fn csv_holds_the_same_numbers_and_plots_are_drawn() {
    let sandbox = Sandbox::new();
    sandbox.record("speech", &vowels(&["i", "a"], 1, 17.0, 1));
    sandbox.succeeds("spectrogram speech.wav --kind mfcc -o mfcc");
    // A folder that shares its name with a setting is still an output.
    sandbox.succeeds("spectrogram speech.wav --kind mfcc -o mfcc");
    sandbox.succeeds("spectrogram speech.wav --kind mfcc --format csv --plot -o text");
    let from_csv: Vec<f32> =
        sandbox.numbers("text/speech.csv", "c3").into_iter().map(|value| value as f32).collect();
    assert_eq!(read_npy(sandbox.path("mfcc/speech.npy")).unwrap().column(3).to_vec(), from_csv);
    assert!(sandbox.read("text/speech.svg").contains("Frequency (kHz)"));
    assert!(std::fs::read(sandbox.path("text/speech.png")).unwrap().starts_with(b"\x89PNG"));
}
