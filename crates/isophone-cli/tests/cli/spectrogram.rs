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

#[test]
fn formants_and_pitch_are_in_hertz_and_missing_in_silence() {
    let sandbox = Sandbox::new();
    let (samples, phones) = vowels(&["i", "a", "u"], 3, 17.5, 1);
    sandbox.record("speech", &([samples, vec![0.0; 3200]].concat(), phones));
    sandbox
        .succeeds("spectrogram speech.wav --kind formants --format csv --plot --figure-width 85 -o formants");
    sandbox.succeeds("spectrogram speech.wav --kind pitch --format csv -o pitch");
    let [f1, f2] = ["F1", "F2"].map(|column| sandbox.numbers("formants/speech.csv", column));
    let pitch = sandbox.numbers("pitch/speech.csv", "f0");
    assert_eq!((f1.len(), pitch.len()), (110, 110));
    assert!(f1[5] < 400.0 && f2[5] > 2000.0 && f1[15] > 600.0 && f2[15] < 1500.0, "{f1:?} {f2:?}");
    assert!((pitch[15] - 120.0).abs() < 15.0 && pitch[100].is_nan() && f1[100].is_nan());
    sandbox.refuses("spectrogram speech.wav --kind pitch --dimensions 3", "do not apply");

    assert!(sandbox.read("formants/speech.svg").contains("width='85.00mm'"));
    let [pdf, png] =
        ["pdf", "png"].map(|end| std::fs::read(sandbox.path(&format!("formants/speech.{end}"))).unwrap());
    assert!(String::from_utf8_lossy(&pdf).contains("/MediaBox [0 0 240.9"), "85 mm in points");
    assert_eq!(png[16..20], 2008u32.to_be_bytes(), "85 mm at 600 dots an inch");
}
