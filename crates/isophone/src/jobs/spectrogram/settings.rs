//! The options of `spectrogram`.

use isophone_core::features::Band;
use serde::{Deserialize, Serialize};

use crate::models::encoder::EncoderSource;
use crate::models::source::ModelSource;
use crate::runtime::corpus::CorpusSettings;
use crate::runtime::settings::default_from_flags;

/// The kinds of features.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// Components that ignore the speaker, normalised with all of their recordings
    Intrinsic,
    /// Log power in 257 bins from 0 to 8 kHz
    Fourier,
    /// Log power in 40 mel bands
    Mel,
    /// 13 cepstral coefficients, c0 first
    Mfcc,
    /// F1, F2 and F3 in Hz, or NaN where there are none
    Formants,
    /// The fundamental frequency in Hz, or NaN where there is none
    Pitch,
}

/// How features are written.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    /// A NumPy array of float32
    Npy,
    /// A table, with the time of each frame
    Csv,
}

/// The options of `spectrogram`.
#[derive(Clone, Debug, clap::Args, Serialize, Deserialize)]
#[serde(default)]
pub struct SpectrogramSettings {
    /// Which features
    #[arg(long, value_enum, default_value_t = Kind::Intrinsic)]
    pub kind: Kind,
    /// Intrinsic basis made by 'fit' [default: built in]
    #[arg(long, value_name = "FILE")]
    pub basis: Option<ModelSource>,
    /// Compute the intrinsic features over a pretrained encoder: 'whisper-base', 'whisper-small', 'whisper-tiny' or a
    /// folder; a named one is downloaded once [default: the basis's]
    #[arg(long, value_name = "NAME")]
    pub encoder: Option<EncoderSource>,
    /// Components, bins, bands or coefficients to keep [default: as listed under --kind; all components]
    #[arg(long, value_name = "N")]
    pub dimensions: Option<usize>,
    /// 'wide' or 'telephone' [default: for intrinsic, the widest that every speaker has; else wide]
    #[arg(long)]
    pub band: Option<Band>,
    /// File format
    #[arg(long, value_enum, default_value_t = Format::Npy)]
    pub format: Format,
    /// Also draw each recording, as SVG, PDF and PNG
    #[arg(long)]
    pub plot: bool,
    /// Where the drawing starts, in seconds
    #[arg(long, value_name = "SECONDS", default_value_t = 0.0)]
    pub plot_start: f64,
    /// Most seconds to draw
    #[arg(long, value_name = "SECONDS", default_value_t = 10.0)]
    pub plot_seconds: f64,
    /// Width of the drawings in print, such as 85 for one column [default: 269]
    #[arg(long, value_name = "MM")]
    pub figure_width: Option<f64>,
    /// How the inputs become speakers and recordings.
    #[command(flatten)]
    #[serde(flatten)]
    pub corpus: CorpusSettings,
}
default_from_flags!(SpectrogramSettings);
