//! Fourier, mel and cepstral frames, which need nothing but their own recording.

use std::sync::Arc;

use isophone_core::features::{Band, FrontEnd, Output, filterbanks};
use ndarray::s;
use rayon::prelude::*;

use super::decode::Signal;
use super::source::{Features, FrameSource, Origin};
use crate::Result;

/// The usual number of mel bands, and the number that MFCCs are made from.
pub(crate) const MEL_BANDS: usize = 40;

pub(crate) struct SpectralSource {
    front_end: FrontEnd,
    origin: Arc<Origin>,
}

impl SpectralSource {
    /// The lowest `bins` of the log power spectrum.
    pub fn fourier(bins: usize) -> Self {
        Self::new(Output::Fourier, Origin::numbered("the Fourier spectrum", "bin", 0..bins))
    }

    pub fn mel(count: usize, band: Band) -> Self {
        let origin = Origin::numbered(format!("{band} mel bands"), "mel", 1..count + 1);
        Self::new(Output::Mel(filterbanks::spectrogram(count, band)), origin)
    }

    /// From c0.
    pub fn cepstra(count: usize, band: Band) -> Self {
        let output = Output::Cepstra { bands: filterbanks::spectrogram(MEL_BANDS, band), first: 0, count };
        Self::new(output, Origin::numbered(format!("{band} MFCCs"), "c", 0..count))
    }

    fn new(output: Output, origin: Arc<Origin>) -> Self {
        Self { front_end: FrontEnd::new(&[output]), origin }
    }
}

impl FrameSource for SpectralSource {
    fn adapts_to_speaker(&self) -> bool {
        false
    }

    fn features(&self, signals: &[Signal]) -> Result<Vec<Option<Features>>> {
        let width = self.origin.columns.len();
        let features = |signal: &Signal| {
            let Some((mut frames, _)) = signal.frames(&self.front_end)? else { return Ok(None) };
            let all = frames.features.remove(0);
            let frames = if all.ncols() == width { all } else { all.slice(s![.., ..width]).to_owned() };
            Ok(Some(Features { frames, rate: self.front_end.rate(), origin: self.origin.clone() }))
        };
        signals.par_iter().map(features).collect()
    }
}
