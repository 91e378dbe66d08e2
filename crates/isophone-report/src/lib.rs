//! Figures and pages, drawn from `isophone-core`'s result types. Nothing here touches a file.
//!
//! [`figure`] is the one drawing layer and [`page`] the one page frame. Both escape every label, so users'
//! text stays text.

pub mod analysis;
pub mod assessment;
pub mod figure;
pub mod intrinsic;
pub mod page;
pub mod recording;
