//! The `evaluate` job: how well a basis and the usual features separate words and phones across speakers.

mod baselines;
mod scores;
mod tokens;
mod trial;

use std::path::Path;

use isophone_core::features::Band;
use isophone_core::intrinsic::{Basis, FitMethod};
use isophone_io::corpus::Input;
pub use scores::{Evaluation, FeatureKind, Measure, Score};
use serde::{Deserialize, Serialize};
use trial::Trial;

use crate::frames::encoded::ChosenEncoder;
use crate::frames::sample::{Extent, FRAME_BUDGET, Sample};
use crate::models::basis::chosen_basis;
use crate::models::encoder::EncoderSource;
use crate::models::source::ModelSource;
use crate::output::destination::Destination;
use crate::runtime::corpus::{CorpusSettings, Layout};
use crate::runtime::settings::{default_from_flags, require_within};
use crate::{Error, Result, Run};

/// The options of `evaluate`.
#[derive(Clone, Debug, clap::Args, Serialize, Deserialize)]
#[serde(default)]
pub struct EvaluateSettings {
    /// Basis to score on all the speakers [default: fit one on half the speakers, and score the rest]
    #[arg(long, value_name = "FILE")]
    pub basis: Option<ModelSource>,
    /// Fit over this pretrained encoder, and score it alone too: 'whisper-base', 'whisper-small', 'whisper-tiny' or a
    /// folder; a named one is downloaded once [default: the basis's]
    #[arg(long, value_name = "NAME")]
    pub encoder: Option<EncoderSource>,
    /// The encoder's layers to read, comma-separated and counted from 1 [default: two late ones]
    #[arg(long, value_name = "N", value_delimiter = ',')]
    pub layers: Vec<usize>,
    /// Numbers of dimensions to score, comma-separated; features with fewer are scored whole
    #[arg(long, value_name = "N", value_delimiter = ',', default_value = "2,4,8,13,26,40")]
    pub dimensions: Vec<usize>,
    /// Features to score, comma-separated [default: all]
    #[arg(long, value_name = "NAMES", value_enum, value_delimiter = ',')]
    pub features: Vec<FeatureKind>,
    /// 'wide' or 'telephone' [default: the basis's, else the one that most speakers have]
    #[arg(long, conflicts_with = "basis")]
    pub band: Option<Band>,
    /// How the inputs become speakers and recordings.
    #[command(flatten)]
    #[serde(flatten)]
    pub corpus: CorpusSettings,
}
default_from_flags!(EvaluateSettings);

impl EvaluateSettings {
    fn chosen_encoder(&self, given: Option<&Basis>, run: &Run) -> Result<Option<ChosenEncoder>> {
        if !self.layers.is_empty() && (self.encoder.is_none() || given.is_some()) {
            return Err(Error::setting("--layers needs --encoder, and no --basis"));
        }
        let needs_one =
            |kind: &FeatureKind| matches!(kind, FeatureKind::Encoder | FeatureKind::BuiltInEncoder);
        match (given.and_then(Basis::reduction), &self.encoder) {
            (Some(reduction), source) => ChosenEncoder::of(reduction, source.as_ref(), run).map(Some),
            (None, Some(source)) => ChosenEncoder::new(source, &self.layers, run).map(Some),
            (None, None) if self.features.iter().any(needs_one) => {
                Err(Error::setting("these --features need --encoder"))
            }
            (None, None) => Ok(None),
        }
    }

    fn score(&self, trial: &Trial, encoder: Option<&ChosenEncoder>) -> Result<Evaluation> {
        let mut kinds = <FeatureKind as clap::ValueEnum>::value_variants().to_vec();
        kinds.retain(|kind| self.features.is_empty() || self.features.contains(kind));
        let mut scores = encoder.map_or(Ok(Vec::new()), |encoder| trial.on_encoder(encoder, &kinds))?;
        for kind in kinds.into_iter().filter(|&kind| encoder.is_none() || kind != FeatureKind::Intrinsic) {
            scores.extend(trial.on_mel(kind)?);
        }
        Ok(Evaluation { scores })
    }
}

/// Scores features on the labelled words and phones in `inputs`.
pub fn evaluate(
    inputs: &[Input],
    settings: &EvaluateSettings,
    output: Option<&Path>,
    run: &Run,
) -> Result<Evaluation> {
    run.install(|| {
        require_within("dimensions", settings.dimensions.iter().copied().min().unwrap_or(0), 1..=1000)?;
        let given =
            settings.basis.as_ref().map(|basis| chosen_basis(Some(basis), settings.encoder.as_ref(), run));
        let given = given.transpose()?.flatten();
        let speakers = settings.corpus.speakers(inputs, Layout::AssumedSpeakers, run)?;
        let destination = Destination::open("evaluate", output, inputs, settings, run)?;
        let encoder = settings.chosen_encoder(given.as_deref(), run)?;
        let filterbanks = |band| -> Vec<_> {
            let own = given.iter().filter_map(|basis| basis.bands());
            own.chain([FitMethod::Pairs.bands(band), FitMethod::Paper.bands(band)]).collect()
        };
        let band = given.as_ref().filter(|_| encoder.is_none()).map(|basis| basis.band()).or(settings.band);
        let extent = Extent { frames: FRAME_BUDGET, with_samples: encoder.is_some() };
        let sample = Sample::read(&speakers, band, filterbanks, extent, run)?;
        let trial = Trial::new(&sample, given.as_deref(), &settings.dimensions, run)?;
        let evaluation = settings.score(&trial, encoder.as_ref())?;
        if let Some(destination) = destination {
            destination.write_table("discrimination.csv", &evaluation.table())?;
            destination.write_figure("discrimination", &evaluation.figure())?;
            destination.finish(run)?;
        }
        Ok(evaluation)
    })
}
