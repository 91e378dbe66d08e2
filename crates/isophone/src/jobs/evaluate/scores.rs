//! What `evaluate` measures, of which features, and its results.

use isophone_io::table::Table;
use isophone_report::figure::Figure;
use serde::{Deserialize, Serialize};

/// The features that can be scored.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FeatureKind {
    /// The basis given or fitted
    Intrinsic,
    /// The encoder alone, at the best of the layers that are read
    Encoder,
    /// The built-in basis over the encoder
    BuiltInEncoder,
    /// The built-in basis that needs no encoder
    BuiltIn,
    /// A basis by Jansen and Niyogi's recipe
    Paper,
    /// MFCCs after vocal-tract normalisation, then their deltas (26) and second deltas (39)
    MfccVtln,
    /// c0 to c12
    Mfcc,
    /// Principal components of the mel bands
    Pca,
    /// That many mel bands
    Mel,
}

impl FeatureKind {
    /// As `--features` spells it.
    pub fn name(self) -> String {
        clap::ValueEnum::to_possible_value(&self).map(|value| value.get_name().to_owned()).unwrap_or_default()
    }
}

/// What is measured.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Measure {
    /// Average precision at telling same-word from different-word pairs of different speakers.
    WordPrecision,
    /// How often a phone's nearest token by another speaker is the same phone.
    PhoneAccuracy,
    /// How often a triphone by another speaker is nearer to its minimal pair than to itself.
    AbxError,
    /// The same for whole words.
    WordAbxError,
}

impl Measure {
    /// In the order that they are reported.
    pub const ALL: [Self; 4] = [Self::WordPrecision, Self::PhoneAccuracy, Self::AbxError, Self::WordAbxError];

    /// As `discrimination.csv` spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::WordPrecision => "word_average_precision",
            Self::PhoneAccuracy => "phone_accuracy",
            Self::AbxError => "abx_error",
            Self::WordAbxError => "word_abx_error",
        }
    }

    /// A heading.
    pub fn title(self) -> &'static str {
        match self {
            Self::WordPrecision => "Words: average precision",
            Self::PhoneAccuracy => "Phones: nearest-neighbour accuracy",
            Self::AbxError => "Triphones: ABX error across speakers",
            Self::WordAbxError => "Words: ABX error across speakers",
        }
    }
}

/// One row of `discrimination.csv`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Score {
    /// What was scored.
    pub features: FeatureKind,
    /// How many of their dimensions.
    pub dimensions: usize,
    /// By what.
    pub measure: Measure,
    /// From 0 to 1.
    pub value: f64,
}

/// The result of `evaluate`.
#[derive(Clone, Debug)]
pub struct Evaluation {
    /// By features, and then by dimensions.
    pub scores: Vec<Score>,
}

impl Evaluation {
    /// What `discrimination.csv` holds.
    pub fn table(&self) -> Table {
        let scores = || self.scores.iter();
        Table::new()
            .text("features", scores().map(|score| score.features.name()))
            .integer("dimensions", scores().map(|score| score.dimensions))
            .text("measure", scores().map(|score| score.measure.name()))
            .number("value", scores().map(|score| score.value))
    }

    /// One measure's scores, in a run for each kind of features.
    pub fn curves(&self, measure: Measure) -> Vec<Vec<Score>> {
        let scores: Vec<Score> =
            self.scores.iter().copied().filter(|score| score.measure == measure).collect();
        scores.chunk_by(|a, b| a.features == b.features).map(Vec::from).collect()
    }

    /// Precision and accuracy against the number of dimensions.
    pub fn figure(&self) -> Figure {
        let curve = |scores: Vec<Score>| {
            let point = |score: &Score| (score.dimensions as f64, 100.0 * score.value);
            let Score { features, dimensions, .. } = scores[0];
            if features != FeatureKind::Encoder {
                return (features.name(), scores.iter().map(point).collect());
            }
            // Its hundreds of dimensions would squeeze the others into a corner, so it is drawn as a level.
            let others = self.scores.iter().filter(|score| score.features != features);
            let ends = [
                others.clone().map(|score| score.dimensions).min(),
                others.map(|score| score.dimensions).max(),
            ];
            let level = ends.map(|end| point(&Score { dimensions: end.unwrap_or(dimensions), ..scores[0] }));
            (format!("encoder (all {dimensions})"), level.to_vec())
        };
        let panel =
            |measure: Measure| (measure.title(), self.curves(measure).into_iter().map(curve).collect());
        isophone_report::intrinsic::discrimination(
            &[Measure::WordPrecision, Measure::PhoneAccuracy].map(panel),
        )
    }
}
