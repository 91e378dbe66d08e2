//! The front end: 16 kHz samples to spectra, mel bands and cepstra, and what is done to those frames.
//!
//! A frame is 25 ms long, with its mean removed, pre-emphasis of 0.97 and a Hamming window. Frame `i` is
//! centred on `(i + ½)` hops, and the signal is mirrored at both ends. Powers are on the scale of 16-bit
//! samples and are compressed by `ln(1 + x)`, so digital silence gives zeros.

mod band;
pub(crate) mod fft;
pub mod filterbanks;
mod frames;
mod front_end;
mod kernel;
mod mel;
mod normalise;
mod rate;
mod stream;
pub mod warp;

pub use band::{Band, BandEvidence};
pub use frames::Frames;
pub use front_end::{FrontEnd, Output};
pub(crate) use kernel::PRE_EMPHASIS;
pub use mel::{MelBands, cepstra_of, cosine_transform, hertz_to_mel, mel_to_hertz};
pub use normalise::{Moments, is_silent, speech_mask, with_deltas};
pub use rate::FrameRate;
pub use stream::FrameStream;

/// Samples a second.
pub const RATE: usize = 16_000;
/// Samples in a frame.
pub const WINDOW: usize = 400;
/// Samples from one frame to the next, unless [`FrontEnd::with_hop`] says otherwise.
pub const HOP: usize = 160;
/// Bins of the Fourier spectrum, from 0 to 8 kHz.
pub const BINS: usize = FFT_SIZE / 2 + 1;

pub(crate) const FFT_SIZE: usize = 512;
pub(crate) const HERTZ_PER_BIN: f64 = RATE as f64 / FFT_SIZE as f64;
