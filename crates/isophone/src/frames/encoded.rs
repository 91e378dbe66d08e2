//! Frames from a pretrained encoder: its hidden states, or what a basis makes of them.

use std::borrow::Cow;
use std::sync::Arc;

use isophone_core::encoder::{Encoder, EncoderId, EncoderStream, at_usual_rate};
use isophone_core::features::{FrameRate, Frames, FrontEnd};
use isophone_core::intrinsic::{Basis, Encoded, Reduction};
use ndarray::{Array2, ArrayView2};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::decode::Signal;
use super::sample::Excerpt;
use super::source::{Features, FrameSource, Origin};
use crate::models::encoder::{EncoderSource, load_recorded};
use crate::runtime::settings::require_within;
use crate::runtime::tasks::Task;
use crate::{Observer, Result, Run};

pub(crate) const BAND_WITH_ENCODER: &str =
    "--band does not apply to an encoder, which takes speech of either band";

/// From samples to the frames that a basis over an encoder takes.
pub(crate) struct Reducer<'a> {
    pub network: &'a Encoder,
    pub reduction: &'a Reduction,
}

impl Reducer<'_> {
    /// The frames are the first `features`. `None` means that the file failed, and the run has the reason.
    pub fn frames(&self, signal: Signal, levels: &FrontEnd) -> Result<Option<Frames>> {
        let mut states = EncoderStream::new(self.network, |states| self.reduction.reduce(states));
        let mut frames = levels.no_frames();
        let decoded = signal.stream_frames(levels.stream(), &mut |samples, more| {
            states.push(samples);
            frames.append(more);
        })?;
        Ok(decoded.map(|_| Frames {
            features: vec![at_usual_rate(states.finish().view(), frames.len())],
            ..frames
        }))
    }
}

/// Intrinsic spectrograms over an encoder, normalised with all of a speaker's recordings.
pub(crate) struct EncodedSource {
    basis: Arc<Basis>,
    network: Arc<Encoder>,
    levels: FrontEnd,
    origin: Arc<Origin>,
}

impl EncodedSource {
    /// The basis must be over an encoder.
    pub fn new(
        basis: Arc<Basis>,
        encoder: Option<&EncoderSource>,
        dimensions: Option<usize>,
        observer: &dyn Observer,
    ) -> Result<Self> {
        let reduction = basis.reduction().expect("the basis is over an encoder");
        let most = basis.dimensions();
        let dimensions = require_within("dimensions", dimensions.unwrap_or(most), 1..=most)?;
        let loaded = load_recorded(reduction, encoder, observer)?;
        let origin =
            Origin::numbered(format!("a basis over {}", loaded.id.name), "component", 1..dimensions + 1);
        Ok(Self { basis, network: loaded.network, levels: FrontEnd::new(&[]), origin })
    }
}

impl FrameSource for EncodedSource {
    fn adapts_to_speaker(&self) -> bool {
        true
    }

    fn features(&self, signals: &[Signal]) -> Result<Vec<Option<Features>>> {
        let reduction = self.basis.reduction().expect("it was checked");
        let reducer = Reducer { network: &self.network, reduction };
        let read = signals.par_iter().map(|&signal| reducer.frames(signal, &self.levels));
        let read = read.collect::<Result<Vec<_>>>()?;
        let inputs = read.iter().flatten().map(|frames| (frames.features[0].view(), &frames.levels[..]));
        let mut projected =
            self.basis.project_speaker(&Vec::from_iter(inputs), self.origin.columns.len()).into_iter();
        let features = |frames| Features { frames, rate: FrameRate::USUAL, origin: self.origin.clone() };
        Ok(read.iter().map(|read| read.as_ref().and_then(|_| projected.next()).map(features)).collect())
    }
}

/// An encoder that this machine has loaded once, and that a worker can load too.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ChosenEncoder {
    pub id: EncoderId,
    source: EncoderSource,
}

impl ChosenEncoder {
    pub fn new(source: &EncoderSource, layers: &[usize], run: &Run) -> Result<Self> {
        Ok(Self { id: source.load(layers, run)?.id, source: source.clone() })
    }

    /// The encoder of a basis: from `given`, or else from where the basis says.
    pub fn of(reduction: &Reduction, given: Option<&EncoderSource>, run: &Run) -> Result<Self> {
        let id = load_recorded(reduction, given, run)?.id;
        Ok(Self { source: given.cloned().unwrap_or_else(|| id.name.as_str().into()), id })
    }

    pub fn network(&self, run: &Run) -> Result<Arc<Encoder>> {
        Ok(self.source.load(&self.id.layers, run)?.network)
    }

    /// Encodes the excerpts of a sample's speakers, and holds what `keep` makes of each speaker's number and states.
    pub fn encode<'s, Kept: Send>(
        &self,
        speakers: &[&'s Vec<Excerpt>],
        run: &Run,
        keep: impl Fn(usize, Vec<Encoded<'s>>) -> Kept + Sync,
    ) -> Result<Vec<Kept>> {
        let task = |(speaker, excerpts): (usize, &&'s Vec<Excerpt>)| Encoding {
            speaker,
            signals: excerpts.iter().map(|excerpt| excerpt.samples().into()).collect(),
            encoder: self.clone(),
        };
        run.map_tasks("Encoding", &Vec::from_iter(speakers.iter().enumerate().map(task)), |task, states| {
            let levels = speakers[task.speaker].iter().map(|excerpt| &excerpt.levels[..]);
            Ok(keep(task.speaker, states.into_iter().zip(levels).collect()))
        })
    }
}

/// One speaker's intrinsic spectrograms, from their hidden states and a basis over that encoder.
pub(crate) fn project_states(basis: &Basis, recordings: &[Encoded]) -> Vec<Array2<f32>> {
    let reduction = basis.reduction().expect("the basis is over an encoder");
    let reduce =
        |(states, levels): &Encoded| at_usual_rate(reduction.reduce(states.view()).view(), levels.len());
    let reduced: Vec<_> = recordings.par_iter().map(reduce).collect();
    let inputs = reduced.iter().zip(recordings).map(|(frames, (_, levels))| (frames.view(), *levels));
    basis.project_speaker(&Vec::from_iter(inputs), usize::MAX)
}

/// The hidden states of one speaker's signals.
#[derive(Serialize, Deserialize)]
pub(crate) struct Encoding<'a> {
    speaker: usize,
    signals: Vec<Cow<'a, [f32]>>,
    encoder: ChosenEncoder,
}

impl Task for Encoding<'_> {
    const NAME: &'static str = "encode";
    type Summary = Vec<Array2<f32>>;

    fn run(&self, run: &Run) -> Result<Self::Summary> {
        const BLOCK: usize = 1 << 16;
        let network = self.encoder.network(run)?;
        let encode = |signal: &Cow<[f32]>| {
            let mut stream = EncoderStream::new(&network, |states: ArrayView2<f32>| states.to_owned());
            signal.chunks(BLOCK).try_for_each(|block| run.check().map(|()| stream.push(block)))?;
            Ok(stream.finish())
        };
        self.signals.par_iter().map(encode).collect()
    }
}
