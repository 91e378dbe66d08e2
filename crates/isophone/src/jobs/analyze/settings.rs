//! The options of `analyze`.

use std::path::PathBuf;

use isophone_core::features::Band;
use isophone_core::structure::{self, Recipe};
use isophone_core::vowels::Scale;
use isophone_report::analysis::Look;
use serde::{Deserialize, Serialize};

use crate::frames::choice::FeatureChoice;
use crate::models::aligner::ModelSettings;
use crate::models::source::ModelSource;
use crate::runtime::corpus::CorpusSettings;
use crate::runtime::settings::{default_from_flags, require_figure_width, require_within};
use crate::{Error, Result};

/// How the distances between phones are estimated.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DistanceMethod {
    /// Time course and duration, allowing for neighbours and words, with intervals and tests
    Default,
    /// Minematsu's equations 2 and 4, with nothing added
    Paper,
}

/// Which of a vowel's tokens are compared with each other.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Contexts {
    /// AA is the plain stressed tokens; AA+R, AA+L, AA+N and AA+weak are apart
    Matched,
    /// All tokens of a label are one phone
    Pooled,
}

/// The units of a vowel chart.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ChartUnits {
    /// As measured
    Hz,
    /// Each speaker's z-scores
    Lobanov,
    /// Logarithms, less each speaker's mean
    Nearey,
}

pub(super) const USUAL_DIMENSIONS: usize = 12;

/// The options of `analyze`.
#[derive(Clone, Debug, clap::Args, Serialize, Deserialize)]
#[serde(default)]
pub struct AnalyzeSettings {
    /// How distances are estimated
    #[arg(long, value_enum, default_value_t = DistanceMethod::Default)]
    pub method: DistanceMethod,
    /// Above 1, model each phone's frames with up to this many Gaussians, one for every 10 tokens
    #[arg(long, value_name = "N", default_value_t = 1)]
    pub mixtures: usize,
    /// Frames to analyse: 'mfcc', 'intrinsic', the vowels' 'formants', or a folder of ID.npy files
    #[arg(long, value_name = "mfcc|intrinsic|formants|DIR", default_value = "mfcc")]
    pub features: FeatureChoice,
    /// Frames a second in the files of --features DIR
    #[arg(long, value_name = "HZ", default_value_t = 100.0)]
    pub frame_rate: f64,
    /// Dimensions to analyse [default: 12; 3 formants; all of --features DIR if it has at most 20]
    #[arg(long, value_name = "N")]
    pub dimensions: Option<usize>,
    /// Intrinsic basis made by 'fit' [default: built in]
    #[arg(long, value_name = "FILE")]
    pub basis: Option<ModelSource>,
    /// Analyse everyone in the 'wide' or 'telephone' band [default: the widest that each pair shares]
    #[arg(long)]
    pub band: Option<Band>,
    /// The acoustic model and dictionary.
    #[command(flatten)]
    #[serde(flatten)]
    pub model: ModelSettings,
    /// Which tokens count, and under what label.
    #[command(flatten)]
    #[serde(flatten)]
    pub tokens: TokenSettings,
    /// The columns of a table of measurements.
    #[command(flatten)]
    #[serde(flatten)]
    pub table: TableSettings,
    /// How groups of speakers are compared.
    #[command(flatten)]
    #[serde(flatten)]
    pub groups: GroupSettings,
    /// What the report shows.
    #[command(flatten)]
    #[serde(flatten)]
    pub report: ReportSettings,
    /// How the inputs become speakers and recordings.
    #[command(flatten)]
    #[serde(flatten)]
    pub corpus: CorpusSettings,
}
default_from_flags!(AnalyzeSettings);

/// The options that choose and relabel tokens.
#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize)]
#[serde(default)]
#[command(next_help_heading = "Choosing tokens")]
pub struct TokenSettings {
    /// Report only these, comma-separated: labels, categories such as IH+N, 'vowels' or 'consonants' [default: all]
    #[arg(long, value_name = "LABELS", value_delimiter = ',')]
    pub phones: Vec<String>,
    /// Whether vowels are compared in like contexts [default: matched; pooled with --method paper or --mixtures]
    #[arg(long, value_enum)]
    pub contexts: Option<Contexts>,
    /// Leave out unstressed vowels
    #[arg(long)]
    pub stressed_only: bool,
    /// Keep ARPAbet stress digits, so that AA1 and AA2 are two phones
    #[arg(long)]
    pub keep_stress: bool,
    /// Table of rules that relabel or drop tokens; its columns are phone, previous, next, word, stress,
    /// same_word and to [default: none]
    #[arg(long, value_name = "FILE")]
    pub recode: Option<PathBuf>,
}

