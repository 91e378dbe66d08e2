//! The vocal tract as a chain of tubes (Jansen and Niyogi, sections 2 and 3).
//!
//! Lengths are in cm and areas in cm², numbered from the glottis.

mod length;
pub mod manifold;
mod presets;
mod synthesis;
mod tract;

pub use length::tract_length;
pub use presets::{PRESETS, Preset};
pub use synthesis::{Voice, synthesise};
pub use tract::{Formant, Losses, Tract, TractError};
