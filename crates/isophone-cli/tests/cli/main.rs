//! The command as users run it. Each test builds its own small folder.

mod align;
mod assess;
mod inputs;
mod intrinsic;
mod recognize;
mod serve;
mod spectrogram;
mod support;
mod tube;
