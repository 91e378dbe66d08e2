//! How well each class fits each frame of a recording.

use std::ops::Range;

use ndarray::Array2;
use rayon::prelude::*;

use super::text::Text;
use crate::acoustic::network::classifier::{AcousticNetwork, STRAY_SPEECH, WORST_SCORE, mean_scores};
use crate::acoustic::network::input::{BLOCK, Input, blocks};
use crate::acoustic::phones::{Class, SILENCE, STATES_PER_PHONE};

/// Every frame's scores at a byte each, so that an hour takes 43 MB. A frame's best class has 0.
#[derive(Clone)]
pub struct Scores {
    steps: Vec<u8>,
    classes: usize,
}

impl Scores {
    const STEP: f32 = WORST_SCORE / 240.0;

    /// `block` gives a row of `classes` scores for each of some frames.
    pub fn new(frames: usize, classes: usize, block: impl Fn(Range<usize>) -> Array2<f32> + Sync) -> Self {
        let mut steps = vec![0; frames * classes];
        steps.par_chunks_mut(BLOCK * classes).zip(blocks(frames)).for_each(|(steps, frames)| {
            let block = block(frames);
            for (step, score) in steps.iter_mut().zip(block.as_slice().expect("scores are contiguous")) {
                // Adding 2²³ leaves the nearest integer in the low bits, and vectorises where a cast does not.
                *step = (score * Self::STEP.recip() + 8_388_608.0).to_bits() as u8;
            }
        });
        Self { steps, classes }
    }

    /// What some networks together hear in the frames `within` an input, for the classes of a text.
    pub fn heard(networks: &[AcousticNetwork], input: &Input, within: Range<usize>, text: &Text) -> Self {
        let classes = networks[0].log_priors.len() + STATES_PER_PHONE * text.blends.len();
        Self::new(within.len(), classes, |frames| {
            let frames = within.start + frames.start..within.start + frames.end;
            let each = networks
                .iter()
                .map(|network| network.search_scores(network.log_posteriors(input, frames.clone())));
            text.with_blends(mean_scores(each))
        })
    }

    pub fn frames(&self) -> usize {
        self.steps.len() / self.classes
    }

    pub fn at(&self, frame: usize, class: Class) -> f32 {
        f32::from(self.steps[frame * self.classes + usize::from(class)]) * Self::STEP
    }

    pub fn best_class(&self, frame: usize) -> Class {
        self.rows(frame..frame + 1)
            .iter()
            .position(|&steps| steps == 0)
            .map_or(SILENCE, |class| class as Class)
    }

    /// Whether a frame is certainly not a pause.
    pub fn is_speech(&self, frame: usize) -> bool {
        self.at(frame, SILENCE) < STRAY_SPEECH + 0.01
    }

    pub fn speech_in(&self, frames: Range<usize>) -> usize {
        frames.filter(|&frame| self.is_speech(frame)).count()
    }

    /// The frames that are more like speech than like a pause.
    pub fn sound_in(&self, frames: Range<usize>) -> usize {
        frames.filter(|&frame| self.at(frame, SILENCE) < -1.0).count()
    }

    fn rows(&self, frames: Range<usize>) -> &[u8] {
        &self.steps[frames.start * self.classes..frames.end * self.classes]
    }

    pub fn part(&self, frames: Range<usize>) -> Self {
        Self { steps: self.rows(frames).to_vec(), ..*self }
    }

    pub fn get(&self, frames: Range<usize>) -> Array2<f32> {
        let scores = self.rows(frames.clone()).iter().map(|&steps| f32::from(steps) * Self::STEP).collect();
        Array2::from_shape_vec((frames.len(), self.classes), scores).expect("whole rows")
    }

    pub fn set(&mut self, frame: usize, class: Class, score: f32) {
        self.steps[frame * self.classes + usize::from(class)] = (score / Self::STEP).round() as u8;
    }
}
