//! Where each word and phone of a transcript was said.

pub mod alignment;
pub mod boundaries;
pub mod graph;
pub mod search;
pub mod stray;
pub mod stretches;
