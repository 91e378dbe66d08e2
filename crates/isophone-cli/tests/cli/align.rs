//! The align tests.
