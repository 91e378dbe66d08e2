//! The sounds of English as a learner is told of them: in IPA, with a word, and with how to make them.

use std::sync::LazyLock;

use isophone_core::feedback::SoundName;

use super::stress::split_stress;

/// These are other sounds than their stressed forms, and are taught apart from them.
const WEAK_VOWELS: [&str; 2] = ["AH0", "ER0"];

static SOUNDS: LazyLock<Vec<(SoundName, &str)>> = LazyLock::new(|| {
    let row = |line: &'static str| {
        let cells: Vec<&str> = line.split('\t').collect();
        (SoundName { label: cells[0], ipa: cells[1], keyword: cells[2] }, cells[3])
    };
    include_str!("articulation.tsv").lines().map(row).collect()
});

/// The sound that a label is a token of: its stress matters only for the weak vowels.
pub(crate) fn sound_of(label: &str) -> &str {
    if WEAK_VOWELS.contains(&label) { label } else { split_stress(label).0 }
}

/// The names and the instructions that a model's phones have. Outside English they have none.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Phrasebook(&'static [(SoundName, &'static str)]);

impl Phrasebook {
    pub fn new(is_english: bool) -> Self {
        Self(if is_english { &SOUNDS } else { &[] })
    }

    pub fn names(self) -> Vec<SoundName> {
        self.0.iter().map(|&(name, _)| name).collect()
    }

    fn entry(self, label: &str) -> Option<&'static (SoundName, &'static str)> {
        self.0.iter().find(|(name, _)| name.label == sound_of(label))
    }

    pub fn symbol(self, label: &str) -> &str {
        self.entry(label).map_or(label, |(name, _)| name.ipa)
    }

    /// Such as `/θ/ as in “think”`.
    pub fn describe(self, label: &str) -> String {
        match self.entry(label) {
            Some((SoundName { ipa, keyword, .. }, _)) if keyword.contains(' ') => {
                format!("/{ipa}/ as at {keyword}")
            }
            Some((SoundName { ipa, keyword, .. }, _)) => format!("/{ipa}/ as in “{keyword}”"),
            None => format!("/{label}/"),
        }
    }

    pub fn how(self, label: &str) -> &'static str {
        self.entry(label).map_or("", |&(_, how)| how)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::language::english::english_dictionary;

    #[test]
    fn every_keyword_has_its_sound() {
        let dictionary = english_dictionary();
        for SoundName { label, keyword, .. } in Phrasebook::new(true).names() {
            let word = keyword.split(['“', '”']).nth(1).unwrap_or(keyword);
            let mut phones = dictionary.pronunciations(word).into_iter().flat_map(|phones| phones.split(' '));
            assert!(phones.any(|phone| sound_of(phone) == label), "{label} in {word}");
        }
    }
}
