//! Intrinsic spectrograms of a speaker whose band is not known until their audio has been read.

use std::sync::Arc;

use isophone_core::features::{Band, BandEvidence, Frames, Output};
use isophone_core::intrinsic::Basis;
use ndarray::Array2;

use crate::Result;
use crate::models::basis::load_basis;
use crate::models::source::ModelSource;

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

/// A basis for each band that may be needed, narrowest first.
pub(crate) struct Projector {
    bases: Vec<Arc<Basis>>,
}

impl Projector {
    pub fn load(basis: Option<&ModelSource>, forced: Option<Band>) -> Result<Self> {
        let bands = Band::ALL.into_iter().filter(|&band| forced.is_none_or(|forced| forced == band));
        let mut bases: Vec<_> = bands.map(|band| load_basis(basis, band)).collect::<Result<_>>()?;
        bases.dedup_by_key(|basis| basis.band());
        Ok(Self { bases })
    }

    /// What the front end has to compute. These come first among its outputs.
    pub fn inputs(&self) -> Vec<Output> {
        self.bases.iter().map(|basis| basis.input()).collect()
    }

    pub fn dimensions(&self) -> usize {
        self.bases.iter().map(|basis| basis.dimensions()).min().unwrap_or(0)
    }

    /// Projects with the widest basis that `band` allows, or else the only one.
    pub fn project(&self, recordings: &[&Frames], band: Band, dimensions: usize) -> Vec<Array2<f32>> {
        let index = self.index_for(band);
        let inputs: Vec<_> = recordings
            .iter()
            .map(|frames| (frames.features[index].view(), frames.levels.as_slice()))
            .collect();
        self.bases[index].project_speaker(&inputs, dimensions)
    }

    /// Projects in the widest band that all of the speaker's recordings have.
    pub fn project_in_own_band(
        &self,
        mut recordings: Vec<Frames>,
        dimensions: usize,
    ) -> (Vec<Array2<f32>>, Option<BandMismatch>) {
        let evidence: Vec<BandEvidence> = recordings.iter().map(BandEvidence::of).collect();
        // One basis for all of a speaker's recordings, since components of two bases cannot be compared.
        let band = BandEvidence::shared_band(&evidence);
        let index = self.index_for(band);
        let mismatch = (self.bases[index].band() > band).then_some(BandMismatch);
        // The other band's frames are a third of the peak memory.
        let features = recordings.iter_mut().flat_map(|frames| frames.features.iter_mut().enumerate());
        features
            .filter(|(other, _)| *other != index)
            .for_each(|(_, unused)| *unused = Array2::default((0, 0)));
        (self.project(&recordings.iter().collect::<Vec<_>>(), band, dimensions), mismatch)
    }

    fn index_for(&self, band: Band) -> usize {
        self.bases.iter().rposition(|basis| basis.band() <= band).unwrap_or(0)
    }
}
