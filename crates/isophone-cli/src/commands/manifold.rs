//! `tube manifold`.

use isophone::tube::manifold::{ManifoldSettings, Parameter, SPAN_VARIANCE, manifold, summary};
use isophone::{Result, Run};

use super::Output;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Dimension and curvature of the spectra that a tract gives as its shape varies
    #[command(after_help = "Example:\n  isophone tube manifold --lengths 7:10,8 --areas 0.5:2,7")]
    Manifold {
        #[command(flatten)]
        settings: ManifoldSettings,
        /// Print JSON in place of text
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        output: Output,
    },
}

impl Command {
    pub fn execute(self, run: &Run) -> Result<String> {
        let Self::Manifold { settings, json, output } = self;
        let output = output.or_default("tube");
        let manifold = manifold(&settings, Some(&output), run)?;
        if json {
            return Ok(summary(&manifold).to_string());
        }
        let row = |Parameter { name, unit, bounds: (low, high), turn_degrees, curvature }: &Parameter| {
            let range = format!("{low:.2} to {high:.2} {unit}");
            format!("{name:<10} {range:<20} {turn_degrees:>17.0} {curvature:>19.2}\n")
        };
        Ok(format!(
            "Estimated dimension   {:.2}\nIndependent tangents  {}\n\
             Linear span           {} principal components for {}% of the variance\n\n\
             Parameter  Range                Tangent turns (°)  Curvature (rad/dB)\n{}\nWrote {}",
            manifold.dimension,
            manifold.tangent_rank,
            manifold.linear_span,
            100.0 * SPAN_VARIANCE,
            manifold.parameters.iter().map(row).collect::<String>(),
            output.display()
        ))
    }
}
