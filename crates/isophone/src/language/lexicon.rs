//! From a transcript's words to their phones: by braces, by dictionary, or by a guess from the spelling.

use std::collections::BTreeSet;

use isophone_core::acoustic::{G2p, Phone};
use isophone_io::labels::is_silence;
use isophone_io::pronouncing::Dictionary;
use isophone_io::{listed_up_to, quoted};
use rayon::prelude::*;
use unicode_normalization::char::is_combining_mark;

pub(crate) use crate::language::english::english_dictionary;
use crate::language::shortened::plural_ending;
use crate::language::stress::{is_arpabet_vowel, split_stress};
use crate::language::token::{Choice, Token, Vocabulary, without_accents};
use crate::language::{english, ipa, parts, text};

/// Where a model gets its pronunciations.
#[derive(Clone, Debug)]
pub(crate) enum Source {
    English(Dictionary),
    Dictionary(Dictionary),
    /// Each letter is a phone.
    Spelling,
}

/// A grapheme-to-phoneme model, and the labels that its phone numbers stand for.
#[derive(Clone, Debug)]
pub(crate) struct Guesser {
    pub g2p: G2p,
    pub labels: Vec<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct Lexicon {
    /// The model's phones, in rising order. ARPAbet's stresses share one.
    pub phones: Vec<String>,
    pub source: Source,
    pub guesser: Option<Guesser>,
    /// The user's own entries, which replace the source's for the same word.
    pub additions: Option<Dictionary>,
}

/// A word of a transcript.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Word {
    pub label: String,
    /// At least one, the usual one first. One with no phones stands for any sound.
    pub pronunciations: Vec<Vec<String>>,
    /// Whether no dictionary had the word.
    pub unknown: bool,
    /// Whether the transcript gave its phones.
    pub is_fixed: bool,
}

/// A piece of a transcript, and the ways in which it may have been said. The audio chooses among them.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Phrase {
    pub written: String,
    /// At least one, the usual one first. An empty one means that this is markup, and nothing was said.
    pub readings: Vec<Vec<Word>>,
}

impl Word {
    /// Keeps the pronunciations that have the usual one's vowels. Outside ARPAbet, that is the usual one alone.
    pub fn keep_usual_vowels(&mut self) {
        let vowels = |phones: &[String]| -> Vec<String> {
            phones.iter().filter(|label| is_arpabet_vowel(split_stress(label).0)).cloned().collect()
        };
        let usual = vowels(&self.pronunciations[0]);
        self.pronunciations.retain(|phones| vowels(phones) == usual);
        if usual.is_empty() {
            self.pronunciations.truncate(1);
        }
    }
}

/// The labels in a pronunciation. `spn` and the like are not phones.
pub(crate) fn labels_of(pronunciation: &str) -> impl Iterator<Item = &str> {
    pronunciation.split_whitespace().filter(|label| !is_silence(label))
}

/// The phones of a word in a model that was trained on spelling.
pub(crate) fn letters_of(word: &str) -> Vec<String> {
    word.chars()
        .filter(|&letter| letter.is_alphabetic() || is_combining_mark(letter))
        .map(String::from)
        .collect()
}

impl Vocabulary for Lexicon {
    fn is_english(&self) -> bool {
        Lexicon::is_english(self)
    }

    fn has_own_entries(&self) -> bool {
        self.additions.is_some() || matches!(self.source, Source::Dictionary(_))
    }

    fn is_own_entry(&self, word: &str) -> bool {
        self.additions.as_ref().is_some_and(|additions| !additions.pronunciations(word).is_empty())
    }

    fn usual(&self, word: &str) -> Option<&str> {
        self.listed(word).first().copied()
    }
}

impl Lexicon {
    pub fn is_english(&self) -> bool {
        matches!(self.source, Source::English(_))
    }

    pub fn dictionary(&self) -> Option<&Dictionary> {
        match &self.source {
            Source::English(dictionary) | Source::Dictionary(dictionary) => Some(dictionary),
            Source::Spelling => None,
        }
    }

