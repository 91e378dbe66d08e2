//! From recordings to their tokens. With labels at hand and the usual features, each is decoded once.

use isophone_core::features::{BandEvidence, FrameRate, Frames, FrontEnd, Output, filterbanks};
use isophone_core::quality::{Check, Monitor};
use isophone_core::tracks::{CandidateStream, Candidates};
use isophone_io::corpus::{PhoneLabels, Recording, Transcript};
use isophone_io::labels::{Interval, is_silence};
use ndarray::ArrayView2;
use rayon::prelude::*;
use smol_str::SmolStr;

use super::context::Context;
use super::course::Cut;
use super::cutter::Cutter;
use super::outside::OutsideFeatures;
use super::plan::Plan;
use super::vowels::{candidate_stream, candidates_in};
use crate::frames::choice::FeatureChoice;
use crate::frames::decode::{Decoded, Signal};
use crate::frames::projection::Projector;
use crate::models::aligner::{Aligner, Vowels};
use crate::runtime::settings::require_within;
use crate::{Result, Run};

/// Boundaries that two speakers' tiers share may miss each other by this many seconds.
const LEAST_OVERLAP: f64 = 0.01;

/// A recording, and the seconds to add to its labels' times.
#[derive(Clone, Copy)]
pub(super) struct Request<'a> {
    pub recording: &'a Recording,
    pub lag: f64,
}

/// One recording's tokens, and facts about its audio.
pub(super) struct Take<'a> {
    pub request: Request<'a>,
    pub cuts: Vec<Cut>,
    /// For the pitch and formants of its vowels.
    pub candidates: Candidates,
    pub seconds: f64,
    /// `None` if the frames came from a file.
    pub audio: Option<(BandEvidence, Check)>,
    /// Whether its labels were made just now.
    pub is_aligned: bool,
    pub left_out: LeftOut,
}

/// Counts of tokens.
#[derive(Clone, Copy)]
pub(super) struct LeftOut {
    pub overlapped: usize,
    pub past_the_end: usize,
    pub silent: usize,
}

/// Where a recording's phone times come from.
enum Labels {
    Given(PhoneLabels),
    ToAlign(Transcript),
}

/// A recording whose labels are known.
struct Labelled<'a> {
    request: Request<'a>,
    labels: PhoneLabels,
    is_aligned: bool,
}

/// What decoding showed.
type Heard = (Decoded, Monitor);

pub(super) struct Reader<'a> {
    pub plan: &'a Plan,
    pub run: &'a Run,
}

