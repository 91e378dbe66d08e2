//! Pitch and formants, with nothing to set for the speaker.
//!
//! Tracking has two steps. A [`CandidateStream`] measures each 10 ms frame alone, as the samples pass. Then
//! [`track_pitch`], [`track_formants`] or [`track_vowels`] chooses among the candidates, knowing all of a
//! speaker's frames.

mod candidates;
mod formants;
mod periods;
pub mod pitch;
mod plausibility;
mod poles;
mod roots;
mod speech;
#[cfg(test)]
mod tests;
mod tokens;
mod windows;

pub use candidates::{CandidateStream, Candidates};
pub use periods::Periods;
pub use poles::Poles;
pub use speech::{track_formants, track_pitch};
pub use tokens::{POINTS, VowelTrack, percent, track_vowels};

/// The pitch of 16 kHz samples in Hz, or NaN where there is none, at the frames of `features`.
pub fn pitch_of(samples: &[f32]) -> Vec<f32> {
    let mut stream = CandidateStream::whole();
    stream.push(samples);
    track_pitch(&[&stream.finish()]).remove(0)
}
