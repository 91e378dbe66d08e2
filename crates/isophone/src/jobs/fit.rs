//! The `fit` job: an intrinsic basis from unlabelled speech.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use isophone_core::features::{Band, FrameRate};
use isophone_core::intrinsic::{Basis, FitMethod, FitOptions, IntrinsicError, Kernel, Training};
use isophone_core::random::generator;
use isophone_io::corpus::{Input, Speaker};
use isophone_io::labels::is_silence;
use rand::seq::IndexedRandom;
use serde::{Deserialize, Serialize};

use crate::frames::encoded::{BAND_WITH_ENCODER, ChosenEncoder, project_states};
use crate::frames::sample::{Excerpt, Extent, FRAME_BUDGET, Sample};
use crate::models::basis::{FILE_NAME, basis_bytes, load_basis};
use crate::models::encoder::EncoderSource;
use crate::models::source::ModelSource;
use crate::output::destination::ModelDestination;
use crate::runtime::corpus::{CorpusSettings, Layout};
use crate::runtime::settings::{default_from_flags, require_within};
use crate::{Error, Result, Run};

/// The paper's graph has this many frames of each phone.
const FRAMES_PER_PHONE: usize = 10;
/// 40 minutes, whose hidden states take half a gigabyte with whisper-base.
const OVER_ENCODER: Extent = Extent { frames: 240_000, with_samples: true };
/// A network needs more speech than a kernel: 200 minutes.
const TAUGHT: Extent = Extent { frames: 1_200_000, with_samples: true };

/// The options of `fit`.
#[derive(Clone, Debug, clap::Args, Serialize, Deserialize)]
#[serde(default)]
pub struct FitSettings {
    /// 'pairs' joins matching stretches of speech from different speakers; 'paper' joins nearest frames,
    /// as Jansen and Niyogi did
    #[arg(long, default_value = "pairs")]
    pub method: FitMethod,
    /// 'gaussian' or 'linear' [default: gaussian; paper, encoder or teacher: linear]
    #[arg(long)]
    pub kernel: Option<Kernel>,
    /// Weight of smoothness on the graph against simplicity, the paper's ξ [default: 0.25; paper: 1]
    #[arg(long, value_name = "XI")]
    pub smoothness: Option<f64>,
    /// Stretches compared with each query; for 'paper', edges from each frame [default: 24; paper: 6]
    #[arg(long, value_name = "N")]
    pub neighbours: Option<usize>,
    /// Frames that the Gaussian kernel expands on [default: 500]
    #[arg(long, value_name = "N")]
    pub landmarks: Option<usize>,
    /// Components to keep [default: 40; paper: 50]
    #[arg(long, value_name = "N")]
    pub dimensions: Option<usize>,
    /// 'wide' or 'telephone' [default: the one that most speakers have]
    #[arg(long)]
    pub band: Option<Band>,
    /// Fit over a pretrained encoder: 'whisper-base', 'whisper-small', 'whisper-tiny' or a folder; a named one is
    /// downloaded once [default: none]
    #[arg(long, value_name = "NAME")]
    pub encoder: Option<EncoderSource>,
    /// The encoder's layers to read, comma-separated and counted from 1 [default: two late ones]
    #[arg(long, value_name = "N", value_delimiter = ',')]
    pub layers: Vec<usize>,
    /// Basis over an encoder, for a new basis to learn from; the new one then needs no encoder [default: none]
    #[arg(long, value_name = "FILE")]
    pub teacher: Option<ModelSource>,
    /// How the inputs become speakers and recordings.
    #[command(flatten)]
    #[serde(flatten)]
    pub corpus: CorpusSettings,
}
default_from_flags!(FitSettings);

