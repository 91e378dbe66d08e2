//! The jobs of isophone, one module each, with their settings and the built-in models.
//!
//! A job takes its inputs, a settings struct, an optional output folder and a [`Run`], and returns its
//! results. The command line, the Python package and the local page only translate to and from these.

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
pub use isophone_io as io;
pub use isophone_io::Problem;
pub use isophone_io::corpus::{Audio, Input};
pub use isophone_io::table::Table;
pub use isophone_report as report;
pub use jobs::{align, analyze, assess, demo, evaluate, fit, recognize, spectrogram, train, tube, utterance};
pub use models::aligner::{Aligner, ModelSettings, UnknownWord};
pub use models::basis::{basis_bytes, load_basis};
pub use models::source::ModelSource;
pub use runtime::cluster::Cluster;
pub use runtime::corpus::{CorpusSettings, counted};
pub use runtime::error::{Error, Result};
pub use runtime::run::{Observer, Run, RunSettings, Silent, thread_pool};

pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Does one task that a [`Cluster`] was given, on a fresh [`Run`], and returns the reply.
pub fn serve_task(request: &[u8], run: &Run) -> Result<Vec<u8>> {
    runtime::tasks::answer(
        request,
        &[analyze::TASKS, spectrogram::TASKS, align::TASKS, assess::TASKS].concat(),
        run,
    )
}
