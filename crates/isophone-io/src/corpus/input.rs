//! What a job is given: a path, or the same things in memory.

use std::ffi::OsString;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize, Serializer};

use super::recording::{PhoneLabels, Recording};
use crate::audio::{AudioSource, Samples};
use crate::table::{Sheet, Table, is_table};
use crate::text;

/// One input of a job. Paths, strings, [`Audio`] and tables all convert with `.into()`.
#[derive(Clone, Debug, Deserialize)]
#[serde(from = "PathBuf")]
pub enum Input {
    /// A folder of recordings, an audio file, a Kaldi data folder or a table.
    Path(PathBuf),
    /// A recording in memory.
    Audio(Audio),
    /// A table of measurements in memory.
    Table(Arc<Sheet>),
}

/// A recording in memory, with what would lie beside its file.
#[derive(Clone, Debug)]
pub struct Audio(pub(super) Box<Recording>);

impl Audio {
    /// One channel at `rate` Hz, with full scale at ±1. The `id` stands for a path below a corpus's folder, so
    /// `ann/01` and `ann/02` are by one speaker.
    pub fn new(id: &str, samples: impl Into<Arc<[f32]>>, rate: u32) -> Self {
        let in_memory = Some(Samples { values: samples.into(), rate });
        Self(Box::new(Recording::new(
            text::canonical(id),
            AudioSource { in_memory, ..AudioSource::default() },
        )))
    }

    /// Adds what is said.
    pub fn with_text(mut self, text: impl Into<String>) -> Self {
        self.0.text = Some(text.into());
        self
    }

    /// Adds the times of the phones and words.
    pub fn with_labels(mut self, labels: PhoneLabels) -> Self {
        self.0.given_labels = Some(labels);
        self
    }
}

impl Input {
    /// `None` for an input in memory.
    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::Path(path) => Some(path),
            Self::Audio(_) | Self::Table(_) => None,
        }
    }

    /// Puts the files that match in place of each path with `*` or `?` that names nothing itself, since Windows
    /// shells leave that to the program.
    pub fn expand_wildcards(inputs: &[Self]) -> Vec<Self> {
        let matches = |input: &Self| {
            let pattern = input
                .path()
                .filter(|path| !path.exists())?
                .to_str()
                .filter(|text| text.contains(['*', '?']))?;
            let options = glob::MatchOptions {
                case_sensitive: !cfg!(windows),
                require_literal_separator: true,
                require_literal_leading_dot: true,
            };
            let found = glob::glob_with(&pattern.replace('[', "[[]"), options).ok()?;
            Some(found.flatten().map(Self::Path).collect::<Vec<_>>()).filter(|found| !found.is_empty())
        };
        inputs.iter().flat_map(|input| matches(input).unwrap_or_else(|| vec![input.clone()])).collect()
    }

    /// Whether this holds measurements and not recordings.
    pub fn is_table(&self) -> bool {
        matches!(self, Self::Table(_)) || self.path().is_some_and(is_table)
    }
}

impl fmt::Display for Input {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Path(path) => path.display().fmt(formatter),
            Self::Audio(Audio(recording)) => write!(formatter, "{} (in memory)", recording.id),
            Self::Table(_) => formatter.write_str("table (in memory)"),
        }
    }
}

/// Only the name, for the record of a run.
impl Serialize for Input {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

macro_rules! input_from_paths {
    ($($path:ty),*) => {$(
        impl From<$path> for Input {
            fn from(path: $path) -> Self {
                Self::Path(path.into())
            }
        }
    )*};
}
input_from_paths!(PathBuf, &Path, OsString, String, &str);

impl From<Audio> for Input {
    fn from(audio: Audio) -> Self {
        Self::Audio(audio)
    }
}

impl From<Sheet> for Input {
    fn from(sheet: Sheet) -> Self {
        Self::Table(Arc::new(sheet))
    }
}

impl From<&Table> for Input {
    fn from(table: &Table) -> Self {
        Sheet::from(table).into()
    }
}
