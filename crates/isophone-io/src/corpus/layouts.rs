//! Transcripts that do not lie beside their recordings under the same name, as in published corpora.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::listing::{AUDIO, LABELS, Listing, rank};
use super::prompts::List;
use super::{Corpus, Found, split_id};
use crate::Problem;
use crate::error::listed_up_to;

/// Folders that sort files by their kind, and say nothing of who speaks. A name may go on, as `wav48` does.
const AUDIO_FOLDERS: &str = "wav wavs wave audio audios clips flac mp ogg sph sound sounds recordings media";
const TEXT_FOLDERS: &str = "transcript transcripts transcription transcriptions trans txt text texts lab labs label \
                            labels textgrid textgrids annotation annotations subtitles srt vtt cha";
/// Files that list what is said in many recordings, in order of preference. LibriSpeech's end in `.trans`.
const LISTS: &str = "metadata validated train dev test other invalidated transcripts transcript transcriptions \
                     prompts sentences text line_index utt_spk_text";

fn place_in(names: &str, name: &str) -> Option<usize> {
    names.split(' ').position(|known| known.eq_ignore_ascii_case(name))
}

fn sorts_by_kind(folder: &str) -> bool {
    let first_word = folder.split(|sign: char| sign.is_ascii_digit()).next().unwrap_or_default();
    let first_word = first_word.trim_end_matches("_files");
    place_in(AUDIO_FOLDERS, first_word).or(place_in(TEXT_FOLDERS, first_word)).is_some()
}

fn lacks_labels(found: &Found) -> bool {
    found.recording.label_files.is_empty() && found.recording.text.is_none()
}

/// Finds label files or texts for the recordings that have none, among the files that no recording is named after.
/// `--prompts` and `--text` make the corpus's own lists unwanted.
pub(super) fn complete(
    all: &mut [Found],
    listing: &Listing,
    folder: &Path,
    lists_wanted: bool,
    corpus: &mut Corpus,
) {
    if !all.iter().any(lacks_labels) {
        return;
    }
    let recorded: HashSet<String> = all.iter().map(|found| found.recording.id.to_lowercase()).collect();
    let unmatched = listing.labels.iter().filter(|(id, _)| !recorded.contains(*id));
    let mut strays: Vec<(String, PathBuf)> = unmatched.flat_map(|(_, files)| files.iter().cloned()).collect();
    // The input may be a corpus's folder of audio, with the transcripts beside that folder.
    let is_audio_folder = folder.file_name().is_some_and(|name| sorts_by_kind(&name.to_string_lossy()));
    if let Some(parent) = folder.parent().filter(|_| is_audio_folder) {
        let siblings = TEXT_FOLDERS.split(' ').map(|name| parent.join(name)).filter(|path| path.is_dir());
        let beside = siblings.map(|sibling| (sibling, usize::MAX)).chain([(parent.to_owned(), 1)]);
        let listings =
            beside.map(|(folder, depth)| Listing::new(&folder, depth, false, &mut Corpus::default()));
        strays.extend(listings.flat_map(|listing| listing.labels.into_values().flatten()));
    }
    strays.sort_by_cached_key(|(id, path)| (rank(path, &LABELS), id.clone()));
    match_by_name(all, &strays);
    if lists_wanted {
        read_lists(all, &strays, corpus);
    }
}

/// An ID without the folders that sort by kind, or VCTK's microphone.
fn essence(id: &str) -> String {
    let (folders, name) = split_id(id);
    let name = name.trim_end_matches("_mic1").trim_end_matches("_mic2");
    let parts = folders.split('/').filter(|folder| !folder.is_empty() && !sorts_by_kind(folder));
    parts.chain([name]).collect::<Vec<_>>().join("/").to_lowercase()
}

/// `a` from `a.wav`, `a.en` or `a.normalized`, to which other programs add their own extension.
fn without_tag(id: &str) -> Option<&str> {
    let (stem, tag) = id.rsplit_once('.')?;
    let language = tag.split('-').next()?;
    let is_language = language.len() == 2 && language.bytes().all(|byte| byte.is_ascii_lowercase());
    (is_language || tag == "normalized" || AUDIO.iter().any(|known| known.eq_ignore_ascii_case(tag)))
        .then_some(stem)
}

fn match_by_name(all: &mut [Found], strays: &[(String, PathBuf)]) {
    let mut files: HashMap<String, Vec<PathBuf>> = HashMap::new();
    for (id, path) in strays {
        let names = [Some(id.as_str()), without_tag(id)];
        names
            .into_iter()
            .flatten()
            .for_each(|name| files.entry(essence(name)).or_default().push(path.clone()));
    }
    for found in all.iter_mut().filter(|found| lacks_labels(found)) {
        let Some(files) = files.get(&essence(&found.recording.id)) else { continue };
        found.recording.label_files.clone_from(files);
        // In `ann/wav/01`, the speaker is not "wav".
        let (above, folder) = split_id(split_id(&found.recording.id).0);
        if sorts_by_kind(folder) && !above.is_empty() {
            found.stated_speaker = Some(above.to_owned());
        }
    }
}

/// A list serves the recordings in its own folder and below it.
fn read_lists(all: &mut [Found], strays: &[(String, PathBuf)], corpus: &mut Corpus) {
    let mut lists: Vec<_> = strays
        .iter()
        .filter(|(_, path)| rank(path, &["txt", "tsv", "csv"]).is_some())
        .filter_map(|(id, path)| {
            let (folder, name) = split_id(id);
            let preference = if name.ends_with(".trans") { 0 } else { place_in(LISTS, name)? };
            Some((std::cmp::Reverse(folder.len()), preference, folder, name, path))
        })
        .collect();
    lists.sort();
    let mut used = BTreeSet::new();
    for (_, _, folder, name, path) in lists {
        let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        // The recordings are in order of ID.
        let first = all.partition_point(|found| found.recording.id < prefix);
        let below = all[first..].iter_mut().take_while(|found| found.recording.id.starts_with(&prefix));
        let waiting: Vec<&mut Found> = below.filter(|found| lacks_labels(found)).collect();
        let file = format!("{prefix}{}", path.file_name().unwrap_or_default().display());
        match give_texts(path, name, waiting) {
            Ok(true) => drop(used.insert(file)),
            Ok(false) => {}
            Err(error) => corpus.problems.push(Problem::new(file, error.reason())),
        }
    }
    if !used.is_empty() {
        corpus.notes.push(format!("transcripts are taken from {}", listed_up_to(3, used)));
    }
}

/// Whether the list names any of the recordings.
fn give_texts(path: &Path, name: &str, waiting: Vec<&mut Found>) -> crate::Result<bool> {
    if waiting.is_empty() {
        return Ok(false);
    }
    let (list, mut any) = (List::read(path)?, false);
    for found in waiting {
        if list.give_text(found)? {
            any = true;
            // LibriSpeech has a folder for each speaker, and one in that for each chapter.
            let (above, chapter) = split_id(split_id(&found.recording.id).0);
            let speaker = split_id(above).1;
            if ["-", "_"].iter().any(|joint| name == format!("{speaker}{joint}{chapter}.trans")) {
                found.stated_speaker = Some(speaker.to_owned());
            }
        }
    }
    Ok(any)
}
