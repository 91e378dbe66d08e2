//! Where each word and phone of a transcript was said.

pub mod alignment;
pub mod anchors;
pub mod boundaries;
pub mod fit;
pub mod graph;
pub mod passes;
pub mod review;
pub mod scores;
pub mod search;
pub mod squeezed;
pub mod stray;
pub mod stretches;
#[cfg(test)]
mod tests;
pub mod text;
