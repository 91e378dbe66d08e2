//! Reads speakers' recordings as the frames that a basis or a structure takes, before their band is known.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use isophone_core::features::{Band, BandEvidence, FrameRate, Frames, FrontEnd, HOP, MelBands, Output, RATE};
use isophone_core::intrinsic::{self, Basis, Reduction, spoken_part};
use isophone_io::corpus::{Recording, Speaker};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::decode::Signal;
use super::encoded::{ChosenEncoder, Reducer};
use crate::models::basis::load_basis;
use crate::models::encoder::EncoderSource;
use crate::runtime::tasks::Task;
use crate::{Result, Run};

const SHORTEST_WORD_SECONDS: f64 = 0.1;
const LONGEST_WORD_SECONDS: f64 = 10.0;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Reader {
    /// A filterbank for each band that may be needed.
    Mel {
        filterbanks: Vec<(Band, MelBands)>,
        hop: usize,
    },
    Encoder {
        encoder: ChosenEncoder,
        reduction: Arc<Reduction>,
    },
}

/// A recording, with its transcript if that was asked for and it has one.
pub(crate) struct Heard<'a> {
    pub recording: &'a Recording,
    pub transcript: Option<String>,
    /// The frames without the silence before and after.
    pub spoken: Range<usize>,
    frames: Frames,
}

impl Heard<'_> {
    /// The same for the same sound, wherever its file lies.
    pub fn fingerprint(&self) -> u32 {
        crc32fast::hash(bytemuck::cast_slice(&self.frames.levels))
    }
}

/// One speaker's recordings.
pub(crate) struct HeardSpeaker<'a> {
    pub speaker: &'a Speaker,
    pub band: Band,
    pub recordings: Vec<Heard<'a>>,
}

/// A speaker's recordings, each with its transcript if it has one.
pub(crate) type Listed<'a> = (&'a Speaker, Vec<(&'a Recording, Option<String>)>);

impl Reader {
    /// For the `given` basis, or else for the built-in one of the `forced` band or of both.
    pub fn for_basis(
        given: Option<&Basis>,
        encoder: Option<&EncoderSource>,
        forced: Option<Band>,
        run: &Run,
    ) -> Result<Self> {
        if let Some(reduction) = given.and_then(Basis::reduction) {
            let encoder = ChosenEncoder::of(reduction, encoder, run)?;
            return Ok(Self::Encoder { encoder, reduction: Arc::new(reduction.clone()) });
        }
        let bands_of = |basis: &Basis| basis.bands().map(|bands| (basis.band(), bands));
        let filterbanks = match given {
            Some(basis) => Vec::from_iter(bands_of(basis)),
            None => {
                let bases =
                    possible_bands(forced).map(|band| load_basis(None, band)).collect::<Result<Vec<_>>>()?;
                bases.iter().filter_map(|basis| bands_of(basis)).collect()
            }
        };
        Ok(Self::Mel { filterbanks, hop: HOP })
    }

    fn frames<'h>(&self, heard: &'h Heard, band: Band) -> intrinsic::Recording<'h> {
        let bank = match self {
            Self::Mel { filterbanks, .. } => filterbanks.iter().position(|&(known, _)| known == band),
            Self::Encoder { .. } => None,
        };
        (heard.frames.features[bank.unwrap_or(0)].view(), &heard.frames.levels)
    }

    /// The frames of all of these recordings.
    pub fn all_frames<'h>(&self, heard: &'h [Heard], band: Band) -> Vec<intrinsic::Recording<'h>> {
        heard.iter().map(|one| self.frames(one, band)).collect()
    }

    /// Reads each speaker, and holds what `keep` makes of those who have a recording that could be read.
    pub fn read_each<'a, Kept: Send>(
        &self,
        stage: &str,
        listed: &[Listed<'a>],
        run: &Run,
        keep: impl Fn(HeardSpeaker<'a>) -> Result<Kept> + Sync,
    ) -> Result<Vec<Kept>> {
        let task = |(speaker, (_, recordings)): (usize, &Listed<'a>)| Reading {
            speaker,
            recordings: recordings.iter().map(|&(recording, _)| Cow::Borrowed(recording)).collect(),
            reader: self.clone(),
        };
        let kept =
            run.map_tasks(stage, &Vec::from_iter(listed.iter().enumerate().map(task)), |task, read| {
                let (speaker, recordings) = &listed[task.speaker];
                let heard = |((recording, transcript), frames): ((&'a Recording, _), Option<Frames>)| {
                    let spoken = spoken_part(&frames.as_ref()?.levels).unwrap_or_default();
                    Some(Heard { recording, transcript, spoken, frames: frames? })
                };
                let recordings: Vec<Heard> = recordings.iter().cloned().zip(read).filter_map(heard).collect();
                let evidence: Vec<_> =
                    recordings.iter().map(|heard| BandEvidence::of(&heard.frames)).collect();
                let band = BandEvidence::shared_band(&evidence);
                (!recordings.is_empty()).then(|| keep(HeardSpeaker { speaker, band, recordings })).transpose()
            })?;
        Ok(kept.into_iter().flatten().collect())
    }

    /// Reads recordings of single words or phrases. Those that are too short or too long are reported and left out.
    pub fn words<'a>(&self, stage: &str, listed: &[Listed<'a>], run: &Run) -> Result<Vec<HeardSpeaker<'a>>> {
        let mut speakers = self.read_each(stage, listed, run, |mut speaker| {
            speaker.recordings.retain(|heard| {
                self.word_fault(heard).map(|fault| run.problem(&heard.recording.id, fault)).is_none()
            });
            Ok(speaker)
        })?;
        speakers.retain(|speaker| !speaker.recordings.is_empty());
        Ok(speakers)
    }

    fn word_fault(&self, heard: &Heard) -> Option<String> {
        let hop = if let Self::Mel { hop, .. } = self { *hop } else { HOP };
        match FrameRate(RATE as f64 / hop as f64).seconds(heard.spoken.len()) {
            seconds if seconds < SHORTEST_WORD_SECONDS => Some(format!(
                "it has {seconds:.2} s of sound, too short to segment; a word needs at least {SHORTEST_WORD_SECONDS} s"
            )),
            seconds if seconds > LONGEST_WORD_SECONDS => Some(format!(
                "it has {seconds:.0} s of sound; cut it into single words or phrases of up to {LONGEST_WORD_SECONDS} s"
            )),
            _ => None,
        }
    }
}

