//! The figures and page of `analyze`.

mod figures;
mod page;
mod profile;
#[cfg(test)]
mod tests;

pub use figures::{figures, speaker_figures, voice_and_structure};
pub use page::{DrawnRecording, Example, Extras, Introduction, Sound, speaker_section, write_report};
