//! The one interface to a source of frames: samples in; frames out, with their rate and what made them.

use std::sync::Arc;

use isophone_core::features::FrameRate;
use isophone_io::table::Table;
use ndarray::Array2;
use serde::{Deserialize, Serialize};

use super::decode::Signal;
use crate::Result;

/// One recording's frames.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Features {
    /// Frames × dimensions.
    pub frames: Array2<f32>,
    /// Says where each frame lies in time.
    pub rate: FrameRate,
    /// What made them.
    pub origin: Arc<Origin>,
}

/// What made some [`Features`]. Only frames of one origin can be compared.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Origin {
    /// In words, such as "the built-in wide basis".
    pub name: String,
    /// The name of each dimension.
    pub columns: Vec<String>,
}

impl Origin {
    /// With columns such as `c0`, `c1`, `c2`.
    pub(crate) fn numbered(
        name: impl Into<String>,
        prefix: &str,
        numbers: std::ops::Range<usize>,
    ) -> Arc<Self> {
        Arc::new(Self {
            name: name.into(),
            columns: numbers.map(|number| format!("{prefix}{number}")).collect(),
        })
    }
}

impl Features {
    /// A row for each frame: the `time` of its centre in seconds, then its values.
    pub fn table(&self) -> Table {
        let times =
            Table::new().number("time", (0..self.frames.nrows()).map(|frame| self.rate.centre(frame)));
        (self.frames.columns().into_iter().zip(&self.origin.columns))
            .fold(times, |table, (values, name)| table.number(name, values.iter().map(|&value| value.into())))
    }
}

/// Turns samples into frames. It is configured once, and used for any number of speakers.
pub(crate) trait FrameSource: Send + Sync {
    /// Whether a recording's frames depend on its speaker's other recordings, which must then come in one call.
    fn adapts_to_speaker(&self) -> bool;

    /// The features of each of one speaker's signals. `None` means that it could not be read, and its run has the reason.
    fn features(&self, signals: &[Signal]) -> Result<Vec<Option<Features>>>;
}
