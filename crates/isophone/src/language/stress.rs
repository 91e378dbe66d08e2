//! ARPAbet's stress digits.

const VOWELS: [&str; 19] = [
    "AA", "AE", "AH", "AO", "AW", "AX", "AXR", "AY", "EH", "ER", "EY", "IH", "IX", "IY", "OW", "OY", "UH",
    "UW", "UX",
];

/// `AH0` gives `AH` and 0. Digits in other label sets, such as tones, are part of the phone.
pub(crate) fn split_stress(label: &str) -> (&str, Option<u8>) {
    match label.strip_suffix(['0', '1', '2']) {
        Some(vowel) if is_arpabet_vowel(vowel) => (vowel, Some(label.as_bytes()[vowel.len()] - b'0')),
        _ => (label, None),
    }
}

pub(crate) fn is_arpabet_vowel(label: &str) -> bool {
    VOWELS.contains(&label)
}
