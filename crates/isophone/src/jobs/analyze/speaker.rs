//! One speaker's recordings, each decoded once, to their summary.

use std::sync::{Arc, OnceLock};

use isophone_core::features::{Band, BandEvidence, FRAME_RATE, Frames, FrontEnd, Output};
use isophone_io::corpus::{PhoneLabels, Recording, Speaker, Transcript};
use isophone_io::listed_up_to;
use ndarray::ArrayView2;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::context::Context;
use super::cutter::{Cutter, USUAL_DIMENSIONS, cepstra, frames_or_nearest, middle_frames};
use super::gather::{Gathered, Row, Summary};
use super::labelling::{Labelling, PHONES_LISTED};
use super::outside::OutsideFeatures;
use super::settings::{AnalyzeSettings, DistanceMethod};
use crate::frames::choice::FeatureChoice;
use crate::frames::decode::{Decoded, read_frames, stream_frames};
use crate::frames::projection::Projector;
use crate::models::aligner::{Aligner, Vowels};
use crate::runtime::settings::require_within;
use crate::runtime::tasks::Task;
use crate::{Result, Run, counted};

/// Recordings read at once, which bounds what is held before it is merged.
const RECORDINGS_AT_ONCE: usize = 64;

/// What every speaker's task shares.
#[derive(Serialize, Deserialize)]
pub(super) struct Plan {
    pub settings: AnalyzeSettings,
    pub labelling: Labelling,
    #[serde(skip)]
    pub cepstra: OnceLock<FrontEnd>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct SpeakerTask {
    pub speaker: Speaker,
    pub plan: Arc<Plan>,
}

/// The tokens of one or more recordings, and facts about their audio.
struct Harvest {
    gathered: Gathered,
    seconds: Vec<f64>,
    evidence: Vec<BandEvidence>,
}

/// Where a recording's phone times come from.
enum Labels {
    Given(PhoneLabels),
    ToAlign(Transcript),
}

impl Task for SpeakerTask {
    const NAME: &'static str = "analyze";
    /// `None` if the speaker has no token.
    type Summary = Option<Summary>;

    fn run(&self, run: &Run) -> Result<Option<Summary>> {
        let (settings, name) = (&self.plan.settings, &self.speaker.name);
        let source = settings.features.clone();
        let (harvest, prefix) = match &source {
            FeatureChoice::Cepstra => (self.each_recording(|recording| self.cepstral(recording, run))?, "c"),
            FeatureChoice::Intrinsic => (self.intrinsic(run)?, "component"),
            FeatureChoice::Files(folder) => {
                let files = OutsideFeatures::survey(folder, &self.speaker.recordings, settings.dimensions);
                (self.each_recording(|recording| self.outside(recording, &files, run))?, "feature")
            }
        };
        let Some(Harvest { mut gathered, seconds, evidence }) = harvest else { return Ok(None) };
        if gathered.is_empty() {
            let labels = listed_up_to(PHONES_LISTED, gathered.phones());
            run.note(format!(
                "Speaker {name} is left out, having no token of the chosen phones. Their labels: {labels}"
            ));
            return Ok(None);
        }
        let measured = BandEvidence::shared_band(&evidence);
        match (settings.band, measured) {
            (None, Band::Telephone) => gathered.keep_narrowest_band(),
            (Some(Band::Wide), Band::Telephone) => {
                run.note(format!("Speaker {name} has only the telephone band, but --band is wide."))
            }
            _ => {}
        }
        let columns: Vec<String> =
            (1..=gathered.dimensions()).map(|number| format!("{prefix}{number}")).collect();
        Ok(Some(Summary {
            band: (!matches!(source, FeatureChoice::Files(_))).then_some(settings.band.unwrap_or(measured)),
            recordings: seconds.len(),
            seconds: seconds.iter().sum(),
            ..gathered.summarise(&columns, settings.recipe())
        }))
    }
}

impl SpeakerTask {
    /// The bands that may be needed, narrowest first.
    fn bands(&self) -> Vec<Band> {
        self.plan.settings.band.map_or(Band::ALL.to_vec(), |band| vec![band])
    }

    fn dimensions(&self) -> usize {
        self.plan.settings.dimensions.unwrap_or(USUAL_DIMENSIONS)
    }

