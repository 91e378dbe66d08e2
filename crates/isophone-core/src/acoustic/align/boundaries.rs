//! Second passes, which set each boundary by the recording's own two sounds.
//!
//! A boundary is drawn toward the frame that best splits the spectrum into a sound before and a sound after. The
//! spectra are compressed as hearing does, to the cube root of the amplitude.

use std::ops::Range;
use std::sync::LazyLock;

use ndarray::{Array1, Array2, ArrayView2, Axis, s};

use super::alignment::Alignment;
use super::search::prefix_scores;
use crate::acoustic::network::input::pre_emphasis;
use crate::acoustic::phones::{Class, OTHER, SILENCE, STATES_PER_PHONE, classes_of, phone_of};
use crate::simd;

/// The most frames of a pause that describe it. In sharpening, this holds for phones too.
const SIDE: usize = 20;
/// The furthest that sharpening moves a boundary, in frames.
const REACH: usize = 4;
/// The share of the variance that sharpening by one frame must explain; it grows with the move's square.
const INERTIA: f32 = 0.003;
/// What explaining all of the variance is worth in the network's scores, for each frame.
const ADAPTATION_WEIGHT: f32 = 2.5;
/// Variance that is small beside this share of the energy is chance, and leaves the boundary to the network.
const CHANCE_VARIANCE: f32 = 0.05;

/// A boundary and the sounds on either side of it.
struct Boundary {
    /// From the start of one sound to the end of the next, before either was moved.
    span: Range<usize>,
    /// Where the first sound starts now.
    start: usize,
    frame: usize,
    classes: [Class; 2],
}

impl Alignment {
    /// For labels to train on, by the spectrum alone. A model that learns from transcripts gives each transition to
    /// one of its two phones, by a habit that nothing else corrects.
    pub fn sharpen(&mut self, mel: ArrayView2<f32>) {
        self.move_boundaries(|Boundary { span, start, frame, classes }| {
            if phone_of(classes[0]) == phone_of(classes[1]) {
                return frame;
            }
            let window = span.start.midpoint(frame).max(frame.saturating_sub(SIDE))
                ..(frame + span.end).div_ceil(2).min(frame + SIDE);
            let earliest = (start + STATES_PER_PHONE).max(window.start + 1).max(frame.saturating_sub(REACH));
            let latest = span.end.saturating_sub(STATES_PER_PHONE).min(window.end - 1).min(frame + REACH);
            let explained = explained_variance(mel.slice(s![window.clone(), ..]), 0.0);
            let merit = |moved: usize| {
                explained[moved - window.start] - INERTIA * moved.abs_diff(frame).pow(2) as f32
            };
            best(earliest.min(frame)..latest.max(frame) + 1, merit)
        });
    }

    /// For use, by the spectrum and the network together. `scores` gives the search's scores for a run of frames.
    pub fn adapt(&mut self, mel: ArrayView2<f32>, scores: impl Fn(Range<usize>) -> Array2<f32>) {
        self.move_boundaries(|Boundary { span, start, frame, classes }| {
            let [before, after] = classes.map(|class| if class == SILENCE { SIDE } else { mel.nrows() });
            let window = start.max(frame.saturating_sub(before))..span.end.min(frame + after);
            let (scores, count) = (scores(window.clone()), window.len());
            let [left, mut right] = classes.map(states_of);
            right.reverse();
            let left = prefix_scores(scores.view(), 0..count, &left);
            let right = prefix_scores(scores.view(), (0..count).rev(), &right);
            let explained = explained_variance(mel.slice(s![window.clone(), ..]), CHANCE_VARIANCE);
            let weight = ADAPTATION_WEIGHT * count as f32;
            window.start
                + best(1..count, |split| left[split] + right[count - split] + weight * explained[split])
        });
    }

