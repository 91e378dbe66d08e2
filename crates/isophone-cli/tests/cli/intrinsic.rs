//! The intrinsic tests.
