//! The command as users run it. Each test builds its own small folder.

mod align;
mod analyze;
mod assess;
mod inputs;
mod intrinsic;
mod measurements;
mod recognize;
mod serve;
mod spectrogram;
mod stored;
mod support;
mod tube;
