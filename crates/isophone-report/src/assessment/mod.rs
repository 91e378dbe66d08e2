//! The pages of `assess`.
