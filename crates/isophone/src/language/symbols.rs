//! Vowel and tone labels in IPA symbols.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::phones::{Alphabet, Class};

const ARPABET: [(&str, &str); 21] = [
    ("AA", "ɑ"),
    ("AE", "æ"),
    ("AH", "ʌ"),
    ("AO", "ɔ"),
    ("AW", "aʊ"),
    ("AX", "ə"),
    ("AX-H", "ə̥"),
    ("AXR", "ɚ"),
    ("AY", "aɪ"),
    ("EH", "ɛ"),
    ("ER", "ɝ"),
    ("EY", "eɪ"),
    ("IH", "ɪ"),
    ("IX", "ɨ"),
    ("IY", "i"),
    ("OH", "ɒ"),
    ("OW", "oʊ"),
    ("OY", "ɔɪ"),
    ("UH", "ʊ"),
    ("UW", "u"),
    ("UX", "ʉ"),
];
/// SAMPA's signs, and under each its IPA.
const SAMPA: [&str; 2] = ["1}MIYU2@87E93VO{6&AQ:~`", "ɨʉɯɪʏʊøəɵɤɛœɜʌɔæɐɶɑɒː\u{303}˞"];
const DIPHTHONG_ENDS: &str = "jwɥ";

/// A vowel's label in IPA. Any other label stays as it is.
pub(crate) fn vowel_in_ipa(alphabet: Alphabet, label: &str) -> String {
    let phone = alphabet.read(label);
    let stress = ["", "ˈ", "ˌ"][usize::from(phone.stress.unwrap_or(0))];
    match (alphabet, phone.class) {
        (Alphabet::Arpabet, Class::Vowel) => {
            let listed = ARPABET.iter().find(|(name, _)| name.eq_ignore_ascii_case(&phone.quality));
            match (listed.map_or(label, |(_, symbol)| symbol), phone.stress) {
                ("ʌ", Some(0)) => "ə".to_owned(),
                ("ɝ", Some(0)) => "ɚ".to_owned(),
                (symbol, _) => format!("{stress}{symbol}"),
            }
        }
        (Alphabet::Sampa, Class::Vowel) if !label.contains(['\\', '_']) => {
            let symbol = |sign| {
                SAMPA[0].chars().zip(SAMPA[1].chars()).find(|pair| pair.0 == sign).map_or(sign, |pair| pair.1)
            };
            stress.chars().chain(label.trim_start_matches(['"', '%']).chars().map(symbol)).collect()
        }
        _ => label.to_owned(),
    }
}

/// Whether an IPA label has two different vowels, or a vowel and a glide.
pub(crate) fn is_diphthong(ipa: &str) -> bool {
    let phone = Alphabet::Ipa.read(ipa);
    let is_part = |letter: &char| {
        DIPHTHONG_ENDS.contains(*letter)
            || Alphabet::Ipa.class(letter.encode_utf8(&mut [0; 4])) == Class::Vowel
    };
    let parts: Vec<char> = phone.quality.chars().filter(is_part).collect();
    phone.class == Class::Vowel && parts.first() != parts.last()
}

/// A tone mark as it can stand alone: an accent needs a letter under it.
pub(crate) fn tone_name(tone: &str) -> String {
    match tone.chars().next() {
        None => "unmarked".to_owned(),
        Some(mark) if is_combining_mark(mark) => format!("a{tone}").nfc().collect(),
        Some(_) => tone.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn vowels_of_any_alphabet_have_their_symbols() {
        let in_ipa = |alphabet, labels: &str| {
            labels.split(' ').map(|label| vowel_in_ipa(alphabet, label)).collect::<Vec<_>>().join(" ")
        };
        assert_eq!(in_ipa(Alphabet::Arpabet, "AH AH0 ow IY1 KIT"), "ʌ ə oʊ ˈi KIT");
        assert_eq!(in_ipa(Alphabet::Sampa, "{ @U i: \"A:"), "æ əʊ iː ˈɑː");
        assert_eq!(
            ["aɪ", "ej", "aa", "aː", "á", "KIT"].map(is_diphthong),
            [true, true, false, false, false, false]
        );
    }
}