impl FitSettings {
    fn options(&self) -> Result<FitOptions> {
        let has_encoder = self.encoder.is_some() || self.teacher.is_some();
        if has_encoder && self.method == FitMethod::Paper {
            return Err(Error::setting("--method paper takes no --encoder or --teacher"));
        }
        let is_over_encoder = self.encoder.is_some() && self.teacher.is_none();
        if !self.layers.is_empty() && !is_over_encoder {
            return Err(Error::setting("--layers needs --encoder, and no --teacher"));
        }
        if self.band.is_some() && is_over_encoder {
            return Err(Error::setting(BAND_WITH_ENCODER));
        }
        let mut options =
            if has_encoder { self.method.defaults_with_encoder() } else { self.method.defaults() };
        let solver = &mut options.solver;
        solver.kernel = self.kernel.unwrap_or(solver.kernel);
        solver.smoothness =
            require_within("smoothness", self.smoothness.unwrap_or(solver.smoothness), 1e-6..=1e6)?;
        solver.landmarks = require_within("landmarks", self.landmarks.unwrap_or(solver.landmarks), 2..=2000)?;
        solver.dimensions =
            require_within("dimensions", self.dimensions.unwrap_or(solver.dimensions), 1..=200)?;
        options.neighbours =
            require_within("neighbours", self.neighbours.unwrap_or(options.neighbours), 1..=500)?;
        Ok(options)
    }
}

/// A new basis, and what it was fitted on.
#[derive(Clone, Debug)]
pub struct Fitted {
    /// [`basis_bytes`](crate::basis_bytes) gives its file.
    pub basis: Basis,
    /// How many it heard.
    pub speakers: usize,
    /// The length of the sample, which is all of a corpus of up to about an hour.
    pub seconds: f64,
    /// The file that was written.
    pub path: Option<PathBuf>,
}

/// Learns a basis from the speech in `inputs`. `output` names a file, or a folder to put it in.
pub fn fit(inputs: &[Input], settings: &FitSettings, output: Option<&Path>, run: &Run) -> Result<Fitted> {
    run.install(|| {
        let options = settings.options()?;
        let speakers = settings.corpus.speakers(inputs, Layout::KnownSpeakers, run)?;
        let open = |output| ModelDestination::open("fit", output, FILE_NAME, inputs, settings, run);
        let destination = output.map(open).transpose()?;
        let (basis, sample) = match (&settings.teacher, &settings.encoder) {
            (Some(teacher), _) => taught(&speakers, teacher, settings, options, run)?,
            (None, Some(source)) => {
                let encoder = ChosenEncoder::new(source, &settings.layers, run)?;
                let sample =
                    Sample::read(&speakers, Some(Band::Telephone), |_| Vec::new(), OVER_ENCODER, run)?;
                (fit_over(&encoder, &Vec::from_iter(&sample.speakers), options, run)?, sample)
            }
            (None, None) => {
                let (bands, extent) = (
                    |band| vec![options.method.bands(band)],
                    Extent { frames: FRAME_BUDGET, with_samples: false },
                );
                let sample = Sample::read(&speakers, settings.band, bands, extent, run)?;
                (fit_on(&sample, &Vec::from_iter(&sample.speakers), options, run)?, sample)
            }
        };
        if settings.dimensions.is_some_and(|wanted| wanted > basis.dimensions()) {
            run.note(format!("This kernel and speech give only {} components.", basis.dimensions()));
        }
        let path =
            destination.map(|destination| destination.write(&basis_bytes(&basis)?, run)).transpose()?;
        let frames: usize = sample.speakers.iter().flatten().map(|excerpt| excerpt.levels.len()).sum();
        Ok(Fitted { basis, speakers: sample.speakers.len(), seconds: FrameRate::USUAL.seconds(frames), path })
    })
}

/// Fits on some of a sample's speakers.
pub(crate) fn fit_on(
    sample: &Sample,
    speakers: &[&Vec<Excerpt>],
    options: FitOptions,
    run: &Run,
) -> Result<Basis> {
    let bands = options.method.bands(sample.band);
    let training = Training {
        band: sample.band,
        speakers: speakers.iter().map(|speaker| sample.recordings(speaker, bands)).collect(),
        chosen: if options.method == FitMethod::Paper { phone_centres(speakers, run) } else { Vec::new() },
    };
    fit_training(&training, options, run)
}

