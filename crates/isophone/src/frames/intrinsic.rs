//! Intrinsic spectrograms, normalised with all of a speaker's recordings.

use isophone_core::features::{Band, BandEvidence, FrontEnd};
use rayon::prelude::*;

use super::decode::Signal;
use super::projection::Projector;
use super::source::{Features, FrameSource, Origin};
use crate::Result;
use crate::models::source::ModelSource;
use crate::runtime::settings::require_within;

const BAND_MISMATCH: &str = "this is telephone-band speech and --basis is wide-band, so its features will be poor; \
    leave out --basis, or fit one with --band telephone.";

pub(crate) struct IntrinsicSource {
    front_end: FrontEnd,
    projector: Projector,
    dimensions: usize,
    is_built_in: bool,
}

impl IntrinsicSource {
    /// Without a basis or a band, each speaker gets the built-in basis of the widest band that they have.
    pub fn new(basis: Option<&ModelSource>, band: Option<Band>, dimensions: Option<usize>) -> Result<Self> {
        let projector = Projector::load(basis, band)?;
        let most = projector.dimensions();
        let dimensions = require_within("dimensions", dimensions.unwrap_or(most), 1..=most)?;
        Ok(Self {
            front_end: FrontEnd::new(&projector.inputs()),
            projector,
            dimensions,
            is_built_in: basis.is_none(),
        })
    }
}

impl FrameSource for IntrinsicSource {
    fn adapts_to_speaker(&self) -> bool {
        true
    }

    fn features(&self, signals: &[Signal]) -> Result<Vec<Option<Features>>> {
        let read = signals.par_iter().map(|signal| signal.frames(&self.front_end));
        let mut read = read.collect::<Result<Vec<_>>>()?;
        let evidence: Vec<_> = read.iter().flatten().map(|(frames, _)| BandEvidence::of(frames)).collect();
        // One basis for all of a speaker's recordings, since components of two bases cannot be compared.
        let band = BandEvidence::shared_band(&evidence);
        let basis_band = self.projector.band_for(band);
        if let Some(first) = read.iter().position(Option::is_some).filter(|_| basis_band > band) {
            signals[first].note(BAND_MISMATCH);
        }
        read.iter_mut().flatten().for_each(|(frames, _)| self.projector.drop_other_bands(frames, band));
        let inputs: Vec<_> = read.iter().flatten().map(|(frames, _)| frames).collect();
        let mut projected = self.projector.project(&inputs, band, self.dimensions).into_iter();
        let name = format!("the {} {basis_band} basis", if self.is_built_in { "built-in" } else { "given" });
        let origin = Origin::numbered(name, "component", 1..self.dimensions + 1);
        let features = |frames| Features { frames, rate: self.front_end.rate(), origin: origin.clone() };
        Ok(read.iter().map(|read| read.as_ref().and_then(|_| projected.next()).map(features)).collect())
    }
}
