//! Whether two groups said a sound in the same words. If they did not, part of any difference belongs to the words.

use std::collections::BTreeMap;

/// The words in which a group's speakers said one sound.
#[derive(Clone, Debug, Default)]
pub struct WordShares<'a> {
    /// For each word, the sum over the speakers of its share of their tokens.
    sums: BTreeMap<&'a str, f64>,
    own_products: f64,
    speakers: f64,
}

impl<'a> WordShares<'a> {
    /// Adds one speaker, with the word of each of their tokens.
    pub fn add(&mut self, words: &[&'a str]) {
        let mut sorted = words.to_vec();
        sorted.sort_unstable();
        for tokens in sorted.chunk_by(|a, b| a == b) {
            let share = tokens.len() as f64 / words.len() as f64;
            *self.sums.entry(tokens[0]).or_default() += share;
            self.own_products += share * share;
        }
        self.speakers += f64::from(!words.is_empty());
    }

    fn products(&self, other: &Self) -> f64 {
        self.sums.iter().filter_map(|(word, sum)| Some(sum * other.sums.get(word)?)).sum()
    }

    /// The chance that tokens by two of its speakers are of one word.
    fn overlap(&self) -> f64 {
        (self.products(self) - self.own_products) / (self.speakers * (self.speakers - 1.0))
    }
}

/// The sum of the squared differences between two groups' shares of each word, less what chance gives. It is 0 if
/// they draw on the same words, and 2 if each has one word of its own.
pub fn word_mismatch([first, second]: [&WordShares; 2]) -> f64 {
    (first.overlap() + second.overlap() - 2.0 * first.products(second) / (first.speakers * second.speakers))
        .max(0.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn group<'a>(speakers: &[&[&'a str]]) -> WordShares<'a> {
        let mut shares = WordShares::default();
        speakers.iter().for_each(|words| shares.add(words));
        shares
    }

    #[test]
    fn only_words_that_a_group_has_in_common_count() {
        let (cot, hot) = (group(&[&["cot"], &["cot"]]), group(&[&["hot"], &["hot", "hot"]]));
        assert_eq!((word_mismatch([&cot, &cot]), word_mismatch([&cot, &hot])), (0.0, 2.0));
        assert_eq!(word_mismatch([&group(&[&["cot"], &["got"]]), &group(&[&["hot"], &["lot"]])]), 0.0);
    }
}
