//! What every speaker's task shares.

use std::sync::OnceLock;

use isophone_core::features::{Band, FrameRate, FrontEnd, Output, filterbanks};
use serde::{Deserialize, Serialize};

use super::cutter::Cutting;
use super::labelling::Labelling;
use super::settings::{AnalyzeSettings, DistanceMethod, USUAL_DIMENSIONS};
use crate::frames::choice::FeatureChoice;

/// The middle half of a token is where its neighbours matter least.
const STEADY_MARGIN: f64 = 0.25;

#[derive(Serialize, Deserialize)]
pub(super) struct Plan {
    pub settings: AnalyzeSettings,
    pub labelling: Labelling,
    #[serde(skip)]
    front_end: OnceLock<FrontEnd>,
}

impl Plan {
    pub fn new(settings: &AnalyzeSettings, labelling: Labelling) -> Self {
        Self { settings: settings.clone(), labelling, front_end: OnceLock::new() }
    }

    /// The bands that may be needed, narrowest first.
    pub fn bands(&self) -> Vec<Band> {
        self.settings.band.map_or(Band::ALL.to_vec(), |band| vec![band])
    }

    pub fn dimensions(&self) -> usize {
        self.settings.dimensions.unwrap_or(USUAL_DIMENSIONS)
    }

    /// The cepstra of each band, from c0.
    pub fn cepstra(&self) -> Vec<Output> {
        let count = 1 + if self.settings.features == FeatureChoice::Cepstra {
            self.dimensions()
        } else {
            USUAL_DIMENSIONS
        };
        self.bands()
            .into_iter()
            .map(|band| Output::Cepstra { bands: filterbanks::phones(band), first: 0, count })
            .collect()
    }

    /// Computes [`Self::cepstra`].
    pub fn front_end(&self) -> &FrontEnd {
        self.front_end.get_or_init(|| FrontEnd::new(&self.cepstra()))
    }

    pub fn cutting(&self) -> Cutting {
        let settings = &self.settings;
        let is_outside = matches!(settings.features, FeatureChoice::Files(_));
        Cutting {
            rate: if is_outside { FrameRate(settings.frame_rate) } else { FrameRate::USUAL },
            margin: if settings.method == DistanceMethod::Paper { 0.0 } else { STEADY_MARGIN },
            has_loudness: settings.features == FeatureChoice::Cepstra,
        }
    }
}
