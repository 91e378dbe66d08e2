//! Finding the words and their phones in a dictionary, among titles, headers, counts and notes.

use std::collections::HashSet;

pub(super) const WORD_COLUMNS: [&str; 6] = ["word", "orth", "spelling", "entry", "headword", "grapheme"];
const PHONE_COLUMNS: [&str; 7] = ["pron", "phon", "transcr", "ipa", "arpa", "sampa", "sounds"];
/// A title or a header is among this many lines.
const OPENING_LINES: usize = 10;

/// One line of a dictionary.
pub(super) struct Row {
    pub line: usize,
    pub word: String,
    /// Its phones, after any probabilities.
    pub fields: Vec<String>,
}

pub(super) fn rows(text: &str) -> Vec<Row> {
    let is_entry = |line: &str| {
        let line = line.trim_start_matches('"');
        line.contains(char::is_alphanumeric)
            && ![";;;", "# ", "##", "sep="].iter().any(|mark| line.starts_with(mark))
    };
    let lines: Vec<(usize, &str)> =
        (1..).zip(text.lines()).filter(|(_, line)| is_entry(line.trim())).collect();
    let separator = separator(&lines);
    let mut table: Vec<(usize, Vec<String>)> =
        lines.iter().map(|&(number, line)| (number, cells(line, separator))).collect();
    let header = table
        .iter()
        .take(OPENING_LINES)
        .enumerate()
        .find_map(|(row, (_, cells))| Some((row, columns(cells)?)));
    match header {
        Some((row, (word, phones))) => {
            let header = table.drain(..=row).next_back().map(|(_, cells)| cells).unwrap_or_default();
            // Files joined end to end repeat their header.
            table.retain(|(_, cells)| *cells != header);
            table.into_iter().map(|(line, cells)| under_header(line, &cells, word, phones, &header)).collect()
        }
        None => {
            let mut rows = without_header(table);
            let titles = (0..rows.len().min(OPENING_LINES)).take_while(|&row| is_title(&rows, row)).count();
            rows.split_off(titles)
        }
    }
}

/// The mark between cells on most lines, if it is not just white space.
fn separator(lines: &[(usize, &str)]) -> u8 {
    // A comma or a bar may be a phone, or part of a number, so only one just after the first word counts.
    let divides = |mark: u8, line: &str| {
        let has_mark = |word: &str| word.len() > 1 && word.as_bytes().contains(&mark);
        let mut words = line.split_whitespace();
        words.next().is_some_and(has_mark) || words.next().is_some_and(|word| word.as_bytes() == [mark])
    };
    let is_usual = |&mark: &u8| {
        let in_header = |(_, line): &(usize, &str)| {
            line.as_bytes().contains(&mark) && columns(&cells(line, mark)).is_some()
        };
        lines.iter().take(OPENING_LINES).any(in_header)
            || 2 * lines.iter().filter(|(_, line)| divides(mark, line)).count() >= lines.len()
    };
    b";|,".iter().copied().find(is_usual).unwrap_or(b'\t')
}

fn cells(line: &str, separator: u8) -> Vec<String> {
    let tidy = |cell: &str| {
        let cell = cell.trim();
        let cell = cell.strip_prefix('"').and_then(|cell| cell.strip_suffix('"')).unwrap_or(cell);
        cell.split_whitespace().collect::<Vec<_>>().join(" ")
    };
    // With tabs, a lone quote is SAMPA's stress mark.
    let mut cells: Vec<String> = if separator != b'\t' && line.contains('"') {
        let mut reader =
            csv::ReaderBuilder::new().delimiter(separator).has_headers(false).from_reader(line.as_bytes());
        reader.records().flatten().next().iter().flatten().map(tidy).collect()
    } else {
        line.split(char::from(separator)).map(tidy).collect()
    };
    while cells.last().is_some_and(String::is_empty) {
        cells.pop();
    }
    cells
}

