//! What `recognize` found, and how it compares with the queries' transcripts.

use std::collections::{BTreeMap, BTreeSet};

use isophone_io::table::Table;

#[derive(Clone, Debug, PartialEq)]
pub struct Match {
    pub file: String,
    pub label: String,
    /// Near 1 for a clear match and near 0 for none. By the paper's method, minus the distance.
    pub score: f64,
    pub runner_up: Option<String>,
    /// The query's own transcript, which played no part in the match.
    pub transcript: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Recognition {
    pub matches: Vec<Match>,
}

/// How often each word was given each name.
#[derive(Clone, Debug)]
pub struct Confusion {
    counts: BTreeMap<(String, String), usize>,
}

impl Recognition {
    /// What `matches.csv` holds.
    pub fn table(&self) -> Table {
        let matches = || self.matches.iter();
        Table::new()
            .text("file", matches().map(|found| &found.file))
            .text("label", matches().map(|found| &found.label))
            .number("score", matches().map(|found| found.score))
            .text("runner_up", matches().map(|found| found.runner_up.as_deref().unwrap_or_default()))
    }

    /// `None` if no query has a transcript.
    pub fn confusion(&self) -> Option<Confusion> {
        let mut counts = BTreeMap::new();
        for found in &self.matches {
            if let Some(said) = &found.transcript {
                *counts.entry((said.clone(), found.label.clone())).or_default() += 1;
            }
        }
        (!counts.is_empty()).then_some(Confusion { counts })
    }
}

impl Confusion {
    /// Every word that was said or named, in order.
    pub fn words(&self) -> Vec<&str> {
        let words: BTreeSet<&str> =
            self.counts.keys().flat_map(|(said, named)| [said.as_str(), named]).collect();
        words.into_iter().collect()
    }

    pub fn count(&self, said: &str, named: &str) -> usize {
        self.counts.get(&(said.to_owned(), named.to_owned())).copied().unwrap_or(0)
    }

    pub fn right(&self) -> usize {
        self.words().iter().map(|word| self.count(word, word)).sum()
    }

    pub fn total(&self) -> usize {
        self.counts.values().sum()
    }

    pub fn accuracy(&self) -> f64 {
        self.right() as f64 / self.total() as f64
    }

    /// What `confusion.csv` holds.
    pub fn table(&self) -> Table {
        Table::new()
            .text("transcript", self.counts.keys().map(|(said, _)| said))
            .text("label", self.counts.keys().map(|(_, named)| named))
            .integer("count", self.counts.values().copied())
    }
}
