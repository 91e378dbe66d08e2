//! `tube formants` and `tube say`.

use isophone::tube::{FormantSettings, SaySettings, VOWEL_FILE, formants, say};
use isophone::{Result, Run};

use super::{Output, manifold};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Formant frequencies and bandwidths of a tract, in Hz
    #[command(after_help = "Example:\n  isophone tube formants --lengths 9,8 --areas 1,7")]
    Formants {
        #[command(flatten)]
        settings: FormantSettings,
        /// Print JSON in place of a table
        #[arg(long)]
        json: bool,
    },
    /// Speak a vowel into a 16 kHz WAV file
    #[command(after_help = "Example:\n  isophone tube say --preset ae --length 13 --pitch 260 -o child.wav")]
    Say {
        #[command(flatten)]
        settings: SaySettings,
        #[command(flatten)]
        output: Output,
    },
    #[command(flatten)]
    Manifold(manifold::Command),
}

impl Command {
    pub fn execute(self, run: &Run) -> Result<String> {
        match self {
            Self::Formants { settings, json: true } => {
                let rounded = |hertz: f64| (hertz * 100.0).round() / 100.0;
                let (formants, bandwidths): (Vec<f64>, Vec<f64>) = formants(&settings)?
                    .iter()
                    .map(|formant| (rounded(formant.frequency), rounded(formant.bandwidth)))
                    .unzip();
                Ok(serde_json::json!({ "formants": formants, "bandwidths": bandwidths }).to_string())
            }
            Self::Formants { settings, json: false } => {
                let rows = formants(&settings)?.into_iter().zip(1..).map(|(formant, number)| {
                    format!("F{number:<6} {:>14.0} {:>15.0}\n", formant.frequency, formant.bandwidth)
                });
                Ok(format!("Formant Frequency (Hz)  Bandwidth (Hz)\n{}", rows.collect::<String>()))
            }
            Self::Say { settings, output } => {
                let output = output.or_default("tube");
                say(&settings, Some(&output), run)?;
                Ok(format!(
                    "Wrote {}",
                    if output.is_dir() { output.join(VOWEL_FILE) } else { output }.display()
                ))
            }
            Self::Manifold(command) => command.execute(run),
        }
    }
}
