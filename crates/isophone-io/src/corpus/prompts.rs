//! `--text` and `--prompts`: what was said, given once for many recordings.

use std::collections::HashMap;
use std::path::Path;

use super::attributes::loosely;
use super::{Corpus, Discovery, Recording, Source, listing, split_id, unusable};
use crate::error::{listed, quoted};
use crate::{Result, table, text};

const NAME_COLUMNS: [&str; 8] =
    ["file", "filename", "id", "name", "recording", "item", "number", "utterance"];
const TEXT_COLUMNS: [&str; 6] = ["text", "prompt", "sentence", "transcript", "words", "word"];

pub(super) fn assign(sources: &mut [Source], discovery: &Discovery, corpus: &mut Corpus) -> Result<()> {
    let all = sources.iter_mut().flat_map(|source| &mut source.found);
    let mut recordings: Vec<&mut Recording> = all.map(|found| &mut found.recording).collect();
    match (&discovery.text, &discovery.prompts) {
        (Some(_), Some(_)) => Err(unusable("--text and --prompts both say what was said; give only one")),
        (Some(text), None) => {
            if recordings.len() > 1 {
                corpus.notes.push(format!("--text is used for all {} recordings", recordings.len()));
            }
            recordings.iter_mut().for_each(|recording| recording.text = Some(text.clone()));
            Ok(())
        }
        (None, Some(path)) => from_list(path, recordings, corpus).map_err(|error| error.in_file(path)),
        (None, None) => Ok(()),
    }
}

fn from_list(path: &Path, recordings: Vec<&mut Recording>, corpus: &mut Corpus) -> Result<()> {
    let contents = text::read(path)?;
    let mut prompts: HashMap<String, Vec<String>> = HashMap::new();
    for (name, prompt) in
        with_header(&contents)?.unwrap_or_else(|| contents.lines().filter_map(name_and_text).collect())
    {
        prompts.entry(key(&name)).or_default().push(prompt);
    }
    let (total, mut unmatched) = (recordings.len(), Vec::new());
    for recording in recordings {
        // The most specific name wins: `anna/anna_01`, then `anna_01`, then `01`.
        let id = &recording.id;
        let starts = std::iter::once(0)
            .chain(id.match_indices(['/', '_', '-', ' ']).map(|(position, _)| position + 1));
        match starts.into_iter().find_map(|start| prompts.get(&key(&id[start..]))) {
            Some(texts) if texts.iter().all(|text| *text == texts[0]) => {
                recording.text = Some(texts[0].clone())
            }
            Some(_) => {
                return Err(unusable(format!("gives two different texts for {}; keep one", quoted(id))));
            }
            None => unmatched.push(id.clone()),
        }
    }
    match unmatched.first() {
        Some(first) if unmatched.len() == total => Err(unusable(format!(
            "names none of the recordings; start each line with a recording's name, as in `{} We call it bear`",
            split_id(first).1
        ))),
        Some(_) => {
            corpus.notes.push(format!("--prompts has no line for {}", listed(unmatched)));
            Ok(())
        }
        None => Ok(()),
    }
}

fn key(name: &str) -> String {
    let name = text::canonical(name).replace('\\', "/");
    let is_audio = |extension: &str| listing::AUDIO.iter().any(|known| known.eq_ignore_ascii_case(extension));
    let stem = name
        .rsplit_once('.')
        .filter(|(_, extension)| is_audio(extension))
        .map_or(&name[..], |(stem, _)| stem);
    loosely(stem.trim_end_matches(['.', ')', ':']))
}

/// `None` if no row names a column of recordings and a column of texts.
fn with_header(contents: &str) -> Result<Option<Vec<(String, String)>>> {
    let is_header = |line: &str| {
        let has = |names: &[&str]| {
            line.split([',', ';', '\t', '|'])
                .any(|cell| names.contains(&cell.trim().trim_matches('"').to_lowercase().as_str()))
        };
        has(&NAME_COLUMNS) && has(&TEXT_COLUMNS)
    };
    let Some(header) = contents.lines().take(20).find(|line| is_header(line)) else { return Ok(None) };
    let sheet = match table::parse(contents, &TEXT_COLUMNS) {
        Ok(sheet) => sheet,
        // Typed by hand, with commas in the sentences: each line is a name and then all the rest.
        Err(_)
            if name_and_text(header)
                .is_some_and(|(_, rest)| TEXT_COLUMNS.contains(&rest.to_lowercase().as_str())) =>
        {
            return Ok(None);
        }
        Err(error) => return Err(error),
    };
    let find = |names: &[&str]| names.iter().find_map(|name| sheet.find(name));
    Ok(find(&NAME_COLUMNS).zip(find(&TEXT_COLUMNS)).map(|(name, text)| {
        let rows =
            (0..sheet.rows()).map(|row| (sheet.text(row, name).to_owned(), sheet.text(row, text).to_owned()));
        rows.filter(|(_, text)| !text.is_empty()).collect()
    }))
}

/// A name, a separator or a space, and the text. Either may be in quotes.
fn name_and_text(line: &str) -> Option<(String, String)> {
    const SEPARATORS: [char; 4] = ['\t', ',', ';', '|'];
    let line = line.trim();
    let (name, rest) = match line.strip_prefix('"') {
        Some(quoted) => quoted.split_once('"')?,
        None => line
            .split_once('\t')
            .or_else(|| line.split_once(|c: char| c.is_whitespace() || SEPARATORS.contains(&c)))?,
    };
    let rest = rest.trim_matches(|c: char| c.is_whitespace() || SEPARATORS.contains(&c));
    let unquoted = rest
        .strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'))
        .map(|inner| inner.replace("\"\"", "\""));
    (!rest.is_empty()).then(|| (name.to_owned(), unquoted.unwrap_or_else(|| rest.to_owned())))
}
