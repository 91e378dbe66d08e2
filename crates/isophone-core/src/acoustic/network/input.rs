//! Log-mel frames as the network wants them: without the recording's loudness and colour.
//!
//! Only the recording itself is used, so a lone sentence is treated like one of many.

use std::ops::Range;
use std::sync::LazyLock;

use ndarray::{Array1, Array2, ArrayView2, ArrayViewMut2, Axis, Zip, s};
use rayon::prelude::*;

use crate::features::{MelBands, PRE_EMPHASIS, RATE, filterbanks};

/// The front end of every acoustic model. Telephone audio simply leaves the top bands empty.
pub const MEL: MelBands = filterbanks::ACOUSTIC;
pub const BANDS: usize = MEL.count;
/// The network takes one step for this many frames, and labels them all at once.
pub const STRIDE: usize = 3;
/// Frames that a step sees on either side of its own.
const MARGIN: usize = 2;
pub const STEP_WIDTH: usize = (STRIDE + 2 * MARGIN) * BANDS;

/// Frames that go through the network at once.
pub const BLOCK: usize = 512 * STRIDE;

/// One decibel in the units of log power.
pub const DECIBEL: f32 = std::f32::consts::LN_10 / 10.0;
/// About 300–3400 Hz, which every recording has.
const COMMON_BANDS: Range<usize> = 5..28;
/// Longer recordings are normalised a second at a time, from this many frames around it.
const WINDOW: usize = 1500;
const SECOND: usize = 100;
/// The mean spectrum of a single word is mostly its vowel, so it is trusted only as frames add up.
const PRIOR_FRAMES: f32 = 30.0;

const SHORTEST_WORD_FRAMES: usize = 3;
const TIGHT_WORD_FRAMES: usize = 40;

pub struct Input {
    pub frames: Array2<f32>,
    /// How far the loud frames stand above the quiet ones, in dB.
    pub contrast: f32,
}

/// The centre of each band, in hertz.
pub static CENTRES: LazyLock<Vec<f64>> = LazyLock::new(|| MEL.edges()[1..=BANDS].to_vec());

/// The front end's gain in power at each band.
pub fn pre_emphasis() -> [f32; BANDS] {
    // The squared magnitude of the filter 1 − a z⁻¹.
    let cosine = |band: usize| (std::f64::consts::TAU * CENTRES[band] / RATE as f64).cos() as f32;
    std::array::from_fn(|band| 1.0 + PRE_EMPHASIS * PRE_EMPHASIS - 2.0 * PRE_EMPHASIS * cosine(band))
}

pub fn levels(mel: ArrayView2<f32>) -> Vec<f32> {
    mel.slice(s![.., COMMON_BANDS]).rows().into_iter().map(|row| row.sum() / row.len() as f32).collect()
}

/// The levels of the quiet frames and of the loud ones. A click is too short to count.
fn quiet_and_loud(levels: &[f32]) -> (f32, f32) {
    if levels.is_empty() {
        return (0.0, 0.0);
    }
    let (mut levels, count) = (levels.to_vec(), levels.len());
    let from_top = (count / 10).min(12).max(count / 50);
    let mut ranked = |rank: usize| *levels.select_nth_unstable_by(rank, f32::total_cmp).1;
    (ranked(count / 20), ranked(count - 1 - from_top))
}

/// The level above which a frame is probably speech.
pub fn speech_threshold(levels: &[f32]) -> f32 {
    threshold_between(quiet_and_loud(levels))
}

fn threshold_between((quiet, loud): (f32, f32)) -> f32 {
    (0.5 * (quiet + loud)).max(loud - 18.0 * DECIBEL)
}

/// The mean of the frames at or above `threshold`, and their count.
fn mean_above(mel: ArrayView2<f32>, levels: &[f32], threshold: f32) -> (Array1<f32>, f32) {
    let (mut sum, mut count) = (Array1::zeros(BANDS), 0.0f32);
    for (frame, _) in mel.rows().into_iter().zip(levels).filter(|(_, level)| **level >= threshold) {
        sum += &frame;
        count += 1.0;
    }
    (sum / count.max(1.0), count)
}

fn common_level(spectrum: &Array1<f32>) -> f32 {
    spectrum.slice(s![COMMON_BANDS]).sum() / COMMON_BANDS.len() as f32
}

