//! The `spectrogram` job: frame features for each recording.

mod extractor;

use std::path::Path;
use std::sync::{Arc, OnceLock};

pub use extractor::Extractor;
use isophone_core::features::{Band, FRAME_RATE};
use isophone_io::arrays;
use isophone_io::corpus::{Input, Recording};
use isophone_io::table::Table;
use isophone_report::figure::Figure;
use isophone_report::recording::Features;
use ndarray::{Array2, ArrayView2, s};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::frames::decode::read_frames;
use crate::models::source::ModelSource;
use crate::output::destination::Destination;
use crate::output::excerpt::{Clip, ComponentProfile};
use crate::runtime::corpus::{CorpusSettings, Layout};
use crate::runtime::settings::{default_from_flags, require_within};
use crate::runtime::tasks::{Handler, Task, handler};
use crate::{Result, Run};

const RECORDINGS_PER_REMOTE_TASK: usize = 64;

pub(crate) const TASKS: &[Handler] = &[handler::<Extraction>()];

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// Components that ignore the speaker, normalised with all of their recordings
    Intrinsic,
    /// Log power in 257 bins from 0 to 8 kHz
    Fourier,
    /// Log power in 40 mel bands
    Mel,
    /// 13 cepstral coefficients, c0 first
    Mfcc,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    Npy,
    Csv,
}

#[derive(Clone, Debug, clap::Args, Serialize, Deserialize)]
#[serde(default)]
pub struct SpectrogramSettings {
    /// Which features
    #[arg(long, value_enum, default_value_t = Kind::Intrinsic)]
    pub kind: Kind,
    /// Intrinsic basis made by 'fit' [default: built in]
    #[arg(long, value_name = "FILE")]
    pub basis: Option<ModelSource>,
    /// Components, bins, bands or coefficients to keep [default: as listed under --kind; all components]
    #[arg(long, value_name = "N")]
    pub dimensions: Option<usize>,
    /// 'wide' or 'telephone' [default: for intrinsic, each speaker's own; else wide]
    #[arg(long)]
    pub band: Option<Band>,
    /// File format
    #[arg(long, value_enum, default_value_t = Format::Npy)]
    pub format: Format,
    /// Also draw each recording, as SVG and PNG
    #[arg(long)]
    pub plot: bool,
    /// Where the drawing starts, in seconds
    #[arg(long, value_name = "SECONDS", default_value_t = 0.0)]
    pub plot_start: f64,
    /// Most seconds to draw
    #[arg(long, value_name = "SECONDS", default_value_t = 10.0)]
    pub plot_seconds: f64,
    #[command(flatten)]
    #[serde(flatten)]
    pub corpus: CorpusSettings,
}
default_from_flags!(SpectrogramSettings);

/// One recording's features.
#[derive(Clone, Debug)]
pub struct Spectrogram {
    pub id: String,
    /// Frames × dimensions. `None` when they went to an output folder, so that memory stays small.
    pub frames: Option<Array2<f32>>,
    /// With `plot` and no output folder.
    pub figures: Vec<Figure>,
}

/// Computes features for every recording in `inputs`.
pub fn spectrogram(
    inputs: &[Input],
    settings: &SpectrogramSettings,
    output: Option<&Path>,
    run: &Run,
) -> Result<Vec<Spectrogram>> {
    run.install(|| {
        let extractor = Arc::new(OnceLock::from(Extractor::new(settings)?));
        require_within("plot-start", settings.plot_start, 0.0..=86_400.0)?;
        require_within("plot-seconds", settings.plot_seconds, 0.1..=120.0)?;
        let speakers = settings.corpus.speakers(inputs, Layout::WholeRecordings, run)?;
        let destination = Destination::open("spectrogram", output, inputs, settings, run)?;
        // Only intrinsic features need a speaker's recordings together.
        let together = match (settings.kind, &run.cluster) {
            (Kind::Intrinsic, _) => usize::MAX,
            (_, Some(_)) => RECORDINGS_PER_REMOTE_TASK,
            (_, None) => 1,
        };
        let shared = Arc::new(settings.clone());
        let tasks: Vec<Extraction> =
            (speakers.iter().flat_map(|speaker| speaker.recordings.chunks(together)))
                .map(|recordings| Extraction {
                    recordings: recordings.to_vec(),
                    settings: shared.clone(),
                    extractor: extractor.clone(),
                })
                .collect();
        let done = run.map_tasks("Computing features", &tasks, |task, features| {
            deliver(task, features, destination.as_ref(), run)
        })?;
        let done: Vec<Spectrogram> = done.into_iter().flatten().collect();
        if done.is_empty() {
            return Err(run.nothing_done("no recording could be read"));
        }
        destination.map_or(Ok(()), |destination| destination.finish(run))?;
        Ok(done)
    })
}

#[derive(Serialize, Deserialize)]
struct Extraction {
    recordings: Vec<Recording>,
    settings: Arc<SpectrogramSettings>,
    /// Shared by the tasks on this machine; a remote worker builds its own.
    #[serde(skip)]
    extractor: Arc<OnceLock<Extractor>>,
}

