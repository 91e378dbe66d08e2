//! The part of an analysis that stays in Rust, to draw figures when they are asked for.

use isophone::core::structure::survey::{self, SpeakerResult};
use isophone_report::analysis::{Look, figures, speaker_figures};
use isophone_report::figure::Figure;
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyKeyError;
use pyo3::prelude::*;

use crate::packing::{pack, unpack};
use crate::threads::briefly;
use crate::value::Value;

#[pyclass(frozen, module = "isophone._native")]
pub struct Overview(pub survey::Overview, pub Look);

impl Overview {
    pub fn into_value(self) -> Value {
        Value::Object(Box::new(|py| self.into_bound_py_any(py)))
    }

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
        unpack(packed).map(|(overview, look)| Self(overview, look))
    }

    fn __getnewargs__(&self) -> PyResult<(Vec<u8>,)> {
        Ok((pack(&(&self.0, self.1))?,))
    }

    fn figures<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        briefly(py, None, || by_name(figures(&self.0, &self.1)))?.into_python(py)
    }

    fn speaker_figures<'py>(&self, py: Python<'py>, speaker: &str) -> PyResult<Bound<'py, PyAny>> {
        let (index, _) = self.find(speaker)?;
        briefly(py, None, || by_name(speaker_figures(&self.0, index, &self.1)))?.into_python(py)
    }

    fn structure(&self, speaker: &str) -> PyResult<(Vec<u8>, Vec<u8>)> {
        let system = &self.find(speaker)?.1.system;
        Ok((pack(&system.structure)?, pack(system)?))
    }
}
