//! The audio and label files below a folder.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use walkdir::WalkDir;

use super::Corpus;
use crate::output::holds_only_results;
use crate::paths::resolved;
use crate::{Error, Problem, text};

/// In order of preference, where one recording is there in two formats. The last few are not read, but are
/// listed so that they are refused by name and not passed over.
pub(super) const AUDIO: [&str; 34] = [
    "wav", "wave", "bwf", "rf64", "w64", "flac", "aiff", "aif", "aifc", "sph", "nist", "au", "snd", "caf",
    "ogg", "oga", "opus", "mp3", "m4a", "m4b", "aac", "webm", "mka", "mp4", "mov", "mkv", "3gp", "wma",
    "amr", "shn", "gsm", "wv", "wv1", "avi",
];
/// In order of preference.
pub(super) const LABELS: [&str; 20] = [
    "textgrid", "eaf", "phn", "phones", "ctm", "lab", "txt", "wrd", "words", "cha", "docx", "srt", "vtt",
    "sbv", "json", "tsv", "csv", "rtf", "doc", "odt",
];

pub(super) fn rank(path: &Path, extensions: &[&str]) -> Option<usize> {
    let extension = path.extension()?;
    extensions.iter().position(|known| extension.eq_ignore_ascii_case(known))
}

/// Whether a file has the extension of a recording.
pub fn is_audio_name(path: &Path) -> bool {
    rank(path, &AUDIO).is_some()
}

/// The parts of a relative path, composed and joined with `/`.
pub(super) fn slashed(path: &Path) -> String {
    let parts: Vec<_> = path.iter().map(|part| part.to_string_lossy()).collect();
    text::canonical(&parts.join("/"))
}

/// The audio and label files below one folder, by ID, the preferred format first.
#[derive(Default)]
pub(super) struct Listing {
    pub audio: BTreeMap<String, Vec<PathBuf>>,
    /// Keyed in lower case, since `SA1.WAV` often lies beside `sa1.phn`.
    pub labels: HashMap<String, Vec<(String, PathBuf)>>,
}

impl Listing {
    pub fn new(folder: &Path, depth: usize, skip_results: bool, corpus: &mut Corpus) -> Self {
        let identify = |(path, is_link): (PathBuf, bool)| {
            let is_file = if is_link { path.metadata().map(|target| target.is_file()) } else { Ok(true) };
            (is_file, relative(&path.with_extension(""), folder), path)
        };
        let files: Vec<_> =
            candidates(folder, depth, skip_results, corpus).into_par_iter().map(identify).collect();
        let mut listing = Self::default();
        for (is_file, id, path) in files {
            match is_file {
                Ok(true) if rank(&path, &AUDIO).is_some() => listing.audio.entry(id).or_default().push(path),
                Ok(true) => listing.labels.entry(id.to_lowercase()).or_default().push((id, path)),
                Ok(false) => corpus
                    .problems
                    .push(Problem::new(relative(&path, folder), "is a link to something that is not a file")),
                Err(cause) => corpus.problems.push(unreadable(&path, folder, &cause)),
            }
        }
        listing.audio.values_mut().for_each(|paths| paths.sort_by_key(|path| rank(path, &AUDIO)));
        listing.labels.values_mut().for_each(|paths| paths.sort_by_key(|(_, path)| rank(path, &LABELS)));
        listing
    }

    /// The label files of this name, in any letter case unless that is another recording's name.
    pub fn labels_of(&self, id: &str) -> Vec<PathBuf> {
        let candidates = self.labels.get(&id.to_lowercase()).map_or(&[][..], Vec::as_slice);
        let exact = candidates.iter().any(|(name, _)| name == id) && self.audio.is_empty();
        let fits = |name: &String| name == id || !exact && !self.audio.contains_key(name);
        candidates.iter().filter(|(name, _)| fits(name)).map(|(_, path)| path.clone()).collect()
    }
}

/// The files with a known extension, and whether each is a link. Following those is most of the work in a corpus
/// of links, so it is left to the caller's threads.
fn candidates(folder: &Path, depth: usize, skip_results: bool, corpus: &mut Corpus) -> Vec<(PathBuf, bool)> {
    let root = resolved(folder);
    let (mut files, mut visited) = (Vec::new(), HashSet::from([root.clone()]));
    let mut tops = VecDeque::from([(folder.to_owned(), depth)]);
    while let Some((top, depth)) = tops.pop_front() {
        let mut walk = WalkDir::new(&top)
            .min_depth(1)
            .max_depth(depth)
            .sort_by(|a, b| a.path().as_os_str().cmp(b.path().as_os_str()))
            .into_iter();
        while let Some(entry) = walk.next() {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) => {
                    let path = error.path().unwrap_or(&top);
                    let cause = error.io_error().filter(|_| !is_clutter(path));
                    corpus.problems.extend(cause.map(|cause| unreadable(path, folder, cause)));
                    continue;
                }
            };
            let (path, kind) = (entry.path(), entry.file_type());
            let is_known = rank(path, &AUDIO).or(rank(path, &LABELS)).is_some();
            if is_known && (kind.is_file() || kind.is_symlink()) && !is_clutter(path) {
                files.push((entry.into_path(), kind.is_symlink()));
            } else if entry.depth() < depth && (kind.is_dir() || kind.is_symlink() && path.is_dir()) {
                let results = skip_results && holds_only_results(path);
                if results {
                    corpus.notes.push(format!(
                        "{} holds earlier results, so it was not read",
                        relative(path, folder)
                    ));
                }
                // A link to a folder that is walked anyway, or to one above, would count recordings twice.
                let mut is_new = |real: PathBuf| {
                    !root.starts_with(&real)
                        && !real.ancestors().any(|above| visited.contains(above))
                        && visited.insert(real)
                };
                let skipped = results || is_clutter(path);
                if kind.is_dir() && skipped {
                    walk.skip_current_dir();
                } else if kind.is_symlink() && !skipped && is_new(resolved(path)) {
                    tops.push_back((path.to_owned(), depth - entry.depth()));
                }
            }
        }
    }
    files
}

/// Whether there is an audio file anywhere below `folder`.
pub fn holds_recordings(folder: &Path) -> bool {
    !Listing::new(folder, usize::MAX, true, &mut Corpus::default()).audio.is_empty()
}

fn relative(path: &Path, folder: &Path) -> String {
    slashed(path.strip_prefix(folder).unwrap_or(path))
}

fn unreadable(path: &Path, folder: &Path, cause: &std::io::Error) -> Problem {
    Problem::new(relative(path, folder), Error::reading(path, cause).reason())
}

fn is_clutter(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    name.starts_with(b".")
        || name.starts_with(b"~$")
        || [&b"__MACOSX"[..], b"$RECYCLE.BIN", b"@eaDir"].contains(&name)
}
