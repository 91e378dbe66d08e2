//! The `spectrogram` job: frame features for each recording.

mod extractor;
mod origins;
mod plot;
mod settings;

use std::path::Path;
use std::sync::{Arc, OnceLock};

pub use extractor::Extractor;
use isophone_core::features::Band;
use isophone_io::arrays;
use isophone_io::corpus::{Input, Recording, Speaker};
use isophone_report::figure::Figure;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
pub use settings::{Format, Kind, SpectrogramSettings};

use self::origins::Origins;
use crate::frames::decode::Signal;
use crate::frames::source::Features;
use crate::output::destination::Destination;
use crate::output::excerpt::ComponentProfile;
use crate::runtime::corpus::Layout;
use crate::runtime::settings::{require_figure_width, require_within};
use crate::runtime::tasks::{Handler, Task, handler};
use crate::{Result, Run};

const RECORDINGS_PER_REMOTE_TASK: usize = 64;
/// What follows a recording's ID in the names of its figures.
const FIGURE_SUFFIXES: [&str; 2] = ["", ".components"];

pub(crate) const TASKS: &[Handler] = &[handler::<Extraction>()];

/// One recording's features.
#[derive(Clone, Debug)]
pub struct Spectrogram {
    /// The recording's path below its input, with no extension.
    pub id: String,
    /// The frames, with their rate and origin.
    pub features: Features,
    /// With `plot`: each figure, after the stem of its files.
    pub figures: Vec<(String, Figure)>,
}

/// Computes features for every recording in `inputs`. For more than fit in memory, see [`spectrogram_each`].
pub fn spectrogram(
    inputs: &[Input],
    settings: &SpectrogramSettings,
    output: Option<&Path>,
    run: &Run,
) -> Result<Vec<Spectrogram>> {
    spectrogram_each(inputs, settings, output, run, &|spectrogram| spectrogram)
}

/// As [`spectrogram`], but hands each recording's result to `keep` as soon as it is ready, and holds only what that returns.
///
/// All of a run's features have one origin. Without a `band` or a `basis`, a run that meets both wide-band and
/// telephone speakers starts again in the telephone band, and `keep` then gets its first recordings a second time.
pub fn spectrogram_each<Kept: Send>(
    inputs: &[Input],
    settings: &SpectrogramSettings,
    output: Option<&Path>,
    run: &Run,
    keep: &(dyn Fn(Spectrogram) -> Kept + Sync),
) -> Result<Vec<Kept>> {
    run.install(|| {
        require_within("plot-start", settings.plot_start, 0.0..=86_400.0)?;
        require_within("plot-seconds", settings.plot_seconds, 0.1..=120.0)?;
        require_figure_width(settings.figure_width)?;
        let extractor = Extractor::with_observer(settings, run)?;
        let speakers = settings.corpus.speakers(inputs, Layout::WholeRecordings, run)?;
        let attempt = |settings: &SpectrogramSettings, extractor, origins: &Origins| {
            let destination = Destination::open("spectrogram", output, inputs, settings, run)?;
            let tasks = Extraction::all(&speakers, settings, extractor, run);
            let kept = deliver_all(&tasks, origins, destination.as_ref(), keep, run)?;
            destination.map_or(Ok(()), |destination| destination.finish(run)).map(|()| kept)
        };
        // Listening to everyone first would cost every corpus a second decoding, and few are mixed.
        let origins = Origins::default();
        let outcome = attempt(settings, extractor, &origins);
        if let Some(note) = origins.note().filter(|_| settings.kind == Kind::Intrinsic) {
            run.note(note);
        }
        if !origins.differ() {
            return outcome;
        }
        speakers.iter().flat_map(|speaker| &speaker.recordings).for_each(|one| one.add_to(&run.sources));
        let narrow = SpectrogramSettings { band: Some(Band::Telephone), ..settings.clone() };
        attempt(&narrow, Extractor::new(&narrow)?, &Origins::default())
    })
}

