//! The part of an analysis that stays in Rust, to draw figures when they are asked for.

use isophone::report::analysis::{self, SpeakerResult};
use isophone::report::figure::Figure;
use pyo3::exceptions::PyKeyError;
use pyo3::prelude::*;

use crate::threads::briefly;
use crate::value::{Value, pack, unpack};

#[pyclass(frozen, module = "isophone._native")]
pub struct Overview(pub analysis::Overview);

impl Overview {
    fn find(&self, speaker: &str) -> PyResult<(usize, &SpeakerResult)> {
        let mut speakers = self.0.speakers.iter().enumerate();
        speakers
            .find(|(_, found)| found.name == speaker)
            .ok_or_else(|| PyKeyError::new_err(speaker.to_owned()))
    }
}

fn by_name(figures: impl IntoIterator<Item = (impl Into<String>, Figure)>) -> Value {
    Value::dictionary(figures.into_iter().map(|(name, figure)| (name, Value::Figure(figure))))
}

#[pymethods]
impl Overview {
    #[new]
    fn unpickle(packed: &[u8]) -> PyResult<Self> {
        unpack(packed).map(Self)
    }

    fn __getnewargs__(&self) -> PyResult<(Vec<u8>,)> {
        Ok((pack(&self.0)?,))
    }

    fn findings(&self, py: Python) -> PyResult<Vec<String>> {
        briefly(py, None, || self.0.findings())
    }

    fn figures<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        briefly(py, None, || by_name(self.0.figures()))?.into_python(py)
    }

    fn speaker_figures<'py>(&self, py: Python<'py>, speaker: &str) -> PyResult<Bound<'py, PyAny>> {
        let (index, _) = self.find(speaker)?;
        briefly(py, None, || by_name(self.0.speaker_figures(index)))?.into_python(py)
    }

    fn structure(&self, speaker: &str) -> PyResult<Vec<u8>> {
        pack(&self.find(speaker)?.1.structure)
    }
}
