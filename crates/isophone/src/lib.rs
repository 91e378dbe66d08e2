//! The jobs.

pub mod intrinsic;
pub mod manifold;
pub mod recognize;
pub mod speech;
