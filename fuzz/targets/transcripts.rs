#![no_main]

use isophone_io::labels::{Contents, parse};
use isophone_io::transcripts::markup::{Span, spans};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for extension in ["txt", "srt", "sbv", "cha", "json", "csv", "docx"] {
        let Ok(Contents::Turns(turns)) = parse(bytes, extension) else { continue };
        assert!(turns.iter().all(|turn| !turn.text.is_empty()));
        assert!(turns.iter().flat_map(|turn| [turn.start, turn.end]).flatten().all(f64::is_finite));
    }
    let text = String::from_utf8_lossy(bytes);
    let written = spans(&text).into_iter().map(|span| match span {
        Span::Plain(written) | Span::Marked { written, .. } | Span::Phones(written) => written,
    });
    let letters = |text: &str| text.matches(char::is_alphanumeric).count();
    assert_eq!(written.map(letters).sum::<usize>(), letters(&text));
});
