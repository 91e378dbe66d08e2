//! The files and folders that a run reads, which its outputs must never replace.

use std::path::PathBuf;

use clap::builder::ValueParser;
use clap::{Arg, Args, Command, value_parser};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::frames::choice::FeatureChoice;
use crate::models::encoder::EncoderSource;
use crate::models::source::ModelSource;

/// The paths in every setting whose type can hold one, so that a new setting is protected with nothing to list.
pub(super) fn paths_in<Settings: Args>(settings: &Value) -> Vec<PathBuf> {
    let path_in = |flag: &Arg| {
        let model = || match read(flag, settings, value_parser!(ModelSource).into())? {
            ModelSource::Path(path) => Some(path),
            ModelSource::Memory { .. } => None,
        };
        let features = || match read(flag, settings, value_parser!(FeatureChoice).into())? {
            FeatureChoice::Files(folder) => Some(folder),
            _ => None,
        };
        let encoder = || {
            read::<EncoderSource>(flag, settings, value_parser!(EncoderSource).into())?
                .folder()
                .map(PathBuf::from)
        };
        read(flag, settings, ValueParser::path_buf()).or_else(model).or_else(features).or_else(encoder)
    };
    Settings::augment_args(Command::new("settings")).get_arguments().filter_map(path_in).collect()
}

/// The flag's value, if it is of the type that `parser` gives.
fn read<T: DeserializeOwned>(flag: &Arg, settings: &Value, parser: ValueParser) -> Option<T> {
    let has_type = flag.get_value_parser().type_id() == parser.type_id();
    T::deserialize(settings.get(flag.get_id().as_str()).filter(|_| has_type)?).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(clap::Args)]
    struct Settings {
        #[arg(long, value_name = "ANYTHING")]
        list: Option<PathBuf>,
        #[arg(long)]
        model: Option<ModelSource>,
        #[arg(long)]
        features: Option<FeatureChoice>,
        #[arg(long, value_name = "FILE")]
        tier: Option<String>,
    }

    #[test]
    fn a_path_is_known_by_its_type_whatever_its_help_says() {
        let paths = |features| {
            paths_in::<Settings>(
                &serde_json::json!({ "list": "a", "model": "b", "features": features, "tier": "d" }),
            )
        };
        assert_eq!(paths("c"), ["a", "b", "c"].map(PathBuf::from));
        assert_eq!(paths("mfcc"), ["a", "b"].map(PathBuf::from));
    }
}
