//! Cuts a recording's frames into tokens as they stream past, so that a long file is never held whole.

use std::ops::Range;

use isophone_core::features::{Band, FrameRate, Output, filterbanks, is_silent};
use ndarray::{Array2, ArrayView2, Axis, CowArray, concatenate, s};

use super::gather::{Gathered, Row};

pub(super) const USUAL_DIMENSIONS: usize = 12;

/// The cepstra that structures are built on. c0 is left out, since loudness is not the phone's.
pub(super) fn cepstra(band: Band, count: usize) -> Output {
    let bands = filterbanks::phones(band);
    Output::Cepstra { bands, first: 1, count }
}

/// The frames of the middle half of a token, where its neighbours matter least. There is at least one.
pub(super) fn middle_frames(start: f64, end: f64, frame_rate: f64) -> Range<usize> {
    let margin = (end - start) / 4.0;
    // The nudge takes in a frame that is centred exactly on either limit.
    frames_or_nearest(start + margin, end - margin + 1e-5 / frame_rate, frame_rate)
}

pub(super) fn frames_or_nearest(start: f64, end: f64, frame_rate: f64) -> Range<usize> {
    let (within, nearest) =
        (FrameRate(frame_rate).frames_within(start, end), ((start + end) / 2.0 * frame_rate) as usize);
    if within.is_empty() { nearest..nearest.saturating_add(1) } else { within }
}

pub(super) struct Cutter<'a> {
    /// Last first, so that the next token can be popped.
    waiting: Vec<(Row<'a>, Range<usize>)>,
    /// Frames from `offset` that a waiting token may still need: one array a band, and their levels.
    held: Vec<Array2<f32>>,
    held_levels: Vec<f32>,
    offset: usize,
    pub gathered: Gathered,
    pub rows: Vec<Row<'a>>,
    pub silent: usize,
    pub past_the_end: usize,
}

impl<'a> Cutter<'a> {
    pub fn new(mut tokens: Vec<(Row<'a>, Range<usize>)>, gathered: Gathered) -> Self {
        tokens.sort_by_key(|(_, frames)| frames.start);
        tokens.reverse();
        let (held, held_levels, rows) = Default::default();
        Self { waiting: tokens, held, held_levels, offset: 0, gathered, rows, silent: 0, past_the_end: 0 }
    }

    pub fn frames_wanted(&self) -> Vec<Range<usize>> {
        self.waiting.iter().map(|(_, frames)| frames.clone()).collect()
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
        while let Some((row, frames)) = self.waiting.pop_if(|(_, frames)| frames.end <= end) {
            self.cut(row, frames.start - self.offset..frames.end - self.offset, &bands, &levels);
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
        let (levels, length) =
            (std::mem::take(&mut self.held_levels), bands.first().map_or(0, |frames| frames.nrows()));
        while let Some((row, frames)) = self.waiting.pop() {
            match frames.start - self.offset..(frames.end - self.offset).min(length) {
                frames if frames.is_empty() => self.past_the_end += 1,
                frames => self.cut(row, frames, &bands, &levels),
            }
        }
    }

    fn cut(
        &mut self,
        row: Row<'a>,
        frames: Range<usize>,
        bands: &[CowArray<f32, ndarray::Ix2>],
        levels: &[f32],
    ) {
        let is_sound = |frame: &usize| levels.get(*frame).is_none_or(|&level| !is_silent(level));
        if frames.clone().all(|frame| is_sound(&frame)) {
            self.gathered.add(&row, bands.iter().map(|band| band.slice(s![frames.clone(), ..])));
        } else {
            let sound: Vec<usize> = frames.filter(is_sound).collect();
            if sound.is_empty() {
                self.silent += 1;
                return;
            }
            let chosen: Vec<Array2<f32>> = bands.iter().map(|band| band.select(Axis(0), &sound)).collect();
            self.gathered.add(&row, chosen.iter().map(|band| band.view()));
        }
        self.rows.push(row);
    }
}
