//! Pitch and formants through running speech, with no labels to say where the vowels are.

use std::ops::Range;

use super::candidates::Candidates;
use super::periods::Periods;
use super::{formants, pitch};

/// An unvoiced frame has formants if its low frequencies hold this share of a usual voiced frame's power.
/// Creak and breathy onsets do; fricatives and pauses do not.
const SONOROUS_SHARE: f32 = 0.25;

/// The pitch in Hz at each frame of each of one speaker's recordings, or NaN where there is none.
pub fn track_pitch(recordings: &[&Candidates]) -> Vec<Vec<f32>> {
    pitch::track(&recordings.iter().map(|found| &found.periods[..]).collect::<Vec<_>>())
}

/// The same for F1, F2 and F3. The candidates must have their poles.
pub fn track_formants(recordings: &[&Candidates]) -> Vec<Vec<[f32; 3]>> {
    let pitches = track_pitch(recordings);
    let stretches: Vec<(usize, Range<usize>)> = (0..recordings.len())
        .flat_map(|at| {
            sonorous(&recordings[at].periods, &pitches[at]).into_iter().map(move |rows| (at, rows))
        })
        .collect();
    let runs: Vec<_> = stretches.iter().map(|(at, rows)| &recordings[*at].poles[rows.clone()]).collect();
    let mut tracks: Vec<_> = pitches.iter().map(|pitch| vec![[f32::NAN; 3]; pitch.len()]).collect();
    for ((at, rows), run) in stretches.into_iter().zip(formants::track(&runs, pitch::median_of(&pitches))) {
        for (slot, frame) in tracks[at][rows].iter_mut().zip(run) {
            slot.copy_from_slice(&frame.hertz[..3]);
        }
    }
    tracks
}

/// The stretches of frames that are voiced, or that adjoin voicing and are loud.
fn sonorous(periods: &[Periods], pitch: &[f32]) -> Vec<Range<usize>> {
    let is_voiced = |frame: &usize| pitch[*frame].is_finite();
    let frames: Vec<usize> = (0..pitch.len()).collect();
    let voiced_powers =
        frames.iter().filter(|frame| is_voiced(frame)).map(|&frame| periods[frame].power.into());
    let least = SONOROUS_SHARE * crate::statistics::median(voiced_powers) as f32;
    let is_sonorous = |frame: &usize| is_voiced(frame) || periods[*frame].power > least;
    let stretches = frames.split(|frame| !is_sonorous(frame)).filter(|stretch| stretch.iter().any(is_voiced));
    stretches.map(|stretch| stretch[0]..stretch[0] + stretch.len()).collect()
}
