//! The vocal tract as a chain of tubes.

pub mod manifold;