fn deliver_all<Kept: Send>(
    tasks: &[Extraction],
    origins: &Origins,
    destination: Option<&Destination>,
    keep: &(dyn Fn(Spectrogram) -> Kept + Sync),
    run: &Run,
) -> Result<Vec<Kept>> {
    let kept = run.map_tasks("Computing features", tasks, |task, features| {
        origins.admit(&task.recordings, &features)?;
        let profile = task.profile(&features);
        let deliver = |(recording, features): (&Recording, Option<Features>)| {
            let spectrogram = drawn(recording, features?, &profile, &task.settings, run);
            let written =
                destination.map_or(Ok(()), |folder| write(&spectrogram, task.settings.format, folder));
            Some(written.and_then(|()| run.check()).map(|()| keep(spectrogram)))
        };
        task.recordings.par_iter().zip(features).filter_map(deliver).collect::<Result<Vec<Kept>>>()
    })?;
    let kept: Vec<Kept> = kept.into_iter().flatten().collect();
    if kept.is_empty() { Err(run.nothing_done("no recording could be read")) } else { Ok(kept) }
}

#[derive(Serialize, Deserialize)]
struct Extraction {
    recordings: Vec<Recording>,
    settings: Arc<SpectrogramSettings>,
    /// Shared by the tasks on this machine; a remote worker builds its own.
    #[serde(skip)]
    extractor: Arc<OnceLock<Extractor>>,
}

impl Extraction {
    fn all(
        speakers: &[Speaker],
        settings: &SpectrogramSettings,
        extractor: Extractor,
        run: &Run,
    ) -> Vec<Self> {
        let together = match (extractor.source.adapts_to_speaker(), &run.cluster) {
            (true, _) => usize::MAX,
            (false, Some(_)) => RECORDINGS_PER_REMOTE_TASK,
            (false, None) => 1,
        };
        let (settings, extractor) = (Arc::new(settings.clone()), Arc::new(OnceLock::from(extractor)));
        let task = |recordings: &[Recording]| Self {
            recordings: recordings.to_vec(),
            settings: settings.clone(),
            extractor: extractor.clone(),
        };
        speakers.iter().flat_map(|speaker| speaker.recordings.chunks(together)).map(task).collect()
    }

    /// Empty unless components are to be drawn.
    fn profile(&self, features: &[Option<Features>]) -> ComponentProfile {
        let mut profile = ComponentProfile::default();
        if self.settings.plot && self.settings.kind == Kind::Intrinsic {
            for (recording, features) in self.recordings.iter().zip(features) {
                if let (Some(features), Ok(Some(labels))) = (features, recording.phones()) {
                    profile.add(features.frames.view(), 0.0, &labels.phones);
                }
            }
        }
        profile
    }
}

impl Task for Extraction {
    const NAME: &'static str = "spectrogram";
    type Summary = Vec<Option<Features>>;

    fn run(&self, run: &Run) -> Result<Self::Summary> {
        if self.extractor.get().is_none() {
            let _ = self.extractor.set(Extractor::with_observer(&self.settings, run)?);
        }
        let signals: Vec<_> =
            self.recordings.iter().map(|recording| Signal::Recording(recording, run)).collect();
        self.extractor.wait().source.features(&signals)
    }
}

fn drawn(
    recording: &Recording,
    features: Features,
    profile: &ComponentProfile,
    settings: &SpectrogramSettings,
    run: &Run,
) -> Spectrogram {
    let figures =
        if settings.plot { plot::plot(recording, &features, profile, settings, run) } else { Vec::new() };
    let stems = FIGURE_SUFFIXES.iter().map(|suffix| format!("{}{suffix}", recording.id));
    Spectrogram { id: recording.id.clone(), features, figures: stems.zip(figures).collect() }
}

fn write(
    Spectrogram { id, features, figures }: &Spectrogram,
    format: Format,
    folder: &Destination,
) -> Result<()> {
    match format {
        Format::Npy => {
            folder.write_with(&format!("{id}.npy"), |file| arrays::write_npy(file, features.frames.view()))?
        }
        Format::Csv => folder.write_table(&format!("{id}.csv"), &features.table())?,
    }
    figures.iter().try_for_each(|(stem, figure)| folder.write_figure(stem, figure))
}
