//! The command as users run it. Each test builds its own small folder.

mod align;
mod analyze;
mod assess;
mod categories;
mod groups;
mod inputs;
mod intrinsic;
mod measurements;
mod recognize;
mod recordings;
mod serve;
mod spectrogram;
mod stored;
mod support;
mod tube;
mod vowels;
