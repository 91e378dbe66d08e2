//! From samples or front-end frames to the features that the settings ask for.

use isophone_core::features::{BINS, Band, Frames, FrontEnd, MelBands, Output};
use isophone_io::audio;
use ndarray::{Array2, s};

use super::{Kind, SpectrogramSettings};
use crate::frames::projection::{BandMismatch, Projector};
use crate::runtime::settings::require_within;
use crate::{Error, Result};

const MEL_BANDS: usize = 40;
const MOST_MEL_BANDS: usize = 128;
const CEPSTRA: usize = 13;

/// Computes one kind of features. Configure it once, and use it for any number of signals.
pub struct Extractor {
    front_end: FrontEnd,
    projector: Option<Projector>,
    dimensions: usize,
}

impl Extractor {
    pub fn new(settings: &SpectrogramSettings) -> Result<Self> {
        if settings.basis.is_some() && settings.kind != Kind::Intrinsic {
            return Err(Error::setting("--basis applies only to --kind intrinsic"));
        }
        let dimensions =
            |usual, most| require_within("dimensions", settings.dimensions.unwrap_or(usual), 1..=most);
        let bands = |count| match settings.band {
            Some(Band::Telephone) => MelBands::new(count, 300.0, 3400.0),
            _ => MelBands::new(count, 60.0, 7800.0),
        };
        let plain = |output: Output, dimensions| Self {
            front_end: FrontEnd::new(&[output]),
            projector: None,
            dimensions,
        };
        Ok(match settings.kind {
            Kind::Fourier => plain(Output::Fourier, dimensions(BINS, BINS)?),
            Kind::Mel => {
                dimensions(MEL_BANDS, MOST_MEL_BANDS).map(|count| plain(Output::Mel(bands(count)), count))?
            }
            Kind::Mfcc => {
                let count = dimensions(CEPSTRA, MEL_BANDS)?;
                plain(Output::Cepstra { bands: bands(MEL_BANDS), first: 0, count }, count)
            }
            Kind::Intrinsic => {
                let projector = Projector::load(settings.basis.as_ref(), settings.band)?;
                let dimensions = dimensions(projector.dimensions(), projector.dimensions())?;
                Self { front_end: FrontEnd::new(&projector.inputs()), projector: Some(projector), dimensions }
            }
        })
    }

    /// The features of one signal at `rate` Hz, with full scale at ±1. It runs on the caller's threads.
    pub fn of_samples(&self, samples: &[f32], rate: u32) -> Result<Array2<f32>> {
        let frames = match rate {
            audio::RATE => self.front_end.frames(samples),
            _ => self.front_end.frames(&audio::resample(samples, rate)?),
        };
        Ok(self.finish(vec![frames]).0.remove(0))
    }

    pub(super) fn front_end(&self) -> &FrontEnd {
        &self.front_end
    }

    /// The features of each of one speaker's recordings.
    pub(super) fn finish(&self, recordings: Vec<Frames>) -> (Vec<Array2<f32>>, Option<BandMismatch>) {
        if let Some(projector) = &self.projector {
            return projector.project_in_own_band(recordings, self.dimensions);
        }
        let keep = |mut frames: Frames| match frames.features.remove(0) {
            features if features.ncols() == self.dimensions => features,
            features => features.slice(s![.., ..self.dimensions]).to_owned(),
        };
        (recordings.into_iter().map(keep).collect(), None)
    }
}
