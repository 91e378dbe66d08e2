//! One occurrence of a phone, with what was measured on it, and `tokens.csv`.

use isophone_core::tracks::VowelTrack;
use isophone_io::table::Table;
use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

use crate::language::phones::Class;

/// The columns by which a `tokens.csv` is known.
pub(super) const LABEL_COLUMNS: [&str; 9] =
    ["file", "speaker", "word", "phone", "previous", "next", "stress", "start", "end"];

/// Its other columns that are not features.
pub(super) const LATER_COLUMNS: [&str; 2] = ["category", "duration"];

/// One occurrence of a phone. Unknown text is empty, and so is a neighbour that is a pause.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Token {
    /// The recording's ID.
    pub file: SmolStr,
    pub word: SmolStr,
    pub phone: SmolStr,
    /// What it is compared as, such as `IH+N`.
    pub category: SmolStr,
    pub class: Class,
    pub previous: SmolStr,
    pub next: SmolStr,
    pub previous_word: SmolStr,
    pub next_word: SmolStr,
    pub stress: Option<u8>,
    /// In seconds. NaN where a table does not say.
    pub start: f64,
    pub end: f64,
    pub measures: Measures,
}

/// What was measured on a token. A measure that some tokens lack is an `Option` here.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Measures {
    /// The mean of the frames, or of a table's rows.
    pub mean: Vec<f64>,
    /// In seconds, or in a table's own unit.
    pub duration: Option<f64>,
    pub vowel: Option<Box<Vowel>>,
}

/// A vowel's pitch and formants, in Hz or in a table's own unit, with NaN where there is none.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Vowel {
    pub pitch: f64,
    /// F1, F2 and F3.
    pub formants: [f64; 3],
    /// `None` if a table has only one point of it.
    pub track: Option<VowelTrack>,
    /// Whether it is worth checking by eye and ear.
    pub is_suspect: bool,
}

impl Vowel {
    pub fn tracked(track: VowelTrack) -> Self {
        Self {
            pitch: track.central_pitch(),
            formants: track.central_formants(),
            track: Some(track),
            is_suspect: false,
        }
    }
}

/// The columns that say which tokens these are.
pub(super) fn label_table<'a>(speaker: &str, tokens: impl Iterator<Item = &'a Token> + Clone) -> Table {
    let each = || tokens.clone();
    Table::new()
        .text("file", each().map(|token| &token.file))
        .text("speaker", each().map(|_| speaker))
        .text("word", each().map(|token| &token.word))
        .text("phone", each().map(|token| &token.phone))
        .text("previous", each().map(|token| &token.previous))
        .text("next", each().map(|token| &token.next))
        .number("stress", each().map(|token| token.stress.map_or(f64::NAN, f64::from)))
        .number("start", each().map(|token| token.start))
        .number("end", each().map(|token| token.end))
        .text("category", each().map(|token| &token.category))
        .number("duration", each().map(|token| token.measures.duration.unwrap_or(f64::NAN)))
}

/// One speaker's rows of `tokens.csv`. `features` names the values of each token's mean.
pub(super) fn token_table(speaker: &str, tokens: &[Token], features: &[String]) -> Table {
    features.iter().enumerate().fold(label_table(speaker, tokens.iter()), |table, (index, name)| {
        // A user's measure may be named like one of the label columns.
        let name = if table.column(name).is_some() { format!("measure_{name}") } else { name.clone() };
        table.number(&name, tokens.iter().map(|token| token.measures.mean[index]))
    })
}