    fn listed(&self, word: &str) -> Vec<&str> {
        let dictionaries = self.additions.iter().chain(self.dictionary());
        dictionaries
            .map(|dictionary| dictionary.pronunciations(word))
            .find(|found| !found.is_empty())
            .unwrap_or_default()
    }

    /// The number of the model's phone for a label.
    pub fn phone(&self, label: &str) -> Option<Phone> {
        self.phones
            .binary_search_by(|phone| phone.as_str().cmp(split_stress(label).0))
            .ok()
            .map(|index| index as Phone)
    }

    /// The label as the model spells it. Letter case is put right only where the model has no such phone.
    fn respelt(&self, label: &str) -> Option<String> {
        let forms = [str::to_owned, str::to_uppercase, str::to_lowercase];
        forms.iter().map(|form| form(label)).find(|label| self.phone(label).is_some())
    }

    /// The labels of a pronunciation that a user wrote, or the reason why the model cannot use it.
    pub fn checked(&self, word: &str, pronunciation: &str) -> Result<Vec<String>, String> {
        let unknown = |label: &str| {
            let phones = self.phones.iter().take(60).map(String::as_str).collect::<Vec<_>>().join(" ");
            format!(
                "{} has the phone {}, which the model lacks; use its phones with spaces between them ({phones}), or make a model with `isophone train`",
                quoted(word),
                quoted(label)
            )
        };
        let own = || {
            labels_of(pronunciation).map(|label| self.respelt(label).ok_or_else(|| unknown(label))).collect()
        };
        self.in_ipa(pronunciation).map_or_else(own, Ok)
    }

    /// The phones of a pronunciation, if it is in the IPA and the model can hear them. A model of English hears any.
    pub fn in_ipa(&self, pronunciation: &str) -> Option<Vec<String>> {
        let labels: Vec<&str> = labels_of(pronunciation).collect();
        if !self.is_english() {
            let has_all = |labels: &Vec<String>| labels.iter().all(|label| self.phone(label).is_some());
            return labels
                .iter()
                .any(|label| self.phone(label).is_none())
                .then(|| ipa::phones_of(&labels))?
                .filter(has_all);
        }
        let is_arpabet = || {
            labels.iter().all(|label| self.respelt(label).is_some())
                && labels.iter().any(|label| is_arpabet_vowel(split_stress(&label.to_uppercase()).0))
        };
        let is_capital = pronunciation.starts_with(|letter: char| letter.is_ascii_uppercase());
        (!is_capital && !is_arpabet()).then(|| ipa::phones_of(&labels))?
    }

    /// The pieces of a transcript, or the reason why it cannot be read.
    pub fn phrases(&self, text: &str) -> Result<Vec<Phrase>, String> {
        // Gathered first, so that the error is the first word's at any thread count.
        let choices = text::choices(text, self)?.into_par_iter().with_min_len(1000);
        choices.map(|choice| self.phrase(choice)).collect::<Vec<_>>().into_iter().collect()
    }

    /// The words of a transcript, each piece in its usual reading.
    pub fn words(&self, text: &str) -> Result<Vec<Word>, String> {
        Ok(self.phrases(text)?.into_iter().flat_map(|mut phrase| phrase.readings.swap_remove(0)).collect())
    }

    /// As [`Self::words`], before they have phones.
    pub fn tokens(&self, text: &str) -> Result<Vec<Token>, String> {
        Ok(text::choices(text, self)?
            .into_iter()
            .flat_map(|mut choice| choice.readings.swap_remove(0))
            .collect())
    }

    /// Leaves out readings with phones that the model lacks, unless that is all of them.
    fn phrase(&self, Choice { written, readings }: Choice) -> Result<Phrase, String> {
        let word = |token| {
            Ok(match token {
                Token::Word(label) => self.word(label),
                Token::Fixed(label, phones) => Word {
                    pronunciations: vec![self.checked(&label, &phones)?],
                    label,
                    unknown: false,
                    is_fixed: true,
                },
                Token::Noise(label) => {
                    Word { label, pronunciations: vec![Vec::new()], unknown: false, is_fixed: false }
                }
            })
        };
        let mut readings: Vec<Result<Vec<Word>, String>> =
            readings.into_iter().map(|tokens| tokens.into_iter().map(word).collect()).collect();
        if readings.iter().flatten().any(|words| !words.is_empty()) {
            readings.retain(Result::is_ok);
        }
        Ok(Phrase { written, readings: readings.into_iter().collect::<Result<_, _>>()? })
    }

