//! The `recognize` job.
