//! Naming a word from examples by other speakers.
