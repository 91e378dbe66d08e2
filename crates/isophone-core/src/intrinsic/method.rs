//! The ways of fitting a basis, and their defaults.

use serde::{Deserialize, Serialize};

use super::{Kernel, SolverOptions};
use crate::features::{Band, MelBands, filterbanks};

const PAPER_BANDS: usize = 50;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FitMethod {
    /// Two layers, on a graph of matching stretches of speech from different speakers.
    #[default]
    Pairs,
    /// Jansen and Niyogi's recipe: one layer, on the nearest neighbours among 580 single frames.
    Paper,
}

impl std::str::FromStr for FitMethod {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        match name {
            "pairs" => Ok(Self::Pairs),
            "paper" => Ok(Self::Paper),
            _ => Err("the methods are 'pairs' and 'paper'".to_owned()),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct FitOptions {
    pub method: FitMethod,
    /// Stretches tried for each query or, by the paper's method, edges from each frame.
    pub neighbours: usize,
    /// For the last layer.
    pub solver: SolverOptions,
}

impl FitMethod {
    /// The log-mel frames that this method is fitted on.
    pub fn bands(self, band: Band) -> MelBands {
        match self {
            Self::Pairs => filterbanks::intrinsic(band),
            Self::Paper => MelBands { count: PAPER_BANDS, ..filterbanks::intrinsic(band) },
        }
    }

    /// For a basis over an encoder or with a teacher, whose frames need no kernel to unfold them.
    pub fn defaults_with_encoder(self) -> FitOptions {
        let usual = self.defaults();
        FitOptions { solver: SolverOptions { kernel: Kernel::Linear, ..usual.solver }, ..usual }
    }

    pub fn defaults(self) -> FitOptions {
        let solver = SolverOptions::default();
        let (neighbours, solver) = match self {
            Self::Pairs => (24, SolverOptions { smoothness: 0.25, dimensions: 40, ..solver }),
            Self::Paper => (
                6,
                SolverOptions { kernel: Kernel::Linear, dimensions: 50, weigh_by_degree: false, ..solver },
            ),
        };
        FitOptions { method: self, neighbours, solver }
    }
}
