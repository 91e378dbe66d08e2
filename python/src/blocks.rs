//! The building blocks, on arrays that Python has already made C-ordered and of the right type.

use std::path::PathBuf;

use isophone::core::dtw::{self, Metric, Templates};
use isophone::core::intrinsic::{Eigenmap, Functions, Neighbours, SolverOptions};
use isophone::core::structure::{Gaussian, bhattacharyya_matrix};
use isophone::core::tube::Losses;
use isophone::spectrogram::SpectrogramSettings;
use isophone::tube::FormantSettings;
use isophone::{EncoderSource, Observer};
use isophone_io::audio::{self, AudioSource};
use ndarray::{Array2, ArrayView2, Axis};
use numpy::{
    Complex64, IntoPyArray, PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArray2, PyReadonlyArray3,
};
use pyo3::prelude::*;

use crate::errors::{bad_data, bad_setting, raise, require_finite};
use crate::options;
use crate::packing::{pack, unpack};
use crate::threads::{briefly, patiently};

type Vector<'py, T> = Bound<'py, PyArray1<T>>;
type Matrix<'py, T> = Bound<'py, PyArray2<T>>;

/// Says when an encoder is downloaded, for calls that have no progress bar.
struct Notes;

impl Observer for Notes {
    fn note(&self, text: &str) {
        eprintln!("{text}");
    }
}

#[pyclass(frozen)]
pub struct Extractor(isophone::spectrogram::Extractor);

#[pymethods]
impl Extractor {
    #[new]
    fn new(py: Python, settings: &str) -> PyResult<Self> {
        let settings: SpectrogramSettings = options::parse(settings).map_err(raise)?;
        let may_download = settings.encoder.is_some() || settings.basis.is_some();
        let make = move || isophone::spectrogram::Extractor::with_observer(&settings, &Notes);
        if may_download { patiently(py, None, make)? } else { make() }.map(Self).map_err(raise)
    }

    fn frames<'py>(
        &self,
        samples: PyReadonlyArray1<'py, f32>,
        rate: u32,
        threads: Option<usize>,
    ) -> PyResult<Matrix<'py, f32>> {
        let (py, samples) = (samples.py(), samples.as_slice()?);
        let frames = briefly(py, threads, || {
            require_finite("samples", samples, audio::LARGEST_SAMPLE)?;
            self.0.of_samples(samples, rate).map_err(raise)
        })??;
        Ok(frames.frames.into_pyarray(py))
    }
}

#[pyfunction]
pub fn hidden_states<'py>(
    samples: PyReadonlyArray1<'py, f32>,
    encoder: PathBuf,
    layers: Vec<usize>,
    threads: Option<usize>,
) -> PyResult<Matrix<'py, f32>> {
    let (py, samples) = (samples.py(), samples.as_slice()?);
    require_finite("samples", samples, audio::LARGEST_SAMPLE)?;
    let load = move || EncoderSource::from(encoder).load(&layers, &Notes);
    let network = patiently(py, threads, load)?.map_err(raise)?.network;
    let lengths = network.lengths();
    if !lengths.contains(&samples.len()) {
        return Err(bad_data(format!(
            "there are {} samples, but the encoder takes {lengths:?}",
            samples.len()
        )));
    }
    Ok(briefly(py, threads, || network.hidden_states(samples))?.into_pyarray(py))
}

/// The samples at 16 kHz, and any warnings.
#[pyfunction]
pub fn read_audio(
    py: Python,
    path: PathBuf,
    span: Option<(f64, f64)>,
    channel: Option<usize>,
) -> PyResult<(Vector<f32>, Vec<String>)> {
    let source = AudioSource { span, channel, ..AudioSource::new(path) };
    let (samples, info) = patiently(py, None, move || audio::read_all(&source))?.map_err(raise)?;
    Ok((samples.into_pyarray(py), info.warnings))
}

#[pyfunction]
pub fn write_file(path: PathBuf, contents: &[u8]) -> PyResult<()> {
    isophone_io::output::write_file(path, contents).map_err(raise)
}

