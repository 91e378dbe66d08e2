//! What an [`AcousticNetwork`] heard where each phone of a transcript should be.
//!
//! The measures are variants of the "goodness of pronunciation" of Witt and Young (2000). Two of them let the
//! boundaries move: how much better would the audio fit if this phone were another one, or were left out?

use std::ops::Range;

use ndarray::{Array2, ArrayView2, s};

use super::rivals::Rivals;
use crate::acoustic::align::alignment::Alignment;
use crate::acoustic::network::classifier::AcousticNetwork;
use crate::acoustic::network::input::Input;
use crate::acoustic::phones::{OTHER, Phone, SILENCE, STATES_PER_PHONE, Variants, classes_of};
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

#[derive(Clone, Debug)]
pub struct PhoneEvidence {
    pub phone: Phone,
    pub word: usize,
    pub frames: Range<usize>,
    pub measures: [f32; MEASURES],
    /// The mean probability of each phone, and last of silence.
    pub profile: Vec<f32>,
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

    /// One entry for each phone of the aligned words.
    pub fn evidence(&self, alignment: &Alignment, words: &[Variants]) -> Vec<PhoneEvidence> {
        gather(self.log_posteriors.view(), self.scores.view(), alignment, words)
    }
}

/// One entry for each phone of the aligned pronunciations. `scores` are the search's.
fn gather(
    log_posteriors: ArrayView2<f32>,
    scores: ArrayView2<f32>,
    alignment: &Alignment,
    words: &[Variants],
) -> Vec<PhoneEvidence> {
    let mut evidence: Vec<PhoneEvidence> = Vec::new();
    for aligned in &alignment.words {
        let word = aligned.word;
        for (&phone, frames) in words[word][aligned.variant].phones.iter().zip(&aligned.phones) {
            let (probabilities, doubts) = phone_probabilities(log_posteriors.slice(s![frames.clone(), ..]));
            let rivals = Rivals::new(scores, &alignment.classes, phone, frames);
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
            measures[SUBSTITUTION] = compress(-best_other(&rivals.substitutes, own));
            measures[DELETION] = compress(-rivals.omission);
            measures[LEAD_OVER_RIVAL] = mean_logs[own] - best_other(&mean_logs, own);
            measures[LEAD_OVER_BEST] = mean_logs[own] - mean_best;
            measures[PEAK_LOG_POSTERIOR] = logs.column(own).fold(f32::MIN, |peak, &value| peak.max(value));
            measures[MEAN_PATH_SCORE] = path_score / count;
            measures[PATH_SCORE] = compress(path_score);
            measures[DOUBT] = doubts.iter().sum::<f32>() / count;
            measures[BEST_LOG_POSTERIOR] = mean_best;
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
                pause_before: pause.len(),
                stray_before: stray.count() as f32,
            });
        }
    }
    evidence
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
