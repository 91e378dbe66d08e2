//! What can go wrong with a file, in words that say what to do about it.

use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub type Result<T> = std::result::Result<T, Error>;

/// The sort of trouble, for callers that treat them differently.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ErrorKind {
    NotFound,
    /// The system would not let the file be read.
    Read,
    /// A result could not be written, or would have replaced something that is not ours.
    Write,
    Audio,
    Labels,
    /// A table, an array, a dictionary or other text.
    Format,
    Model,
    /// The inputs do not make a corpus, or an option does not fit them.
    Corpus,
}

#[derive(Clone, Debug, thiserror::Error, Serialize, Deserialize)]
#[error("{}{reason}", path.as_ref().map(|path| format!("{}: ", path.display())).unwrap_or_default())]
pub struct Error {
    kind: ErrorKind,
    path: Option<PathBuf>,
    reason: String,
    /// Whether the file is one of several that belong to a recording.
    companion: bool,
}

impl Error {
    /// `reason` says what was found and what to do, and holds no absolute path.
    pub fn new(kind: ErrorKind, reason: impl Into<String>) -> Self {
        Self { kind, path: None, reason: reason.into(), companion: false }
    }

    /// Names the file, unless one is named already.
    pub fn in_file(mut self, path: impl AsRef<Path>) -> Self {
        self.path.get_or_insert_with(|| path.as_ref().to_owned());
        self
    }

    pub fn reading(path: impl AsRef<Path>, cause: &io::Error) -> Self {
        match cause.kind() {
            io::ErrorKind::NotFound => {
                Self::new(ErrorKind::NotFound, "no such file or folder; check the path")
            }
            _ => Self::new(ErrorKind::Read, format!("cannot be read: {cause}")),
        }
        .in_file(path)
    }

    pub fn writing(path: impl AsRef<Path>, cause: &io::Error) -> Self {
        let remedy = match cause.kind() {
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded | io::ErrorKind::FileTooLarge => {
                "free some space, or choose another place with -o"
            }
            io::ErrorKind::InvalidFilename => "give the input a shorter or plainer name",
            _ => "choose another place with -o",
        };
        Self::new(ErrorKind::Write, format!("cannot be written: {cause}; {remedy}")).in_file(path)
    }

    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// The message without the path, fit for an output file.
    pub fn reason(&self) -> String {
        match self.path.as_ref().and_then(|path| path.extension()).filter(|_| self.companion) {
            Some(extension) => format!("its .{} file: {}", extension.display(), self.reason),
            None => self.reason.clone(),
        }
    }

    /// A problem is filed under the recording's ID, so its reason must say which label file is meant.
    pub(crate) fn in_companion(self, path: &Path) -> Self {
        Self { companion: true, ..self.in_file(path) }
    }
}

/// A file that was left out of a run, and why. One row of `problems.csv`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Problem {
    pub file: String,
    pub problem: String,
}

impl Problem {
    pub fn new(file: impl Into<String>, problem: impl Into<String>) -> Self {
        Self { file: file.into(), problem: problem.into() }
    }
}

/// `1 speaker`, `2 speakers`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A few names for a message, quoted, with a count of the rest.
pub(crate) fn listed(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    listed_up_to(12, names)
}

pub fn listed_up_to(most: usize, names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut names = names.into_iter();
    let shown: Vec<String> = names.by_ref().take(most).map(|name| quoted(name.as_ref())).collect();
    match names.count() {
        0 => shown.join(", "),
        rest => format!("{} and {rest} more", shown.join(", ")),
    }
}

/// A user's text for a message: short, on one line, and harmless to a terminal.
pub fn quoted(text: &str) -> String {
    const LONGEST: usize = 60;
    let start: String = text.chars().take(LONGEST).map(|c| if c.is_control() { ' ' } else { c }).collect();
    format!("\"{start}{}\"", if text.chars().nth(LONGEST).is_some() { "…" } else { "" })
}
