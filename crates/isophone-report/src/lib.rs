//! Figures and pages.

pub mod assessment;
pub mod intrinsic;
