//! What jobs return, on its way to Python.

use isophone::Table;
use isophone_io::table::Column;
use isophone_report::figure::Figure;
use ndarray::ArrayD;
use numpy::IntoPyArray;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};

use crate::errors::bad_data;

type Build = dyn FnOnce(Python) -> PyResult<Bound<PyAny>> + Send;

/// Built on the job's thread, without the interpreter lock.
pub enum Value {
    /// Becomes a DataFrame.
    Table(Table),
    Figure(Figure),
    /// Becomes an instance of one of our classes.
    Object(Box<Build>),
    Array(ArrayD<f32>),
    Bytes(Vec<u8>),
    /// Numbers, text, and lists and dictionaries of them.
    Plain(serde_json::Value),
    Dictionary(Vec<(String, Value)>),
}

impl Value {
    pub fn dictionary(entries: impl IntoIterator<Item = (impl Into<String>, Self)>) -> Self {
        Self::Dictionary(entries.into_iter().map(|(name, value)| (name.into(), value)).collect())
    }

    pub fn plain(value: impl serde::Serialize) -> Self {
        Self::Plain(serde_json::to_value(value).unwrap_or_default())
    }

    pub fn into_python(self, py: Python) -> PyResult<Bound<PyAny>> {
        let build = |module: &str, name: &str, from| py.import(module)?.call_method1(name, (from,));
        match self {
            Self::Table(table) => {
                let columns = PyDict::new(py);
                for (name, column) in table.columns {
                    match column {
                        Column::Text(text) => {
                            columns.set_item(name, (text.values, text.codes.into_pyarray(py)))?
                        }
                        Column::Integer(values) => columns.set_item(name, values.into_pyarray(py))?,
                        Column::Number(values) => columns.set_item(name, values.into_pyarray(py))?,
                    }
                }
                build("isophone._results", "data_frame", columns.into_any())
            }
            Self::Figure(figure) => {
                let drawing = serde_json::to_string(&figure).map_err(bad_data)?;
                build("isophone._figure", "Figure", drawing.into_bound_py_any(py)?)
            }
            Self::Object(build) => build(py),
            Self::Array(array) => Ok(array.into_pyarray(py).into_any()),
            Self::Bytes(bytes) => Ok(PyBytes::new(py, &bytes).into_any()),
            Self::Plain(value) => build("json", "loads", value.to_string().into_bound_py_any(py)?),
            Self::Dictionary(entries) => {
                let dictionary = PyDict::new(py);
                for (name, value) in entries {
                    dictionary.set_item(name, value.into_python(py)?)?;
                }
                Ok(dictionary.into_any())
            }
        }
    }
}

fn figure(drawing: &str) -> PyResult<Figure> {
    serde_json::from_str(drawing).map_err(bad_data)
}

#[pyfunction]
pub fn figure_svg(drawing: &str) -> PyResult<String> {
    Ok(figure(drawing)?.svg())
}

#[pyfunction]
pub fn figure_pdf(py: Python, drawing: &str) -> PyResult<Vec<u8>> {
    let figure = figure(drawing)?;
    py.detach(|| figure.pdf()).map_err(bad_data)
}

#[pyfunction]
pub fn figure_png(py: Python, drawing: &str) -> PyResult<Vec<u8>> {
    let figure = figure(drawing)?;
    py.detach(|| figure.png()).map_err(bad_data)
}
