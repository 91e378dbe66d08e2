//! Tables with an utterance in each row: FAVE's, CORAAL's, ELAN's exports, Whisper's TSV and the like.

use super::notes::is_among;
use super::speakers::{attribute, is_name, split_label};
use super::turn::{Script, Turn, joined, seconds};
use crate::error::quoted;
use crate::{Error, ErrorKind, Result};

/// A title or the names of media files may fill this many rows above the table.
const MOST_TITLE_ROWS: usize = 10;
/// Whole numbers are milliseconds if a typical utterance lasts more than this many.
const LONGEST_TYPICAL_SECONDS: f64 = 60.0;

type Row = Vec<String>;

#[derive(Default)]
struct Columns {
    tier: Option<usize>,
    speaker: Option<usize>,
    start: Option<usize>,
    end: Option<usize>,
    duration: Option<usize>,
    text: usize,
}

/// `None` if the text is no such table. Plain rows of `start end label` are left to the reader of labels.
pub(super) fn parse(text: &str, extension: &str) -> Result<Option<Script>> {
    let top: Vec<&str> = text.lines().filter(|line| !line.trim().is_empty()).take(MOST_TITLE_ROWS).collect();
    let may_be_labels = matches!(extension, "txt" | "lab");
    for &separator in b"\t;,".iter().filter(|&&mark| top.iter().any(|line| line.contains(char::from(mark)))) {
        let rows = rows(text, separator);
        let header = rows
            .iter()
            .take(MOST_TITLE_ROWS)
            .enumerate()
            .find_map(|(index, row)| Some((index + 1, named(row)?)));
        let has_header = header.is_some();
        let Some((first, columns)) = header.or_else(|| inferred(&rows)) else { continue };
        let body = &rows[first..];
        // Prose has commas too.
        let has_fractions = body.iter().filter(|row| cell(row, columns.end).contains(['.', ':'])).count() > 1;
        if may_be_labels && separator != b'\t' && !(has_fractions || has_header && columns.end.is_some()) {
            continue;
        }
        let is_plain = columns.start == Some(0) && columns.end == Some(1);
        let has_sentences = body.iter().any(|row| cell(row, Some(columns.text)).contains(' '));
        let has_owner = columns.tier.or(columns.speaker).is_some();
        if !may_be_labels || !is_plain || has_sentences && (has_header || has_owner) {
            return script(body, &columns, has_header).map(Some);
        }
    }
    Ok(spaced(text))
}

/// Quotes mean nothing between tabs, since transcripts have unpaired ones.
fn rows(text: &str, separator: u8) -> Vec<Row> {
    let mut reader = csv::ReaderBuilder::new();
    reader.delimiter(separator).quoting(separator != b'\t').has_headers(false).flexible(true);
    let rows = reader.from_reader(text.as_bytes()).into_records().flatten();
    let rows = rows.map(|row| row.iter().map(|cell| cell.trim().to_owned()).collect::<Row>());
    rows.filter(|row| row.iter().any(|cell| !cell.is_empty())).collect()
}

fn cell(row: &[String], column: Option<usize>) -> &str {
    let cell = column.and_then(|column| row.get(column)).map_or("", String::as_str);
    cell.strip_prefix('"').and_then(|cell| cell.strip_suffix('"')).unwrap_or(cell)
}

/// The columns that a header names. ELAN's are such as "Begin Time - ss.msec".
fn named(row: &Row) -> Option<Columns> {
    let first_word = |column| {
        let name = cell(row, Some(column)).split(|sign: char| !sign.is_alphabetic()).next();
        name.unwrap_or_default()
    };
    let find = |names: &str| {
        (0..row.len())
            .find(|&column| is_among(first_word(column), names) && row[column].split(' ').count() < 5)
    };
    let columns = Columns {
        tier: find("tier"),
        speaker: find("spkr speaker spk participant talker who").or_else(|| find("name")),
        start: find("start sttime starttime begin begintime onset tmin xmin")
            .or_else(|| find("time timestamp timecode from")),
        end: find("end entime endtime stop offset tmax xmax to"),
        duration: find("duration dur"),
        text: find("content text transcript transcription utterance annotation sentence speech dialogue")?,
    };
    columns.start.or(columns.speaker).map(|_| columns)
}

/// The first row and the columns of a table with no header, or none that is understood.
fn inferred(rows: &[Row]) -> Option<(usize, Columns)> {
    const MOST_COLUMNS: usize = 16;
    let time = |row: &Row, column| seconds(cell(row, Some(column)));
    let first = rows
        .iter()
        .take(MOST_TITLE_ROWS)
        .position(|row| (0..row.len()).filter(|&column| time(row, column).is_some()).count() > 1)?;
    let rows = &rows[first..];
    let in_most =
        |holds: &dyn Fn(&Row) -> bool| 5 * rows.iter().filter(|row| holds(row)).count() > 4 * rows.len();
    let width = rows.iter().map(Vec::len).max()?.min(MOST_COLUMNS);
    let (times, others): (Vec<usize>, Vec<usize>) =
        (0..width).partition(|&column| in_most(&|row| time(row, column).is_some()));
    // Whole numbers may count the rows or the speakers, so they are the last to be taken for times.
    let is_whole = |column| rows.iter().all(|row| !cell(row, Some(column)).contains(['.', ',', ':']));
    let form = |column| rows.iter().any(|row| cell(row, Some(column)).contains(':'));
    let pairs = times
        .iter()
        .flat_map(|&start| times.iter().filter(move |&&end| end > start).map(move |&end| (start, end)));
    let (start, end) = pairs
        .filter(|&(start, end)| form(start) == form(end) && in_most(&|row| time(row, end) > time(row, start)))
        .min_by_key(|&(start, end)| usize::from(is_whole(start)) + usize::from(is_whole(end)))?;
    let letters = |&column: &usize| -> usize {
        rows.iter().map(|row| cell(row, Some(column)).matches(char::is_alphabetic).count()).sum()
    };
    let others: Vec<usize> = others.into_iter().filter(|column| letters(column) > 0).collect();
    let has_spaces = |&column: &usize| rows.iter().any(|row| cell(row, Some(column)).contains(' '));
    let text = others
        .iter()
        .copied()
        .max_by_key(|column| (*column > end && has_spaces(column), *column > end, letters(column)))?;
    let owners: Vec<usize> = others.into_iter().filter(|&column| column < text).collect();
    let numbered_speaker =
        (start > 0 && owners.is_empty() && rows.iter().skip(1).any(|row| row[0] == rows[0][0])).then_some(0);
    let (tier, speaker) = (owners.first().copied().or(numbered_speaker), owners.get(1).copied());
    Some((first, Columns { tier, speaker, start: Some(start), end: Some(end), duration: None, text }))
}

