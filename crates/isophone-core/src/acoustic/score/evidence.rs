//! What an [`AcousticNetwork`] heard where each phone of a transcript should be.
//!
//! The measures are variants of the "goodness of pronunciation" of Witt and Young (2000). Two of them let the
//! boundaries move: how much better would the audio fit if this phone were another one, or were left out?

use std::ops::Range;

use ndarray::{Array2, ArrayView2, s};

use crate::acoustic::align::alignment::Alignment;
use crate::acoustic::align::graph::Graph;
use crate::acoustic::align::search::{IMPOSSIBLE, best_path, prefix_scores};
use crate::acoustic::network::classifier::AcousticNetwork;
use crate::acoustic::network::input::Input;
use crate::acoustic::network::layers::position_of_largest;
use crate::acoustic::phones::{
    Class, OTHER, Phone, SILENCE, STATES_PER_PHONE, Variants, classes_of, phone_of,
};
use crate::simd::{self, largest};

/// The places of a phone's measures. Stored scorers depend on them.
pub const LOG_DURATION: usize = 0;
pub const LOG_POSTERIOR: usize = 1;
pub const POSTERIOR: usize = 2;
pub const LOG_DOUBT: usize = 3;
/// The lead over the best other phone, and over no phone, when the boundaries may move.
pub const SUBSTITUTION: usize = 4;
const DELETION: usize = 5;
/// The lead over the best other phone, and over each frame's best, within the phone's frames.
const LEAD_OVER_RIVAL: usize = 6;
const LEAD_OVER_BEST: usize = 7;
const PEAK_LOG_POSTERIOR: usize = 8;
const MEAN_PATH_SCORE: usize = 9;
const PATH_SCORE: usize = 10;
const DOUBT: usize = 11;
const BEST_LOG_POSTERIOR: usize = 12;
pub const MEASURES: usize = 13;

/// How far into a neighbour a boundary may move.
const CONTEXT_FRAMES: usize = 20;
/// Among forty rivals one often wins narrowly by chance.
const BENEFIT_OF_THE_DOUBT: f32 = 4.0;

#[derive(Clone, Debug)]
pub struct PhoneEvidence {
    pub phone: Phone,
    pub word: usize,
    pub frames: Range<usize>,
    pub measures: [f32; MEASURES],
    /// The mean probability of each phone, and last of silence.
    pub profile: Vec<f32>,
    /// How well each phone would fit in its place, and last how well nothing would.
    pub rivals: Vec<f32>,
    /// Frames since the phone before, and how many of them held speech.
    pub pause_before: usize,
    pub stray_before: f32,
}

/// What a network made of every frame of an utterance.
pub struct Heard {
    log_posteriors: Array2<f32>,
    pub scores: Array2<f32>,
}

impl Heard {
    pub fn new(network: &AcousticNetwork, input: &Input) -> Self {
        let log_posteriors = network.all_log_posteriors(input);
        Self { scores: network.search_scores(log_posteriors.clone()), log_posteriors }
    }

    /// `None` if the words cannot be aligned or have no phones.
    pub fn evidence(&self, words: &[Variants]) -> Option<Vec<PhoneEvidence>> {
        let graph = Graph::new(words);
        let alignment = Alignment::along(&graph, &best_path(&graph, self.scores.view())?);
        let evidence = gather(self.log_posteriors.view(), self.scores.view(), &alignment, words);
        (!evidence.is_empty()).then_some(evidence)
    }
}

