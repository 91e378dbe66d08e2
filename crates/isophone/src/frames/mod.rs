//! Sources of frames, and the reading of recordings through them.

pub(crate) mod choice;
pub(crate) mod decode;
pub(crate) mod projection;
pub(crate) mod sample;
