//! Intrinsic spectrograms of a speaker whose band is not known until their audio has been read.

use std::sync::Arc;

use isophone_core::features::{Band, Frames, Output};
use isophone_core::intrinsic::Basis;
use ndarray::Array2;

use crate::models::basis::load_basis;
use crate::models::source::ModelSource;
use crate::{Error, Result};

/// A basis for each band that may be needed, narrowest first.
pub(crate) struct Projector {
    bases: Vec<Arc<Basis>>,
}

impl Projector {
    pub fn load(basis: Option<&ModelSource>, forced: Option<Band>) -> Result<Self> {
        let bands = Band::ALL.into_iter().filter(|&band| forced.is_none_or(|forced| forced == band));
        let mut bases: Vec<_> = bands.map(|band| load_basis(basis, band)).collect::<Result<_>>()?;
        if bases.iter().any(|basis| basis.reduction().is_some()) {
            return Err(Error::setting(
                "this command takes no basis over an encoder; save the frames with 'isophone spectrogram --basis', \
                 and give their folder as --features",
            ));
        }
        bases.dedup_by_key(|basis| basis.band());
        Ok(Self { bases })
    }

    /// What the front end has to compute. These come first among its outputs.
    pub fn inputs(&self) -> Vec<Output> {
        self.bases.iter().filter_map(|basis| basis.bands()).map(Output::Mel).collect()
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

    /// Frees the frames that projecting in `band` does not need, which are a third of the peak memory.
    pub fn drop_other_bands(&self, frames: &mut Frames, band: Band) {
        let others =
            frames.features.iter_mut().enumerate().filter(|(index, _)| *index != self.index_for(band));
        others.for_each(|(_, unused)| *unused = Array2::default((0, 0)));
    }

    /// The band of the basis that speech in `band` gets.
    pub fn band_for(&self, band: Band) -> Band {
        self.bases[self.index_for(band)].band()
    }

    fn index_for(&self, band: Band) -> usize {
        self.bases.iter().rposition(|basis| basis.band() <= band).unwrap_or(0)
    }
}