/// One entry for each phone of the aligned pronunciations. `scores` are the search's.
pub fn gather(
    log_posteriors: ArrayView2<f32>,
    scores: ArrayView2<f32>,
    alignment: &Alignment,
    words: &[Variants],
) -> Vec<PhoneEvidence> {
    let mut evidence: Vec<PhoneEvidence> = Vec::new();
    for (word, (aligned, variants)) in alignment.words.iter().zip(words).enumerate() {
        for (&phone, frames) in variants[aligned.variant].iter().zip(&aligned.phones) {
            let (probabilities, doubts) = phone_probabilities(log_posteriors.slice(s![frames.clone(), ..]));
            let rivals = Rivals::new(scores, &alignment.classes, frames);
            let own = usize::from(phone);
            let logs = probabilities.mapv(|probability| simd::ln(probability + 1e-4));
            let count = frames.len() as f32;
            let mean_logs = (logs.sum_axis(ndarray::Axis(0)) / count).to_vec();
            let profile = (probabilities.sum_axis(ndarray::Axis(0)) / count).to_vec();
            let mean_best =
                logs.rows().into_iter().map(|row| largest(row.to_slice().expect("contiguous"))).sum::<f32>()
                    / count;
            let path_score =
                frames.clone().map(|frame| scores[[frame, alignment.classes[frame].into()]]).sum::<f32>();
            let compress = |value: f32| (value / 4.0).asinh();
            let mut measures = [0.0; MEASURES];
            measures[LOG_DURATION] = count.ln();
            measures[LOG_POSTERIOR] = mean_logs[own];
            measures[POSTERIOR] = profile[own];
            measures[LOG_DOUBT] = doubts.iter().map(|doubt| (doubt + 1e-3).ln()).sum::<f32>() / count;
            measures[SUBSTITUTION] = compress(rivals.substitutes[own] - best_other(&rivals.substitutes, own));
            measures[DELETION] = compress(rivals.substitutes[own] - rivals.deletion);
            measures[LEAD_OVER_RIVAL] = mean_logs[own] - best_other(&mean_logs, own);
            measures[LEAD_OVER_BEST] = mean_logs[own] - mean_best;
            measures[PEAK_LOG_POSTERIOR] = logs.column(own).fold(f32::MIN, |peak, &value| peak.max(value));
            measures[MEAN_PATH_SCORE] = path_score / count;
            measures[PATH_SCORE] = compress(path_score);
            measures[DOUBT] = doubts.iter().sum::<f32>() / count;
            measures[BEST_LOG_POSTERIOR] = mean_best;
            // A phone that was given time was not left out, however well its neighbours would cover for it.
            let deletion = if frames.len() <= STATES_PER_PHONE + 1 { rivals.deletion } else { IMPOSSIBLE };
            let pause = evidence.last().map_or(frames.start, |before| before.frames.end)..frames.start;
            let stray = pause.clone().filter(|&frame| {
                alignment.classes[frame] == SILENCE && scores[[frame, SILENCE.into()]] < -2.0
            });
            evidence.push(PhoneEvidence {
                phone,
                word,
                frames: frames.clone(),
                measures,
                profile,
                rivals: rivals.substitutes.into_iter().chain([deletion]).collect(),
                pause_before: pause.len(),
                stray_before: stray.count() as f32,
            });
        }
    }
    evidence
}

/// The phone that the networks together take one phone for, which may be itself. `None` if it was not said.
pub fn best_rival<'a>(networks: impl Iterator<Item = &'a PhoneEvidence>) -> Option<Phone> {
    let mut sums = Vec::new();
    for evidence in networks {
        sums.resize(evidence.rivals.len(), 0.0);
        sums.iter_mut().zip(&evidence.rivals).for_each(|(sum, score)| *sum += score);
        sums[usize::from(evidence.phone)] += BENEFIT_OF_THE_DOUBT;
    }
    let best = position_of_largest(&sums);
    (best + 1 < sums.len()).then_some(best as Phone)
}

fn best_other(values: &[f32], own: usize) -> f32 {
    largest(&values[..own]).max(largest(&values[own + 1..])).max(values[own] - 500.0)
}