impl Reader<'_> {
    /// Recordings that fail are left out, and the run has the reason.
    pub fn takes<'r>(&self, requests: &[Request<'r>]) -> Result<Vec<Take<'r>>> {
        match &self.plan.settings.features {
            FeatureChoice::Cepstra | FeatureChoice::Formants => {
                self.each(requests, |request| self.cepstral(request))
            }
            FeatureChoice::Intrinsic => self.intrinsic(requests),
            FeatureChoice::Files(folder) => {
                let recordings: Vec<&Recording> = requests.iter().map(|request| request.recording).collect();
                let files = OutsideFeatures::survey(folder, &recordings, self.plan.settings.dimensions);
                self.each(requests, |request| self.outside(request, &files))
            }
        }
    }

    fn each<'r>(
        &self,
        requests: &[Request<'r>],
        read: impl Fn(Request<'r>) -> Result<Option<Take<'r>>> + Sync,
    ) -> Result<Vec<Take<'r>>> {
        let takes: Vec<_> = requests.par_iter().map(|&request| read(request)).collect::<Result<_>>()?;
        Ok(takes.into_iter().flatten().collect())
    }

    fn cepstral<'r>(&self, request: Request<'r>) -> Result<Option<Take<'r>>> {
        let labelled = match self.labels(request) {
            Some(Labels::Given(labels)) => Labelled { request, labels, is_aligned: false },
            labels => {
                let read = self.read_whole(request, labels, &[])?;
                return Ok(read.map(|(labelled, frames, heard)| {
                    self.cut_whole(&labelled, &frames.views(), &frames.levels, Some(&heard))
                }));
            }
        };
        let (mut cutter, mut vowels, overlapped) = self.cutter(&labelled);
        let heard = self.decode(request, self.plan.front_end(), |samples, frames| {
            vowels.push(samples);
            cutter.push(&frames.views(), &frames.levels);
        })?;
        Ok(heard.map(|heard| self.take(&labelled, cutter, vowels.finish(), overlapped, Some(&heard))))
    }

    /// Intrinsic features are normalised over all of the speaker's frames, so those are held together.
    fn intrinsic<'r>(&self, requests: &[Request<'r>]) -> Result<Vec<Take<'r>>> {
        let projector = Projector::load(self.plan.settings.basis.as_ref(), self.plan.settings.band)?;
        let dimensions = require_within("dimensions", self.plan.dimensions(), 1..=projector.dimensions())?;
        let read = |&request: &Request<'r>| {
            let mut read = self.read_whole(request, self.labels(request), &projector.inputs())?;
            read.iter_mut().for_each(|(_, frames, _)| drop(frames.features.drain(..self.plan.bands().len())));
            Ok(read)
        };
        let read: Vec<_> = requests.par_iter().map(read).collect::<Result<_>>()?;
        let read: Vec<_> = read.into_iter().flatten().collect();
        let inputs: Vec<&Frames> = read.iter().map(|(_, frames, _)| frames).collect();
        let projected: Vec<_> =
            self.plan.bands().into_iter().map(|band| projector.project(&inputs, band, dimensions)).collect();
        let takes = read.iter().enumerate().map(|(index, (labelled, frames, heard))| {
            let bands: Vec<_> = projected.iter().map(|band| band[index].view()).collect();
            self.cut_whole(labelled, &bands, &frames.levels, Some(heard))
        });
        Ok(takes.collect())
    }

    fn outside<'r>(&self, request: Request<'r>, files: &OutsideFeatures) -> Result<Option<Take<'r>>> {
        let labelled = match self.labels(request) {
            Some(Labels::Given(labels)) => Some(Labelled { request, labels, is_aligned: false }),
            labels => self.read_whole(request, labels, &[])?.map(|(labelled, ..)| labelled),
        };
        let Some(labelled) = labelled else { return Ok(None) };
        let rate = self.plan.cutting().rate;
        let frames = files.frames(request.recording, &labelled.labels, rate);
        let take = |frames: ndarray::Array2<f32>| Take {
            seconds: rate.seconds(frames.nrows()),
            ..self.cut_whole(&labelled, &[frames.view()], &[], None)
        };
        Ok(frames.map_err(|cause| self.run.problem(&request.recording.id, cause)).ok().map(take))
    }

    /// `None` means there are none, and the run has the reason.
    fn labels(&self, Request { recording, lag }: Request) -> Option<Labels> {
        if let Some(mut labels) = self.run.attempt(&recording.id, recording.phones())? {
            labels.phones.iter_mut().chain(&mut labels.words).for_each(|interval| delay(interval, lag));
            return Some(Labels::Given(labels));
        }
        let transcript = self.run.attempt(&recording.id, recording.transcript())?;
        if transcript.is_none() {
            let remedy =
                "put a TextGrid, or a .txt file of its words, of the same name beside it or under --labels";
            self.run.problem(&recording.id, format!("has no phone labels or transcript; {remedy}"));
        }
        transcript.map(Labels::ToAlign)
    }

    /// The first outputs of `front_end` are the plan's cepstra.
    fn decode(
        &self,
        request: Request,
        front_end: &FrontEnd,
        mut sink: impl FnMut(&[f32], Frames),
    ) -> Result<Option<Heard>> {
        let (mut monitor, widest) = (Monitor::default(), self.plan.bands().len() - 1);
        let signal = Signal::Recording(request.recording, self.run);
        let decoded = signal.stream_frames(front_end.stream(), &mut |samples, frames| {
            monitor.push(samples, frames.features[widest].view(), &frames.levels);
            sink(samples, frames);
        })?;
        Ok(decoded.map(|decoded| (decoded, monitor)))
    }

    /// All of a recording's cepstra and `more` frames, and its labels, aligned now if need be.
    fn read_whole<'r>(
        &self,
        request: Request<'r>,
        labels: Option<Labels>,
        more: &[Output],
    ) -> Result<Option<(Labelled<'r>, Frames, Heard)>> {
        let read = |last: &[Output]| {
            let front_end = FrontEnd::new(&[&self.plan.cepstra(), more, last].concat());
            let mut frames = front_end.no_frames();
            let heard = self.decode(request, &front_end, |_, later| frames.append(later))?;
            Ok::<_, crate::Error>(heard.map(|heard| (frames, heard)))
        };
        let transcript = match labels {
            None => return Ok(None),
            Some(Labels::ToAlign(transcript)) => transcript,
            Some(Labels::Given(labels)) => {
                return Ok(read(&[])?.map(|(frames, heard)| {
                    (Labelled { request, labels, is_aligned: false }, frames, heard)
                }));
            }
        };
        let aligner = Aligner::load(&self.plan.settings.model)?;
        let Some((mut frames, heard)) = read(&[aligner.input()])? else { return Ok(None) };
        let input = frames.features.pop().expect("it was asked for");
        let aligned = aligner.align(input.view(), &transcript, Vowels::Usual);
        request
            .recording
            .refusals(&aligned.failures)
            .for_each(|failure| self.run.problem(&request.recording.id, failure));
        let labelled = Labelled { request, labels: aligned.labels, is_aligned: true };
        Ok((!labelled.labels.phones.is_empty()).then_some((labelled, frames, heard)))
    }

    /// Also counts the tokens under another speaker's speech, which it leaves out.
    fn cutter(&self, Labelled { request, labels, .. }: &Labelled) -> (Cutter, CandidateStream, usize) {
        let file = SmolStr::new(&request.recording.id);
        let cut = |context: &Context| Cut::of(&file, context, &self.plan.labelling);
        let mut cuts: Vec<Cut> = Context::all(labels).iter().filter_map(cut).collect();
        let (all, others) = (cuts.len(), others_speech(*request));
        cuts.retain(|Cut { token, .. }| {
            let next = others.partition_point(|other| other.end < token.start + LEAST_OVERLAP);
            others.get(next).is_none_or(|other| other.start > token.end - LEAST_OVERLAP)
        });
        let overlapped = all - cuts.len();
        let vowels = candidate_stream(&mut cuts);
        (Cutter::new(cuts, self.plan.cutting()), vowels, overlapped)
    }

    fn cut_whole<'r>(
        &self,
        labelled: &Labelled<'r>,
        bands: &[ArrayView2<f32>],
        levels: &[f32],
        heard: Option<&Heard>,
    ) -> Take<'r> {
        let (mut cutter, vowels, overlapped) = self.cutter(labelled);
        cutter.push(bands, levels);
        self.take(
            labelled,
            cutter,
            candidates_in(labelled.request.recording, vowels, self.run),
            overlapped,
            heard,
        )
    }

    fn take<'r>(
        &self,
        labelled: &Labelled<'r>,
        mut cutter: Cutter,
        candidates: Candidates,
        overlapped: usize,
        heard: Option<&Heard>,
    ) -> Take<'r> {
        cutter.finish();
        let Cutter { mut cuts, past_the_end, silent, .. } = cutter;
        let spoken = labelled.labels.phones.iter().filter(|phone| !is_silence(&phone.label));
        let phones: Vec<_> =
            spoken.map(|phone| FrameRate::USUAL.frames_within(phone.start, phone.end)).collect();
        let audio = heard.map(|(decoded, monitor)| (decoded.evidence, monitor.check(&phones)));
        if let Some((_, check)) = audio.as_ref().filter(|_| self.plan.cutting().has_loudness) {
            self.subtract_loudness(&mut cuts, check.loudness);
        }
        Take {
            request: labelled.request,
            cuts,
            candidates,
            seconds: heard.map_or(f64::NAN, |(decoded, _)| decoded.seconds),
            audio,
            is_aligned: labelled.is_aligned,
            left_out: LeftOut { overlapped, past_the_end, silent },
        }
    }

    /// Makes c0 relative to the recording's loud speech, so that its gain does not count. A gain moves c0 by the
    /// root of the number of filters, and `loudness` is in the widest band.
    fn subtract_loudness(&self, cuts: &mut [Cut], loudness: f64) {
        let scales: Vec<f64> =
            self.plan.bands().iter().map(|&band| (filterbanks::phones(band).count as f64).sqrt()).collect();
        let gain = if loudness.is_finite() { loudness / scales[scales.len() - 1] } else { 0.0 };
        for cut in cuts {
            cut.courses.iter_mut().zip(&scales).for_each(|(course, scale)| course.path[0] -= gain * scale);
        }
    }
}

fn delay(interval: &mut Interval, seconds: f64) {
    (interval.start, interval.end) = ((interval.start + seconds).max(0.0), (interval.end + seconds).max(0.0));
}

/// The stretches in which someone else speaks, in order and apart.
fn others_speech(Request { recording, lag }: Request) -> Vec<Interval> {
    let mut stretches = recording.others_speech();
    stretches.iter_mut().for_each(|stretch| delay(stretch, lag));
    stretches.sort_by(|a, b| a.start.total_cmp(&b.start));
    stretches.dedup_by(|later, earlier| {
        let touches = later.start <= earlier.end;
        earlier.end = if touches { earlier.end.max(later.end) } else { earlier.end };
        touches
    });
    stretches
}