    fn usable(&self, word: &str) -> Vec<Vec<String>> {
        let own = |pronunciation| labels_of(pronunciation).map(|label| self.respelt(label)).collect();
        let usable = |pronunciation| self.in_ipa(pronunciation).or_else(|| own(pronunciation));
        self.listed(word).into_iter().filter_map(usable).collect()
    }

    fn word(&self, label: String) -> Word {
        let mut pronunciations = self.usable(&label);
        if pronunciations.is_empty() && self.is_english() {
            pronunciations = self.usable(&without_accents(&label));
        }
        let mut unknown = pronunciations.is_empty();
        if unknown {
            let guess = self.guess(&label);
            unknown =
                self.dictionary().is_some() || guess.len() != letters_of(&label).len() || guess.is_empty();
            pronunciations.extend(self.compound(&label).filter(|compound| *compound != guess));
            if pronunciations.is_empty() || !guess.is_empty() {
                pronunciations.push(guess);
            }
        }
        Word { label, pronunciations, unknown, is_fixed: false }
    }

    /// The phones of a word that the dictionary has in two parts.
    fn compound(&self, word: &str) -> Option<Vec<String>> {
        // CMUdict has so many names that nearly any word is two of them.
        let is_part =
            |part: &str| if self.is_english() { english::is_common(part) } else { self.knows(part) };
        let [start, end] = parts::compound(word, &is_part)?.map(|part| self.usable(part).into_iter().next());
        let secondary = |label: String| match split_stress(&label) {
            (vowel, Some(1)) => format!("{vowel}2"),
            _ => label,
        };
        Some(start?.into_iter().chain(end?.into_iter().map(secondary)).collect())
    }

    fn guess(&self, word: &str) -> Vec<String> {
        let guess = match (&self.source, &self.guesser) {
            (Source::Spelling, _) => letters_of(word),
            (Source::English(_), Some(guesser)) => {
                let word = without_accents(word);
                self.english_by_rule(&word).unwrap_or_else(|| guesser.guess(&word))
            }
            (_, Some(guesser)) => guesser.guess(word),
            (_, None) => Vec::new(),
        };
        guess.into_iter().filter(|label| self.phone(label).is_some()).collect()
    }

    /// Plurals and possessives of known words, and abbreviations with no vowel.
    fn english_by_rule(&self, word: &str) -> Option<Vec<String>> {
        let usual = |word: &str| self.usable(word).into_iter().next();
        if word.len() <= 5 && !word.contains(['a', 'e', 'i', 'o', 'u', 'y', '\'']) {
            return Some(
                word.chars().map(|letter| usual(&format!("{letter}."))).collect::<Option<Vec<_>>>()?.concat(),
            );
        }
        let stem = word
            .strip_suffix("'s")
            .or(word.strip_suffix('s').filter(|stem| stem.len() > 3 && !stem.ends_with('s')))?;
        let mut phones = usual(stem)?;
        let ending = plural_ending(phones.last()?);
        phones.extend(ending.iter().map(|&label| label.to_owned()));
        Some(phones)
    }

    /// Refuses a text that the model could only pretend to hear.
    pub fn check_language(&self, text: &str) -> Result<(), String> {
        self.check_language_of_all(&[text])
    }

    /// The same for several texts together, each of which may be too short to tell.
    pub fn check_language_of_all(&self, texts: &[&str]) -> Result<(), String> {
        const WORDS_SHOWN: usize = 4;
        let strange = if self.is_english() {
            english::foreign_words(texts.iter().copied(), self)
        } else {
            self.unpronounceable_words(texts)
        };
        strange.map_or(Ok(()), |words| {
            Err(format!(
                "the transcript seems to be in another language, with words such as {}; give their phones in a \
                 --dictionary, or make a model with `isophone train`",
                listed_up_to(WORDS_SHOWN, words)
            ))
        })
    }