    fn each_recording(
        &self,
        read: impl Fn(&Recording) -> Result<Option<Harvest>> + Sync,
    ) -> Result<Option<Harvest>> {
        let mut all = None;
        for recordings in self.speaker.recordings.chunks(RECORDINGS_AT_ONCE) {
            let harvests: Vec<_> = recordings.par_iter().map(&read).collect::<Result<_>>()?;
            all = all.into_iter().chain(harvests.into_iter().flatten()).reduce(Harvest::joined);
        }
        Ok(all)
    }

    fn cepstral(&self, recording: &Recording, run: &Run) -> Result<Option<Harvest>> {
        let outputs: Vec<Output> =
            self.bands().into_iter().map(|band| cepstra(band, self.dimensions())).collect();
        let labels = match labels_of(recording, run) {
            Some(Labels::Given(labels)) => labels,
            labels => {
                let read = self.read_whole(recording, labels, &outputs, run)?;
                return Ok(read.map(|(labels, frames, decoded)| {
                    self.cut_whole(recording, &labels, &frames.views(), &frames.levels, run).of_audio(decoded)
                }));
            }
        };
        let front_end = self.plan.cepstra.get_or_init(|| FrontEnd::new(&outputs));
        let mut cutter = self.cutter(recording, &labels, outputs.len(), self.dimensions());
        let stream = front_end.stream().only(cutter.frames_wanted());
        let decoded =
            stream_frames(recording, stream, run, |frames| cutter.push(&frames.views(), &frames.levels))?;
        Ok(decoded.map(|decoded| self.harvest(recording, cutter, run).of_audio(decoded)))
    }

    /// Intrinsic features are normalised over all of the speaker's frames, so those are held together.
    fn intrinsic(&self, run: &Run) -> Result<Option<Harvest>> {
        let projector = Projector::load(self.plan.settings.basis.as_ref(), self.plan.settings.band)?;
        let dimensions = require_within("dimensions", self.dimensions(), 1..=projector.dimensions())?;
        let read = |recording| {
            let read = self.read_whole(recording, labels_of(recording, run), &projector.inputs(), run)?;
            Ok(read.map(|read| (recording, read)))
        };
        let read: Vec<_> = self.speaker.recordings.par_iter().map(read).collect::<Result<_>>()?;
        let read: Vec<_> = read.into_iter().flatten().collect();
        let inputs: Vec<&Frames> = read.iter().map(|(_, (_, frames, _))| frames).collect();
        let projected: Vec<_> =
            self.bands().into_iter().map(|band| projector.project(&inputs, band, dimensions)).collect();
        let harvests = read.iter().enumerate().map(|(index, (recording, (labels, frames, decoded)))| {
            let bands: Vec<_> = projected.iter().map(|band| band[index].view()).collect();
            self.cut_whole(recording, labels, &bands, &frames.levels, run).of_audio(*decoded)
        });
        Ok(harvests.reduce(Harvest::joined))
    }

    fn outside(&self, recording: &Recording, files: &OutsideFeatures, run: &Run) -> Result<Option<Harvest>> {
        let labels = match labels_of(recording, run) {
            Some(Labels::Given(labels)) => Some(labels),
            labels => self.read_whole(recording, labels, &[], run)?.map(|(labels, ..)| labels),
        };
        let Some(labels) = labels else { return Ok(None) };
        let frames = files.frames(recording).map_err(|cause| run.problem(&recording.id, cause));
        let Ok(frames) = frames else { return Ok(None) };
        // A wrong frame rate would put every token on the wrong frames, and still give numbers.
        let seconds = frames.nrows() as f64 / self.plan.settings.frame_rate;
        let labelled = labels.phones.iter().map(|phone| phone.end).fold(0.0, f64::max);
        let spoken = Context::all(&labels).last().map_or(0.0, |token| token.end);
        let is_off = |length: f64| (length - seconds).abs() > 0.1 + 0.1 * length.min(seconds);
        if (seconds < spoken && is_off(spoken))
            || (is_off(labelled) && audio_seconds(recording).is_some_and(is_off))
        {
            let cause = format!(
                "its {} frames last {seconds:.2} s at --frame-rate {}, but its labels end at {labelled:.2} s; give the right rate",
                frames.nrows(),
                self.plan.settings.frame_rate
            );
            run.problem(&recording.id, cause);
            return Ok(None);
        }
        Ok(Some(Harvest {
            seconds: vec![seconds],
            ..self.cut_whole(recording, &labels, &[frames.view()], &[], run)
        }))
    }

