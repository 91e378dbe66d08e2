//! The maths of isophone: arrays in, result types out. Nothing here reads a file or prints.
//!
//! Frames are `f32`; statistics and factorisations are `f64`. Parallel work runs on the caller's rayon
//! pool and is reduced in a fixed order, so results do not depend on the number of threads.

pub mod accent;
pub mod acoustic;
pub mod assessment;
mod dense;
pub mod dtw;
pub mod encoder;
pub mod features;
pub mod feedback;
pub mod groups;
pub mod intrinsic;
pub mod linalg;
pub mod quality;
pub mod random;
pub mod recognition;
pub mod sampling;
pub mod simd;
pub mod statistics;
pub mod structure;
pub mod tracks;
pub mod tube;
pub mod vowels;
