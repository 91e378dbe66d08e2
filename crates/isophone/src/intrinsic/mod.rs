//! Fitting, storing and evaluating intrinsic bases.
