//! The serve tests.
