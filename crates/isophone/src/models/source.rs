//! Where a user's own basis or acoustic model is kept.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use isophone_io::model::ModelFile;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// The value of `--basis` or `--model`. Paths, strings and a file's bytes all convert with `.into()`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum ModelSource {
    /// The file, or the folder that it was written to.
    Path(PathBuf),
    /// A model that need not have been saved.
    Memory {
        /// What its file would hold.
        #[serde(serialize_with = "encode", deserialize_with = "decode")]
        contents: Arc<[u8]>,
    },
}

impl ModelSource {
    /// The file that is meant, where `file_name` is what a job calls it inside a folder.
    pub(crate) fn file(&self, file_name: &str) -> Option<PathBuf> {
        match self {
            Self::Path(folder) if folder.is_dir() => Some(folder.join(file_name)),
            Self::Path(file) => Some(file.clone()),
            Self::Memory { .. } => None,
        }
    }

    pub(crate) fn read(
        &self,
        file_name: &str,
        kind: &str,
        newest_version: u32,
    ) -> isophone_io::Result<ModelFile> {
        match self {
            Self::Memory { contents } => {
                ModelFile::from_bytes(contents, format!("the {kind} in memory"), kind, newest_version)
            }
            Self::Path(_) => ModelFile::read(self.file(file_name).unwrap_or_default(), kind, newest_version),
        }
    }
}

fn encode<S: Serializer>(contents: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&STANDARD.encode(contents))
}

fn decode<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Arc<[u8]>, D::Error> {
    STANDARD.decode(String::deserialize(deserializer)?).map(Arc::from).map_err(serde::de::Error::custom)
}

macro_rules! source_from_paths {
    ($($path:ty),*) => {$(
        impl From<$path> for ModelSource {
            fn from(path: $path) -> Self {
                Self::Path(path.into())
            }
        }
    )*};
}
source_from_paths!(PathBuf, &Path, OsString, &str);

impl From<Vec<u8>> for ModelSource {
    fn from(contents: Vec<u8>) -> Self {
        Self::Memory { contents: contents.into() }
    }
}
