//! Whisper's encoder (Radford et al., 2022): 16 kHz samples in, hidden states every 20 ms out.
//!
//! Unlike the reference, it runs on a signal's own length and stops at the last layer that is wanted.

mod block;
mod network;
mod pieces;
mod spectrum;
mod weights;

pub use network::Encoder;
pub use pieces::{EncoderStream, MOST_FRAMES, at_usual_rate};
pub use weights::{Architecture, EncoderId, Weights, all_finite};
