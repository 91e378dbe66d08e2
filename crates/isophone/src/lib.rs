//! The jobs of isophone, one module each, with their settings and the built-in models.
//!
//! A job takes its inputs, a settings struct, an optional output folder and a [`Run`], and returns its
//! results. The command line, the Python package and the local page only translate to and from these.

pub mod analyze;
mod corpus;
pub mod demo;
mod destination;
mod error;
mod excerpt;
mod frames;
pub mod intrinsic;
pub mod manifold;
mod projection;
pub mod recognize;
mod run;
mod settings;
mod sounds;
pub mod spectrogram;
pub mod speech;
mod stress;
mod tasks;
pub mod tube;

pub use corpus::{CorpusSettings, counted};
pub use error::{Error, Result};
pub use isophone_core as core;
pub use isophone_core::features::Band;
pub use isophone_io as io;
pub use isophone_io::Problem;
pub use isophone_io::table::Table;
pub use isophone_report as report;
pub use run::{Observer, Run, RunSettings, Silent, thread_pool};
pub use tasks::Cluster;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Does one task that a [`Cluster`] was given, on a fresh [`Run`], and returns the reply.
pub fn serve_task(request: &[u8], run: &Run) -> Result<Vec<u8>> {
    tasks::answer(request, &[analyze::TASKS, spectrogram::TASKS, speech::TASKS].concat(), run)
}
