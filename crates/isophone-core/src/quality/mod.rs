//! Checks of a recording that need no knowledge of its language: whether its labels are in time with it, and how
//! much noise, echo and clipping it has.

mod conditions;
mod monitor;
mod timing;

pub use conditions::{Conditions, Fault};
pub use monitor::{Check, Monitor};
pub use timing::{Agreement, Fit, explained_share, judge};
