//! A job's inputs, as Python hands them over.

use std::path::PathBuf;

use isophone::{Audio, Input};
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use crate::errors::raise;

#[derive(FromPyObject)]
pub enum GivenInput<'py> {
    /// An ID, the samples and their rate.
    Audio(String, PyReadonlyArray1<'py, f32>, u32),
    /// A DataFrame as CSV.
    Table {
        #[pyo3(item)]
        csv: String,
    },
    Path(PathBuf),
}

impl GivenInput<'_> {
    pub fn into_input(self) -> PyResult<Input> {
        Ok(match self {
            Self::Audio(id, samples, rate) => Audio::new(&id, samples.as_slice()?, rate).into(),
            Self::Table { csv } => isophone_io::table::parse(&csv, &[]).map_err(raise)?.into(),
            Self::Path(path) => path.into(),
        })
    }
}