    /// All of a recording's frames, and its labels, aligned now if need be.
    fn read_whole(
        &self,
        recording: &Recording,
        labels: Option<Labels>,
        outputs: &[Output],
        run: &Run,
    ) -> Result<Option<(PhoneLabels, Frames, Decoded)>> {
        let transcript = match labels {
            None => return Ok(None),
            Some(Labels::ToAlign(transcript)) => transcript,
            Some(Labels::Given(labels)) => {
                let read = read_frames(recording, &FrontEnd::new(outputs), run)?;
                return Ok(read.map(|(frames, decoded)| (labels, frames, decoded)));
            }
        };
        let aligner = Aligner::load(&self.plan.settings.model)?;
        let front_end = FrontEnd::new(&[outputs, &[aligner.input()]].concat());
        let Some((mut frames, decoded)) = read_frames(recording, &front_end, run)? else { return Ok(None) };
        let aligned = aligner.align(frames.features.remove(outputs.len()).view(), &transcript, Vowels::Usual);
        recording.refusals(&aligned.failures).for_each(|failure| run.problem(&recording.id, failure));
        Ok((!aligned.labels.phones.is_empty()).then_some((aligned.labels, frames, decoded)))
    }

    fn cutter<'a>(
        &'a self,
        recording: &'a Recording,
        labels: &'a PhoneLabels,
        bands: usize,
        dimensions: usize,
    ) -> Cutter<'a> {
        let Plan { settings, labelling, .. } = &*self.plan;
        let frame_rate = if matches!(settings.features, FeatureChoice::Files(_)) {
            settings.frame_rate
        } else {
            FRAME_RATE
        };
        let frames_of =
            if settings.method == DistanceMethod::Paper { frames_or_nearest } else { middle_frames };
        let token = |context: Context<'a>| {
            let row = Row { file: &recording.id, phone: labelling.phone(&context)?, context };
            Some((row, frames_of(context.start, context.end, frame_rate)))
        };
        let tokens = Context::all(labels).into_iter().filter_map(token).collect();
        Cutter::new(tokens, Gathered::new(bands, dimensions, settings.recipe()))
    }

    fn cut_whole(
        &self,
        recording: &Recording,
        labels: &PhoneLabels,
        bands: &[ArrayView2<f32>],
        levels: &[f32],
        run: &Run,
    ) -> Harvest {
        let mut cutter = self.cutter(recording, labels, bands.len(), bands[0].ncols());
        cutter.push(bands, levels);
        self.harvest(recording, cutter, run)
    }

    fn harvest(&self, recording: &Recording, mut cutter: Cutter, run: &Run) -> Harvest {
        cutter.finish();
        for (count, cause) in
            [(cutter.past_the_end, "past the end of the audio"), (cutter.silent, "in digital silence")]
        {
            match count {
                0 => {}
                _ if cutter.rows.is_empty() => run.problem(
                    &recording.id,
                    format!("its labels lie {cause}; check that they belong to this recording"),
                ),
                _ => run.note(format!("{}: left out {} {cause}.", recording.id, counted(count, "token"))),
            }
        }
        cutter.gathered.describe(&cutter.rows, &self.plan.labelling);
        Harvest { gathered: cutter.gathered, seconds: Vec::new(), evidence: Vec::new() }
    }
}

impl Harvest {
    fn of_audio(self, decoded: Decoded) -> Self {
        Self { seconds: vec![decoded.seconds], evidence: vec![decoded.evidence], ..self }
    }

    fn joined(mut self, later: Self) -> Self {
        self.gathered.append(later.gathered);
        self.seconds.extend(later.seconds);
        self.evidence.extend(later.evidence);
        self
    }
}

/// `None` means there are none, and `run` has the reason.
fn labels_of(recording: &Recording, run: &Run) -> Option<Labels> {
    if let Some(labels) = run.attempt(&recording.id, recording.phones())? {
        return Some(Labels::Given(labels));
    }
    let transcript = run.attempt(&recording.id, recording.transcript())?;
    if transcript.is_none() {
        let remedy =
            "put a TextGrid, or a .txt file of its words, of the same name beside it or under --labels";
        run.problem(&recording.id, format!("has no phone labels or transcript; {remedy}"));
    }
    transcript.map(Labels::ToAlign)
}

fn audio_seconds(recording: &Recording) -> Option<f64> {
    let info =
        isophone_io::audio::read_blocks(&recording.audio, &mut |_| std::ops::ControlFlow::Continue(()));
    info.ok().map(|info| info.seconds)
}