    /// Goes from left to right. `choose` must leave each sound at least one frame.
    fn move_boundaries(&mut self, choose: impl Fn(Boundary) -> usize) {
        let spans = self.words.iter().flat_map(|word| &word.phones);
        let mut old: Vec<usize> = spans.flat_map(|span| [span.start, span.end]).collect();
        old.insert(0, 0);
        old.push(self.classes.len());
        old.dedup();
        let mut new = old.clone();
        for index in 1..old.len().saturating_sub(1) {
            let (span, frame) = (old[index - 1]..old[index + 1], old[index]);
            let classes = [self.classes[frame - 1], self.classes[frame]];
            new[index] = choose(Boundary { span, start: new[index - 1], frame, classes });
            self.classes[new[index].min(frame)..frame].fill(classes[1]);
            self.classes[frame..new[index].max(frame)].fill(classes[0]);
        }
        let moved = |frame: usize| old.binary_search(&frame).map_or(frame, |index| new[index]);
        for span in self.words.iter_mut().flat_map(|word| &mut word.phones) {
            *span = moved(span.start)..moved(span.end);
        }
    }
}

/// All the states of the sound that a class belongs to.
fn states_of(class: Class) -> Vec<Class> {
    match phone_of(class) {
        Some(phone) => classes_of(phone).map(|class| class as Class).collect(),
        None => vec![class; if class == OTHER { STATES_PER_PHONE } else { 1 }],
    }
}

fn best(candidates: Range<usize>, merit: impl Fn(usize) -> f32) -> usize {
    let merits = candidates.clone().map(|candidate| (merit(candidate), candidate));
    merits.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(candidates.start, |best| best.1)
}

/// The share of the variance that is explained by a split after 0, 1, 2… frames. A share `chance` of the energy
/// is added to the variance.
fn explained_variance(mel: ArrayView2<f32>, chance: f32) -> Vec<f32> {
    static EMPHASIS: LazyLock<Array1<f32>> =
        LazyLock::new(|| pre_emphasis().map(f32::ln).into_iter().collect());
    let mut loudness = &mel - &*EMPHASIS;
    loudness.mapv_inplace(|log_power| simd::exp(log_power / 6.0));
    let count = mel.nrows() as f32;
    let mean = loudness.sum_axis(Axis(0)) / count;
    loudness -= &mean;
    let variance = loudness.fold(1e-9, |sum, value| sum + value * value);
    let variance = variance + chance * (variance + count * mean.dot(&mean));
    loudness.accumulate_axis_inplace(Axis(0), |&earlier, sum| *sum += earlier);
    let explained = |(sum, left): (ndarray::ArrayView1<f32>, usize)| {
        sum.dot(&sum) * count / (left as f32 * (count - left as f32)).max(1.0) / variance
    };
    [0.0].into_iter().chain(loudness.rows().into_iter().zip(1..).map(explained)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::acoustic::align::alignment::AlignedWord;
    use crate::acoustic::network::input::BANDS;

    #[test]
    fn boundaries_move_to_the_changes_in_the_spectrum() {
        let mel = Array2::from_shape_fn((60, BANDS), |(frame, band)| match frame {
            ..12 | 48.. => 2.0,
            12..30 => 15.0 - band as f32 / 4.0,
            _ => 5.0 + band as f32 / 4.0,
        });
        let classes = [vec![0; 15], vec![2; 12], vec![5; 21], vec![0; 12]].concat();
        let words = vec![AlignedWord { word: 0, variant: 0, phones: vec![15..27, 27..48] }];
        let mut alignment = Alignment { words, classes };
        let mut adapted = alignment.clone();
        adapted.adapt(mel.view(), |frames| Array2::zeros((frames.len(), 8)));
        alignment.sharpen(mel.view());
        assert_eq!(adapted, alignment);
        assert_eq!(alignment.words[0].phones, [12..30, 30..48]);
        assert_eq!(alignment.classes, [vec![0; 12], vec![2; 18], vec![5; 18], vec![0; 12]].concat());
    }
}
