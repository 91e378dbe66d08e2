//! What every job shares: the run, its tasks, settings and errors.

pub(crate) mod cluster;
pub(crate) mod corpus;
pub(crate) mod error;
pub(crate) mod run;
pub(crate) mod settings;
pub(crate) mod tasks;
