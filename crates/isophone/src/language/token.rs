//! What the stages that read a transcript hand to each other.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Token {
    /// As a dictionary would list it.
    Word(String),
    /// A word with its phones: from braces, or from the names of its letters.
    Fixed(String, String),
    /// A sound with unknown phones, such as `[laughter]`.
    Noise(String),
}

/// A piece of a transcript, and the ways in which it may have been said.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Choice {
    pub written: String,
    /// At least one, the usual one first. An empty one means that nothing was said.
    pub readings: Vec<Vec<Token>>,
}

impl Choice {
    /// Each reading makes the search larger.
    pub const MOST_READINGS: usize = 12;

    pub fn new(written: &str, all: impl IntoIterator<Item = Vec<Token>>) -> Self {
        let mut readings = Vec::new();
        for reading in all {
            if !readings.contains(&reading) && readings.len() < Self::MOST_READINGS {
                readings.push(reading);
            }
        }
        Self { written: written.to_owned(), readings }
    }

    pub fn word(word: &str) -> Self {
        Self { written: word.to_owned(), readings: vec![vec![Token::Word(word.to_owned())]] }
    }
}

/// What reading a transcript needs to know of the dictionaries.
pub(crate) trait Vocabulary {
    fn is_english(&self) -> bool;

    /// Whether any entries are a user's, which may have capitals or spaces in them.
    fn has_own_entries(&self) -> bool;

    /// Whether a word is in the dictionary that a user added to the model's.
    fn is_own_entry(&self, word: &str) -> bool;

    /// A word's first pronunciation.
    fn usual(&self, word: &str) -> Option<&str>;

    fn knows(&self, word: &str) -> bool {
        self.usual(word).is_some()
    }
}

pub(crate) fn is_letter(letter: char) -> bool {
    letter.is_alphanumeric() || is_combining_mark(letter)
}

/// Without the punctuation around it.
pub(crate) fn bare(chunk: &str) -> &str {
    chunk.trim_matches(|letter| !is_letter(letter))
}

pub(crate) fn without_accents(word: &str) -> String {
    word.nfd().filter(|&letter| !is_combining_mark(letter)).nfc().collect()
}

/// `list` has spaces between its words.
pub(crate) fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|known| known.eq_ignore_ascii_case(word))
}
