#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(sheet) = isophone_io::table::parse(text, &["speaker"]) else { return };
    for column in 0..sheet.headers().len() {
        assert!((0..sheet.rows()).all(|row| sheet.text(row, column).len() <= 3 * text.len()));
        assert!(sheet.numbers(column).unwrap_or_default().iter().all(|number| !number.is_infinite()));
    }
});
