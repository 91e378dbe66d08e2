//! The local page of `isophone serve`.
