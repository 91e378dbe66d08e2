//! `speakers.csv`: what the user knows about each speaker.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::listing::rank;
use super::{Corpus, Speaker, split_id};
use crate::error::{listed, quoted};
use crate::table::{self, Sheet};
use crate::{Problem, Result};

const SPEAKER_COLUMN: &str = "speaker";

/// The tables of speakers in a folder, the preferred one first.
fn find_files(folder: &Path) -> Vec<PathBuf> {
    const EXTENSIONS: [&str; 5] = ["csv", "tsv", "xlsx", "xls", "ods"];
    let paths = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let named =
        paths.filter(|path| path.file_stem().is_some_and(|stem| stem.eq_ignore_ascii_case("speakers")));
    let mut ranked: Vec<_> = named.filter_map(|path| Some((rank(&path, &EXTENSIONS)?, path))).collect();
    ranked.sort();
    ranked.into_iter().map(|(_, path)| path).collect()
}

/// The names in the `speakers.csv` of `folder`, [`loosely`]. A table that cannot be read is reported by [`attach`].
pub(super) fn listed_names(folder: &Path) -> HashSet<String> {
    let read = |path: &PathBuf| {
        let sheet = table::read_with_header(path, &[SPEAKER_COLUMN]).ok()?;
        let column = sheet.find(SPEAKER_COLUMN)?;
        Some((0..sheet.rows()).map(|row| loosely(sheet.text(row, column))).collect())
    };
    find_files(folder).first().and_then(read).unwrap_or_default()
}

/// Gives `speakers` their rows of the `speakers.csv` in `folder`, if there is one. A table that cannot be
/// used is a problem, and speakers without a row are noted.
pub fn attach(folder: &Path, mut speakers: Vec<&mut Speaker>, corpus: &mut Corpus) {
    let paths = find_files(folder);
    let Some((path, others)) = paths.split_first() else { return };
    let name = |path: &PathBuf| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let file = name(path);
    if !others.is_empty() {
        corpus.notes.push(format!("{file} is read, and not {}", listed(others.iter().map(name))));
    }
    match table::read_with_header(path, &[SPEAKER_COLUMN]).and_then(|sheet| fill(&sheet, &mut speakers)) {
        Ok(missing) if missing.is_empty() => {}
        Ok(missing) => corpus.notes.push(format!("{file} has no row for {}", listed(missing))),
        Err(error) => corpus.problems.push(Problem::new(file, error.reason())),
    }
}

/// Spreadsheets turn `007` into `7`, and people vary their capitals.
pub(super) fn loosely(name: &str) -> String {
    let is_number = !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_digit());
    if is_number { format!("0{}", name.trim_start_matches('0')) } else { name.to_lowercase() }
}

/// Numbers get a decimal point, and `north` and `North` are one group, spelled as it first was.
fn tidied(sheet: &Sheet, column: usize) -> Vec<String> {
    let cells = (0..sheet.rows()).map(|row| sheet.text(row, column));
    if let Ok(numbers) = sheet.numbers(column)
        && numbers.iter().any(|number| number.is_finite())
    {
        // Codes such as 007 stay as they are.
        let tidy = |(cell, number): (&str, f64)| match () {
            _ if number.is_nan() => String::new(),
            _ if cell.bytes().all(|byte| byte.is_ascii_digit()) => cell.to_owned(),
            _ => number.to_string(),
        };
        return cells.zip(numbers).map(tidy).collect();
    }
    let mut spellings = HashMap::new();
    cells.map(|cell| (*spellings.entry(cell.to_lowercase()).or_insert(cell)).to_owned()).collect()
}

/// Returns the speakers that have no row.
fn fill(sheet: &Sheet, speakers: &mut [&mut Speaker]) -> Result<Vec<String>> {
    let key = sheet.require(SPEAKER_COLUMN, "call the column of names \"speaker\"")?;
    let columns: Vec<usize> = (0..sheet.headers().len())
        .filter(|&column| column != key && !sheet.headers()[column].is_empty())
        .collect();
    let columns: Vec<_> =
        columns.into_iter().map(|column| (&sheet.headers()[column], tidied(sheet, column))).collect();
    let values = |row: usize| -> Vec<(String, String)> {
        columns.iter().map(|(name, cells)| ((*name).clone(), cells[row].clone())).collect()
    };
    let loose_names: Vec<String> = (0..sheet.rows()).map(|row| loosely(sheet.text(row, key))).collect();
    let names: Vec<String> = speakers.iter().map(|speaker| speaker.name.clone()).collect();
    let mut found = Vec::new();
    for name in &names {
        let (last, loose) = (split_id(name).1, loosely(split_id(name).1));
        let rows =
            |test: &dyn Fn(usize) -> bool| (0..sheet.rows()).filter(|&row| test(row)).collect::<Vec<_>>();
        let tests: [&dyn Fn(usize) -> bool; 3] =
            [&|row| sheet.text(row, key) == name, &|row| sheet.text(row, key) == last, &|row| {
                loose_names[row] == loose && !names.iter().any(|other| other == sheet.text(row, key))
            }];
        let rows = tests.into_iter().map(rows).find(|rows| !rows.is_empty()).unwrap_or_default();
        if let Some(&other) = rows.iter().find(|&&row| values(row) != values(rows[0])) {
            let lines = (sheet.line(rows[0]), sheet.line(other));
            return Err(sheet.error(format!(
                "lines {} and {} both describe {}; keep one",
                lines.0,
                lines.1,
                quoted(name)
            )));
        }
        found.push(rows.first().copied());
    }
    for (speaker, row) in speakers.iter_mut().zip(&found) {
        speaker.attributes = row.map(values).unwrap_or_default();
    }
    Ok(names.into_iter().zip(found).filter(|(_, row)| row.is_none()).map(|(name, _)| name).collect())
}

/// Gives every speaker the same columns in the same order, empty where nothing is known.
pub fn align_columns(speakers: &mut [Speaker]) {
    let same = |a: &str, b: &str| a.to_lowercase() == b.to_lowercase();
    let mut columns: Vec<String> = Vec::new();
    for (name, _) in speakers.iter().flat_map(|speaker| &speaker.attributes) {
        if !columns.iter().any(|column| same(column, name)) {
            columns.push(name.clone());
        }
    }
    for speaker in speakers {
        let value = |column: &str| {
            speaker.attributes.iter().find(|(name, _)| same(name, column)).map(|(_, value)| value.clone())
        };
        speaker.attributes =
            columns.iter().map(|column| (column.clone(), value(column).unwrap_or_default())).collect();
    }
}
