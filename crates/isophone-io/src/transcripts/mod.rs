//! Transcripts as people make them: subtitles, CHAT, Whisper's JSON, timed tables, typed dialogue, Word documents
//! and lists of sentences.
//!
//! These modules find who says what, and when. The marks within what is said are left for [`markup`].

mod chat;
mod dialogue;
mod document;
mod lists;
pub mod markup;
mod notes;
mod numbering;
mod speakers;
mod subtitles;
mod timed_table;
mod turn;
mod whisper;

use std::path::Path;

use crate::{Error, Result, table, text};
pub use lists::Prompt;
pub use turn::{Script, Turn};

/// Files that hold transcripts and never phones, in order of preference. The last few are not read, but are listed so
/// that they are refused by name.
pub(crate) const EXTENSIONS: [&str; 11] =
    ["cha", "docx", "srt", "vtt", "sbv", "json", "tsv", "csv", "rtf", "doc", "odt"];

/// The text of a plain file or a Word document.
pub fn decode(bytes: &[u8]) -> Result<String> {
    document::text_of(bytes)?.map_or_else(|| text::decode(bytes), Ok)
}

/// Reads the formats that have a fixed layout. The lower-case `extension` settles only what the content cannot.
pub fn parse(text: &str, extension: &str) -> Result<Option<Script>> {
    if extension == "json"
        || text.trim_start().strip_prefix('{').is_some_and(|rest| rest.trim_start().starts_with('"'))
    {
        return whisper::parse(text).map(|turns| Some(Script::Turns(turns)));
    }
    match chat::parse(text, extension).or_else(|| subtitles::parse(text, extension).map(Script::Turns)) {
        None => timed_table::parse(text, extension),
        script => Ok(script),
    }
}

/// The turns of a typed text. `None` if it has neither speakers' labels nor time stamps.
pub fn parse_dialogue(text: &str) -> Option<Vec<Turn>> {
    dialogue::parse(text)
}

/// Reads a list that gives recordings' names with what is said in each.
pub fn read_prompts(path: &Path) -> Result<Vec<Prompt>> {
    read_list(path, lists::prompts)
}

/// Reads a lesson: a sentence on each line, perhaps after a number or a bullet, or a list of prompts.
pub fn read_sentences(path: &Path) -> Result<Vec<String>> {
    read_list(path, lists::sentences)
}

fn read_list<T>(path: &Path, parse: fn(&str) -> Result<T>) -> Result<T> {
    let text = if table::is_workbook(path) {
        table::read_text(path, &lists::TEXT_COLUMNS)
    } else {
        decode(&std::fs::read(path).map_err(|cause| Error::reading(path, &cause))?)
    };
    text.and_then(|text| parse(&text)).map_err(|error| error.in_file(path))
}
