//! Users' tables as spreadsheets save them: any separator, a title above the header, empty rows.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use csv::StringRecord;
use serde::{Deserialize, Serialize};

use super::{Column, LARGEST_MB, Table, needs_guard, workbook};
use crate::error::{listed, quoted};
use crate::{Error, ErrorKind, Result, text};

/// In order of preference: a comma may also be a decimal mark, so it comes last.
const SEPARATORS: [u8; 4] = [b'\t', b';', b'|', b','];
/// How many rows are looked at to find the separator and the header.
const SAMPLE_ROWS: usize = 200;

/// Cells stay text until a column is asked for as numbers, so a phone `NA` and a speaker `007` survive.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sheet {
    path: PathBuf,
    pub(super) separator: u8,
    headers: Vec<String>,
    /// All cells, row by row, and where each ends.
    cells: String,
    ends: Vec<u32>,
    lines: Vec<u32>,
}

pub fn read(path: impl AsRef<Path>) -> Result<Sheet> {
    read_with_header(path, &[])
}

/// As [`read`], where the header is the first row that has one of `names`, if any does.
pub fn read_with_header(path: impl AsRef<Path>, names: &[&str]) -> Result<Sheet> {
    let path = path.as_ref();
    let text = read_text(path, names)?;
    let sheet = match workbook::is_workbook(path) {
        // Its numbers have decimal points, as they must between commas.
        true => parse_with(&text, b'\t', names).map(|sheet| Sheet { separator: b',', ..sheet }),
        false => parse(&text, names),
    };
    Ok(Sheet { path: path.to_owned(), ..sheet.map_err(|error| error.in_file(path))? })
}

/// A text file, or a workbook's sheet with tabs between its cells. That is the sheet with one of `names` for a column.
pub fn read_text(path: &Path, names: &[&str]) -> Result<String> {
    check_size(path.metadata().map_or(0, |file| file.len())).map_err(|error| error.in_file(path))?;
    if workbook::is_workbook(path) { workbook::text(path, names) } else { text::read(path) }
}

fn check_size(bytes: u64) -> Result<()> {
    match bytes >> 20 {
        size if size > LARGEST_MB => {
            Err(unusable(format!("is {size} MB, and the limit for a table is {LARGEST_MB} MB; split it")))
        }
        _ => Ok(()),
    }
}

/// As [`read_with_header`], for text in memory.
pub fn parse(text: &str, names: &[&str]) -> Result<Sheet> {
    parse_with(text, find_separator(text, names), names)
}

fn parse_with(text: &str, separator: u8, names: &[&str]) -> Result<Sheet> {
    check_size(text.len() as u64)?;
    let sample: Vec<StringRecord> = records(text, separator).take(SAMPLE_ROWS).collect();
    let header_row =
        find_header(&sample, names).ok_or_else(|| unusable("is empty; it needs a header and rows"))?;
    let header = &sample[header_row];
    let headers: Vec<String> = header.iter().take(width(header)).map(clean).collect();
    let mut sorted: Vec<&String> = headers.iter().filter(|name| !name.is_empty()).collect();
    sorted.sort();
    if let Some(pair) = sorted.windows(2).find(|pair| pair[0] == pair[1]) {
        return Err(unusable(format!("has two columns called {}; rename one", quoted(pair[0]))));
    }

    let (mut cells, mut ends, mut lines) = (String::new(), Vec::new(), Vec::new());
    let (mut line, mut counted) = (1, 0);
    // Files joined end to end repeat their header.
    for record in records(text, separator).skip(header_row + 1).filter(|record| record != header) {
        // The reader's own count is of the line where it began looking, before any empty ones.
        let from = record.position().map_or(counted, |position| position.byte() as usize);
        let start = from + text.as_bytes()[from..].iter().take_while(|&&byte| byte == b'\n').count();
        line += text.as_bytes()[counted..start].iter().filter(|&&byte| byte == b'\n').count();
        counted = start;
        // In a file with commas between cells, one cell too many may be half of a number.
        if width(&record) > header.len() {
            return Err(unusable(format!(
                "line {line} has {} cells but the header has {}; name every column, and put quotes round cells \
                 that hold {:?}",
                width(&record),
                header.len(),
                char::from(separator)
            )));
        }
        if record.len() < header.len() && record.iter().next_back().is_some_and(|cell| cell.contains('\n')) {
            return Err(unusable(format!(
                "line {line} opens a quote that is never closed; close or double it"
            )));
        }
        for column in 0..headers.len() {
            match record.get(column).unwrap_or_default() {
                cell if cell.is_ascii() && !cell.starts_with('\'') => cells.push_str(cell.trim()),
                cell => cells.push_str(&clean(cell)),
            }
            ends.push(cells.len() as u32);
        }
        lines.push(line as u32);
    }
    Ok(Sheet { path: PathBuf::from("table"), separator, headers, cells, ends, lines })
}

/// The rows that hold anything.
fn records(text: &str, separator: u8) -> impl Iterator<Item = StringRecord> {
    let reader = csv::ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    reader.into_records().map_while(std::result::Result::ok).filter(|record| width(record) > 0)
}

