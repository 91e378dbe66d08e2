//! How much better the audio would fit if one phone of the text were changed, when the boundaries may move.

use std::ops::Range;

use ndarray::{ArrayView2, s};

use crate::acoustic::align::search::{IMPOSSIBLE, prefix_scores};
use crate::acoustic::phones::{Class, Phone, STATES_PER_PHONE, class_count, classes_of, phone_of};

/// How far into a neighbour a boundary may move.
const CONTEXT_FRAMES: usize = 20;
/// The score of a change that there is no room for.
const WORST_CHANGE: f32 = -500.0;

/// Each is a log likelihood ratio against the phone as it is written.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rivals {
    /// With each of the model's phones in its place.
    pub substitutes: Vec<f32>,
    /// With each of them added after it. Empty unless it was asked for.
    pub additions: Vec<f32>,
    /// With nothing in its place.
    pub omission: f32,
}

/// A phone's frames with those of its neighbours.
struct Neighbourhood<'a> {
    scores: ArrayView2<'a, f32>,
    before: Vec<Class>,
    /// For each frame, the best score of the neighbour after if it starts there.
    leaving: Vec<f32>,
}

impl Rivals {
    /// For a `phone` that was aligned with these `frames`, where the whole alignment has these `classes`.
    pub fn new(scores: ArrayView2<f32>, classes: &[Class], phone: Phone, frames: &Range<usize>) -> Self {
        Neighbourhood::new(scores, classes, frames).rivals(phone, false)
    }

    pub fn with_additions(
        scores: ArrayView2<f32>,
        classes: &[Class],
        phone: Phone,
        frames: &Range<usize>,
    ) -> Self {
        Neighbourhood::new(scores, classes, frames).rivals(phone, true)
    }
}

impl<'a> Neighbourhood<'a> {
    fn new(scores: ArrayView2<'a, f32>, classes: &[Class], frames: &Range<usize>) -> Self {
        let mut before = neighbour(classes[..frames.start].iter().rev());
        let mut after = neighbour(classes[frames.end..].iter());
        let scores = scores.slice_move(s![frames.start - before.len()..frames.end + after.len(), ..]);
        before.dedup();
        after.dedup();
        let mut leaving = prefix_scores(scores, (0..scores.nrows()).rev(), &after);
        leaving.reverse();
        Self { scores, before, leaving }
    }

    fn rivals(mut self, phone: Phone, with_additions: bool) -> Rivals {
        let entering = |before: &[Class]| prefix_scores(self.scores, 0..self.scores.nrows(), before);
        let alone = entering(&self.before);
        let omission =
            alone.iter().zip(&self.leaving).map(|(left, right)| left + right).fold(WORST_CHANGE, f32::max);
        let substitutes = self.with_each_phone(&alone);
        let own = substitutes[usize::from(phone)];
        self.before.extend(classes_of(phone).map(|class| class as Class));
        let additions =
            if with_additions { self.with_each_phone(&entering(&self.before)) } else { Vec::new() };
        let relative =
            |scores: Vec<f32>| scores.into_iter().map(|score| (score - own).max(WORST_CHANGE)).collect();
        Rivals {
            substitutes: relative(substitutes),
            additions: relative(additions),
            omission: omission - own,
        }
    }

    /// The best score with each phone between what is `entering` and the neighbour after.
    fn with_each_phone(&self, entering: &[f32]) -> Vec<f32> {
        let phones = (self.scores.ncols() - class_count(0)) / STATES_PER_PHONE;
        let (mut states, mut totals) =
            (vec![[IMPOSSIBLE; STATES_PER_PHONE]; phones], vec![IMPOSSIBLE; phones]);
        let larger = |a: f32, b: f32| if a > b { a } else { b };
        for (index, row) in self.scores.rows().into_iter().enumerate() {
            let (row, _) = row.to_slice().expect("rows are contiguous")[class_count(0)..]
                .as_chunks::<STATES_PER_PHONE>();
            for (([first, middle, last], score), best) in states.iter_mut().zip(row).zip(&mut totals) {
                *last = larger(*last, *middle) + score[2];
                *middle = larger(*middle, *first) + score[1];
                *first = larger(*first, entering[index]) + score[0];
                *best = larger(*best, *last + self.leaving[index + 1]);
            }
        }
        totals
    }
}

/// The classes of the phone or pause next door, from its far end to its near one.
fn neighbour<'a>(outward: impl Iterator<Item = &'a Class>) -> Vec<Class> {
    let mut outward = outward.copied().take(CONTEXT_FRAMES).peekable();
    let phone = outward.peek().copied().map(phone_of);
    let mut classes: Vec<Class> = outward.take_while(|&class| Some(phone_of(class)) == phone).collect();
    classes.reverse();
    classes
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;

    use super::*;
    use crate::acoustic::align::alignment::Alignment;

    /// The rivals of the second phone of `text`, when `said` is spoken clearly.
    fn rivals_in(text: &[Phone], said: &[Phone]) -> Rivals {
        let truth: Vec<usize> =
            said.iter().flat_map(|&phone| classes_of(phone)).flat_map(|class| [class; 4]).collect();
        let scores = Array2::from_shape_fn((truth.len(), class_count(5)), |(frame, class)| {
            if class == truth[frame] { 0.0 } else { -8.0 }
        });
        let rows = |frames: Range<usize>| scores.slice(s![frames, ..]).to_owned();
        let alignment = Alignment::forced(&[vec![text.to_vec().into()]], [0], truth.len(), rows).unwrap();
        Rivals::with_additions(scores.view(), &alignment.classes, text[1], &alignment.words[0].phones[1])
    }

    #[test]
    fn only_the_change_that_was_made_fits_better() {
        let better = |scores: &[f32]| (0..5).filter(|&phone| scores[phone] > 1.0).collect::<Vec<_>>();
        let right = rivals_in(&[0, 1, 2], &[0, 1, 2]);
        assert!(
            better(&right.substitutes).is_empty()
                && better(&right.additions).is_empty()
                && right.omission < 0.0
        );
        assert_eq!(better(&rivals_in(&[0, 1, 2], &[0, 4, 2]).substitutes), [4]);
        assert_eq!(better(&rivals_in(&[0, 1, 2], &[0, 1, 3, 2]).additions), [3]);
        assert!(rivals_in(&[0, 1, 2], &[0, 2]).omission > 1.0);
    }
}
