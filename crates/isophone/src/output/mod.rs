//! Where results go: the output folder, and the clips and excerpts that reports use.

pub(crate) mod destination;
pub(crate) mod excerpt;
mod protected;
pub(crate) mod sounds;
