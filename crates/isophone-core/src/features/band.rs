//! Which frequencies a recording really holds, whatever its sampling rate.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::Frames;
use crate::simd;

/// About 100–4000 Hz.
pub(super) const VOICE_BINS: Range<usize> = 4..128;
/// About 5700–6700 Hz: above any telephone line, and below most recorders' anti-alias filters.
pub(super) const TREBLE_BINS: Range<usize> = 182..214;

/// The frequencies in which speech is analysed. Narrower bands sort first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Band {
    Telephone,
    Wide,
}

impl Band {
    pub const ALL: [Self; 2] = [Self::Telephone, Self::Wide];

    pub fn name(self) -> &'static str {
        match self {
            Self::Telephone => "telephone",
            Self::Wide => "wide",
        }
    }
}

impl std::fmt::Display for Band {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(self.name())
    }
}

impl std::str::FromStr for Band {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let found = Self::ALL.into_iter().find(|band| band.name() == name);
        found.ok_or_else(|| "the bands are 'wide' and 'telephone'".to_owned())
    }
}

/// Running sums from which a band is measured, over one recording or many.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct BandEvidence {
    voice_power: f64,
    treble_power: f64,
    frames: usize,
}

impl BandEvidence {
    pub fn of(frames: &Frames) -> Self {
        let mut evidence = Self::default();
        evidence.add(frames);
        evidence
    }

    /// The widest band that every one of a speaker's recordings has.
    pub fn shared_band(recordings: &[Self]) -> Band {
        let mut all = Self::default();
        recordings.iter().for_each(|recording| all.merge(recording));
        // A word or a dull sentence can lack treble by chance, so one alone needs stronger evidence than many.
        let dull = recordings.iter().filter(|recording| recording.treble_is_below(-42.0));
        let some_are_narrow = 5 * dull.map(|recording| recording.frames).sum::<usize>() > all.frames
            || recordings.iter().any(|recording| recording.frames > 200 && recording.treble_is_below(-46.5));
        if some_are_narrow { Band::Telephone } else { all.band() }
    }

    pub fn add(&mut self, frames: &Frames) {
        self.voice_power += total_power(&frames.levels);
        self.treble_power += total_power(&frames.treble);
        self.frames += frames.len();
    }

    pub fn merge(&mut self, other: &Self) {
        self.voice_power += other.voice_power;
        self.treble_power += other.treble_power;
        self.frames += other.frames;
    }

    /// The band of a speaker's recordings taken together.
    pub fn band(&self) -> Band {
        // The window's leakage puts telephone speech near −48 dB. The dullest wide-band voices reach −31.
        if self.treble_is_below(-38.0) { Band::Telephone } else { Band::Wide }
    }

    fn treble_is_below(&self, decibels: f64) -> bool {
        self.treble_power < 10f64.powf(decibels / 10.0) * self.voice_power
    }
}

fn total_power(decibels: &[f32]) -> f64 {
    let mut powers = decibels.to_vec();
    simd::vectorised(
        #[inline(always)]
        || {
            for value in &mut powers {
                *value = simd::exp(*value * std::f32::consts::LN_10 / 10.0) - 1.0;
            }
        },
    );
    powers.into_iter().map(f64::from).sum()
}