/// The columns of words and of phones, if this is a header. One that was typed with spaces has its own columns.
fn columns(cells: &[String]) -> Option<(usize, usize)> {
    let names: Vec<String> = match cells {
        [only] => only.split(' ').map(str::to_lowercase).collect(),
        _ => cells.iter().map(|cell| cell.to_lowercase()).collect(),
    };
    let find = |stems: &[&str]| {
        let begins = |name: &String| stems.iter().any(|stem| name.starts_with(stem));
        // Of `word_id` and `word`, the plainer.
        (0..names.len())
            .filter(|&column| begins(&names[column]))
            .min_by_key(|&column| names[column].contains(['_', ' ']))
    };
    find(&WORD_COLUMNS).filter(|&word| word == 0 || cells.len() > 1).zip(find(&PHONE_COLUMNS))
}

fn under_header(line: usize, cells: &[String], word: usize, phones: usize, header: &[String]) -> Row {
    if header.len() == 1 || cells.len() == 1 {
        let has_counts =
            header.join(" ").split(' ').nth(1).is_some_and(|name| name.eq_ignore_ascii_case("count"));
        let mut row = split_row(line, cells);
        row.fields.drain(..usize::from(has_counts && row.fields.len() > 1));
        return row;
    }
    // Under the last heading there may be a cell for each phone, or remarks that no one named.
    let is_spread = phones + 1 == header.len() && cells.get(phones).is_some_and(|cell| !cell.contains(' '));
    let own = cells.iter().skip(phones).take(if is_spread { usize::MAX } else { 1 });
    Row { line, word: cells.get(word).cloned().unwrap_or_default(), fields: words_of(own) }
}

fn without_header(mut table: Vec<(usize, Vec<String>)>) -> Vec<Row> {
    let margin = table.iter().map(|(_, cells)| cells.iter().take_while(|cell| cell.is_empty()).count()).min();
    table.iter_mut().for_each(|(_, cells)| drop(cells.drain(..margin.unwrap_or(0))));
    // Where one cell holds all of a word's phones, those after it are notes.
    let is_full = |cells: &[String], column: usize| cells.get(column).is_some_and(|cell| cell.contains(' '));
    let count = |column| table.iter().filter(|(_, cells)| is_full(cells, column)).count();
    let phones = (1..OPENING_LINES).find(|&column| 2 * count(column) > table.len());
    let end = phones.map_or(usize::MAX, |column| column + 1);
    table.iter().map(|(line, cells)| split_row(*line, &cells[..cells.len().min(end)])).collect()
}

/// A cell such as "New York" is one word, not the word "New" with the phone "York".
fn split_row(line: usize, cells: &[String]) -> Row {
    let cells = &cells[cells.iter().take_while(|cell| cell.is_empty()).count()..];
    let mut fields = match cells {
        [word, rest @ ..] if !rest.is_empty() => [vec![word.clone()], words_of(rest)].concat(),
        _ => words_of(cells),
    };
    let word = if fields.is_empty() { String::new() } else { fields.remove(0) };
    Row { line, word, fields }
}

fn words_of<'a>(cells: impl IntoIterator<Item = &'a String>) -> Vec<String> {
    cells.into_iter().flat_map(|cell| cell.split_whitespace()).map(str::to_owned).collect()
}

/// "My words" would give "my" the phone "words", which no entry below has or resembles.
fn is_title(rows: &[Row], index: usize) -> bool {
    const COMPARED: usize = 2000;
    const LONGEST_PHONE: usize = 3;
    let (row, below) = (&rows[index], &rows[index + 1..]);
    let Some(last) = below.last() else { return false };
    let is_long = |field: &str| {
        let field = field.trim_end_matches([':', ',', '.']);
        field.chars().filter(char::is_ascii_alphabetic).count() > LONGEST_PHONE
            || field.chars().filter(char::is_ascii_digit).count() > LONGEST_PHONE
                && !field.contains(['.', ','])
    };
    if row.fields.is_empty() {
        return row.word.contains(char::is_uppercase)
            || row.word.contains(' ')
            || below[0].line > row.line + 1;
    }
    let phones: HashSet<&str> =
        below.iter().take(COMPARED).flat_map(|entry| &entry.fields).map(String::as_str).collect();
    let has_short_phones = !last.fields.iter().any(|field| is_long(field));
    // HTK gives the word again, in brackets.
    let is_strange =
        |field: &String| is_long(field) && !field.starts_with('[') && !phones.contains(field.as_str());
    has_short_phones && row.fields.iter().take_while(|field| *field != "#").any(is_strange)
}
