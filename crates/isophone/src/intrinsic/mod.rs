//! Fitting, storing and evaluating intrinsic bases.

mod baselines;
mod evaluate;
mod file;
mod fit;
mod sample;

pub use evaluate::{EvaluateSettings, Evaluation, FeatureKind, Measure, Score, evaluate};
pub use file::{basis_bytes, load_basis};
pub(crate) use fit::fit_training;
pub use fit::{FitSettings, Fitted, fit};
pub use isophone_core::intrinsic::{Basis, Kernel, Method};
pub(crate) use sample::FRAME_BUDGET;
