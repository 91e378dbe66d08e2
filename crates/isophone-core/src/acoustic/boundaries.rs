//! A second pass that sets each boundary by the recording's own two sounds.
//!
//! A model that was trained from transcripts alone gives each transition to one of its two phones, by a habit that
//! nothing corrects. Here a boundary moves a few frames, to where the spectrum is best split into a sound before and
//! a sound after. The spectra are compressed as hearing does, to the cube root of the amplitude.

use std::ops::Range;

use ndarray::{ArrayView2, Axis, s};

use super::alignment::Alignment;
use super::graph::{STATES_PER_PHONE, phone_of};
use super::input::{BANDS, pre_emphasis};
use crate::simd;

/// The furthest that a boundary moves, in frames.
const REACH: usize = 4;
/// Each side is described by its nearer half, up to this many frames.
const SIDE: usize = 20;
/// The share of the variance that a move of one frame must explain; it grows with the move's square.
const INERTIA: f32 = 0.003;

impl Alignment {
    /// `mel` holds the frames that were aligned.
    pub fn sharpen(&mut self, mel: ArrayView2<f32>) {
        let spans = self.words.iter().flat_map(|word| &word.phones);
        let mut old: Vec<usize> = spans.flat_map(|span| [span.start, span.end]).collect();
        old.insert(0, 0);
        old.push(mel.nrows());
        old.dedup();
        let (mut new, emphasis) = (old.clone(), pre_emphasis().map(f32::ln));
        for index in 1..old.len().saturating_sub(1) {
            let [start, boundary, end] = [old[index - 1], old[index], old[index + 1]];
            let (before, after) = (self.classes[boundary - 1], self.classes[boundary]);
            if phone_of(before) == phone_of(after) {
                continue;
            }
            let window = start.midpoint(boundary).max(boundary.saturating_sub(SIDE))
                ..(boundary + end).div_ceil(2).min(boundary + SIDE);
            let earliest =
                (new[index - 1] + STATES_PER_PHONE).max(window.start + 1).max(boundary.saturating_sub(REACH));
            let latest = end.saturating_sub(STATES_PER_PHONE).min(window.end - 1).min(boundary + REACH);
            let moved = best_split(
                mel,
                &emphasis,
                window,
                earliest.min(boundary)..latest.max(boundary) + 1,
                boundary,
            );
            self.classes[moved.min(boundary)..boundary].fill(after);
            self.classes[boundary..moved.max(boundary)].fill(before);
            new[index] = moved;
        }
        let moved = |frame: usize| old.binary_search(&frame).map_or(frame, |index| new[index]);
        for span in self.words.iter_mut().flat_map(|word| &mut word.phones) {
            *span = moved(span.start)..moved(span.end);
        }
    }
}

/// The candidate that leaves the least variance within the two parts of `window`.
fn best_split(
    mel: ArrayView2<f32>,
    emphasis: &[f32; BANDS],
    window: Range<usize>,
    candidates: Range<usize>,
    current: usize,
) -> usize {
    let mut loudness = &mel.slice(s![window.clone(), ..]) - &ndarray::aview1(emphasis);
    loudness.mapv_inplace(|log_power| simd::exp(log_power / 6.0));
    let count = window.len() as f32;
    loudness -= &(loudness.sum_axis(Axis(0)) / count);
    let variance = loudness.fold(1e-9, |sum, value| sum + value * value);
    loudness.accumulate_axis_inplace(Axis(0), |&earlier, sum| *sum += earlier);
    let merit = |frame: usize| {
        let (sum, left) =
            (loudness.row(frame.max(window.start + 1) - window.start - 1), (frame - window.start) as f32);
        let explained = sum.dot(&sum) * count / (left * (count - left)).max(1.0) / variance;
        explained - INERTIA * frame.abs_diff(current).pow(2) as f32
    };
    candidates
        .map(|frame| (merit(frame), frame))
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map_or(current, |best| best.1)
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;

    use super::*;
    use crate::acoustic::{AlignedWord, Fit};

    #[test]
    fn boundaries_move_to_the_changes_in_the_spectrum() {
        let mel = Array2::from_shape_fn((60, BANDS), |(frame, band)| match frame {
            ..12 | 48.. => 2.0,
            12..30 => 15.0 - band as f32 / 4.0,
            _ => 5.0 + band as f32 / 4.0,
        });
        let classes = [vec![0; 15], vec![2; 12], vec![5; 21], vec![0; 12]].concat();
        let words = vec![AlignedWord { variant: 0, phones: vec![15..27, 27..48] }];
        let mut alignment = Alignment { words, classes, fit: Fit::default() };
        alignment.sharpen(mel.view());
        assert_eq!(alignment.words[0].phones, [12..30, 30..48]);
        assert_eq!(alignment.classes, [vec![0; 12], vec![2; 18], vec![5; 18], vec![0; 12]].concat());
    }
}
