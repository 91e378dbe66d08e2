//! Intrinsic spectrograms of a speaker whose band is not known until their audio has been read.

use std::path::Path;

use isophone_core::features::{Band, Frames, Output};
use ndarray::Array2;

use crate::Result;

/// The user's basis needs frequencies that the speech lacks.
pub(crate) struct BandMismatch;

impl std::fmt::Display for BandMismatch {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(
            "this is telephone-band speech and --basis is wide-band, so its features will be poor; \
             leave out --basis, or fit one with --band telephone.",
        )
    }
}

pub(crate) enum Projector {}

impl Projector {
    pub fn load(_: Option<&Path>, _: Option<Band>) -> Result<Self> {
        Err(crate::Error::setting("intrinsic features are not available yet"))
    }

    pub fn inputs(&self) -> Vec<Output> {
        match *self {}
    }

    pub fn dimensions(&self) -> usize {
        match *self {}
    }

    pub fn project_in_own_band(&self, _: Vec<Frames>, _: usize) -> (Vec<Array2<f32>>, Option<BandMismatch>) {
        match *self {}
    }
}