#[pyfunction]
pub fn bhattacharyya<'py>(
    means: PyReadonlyArray2<'py, f64>,
    covariances: PyReadonlyArray3<f64>,
    threads: Option<usize>,
) -> PyResult<Matrix<'py, f64>> {
    let py = means.py();
    require_finite("means", means.as_slice()?, f64::MAX)?;
    require_finite("covariances", covariances.as_slice()?, f64::MAX)?;
    let (means, covariances) = (means.as_array(), covariances.as_array());
    let (count, size) = means.dim();
    if covariances.dim() != (count, size, size) {
        let found = covariances.dim();
        return Err(bad_data(format!(
            "covariances has shape {found:?}, but these means need {:?}",
            (count, size, size)
        )));
    }
    let is_lopsided = |matrix: ArrayView2<f64>| {
        let differs = |((a, b), value): ((usize, usize), &f64)| {
            (value - matrix[[b, a]]).powi(2) > 1e-8 * (matrix[[a, a]] * matrix[[b, b]]).abs()
        };
        matrix.indexed_iter().any(differs)
    };
    if let Some(index) = covariances.axis_iter(Axis(0)).position(is_lopsided) {
        return Err(bad_data(format!("covariances[{index}] is not symmetric")));
    }
    let gaussians: Vec<Gaussian> = (means.outer_iter().zip(covariances.outer_iter()))
        .map(|(mean, covariance)| Gaussian { mean: mean.to_owned(), covariance: covariance.to_owned() })
        .collect();
    let is_singular =
        |gaussian: &Gaussian| bhattacharyya_matrix(&[gaussian.clone(), gaussian.clone()])[[0, 1]].is_nan();
    let distances = briefly(py, threads, || {
        let distances = bhattacharyya_matrix(&gaussians);
        match distances
            .iter()
            .any(|distance| distance.is_nan())
            .then(|| gaussians.iter().position(is_singular))
        {
            None => Ok(distances),
            Some(Some(index)) => Err(bad_data(format!("covariances[{index}] is not positive definite"))),
            Some(None) => Err(bad_data("the means or covariances are too large to compare")),
        }
    })??;
    Ok(distances.into_pyarray(py))
}

fn metric(name: &str) -> PyResult<Metric> {
    serde_json::from_value(name.into()).map_err(|cause| bad_setting(format!("metric: {cause}")))
}

fn owned(sequences: &[PyReadonlyArray2<f32>]) -> Vec<Array2<f32>> {
    sequences.iter().map(|sequence| sequence.as_array().to_owned()).collect()
}

fn views(sequences: &[Array2<f32>]) -> Vec<ArrayView2<'_, f32>> {
    sequences.iter().map(|sequence| sequence.view()).collect()
}

/// Without `others`, among the sequences themselves.
#[pyfunction]
pub fn dtw_distances<'py>(
    py: Python<'py>,
    sequences: Vec<PyReadonlyArray2<f32>>,
    others: Option<Vec<PyReadonlyArray2<f32>>>,
    metric: &str,
    threads: Option<usize>,
) -> PyResult<Matrix<'py, f32>> {
    use rayon::prelude::*;
    let (sequences, others, metric) =
        (owned(&sequences), others.as_deref().map(owned), self::metric(metric)?);
    let is_one_pair = sequences.len() == 1 && others.as_ref().is_some_and(|others| others.len() == 1);
    let work = move || {
        let Some(others) = others else { return dtw::pairwise(&views(&sequences), metric) };
        let templates = Templates::new(&views(&others), metric)?;
        let rows: Vec<Vec<f32>> =
            sequences.par_iter().map(|query| templates.distances(query.view())).collect::<Result<_, _>>()?;
        Ok(Array2::from_shape_fn((sequences.len(), others.len()), |(row, column)| rows[row][column]))
    };
    let distances = if is_one_pair { briefly(py, threads, work) } else { patiently(py, threads, work) };
    Ok(distances?.map_err(bad_data)?.into_pyarray(py))
}

