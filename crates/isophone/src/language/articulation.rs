//! The sounds of English as a learner is told of them: in IPA, with a word, and with how to make them.

use std::sync::LazyLock;

use isophone_core::feedback::SoundName;

use super::stress::split_stress;

/// These are other sounds than their stressed forms, and are taught apart from them.
const WEAK_VOWELS: [&str; 2] = ["AH0", "ER0"];

/// A row of the table.
#[derive(Debug)]
struct Sound {
    name: SoundName,
    /// The sound that learners most often confuse it with.
    neighbour: Option<&'static str>,
    how: &'static str,
}

static SOUNDS: LazyLock<Vec<Sound>> = LazyLock::new(|| {
    let row = |line: &'static str| {
        let cells: Vec<&str> = line.split('\t').collect();
        let name = SoundName { label: cells[0], ipa: cells[1], keyword: cells[2] };
        Sound { name, neighbour: Some(cells[3]).filter(|&label| label != "-"), how: cells[4] }
    };
    include_str!("articulation.tsv").lines().map(row).collect()
});

/// The sound that a label is a token of: its stress matters only for the weak vowels.
pub(crate) fn sound_of(label: &str) -> &str {
    if WEAK_VOWELS.contains(&label) { label } else { split_stress(label).0 }
}

/// The names and the instructions that a model's phones have. Outside English they have none.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Phrasebook(&'static [Sound]);

impl Phrasebook {
    pub fn new(is_english: bool) -> Self {
        Self(if is_english { &SOUNDS } else { &[] })
    }

    pub fn names(self) -> Vec<SoundName> {
        self.0.iter().map(|sound| sound.name).collect()
    }

    fn entry(self, label: &str) -> Option<&'static Sound> {
        self.0.iter().find(|sound| sound.name.label == sound_of(label))
    }

    pub fn symbol(self, label: &str) -> &str {
        self.entry(label).map_or(label, |sound| sound.name.ipa)
    }

    /// Such as `/θ/ as in “think”`.
    pub fn describe(self, label: &str) -> String {
        match self.entry(label).map(|sound| sound.name) {
            Some(SoundName { ipa, keyword, .. }) if keyword.contains(' ') => {
                format!("/{ipa}/ as at {keyword}")
            }
            Some(SoundName { ipa, keyword, .. }) => format!("/{ipa}/ as in “{keyword}”"),
            None => format!("/{label}/"),
        }
    }

    pub fn how(self, label: &str) -> &'static str {
        self.entry(label).map_or("", |sound| sound.how)
    }

    pub fn neighbour(self, label: &str) -> Option<&'static str> {
        self.entry(label)?.neighbour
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
