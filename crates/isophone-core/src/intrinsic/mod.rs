//! Intrinsic spectrograms (Jansen and Niyogi, §4): the smoothest functions on a graph of speech frames.
//!
//! [`Neighbours`], [`Graph`], [`Eigenmap`] and [`Functions`] work on any points. A [`Basis`] adds what is
//! particular to speech: normalising each speaker, and a graph that joins matching stretches of speech.

pub mod abx;
mod adaptation;
mod basis;
pub mod discrimination;
mod eigenmap;
mod fit;
mod functions;
mod graph;
mod input;
mod layer;
mod method;
mod mixture;
mod neighbours;
mod normaliser;
mod over_encoder;
mod pairs;
mod reduction;
mod speaker;
mod student;
mod taught;
#[cfg(test)]
pub(crate) mod testing;

pub use basis::Basis;
pub use eigenmap::Eigenmap;
pub use fit::Training;
pub use functions::{Functions, Kernel, SolverOptions};
pub use graph::Graph;
pub use input::cepstral_weights;
pub use method::{FitMethod, FitOptions};
use ndarray::ArrayView2;
pub use neighbours::Neighbours;
pub use over_encoder::{Encoded, speech_moments};
pub use reduction::Reduction;
pub use speaker::{Recording, SPEECH_RANGE, spoken_part};

/// Larger coordinates would overflow when squared and summed in `f32`.
const LARGEST_VALUE: f32 = 1e15;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum IntrinsicError {
    #[error("the array is {rows} × {columns}; it needs at least one row and one column")]
    Empty { rows: usize, columns: usize },
    #[error("the points have {found} dimensions, but {expected} are expected")]
    Width { found: usize, expected: usize },
    #[error("the points hold {0}; every value must be finite and within ±{LARGEST_VALUE:e}")]
    Value(f32),
    #[error("{setting} is {value}, but must be finite and above zero")]
    NotPositive { setting: &'static str, value: f64 },
    #[error("{wanted} {of} were asked for, but these points allow at most {available}")]
    TooFewPoints { wanted: usize, of: &'static str, available: usize },
    #[error("the graph has {nodes} nodes, but there are {points} points")]
    GraphSize { nodes: usize, points: usize },
    #[error("the frames do not vary, so there is nothing to learn from them")]
    NoVariation,
    #[error("the eigenvectors did not converge (residual {0:.1e}); more neighbours usually help")]
    NotConverged(f64),
    #[error("there are {found:.1} s of speech, and fitting needs at least {needed:.0} s")]
    TooLittleSpeech { found: f64, needed: f64 },
    #[error("the sounds are too brief or too few to find matching stretches of a third of a second")]
    NoPairs,
    #[error("its {0} are inconsistent")]
    Damaged(&'static str),
    #[error("interrupted")]
    Interrupted,
}

fn check_points(points: ArrayView2<f32>, width: Option<usize>) -> Result<(), IntrinsicError> {
    let (rows, columns) = points.dim();
    if points.is_empty() {
        return Err(IntrinsicError::Empty { rows, columns });
    }
    if let Some(expected) = width.filter(|&width| width != columns) {
        return Err(IntrinsicError::Width { found: columns, expected });
    }
    let unusable = |found, &value: &f32| if value.abs() <= LARGEST_VALUE { found } else { Some(value) };
    points.fold(None, unusable).map_or(Ok(()), |value| Err(IntrinsicError::Value(value)))
}

fn check_positive(setting: &'static str, value: f64) -> Result<(), IntrinsicError> {
    if value > 0.0 && value.is_finite() {
        Ok(())
    } else {
        Err(IntrinsicError::NotPositive { setting, value })
    }
}

/// For models read from a file.
fn check_sound(sound: bool, part: &'static str) -> Result<(), IntrinsicError> {
    if sound { Ok(()) } else { Err(IntrinsicError::Damaged(part)) }
}

fn all_moderate<'a>(values: impl IntoIterator<Item = &'a f32>) -> bool {
    values.into_iter().all(|value| value.abs() <= LARGEST_VALUE)
}
