//! A transcript's words as the acoustic model's numbers, and the way back to their labels.

use std::collections::HashMap;
use std::ops::Range;

use isophone_core::acoustic::{self, Phone, Pronunciation, Text, Variants};

use crate::language::lexicon::{Lexicon, Phrase, Word};
use crate::language::{accents, ipa, non_rhotic};

/// What leaving out a word's /r/s costs, in the search's scores.
const NON_RHOTIC_COST: f32 = 2.5;

/// How a phone of the IPA reaches a model of English.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ForeignPhones {
    /// As any of the phones that are like it, which is best for finding it.
    Blended,
    /// As the one that it is most like, which can be scored.
    Nearest,
}

/// A label, and which of its pronunciation's phones it covers.
pub(crate) type Segment<'a> = (&'a str, Range<usize>);

pub(crate) struct Script<'a> {
    lexicon: &'a Lexicon,
    foreign: ForeignPhones,
    /// The label of each of the text's blends, and its number.
    blended: HashMap<String, Phone>,
    pub text: Text,
    /// One for each word of `text`.
    pub words: Vec<Word>,
}

impl<'a> Script<'a> {
    pub fn new(lexicon: &'a Lexicon, foreign: ForeignPhones) -> Self {
        Self { lexicon, foreign, blended: HashMap::new(), text: Text::default(), words: Vec::new() }
    }

    /// Words with one reading each.
    pub fn of_words(
        lexicon: &'a Lexicon,
        foreign: ForeignPhones,
        words: impl IntoIterator<Item = Word>,
    ) -> Self {
        let mut script = Self::new(lexicon, foreign);
        words.into_iter().for_each(|word| {
            script.push(Phrase { written: String::new(), readings: vec![vec![word]] }, None)
        });
        script
    }

    /// Adds a phrase, which was said in about the `expected` frames.
    pub fn push(&mut self, phrase: Phrase, expected: Option<Range<usize>>) {
        let mut readings = Vec::new();
        for reading in phrase.readings {
            readings.push(self.words.len()..self.words.len() + reading.len());
            for mut word in reading {
                if self.lexicon.is_english() && !word.is_fixed {
                    add_weak_forms(&mut word);
                }
                let variants = self.variants(&word);
                self.text.words.push(variants);
                self.words.push(word);
            }
        }
        self.text.phrases.push(acoustic::Phrase { readings, expected });
    }

    fn variants(&mut self, word: &Word) -> Variants {
        let mut variants: Variants = (word.pronunciations.iter())
            .map(|labels| labels.iter().filter_map(|label| self.number(label)).collect::<Vec<_>>().into())
            .collect();
        for form in self.non_rhotic(word) {
            let phones = form.into_iter().flat_map(|(label, glide)| [Some(label), glide]).flatten();
            let phones = phones.filter_map(|label| self.lexicon.phone(label)).collect();
            variants.push(Pronunciation { phones, cost: NON_RHOTIC_COST });
        }
        variants
    }

    /// The forms without /r/, which follow the dictionary's pronunciations among a word's variants.
    fn non_rhotic<'w>(&self, word: &'w Word) -> Vec<non_rhotic::Form<'w>> {
        let pronunciations =
            word.pronunciations.iter().filter(|_| self.lexicon.is_english() && !word.is_fixed);
        let mut forms: Vec<_> = pronunciations.flat_map(|labels| non_rhotic::forms(labels)).collect();
        // A model that was trained on few words may lack an ending.
        forms.retain(|form| {
            form.iter().filter_map(|(_, ending)| *ending).all(|ending| self.lexicon.phone(ending).is_some())
        });
        forms
    }

    fn number(&mut self, label: &str) -> Option<Phone> {
        let lexicon = self.lexicon;
        lexicon.phone(label).or_else(|| match self.foreign {
            _ if !ipa::is_phone(label) => None,
            ForeignPhones::Nearest => lexicon.phone(ipa::nearest(label)),
            ForeignPhones::Blended => Some(*self.blended.entry(label.to_owned()).or_insert_with(|| {
                self.text.blends.push(ipa::blend(label, |name| lexicon.phone(name)));
                (lexicon.phones.len() + self.text.blends.len() - 1) as Phone
            })),
        })
    }

    /// The labels of one variant of a word. There are none if its sounds are unknown.
    pub fn segments(&self, word: usize, variant: usize) -> Vec<Segment<'_>> {
        let (phones, word) = (self.text.words[word][variant].phones.len(), &self.words[word]);
        if let Some(labels) = word.pronunciations.get(variant) {
            return labels.iter().zip(0..phones).map(|(label, at)| (label.as_str(), at..at + 1)).collect();
        }
        let (form, mut end) = (self.non_rhotic(word).swap_remove(variant - word.pronunciations.len()), 0);
        let segment = |(label, glide): (_, Option<&str>)| {
            let start = end;
            end += 1 + usize::from(glide.is_some());
            (label, start..end)
        };
        form.into_iter().map(segment).collect()
    }
}

fn add_weak_forms(word: &mut Word) {
    let forms = word.pronunciations.iter().filter_map(|labels| accents::weak_form(&word.label, labels));
    let new: Vec<_> = forms.filter(|form| !form.is_empty() && !word.pronunciations.contains(form)).collect();
    word.pronunciations.extend(new);
}