impl Task for Extraction {
    const NAME: &'static str = "spectrogram";
    /// The features of the recordings that could be read, each with its index.
    type Summary = Vec<(usize, Array2<f32>)>;

    fn run(&self, run: &Run) -> Result<Self::Summary> {
        if self.extractor.get().is_none() {
            let _ = self.extractor.set(Extractor::new(&self.settings)?);
        }
        let extractor = self.extractor.wait();
        let read = |recording| read_frames(recording, extractor.front_end(), run);
        let read: Vec<_> = self.recordings.par_iter().map(read).collect::<Result<_>>()?;
        let (indices, frames): (Vec<usize>, Vec<_>) =
            read.into_iter().enumerate().filter_map(|(index, read)| Some((index, read?.0))).unzip();
        let (features, mismatch) = extractor.finish(frames);
        if let (Some(mismatch), Some(&first)) = (mismatch, indices.first()) {
            run.note(format!("{}: {mismatch}", self.recordings[first].id));
        }
        Ok(indices.into_iter().zip(features).collect())
    }
}

fn deliver(
    task: &Extraction,
    features: Vec<(usize, Array2<f32>)>,
    destination: Option<&Destination>,
    run: &Run,
) -> Result<Vec<Spectrogram>> {
    let settings = &task.settings;
    let mut profile = ComponentProfile::default();
    for (index, frames) in features.iter().filter(|_| settings.plot && settings.kind == Kind::Intrinsic) {
        if let Ok(Some(labels)) = task.recordings[*index].phones() {
            profile.add(frames.view(), 0.0, &labels.phones);
        }
    }
    let deliver_one = |(index, frames): (usize, Array2<f32>)| {
        let (recording, id) = (&task.recordings[index], task.recordings[index].id.clone());
        let figures =
            if settings.plot { plot(recording, frames.view(), &profile, settings, run) } else { Vec::new() };
        let Some(destination) = destination else {
            return Ok(Spectrogram { id, frames: Some(frames), figures });
        };
        match settings.format {
            Format::Npy => {
                destination.write_with(&format!("{id}.npy"), |file| arrays::write_npy(file, frames.view()))?
            }
            Format::Csv => {
                destination.write_table(&format!("{id}.csv"), &table(frames.view(), settings.kind))?
            }
        }
        for (figure, suffix) in figures.iter().zip(["", ".components"]) {
            destination.write_figure(&format!("{id}{suffix}"), figure)?;
        }
        run.check().map(|()| Spectrogram { id, frames: None, figures: Vec::new() })
    };
    features.into_par_iter().map(deliver_one).collect()
}

fn table(frames: ArrayView2<f32>, kind: Kind) -> Table {
    let (prefix, first) = match kind {
        Kind::Intrinsic => ("component", 1),
        Kind::Fourier => ("bin", 0),
        Kind::Mel => ("mel", 1),
        Kind::Mfcc => ("c", 0),
    };
    let times =
        Table::new().number("time", (0..frames.nrows()).map(|frame| (frame as f64 + 0.5) / FRAME_RATE));
    frames.columns().into_iter().zip(first..).fold(times, |table, (values, number)| {
        table.number(&format!("{prefix}{number}"), values.iter().map(|&value| value.into()))
    })
}

fn plot(
    recording: &Recording,
    frames: ArrayView2<f32>,
    profile: &ComponentProfile,
    settings: &SpectrogramSettings,
    run: &Run,
) -> Vec<Figure> {
    let frame_at = |seconds: f64| ((seconds * FRAME_RATE) as usize).min(frames.nrows());
    let range = frame_at(settings.plot_start)..frame_at(settings.plot_start + settings.plot_seconds);
    if range.is_empty() {
        run.note(format!("{}: not drawn, since it ends before --plot-start.", recording.id));
        return Vec::new();
    }
    let labels = recording.phones().unwrap_or_else(|error| {
        run.note(format!("{}: drawn without labels: {}", recording.id, error.reason()));
        None
    });
    let clip = Clip::read(&recording.audio, range.clone(), labels.as_ref());
    let Some(clip) = run.attempt(&recording.id, clip) else { return Vec::new() };
    let frames = frames.slice(s![range, ..]);
    let below = |title, column_name, frames, signed| {
        clip.spectrograms(Some(&Features { title, column_name, frames, signed }))
    };
    match settings.kind {
        Kind::Intrinsic => vec![clip.intrinsic_spectrogram(frames), clip.components(frames, profile)],
        Kind::Mel => vec![below("Mel spectrogram", "Band", frames, false)],
        Kind::Mfcc if frames.ncols() > 1 => {
            vec![below("Cepstra, without c0", "Coefficient", frames.slice(s![.., 1..]), true)]
        }
        Kind::Mfcc | Kind::Fourier => vec![clip.spectrograms(None)],
    }
}
