//! Making networks and scorers from transcribed speech.

pub mod batches;
pub mod cases;
pub mod conditions;
pub mod corpus;
pub mod flat_start;
pub mod model;
pub mod network;
pub mod scorer;
pub mod transfer;