    /// The words that cannot even be guessed, if they are most.
    fn unpronounceable_words(&self, texts: &[&str]) -> Option<Vec<String>> {
        let tokens: BTreeSet<Token> = texts.iter().flat_map(|text| self.tokens(text)).flatten().collect();
        let lacks_phones = |token: &Token| match token {
            Token::Word(label)
                if self.word(label.clone()).pronunciations[0].is_empty() && !self.knows(label) =>
            {
                Some(label.clone())
            }
            _ => None,
        };
        let words: Vec<String> = tokens.iter().filter_map(lacks_phones).collect();
        (2 * words.len() > tokens.len()).then_some(words)
    }
}

impl Guesser {
    /// Longer runs of letters are not words.
    const LONGEST_WORD: usize = 60;

    pub fn train(dictionary: &Dictionary, epochs: f32, seed: u64) -> Option<Self> {
        let labels: BTreeSet<&str> = dictionary.entries().flat_map(|(_, phones)| labels_of(phones)).collect();
        let labels: Vec<String> = labels.into_iter().map(str::to_owned).collect();
        let number = |label: &str| labels.partition_point(|known| known.as_str() < label) as u16;
        let mut entries: Vec<(Vec<char>, Vec<u16>)> = (dictionary.entries())
            .filter(|(word, _)| word.len() <= Self::LONGEST_WORD && !word.contains(['.', '-', ' ', '<', '[']))
            .map(|(word, phones)| (word.chars().collect(), labels_of(phones).map(number).collect()))
            .collect();
        entries.dedup_by(|a, b| a.0 == b.0);
        let g2p = G2p::train(&entries, epochs, &mut isophone_core::random::generator(seed, 0))?;
        Some(Self { g2p, labels })
    }

    fn guess(&self, word: &str) -> Vec<String> {
        let word: String = word.chars().take(Self::LONGEST_WORD).collect();
        self.g2p.guess(&word).into_iter().map(|phone| self.labels[usize::from(phone)].clone()).collect()
    }
}

#[cfg(test)]
mod tests {
    use crate::models::aligner::{Aligner, ModelSettings};

    fn phones(text: &str, usual_vowels: bool) -> Vec<String> {
        let aligner = Aligner::load(&ModelSettings::default()).unwrap();
        let mut word = aligner.model.lexicon.words(text).unwrap().remove(0);
        if usual_vowels {
            word.keep_usual_vowels();
        }
        word.pronunciations.iter().map(|phones| phones.join(" ")).collect()
    }

    #[test]
    fn unknown_english_words_get_sensible_phones() {
        assert_eq!(phones("Café", false), phones("cafe", false));
        assert_eq!(phones("blick's", false), ["B L IH1 K S"]);
        assert_eq!(phones("xkcd", false), ["EH1 K S K EY1 S IY1 D IY1"]);
        assert_eq!(phones("splonking", false), ["S P L AA1 NG K IH0 NG"]);
        assert_eq!(phones("hayed", false), ["HH EY1 D"]);
    }

    #[test]
    fn usual_vowels_leave_only_the_choice_of_consonants() {
        assert_eq!(phones("caught", false), ["K AA1 T", "K AO1 T"]);
        assert_eq!(phones("caught", true), ["K AA1 T"]);
        assert_eq!(phones("which", true), ["W IH1 CH", "HH W IH1 CH"]);
    }

    #[test]
    fn other_languages_and_foreign_phones_are_refused() {
        let aligner = Aligner::load(&ModelSettings::default()).unwrap();
        let lexicon = &aligner.model.lexicon;
        let check = |text| lexicon.words(text).and_then(|_| lexicon.check_language(text));
        assert!(check("Twas brillig, and the slithy toves did gyre and gimble").is_ok());
        assert!(check("Gestern haben wir einen schönen Spaziergang gemacht").is_err());
        assert!(check("Привет, мир").is_err());
        assert!(check("cat{k ae1 t}").is_ok());
        assert!(check("cat{k æ t}").is_ok());
        assert!(check("cat{K XX T}").unwrap_err().contains("\"XX\""));
    }
}