fn subtract(output: ArrayViewMut2<f32>, mel: ArrayView2<f32>, mean: &Array1<f32>, count: f32) {
    let level = common_level(mean);
    let floor = level - 35.0 * DECIBEL;
    let trust = count / (count + PRIOR_FRAMES);
    let centre = mean.mapv(|band| level + trust * (band.max(floor) - level));
    Zip::from(output)
        .and(mel)
        .and_broadcast(&centre)
        .for_each(|output, value, centre| *output = (value.max(floor) - centre) / 3.0 + 0.3);
}

impl Input {
    /// `mel` has one row a frame of [`MEL`].
    pub fn new(mel: ArrayView2<f32>) -> Self {
        let levels = levels(mel);
        let (quiet, loud) = quiet_and_loud(&levels);
        let threshold = threshold_between((quiet, loud));
        let (overall, count) = mean_above(mel, &levels, threshold);
        let mean_around = |middle: usize| {
            let first = middle.saturating_sub(WINDOW / 2).min(levels.len() - WINDOW);
            let (around, nearby) = (mel.slice(s![first..first + WINDOW, ..]), &levels[first..first + WINDOW]);
            // Within a long pause, the background must not be turned up until it passes for speech.
            let (quiet_here, loud_here) = quiet_and_loud(nearby);
            let is_pause = loud_here - quiet_here < 12.0 * DECIBEL || loud_here < loud - 30.0 * DECIBEL;
            let threshold = if is_pause { threshold } else { threshold_between((quiet_here, loud_here)) };
            let (local, local_count) = mean_above(around, nearby, threshold);
            (local * local_count + &overall * PRIOR_FRAMES) / (local_count + PRIOR_FRAMES)
        };
        let mut frames = Array2::zeros(mel.dim());
        if levels.len() <= 2 * WINDOW {
            subtract(frames.view_mut(), mel, &overall, count);
        } else {
            let seconds = frames.axis_chunks_iter_mut(Axis(0), SECOND).into_par_iter();
            seconds.zip(mel.axis_chunks_iter(Axis(0), SECOND)).enumerate().for_each(
                |(index, (output, mel))| {
                    subtract(output, mel, &mean_around(index * SECOND + SECOND / 2), count);
                },
            );
        }
        Self { frames, contrast: (loud - quiet) / DECIBEL }
    }

    /// Whether the sound varies too little to be speech, as with silence, hiss, a hum or a tone.
    pub fn is_steady(&self) -> bool {
        // A word that was cut out tightly has no pause to stand out from.
        self.contrast < 4.0 && !(SHORTEST_WORD_FRAMES..TIGHT_WORD_FRAMES).contains(&self.len())
    }

    pub fn len(&self) -> usize {
        self.frames.nrows()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

pub fn blocks(frames: usize) -> Vec<Range<usize>> {
    (0..frames).step_by(BLOCK).map(|start| start..frames.min(start + BLOCK)).collect()
}

/// Appends `steps` rows of network input, the first of which labels frame `first`. The end frames repeat.
pub fn push_steps(rows: &mut Vec<f32>, frames: &[f32], first: isize, steps: usize) {
    let last = (frames.len() / BANDS) as isize - 1;
    for step in 0..steps {
        for offset in 0..STRIDE + 2 * MARGIN {
            let frame = (first + (step * STRIDE + offset) as isize - MARGIN as isize).clamp(0, last);
            rows.extend_from_slice(&frames[frame as usize * BANDS..][..BANDS]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::{generator, normal_matrix};

    /// Half a second of sound, then half a second of pause, and so on.
    fn bursts(frames: usize) -> Array2<f32> {
        let noise = normal_matrix(frames, BANDS, &mut generator(1, 0));
        Array2::from_shape_fn(noise.dim(), |at| noise[at] as f32 + if at.0 % 100 < 50 { 14.0 } else { 7.0 })
    }

    #[test]
    fn loudness_makes_no_difference() {
        for frames in [80, 5000] {
            let mel = bursts(frames);
            let difference = Input::new(mel.view()).frames - Input::new((mel + 4.0).view()).frames;
            assert!(difference.iter().all(|value| value.abs() < 1e-3));
        }
    }

    #[test]
    fn a_long_pause_stays_quiet() {
        let mut mel = bursts(9000);
        mel.slice_mut(s![2000..7000, ..]).fill(7.0);
        let frames = Input::new(mel.view()).frames;
        assert!((frames.row(4500).sum() - frames.row(75).sum()).abs() < 0.3 * BANDS as f32);
    }
}
