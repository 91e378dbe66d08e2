//! The assess tests.
