//! What can stop a job. A fault in one file does not: it becomes a [`Problem`](crate::Problem).

use std::fmt::Display;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file or folder that the whole job needs cannot be read or written.
    #[error(transparent)]
    File(#[from] isophone_io::Error),
    /// An option has a value that cannot be used.
    #[error("{0}")]
    Setting(String),
    /// The input was read, but cannot support the job.
    #[error("{0}")]
    Data(String),
    /// Threads could not start, or a remote worker failed.
    #[error("a worker failed: {0}")]
    Worker(String),
    #[error("interrupted")]
    Interrupted,
}

impl Error {
    pub fn setting(cause: impl Display) -> Self {
        Self::Setting(cause.to_string())
    }

    pub fn data(cause: impl Display) -> Self {
        Self::Data(cause.to_string())
    }

    pub fn worker(cause: impl Display) -> Self {
        Self::Worker(cause.to_string())
    }
}