/// The options for a table of measurements.
#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize)]
#[serde(default)]
#[command(next_help_heading = "When INPUT is a table of measurements")]
pub struct TableSettings {
    /// Column that names the speaker [default: speaker]
    #[arg(long, value_name = "NAME")]
    pub speaker_column: Option<String>,
    /// Column that names the phone [default: phone, vowel or label]
    #[arg(long, value_name = "NAME")]
    pub phone_column: Option<String>,
    /// Columns of measurements, comma-separated [default: F1,F2; in tokens.csv, its features]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub columns: Vec<String>,
    /// Column that is the same in all rows of one token [default: each row is a token]
    #[arg(long, value_name = "NAME")]
    pub token_column: Option<String>,
    /// Column that names the word, so that a repeated word does not count as new evidence [default: word]
    #[arg(long, value_name = "NAME")]
    pub word_column: Option<String>,
}

/// The options for comparing groups.
#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize)]
#[serde(default)]
#[command(next_help_heading = "Groups")]
pub struct GroupSettings {
    /// Columns of speakers.csv to adjust the tests of the other columns for, comma-separated [default: none]
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    pub covariates: Vec<String>,
    /// Tier, or a table's column, whose labels are styles or sessions to compare within each speaker [default: none]
    #[arg(long, value_name = "TIER")]
    pub split_by: Option<String>,
}

/// The options for the report and its figures.
#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize)]
#[serde(default)]
#[command(next_help_heading = "The report")]
pub struct ReportSettings {
    /// Column of speakers.csv that colours the figures and is compared on the page [default: the one that explains most]
    #[arg(long, value_name = "COLUMN")]
    pub group_by: Option<String>,
    /// IDs of the recordings to draw, comma-separated [default: one each of four speakers]
    #[arg(long, value_name = "IDS", value_delimiter = ',')]
    pub show: Vec<String>,
    /// Copy example clips beside the report, so that it still plays when shared
    #[arg(long)]
    pub with_audio: bool,
    /// Save every speaker's figures as PDF and PNG as well as SVG [default: with up to four speakers]
    #[arg(long)]
    pub all_figures: bool,
    /// Width of the figures in print, such as 85 for one column; their text keeps its size [default: about 130]
    #[arg(long, value_name = "MM")]
    pub figure_width: Option<f64>,
    /// Units of the saved vowel charts [default: hz for one speaker, lobanov for several]
    #[arg(long, value_enum)]
    pub chart_units: Option<ChartUnits>,
    /// Name the vowels of the saved charts in IPA, in place of their labels
    #[arg(long)]
    pub ipa: bool,
}

impl ReportSettings {
    /// How they make the figures look.
    pub fn look(&self) -> Look {
        let scale = self.chart_units.map(|units| match units {
            ChartUnits::Hz => Scale::Hertz,
            ChartUnits::Lobanov => Scale::Lobanov,
            ChartUnits::Nearey => Scale::Nearey,
        });
        Look { millimetres: self.figure_width, scale, in_ipa: self.ipa }
    }
}

impl AnalyzeSettings {
    pub(super) fn check(&self) -> Result<()> {
        require_within("mixtures", self.mixtures, 1..=16)?;
        require_within("frame-rate", self.frame_rate, 0.1..=16_000.0)?;
        require_figure_width(self.report.figure_width)?;
        let most = match &self.features {
            FeatureChoice::Files(folder) if !folder.is_dir() => {
                return Err(Error::Setting(format!(
                    "--features is '{}', which is not 'mfcc', 'intrinsic', 'formants' or a folder",
                    folder.display()
                )));
            }
            FeatureChoice::Cepstra => 19,
            FeatureChoice::Formants => 3,
            _ => super::limits::MOST_DIMENSIONS,
        };
        self.dimensions
            .map_or(Ok(()), |dimensions| require_within("dimensions", dimensions, 1..=most).map(drop))
    }

    /// The paper's recipe, and frames from another front end, compare speakers by their structures alone.
    pub(super) fn hears_accents(&self) -> bool {
        self.method != DistanceMethod::Paper && !matches!(self.features, FeatureChoice::Files(_))
    }

    pub(super) fn recipe(&self) -> Recipe {
        let method = match self.method {
            DistanceMethod::Default => structure::Estimator::Corrected,
            DistanceMethod::Paper => structure::Estimator::Paper,
        };
        Recipe { method, mixtures: self.mixtures }
    }
}