/// For each frame, the probability of each phone and of silence; and apart from those, of a badly said phone.
fn phone_probabilities(log_posteriors: ArrayView2<f32>) -> (Array2<f32>, Vec<f32>) {
    let mut classes = log_posteriors.as_standard_layout().into_owned();
    simd::vectorised(
        #[inline(always)]
        || {
            for value in classes.as_slice_mut().expect("the layout is standard") {
                *value = simd::exp(value.max(-30.0));
            }
        },
    );
    let doubts = classes.column(OTHER.into()).to_vec();
    let mut values = Vec::new();
    for (frame, doubt) in classes.rows().into_iter().zip(&doubts) {
        let frame = frame.to_slice().expect("the layout is standard");
        let scale = 1.0 / (1.0 - doubt).max(1e-3);
        let (phones, _) = frame[classes_of(0).start..].as_chunks::<STATES_PER_PHONE>();
        values.extend(phones.iter().map(|states| scale * states.iter().sum::<f32>()));
        values.push(scale * frame[usize::from(SILENCE)]);
    }
    let shape = (doubts.len(), values.len() / doubts.len());
    (Array2::from_shape_vec(shape, values).expect("whole rows"), doubts)
}

/// The best score of a phone's neighbourhood with each phone in its place, and with none.
struct Rivals {
    substitutes: Vec<f32>,
    deletion: f32,
}

impl Rivals {
    fn new(scores: ArrayView2<f32>, classes: &[Class], frames: &Range<usize>) -> Self {
        let mut before = neighbour(classes[..frames.start].iter().rev());
        let mut after = neighbour(classes[frames.end..].iter());
        let span = frames.start - before.len()..frames.end + after.len();
        before.dedup();
        after.dedup();
        let entering = prefix_scores(scores, span.clone(), &before);
        let mut leaving = prefix_scores(scores, span.clone().rev(), &after);
        leaving.reverse();
        let deletion =
            entering.iter().zip(&leaving).map(|(left, right)| left + right).fold(IMPOSSIBLE, f32::max);

        let phones = (scores.ncols() - classes_of(0).start) / STATES_PER_PHONE;
        let (mut states, mut substitutes) =
            (vec![[IMPOSSIBLE; STATES_PER_PHONE]; phones], vec![IMPOSSIBLE; phones]);
        let larger = |a: f32, b: f32| if a > b { a } else { b };
        for (index, frame) in span.enumerate() {
            let row = scores.row(frame);
            let (row, _) = row.to_slice().expect("rows are contiguous")[classes_of(0).start..]
                .as_chunks::<STATES_PER_PHONE>();
            for (([first, middle, last], score), best) in states.iter_mut().zip(row).zip(&mut substitutes) {
                *last = larger(*last, *middle) + score[2];
                *middle = larger(*middle, *first) + score[1];
                *first = larger(*first, entering[index]) + score[0];
                *best = larger(*best, *last + leaving[index + 1]);
            }
        }
        Self { substitutes, deletion: deletion.max(-500.0) }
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
    use super::*;
    use crate::acoustic::phones::class_count;

    /// What is heard for each phone of `text` when `said` is spoken clearly.
    fn heard_in(text: &[Phone], said: &[Phone]) -> Vec<Option<Phone>> {
        let truth: Vec<usize> =
            said.iter().flat_map(|&phone| classes_of(phone)).flat_map(|class| [class; 4]).collect();
        let scores = Array2::from_shape_fn((truth.len(), class_count(5)), |(frame, class)| {
            if class == truth[frame] { 0.0 } else { -8.0 }
        });
        let words = [vec![text.to_vec()]];
        let graph = Graph::new(&words);
        let path = best_path(&graph, scores.view()).unwrap();
        let alignment = Alignment::along(&graph, &path);
        gather(scores.view(), scores.view(), &alignment, &words)
            .iter()
            .map(|phone| best_rival([phone].into_iter()))
            .collect()
    }

    #[test]
    fn a_substitution_is_named_and_a_deletion_is_noticed() {
        assert_eq!(heard_in(&[0, 1, 2], &[0, 1, 2]), [Some(0), Some(1), Some(2)]);
        assert_eq!(heard_in(&[0, 1, 2], &[0, 4, 2]), [Some(0), Some(4), Some(2)]);
        assert_eq!(heard_in(&[0, 1, 2], &[0, 2]), [Some(0), None, Some(2)]);
    }
}
