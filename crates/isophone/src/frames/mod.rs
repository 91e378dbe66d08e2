//! Sources of frames, and the reading of recordings through them.

pub(crate) mod choice;
pub(crate) mod decode;
pub(crate) mod encoded;
pub(crate) mod intrinsic;
pub(crate) mod projection;
pub(crate) mod reader;
pub(crate) mod sample;
pub(crate) mod source;
pub(crate) mod spectral;
pub(crate) mod tracks;

use crate::runtime::tasks::{Handler, handler};

/// The tasks that several jobs share.
pub(crate) const TASKS: &[Handler] = &[handler::<encoded::Encoding>(), handler::<reader::Reading>()];
