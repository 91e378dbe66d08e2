//! The parts of a track that its edit list keeps, one after another.

use std::ops::Range;

use super::{Channels, Decoder, Layout};
use crate::Result;

pub(super) struct Edited<D> {
    track: D,
    /// In the track's frames, in order, with the first from 0.
    kept: Vec<Range<u64>>,
    /// The next frame that the track will give.
    position: u64,
}

impl<D> Edited<D> {
    pub fn new(track: D, kept: Vec<Range<u64>>) -> Self {
        Self { track, kept, position: 0 }
    }

    fn cut(&mut self, channels: Channels) -> Channels {
        let block = self.position..self.position + channels[0].len() as u64;
        self.position = block.end;
        let within = |frame: u64| (frame.clamp(block.start, block.end) - block.start) as usize;
        let parts: Vec<_> = self.kept.iter().map(|part| within(part.start)..within(part.end)).collect();
        if parts.iter().any(|part| part.len() == channels[0].len()) {
            return channels;
        }
        let cut =
            |samples: &Vec<f32>| parts.iter().flat_map(|part| &samples[part.clone()]).copied().collect();
        channels.iter().map(cut).collect()
    }
}

impl<D: Decoder> Decoder for Edited<D> {
    fn layout(&self) -> Layout {
        self.track.layout()
    }

    fn seek(&mut self, frame: u64) -> Result<u64> {
        self.position = self.track.seek(frame.min(self.kept[0].end))?;
        Ok(self.position)
    }

    fn next_block(&mut self, wanted: u64) -> Result<(Vec<Channels>, bool)> {
        let (parts, ended) = self.track.next_block(if self.kept.len() == 1 { wanted } else { u64::MAX })?;
        let parts = parts.into_iter().map(|part| self.cut(part)).collect();
        Ok((parts, ended || self.kept.iter().all(|part| part.end <= self.position)))
    }

    fn warnings(&self) -> Vec<String> {
        self.track.warnings()
    }
}
