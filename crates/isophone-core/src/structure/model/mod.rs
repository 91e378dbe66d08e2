//! The default model of a speaker's phones: token = category + previous phone + next phone + word.
//!
//! In: each token's [`path`] and labels. Out: for any two categories, an unbiased squared distance with its
//! interval and test. `docs/methods/structure.md` has the formulas.

mod columns;
mod estimate;
mod fitted;
mod path;
mod regression;

pub(super) use columns::Measured;
pub use estimate::Estimate;
pub(super) use estimate::Gap;
pub(super) use fitted::{Labels, Model};
pub use path::path;
