//! CSV that R, pandas and spreadsheets read as it is.

use std::io::{self, Write};

use rayon::prelude::*;

use super::{Column, Table, needs_guard};

const SIGNIFICANT_DIGITS: usize = 9;
const ROWS_A_TASK: usize = 2048;
const TASKS_A_WRITE: usize = 16;

impl Table {
    /// UTF-8, with nine significant digits, and an apostrophe before text that looks like a formula.
    pub fn write_csv(&self, writer: &mut dyn Write) -> io::Result<()> {
        let header: Vec<String> = self.columns.iter().map(|(name, _)| text_cell(name)).collect();
        writeln!(writer, "{}", header.join(","))?;
        let escape = |(_, column): &(String, Column)| match column {
            Column::Text(text) => text.values.iter().map(|value| text_cell(value)).collect(),
            _ => Vec::new(),
        };
        let escaped: Vec<Vec<String>> = self.columns.iter().map(escape).collect();
        let starts: Vec<usize> = (0..self.rows()).step_by(ROWS_A_TASK).collect();
        if let [only] = starts[..] {
            return writer.write_all(&self.format_rows(only, &escaped));
        }
        for starts in starts.chunks(TASKS_A_WRITE) {
            let parts: Vec<Vec<u8>> =
                starts.par_iter().map(|&start| self.format_rows(start, &escaped)).collect();
            parts.iter().try_for_each(|part| writer.write_all(part))?;
        }
        Ok(())
    }

    pub fn to_csv(&self) -> String {
        let mut bytes = Vec::new();
        self.write_csv(&mut bytes).expect("writing to memory cannot fail");
        String::from_utf8(bytes).expect("every cell is UTF-8")
    }

    fn format_rows(&self, start: usize, escaped: &[Vec<String>]) -> Vec<u8> {
        let rows = start..self.rows().min(start + ROWS_A_TASK);
        let mut bytes = Vec::with_capacity(rows.len() * self.columns.len() * 12);
        for row in rows {
            for ((_, column), escaped) in self.columns.iter().zip(escaped) {
                match column {
                    Column::Text(text) => bytes.extend(escaped[text.codes[row] as usize].as_bytes()),
                    Column::Integer(values) => {
                        push_decimal(&mut bytes, values[row] < 0, values[row].unsigned_abs(), 0)
                    }
                    Column::Number(values) => push_number(&mut bytes, values[row]),
                }
                bytes.push(b',');
            }
            bytes.pop();
            bytes.push(b'\n');
        }
        bytes
    }
}

fn text_cell(text: &str) -> String {
    let guard = if needs_guard(text) { "'" } else { "" };
    // Semicolons and tabs are quoted too, since some spreadsheets split on them.
    if text.contains([',', '"', '\n', '\r', ';', '\t']) {
        format!("\"{guard}{}\"", text.replace('"', "\"\""))
    } else {
        format!("{guard}{text}")
    }
}

/// Plain decimals from 0.00001 up to 10¹⁵; an exponent only beyond, as for a tiny p-value.
fn push_number(bytes: &mut Vec<u8>, value: f64) {
    const POWERS: [f64; 14] = [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13];
    let size = value.abs();
    if size == 0.0 {
        bytes.push(b'0');
    } else if (1e-5..1e15).contains(&size) {
        let least = POWERS[SIGNIFICANT_DIGITS - 1];
        let decimals = POWERS[..13].iter().map(|power| usize::from(size * power < least)).sum::<usize>();
        push_decimal(bytes, value < 0.0, (size * POWERS[decimals] + 0.5) as u64, decimals);
    } else if size.is_finite() {
        let rounded: f64 = format!("{value:.*e}", SIGNIFICANT_DIGITS - 1).parse().unwrap_or(value);
        bytes.extend(format!("{rounded:e}").as_bytes());
    }
}

/// Writes `digits` / 10^`decimals` without trailing zeros.
fn push_decimal(bytes: &mut Vec<u8>, negative: bool, digits: u64, decimals: usize) {
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(digits).as_bytes();
    let (whole, fraction) = digits.split_at(digits.len().saturating_sub(decimals));
    if negative {
        bytes.push(b'-');
    }
    bytes.extend_from_slice(if whole.is_empty() { b"0" } else { whole });
    if let Some(last) = fraction.iter().rposition(|&digit| digit != b'0') {
        bytes.push(b'.');
        bytes.resize(bytes.len() + decimals - fraction.len(), b'0');
        bytes.extend_from_slice(&fraction[..=last]);
    }
}
