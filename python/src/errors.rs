//! Rust errors as the exceptions in `isophone._errors`.

use std::fmt::Display;
use std::ops::Neg;

use isophone::Error;
use isophone_io::ErrorKind;
use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::{PyErr, PyResult, import_exception};

import_exception!(isophone._errors, DataError);
import_exception!(isophone._errors, FileError);
import_exception!(isophone._errors, FormatError);
import_exception!(isophone._errors, MissingFileError);
import_exception!(isophone._errors, ModelError);
import_exception!(isophone._errors, SettingError);
import_exception!(isophone._errors, WorkerError);

pub fn raise(error: impl Into<Error>) -> PyErr {
    let error = error.into();
    let message = error.to_string();
    match error {
        Error::File(cause) => match cause.kind() {
            ErrorKind::NotFound => MissingFileError::new_err(message),
            ErrorKind::Read | ErrorKind::Write => FileError::new_err(message),
            ErrorKind::Audio | ErrorKind::Labels | ErrorKind::Format => FormatError::new_err(message),
            ErrorKind::Model => ModelError::new_err(message),
            ErrorKind::Corpus => DataError::new_err(message),
        },
        Error::Setting(_) => SettingError::new_err(message),
        Error::Data(_) => DataError::new_err(message),
        Error::Worker(_) => WorkerError::new_err(message),
        Error::Interrupted => PyKeyboardInterrupt::new_err(()),
    }
}

pub fn bad_data(cause: impl Display) -> PyErr {
    raise(Error::data(cause))
}

pub fn bad_setting(cause: impl Display) -> PyErr {
    raise(Error::setting(cause))
}

/// Refuses NaN, and values beyond ±`largest`.
pub fn require_finite<T>(name: &str, values: &[T], largest: T) -> PyResult<()>
where
    T: Copy + PartialOrd + Neg<Output = T> + Into<f64>,
{
    let usable = |value: T| (value >= -largest) & (value <= largest);
    // No early exit, so that the usual case is one vectorised pass.
    if values.iter().fold(true, |all, &value| all & usable(value)) {
        return Ok(());
    }
    let found = values.iter().find(|&&value| !usable(value)).map_or(f64::NAN, |&value| value.into());
    Err(bad_data(match found.is_finite() {
        true => format!("{name} holds {found:e}, which is too large"),
        false => format!("{name} holds {found}, but every value must be finite"),
    }))
}
