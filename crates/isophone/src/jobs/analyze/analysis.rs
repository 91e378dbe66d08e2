//! What the job returns.

use isophone_core::structure::survey::Overview;
use isophone_io::corpus::Speaker;
use isophone_io::table::Table;
use isophone_report::analysis::Look;
use serde::{Deserialize, Serialize};

use super::group_tables::GroupTables;
use super::summary::Recorded;
use super::token::Token;

/// Every speaker's sound structure. The tables are the CSV files of the same names.
#[derive(Debug, Serialize, Deserialize)]
pub struct Analysis {
    /// A row for each speaker and pair of phones.
    pub contrasts: Table,
    /// A row for each pair of speakers.
    pub speaker_distances: Table,
    /// A row for each speaker.
    pub speaker_summary: Table,
    /// A row for each token.
    pub tokens: Table,
    /// A row for each vowel token, with its pitch and formants.
    pub vowels: Table,
    /// A row for each of nine points of each vowel token.
    pub vowel_tracks: Table,
    /// What the columns of `speakers.csv` explain.
    pub groups: GroupTables,
    /// The main results in plain words.
    pub findings: Vec<String>,
    /// The same results as types, from which the figures are drawn.
    pub overview: Overview,
    /// How the figures were asked to look.
    pub look: Look,
    /// What the tokens were measured in, in words.
    pub(crate) measures: String,
    /// In the overview's order.
    pub(crate) speakers: Vec<Sampled>,
}

/// A speaker's recordings, and the tokens that were taken from them.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Sampled {
    pub speaker: Speaker,
    pub tokens: Vec<Token>,
    pub recorded: Recorded,
    /// With `--split-by`, the person whose style or session this is.
    pub part_of: Option<String>,
}
