//! The `evaluate` job: how well a basis and the usual features separate words and phones across speakers.

mod baselines;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::Path;

use isophone_core::features::{Band, FrameRate};
use isophone_core::intrinsic::discrimination::{Tag, phone_accuracy, word_precision};
use isophone_core::intrinsic::{Basis, FitMethod, spoken_part};
use isophone_core::random::generator;
use isophone_core::sampling::spread;
use isophone_io::corpus::{Input, Transcript};
use isophone_io::labels::{Interval, is_silence};
use isophone_io::table::Table;
use isophone_report::figure::Figure;
use ndarray::{Array2, ArrayView2, Axis, s};
use rand::seq::SliceRandom;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use self::baselines::Features;
use crate::frames::sample::{Excerpt, Sample};
use crate::jobs::fit::fit_on;
use crate::language::stress::split_stress;
use crate::models::basis::load_basis;
use crate::models::source::ModelSource;
use crate::output::destination::Destination;
use crate::runtime::corpus::{CorpusSettings, Layout, counted};
use crate::runtime::settings::{default_from_flags, require_within};
use crate::{Error, Result, Run};

/// Every pair of words is warped, so time grows with the square of this.
const MOST_WORDS: usize = 1000;
const MOST_PHONES: usize = 12_000;
/// In running speech, shorter words are mostly function words too reduced to recognise alone.
const SHORTEST_WORD_SECONDS: f64 = 0.35;
/// A longer stretch under one transcript is not taken for a word.
const LONGEST_WORD_SECONDS: f64 = 3.0;