#[pyfunction]
pub fn dtw_path(
    first: PyReadonlyArray2<f32>,
    second: PyReadonlyArray2<f32>,
    metric: &str,
) -> PyResult<Vec<(usize, usize)>> {
    const MOST_CELLS: usize = 25_000_000;
    let (py, first, second, metric) =
        (first.py(), first.as_array(), second.as_array(), self::metric(metric)?);
    if first.nrows().saturating_mul(second.nrows()) > MOST_CELLS {
        return Err(bad_data(format!(
            "the two lengths multiply to more than {MOST_CELLS}, the limit for a path; warp shorter parts"
        )));
    }
    let paths = briefly(py, Some(1), || Templates::new(&[second], metric)?.paths(first))?;
    Ok(paths.map_err(bad_data)?.remove(0))
}

/// Distances and indices. Without `queries`, among the points themselves.
#[pyfunction]
pub fn neighbours<'py>(
    points: PyReadonlyArray2<'py, f32>,
    queries: Option<PyReadonlyArray2<f32>>,
    count: usize,
    threads: Option<usize>,
) -> PyResult<(Matrix<'py, f32>, Matrix<'py, i64>)> {
    let (py, points, queries) =
        (points.py(), points.as_array().to_owned(), queries.map(|queries| queries.as_array().to_owned()));
    let found = patiently(py, threads, move || match queries {
        Some(queries) => Neighbours::among(queries.view(), points.view(), count),
        None => Neighbours::within(points.view(), count),
    })?;
    let found = found.map_err(bad_data)?;
    Ok((found.distances.into_pyarray(py), found.indices.mapv(i64::from).into_pyarray(py)))
}

/// The coordinates, the eigenvalues, and the number of pieces in the graph.
#[pyfunction]
pub fn eigenmap<'py>(
    points: PyReadonlyArray2<'py, f32>,
    neighbours: usize,
    dimensions: usize,
    seed: u64,
    threads: Option<usize>,
) -> PyResult<(Matrix<'py, f64>, Vector<'py, f64>, usize)> {
    let (py, points) = (points.py(), points.as_array().to_owned());
    let map = patiently(py, threads, move || Eigenmap::new(points.view(), neighbours, dimensions, seed))?
        .map_err(bad_data)?;
    Ok((map.coordinates.into_pyarray(py), map.eigenvalues.into_pyarray(py), map.components))
}

/// The functions, packed for [`project`], and their eigenvalues.
#[pyfunction]
pub fn fit_functions<'py>(
    points: PyReadonlyArray2<'py, f32>,
    neighbours: usize,
    dimensions: usize,
    solver: (String, f64, usize),
    seed: u64,
    threads: Option<usize>,
) -> PyResult<(Vec<u8>, Vector<'py, f32>)> {
    let (py, points, (kernel, smoothness, landmarks)) = (points.py(), points.as_array().to_owned(), solver);
    let kernel = kernel.parse().map_err(bad_setting)?;
    let options =
        SolverOptions { kernel, smoothness, landmarks, dimensions, seed, ..SolverOptions::default() };
    let functions = patiently(py, threads, move || Functions::fit(points.view(), neighbours, &options))?
        .map_err(bad_data)?;
    Ok((pack(&functions)?, functions.eigenvalues().clone().into_pyarray(py)))
}

#[pyfunction]
pub fn project<'py>(
    functions: &[u8],
    points: PyReadonlyArray2<'py, f32>,
    threads: Option<usize>,
) -> PyResult<Matrix<'py, f32>> {
    let (py, points, functions) = (points.py(), points.as_array(), unpack::<Functions>(functions)?);
    Ok(briefly(py, threads, || functions.project(points))?.map_err(bad_data)?.into_pyarray(py))
}

#[pyfunction]
pub fn tube_response<'py>(
    frequencies: PyReadonlyArray1<'py, f64>,
    settings: &str,
) -> PyResult<Vector<'py, Complex64>> {
    require_finite("frequencies", frequencies.as_slice()?, 1e6)?;
    let settings: FormantSettings = options::parse(settings).map_err(raise)?;
    let tract = settings.tract.tract().map_err(raise)?;
    let losses = Losses { radiation: !settings.no_radiation, tissue: settings.tissue_losses };
    Ok(frequencies.as_array().mapv(|hertz| tract.flow_response(hertz, losses)).into_pyarray(frequencies.py()))
}
