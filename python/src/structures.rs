//! Speakers' structures. Python holds each as packed bytes, so that it pickles.

use std::collections::BTreeMap;

use isophone::core::structure::{
    Category, Estimator, Observation, Recipe, Speech, Structure, System, Tree, path,
};
use isophone_report::figure;
use ndarray::{ArrayView2, Axis};
use numpy::{IntoPyArray, PyArray2, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::errors::{bad_data, bad_setting, require_finite};
use crate::packing::{pack, unpack};
use crate::threads::patiently;
use crate::value::Value;

/// A token's count of consecutive rows of frames, its duration, and its phone, previous phone, next phone and word.
type Described = (usize, f64, [String; 4]);

/// The structure, and the whole system with its contrasts.
#[pyfunction]
pub fn structure_of<'py>(
    frames: PyReadonlyArray2<'py, f64>,
    mut tokens: Vec<Described>,
    paper: bool,
    mixtures: usize,
) -> PyResult<(Vec<u8>, Vec<u8>)> {
    require_finite("tokens", frames.as_slice()?, 1e100)?;
    if !(1..=16).contains(&mixtures) {
        return Err(bad_setting(format!("mixtures is {mixtures}, but must be from 1 to 16")));
    }
    tokens.iter_mut().for_each(|(.., [phone, ..])| *phone = isophone_io::text::canonical(phone));
    let recipe = Recipe { method: if paper { Estimator::Paper } else { Estimator::Corrected }, mixtures };
    let (py, frames) = (frames.py(), frames.as_array().to_owned());
    let system = patiently(py, None, move || system(frames.view(), &tokens, recipe))?;
    match &system.failure {
        Some(failure) => Err(bad_data(failure)),
        None => Ok((pack(&system.structure)?, pack(&system)?)),
    }
}

fn system(mut frames: ArrayView2<f64>, tokens: &[Described], recipe: Recipe) -> System {
    let mut counts: BTreeMap<&String, usize> = BTreeMap::new();
    tokens.iter().for_each(|(.., [phone, ..])| *counts.entry(phone).or_default() += 1);
    let categories: Vec<Category> =
        counts.into_iter().map(|(name, count)| Category::whole(name.clone(), count)).collect();
    let course = |&(rows, ..): &Described| {
        let own;
        (own, frames) = frames.split_at(Axis(0), rows);
        (own, path(own, 0.0..rows as f64))
    };
    let courses: Vec<_> = tokens.iter().map(course).collect();
    let observations =
        tokens.iter().zip(&courses).map(|((_, duration, [phone, previous, next, word]), (frames, path))| {
            let category = categories.partition_point(|category| category.name < *phone);
            Observation { category, previous, next, word, path, duration: *duration, frames: frames.view() }
        });
    Speech { categories: &categories, tokens: &observations.collect::<Vec<_>>(), recipe }.system(true)
}

#[pyfunction]
pub fn system_contrasts<'py>(py: Python<'py>, system: &[u8]) -> PyResult<Bound<'py, PyAny>> {
    let mut table = isophone::analyze::contrast_table(&[("", &unpack(system)?)]);
    table.columns.retain(|(name, _)| name != "speaker");
    Value::Table(table).into_python(py)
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
