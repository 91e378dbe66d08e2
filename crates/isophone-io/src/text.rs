//! The one place where bytes become text.

use std::path::Path;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::Encoding;
use unicode_normalization::UnicodeNormalization;

use crate::{Error, ErrorKind, Result};

/// Reads a text file in whatever encoding it was saved. Every line end becomes `\n`.
pub fn read(path: impl AsRef<Path>) -> Result<String> {
    let path = path.as_ref();
    let bytes = std::fs::read(path).map_err(|cause| Error::reading(path, &cause))?;
    decode(&bytes).map_err(|error| error.in_file(path))
}

/// As [`read`], for bytes already in memory.
pub fn decode(bytes: &[u8]) -> Result<String> {
    decode_as(bytes, None)
}

/// `legacy` is what the file's format prescribes for text that is not Unicode. Without it, that is detected.
pub(crate) fn decode_as(bytes: &[u8], legacy: Option<&'static Encoding>) -> Result<String> {
    let encoding = if str::from_utf8(bytes).is_ok() {
        encoding_rs::UTF_8
    } else {
        legacy.unwrap_or_else(|| detect(bytes))
    };
    // A byte-order mark overrides the encoding, and is removed.
    let (text, ..) = encoding.decode(bytes);
    if text.contains('\0') {
        return Err(Error::new(ErrorKind::Format, "is not plain text; save it as UTF-8 text or CSV"));
    }
    Ok(if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text.into_owned() })
}

fn detect(bytes: &[u8]) -> &'static Encoding {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(bytes, true);
    detector.guess(None, Utf8Detection::Deny)
}

/// One spelling for names and labels that look the same: trimmed and composed (NFC).
pub fn canonical(text: &str) -> String {
    let text = text.trim();
    if text.is_ascii() { text.to_owned() } else { text.nfc().collect() }
}

/// What is left of a name without the ways in which typing it varies: case, width and a closing stop.
pub fn however_typed(name: &str) -> String {
    name.nfkc().collect::<String>().to_lowercase().trim_end_matches(['.', ',', ' ']).to_owned()
}
