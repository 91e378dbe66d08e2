//! The choices that change how the figures of an analysis look.

use isophone_core::vowels::Scale;
use serde::{Deserialize, Serialize};

use crate::figure::Room;

/// How the figures that are saved look.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Look {
    /// Their width in print.
    pub millimetres: Option<f64>,
    /// By default, Hz for one speaker and Lobanov's scale for several.
    pub scale: Option<Scale>,
    /// Whether vowel charts have IPA symbols in place of the labels.
    pub in_ipa: bool,
}

impl Look {
    pub(super) fn room<'a>(&self, description: &'a str) -> Room<'a> {
        Room::new(description, self.millimetres)
    }
}
