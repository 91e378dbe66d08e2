//! Speech analysis that measures what stays the same across speakers.
//!
//! Each command of the `isophone` program is a module here, with a function of the same name. It takes its
//! [`Input`]s, a settings struct whose fields are the command's flags, an optional output folder and a [`Run`]. It
//! returns the same result whether or not it writes files.
//!
//! ```
//! use isophone::spectrogram::{Kind, SpectrogramSettings, spectrogram};
//! use isophone::{Audio, Run};
//!
//! // A path would do as well: `&["corpus/".into()]`.
//! let tone: Vec<f32> = (0..16_000).map(|at| 0.5 * (0.1 * at as f32).sin()).collect();
//! let inputs = [Audio::new("ann/tone", tone, 16_000).into()];
//!
//! let settings = SpectrogramSettings { kind: Kind::Mel, ..Default::default() };
//! let run = Run::silent()?;
//! let found = spectrogram(&inputs, &settings, None, &run)?;
//!
//! assert_eq!(found[0].features.frames.dim(), (100, 40));
//! assert!(run.problems().is_empty());
//! # Ok::<(), isophone::Error>(())
//! ```
//!
//! | To | Start at | Example in `examples/` |
//! | --- | --- | --- |
//! | Compare sound systems | [`analyze::analyze`] | `contrasts` |
//! | Assess pronunciation | [`assess::assess`] | `scores` |
//! | Get features that ignore the speaker | [`spectrogram::spectrogram`], [`fit::fit`] | `features` |
//!
//! A file that cannot be used does not stop a job: it is listed in [`Run::problems`]. An [`Error`] means that
//! nothing could be done. The maths, on plain arrays, is in [`core`].

#![deny(missing_docs)]

mod frames;
mod jobs;
mod language;
mod models;
mod output;
mod runtime;

pub use frames::choice::FeatureChoice;
pub use frames::source::{Features, Origin};
pub use isophone_core as core;
pub use isophone_core::features::{Band, FrameRate};
pub use isophone_io::Problem;
pub use isophone_io::corpus::{Audio, Input, PhoneLabels};
pub use isophone_io::labels::Interval;
pub use isophone_io::table::{Column, Table};
pub use isophone_report::figure::Figure;
pub use jobs::{
    align, analyze, assess, demo, evaluate, fit, practice, recognize, search, spectrogram, train, tube,
    utterance,
};
pub use models::aligned::{UnknownWord, WordOutcome, WordStatus};
pub use models::aligner::{Aligner, ModelSettings};
pub use models::basis::{basis_bytes, load_basis};
pub use models::encoder::{EncoderSource, LoadedEncoder};
pub use models::source::ModelSource;
pub use runtime::cluster::Cluster;
pub use runtime::corpus::{CorpusSettings, counted};
pub use runtime::error::{Error, Result};
pub use runtime::run::{Observer, Run, RunSettings, Silent, thread_pool};

/// The version of isophone. Workers of a [`Cluster`] must have the same one.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Does one task that a [`Cluster`] was given, on a fresh [`Run`], and returns the reply.
pub fn serve_task(request: &[u8], run: &Run) -> Result<Vec<u8>> {
    runtime::tasks::answer(
        request,
        &[analyze::TASKS, spectrogram::TASKS, align::TASKS, assess::TASKS, frames::TASKS].concat(),
        run,
    )
}
