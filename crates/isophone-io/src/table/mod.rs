//! Tables: results on their way out as CSV, and users' spreadsheets on their way in.

mod numbers;
mod sheet;
mod stack;
mod workbook;
mod write;

use std::path::Path;

use foldhash::fast::RandomState;
use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

pub use sheet::{Sheet, parse, read, read_text, read_with_header};
pub(crate) use workbook::is_workbook;

/// The most text that is read as tables.
pub const LARGEST_MB: u64 = 1000;

/// Whether a path names a table rather than audio or a folder. Workbooks of every kind count, so that [`read`]
/// can say how to convert them.
pub fn is_table(path: impl AsRef<Path>) -> bool {
    const EXTENSIONS: [&str; 9] = ["csv", "tsv", "tab", "txt", "table", "xlsx", "xlsm", "xls", "ods"];
    let path = path.as_ref();
    let extension = path.extension().unwrap_or_default();
    EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known)) && !path.is_dir()
}

/// Named columns of one length.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Table {
    pub columns: Vec<(String, Column)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Column {
    Text(TextColumn),
    Integer(Vec<i64>),
    /// NaN stands for a value that could not be estimated, and is written empty.
    Number(Vec<f64>),
}

/// Row `i` holds `values[codes[i]]`: a million rows name only a few speakers and phones.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TextColumn {
    pub values: Vec<String>,
    pub codes: Vec<u32>,
}

/// The values of a text column while it is built.
type Distinct = IndexSet<String, RandomState>;

impl TextColumn {
    pub fn get(&self, row: usize) -> &str {
        &self.values[self.codes[row] as usize]
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> {
        (0..self.codes.len()).map(|row| self.get(row))
    }
}

impl<S: AsRef<str>> FromIterator<S> for TextColumn {
    fn from_iter<I: IntoIterator<Item = S>>(cells: I) -> Self {
        let mut values = Distinct::default();
        let code = |cell: S| {
            let known = values.get_index_of(cell.as_ref());
            known.unwrap_or_else(|| values.insert_full(cell.as_ref().to_owned()).0) as u32
        };
        let codes = cells.into_iter().map(code).collect();
        Self { values: values.into_iter().collect(), codes }
    }
}

impl Column {
    pub fn rows(&self) -> usize {
        match self {
            Self::Text(text) => text.codes.len(),
            Self::Integer(values) => values.len(),
            Self::Number(values) => values.len(),
        }
    }
}

impl Table {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn text(self, name: &str, cells: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.with(name, Column::Text(cells.into_iter().collect()))
    }

    pub fn integer(self, name: &str, cells: impl IntoIterator<Item = usize>) -> Self {
        self.with(name, Column::Integer(cells.into_iter().map(|cell| cell as i64).collect()))
    }

    pub fn number(self, name: &str, cells: impl IntoIterator<Item = f64>) -> Self {
        self.with(name, Column::Number(cells.into_iter().collect()))
    }

    pub fn with(mut self, name: &str, column: Column) -> Self {
        assert!(self.columns.is_empty() || column.rows() == self.rows(), "column {name} has another length");
        self.columns.push((name.to_owned(), column));
        self
    }

    pub fn rows(&self) -> usize {
        self.columns.first().map_or(0, |(_, column)| column.rows())
    }

    pub fn column(&self, name: &str) -> Option<&Column> {
        self.columns.iter().find(|(found, _)| found == name).map(|(_, column)| column)
    }
}

/// Whether a spreadsheet would take `text` for a formula. Leading apostrophes are looked past, so that adding
/// one and removing one always undo each other.
fn needs_guard(text: &str) -> bool {
    let mut characters = text.trim_start_matches('\'').trim_start_matches(['\t', '\r']).chars();
    match characters.next() {
        Some('=' | '+' | '-') => characters.next().is_some(),
        // SAMPA writes vowels such as `@U`.
        Some('@') => characters.nth(1).is_some(),
        _ => false,
    }
}
