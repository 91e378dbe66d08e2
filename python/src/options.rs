//! Keyword arguments, as JSON, to a job's settings. Names, defaults and help all come from the settings struct.

use isophone::{Error, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

pub trait Settings: clap::Args + Default + Serialize + DeserializeOwned + Sync {}
impl<T: clap::Args + Default + Serialize + DeserializeOwned + Sync> Settings for T {}

/// Settings that `options` leaves out take their defaults.
pub fn parse<T: DeserializeOwned>(options: &str) -> Result<T> {
    serde_json::from_str(options).map_err(|cause| {
        // Serde does not say which field it was reading, so try each by itself.
        let given: Map<String, Value> = serde_json::from_str(options).unwrap_or_default();
        let blame = |(name, value): (&String, &Value)| {
            let cause = serde_json::from_value::<T>(json!({ name: value })).err()?;
            Some(Error::Setting(format!("{name}={value} cannot be used: {cause}")))
        };
        given.iter().find_map(blame).unwrap_or_else(|| Error::setting(cause))
    })
}

/// For each setting: its default, its help and its choices.
pub fn describe<T: Settings>() -> Value {
    let command = T::augment_args(clap::Command::new("settings"));
    let Value::Object(defaults) = json!(T::default()) else { return json!({}) };
    let describe = |(name, default): (String, Value)| {
        let flag = command.get_arguments().find(|flag| flag.get_id() == name.as_str());
        let help = flag.and_then(clap::Arg::get_help).map(ToString::to_string).unwrap_or_default();
        let choices =
            flag.filter(|_| !default.is_boolean()).map(clap::Arg::get_possible_values).unwrap_or_default();
        let choices: Vec<&str> = choices.iter().map(|choice| choice.get_name()).collect();
        (name, json!({ "default": default, "help": help, "choices": choices }))
    };
    Value::Object(defaults.into_iter().map(describe).collect())
}
