//! The figures and page of `analyze`.

mod figures;
mod groups;
mod look;
mod page;
mod profile;
mod sound;
#[cfg(test)]
mod tests;
mod vowels;

pub use figures::{figures, speaker_figures, voice_and_structure};
pub use look::Look;
pub use page::{DrawnRecording, Example, Extras, Introduction, speaker_section, write_report};
pub use sound::Sound;
pub use vowels::ChartToken;
