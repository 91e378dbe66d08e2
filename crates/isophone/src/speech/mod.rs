//! The jobs that start from a transcript: `align`, `train` and `assess`.
