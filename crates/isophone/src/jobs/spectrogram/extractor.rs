//! The source of frames that the settings ask for.

use isophone_core::features::{BINS, Band};
use isophone_io::audio;

use super::settings::{Kind, SpectrogramSettings};
use crate::frames::decode::Signal;
use crate::frames::encoded::{BAND_WITH_ENCODER, EncodedSource};
use crate::frames::intrinsic::IntrinsicSource;
use crate::frames::source::{Features, FrameSource};
use crate::frames::spectral::{MEL_BANDS, SpectralSource};
use crate::frames::tracks::TrackSource;
use crate::models::basis::chosen_basis;
use crate::runtime::settings::require_within;
use crate::{Error, Observer, Result, Silent};

const MOST_MEL_BANDS: usize = 128;
const CEPSTRA: usize = 13;

/// Computes one kind of features. Configure it once, and use it for any number of signals.
///
/// ```
/// use isophone::spectrogram::{Extractor, Kind, SpectrogramSettings};
///
/// let mfcc = Extractor::new(&SpectrogramSettings { kind: Kind::Mfcc, ..Default::default() })?;
/// let features = mfcc.of_samples(&[0.0; 44_100], 44_100)?;
/// assert_eq!(features.frames.dim(), (100, 13));
/// assert_eq!(features.rate.frames_within(0.25, 0.5), 25..50);
/// # Ok::<(), isophone::Error>(())
/// ```
pub struct Extractor {
    pub(super) source: Box<dyn FrameSource>,
}

impl Extractor {
    /// Fails if the settings do not fit together, or a basis cannot be read.
    pub fn new(settings: &SpectrogramSettings) -> Result<Self> {
        Self::with_observer(settings, &Silent)
    }

    /// The same, and tells `observer` how the download of an encoder is going.
    pub fn with_observer(settings: &SpectrogramSettings, observer: &dyn Observer) -> Result<Self> {
        if (settings.basis.is_some() || settings.encoder.is_some()) && settings.kind != Kind::Intrinsic {
            return Err(Error::setting("--basis and --encoder apply only to --kind intrinsic"));
        }
        let chosen = chosen_basis(settings.basis.as_ref(), settings.encoder.as_ref(), observer)?;
        if let Some(basis) = chosen.filter(|basis| basis.reduction().is_some()) {
            if settings.band.is_some() {
                return Err(Error::setting(BAND_WITH_ENCODER));
            }
            let source = EncodedSource::new(basis, settings.encoder.as_ref(), settings.dimensions, observer)?;
            return Ok(Self { source: Box::new(source) });
        }
        let dimensions =
            |usual, most| require_within("dimensions", settings.dimensions.unwrap_or(usual), 1..=most);
        let band = settings.band.unwrap_or(Band::Wide);
        let source: Box<dyn FrameSource> = match settings.kind {
            Kind::Fourier => Box::new(SpectralSource::fourier(dimensions(BINS, BINS)?)),
            Kind::Mel => Box::new(SpectralSource::mel(dimensions(MEL_BANDS, MOST_MEL_BANDS)?, band)),
            Kind::Mfcc => Box::new(SpectralSource::cepstra(dimensions(CEPSTRA, MEL_BANDS)?, band)),
            Kind::Formants | Kind::Pitch if settings.dimensions.is_some() || settings.band.is_some() => {
                return Err(Error::setting("--dimensions and --band do not apply to formants or pitch"));
            }
            Kind::Formants => Box::new(TrackSource::Formants),
            Kind::Pitch => Box::new(TrackSource::Pitch),
            Kind::Intrinsic => {
                Box::new(IntrinsicSource::new(settings.basis.as_ref(), settings.band, settings.dimensions)?)
            }
        };
        Ok(Self { source })
    }

    /// The features of one signal at `rate` Hz, with full scale at ±1. It runs on the caller's threads.
    pub fn of_samples(&self, samples: &[f32], rate: u32) -> Result<Features> {
        let resampled = (rate != audio::RATE).then(|| audio::resample(samples, rate)).transpose()?;
        let features = self.source.features(&[Signal::Samples(resampled.as_deref().unwrap_or(samples))])?;
        Ok(features.into_iter().flatten().next().expect("samples in memory can be read"))
    }
}
