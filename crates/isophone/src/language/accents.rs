//! What native speakers of English do to its sounds, and what learners do.

use crate::language::ipa::english_distance;
use crate::language::stress::{is_arpabet_vowel, split_stress};

/// A sound, then those that learners of many first languages say for it.
const LEARNERS_CONFUSIONS: [&str; 39] = [
    "TH S T F",
    "DH D Z V",
    "V W B F",
    "W V",
    "F P HH V",
    "P B F",
    "B P V",
    "T D TH",
    "D T DH",
    "K G",
    "G K",
    "S SH TH Z",
    "Z S JH DH",
    "SH S CH",
    "ZH SH JH Z",
    "CH SH JH T",
    "JH CH ZH Y Z",
    "L R N W",
    "R L W",
    "N L NG M",
    "M N",
    "NG N",
    "HH K F",
    "Y JH",
    "IY IH",
    "IH IY EH",
    "EH AE EY IH",
    "AE EH AA AH",
    "EY EH IY AY",
    "AH AA AO AE",
    "AA OW AH AE",
    "AO OW",
    "OW AO AA UW",
    "UH UW",
    "UW UH OW",
    "ER AO EH",
    "AY EY AE AA",
    "AW AO AA OW",
    "OY AO",
];
/// Vowels that one or another native accent says where the dictionary has the first, and before these sounds only.
const NATIVE_VOWELS: [(&str, &str); 13] = [
    ("AA AO", ""),
    ("AO AA", ""),
    ("UW IH IY EY", ""),
    ("EY AY", ""),
    ("IY EY", ""),
    ("OW AY EH", ""),
    ("AE AA AY", "F TH S N"),
    ("AE EH EY", "N M NG R"),
    ("EH IH", "N M"),
    ("EH EY AE IH ER", "R"),
    ("IH IY", "R NG"),
    ("IY IH", "R L"),
    ("AO OW UH ER", "R L"),
];
const WEAK_VOWELS: &str = "AH IH ER UH";
const VOICED_CONSONANTS: &str = "B D G V DH Z ZH JH M N NG L R W Y";

/// A function word's pronunciation without the consonant that running speech drops, if it has one.
pub(crate) fn weak_form(word: &str, labels: &[String]) -> Option<Vec<String>> {
    match labels {
        [first, rest @ ..] if first == "HH" && is_in("he her him his had has have", word) => {
            Some(rest.to_vec())
        }
        [rest @ .., last] if last == "D" && word == "and" => Some(rest.to_vec()),
        _ => None,
    }
}

/// A sound in its word and sentence. Labels have no stress, and those of pauses are empty.
#[derive(Clone, Copy)]
pub(crate) struct Setting<'a> {
    pub before: &'a str,
    pub phone: &'a str,
    pub after: &'a str,
    pub is_word_final: bool,
    /// Whether it is in a function word, and whether it is a vowel without stress.
    pub is_in_weak_word: bool,
    pub is_unstressed: bool,
}

/// How much a change is to be expected of a learner.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Change {
    /// Natives do it too, so it is no error.
    Native,
    Typical,
    /// Any other, with how unlike the two sounds are.
    Other(f32),
}

fn is_in(list: &str, phone: &str) -> bool {
    list.split(' ').any(|listed| listed == phone)
}

fn lists(row: &str, phone: &str, heard: &str) -> bool {
    row.split_once(' ').is_some_and(|(first, rest)| first == phone && is_in(rest, heard))
}

impl Setting<'_> {
    pub fn substitution(&self, heard: &str) -> Change {
        let is_native = if is_arpabet_vowel(self.phone) {
            self.is_native_vowel(heard)
        } else {
            self.is_native_consonant(heard)
        };
        if is_native {
            Change::Native
        } else if self.is_word_final && matches!((self.phone, heard), ("G", "K") | ("B", "P")) {
            // Natives half devoice these, so only a clear case counts.
            Change::Other(0.0)
        } else if LEARNERS_CONFUSIONS.iter().any(|row| lists(row, self.phone, heard)) {
            Change::Typical
        } else {
            Change::Other(english_distance(self.phone, split_stress(heard).0))
        }
    }

    fn is_native_vowel(&self, heard: &str) -> bool {
        let is_before = |sounds: &str| sounds.is_empty() || is_in(sounds, self.after);
        ((self.is_unstressed || self.is_in_weak_word) && is_in(WEAK_VOWELS, heard))
            || (self.is_unstressed && is_in(WEAK_VOWELS, self.phone) && is_in("IY EH UW", heard))
            || (self.phone == "ER" && is_in("AH UH R", heard))
            || NATIVE_VOWELS.iter().any(|(row, sounds)| lists(row, self.phone, heard) && is_before(sounds))
    }

    fn is_native_consonant(&self, heard: &str) -> bool {
        let (before, after) = (self.before, self.after);
        let is_flap = (is_arpabet_vowel(before) || is_in("R N", before)) && is_arpabet_vowel(after);
        let ends_syllable = !is_arpabet_vowel(after);
        match (self.phone, heard) {
            ("T", "D" | "R" | "DH") | ("D", "T" | "R")
                if is_flap && (self.phone == "T" || !self.is_word_final) =>
            {
                true
            }
            ("T", "CH") | ("D", "JH") => is_in("R Y UW", after),
            ("S", "SH") | ("Z", "ZH") => is_in("Y SH", after),
            ("T", "D" | "K" | "P") | ("D", "G" | "B") if ends_syllable => true,
            ("P", "B") | ("T", "D") | ("K", "G") | ("B", "P") | ("D", "T") | ("G", "K") if before == "S" => {
                true
            }
            ("Z", "S") => self.is_word_final || ends_syllable,
            ("D" | "T", "DH" | "TH") => is_in("DH TH", after),
            ("V", "B") | ("D", "M" | "N") => self.is_in_weak_word && self.is_word_final,
            ("V", "F") | ("D", "T") => self.is_in_weak_word && !is_in(VOICED_CONSONANTS, after),
            ("TH", "DH") | ("DH", "TH") => self.is_in_weak_word,
            ("DH", "N") => before == "N",
            ("N", "M") => is_in("P B M W", after),
            ("N", "NG") => is_in("K G", after),
            ("NG", "N") => before == "IH" && self.is_word_final,
            ("L", "OW" | "W" | "UH" | "AO" | "UW") | ("R", "ER" | "AH") => {
                ends_syllable || self.is_word_final
            }
            _ => false,
        }
    }

    /// Whether natives leave the sound out, or say it too lightly to be heard.
    pub fn may_be_omitted(&self) -> bool {
        let (before, after) = (self.before, self.after);
        let ends_syllable = self.is_word_final || !is_arpabet_vowel(after);
        self.phone == before
            || self.phone == after
            || self.is_in_weak_word
            || self.is_unstressed
            || match self.phone {
                "T" | "D" => ends_syllable || before == "N",
                "R" | "L" => ends_syllable && is_arpabet_vowel(before),
                "P" | "K" | "B" | "G" | "TH" => is_in("P T K B D G M S", after),
                "Y" | "HH" => is_in("UW UH AH W", after),
                "S" | "Z" => is_in("S Z SH", after),
                _ => false,
            }
    }

    /// Whether a vowel after the sound would be one that the word does not have.
    pub fn can_take_a_vowel(&self) -> bool {
        !is_arpabet_vowel(self.phone)
            && !is_arpabet_vowel(self.after)
            && !is_in("R L W Y", self.phone)
            && !is_in("R L W Y", self.after)
    }
}
