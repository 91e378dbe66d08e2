//! Vowels in the plane of F1 and F2: a speaker's normalisation, and each vowel's place, spread and path.

mod cloud;
mod normalise;
mod outliers;
mod pillai;
mod space;

pub use cloud::{Cloud, Ellipse, Scatter};
pub use normalise::{Normaliser, Scale};
pub use outliers::outliers;
pub use pillai::pillai;
pub use space::{
    ChartVowel, Prominence, ToneContour, VowelCategory, VowelDifference, VowelSpace, group_chart,
};

/// F1 and F2, in Hz or normalised.
pub type Position = [f64; 2];
