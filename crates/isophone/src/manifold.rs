//! The `tube manifold` job.
