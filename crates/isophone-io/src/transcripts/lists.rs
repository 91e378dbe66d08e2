//! Lists of sentences: a teacher's lesson, or what is said in each of many recordings.

use super::numbering::{numbered, without_bullet, without_line_numbers};
use crate::Result;
use crate::table::{self, Sheet};

/// In order of preference.
const NAME_COLUMNS: [&str; 16] = [
    "file",
    "filename",
    "file_name",
    "path",
    "wav_filename",
    "wav",
    "audio",
    "audio_path",
    "id",
    "name",
    "recording",
    "item",
    "number",
    "no.",
    "no",
    "utterance",
];
pub(super) const TEXT_COLUMNS: [&str; 7] =
    ["text", "prompt", "sentence", "transcript", "transcription", "words", "word"];
const SPEAKER_COLUMNS: [&str; 3] = ["client_id", "speaker_id", "speaker"];
const SEPARATORS: [char; 4] = ['\t', ',', ';', '|'];
const MOST_TITLE_LINES: usize = 20;

/// One line of a list.
#[derive(Clone, Debug, PartialEq)]
pub struct Prompt {
    /// A recording's name or an item's number.
    pub name: String,
    pub text: String,
    pub speaker: Option<String>,
}

impl Prompt {
    fn new(name: &str, text: &str) -> Self {
        Self { name: name.trim().to_owned(), text: text.trim().to_owned(), speaker: None }
    }
}

/// A name and a text on each line, or a table with columns for them.
pub(super) fn prompts(text: &str) -> Result<Vec<Prompt>> {
    Ok(with_header(text)?.unwrap_or_else(|| text.lines().filter_map(name_and_text).collect()))
}

/// The sentences alone, with no numbers, names, bullets or title.
pub(super) fn sentences(text: &str) -> Result<Vec<String>> {
    if let Some(prompts) = with_header(text)? {
        return Ok(prompts.into_iter().map(|prompt| prompt.text).collect());
    }
    let lines: Vec<&str> = text.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    let is_code = |name: &str| {
        name.contains(|sign: char| sign.is_ascii_digit())
            && (name.starts_with(char::is_alphabetic) || name.starts_with('0'))
    };
    let named: Vec<Prompt> = lines.iter().filter_map(|line| name_and_text(line)).collect();
    let counts_up = named.iter().zip(1..).all(|(prompt, number)| prompt.name == number.to_string());
    if named.len() == lines.len()
        && lines.len() > 1
        && (counts_up || named.iter().all(|prompt| is_code(&prompt.name)))
    {
        return Ok(named.into_iter().map(|prompt| prompt.text).collect());
    }
    let sentences = match without_line_numbers(&lines) {
        Some(bare) => bare[lines.iter().take_while(|line| numbered(line).is_none()).count()..].to_vec(),
        None => lines
            .iter()
            .map(|&line| numbered(line).filter(|item| item.is_evident).map_or(line, |item| item.rest))
            .collect(),
    };
    Ok(sentences.into_iter().map(without_bullet).filter(|line| !line.is_empty()).map(str::to_owned).collect())
}

fn in_sheet(sheet: &Sheet) -> Option<Vec<Prompt>> {
    let find = |names: &[&str]| names.iter().find_map(|name| sheet.find(name));
    let (name, text, speaker) = (find(&NAME_COLUMNS)?, find(&TEXT_COLUMNS)?, find(&SPEAKER_COLUMNS));
    let prompt = |row| Prompt {
        speaker: speaker.map(|column| sheet.text(row, column).to_owned()).filter(|name| !name.is_empty()),
        ..Prompt::new(sheet.text(row, name), sheet.text(row, text))
    };
    Some((0..sheet.rows()).map(prompt).filter(|prompt| !prompt.text.is_empty()).collect())
}

/// `None` if no row names a column of recordings and a column of texts.
fn with_header(contents: &str) -> Result<Option<Vec<Prompt>>> {
    let is_header = |line: &str| {
        let has = |names: &[&str]| {
            line.split(SEPARATORS)
                .any(|cell| names.contains(&cell.trim().trim_matches('"').to_lowercase().as_str()))
        };
        has(&NAME_COLUMNS) && has(&TEXT_COLUMNS)
    };
    let Some(header) = contents.lines().take(MOST_TITLE_LINES).find(|line| is_header(line)) else {
        return Ok(None);
    };
    // Common Voice leaves its sentences' quotes as they are, paired or not.
    let unquoted = header.contains("client_id\t").then(|| contents.replace("\t\"", "\t“"));
    match table::parse(unquoted.as_deref().unwrap_or(contents), &TEXT_COLUMNS) {
        Ok(sheet) => Ok(in_sheet(&sheet)),
        // Typed by hand, with commas in the sentences: each line is a name and then all the rest.
        Err(_)
            if name_and_text(header)
                .is_some_and(|rest| TEXT_COLUMNS.contains(&rest.text.to_lowercase().as_str())) =>
        {
            Ok(Some(
                contents
                    .lines()
                    .skip_while(|&line| line != header)
                    .skip(1)
                    .filter_map(name_and_text)
                    .collect(),
            ))
        }
        Err(error) => Err(error),
    }
}

/// A name, a separator or a space, and the text. Either may be in quotes.
fn name_and_text(line: &str) -> Option<Prompt> {
    let line = line.trim();
    // Festival's `( name "text" )`.
    let line = line.strip_prefix("( ").and_then(|inner| inner.strip_suffix(')')).unwrap_or(line).trim();
    let is_break = |sign: char| sign.is_whitespace() || SEPARATORS.contains(&sign);
    // "1.Kate" starts an item, but "01.wav" and "01.WAV" are names.
    let is_file_name =
        line.split(is_break).next().and_then(|first| first.split_once('.')).is_some_and(|(_, ending)| {
            ending.len() > 1
                && (ending.starts_with(char::is_lowercase) || !ending.contains(char::is_lowercase))
        });
    let item = numbered(line).filter(|item| item.is_evident && !is_file_name);
    let (name, rest) = match (item, line.strip_prefix('"')) {
        (Some(item), _) => (item.number, item.rest),
        (_, Some(quoted)) => quoted.split_once('"')?,
        _ => line.split_once('\t').or_else(|| line.split_once(is_break))?,
    };
    // LJSpeech and LibriTTS give the text twice, the second time with its numbers in words.
    let fullest = rest.split(['|', '\t']).max_by_key(|cell| cell.matches(char::is_alphabetic).count())?;
    let is_repeated =
        line.starts_with(&format!("{name}|")) || rest.trim().contains('\t') && name.contains('_');
    let rest = if is_repeated { fullest } else { rest }.trim_matches(is_break);
    let unquoted = rest
        .strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'))
        .map(|inner| inner.replace("\"\"", "\""));
    (!rest.is_empty()).then(|| Prompt::new(name, unquoted.as_deref().unwrap_or(rest)))
}
