//! The value of `--features`: which frames a job works on.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// Which frames `analyze` works on. Any name but those of the built-in kinds is a folder.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub enum FeatureChoice {
    /// `mfcc`.
    Cepstra,
    /// `intrinsic`.
    Intrinsic,
    /// `formants`: F1, F2 and F3 of the vowels.
    Formants,
    /// A folder with `ID.npy` for each recording, from another front end.
    Files(PathBuf),
}

impl From<String> for FeatureChoice {
    fn from(name: String) -> Self {
        match name.as_str() {
            "mfcc" => Self::Cepstra,
            "intrinsic" => Self::Intrinsic,
            "formants" => Self::Formants,
            _ => Self::Files(name.into()),
        }
    }
}

impl From<FeatureChoice> for String {
    fn from(choice: FeatureChoice) -> Self {
        match choice {
            FeatureChoice::Cepstra => "mfcc".into(),
            FeatureChoice::Intrinsic => "intrinsic".into(),
            FeatureChoice::Formants => "formants".into(),
            FeatureChoice::Files(folder) => folder.to_string_lossy().into_owned(),
        }
    }
}
