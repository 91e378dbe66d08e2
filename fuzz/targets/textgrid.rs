#![no_main]

use isophone_io::labels::{Contents, parse, textgrid_text};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(Contents::Timed(annotation)) = parse(bytes, "textgrid") else { return };
    let written = textgrid_text(&annotation);
    // Only the binary form can hold these, and reading text changes or refuses them.
    if written.contains(['\0', '\r']) {
        return;
    }
    let Ok(Contents::Timed(again)) = parse(written.as_bytes(), "textgrid") else {
        panic!("unreadable: {written}")
    };
    assert_eq!(textgrid_text(&again), written);
});
