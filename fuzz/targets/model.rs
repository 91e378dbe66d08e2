#![no_main]

use isophone_io::model::ModelFile;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(model) = ModelFile::from_bytes(bytes, "fuzzed", "basis", 1) else { return };
    assert!(
        model.tensor("w").is_ok_and(|tensor| tensor.iter().all(|value| value.is_finite()))
            || !model.contains("w")
    );
    ModelFile::from_bytes(&model.to_bytes(), "again", "basis", 1).unwrap();
});
