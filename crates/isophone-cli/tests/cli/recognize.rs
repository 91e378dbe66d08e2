//! The recognize tests.