/// The `forced` band, or else both, narrowest first.
pub(crate) fn possible_bands(forced: Option<Band>) -> impl Iterator<Item = Band> {
    Band::ALL.into_iter().filter(move |&band| forced.is_none_or(|forced| forced == band))
}

pub(crate) fn transcribed<'a>(speakers: &'a [Speaker], run: &Run) -> Vec<Listed<'a>> {
    let text = |recording: &Recording| {
        let text = run.attempt(&recording.id, recording.transcript())??.text();
        Some(text.split_whitespace().collect::<Vec<_>>().join(" ")).filter(|text| !text.is_empty())
    };
    let listed =
        |speaker: &'a Speaker| (speaker, speaker.recordings.iter().map(|one| (one, text(one))).collect());
    speakers.par_iter().map(listed).collect()
}

/// The frames of one speaker's recordings.
#[derive(Serialize, Deserialize)]
pub(crate) struct Reading<'a> {
    speaker: usize,
    recordings: Vec<Cow<'a, Recording>>,
    reader: Reader,
}

impl Task for Reading<'_> {
    const NAME: &'static str = "read";
    type Summary = Vec<Option<Frames>>;

    fn run(&self, run: &Run) -> Result<Self::Summary> {
        let signals = self.recordings.par_iter().map(|recording| Signal::Recording(recording, run));
        match &self.reader {
            Reader::Mel { filterbanks, hop } => {
                let outputs: Vec<_> = filterbanks.iter().map(|&(_, bands)| Output::Mel(bands)).collect();
                let front_end = FrontEnd::new(&outputs).with_hop(*hop);
                signals.map(|signal| Ok(signal.frames(&front_end)?.map(|(frames, _)| frames))).collect()
            }
            Reader::Encoder { encoder, reduction } => {
                let (network, levels) = (encoder.network(run)?, FrontEnd::new(&[]));
                signals
                    .map(|signal| Reducer { network: &network, reduction }.frames(signal, &levels))
                    .collect()
            }
        }
    }
}
