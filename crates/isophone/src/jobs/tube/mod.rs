//! The `tube formants` and `tube say` jobs.

pub mod manifold;

use std::path::Path;

use isophone_core::features::RATE;
use isophone_core::random::generator;
use isophone_core::tube::{Formant, Losses, PRESETS, Preset, Tract, Voice, synthesise};
use isophone_io::{audio, output};
use serde::{Deserialize, Serialize};

use crate::output::destination::{Destination, names_a_file};
use crate::runtime::settings::{default_from_flags, require_within};
use crate::{Error, Result, Run};

/// The shape of a vocal tract.
#[derive(Clone, Debug, clap::Args, Serialize, Deserialize)]
#[serde(default)]
pub struct TractSettings {
    /// Length of each section in cm, comma-separated, glottis first [default: equal parts of --length]
    #[arg(long, value_name = "CM", value_delimiter = ',', allow_negative_numbers = true)]
    pub lengths: Vec<f64>,
    /// Area of each section in cm², comma-separated, glottis first [default: those of --preset]
    #[arg(long, value_name = "CM²", value_delimiter = ',', allow_negative_numbers = true)]
    pub areas: Vec<f64>,
    /// A vowel in place of --areas: i ɪ e ɛ æ ɑ ɔ o ʊ u ʌ ə, or iy ih ey eh ae aa ao ow uh uw ah schwa
    /// [default: none; give this or --areas]
    #[arg(long, value_name = "VOWEL", visible_alias = "vowel")]
    pub preset: Option<String>,
    /// Stretch the whole tract to this many cm [default: the sum of --lengths, or 17.5]
    #[arg(long, value_name = "CM")]
    pub length: Option<f64>,
}
default_from_flags!(TractSettings);

impl TractSettings {
    /// Fails if the options do not describe one.
    pub fn tract(&self) -> Result<Tract> {
        let symbols =
            || PRESETS.map(|preset| format!("{} ({})", preset.symbol, preset.aliases[0])).join(", ");
        let areas = match (&self.preset, self.areas.is_empty()) {
            (None, false) => self.areas.clone(),
            (Some(name), true) => match Preset::named(name) {
                Some(preset) => preset.areas.to_vec(),
                None => {
                    return Err(Error::Setting(format!(
                        "there is no preset '{name}'; choose from {}",
                        symbols()
                    )));
                }
            },
            _ => {
                return Err(Error::Setting(format!("give either --areas or --preset, one of {}", symbols())));
            }
        };
        let tract = match self.lengths.is_empty() {
            true => Tract::from_areas(Preset::LENGTH, areas),
            false => Tract::new(self.lengths.clone(), areas),
        };
        tract
            .and_then(|tract| self.length.map_or(Ok(tract.clone()), |length| tract.with_length(length)))
            .map_err(Error::setting)
    }
}

/// The options of `tube formants`.
#[derive(Clone, Debug, clap::Args, Serialize, Deserialize)]
#[serde(default)]
pub struct FormantSettings {
    /// The shape of the tract.
    #[command(flatten)]
    #[serde(flatten)]
    pub tract: TractSettings,
    /// Take the pressure at the lips to be zero, as for an ideal open tube
    #[arg(long)]
    pub no_radiation: bool,
    /// Add the wall and glottal losses that 'tube say' uses, for natural bandwidths
    #[arg(long)]
    pub tissue_losses: bool,
    /// Highest formant to report, in Hz; the model holds up to about 5000
    #[arg(long, value_name = "HZ", default_value_t = 5000.0)]
    pub highest: f64,
}
default_from_flags!(FormantSettings);

/// The resonances of a tract, lowest first.
pub fn formants(settings: &FormantSettings) -> Result<Vec<Formant>> {
    let losses = Losses { radiation: !settings.no_radiation, tissue: settings.tissue_losses };
    Ok(settings
        .tract
        .tract()?
        .formants(require_within("highest", settings.highest, 100.0..=20_000.0)?, losses))
}

/// The options of `tube say`.
#[derive(Clone, Debug, clap::Args, Serialize, Deserialize)]
#[serde(default)]
pub struct SaySettings {
    /// The shape of the tract.
    #[command(flatten)]
    #[serde(flatten)]
    pub tract: TractSettings,
    /// Fundamental frequency in Hz
    #[arg(long, value_name = "HZ", default_value_t = 120.0)]
    pub pitch: f64,
    /// Duration in seconds
    #[arg(long, default_value_t = 0.6, visible_alias = "duration")]
    pub seconds: f64,
}
default_from_flags!(SaySettings);

/// What `say` calls its file in an output folder.
pub const VOWEL_FILE: &str = "vowel.wav";

/// Speaks a vowel: samples at 16 kHz. `output` is a new WAV file, or a folder for [`VOWEL_FILE`].
pub fn say(settings: &SaySettings, output: Option<&Path>, run: &Run) -> Result<Vec<f32>> {
    let pitch = require_within("pitch", settings.pitch, 20.0..=2000.0)?;
    let voice = Voice { pitch, seconds: require_within("seconds", settings.seconds, 0.05..=60.0)? };
    let samples = synthesise(&settings.tract.tract()?, voice, &mut generator(run.seed, 0));
    let wav = audio::signed_wav_bytes(&samples, RATE as u32);
    if let Some(file) = output.filter(|output| names_a_file(output)) {
        // It could be someone's only copy of a recording.
        if std::fs::read(file).is_ok_and(|existing| !audio::is_signed(&existing)) {
            return Err(Error::Setting(format!(
                "{} exists, and isophone did not write it; remove it, or choose another name for -o",
                file.display()
            )));
        }
        output::write_file(file, &wav)?;
    } else if let Some(destination) = Destination::open("tube say", output, &[], settings, run)? {
        destination.write(VOWEL_FILE, &wav)?;
        destination.finish(run)?;
    }
    Ok(samples)
}
