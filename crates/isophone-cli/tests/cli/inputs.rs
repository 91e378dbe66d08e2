//! The inputs tests.