#[derive(Clone, Debug, clap::Args, Serialize, Deserialize)]
#[serde(default)]
pub struct EvaluateSettings {
    /// Basis to score on all the speakers [default: fit one on half the speakers, and score the rest]
    #[arg(long, value_name = "FILE")]
    pub basis: Option<ModelSource>,
    /// Numbers of dimensions to score, comma-separated; features with fewer are scored whole
    #[arg(long, value_name = "N", value_delimiter = ',', default_value = "2,4,8,13,26,40")]
    pub dimensions: Vec<usize>,
    /// Features to score, comma-separated [default: all]
    #[arg(long, value_name = "NAMES", value_enum, value_delimiter = ',')]
    pub features: Vec<FeatureKind>,
    /// 'wide' or 'telephone' [default: the basis's, else the one that most speakers have]
    #[arg(long, conflicts_with = "basis")]
    pub band: Option<Band>,
    #[command(flatten)]
    #[serde(flatten)]
    pub corpus: CorpusSettings,
}
default_from_flags!(EvaluateSettings);

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FeatureKind {
    /// The basis given or fitted
    Intrinsic,
    /// The built-in basis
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
    pub fn name(self) -> String {
        clap::ValueEnum::to_possible_value(&self).map(|value| value.get_name().to_owned()).unwrap_or_default()
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Measure {
    /// Average precision at telling same-word from different-word pairs of different speakers.
    WordPrecision,
    /// How often a phone's nearest token by another speaker is the same phone.
    PhoneAccuracy,
}

impl Measure {
    pub const ALL: [Self; 2] = [Self::WordPrecision, Self::PhoneAccuracy];

    pub fn name(self) -> &'static str {
        match self {
            Self::WordPrecision => "word_average_precision",
            Self::PhoneAccuracy => "phone_accuracy",
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::WordPrecision => "Words: average precision",
            Self::PhoneAccuracy => "Phones: nearest-neighbour accuracy",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Score {
    pub features: FeatureKind,
    pub dimensions: usize,
    pub measure: Measure,
    /// From 0 to 1.
    pub value: f64,
}

#[derive(Clone, Debug)]
pub struct Evaluation {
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

    pub fn figure(&self) -> Figure {
        let curve = |scores: Vec<Score>| {
            let points = scores.iter().map(|score| (score.dimensions as f64, 100.0 * score.value));
            (scores[0].features.name(), points.collect())
        };
        let panel =
            |measure: Measure| (measure.title(), self.curves(measure).into_iter().map(curve).collect());
        isophone_report::intrinsic::discrimination(&Measure::ALL.map(panel))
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
        let given = settings.basis.as_ref().map(|source| load_basis(Some(source), Band::Wide)).transpose()?;
        let speakers = settings.corpus.speakers(inputs, Layout::AssumedSpeakers, run)?;
        let destination = Destination::open("evaluate", output, inputs, settings, run)?;
        let filterbanks = |band| -> Vec<_> {
            let own = given.iter().map(|basis| basis.bands());
            own.chain([FitMethod::Pairs.bands(band), FitMethod::Paper.bands(band)]).collect()
        };
        let sample = Sample::read(
            &speakers,
            given.as_ref().map(|basis| basis.band()).or(settings.band),
            filterbanks,
            run,
        )?;
        let evaluation = Trial::new(&sample, given.as_deref(), run)?.score(settings)?;
        if let Some(destination) = destination {
            destination.write_table("discrimination.csv", &evaluation.table())?;
            destination.write_figure("discrimination", &evaluation.figure())?;
            destination.finish(run)?;
        }
        Ok(evaluation)
    })
}

/// Some frames of one recording, and what they are.
struct Item {
    tag: Tag,
    recording: usize,
    frames: Range<usize>,
}

struct Trial<'a> {
    sample: &'a Sample<'a>,
    given: Option<&'a Basis>,
    /// The speakers that anything is fitted on, and those that are scored.
    training: Vec<&'a Vec<Excerpt<'a>>>,
    scored: Vec<&'a Vec<Excerpt<'a>>>,
    words: Vec<Item>,
    phones: Vec<Item>,
    run: &'a Run,
}

impl<'a> Trial<'a> {
    fn new(sample: &'a Sample<'a>, given: Option<&'a Basis>, run: &'a Run) -> Result<Self> {
        let needed = if given.is_some() { 2 } else { 4 };
        if sample.speakers.len() < needed {
            return Err(Error::Data(format!(
                "found {}, but speakers are compared with each other, so evaluate needs 2 with --basis and 4 without; \
                 put each speaker in a folder, or use --speaker-from",
                counted(sample.speakers.len(), "speaker")
            )));
        }
        let half = |first: usize| match given {
            Some(_) => sample.speakers.iter().collect::<Vec<_>>(),
            None => sample.speakers.iter().skip(first).step_by(2).collect(),
        };
        let (scored, training) = (half(0), half(1));
        let (words, phones) = tokens(&scored, run);
        if words.is_empty() && phones.is_empty() {
            return Err(Error::data(
                "no two of the scored speakers share a labelled word or phone; give each recording of one word \
                 a transcript (NAME.lab), or longer ones a TextGrid, which 'isophone align' can make",
            ));
        }
        let counts = [(words.len(), "word"), (phones.len(), "phone"), (scored.len(), "speaker")];
        let [word_count, phone_count, speaker_count] = counts.map(|(count, noun)| counted(count, noun));
        run.note(format!(
            "Scoring {word_count} and {phone_count} by {speaker_count}, in the {} band.",
            sample.band
        ));
        Ok(Self { sample, given, training, scored, words, phones, run })
    }

    fn score(&self, settings: &EvaluateSettings) -> Result<Evaluation> {
        let (sample, run) = (self.sample, self.run);
        let bands = FitMethod::Pairs.bands(sample.band);
        let fit = |method: FitMethod| fit_on(sample, &self.training, method.defaults(), run);
        let through = |basis: &Basis| {
            self.each(|speaker| basis.project_speaker(&sample.recordings(speaker, basis.bands()), usize::MAX))
        };
        let built_in = load_basis(None, sample.band)?;
        let kinds = <FeatureKind as clap::ValueEnum>::value_variants().iter().copied();
        let mut scores = Vec::new();
        for kind in kinds.filter(|kind| settings.features.is_empty() || settings.features.contains(kind)) {
            let mel = |count| self.each(|speaker| baselines::mel(&sample.recordings(speaker, bands), count));
            let mut features = match (kind, self.given) {
                (FeatureKind::Intrinsic, Some(basis)) => through(basis),
                (FeatureKind::Intrinsic, None) => through(&fit(FitMethod::Pairs)?),
                (FeatureKind::BuiltIn, _) => through(&built_in),
                (FeatureKind::Paper, _) => match fit(FitMethod::Paper) {
                    Err(Error::Data(cause)) => {
                        run.note(format!("Left out the paper's features: {cause}."));
                        continue;
                    }
                    basis => through(&basis?),
                },
                (FeatureKind::MfccVtln, _) => self
                    .each(|speaker| baselines::warped_cepstra(&built_in, &sample.recordings(speaker, bands))),
                (FeatureKind::Mfcc, _) => {
                    self.each(|speaker| baselines::cepstra(&sample.recordings(speaker, bands)))
                }
                (FeatureKind::Pca, _) => {
                    let training: Vec<_> =
                        self.training.iter().map(|speaker| sample.recordings(speaker, bands)).collect();
                    let axes = baselines::principal_axes(&training, bands.count)
                        .ok_or(Error::data("there is no speech"))?;
                    self.each(|speaker| {
                        baselines::principal_components(&axes, &sample.recordings(speaker, bands))
                    })
                }
                (FeatureKind::Mel, _) => mel(bands.count),
            };
            let width = features[0][0].ncols();
            let widths: BTreeSet<usize> =
                settings.dimensions.iter().map(|&wanted| wanted.min(width)).collect();
            run.stage(&format!("Scoring {}", kind.name()), widths.len());
            for dimensions in widths {
                if kind == FeatureKind::Mel {
                    features = mel(dimensions);
                }
                let values = Measure::ALL.into_iter().zip(self.measure(&features, dimensions)?);
                scores.extend(values.filter_map(|(measure, value)| {
                    Some(Score { features: kind, dimensions, measure, value: value? })
                }));
                run.step()?;
            }
        }
        Ok(Evaluation { scores })
    }

    fn each(&self, features: impl Fn(&[Excerpt]) -> Features + Sync) -> Vec<Features> {
        self.scored.par_iter().map(|speaker| features(speaker)).collect()
    }

    /// In the order of [`Measure::ALL`].
    fn measure(&self, features: &[Features], dimensions: usize) -> Result<[Option<f64>; 2]> {
        let frames = |token: &Item| -> ArrayView2<f32> {
            features[token.tag.speaker as usize][token.recording]
                .slice(s![token.frames.clone(), ..dimensions])
        };
        let tags = |tokens: &[Item]| tokens.iter().map(|token| token.tag).collect::<Vec<_>>();
        let words: Vec<_> = self.words.iter().map(frames).collect();
        let phones: Vec<_> = self.phones.iter().map(frames).collect();
        let phones =
            ndarray::concatenate(Axis(0), &phones).unwrap_or_else(|_| Array2::zeros((0, dimensions)));
        Ok([
            word_precision(&words, &tags(&self.words)).map_err(Error::data)?,
            phone_accuracy(phones.view(), &tags(&self.phones)),
        ])
    }
}

/// The words and the phones' middle frames to score.
fn tokens(speakers: &[&Vec<Excerpt>], run: &Run) -> (Vec<Item>, Vec<Item>) {
    let (mut words, mut phones) = (Types::new(), Types::new());
    for (speaker, excerpts) in (0..).zip(speakers) {
        for (recording, excerpt) in excerpts.iter().enumerate() {
            let token = |frames| Item { tag: Tag { label: 0, speaker }, recording, frames };
            let labels =
                run.attempt(&excerpt.recording.id, excerpt.recording.phones()).flatten().unwrap_or_default();
            for phone in labels.phones.iter().filter(|phone| !is_silence(&phone.label)) {
                let middle = excerpt.locate(phone).map(|frames| frames.start.midpoint(frames.end));
                phones
                    .entry(split_stress(&phone.label).0.to_owned())
                    .or_default()
                    .extend(middle.map(|at| token(at..at + 1)));
            }
            for (word, frames) in words_of(excerpt, labels.words, run) {
                words.entry(word.to_lowercase()).or_default().push(token(frames));
            }
        }
    }
    // Whole word types are drawn, since a word's tokens are only of use together.
    let mut words = shared(words);
    words.shuffle(&mut generator(run.seed, 2));
    let most_of_a_type = MOST_WORDS / words.len().clamp(1, 25);
    let words =
        words.into_iter().flat_map(|tokens| thinned(tokens, most_of_a_type)).take(MOST_WORDS).collect();
    (words, thinned(shared(phones).into_iter().flatten().collect(), MOST_PHONES))
}

type Types = BTreeMap<String, Vec<Item>>;

/// A recording's words from its word tier or, without one, whatever short stretches have a transcript.
fn words_of(excerpt: &Excerpt, mut tier: Vec<Interval>, run: &Run) -> Vec<(String, Range<usize>)> {
    let mut words = Vec::new();
    if tier.is_empty() {
        match run.attempt(&excerpt.recording.id, excerpt.recording.transcript()).flatten() {
            Some(Transcript::Text(text)) => {
                words.extend(spoken_part(&excerpt.levels).map(|frames| (text, frames)))
            }
            Some(timed) => tier = timed.into_intervals(),
            None => {}
        }
    }
    tier.retain(|word| !is_silence(&word.label) && word.end - word.start > SHORTEST_WORD_SECONDS - 1e-6);
    words
        .extend(tier.into_iter().filter_map(|word| excerpt.locate(&word).map(|frames| (word.label, frames))));
    words.retain(|(_, frames)| FrameRate::USUAL.seconds(frames.len()) <= LONGEST_WORD_SECONDS);
    words
}

/// The types that several speakers have, numbered.
fn shared(types: Types) -> Vec<Vec<Item>> {
    let mut types: Vec<_> = types.into_values().collect();
    types.retain(|tokens| tokens.iter().any(|token| token.tag.speaker != tokens[0].tag.speaker));
    for (label, tokens) in types.iter_mut().enumerate() {
        tokens.iter_mut().for_each(|token| token.tag.label = label);
    }
    types
}

fn thinned(tokens: Vec<Item>, most: usize) -> Vec<Item> {
    let mut kept = spread(tokens.len(), most).peekable();
    tokens
        .into_iter()
        .enumerate()
        .filter_map(|(index, token)| kept.next_if_eq(&index).map(|_| token))
        .collect()
}
