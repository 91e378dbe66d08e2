//! The jobs that start from a transcript: `align`, `train` and `assess`.

pub(crate) const TASKS: &[crate::tasks::Handler] = &[];
