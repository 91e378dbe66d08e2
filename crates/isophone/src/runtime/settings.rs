//! Each job has one settings struct. Its `#[arg]` attributes state the defaults, and its doc comments are
//! the help, so the command line, Python and Rust cannot drift apart.

use clap::{Args, Command};

use crate::{Error, Result};

/// The settings as they are when no flag is given.
pub(crate) fn defaults<Settings: Args>() -> Settings {
    let command = Settings::augment_args(Command::new("defaults")).mut_args(|flag| flag.required(false));
    let matches = command.try_get_matches_from(["defaults"]).expect("no flag is required");
    Settings::from_arg_matches(&matches).expect("every setting has a default")
}

/// Implements `Default` from the flags' defaults.
macro_rules! default_from_flags {
    ($settings:ty) => {
        impl Default for $settings {
            fn default() -> Self {
                $crate::runtime::settings::defaults()
            }
        }
    };
}
pub(crate) use default_from_flags;

/// Refuses a value outside `range`, whichever interface it came through.
pub(crate) fn require_within<T: PartialOrd + std::fmt::Display>(
    flag: &str,
    value: T,
    range: std::ops::RangeInclusive<T>,
) -> Result<T> {
    if range.contains(&value) {
        return Ok(value);
    }
    Err(Error::Setting(format!("--{flag} is {value}, but must be from {} to {}", range.start(), range.end())))
}

/// Refuses a `--figure-width` that is not a page's in millimetres, such as one in centimetres or inches.
pub(crate) fn require_figure_width(millimetres: Option<f64>) -> Result<()> {
    match millimetres {
        Some(width) if !(40.0..=330.0).contains(&width) => {
            Err(Error::Setting(format!("--figure-width is {width}, but must be from 40 to 330 millimetres")))
        }
        _ => Ok(()),
    }
}
