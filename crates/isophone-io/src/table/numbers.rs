//! Numbers as people write them: decimal commas, thousands marks, and many ways to say "missing".

use super::Sheet;
use crate::Result;
use crate::error::quoted;

const MISSING: [&str; 14] = [
    "",
    "na",
    "n/a",
    "nan",
    "#n/a",
    "<na>",
    "null",
    "none",
    "--undefined--",
    "undefined",
    "?",
    "-",
    ".",
    "–",
];

/// What a cell shows about the decimal mark.
#[derive(Clone, Copy, PartialEq)]
enum Evidence {
    Nothing,
    Decimal(char),
    /// As in `1,234`: a decimal mark, or a thousands mark.
    Ambiguous(char),
}

fn other(mark: char) -> char {
    if mark == ',' { '.' } else { ',' }
}

fn evidence(cell: &str) -> Evidence {
    let Some(position) = cell.rfind([',', '.']) else { return Evidence::Nothing };
    let mark = char::from(cell.as_bytes()[position]);
    let (before, after) = (cell[..position].trim_start_matches(['-', '+', '−']), &cell[position + 1..]);
    let digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    if before.contains(mark) {
        value(cell, other(mark)).map_or(Evidence::Nothing, |_| Evidence::Decimal(other(mark)))
    } else if (1..=3).contains(&before.len())
        && !before.starts_with('0')
        && after.len() == 3
        && digits(before)
        && digits(after)
    {
        Evidence::Ambiguous(mark)
    } else {
        value(cell, mark).map_or(Evidence::Nothing, |_| Evidence::Decimal(mark))
    }
}

/// A finite number with this decimal mark. Thousands marks must stand three digits apart.
fn value(cell: &str, mark: char) -> Option<f64> {
    let plain = if mark == '.' { cell.parse::<f64>().ok() } else { None };
    let tidied = || {
        let (whole, fraction) = cell.split_once(mark).unwrap_or((cell, ""));
        let mut groups = whole.split([other(mark), ' ', '\u{a0}', '\u{202f}', '\'', '’']);
        let mut number = groups.next()?.replace('−', "-");
        for group in groups {
            (group.len() == 3 && !matches!(number.as_str(), "" | "0" | "-0"))
                .then(|| number.push_str(group))?;
        }
        if fraction.is_empty() { number.parse().ok() } else { format!("{number}.{fraction}").parse().ok() }
    };
    plain.or_else(tidied).filter(|number| number.is_finite())
}

impl Sheet {
    /// A column as numbers, with NaN where one is missing. Text, or a number that could be read in two ways,
    /// is an error that names the line and the value.
    pub fn numbers(&self, column: usize) -> Result<Vec<f64>> {
        let mark = self.decimal_mark(column)?;
        let number = |row: usize| {
            let cell = self.text(row, column);
            let missing = || MISSING.iter().any(|word| word.eq_ignore_ascii_case(cell)).then_some(f64::NAN);
            value(cell, mark).or_else(missing).ok_or_else(|| {
                let doubt = if evidence(cell) == Evidence::Nothing {
                    "which is not a number; correct it, or leave the cell empty"
                } else {
                    "whose decimal mark differs from the rest of the column; use one mark"
                };
                self.complaint(row, column, doubt)
            })
        };
        (0..self.rows()).map(number).collect()
    }

    fn complaint(&self, row: usize, column: usize, doubt: &str) -> crate::Error {
        let (name, cell) = (quoted(&self.headers()[column]), quoted(self.text(row, column)));
        self.error(format!("line {}: column {name} holds {cell}, {doubt}", self.line(row)))
    }

    fn certain_mark(&self, column: usize) -> Option<char> {
        (0..self.rows()).find_map(|row| match evidence(self.text(row, column)) {
            Evidence::Decimal(mark) => Some(mark),
            _ => None,
        })
    }

    fn decimal_mark(&self, column: usize) -> Result<char> {
        let cells = || (0..self.rows()).map(|row| self.text(row, column));
        let find = |mark: char| cells().position(|cell| evidence(cell) == Evidence::Ambiguous(mark));
        let ambiguous = |row: usize| {
            let doubt = "whose mark could be for decimals or for thousands; save the table without thousands marks \
                         and with a decimal point";
            Err(self.complaint(row, column, doubt))
        };
        if let Some(mark) = self.certain_mark(column) {
            // Thousands marks are used throughout or not at all, so `1.234` beside `1234,5` is a stray decimal.
            let ungrouped =
                |cell: &str| cell.trim_start_matches('-').bytes().take_while(u8::is_ascii_digit).count() > 3;
            let small = |cell: &str| value(cell, mark).is_some_and(|number| number.abs() < 100.0);
            return match find(other(mark)) {
                Some(row) if cells().any(ungrouped) || cells().any(small) => ambiguous(row),
                _ => Ok(mark),
            };
        }
        let (row, mark) = match (find('.'), find(',')) {
            (None, None) => return Ok('.'),
            (Some(row), Some(_)) => return ambiguous(row),
            (Some(_), None) if self.separator == b',' => return Ok('.'),
            (Some(row), None) => (row, '.'),
            (None, Some(row)) => (row, ','),
        };
        // Formants such as 987 and 1,234 look like thousands; 2,345 and 1,234 alone could be either.
        let has_hundreds =
            cells().any(|cell| cell.len() == 3 && cell.bytes().all(|byte| byte.is_ascii_digit()));
        let elsewhere: Vec<char> =
            (0..self.headers().len()).filter_map(|other| self.certain_mark(other)).collect();
        match (elsewhere.contains(&mark), elsewhere.contains(&other(mark))) {
            (true, false) => Ok(mark),
            (false, true) if has_hundreds => Ok(other(mark)),
            (false, false) if mark == '.' && !has_hundreds && self.separator != b';' => Ok('.'),
            _ => ambiguous(row),
        }
    }
}
