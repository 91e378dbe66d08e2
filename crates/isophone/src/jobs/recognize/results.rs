//! What `recognize` found, and how it compares with the queries' transcripts.

use std::collections::{BTreeMap, BTreeSet};

use isophone_io::table::Table;

/// What one query was taken for.
#[derive(Clone, Debug, PartialEq)]
pub struct Match {
    /// The recording's ID.
    pub file: String,
    /// `None` if it matches no example.
    pub label: Option<String>,
    /// Near 1 for a clear match and near 0 for none. By the paper's method, minus the distance.
    pub score: f64,
    /// The next best label or, where there is no `label`, the best.
    pub runner_up: Option<String>,
    /// The query's own transcript, which played no part in the match.
    pub transcript: Option<String>,
    /// Whether no example has that transcript, so that the right answer is no label.
    pub is_foreign: bool,
}

/// The result of `recognize`.
#[derive(Clone, Debug)]
pub struct Recognition {
    /// In order of their files.
    pub matches: Vec<Match>,
}

/// How often each word was given each name. The empty name stands for none.
#[derive(Clone, Debug)]
pub struct Confusion {
    counts: BTreeMap<(String, String), usize>,
    right: usize,
}

impl Recognition {
    /// What `matches.csv` holds.
    pub fn table(&self) -> Table {
        let matches = || self.matches.iter();
        Table::new()
            .text("file", matches().map(|found| &found.file))
            .text("label", matches().map(|found| found.label.as_deref().unwrap_or_default()))
            .number("score", matches().map(|found| found.score))
            .text("runner_up", matches().map(|found| found.runner_up.as_deref().unwrap_or_default()))
            .text("status", matches().map(|found| if found.label.is_some() { "ok" } else { "no_match" }))
    }

    /// `None` if no query has a transcript.
    pub fn confusion(&self) -> Option<Confusion> {
        let (mut counts, mut right) = (BTreeMap::new(), 0);
        for found in &self.matches {
            if let Some(said) = &found.transcript {
                *counts.entry((said.clone(), found.label.clone().unwrap_or_default())).or_default() += 1;
                right += usize::from(found.label.as_ref().map_or(found.is_foreign, |label| label == said));
            }
        }
        (!counts.is_empty()).then_some(Confusion { counts, right })
    }
}

impl Confusion {
    /// Every word that was said or named, in order.
    pub fn words(&self) -> Vec<&str> {
        let words: BTreeSet<&str> =
            self.counts.keys().flat_map(|(said, named)| [said.as_str(), named]).collect();
        words.into_iter().filter(|word| !word.is_empty()).collect()
    }

    /// How often `said` was `named` so.
    pub fn count(&self, said: &str, named: &str) -> usize {
        self.counts.get(&(said.to_owned(), named.to_owned())).copied().unwrap_or(0)
    }

    /// Queries that got their own label, or none where no example has it.
    pub fn right(&self) -> usize {
        self.right
    }

    /// Queries with a transcript.
    pub fn total(&self) -> usize {
        self.counts.values().sum()
    }

    /// The share that are right.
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
