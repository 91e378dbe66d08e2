//! The mel bands that each kind of analysis takes. Stored models and published figures depend on these numbers.

use super::{Band, MelBands};

/// Plain mel spectrograms and MFCCs.
pub fn spectrogram(count: usize, band: Band) -> MelBands {
    match band {
        Band::Wide => MelBands::new(count, 60.0, 7800.0),
        Band::Telephone => MelBands::new(count, 300.0, 3400.0),
    }
}

/// The input of an intrinsic basis.
pub fn intrinsic(band: Band) -> MelBands {
    match band {
        Band::Wide => spectrogram(40, band),
        Band::Telephone => MelBands::new(28, 125.0, 3700.0),
    }
}

/// The cepstra of a speaker's phones.
pub fn phones(band: Band) -> MelBands {
    match band {
        Band::Wide => MelBands::new(24, 60.0, 7600.0),
        Band::Telephone => spectrogram(20, band),
    }
}

/// The structure within one utterance. Above the formants, voices differ more than words.
pub fn utterance(band: Band) -> MelBands {
    MelBands::new(24, 125.0, if band == Band::Wide { 4500.0 } else { 3700.0 })
}

/// The input of the acoustic network, in either band.
pub const ACOUSTIC: MelBands = MelBands::new(40, 60.0, 7600.0);
