//! Pronouncing dictionaries: a word on each line, then its phones.
//!
//! CMUdict, Montreal Forced Aligner, Kaldi and HTK dictionaries are read as they are, and so is a table that a
//! spreadsheet saved.

mod layout;

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use crate::error::quoted;
use crate::{Error, ErrorKind, Result, table, text};

/// Lines of `word<tab>phones`, in order of word. It is searched in place, so a built-in one costs nothing to load.
#[derive(Clone, Debug, PartialEq)]
pub struct Dictionary(Cow<'static, str>);

/// The form in which a word is looked up: its [`written_form`] in lower case.
pub fn lookup_form(word: &str) -> String {
    written_form(&word.to_lowercase())
}

/// Composed, with straight apostrophes and plain hyphens. Entries that differ only in case, and have different
/// phones, are found under this form.
pub fn written_form(word: &str) -> String {
    let plain = |letter| match letter {
        '’' | '‘' | 'ʼ' | '`' | '´' | '′' => Some('\''),
        '‐' | '‑' => Some('-'),
        '\u{ad}' | '\u{200b}' | '\u{feff}' => None,
        other => Some(other),
    };
    text::canonical(&word.chars().filter_map(plain).collect::<String>())
}

impl Dictionary {
    /// Takes what [`Dictionary::as_sorted_text`] gave.
    pub fn from_sorted_text(text: impl Into<Cow<'static, str>>) -> Self {
        Self(text.into())
    }

    pub fn as_sorted_text(&self) -> &str {
        &self.0
    }

    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        Self::parse(&table::read_text(path.as_ref(), &layout::WORD_COLUMNS)?)
            .map_err(|error| error.in_file(path))
    }

    pub fn parse(text: &str) -> Result<Self> {
        let rows = layout::rows(text);
        // In SAMPA a bare digit is a phone, so "1" is a probability only in a file that has them.
        let has_probabilities =
            rows.iter().any(|row| row.fields.first().is_some_and(|field| is_fraction(field)))
                || rows.iter().all(|row| row.fields.first().is_some_and(|field| field == "1"));
        let mut entries = Vec::with_capacity(rows.len());
        for layout::Row { line: number, word, fields: rest } in rows.iter().filter(|row| !row.word.is_empty())
        {
            let is_extra = |field: &&str| {
                (has_probabilities && (is_fraction(field) || ["0", "1", "2"].contains(field)))
                    || (rest.len() > 1 && field.starts_with('[') && field.ends_with(']'))
            };
            let phones: Vec<&str> = rest
                .iter()
                .map(String::as_str)
                .skip_while(is_extra)
                .take_while(|&field| field != "#")
                .collect();
            let phones = text::canonical(&phones.join(" "));
            let phones =
                enclosed(&phones, '/', '/').or(enclosed(&phones, '[', ']')).unwrap_or(&phones).trim();
            if phones.is_empty() {
                let reason = format!(
                    "line {number} has {} but no phones; write a word, then its phones with spaces between them",
                    quoted(word)
                );
                return Err(Error::new(ErrorKind::Format, reason));
            }
            entries.push((written_form(without_variant_number(word)), phones.to_owned()));
        }
        if entries.is_empty() {
            return Err(Error::new(
                ErrorKind::Format,
                "has no entries; write a word on each line, then its phones",
            ));
        }
        let mut entries = keyed(entries);
        // Stable, since a word's first pronunciation is its usual one.
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        entries.dedup();
        Ok(Self(
            entries.iter().flat_map(|(word, phones)| [word, "\t", phones, "\n"]).collect::<String>().into(),
        ))
    }

    /// Every word with each of its pronunciations, whose phones have spaces between them.
    pub fn entries(&self) -> impl Iterator<Item = (&str, &str)> {
        entries(&self.0)
    }

    /// The pronunciations of a word in its [`lookup_form`].
    pub fn pronunciations<'a>(&'a self, word: &str) -> Vec<&'a str> {
        let bytes = self.0.as_bytes();
        let (mut low, mut high) = (0, bytes.len());
        while low < high {
            let middle = low.midpoint(high);
            let start = bytes[..middle].iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1);
            let line = self.0[start..].split_inclusive('\n').next().unwrap_or_default();
            if line.split('\t').next() < Some(word) {
                low = start + line.len();
            } else {
                high = start;
            }
        }
        entries(&self.0[low..]).take_while(|entry| entry.0 == word).map(|entry| entry.1).collect()
    }
}

