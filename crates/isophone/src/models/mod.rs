//! Built-in and stored bases and acoustic models.

pub(crate) mod accent;
pub(crate) mod aligned;
pub(crate) mod aligner;
pub(crate) mod basis;
pub(crate) mod encoder;
pub(crate) mod passage;
pub(crate) mod script;
pub(crate) mod sound_system;
pub(crate) mod source;
pub(crate) mod speech;
