//! The acoustic model: where each phone of a transcript was said, and how well.
//!
//! Log-mel frames become an [`Input`], an [`AcousticNetwork`] says which sound each frame is, and a search finds the best
//! path through the transcript. A [`Scorer`] turns what the network heard along that path into the scores
//! that experts would give. [`Model::train`] makes both from transcribed speech. Phones are numbers here; their names
//! and the dictionary belong to the caller.

// Each uses only those above it.
mod phones;

mod network;

mod align;
mod g2p;

mod score;

mod model;

mod train;

pub use align::alignment::{AlignedWord, Alignment};
pub use align::passes::{AlignmentError, Located};
pub use align::stretches::Stretch;
pub use align::text::{Blend, Phrase, Text};
pub use g2p::{G2p, Sound};
pub use model::{AssessedPhone, AssessedWord, Assessment, Model, Unassessed};
pub use network::classifier::AcousticNetwork;
pub use network::input::{Input, MEL};
pub use network::layers::Network;
pub use phones::{Class, Phone, Pronunciation, SILENCE, STATES_PER_PHONE, Variants, classes_of};
pub use score::ratings::Ratings;
pub use score::rivals::Rivals;
pub use score::scorer::Scorer;
pub use train::corpus::{Progress, TrainingError, Utterance};
pub use train::model::Training;
