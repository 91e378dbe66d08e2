//! The acoustic model: network, alignment, training and scoring.
