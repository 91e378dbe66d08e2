//! What can stop a job. A fault in one file does not: it becomes a [`Problem`](crate::Problem).

use std::fmt::Display;

/// The result of a job.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a job could do nothing.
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
    /// The [`Observer`](crate::Observer) asked the job to stop.
    #[error("interrupted")]
    Interrupted,
}

impl Error {
    /// An [`Error::Setting`] with this message.
    pub fn setting(cause: impl Display) -> Self {
        Self::Setting(cause.to_string())
    }

    /// An [`Error::Data`] with this message.
    pub fn data(cause: impl Display) -> Self {
        Self::Data(cause.to_string())
    }

    /// An [`Error::Worker`] with this message.
    pub fn worker(cause: impl Display) -> Self {
        Self::Worker(cause.to_string())
    }
}
