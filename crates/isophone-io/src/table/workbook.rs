//! Excel workbooks, as the text that saving their table would give.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use calamine::{Data, Reader, SheetType, SheetVisible, Xlsx, XlsxError};

use super::LARGEST_MB;
use crate::error::listed;
use crate::{Error, ErrorKind, Result};

/// A header is among the first rows that hold anything.
const HEADER_ROWS: usize = 20;
const EXCEL_COLUMNS: u32 = 1 << 14;
const EXCEL_ROWS: u32 = 1 << 20;

type Workbook = Xlsx<BufReader<File>>;
/// The cells that hold anything, by row and column.
type Cells = BTreeMap<u32, Vec<(u32, String)>>;

pub(crate) fn is_workbook(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    ["xlsx", "xlsm", "xls", "ods", "numbers"].iter().any(|known| extension.eq_ignore_ascii_case(known))
}

/// With tabs between cells, and a line for each row. The table is on the sheet that has one of the `names` for a
/// column or, if none has, on the fullest.
pub(super) fn text(path: &Path, names: &[&str]) -> Result<String> {
    let unusable = |reason: String| Error::new(ErrorKind::Format, reason).in_file(path);
    let unreadable = |cause: XlsxError| {
        unusable(format!("cannot be read as a workbook ({cause}); save it as .xlsx or CSV"))
    };
    let file = File::open(path).map_err(|cause| Error::reading(path, &cause))?;
    let mut workbook = Xlsx::new(BufReader::new(file)).map_err(unreadable)?;
    let shown = workbook.sheets_metadata().iter();
    let shown =
        shown.filter(|sheet| sheet.visible == SheetVisible::Visible && sheet.typ == SheetType::WorkSheet);
    let mut sheets = Vec::new();
    for name in shown.map(|sheet| sheet.name.clone()).collect::<Vec<_>>() {
        sheets.push((cells(&mut workbook, &name).map_err(unreadable)?, name));
    }
    let has_name = |(cells, _): &(Cells, String)| {
        let mut first = cells.values().take(HEADER_ROWS).filter(|row| row.len() > 1).flatten();
        first.any(|(_, cell)| names.iter().any(|name| cell.trim().eq_ignore_ascii_case(name)))
    };
    if sheets.iter().any(has_name) {
        sheets.retain(has_name);
        sheets.dedup_by(|a, b| a.0 == b.0);
        if sheets.len() > 1 {
            let names = listed(sheets.iter().map(|(_, name)| name));
            return Err(unusable(format!(
                "the sheets {names} could each be the table; hide all but one, or join them"
            )));
        }
    }
    let fullest = sheets.iter().rev().max_by_key(|(cells, _)| cells.values().map(Vec::len).sum::<usize>());
    Ok(fullest.map(|(cells, _)| lines(cells)).unwrap_or_default())
}

fn cells(workbook: &mut Workbook, sheet: &str) -> std::result::Result<Cells, XlsxError> {
    /// What a cell costs besides its text.
    const CELL_BYTES: u64 = 40;
    let (mut cells, mut bytes) = (Cells::new(), 0);
    let mut add = |cells: &mut Cells, (row, column): (u32, u32), text: String| {
        bytes += CELL_BYTES + text.len() as u64;
        if !text.trim().is_empty() && row < EXCEL_ROWS && column < EXCEL_COLUMNS {
            cells.entry(row).or_default().push((column, text));
        }
        if bytes > LARGEST_MB << 20 {
            Err(XlsxError::Unexpected("it unpacks to more than the limit for a table"))
        } else {
            Ok(())
        }
    };
    // A whole range would take memory for every empty cell above a stray one.
    let mut reader = workbook.worksheet_cells_reader(sheet)?;
    while let Some(cell) = reader.next_cell()? {
        add(&mut cells, cell.get_position(), written(cell.get_value().clone().into()))?;
    }
    drop(reader);
    // A cell merged down a column, such as a speaker's name, belongs to each of its rows.
    for merged in workbook.merge_cells_by_sheet_name(sheet)?.iter().filter(|area| area.start.1 == area.end.1)
    {
        let (top, column) = merged.start;
        let Some((_, text)) =
            cells.get(&top).and_then(|row| row.iter().find(|cell| cell.0 == column)).cloned()
        else {
            continue;
        };
        let below: Vec<u32> = cells.range(top..=merged.end.0.max(top)).skip(1).map(|(&row, _)| row).collect();
        below.into_iter().try_for_each(|row| add(&mut cells, (row, column), text.clone()))?;
    }
    for row in cells.values_mut() {
        row.sort_by_key(|cell| cell.0);
        row.dedup_by_key(|cell| cell.0);
    }
    Ok(cells)
}

fn written(value: Data) -> String {
    match value {
        Data::DateTime(date) if date.is_datetime() => {
            let (year, month, day, ..) = date.to_ymd_hms_milli();
            format!("{year}-{month:02}-{day:02}")
        }
        other => other.to_string(),
    }
}

/// Columns that are empty throughout are left out.
fn lines(cells: &Cells) -> String {
    let mut columns: Vec<u32> = cells.values().flatten().map(|cell| cell.0).collect();
    columns.sort_unstable();
    columns.dedup();
    let (mut text, mut line) = (String::new(), 0);
    for (&row, filled) in cells {
        text.extend((line..row).map(|_| '\n'));
        let mut place = 0;
        for (column, cell) in filled {
            let index = columns.partition_point(|known| known < column);
            text.extend((place..index).map(|_| '\t'));
            let cell = cell.replace(['\t', '\n', '\r'], " ");
            text += &if cell.starts_with('"') { format!("\"{}\"", cell.replace('"', "\"\"")) } else { cell };
            place = index;
        }
        line = row;
    }
    text + "\n"
}
