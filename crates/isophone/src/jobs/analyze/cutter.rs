//! Cuts a recording's frames into tokens as they stream past, so that a long file is never held whole.

use std::ops::Range;

use isophone_core::features::{FrameRate, is_silent};
use ndarray::{Array2, ArrayView2, Axis, CowArray, Ix2, concatenate, s};

use super::course::{Course, Cut};

/// How tokens are taken from frames.
#[derive(Clone, Copy)]
pub(super) struct Cutting {
    pub rate: FrameRate,
    /// The share of a token at each end that its static scores leave out.
    pub margin: f64,
    /// Whether the first column is c0. It is part of the path, but not of the static scores.
    pub has_loudness: bool,
}

impl Cutting {
    /// There is at least one.
    fn steady_frames(&self, start: f64, end: f64) -> Range<usize> {
        let margin = (end - start) * self.margin;
        // The nudge takes in a frame that is centred exactly on either limit.
        let nudge = if margin > 0.0 { 1e-5 / self.rate.0 } else { 0.0 };
        let (within, nearest) = (
            self.rate.frames_within(start + margin, end - margin + nudge),
            self.rate.frame_at(start.midpoint(end)),
        );
        if within.is_empty() { nearest..nearest.saturating_add(1) } else { within }
    }

    /// All that the token touches.
    fn frames(&self, start: f64, end: f64) -> Range<usize> {
        self.rate.frame_at(start)..self.rate.frame_at(end).saturating_add(1)
    }
}

pub(super) struct Cutter {
    cutting: Cutting,
    /// Last first, so that the next token can be popped.
    waiting: Vec<(Cut, Range<usize>)>,
    /// Frames from `offset` that a waiting token may still need: one array a band, and their levels.
    held: Vec<Array2<f32>>,
    held_levels: Vec<f32>,
    offset: usize,
    pub cuts: Vec<Cut>,
    pub silent: usize,
    pub past_the_end: usize,
}

impl Cutter {
    /// `tokens` are in order of their starts.
    pub fn new(tokens: Vec<Cut>, cutting: Cutting) -> Self {
        let with_frames = |cut: Cut| {
            let frames = cutting.frames(cut.token.start, cut.token.end);
            (cut, frames)
        };
        let (held, held_levels, cuts) = (Vec::new(), Vec::new(), Vec::with_capacity(tokens.len()));
        let waiting = tokens.into_iter().rev().map(with_frames).collect();
        Self { cutting, waiting, held, held_levels, offset: 0, cuts, silent: 0, past_the_end: 0 }
    }

    /// Takes the next frames of each band. `levels` is empty if they are not known.
    pub fn push<'f>(&mut self, bands: &[ArrayView2<'f, f32>], levels: &[f32]) {
        let held = std::mem::take(&mut self.held);
        let join = |(band, frames): (usize, &ArrayView2<'f, f32>)| match held
            .get(band)
            .filter(|held| !held.is_empty())
        {
            Some(held) => concatenate![Axis(0), held.view(), *frames].into(),
            None => CowArray::from(*frames),
        };
        let bands: Vec<CowArray<f32, _>> = bands.iter().enumerate().map(join).collect();
        let levels = [&self.held_levels, levels].concat();
        let end = self.offset + bands[0].nrows();
        while let Some((cut, frames)) = self.waiting.pop_if(|(_, frames)| frames.end <= end) {
            self.cut(cut, frames, &bands, &levels);
        }
        let needed = self.waiting.last().map_or(end, |(_, frames)| frames.start.min(end)) - self.offset;
        self.held = bands.iter().map(|frames| frames.slice(s![needed.., ..]).to_owned()).collect();
        self.held_levels = levels.get(needed..).unwrap_or_default().to_vec();
        self.offset += needed;
    }

    /// Keeps what there is of the tokens that run over the end.
    pub fn finish(&mut self) {
        let bands: Vec<CowArray<f32, _>> =
            std::mem::take(&mut self.held).into_iter().map(Into::into).collect();
        let (levels, end) = (
            std::mem::take(&mut self.held_levels),
            self.offset + bands.first().map_or(0, |frames| frames.nrows()),
        );
        while let Some((cut, frames)) = self.waiting.pop() {
            self.cut(cut, frames.start..frames.end.min(end), &bands, &levels);
        }
    }

    fn cut(&mut self, mut cut: Cut, frames: Range<usize>, bands: &[CowArray<f32, Ix2>], levels: &[f32]) {
        let (Cutting { rate, has_loudness, .. }, start, end) = (self.cutting, cut.token.start, cut.token.end);
        let steady = self.cutting.steady_frames(start, end);
        let held = |range: &Range<usize>| range.start - self.offset..range.end.min(frames.end) - self.offset;
        let span = start * rate.0 - frames.start as f64..end * rate.0 - frames.start as f64;
        let (frames, steady, first) = (held(&frames), held(&steady), usize::from(has_loudness));
        let is_sound = |frame: &usize| levels.get(*frame).is_none_or(|&level| !is_silent(level));
        if steady.is_empty() {
            self.past_the_end += 1;
            return;
        }
        if frames.clone().all(|frame| is_sound(&frame)) {
            let course = |band: &CowArray<f32, Ix2>| {
                Course::of(
                    band.slice(s![frames.clone(), ..]),
                    span.clone(),
                    band.slice(s![steady.clone(), first..]),
                )
            };
            cut.courses = bands.iter().map(course).collect();
        } else {
            let [frames, steady] = [frames, steady].map(|frames| frames.filter(is_sound).collect::<Vec<_>>());
            if steady.is_empty() {
                self.silent += 1;
                return;
            }
            let course = |band: &CowArray<f32, Ix2>| {
                let steady = band.slice(s![.., first..]).select(Axis(0), &steady);
                Course::of(band.select(Axis(0), &frames).view(), 0.0..frames.len() as f64, steady.view())
            };
            cut.courses = bands.iter().map(course).collect();
        }
        self.cuts.push(cut);
    }
}
