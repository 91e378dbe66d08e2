//! A sample of a corpus's frames, of bounded size however large the corpus or its recordings.

use std::ops::Range;

use isophone_core::features::{Band, BandEvidence, FrameRate, FrontEnd, HOP, MelBands, Output};
use isophone_core::intrinsic::{self};
use isophone_core::random::generator;
use isophone_core::sampling::spread;
use isophone_io::corpus::{Recording, Speaker, Transcript};
use isophone_io::labels::Interval;
use ndarray::{ArrayView2, s};
use rand::seq::SliceRandom;
use rayon::prelude::*;

use crate::frames::decode::Signal;
use crate::runtime::corpus::counted;
use crate::{Result, Run};

/// Frames kept in all: 75 minutes.
pub(crate) const FRAME_BUDGET: usize = 450_000;
/// With more speakers than can have this many frames each, speakers are left out instead.
const LEAST_SHARE: usize = 2000;
/// A recording that is too long is thinned out in pieces of this many frames.
const PIECE: usize = 500;
/// The most recordings of one speaker that are decoded at once.
const WAVE: usize = 16;

/// How much of a corpus is kept.
#[derive(Clone, Copy)]
pub(crate) struct Extent {
    pub frames: usize,
    /// Whether the audio is kept too, for an encoder.
    pub with_samples: bool,
}

pub(crate) struct Sample<'a> {
    pub band: Band,
    pub speakers: Vec<Vec<Excerpt<'a>>>,
    filterbanks: Vec<MelBands>,
}

/// Every `stride`-th piece of a recording, end to end.
pub(crate) struct Excerpt<'a> {
    pub recording: &'a Recording,
    /// The frames of each filterbank, row by row.
    values: Vec<Vec<f32>>,
    pub levels: Vec<f32>,
    /// A hop's worth for each frame, or none.
    samples: Vec<f32>,
    stride: usize,
    evidence: BandEvidence,
}

impl<'a> Sample<'a> {
    /// Without a `band`, takes the one that most speakers have. `filterbanks` says what each band needs.
    pub fn read(
        speakers: &'a [Speaker],
        band: Option<Band>,
        filterbanks: impl Fn(Band) -> Vec<MelBands>,
        Extent { frames: budget, with_samples }: Extent,
        run: &Run,
    ) -> Result<Self> {
        let possible = Band::ALL.into_iter().filter(|&possible| band.is_none_or(|band| band == possible));
        let mut filterbanks: Vec<MelBands> = possible.flat_map(filterbanks).collect();
        filterbanks.dedup();
        let outputs: Vec<Output> = filterbanks.iter().copied().map(Output::Mel).collect();
        let reader =
            Reader { front_end: FrontEnd::new(&outputs), filterbanks: &filterbanks, with_samples, run };
        let mut count = speakers.len().min(budget / LEAST_SHARE);
        let share = budget / count;
        let read = |count: usize| {
            let chosen: Vec<&Speaker> = spread(speakers.len(), count).map(|at| &speakers[at]).collect();
            run.map("Reading speech", &chosen, |speaker| reader.speaker(speaker, share))
        };
        let mut kept = read(count)?;
        // Where each speaker says little, as in a folder of clips, there is room for more of them.
        let frames: usize = kept.iter().flatten().map(|excerpt| excerpt.levels.len()).sum();
        if count < speakers.len() && (1..budget / 2).contains(&frames) {
            count = count * budget / frames;
            kept = read(count)?;
        }
        kept.retain(|excerpts| !excerpts.is_empty());
        if kept.is_empty() {
            return Err(run.nothing_done("no recording could be read"));
        }
        let band = settle_band(&mut kept, band, run);
        Ok(Self { band, speakers: kept, filterbanks })
    }

    /// One speaker's frames from one of the filterbanks that were asked for.
    pub fn recordings<'s>(&self, speaker: &'s [Excerpt], bands: MelBands) -> Vec<intrinsic::Recording<'s>> {
        let bank = self.filterbanks.iter().position(|&known| known == bands).expect("it was asked for");
        let frames = |excerpt: &'s Excerpt| {
            let frames = ArrayView2::from_shape((excerpt.levels.len(), bands.count), &excerpt.values[bank]);
            (frames.expect("each level has a frame"), &excerpt.levels[..])
        };
        speaker.iter().map(frames).collect()
    }
}

