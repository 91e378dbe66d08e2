//! The `tube manifold` job: the dimension and curvature of a family of tube spectra.

use std::path::Path;

use isophone_core::tube::Losses;
use isophone_core::tube::manifold::Family;
pub use isophone_core::tube::manifold::{Manifold, Parameter, SPAN_VARIANCE};
use isophone_report::figure::Figure;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::output::destination::Destination;
use crate::runtime::settings::{default_from_flags, require_within};
use crate::{Error, Result, Run};

/// Adults' tracts, in cm and cm².
const WHOLE_LENGTH: (f64, f64) = (14.0, 19.0);
const AREA: (f64, f64) = (2.0, 8.0);
/// How far each value varies when none is given as a range.
const SPREAD: f64 = 0.2;
const MOST_SECTIONS: usize = 50;

/// The options of `tube manifold`.
#[derive(Clone, Debug, clap::Args, Serialize, Deserialize)]
#[serde(default)]
pub struct ManifoldSettings {
    /// Each section's length in cm, glottis first: a fixed value, or a range to vary such as 7:9. If no
    /// length or area is a range, all vary by ±20% [default: equal parts of 14:19]
    #[arg(long, value_name = "CM", value_delimiter = ',', allow_negative_numbers = true)]
    pub lengths: Vec<Bounds>,
    /// Each section's area in cm², fixed or a range [default: 2:8 each]
    #[arg(long, value_name = "CM²", value_delimiter = ',', allow_negative_numbers = true)]
    pub areas: Vec<Bounds>,
    /// Number of sections [default: as many as --lengths or --areas lists, else 1]
    #[arg(long, value_name = "N")]
    pub sections: Option<usize>,
    /// Tracts to draw at random; more varied parameters need more
    #[arg(long, value_name = "N", default_value_t = 10_000)]
    pub samples: usize,
    /// Take the pressure at the lips to be zero, and measure the flow there
    #[arg(long)]
    pub no_radiation: bool,
}
default_from_flags!(ManifoldSettings);

/// A fixed value, or a range. In JSON: a number, a pair, or text as on the command line.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Value")]
pub struct Bounds(pub f64, pub f64);

impl std::str::FromStr for Bounds {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (low, high) = text.split_once(':').unwrap_or((text, text));
        let number = |text: &str| {
            text.trim().parse().map_err(|_| "write a number, or a range such as 14:19".to_owned())
        };
        Ok(Self(number(low)?, number(high)?))
    }
}

impl TryFrom<Value> for Bounds {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        match value {
            Value::String(text) => text.parse(),
            Value::Array(ends) => ends.iter().map(Value::to_string).collect::<Vec<_>>().join(":").parse(),
            number => number.to_string().parse(),
        }
    }
}

impl ManifoldSettings {
    fn family(&self) -> Result<Family> {
        let sections = self.sections.unwrap_or(self.lengths.len().max(self.areas.len()).max(1));
        let share = 1.0 / require_within("sections", sections, 1..=MOST_SECTIONS)? as f64;
        let listed = |flag: &str, given: &[Bounds], usual: (f64, f64)| match given.len() {
            0 => Ok(vec![usual; sections]),
            count if count == sections => Ok(given.iter().map(|bounds| (bounds.0, bounds.1)).collect()),
            count => {
                Err(Error::Setting(format!("--{flag} lists {count}, but there are {sections} sections")))
            }
        };
        let mut lengths = listed("lengths", &self.lengths, (WHOLE_LENGTH.0 * share, WHOLE_LENGTH.1 * share))?;
        let mut areas = listed("areas", &self.areas, AREA)?;
        if lengths.iter().chain(&areas).all(|(low, high)| low == high) {
            for (low, high) in lengths.iter_mut().chain(&mut areas) {
                (*low, *high) = (*low * (1.0 - SPREAD), *high * (1.0 + SPREAD));
            }
        }
        Ok(Family { lengths, areas, losses: Losses { radiation: !self.no_radiation, tissue: false } })
    }
}

/// Measures the manifold, and writes `manifold.json` and its figure.
pub fn manifold(settings: &ManifoldSettings, output: Option<&Path>, run: &Run) -> Result<Manifold> {
    run.install(|| {
        let (family, samples) =
            (settings.family()?, require_within("samples", settings.samples, 100..=200_000)?);
        let destination = Destination::open("tube manifold", output, &[], settings, run)?;
        let manifold = family.manifold(samples, run.seed).map_err(Error::setting)?;
        if let Some(destination) = destination {
            destination.write("manifold.json", format!("{:#}\n", summary(&manifold)).as_bytes())?;
            destination.write_figure("manifold", &figure(&manifold))?;
            destination.finish(run)?;
        }
        Ok(manifold)
    })
}

/// What `manifold.json` holds.
pub fn summary(manifold: &Manifold) -> Value {
    let parameter = |Parameter { name, unit, bounds, turn_degrees, curvature }: &Parameter| {
        json!({
            "name": name, "unit": unit, "low": bounds.0, "high": bounds.1,
            "turn_degrees": turn_degrees, "curvature": curvature,
        })
    };
    json!({
        "dimension": manifold.dimension,
        "tangent_rank": manifold.tangent_rank,
        "linear_span": manifold.linear_span,
        "parameters": manifold.parameters.iter().map(parameter).collect::<Vec<_>>(),
    })
}

/// The manifold in principal components, beside its intrinsic coordinates.
pub fn figure(manifold: &Manifold) -> Figure {
    isophone_report::intrinsic::manifold(manifold)
}