/// Puts words in lower case, except where case tells two pronunciations apart. One of those is in lower case anyway.
fn keyed(entries: Vec<(String, String)>) -> Vec<(String, String)> {
    let mut entries: Vec<_> = entries.into_iter().map(|entry| (lookup_form(&entry.0), entry)).collect();
    entries.sort_by(|a, b| a.0.cmp(&b.0));
    let mut keyed = Vec::with_capacity(entries.len());
    for alike in entries.chunk_by(|a, b| a.0 == b.0) {
        let mut spellings: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
        for (_, (written, phones)) in alike {
            spellings.entry(written).or_default().insert(phones);
        }
        let case_matters = spellings.values().zip(spellings.values().skip(1)).any(|(a, b)| a != b);
        if case_matters {
            keyed.extend(alike.iter().map(|(_, entry)| entry.clone()));
        }
        if !(case_matters && spellings.contains_key(alike[0].0.as_str())) {
            keyed.extend(alike.iter().map(|(lower, (_, phones))| (lower.clone(), phones.clone())));
        }
    }
    keyed
}

fn entries(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.lines().filter_map(|line| line.split_once('\t'))
}

fn enclosed(text: &str, open: char, close: char) -> Option<&str> {
    text.strip_prefix(open)?.strip_suffix(close)
}

fn is_fraction(field: &str) -> bool {
    field.contains(['.', ',']) && field.replace(',', ".").parse::<f64>().is_ok()
}

fn without_variant_number(word: &str) -> &str {
    let numbered = word.strip_suffix(')').and_then(|rest| rest.rsplit_once('('));
    numbered
        .filter(|(stem, number)| !stem.is_empty() && number.parse::<u32>().is_ok())
        .map_or(word, |(stem, _)| stem)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_way_of_saving_gives_the_same_dictionary() {
        let clean = Dictionary::parse("read R IY1 D\nread R EH1 D\nit's IH1 T S\n").unwrap();
        assert_eq!(clean.as_sorted_text(), "it's\tIH1 T S\nread\tR IY1 D\nread\tR EH1 D\n");
        for saved in [
            ";;; notes\nREAD  R IY1 D\nREAD(2)  R EH1 D # past\n\nIT’S  IH1 T S",
            "read\t1\t0.1\t1.0\t1.0\tR IY1 D\nread\t0.5\t0.1\t1.0\t1.0\tR EH1 D\nit's\t0.99\tIH1 T S",
            "My words;;\n;;\nWord;Probability;Pronunciation\nread;1;R IY1 D\nread;0,5;R EH1 D\nit's;1;IH1 T S",
            "word,phones\n\"read\",\"R IY1 D\"\nread,R,EH1,D\n,\nit's, IH1 T S,,",
            "word,count,pronunciation\nread,12,R IY1 D\nread,1,R EH1 D\nit's,1,IH1 T S",
            "My words\nread R IY1 D\nread R EH1 D\nit's IH1 T S",
            "Dictionary\nSpring term 2024\n\nread\tR IY1 D\nread\tR EH1 D\tpast\nit's\tIH1 T S",
            "read,R IY1 D,checked\nread,R EH1 D,\"past, too\"\nit's,IH1 T S",
            "notes,Phones,word,by\nchecked,R IY1 D,read,me\n,R EH1 D,read\n\"a, b\",IH1 T S,it's,",
            "word phones\nread R IY1 D\nread R EH1 D\nit's IH1 T S",
            "read [read] R IY1 D\nread\t/R EH1 D/\n\"it's\"\t\"IH1 T S\"",
        ] {
            assert_eq!(Dictionary::parse(saved).unwrap(), clean, "{saved}");
        }
    }

    #[test]
    fn case_is_kept_only_where_it_tells_words_apart() {
        let dictionary = Dictionary::parse("Sar S a\nsar s a\nTi t i\nti t i\nKO k o\nKo K o\n").unwrap();
        let words: Vec<&str> = dictionary.entries().map(|(word, _)| word).collect();
        assert_eq!(words, ["KO", "Ko", "Sar", "ko", "ko", "sar", "ti"]);
    }

    #[test]
    fn lookup_finds_every_word_and_no_other() {
        let words: Vec<String> = (0..200).map(|number| format!("é{}", number * 7)).collect();
        let text: String = words.iter().map(|word| format!("{word} 2 {word}\n{word} b\n")).collect();
        let dictionary = Dictionary::parse(&text).unwrap();
        for word in &words {
            assert_eq!(dictionary.pronunciations(word), [format!("2 {word}").as_str(), "b"]);
        }
        assert!(["", "é", "é1", "ü"].iter().all(|word| dictionary.pronunciations(word).is_empty()));
    }

    #[test]
    fn a_word_without_phones_is_named_with_its_line() {
        let message = Dictionary::parse("cat K AE1 T\n\ndog\n").unwrap_err().to_string();
        assert!(message.contains("line 3") && message.contains("dog"), "{message}");
    }
}