/// `0.00 2.86 Ann: words` or `Ann 0.00 2.86 words`, with any spaces between.
fn spaced(text: &str) -> Option<Script> {
    fn field(text: &str) -> Option<(&str, &str)> {
        text.trim_start().split_once(char::is_whitespace)
    }
    let row = |line: &str| {
        let (first, rest) = field(line)?;
        let (second, rest) = field(rest)?;
        let (name, start, end, text) = match seconds(first) {
            Some(_) => split_label(rest)
                .filter(|_| rest.contains(':'))
                .map(|(name, text)| (name, first, second, text))?,
            None => field(rest)
                .filter(|(end, _)| end.contains('.'))
                .map(|(end, text)| (first.trim_end_matches(':'), second, end, text))?,
        };
        let (start, end) = (seconds(start)?, seconds(end)?);
        let turn = Turn { speaker: None, start: Some(start), end: Some(end), text: text.trim().to_owned() };
        (start < end && is_name(name) && text.contains(char::is_alphabetic)).then(|| (name.to_owned(), turn))
    };
    let lines = || text.lines().filter(|line| !line.trim().is_empty() && !line.starts_with('#'));
    lines().take(MOST_TITLE_ROWS).find_map(row)?;
    let rows: Vec<(String, Turn)> = lines().filter_map(row).collect();
    (rows.len() > 1 && 5 * rows.len() > 4 * lines().count()).then_some(Script::Tiers(rows))
}

fn script(rows: &[Row], columns: &Columns, has_header: bool) -> Result<Script> {
    let rows = rows
        .iter()
        .filter(|row| !cell(row, Some(columns.text)).is_empty() && (!has_header || named(row).is_none()));
    let mut rows: Vec<(String, Turn)> = rows.map(|row| tier_and_turn(row, columns)).collect::<Result<_>>()?;
    // FAVE's tier of speaking styles.
    rows.retain(|(tier, turn)| {
        !is_among(tier, "style") && turn.speaker.as_ref().is_none_or(|name| !is_among(name, "style"))
    });
    to_seconds(&mut rows);
    let has_owner = columns.tier.or(columns.speaker).is_some();
    if has_owner && rows.iter().all(|(_, turn)| turn.end.is_some()) {
        return Ok(Script::Tiers(rows));
    }
    let with_speaker = |(tier, turn): (String, Turn)| Turn {
        speaker: turn.speaker.or(is_name(&tier).then_some(tier)),
        ..turn
    };
    let mut turns: Vec<Turn> = rows.into_iter().map(with_speaker).collect();
    attribute(&mut turns);
    Ok(Script::Turns(joined(turns)))
}

fn tier_and_turn(row: &Row, columns: &Columns) -> Result<(String, Turn)> {
    let time = |column| match cell(row, column) {
        "" => Ok(None),
        written => seconds(written).map(Some).ok_or_else(|| {
            let reason =
                format!("the row {} has {} for a time; correct it", quoted(&row.join(" ")), quoted(written));
            Error::new(ErrorKind::Labels, reason)
        }),
    };
    let name = |column| {
        Some(crate::text::canonical(cell(row, column).trim_end_matches(':'))).filter(|name| !name.is_empty())
    };
    let (start, duration) = (time(columns.start)?, time(columns.duration.filter(|_| columns.end.is_none()))?);
    let end = start.and(time(columns.end)?).or(start.zip(duration).map(|(start, duration)| start + duration));
    let turn =
        Turn { speaker: name(columns.speaker), start, end, text: cell(row, Some(columns.text)).to_owned() };
    Ok((name(columns.tier).or(turn.speaker.clone()).unwrap_or_default(), turn))
}

fn to_seconds(rows: &mut [(String, Turn)]) {
    let lengths = rows.iter().filter_map(|(_, turn)| Some(turn.end? - turn.start?));
    let are_long = 2 * lengths.filter(|&length| length > LONGEST_TYPICAL_SECONDS).count() > rows.len();
    let mut times: Vec<&mut f64> =
        rows.iter_mut().flat_map(|(_, turn)| [&mut turn.start, &mut turn.end]).flatten().collect();
    if are_long && times.iter().all(|time| time.fract() == 0.0) {
        times.iter_mut().for_each(|time| **time /= 1000.0);
    }
}
