//! Samples that are already in memory, behind the same interface as a file.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Channels, Decoder, Layout};
use crate::Result;

/// One channel, with full scale at ±1. Copies share the values.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Samples {
    pub values: Arc<[f32]>,
    /// In Hz.
    pub rate: u32,
}

pub(super) struct MemoryDecoder {
    values: Arc<[f32]>,
    layout: Layout,
    position: usize,
}

impl MemoryDecoder {
    pub fn new(Samples { values, rate }: Samples) -> Result<Self> {
        let layout = Layout { rate, stated_rate: rate, channels: 1, integers: false }.checked()?;
        layout.check_length(values.len() as u64)?;
        Ok(Self { values, layout, position: 0 })
    }
}

impl Decoder for MemoryDecoder {
    fn layout(&self) -> Layout {
        self.layout
    }

    fn seek(&mut self, frame: u64) -> Result<u64> {
        self.position = frame.min(self.values.len() as u64) as usize;
        Ok(self.position as u64)
    }

    fn next_block(&mut self, wanted: u64) -> Result<(Vec<Channels>, bool)> {
        let rest = &self.values[self.position..];
        let count = wanted.min(rest.len().min(self.layout.block_frames()) as u64) as usize;
        self.position += count;
        Ok((vec![vec![rest[..count].to_vec()]], count == rest.len()))
    }

    fn warnings(&self) -> Vec<String> {
        Vec::new()
    }
}
