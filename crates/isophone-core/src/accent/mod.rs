//! A distance between speakers that hears their accents and not their voices.
//!
//! Each token is the direction of its mean intrinsic features. A [`Reference`] says where that phone usually lies
//! between those neighbours, and a speaker's [`Profile`] keeps how they depart from it, word by word. Two speakers
//! are near when they depart in the same ways. Nothing depends on who else is in the run.

mod compare;
mod profile;
mod reference;
#[cfg(test)]
mod tests;

pub use compare::accent_distances;
pub use profile::{Profile, Sound};
pub use reference::{Reference, Triphone};
