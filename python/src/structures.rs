//! Speakers' structures. Python holds each as packed bytes, so that it pickles.

use isophone::core::structure::{Estimator, Recipe, Structure, Tokens, Tree};
use isophone::report::figure;
use numpy::{IntoPyArray, PyArray2, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::errors::{bad_data, bad_setting, require_finite};
use crate::packing::{pack, unpack};
use crate::threads::patiently;
use crate::value::Value;

/// Each token is a phone and a count of consecutive rows of `frames`.
#[pyfunction]
pub fn structure_of(
    frames: PyReadonlyArray2<f64>,
    tokens: Vec<(String, usize)>,
    paper: bool,
    mixtures: usize,
) -> PyResult<Vec<u8>> {
    require_finite("tokens", frames.as_slice()?, 1e100)?;
    if !(1..=16).contains(&mixtures) {
        return Err(bad_setting(format!("mixtures is {mixtures}, but must be from 1 to 16")));
    }
    let (py, mut rest) = (frames.py(), frames.as_array());
    let mut collected = Tokens::new(rest.ncols()).keeping_frames(mixtures > 1);
    for (phone, rows) in tokens {
        let (token, later) = rest.split_at(ndarray::Axis(0), rows);
        collected.add(&isophone::io::text::canonical(&phone), "", token);
        rest = later;
    }
    let recipe = Recipe { method: if paper { Estimator::Paper } else { Estimator::Corrected }, mixtures };
    match patiently(py, None, move || Structure::with_contrasts(&collected, recipe))? {
        (_, _, Some(failure)) => Err(bad_data(failure)),
        (structure, ..) => pack(&structure),
    }
}

type Parts<'py> = (Vec<String>, Vec<usize>, Bound<'py, PyArray2<f64>>);

/// The phones, their token counts, and the edges.
#[pyfunction]
pub fn structure_parts<'py>(py: Python<'py>, structure: &[u8]) -> PyResult<Parts<'py>> {
    let structure: Structure = unpack(structure)?;
    let matrix = structure.matrix().into_pyarray(py);
    Ok((structure.phones, structure.tokens, matrix))
}

/// The distance, and the correlation of the edges.
#[pyfunction]
pub fn compare_structures(first: &[u8], second: &[u8]) -> PyResult<(f64, f64)> {
    let comparison = unpack::<Structure>(first)?.compare(&unpack(second)?);
    Ok((comparison.distance, comparison.correlation))
}

#[pyfunction]
pub fn mean_structure(members: Vec<Vec<u8>>) -> PyResult<Vec<u8>> {
    let members: Vec<Structure> = members.iter().map(|member| unpack(member)).collect::<PyResult<_>>()?;
    pack(&Structure::mean(&members.iter().collect::<Vec<_>>()))
}

#[pyfunction]
pub fn structure_tree<'py>(py: Python<'py>, structure: &[u8]) -> PyResult<Bound<'py, PyAny>> {
    let structure: Structure = unpack(structure)?;
    let tree = Tree::ward(structure.matrix().view());
    if tree.order().len() < 2 {
        return Err(bad_data("a tree needs two phones with a known distance"));
    }
    Value::Figure(figure::tree("Tree of the phones", &tree, &structure.phones, &Default::default()))
        .into_python(py)
}
