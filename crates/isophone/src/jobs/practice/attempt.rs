//! One reading at the practice page. Its fields are stored, so a new one needs a default and none may be renamed.

use isophone_core::assessment::Sentence;
use serde::{Deserialize, Serialize};

/// What was found in one reading. It holds no audio.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attempt {
    /// The learner's own date and time, as in `2027-01-31 14:05:09.250`.
    pub time: String,
    /// The scores, marks and prosody.
    pub sentence: Sentence,
    /// Those of an English sentence whose formants could be measured.
    pub vowels: Vec<MeasuredVowel>,
}

/// One vowel of a reading.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MeasuredVowel {
    /// Its label, with stress only for the weak vowels.
    pub sound: String,
    /// F1 to F4 at its middle in Hz, and 0 for one that is unknown.
    pub formants: [u16; 4],
}