fn settle_band(speakers: &mut Vec<Vec<Excerpt>>, forced: Option<Band>, run: &Run) -> Band {
    let is_wide = |excerpts: &Vec<Excerpt>| {
        let evidence: Vec<BandEvidence> = excerpts.iter().map(|excerpt| excerpt.evidence).collect();
        BandEvidence::shared_band(&evidence) == Band::Wide
    };
    let narrow = speakers.iter().filter(|speaker| !is_wide(speaker)).count();
    let band = forced.unwrap_or(if 2 * narrow >= speakers.len() { Band::Telephone } else { Band::Wide });
    if band == Band::Wide && narrow > 0 {
        let narrow = counted(narrow, "speaker");
        if forced.is_some() {
            run.note(format!(
                "Using the wide band for {narrow} with only the telephone band, whose features will be poor."
            ));
        } else {
            run.note(format!(
                "Left out {narrow} with only the telephone band; --band telephone uses everyone."
            ));
            speakers.retain(is_wide);
        }
    }
    band
}

struct Reader<'r> {
    front_end: FrontEnd,
    filterbanks: &'r [MelBands],
    with_samples: bool,
    run: &'r Run,
}

impl Reader<'_> {
    /// Reads recordings in a random order until they fill `share` frames, and never opens the rest.
    fn speaker<'a>(&self, speaker: &'a Speaker, share: usize) -> Result<Vec<Excerpt<'a>>> {
        let mut unread: Vec<&Recording> = speaker.recordings.iter().collect();
        unread.shuffle(&mut generator(self.run.seed, 0));
        let (mut excerpts, mut frames, mut longest) = (Vec::new(), 0, 0);
        while frames < share && !unread.is_empty() {
            let wave = (share - frames).checked_div(longest).unwrap_or(1).clamp(1, WAVE).min(unread.len());
            let limit = ((share - frames) / wave).max(2 * PIECE);
            let wave = unread.split_off(unread.len() - wave).into_par_iter();
            let read: Vec<_> = wave.map(|recording| self.excerpt(recording, limit)).collect::<Result<_>>()?;
            for excerpt in read.into_iter().flatten() {
                frames += excerpt.levels.len();
                longest = longest.max(excerpt.levels.len() * excerpt.stride);
                excerpts.push(excerpt);
            }
        }
        excerpts.sort_by(|a: &Excerpt, b| a.recording.id.cmp(&b.recording.id));
        Ok(excerpts)
    }

    fn excerpt<'a>(&self, recording: &'a Recording, limit: usize) -> Result<Option<Excerpt<'a>>> {
        let values = vec![Vec::new(); self.filterbanks.len()];
        let mut excerpt = Excerpt {
            recording,
            values,
            levels: Vec::new(),
            samples: Vec::new(),
            stride: 1,
            evidence: BandEvidence::default(),
        };
        let (mut seen, mut waiting) = (0, Vec::new());
        let signal = Signal::Recording(recording, self.run);
        let decoded = signal.stream_frames(self.front_end.stream(), &mut |samples, frames| {
            let (first, hop) = (seen, if self.with_samples { HOP } else { 0 });
            waiting.extend_from_slice(if self.with_samples { samples } else { &[] });
            waiting.resize(waiting.len().max(frames.len() * hop), 0.0);
            while seen < first + frames.len() {
                let rows = seen - first..frames.len().min((seen + 1).next_multiple_of(PIECE) - first);
                if (seen / PIECE).is_multiple_of(excerpt.stride) {
                    excerpt.levels.extend(&frames.levels[rows.clone()]);
                    excerpt.samples.extend_from_slice(&waiting[rows.start * hop..rows.end * hop]);
                    for (values, features) in excerpt.values.iter_mut().zip(&frames.features) {
                        values.extend(
                            features
                                .slice(s![rows.clone(), ..])
                                .as_standard_layout()
                                .as_slice()
                                .unwrap_or(&[]),
                        );
                    }
                }
                seen += rows.len();
                if excerpt.levels.len() > limit {
                    excerpt.thin_out();
                }
            }
            waiting.drain(..frames.len() * hop);
        })?;
        let Some(decoded) = decoded else { return Ok(None) };
        excerpt.evidence = decoded.evidence;
        excerpt.values.iter_mut().chain([&mut excerpt.samples]).for_each(Vec::shrink_to_fit);
        if recording.shared
            && let Ok(Some(turns)) = recording.transcript().map(|said| said.map(Transcript::into_intervals))
            && !turns.is_empty()
        {
            excerpt.silence_all_but(&turns);
        }
        Ok(Some(excerpt))
    }
}

