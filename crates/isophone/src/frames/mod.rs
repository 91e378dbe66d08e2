//! Sources of frames, and the reading of recordings through them.

pub(crate) mod choice;
pub(crate) mod decode;
pub(crate) mod intrinsic;
pub(crate) mod projection;
pub(crate) mod sample;
pub(crate) mod source;
pub(crate) mod spectral;
pub(crate) mod tracks;
