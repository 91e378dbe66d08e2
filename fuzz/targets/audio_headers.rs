#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    static QUIET: std::sync::Once = std::sync::Once::new();
    // The fuzzer aborts on any panic, even one in a third-party decoder that the reader catches.
    QUIET.call_once(|| std::panic::set_hook(Box::new(|panic| assert_third_party(panic.location()))));
    if let Ok((samples, _)) = isophone_io::audio::decode_bytes(bytes.to_vec()) {
        assert!(samples.iter().all(|sample| sample.is_finite()));
    }
});

fn assert_third_party(location: Option<&std::panic::Location>) {
    if !location.is_some_and(|location| location.file().contains("symphonia")) {
        eprintln!("panic at {location:?}");
        std::process::abort();
    }
}
