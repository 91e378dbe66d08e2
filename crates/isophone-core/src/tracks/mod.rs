//! Pitch, with nothing to set for the speaker.
//!
//! Tracking has two steps. A [`CandidateStream`] measures each 10 ms frame alone, as the samples pass. Then
//! [`pitch::track`] chooses among the candidates, knowing all of a speaker's frames.

mod candidates;
mod periods;
pub mod pitch;
#[cfg(test)]
mod tests;
mod windows;

pub use candidates::{CandidateStream, Candidates};
pub use periods::Periods;

/// The pitch of 16 kHz samples in Hz, or NaN where there is none, at the frames of `features`.
pub fn pitch_of(samples: &[f32]) -> Vec<f32> {
    let mut stream = CandidateStream::whole();
    stream.push(samples);
    pitch::track(&[&stream.finish().periods]).remove(0)
}
