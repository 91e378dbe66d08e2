//! What many speakers' structures show together: who merges what, and how groups differ.

mod groups;
mod overview;
mod pairs;
mod speaker;

pub use groups::{Groups, INPUT_GROUPING, groupings};
pub use overview::{Group, Overview};
pub use pairs::PairSurvey;
pub use speaker::SpeakerResult;
