//! `--text`, `--prompts` and a corpus's own lists: what was said, given once for many recordings.

use std::collections::HashMap;
use std::path::Path;

use super::attributes::loosely;
use super::{Corpus, Discovery, Found, Source, listing, split_id, unusable};
use crate::error::{listed, quoted};
use crate::transcripts::{Prompt, read_prompts};
use crate::{Result, text};

pub(super) fn assign(sources: &mut [Source], discovery: &Discovery, corpus: &mut Corpus) -> Result<()> {
    let all: Vec<&mut Found> = sources.iter_mut().flat_map(|source| &mut source.found).collect();
    match (&discovery.text, &discovery.prompts) {
        (Some(_), Some(_)) => Err(unusable("--text and --prompts both say what was said; give only one")),
        (Some(text), None) => {
            if all.len() > 1 {
                corpus.notes.push(format!("--text is used for all {} recordings", all.len()));
            }
            all.into_iter().for_each(|found| found.recording.text = Some(text.clone()));
            Ok(())
        }
        (None, Some(path)) => from_list(path, all, corpus).map_err(|error| error.in_file(path)),
        (None, None) => Ok(()),
    }
}

fn from_list(path: &Path, all: Vec<&mut Found>, corpus: &mut Corpus) -> Result<()> {
    let list = List::read(path)?;
    let (total, mut unmatched) = (all.len(), Vec::new());
    for found in all {
        if !list.give_text(found)? {
            unmatched.push(found.recording.id.clone());
        }
    }
    match unmatched.first() {
        Some(first) if unmatched.len() == total => Err(unusable(format!(
            "names none of the recordings{}; start each line with a recording's name, as in `{} We call it bear`",
            list.opening.map(|opening| format!(" (it begins {opening})")).unwrap_or_default(),
            split_id(first).1
        ))),
        Some(_) => {
            corpus.notes.push(format!("--prompts has no line for {}", listed(unmatched)));
            Ok(())
        }
        None => Ok(()),
    }
}

pub(super) struct List {
    file_name: String,
    /// Its first line, for a message.
    opening: Option<String>,
    prompts: HashMap<String, Vec<Prompt>>,
}

impl List {
    pub fn read(path: &Path) -> Result<Self> {
        let all = read_prompts(path)?;
        let opening = all.first().map(|first| quoted(&format!("{} {}", first.name, first.text)));
        let mut prompts: HashMap<String, Vec<Prompt>> = HashMap::new();
        for prompt in all {
            prompts.entry(key(&prompt.name)).or_default().push(prompt);
        }
        // A list may give paths from above the input, as in `wavs/a.wav`.
        let in_folders: Vec<String> = prompts.keys().filter(|name| name.contains('/')).cloned().collect();
        let mut by_file_name: HashMap<String, Vec<&String>> = HashMap::new();
        in_folders.iter().for_each(|name| by_file_name.entry(key(split_id(name).1)).or_default().push(name));
        for (file_name, names) in by_file_name.into_iter().filter(|(_, names)| names.len() == 1) {
            let same = prompts[names[0]].clone();
            prompts.entry(format!("*/{file_name}")).or_insert(same);
        }
        Ok(Self { file_name: path.file_name().unwrap_or_default().display().to_string(), opening, prompts })
    }

    /// Gives a recording its text, and its speaker if the list has them. False if the list does not name it.
    pub fn give_text(&self, Found { recording, stated_speaker }: &mut Found) -> Result<bool> {
        // The most specific name wins: `anna/anna_01`, then `anna_01`, then `01`.
        let id = &recording.id;
        let starts =
            std::iter::once(0).chain(id.match_indices(['/', '_', '-', ' ']).map(|(place, _)| place + 1));
        let in_any_folder = (!id.contains('/')).then(|| format!("*/{}", key(id)));
        let mut names = starts.map(|start| key(&id[start..])).chain(in_any_folder);
        let Some(prompts) = names.find_map(|name| self.prompts.get(&name)) else { return Ok(false) };
        if prompts.iter().any(|prompt| prompt.text != prompts[0].text) {
            return Err(unusable(format!("gives two different texts for {}; keep one", quoted(id))));
        }
        if stated_speaker.is_none() && !id.contains('/') {
            stated_speaker.clone_from(&prompts[0].speaker);
        }
        (recording.text, recording.text_file) = (Some(prompts[0].text.clone()), Some(self.file_name.clone()));
        Ok(true)
    }
}

fn key(name: &str) -> String {
    let name = text::canonical(name).replace('\\', "/");
    let is_audio = |extension: &str| listing::AUDIO.iter().any(|known| known.eq_ignore_ascii_case(extension));
    let stem = name
        .rsplit_once('.')
        .filter(|(_, extension)| is_audio(extension))
        .map_or(&name[..], |(stem, _)| stem);
    loosely(stem.trim_start_matches("./").trim_end_matches(['.', ')', ':']))
}