impl Excerpt<'_> {
    /// The audio of its frames, if the sample's [`Extent`] asked for it.
    pub fn samples(&self) -> &[f32] {
        &self.samples
    }

    /// Where a labelled stretch lies in the excerpt, if all of it was kept.
    pub fn locate(&self, interval: &Interval) -> Option<Range<usize>> {
        let Range { start, end } = FrameRate::USUAL.frames_within(interval.start, interval.end);
        let piece = start / PIECE;
        let whole = self.stride == 1 || (piece.is_multiple_of(self.stride) && end <= (piece + 1) * PIECE);
        let first = piece / self.stride * PIECE + start % PIECE;
        let frames = first..self.levels.len().min(first.saturating_add(end.saturating_sub(start)));
        (whole && !frames.is_empty()).then_some(frames)
    }

    fn thin_out(&mut self) {
        let frames = self.levels.len();
        for values in self
            .values
            .iter_mut()
            .chain([&mut self.levels, &mut self.samples])
            .filter(|values| !values.is_empty())
        {
            *values = values.chunks(PIECE * (values.len() / frames)).step_by(2).collect::<Vec<_>>().concat();
        }
        self.stride *= 2;
    }

    /// In an interview, the other voices must not count as this speaker's speech.
    fn silence_all_but(&mut self, turns: &[Interval]) {
        for (index, level) in self.levels.iter_mut().enumerate() {
            let time = FrameRate::USUAL.centre(index / PIECE * self.stride * PIECE + index % PIECE);
            if turns.get(turns.partition_point(|turn| turn.end <= time)).is_none_or(|turn| turn.start > time)
            {
                *level = 0.0;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use isophone_io::audio::{AudioSource, wav_bytes};

    use super::*;

    #[test]
    fn a_thinned_recording_keeps_its_labels_in_place() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("long.wav");
        let samples: Vec<f32> =
            (0..62 * 16_000).map(|at| (at as f32 * 0.3).sin() * at as f32 * 1e-6).collect();
        std::fs::write(&path, wav_bytes(&samples, 16_000)).unwrap();
        let (bands, run) = ([MelBands::new(8, 60.0, 7800.0)], Run::silent().unwrap());
        let reader = Reader {
            front_end: FrontEnd::new(&[Output::Mel(bands[0])]),
            filterbanks: &bands,
            with_samples: true,
            run: &run,
        };
        let recording = Recording::new("long", AudioSource::new(path));
        let [whole, thinned] =
            [10_000, 2000].map(|limit| reader.excerpt(&recording, limit).unwrap().unwrap());
        assert_eq!((whole.levels.len(), thinned.levels.len()), (6200, 1700));

        let kept = Interval::new(41.0, 41.5, "kept");
        let frames = |excerpt: &Excerpt| {
            excerpt.locate(&kept).map(|at| excerpt.values[0][8 * at.start..8 * at.end].to_vec())
        };
        assert!(frames(&thinned).is_some() && frames(&thinned) == frames(&whole));
        let at = thinned.locate(&kept).unwrap().start * HOP;
        assert!((0..HOP).all(|step| (thinned.samples[at + step] - samples[41 * 16_000 + step]).abs() < 1e-4));
        assert_eq!(thinned.locate(&Interval::new(31.0, 31.5, "dropped")), None);
    }
}
