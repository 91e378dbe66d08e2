//! The neural network, and its use to say which sound each frame is.

pub mod classifier;
pub mod input;
pub mod layers;
pub mod optimiser;
