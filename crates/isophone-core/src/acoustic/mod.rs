//! The acoustic model: where each phone of a transcript was said, and how well.
//!
//! Log-mel frames become an [`Input`], a [`Listener`] says which sound each frame is, and a search finds the best
//! path through the transcript. A [`Scorer`] turns what the listener heard along that path into the scores
//! that experts would give. [`Model::train`] makes both from transcribed speech. Phones are numbers here; their names
//! and the dictionary belong to the caller.

mod alignment;
mod boundaries;
mod cases;
mod conditions;
mod evidence;
mod flat_start;
mod graph;
mod input;
mod listener;
mod model;
mod network;
mod optimiser;
mod predictors;
mod reader;
mod regression;
mod scorer;
mod search;
mod spelling;
mod stray;
mod stretches;
mod training;

pub use alignment::{Alignment, AlignmentError, Fit};
pub use graph::{AlignedWord, Phone, Variants};
pub use input::{Input, MEL};
pub use listener::Listener;
pub use model::{AssessedPhone, AssessedWord, Assessment, Model, Progress, TrainingError, Unassessed};
pub use network::Network;
pub use scorer::Scorer;
pub use spelling::{Sound, Speller};
pub use stretches::Stretch;
pub use training::{Ratings, Utterance};