/// The number of cells up to the last that is not empty.
fn width(record: &StringRecord) -> usize {
    record.len() - record.iter().rev().take_while(|cell| cell.trim().is_empty()).count()
}

fn clean(cell: &str) -> String {
    text::canonical(cell.strip_prefix('\'').filter(|rest| needs_guard(rest)).unwrap_or(cell))
}

/// The most frequent value, the larger on a tie, and its count.
fn mode(values: impl Iterator<Item = usize>) -> Option<(usize, usize)> {
    let mut values: Vec<usize> = values.collect();
    values.sort_unstable();
    values.chunk_by(|a, b| a == b).map(|run| (run[0], run.len())).max_by_key(|&(_, count)| count)
}

fn has_name(record: &StringRecord, names: &[&str]) -> bool {
    record.iter().any(|cell| names.iter().any(|name| cell.trim().eq_ignore_ascii_case(name)))
}

/// The separator that shows a wanted name, and splits the most rows into the same number of cells.
fn find_separator(text: &str, names: &[&str]) -> u8 {
    let score = |separator: u8| {
        let sample: Vec<StringRecord> = records(text, separator).take(SAMPLE_ROWS).collect();
        let split = mode(sample.iter().map(StringRecord::len).filter(|&cells| cells > 1));
        (sample.iter().any(|record| has_name(record, names)), split.map_or(0, |(_, rows)| rows))
    };
    SEPARATORS.into_iter().min_by_key(|&separator| Reverse(score(separator))).unwrap_or(b',')
}

/// Titles and notes above a table fill fewer cells than its header does.
fn find_header(sample: &[StringRecord], names: &[&str]) -> Option<usize> {
    let filled = |record: &StringRecord| record.iter().filter(|cell| !cell.trim().is_empty()).count();
    let (usual, _) = mode(sample.iter().map(filled).filter(|&cells| cells > 1)).unwrap_or((1, 0));
    // R and pandas leave the column of row numbers unnamed.
    let is_full = |record: &StringRecord| filled(record) + usize::from(record[0].is_empty()) >= usual;
    let is_note = |record: &StringRecord| record[0].starts_with("# ") || record[0].starts_with("sep=");
    let is_words = |record: &StringRecord| record.iter().all(|cell| cell.trim().parse::<f64>().is_err());
    let first =
        |test: &dyn Fn(&StringRecord) -> bool| sample.iter().position(|row| !is_note(row) && test(row));
    let full = first(&is_full);
    // If the first full row holds numbers it is data, under a header that leaves columns unnamed.
    let above = full.filter(|&row| !is_words(&sample[row])).and_then(|row| row.checked_sub(1));
    let above = above.filter(|&row| 2 * filled(&sample[row]) > usual && is_words(&sample[row]));
    first(&|row| has_name(row, names) && filled(row) >= usual.min(2)).or(above).or(full)
}

fn unusable(reason: impl Into<String>) -> Error {
    Error::new(ErrorKind::Format, reason)
}

impl From<&Table> for Sheet {
    /// Numbers keep every digit. Lines are counted as if the header were the first.
    fn from(table: &Table) -> Self {
        let (mut cells, mut ends) = (String::new(), Vec::new());
        for row in 0..table.rows() {
            for (_, column) in &table.columns {
                cells += &match column {
                    Column::Text(texts) => text::canonical(texts.get(row)),
                    Column::Integer(values) => values[row].to_string(),
                    Column::Number(values) if values[row].is_nan() => String::new(),
                    Column::Number(values) => values[row].to_string(),
                };
                ends.push(cells.len() as u32);
            }
        }
        let headers = table.columns.iter().map(|(name, _)| text::canonical(name)).collect();
        let lines = (2..).take(table.rows()).collect();
        Self { path: PathBuf::from("table"), separator: b',', headers, cells, ends, lines }
    }
}

impl Sheet {
    pub fn headers(&self) -> &[String] {
        &self.headers
    }

    /// The column of this name, in any letter case. An exact match wins.
    pub fn find(&self, name: &str) -> Option<usize> {
        let name = text::canonical(name);
        let exact = self.headers.iter().position(|header| *header == name);
        exact.or_else(|| self.headers.iter().position(|header| header.to_lowercase() == name.to_lowercase()))
    }

    /// As [`Sheet::find`], with an error that lists the columns and ends with `remedy`.
    pub fn require(&self, name: &str, remedy: &str) -> Result<usize> {
        self.find(name).ok_or_else(|| {
            self.error(format!("has no column {}, only {}; {remedy}", quoted(name), listed(&self.headers)))
        })
    }

    pub fn rows(&self) -> usize {
        self.lines.len()
    }

    /// The cell, trimmed and composed (NFC), without the apostrophe that guards against formulas.
    pub fn text(&self, row: usize, column: usize) -> &str {
        let index = row * self.headers.len() + column;
        let start = index.checked_sub(1).map_or(0, |previous| self.ends[previous]);
        &self.cells[start as usize..self.ends[index] as usize]
    }

    /// The line of the file on which a row starts, counted from 1.
    pub fn line(&self, row: usize) -> usize {
        self.lines[row] as usize
    }

    /// An error that names this file.
    pub fn error(&self, reason: impl Into<String>) -> Error {
        unusable(reason).in_file(&self.path)
    }
}