pub(crate) fn fit_training(training: &Training, options: FitOptions, run: &Run) -> Result<Basis> {
    fitting(Basis::FIT_STEPS, options, run, |options, proceed| Basis::fit(training, options, proceed))
}

/// Fits over an encoder, on some speakers of a sample that has their audio.
pub(crate) fn fit_over(
    encoder: &ChosenEncoder,
    speakers: &[&Vec<Excerpt>],
    options: FitOptions,
    run: &Run,
) -> Result<Basis> {
    let states = encoder.encode(speakers, run, |_, states| states)?;
    fitting(Basis::ENCODER_STEPS, options, run, |options, proceed| {
        Basis::fit_over(&encoder.id, states, options, proceed)
    })
}

fn taught<'a>(
    speakers: &'a [Speaker],
    teacher: &ModelSource,
    settings: &FitSettings,
    options: FitOptions,
    run: &Run,
) -> Result<(Basis, Sample<'a>)> {
    let teacher = load_basis(Some(teacher), Band::Wide)?;
    let reduction = teacher.reduction().ok_or(Error::setting("--teacher must be a basis over an encoder"))?;
    let encoder = ChosenEncoder::of(reduction, settings.encoder.as_ref(), run)?;
    let sample = Sample::read(speakers, settings.band, |band| vec![options.method.bands(band)], TAUGHT, run)?;
    let lessons = encoder
        .encode(&Vec::from_iter(&sample.speakers), run, |_, states| project_states(&teacher, &states))?;
    let lessons: Vec<_> = lessons.into_iter().flatten().collect();
    let bands = options.method.bands(sample.band);
    let speakers = sample.speakers.iter().map(|speaker| sample.recordings(speaker, bands)).collect();
    let training = Training { band: sample.band, speakers, chosen: Vec::new() };
    let basis = fitting(Basis::TAUGHT_STEPS, options, run, |options, proceed| {
        Basis::fit_taught(&training, &lessons, options, proceed)
    })?;
    Ok((basis, sample))
}

/// Runs `fit` as one stage, with the run's seed.
fn fitting(
    steps: usize,
    mut options: FitOptions,
    run: &Run,
    fit: impl FnOnce(&FitOptions, &(dyn Fn() -> bool + Sync)) -> Result<Basis, IntrinsicError>,
) -> Result<Basis> {
    options.solver.seed = run.seed;
    run.stage("Fitting", steps);
    fit(&options, &|| run.step().is_ok()).map_err(|cause| match cause {
        IntrinsicError::Interrupted => Error::Interrupted,
        IntrinsicError::TooLittleSpeech { .. } | IntrinsicError::NoVariation | IntrinsicError::NoPairs => {
            Error::Data(format!("cannot fit a basis: {cause}. Add recordings, or use the built-in basis"))
        }
        _ => Error::Data(format!("cannot fit a basis: {cause}")),
    })
}

/// The middle frames of a few tokens of each phone, if enough phones are labelled to span speech.
fn phone_centres(speakers: &[&Vec<Excerpt>], run: &Run) -> Vec<(usize, usize, usize)> {
    let mut tokens: BTreeMap<String, Vec<_>> = BTreeMap::new();
    for (speaker, excerpts) in speakers.iter().enumerate() {
        for (recording, excerpt) in excerpts.iter().enumerate() {
            let labels =
                run.attempt(&excerpt.recording.id, excerpt.recording.phones()).flatten().unwrap_or_default();
            for phone in labels.phones.into_iter().filter(|phone| !is_silence(&phone.label)) {
                if let Some(frames) = excerpt.locate(&phone) {
                    tokens.entry(phone.label).or_default().push((
                        speaker,
                        recording,
                        frames.start.midpoint(frames.end),
                    ));
                }
            }
        }
    }
    let mut random = generator(run.seed, 1);
    let chosen: Vec<_> =
        tokens.values().flat_map(|tokens| tokens.sample(&mut random, FRAMES_PER_PHONE)).copied().collect();
    if chosen.len() < 10 * FRAMES_PER_PHONE { Vec::new() } else { chosen }
}
