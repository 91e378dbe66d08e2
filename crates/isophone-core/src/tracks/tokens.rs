//! The pitch and formants of labelled vowels, at the same points of each.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::candidates::{CandidateStream, Candidates};
use super::formants::{self, Formants};
use super::pitch;
use crate::features::FrameRate;
use crate::statistics::median;

/// A vowel is measured at 10, 20, … 90% of its length.
pub const POINTS: usize = 9;
/// The points at 40, 50 and 60%, whose median stands for the vowel.
const MIDDLE: Range<usize> = 3..6;
/// Neighbouring frames that differ by more than this ratio are two readings, and have nothing between them.
const SMOOTH_RATIO: f32 = 1.2;

/// How far through a vowel a point lies, in per cent.
pub const fn percent(point: usize) -> usize {
    100 * (point + 1) / (POINTS + 1)
}

/// One vowel's measurements in Hz, with NaN where there is none.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct VowelTrack {
    pub pitch: [f32; POINTS],
    /// F1, F2 and F3 at each point.
    pub formants: [[f32; 3]; POINTS],
    /// F4 at the middle. It is too unsure to report, but helps to find the tract's length.
    pub fourth: f32,
    /// From 0 to 1: how far the analyses agree on F1 and F2 at the middle.
    pub agreement: f32,
}

impl VowelTrack {
    /// The median pitch of the middle points or, if none of those is voiced, of all.
    pub fn central_pitch(&self) -> f64 {
        let middle = middle_of(&self.pitch);
        if middle.is_nan() { median(self.pitch.map(f64::from)) } else { middle }
    }

    /// The median F1, F2 and F3 of the middle points.
    pub fn central_formants(&self) -> [f64; 3] {
        std::array::from_fn(|number| middle_of(&self.formants.map(|point| point[number])))
    }
}

fn middle_of(values: &[f32; POINTS]) -> f64 {
    match values[MIDDLE] {
        [a, b, c] if (a + b + c).is_finite() => b.clamp(a.min(c), a.max(c)).into(),
        _ => median(values[MIDDLE].iter().map(|&value| value.into())),
    }
}

/// The frames that lie about the points of a vowel from `start` to `end` seconds.
fn frames_about((start, end): (f64, f64)) -> Range<usize> {
    let frame = |point: usize| position((start, end), point) as usize;
    frame(0)..frame(POINTS - 1).saturating_add(2)
}

/// A point's place among the frames' centres.
fn position((start, end): (f64, f64), point: usize) -> f64 {
    let seconds = start + (end - start) * percent(point) as f64 / 100.0;
    (seconds / FrameRate::USUAL.seconds(1) - 0.5).max(0.0)
}

impl CandidateStream {
    /// Measures what [`track_vowels`] needs for vowels with these starts and ends, in seconds.
    pub fn for_vowels(spans: impl IntoIterator<Item = (f64, f64)>) -> Self {
        Self::new(spans.into_iter().map(frames_about).collect()).with_poles()
    }
}

/// Tracks one speaker's vowels, each given by its recording's candidates and its start and end in seconds.
/// A vowel with no measured frame has no track.
pub fn track_vowels(vowels: &[(&Candidates, (f64, f64))]) -> Vec<Option<VowelTrack>> {
    let rows = vowels.iter().map(|&(found, span)| (found, found.rows_of(frames_about(span))));
    let (periods, poles): (Vec<_>, Vec<_>) =
        rows.clone().map(|(found, rows)| (&found.periods[rows.clone()], &found.poles[rows])).unzip();
    let pitches = pitch::track(&periods);
    let formants = formants::track(&poles, pitch::median_of(&pitches));
    let tracks = vowels.iter().zip(rows).zip(pitches.iter().zip(&formants));
    tracks
        .map(|((&(_, span), (found, rows)), (pitch, formants))| {
            let first = *found.frames[rows].first()? as f64;
            Some(at_points(std::array::from_fn(|point| position(span, point) - first), pitch, formants))
        })
        .collect()
}

fn at_points(positions: [f64; POINTS], pitch: &[f32], formants: &[Formants]) -> VowelTrack {
    let sample = |value: &dyn Fn(usize) -> f32| {
        positions.map(|position| {
            let frame = |after: usize| (position as usize + after).min(pitch.len() - 1);
            between(value(frame(0)), value(frame(1)), position.max(0.0).fract() as f32)
        })
    };
    let [first, second, third, fourth] =
        [0, 1, 2, 3].map(|number| sample(&|frame| formants[frame].hertz[number]));
    VowelTrack {
        pitch: sample(&|frame| pitch[frame]),
        formants: std::array::from_fn(|point| [first[point], second[point], third[point]]),
        fourth: middle_of(&fourth) as f32,
        agreement: middle_of(&sample(&|frame| formants[frame].agreement)) as f32,
    }
}

fn between(before: f32, after: f32, share: f32) -> f32 {
    match before < SMOOTH_RATIO * after && after < SMOOTH_RATIO * before {
        true => before + share * (after - before),
        false if share < 0.5 => before,
        false => after,
    }
}
