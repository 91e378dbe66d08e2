//! Aligned speech, altered and cut into the chunks that a network learns from.

use ndarray::{Array2, ArrayView2, Axis};
use rand::RngExt;
use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::conditions::Conditions;
use super::corpus::Utterance;
use crate::acoustic::network::input::{BANDS, Input, STEP_WIDTH, STRIDE, push_steps};
use crate::acoustic::network::layers::{Network, softmax};
use crate::acoustic::phones::{Class, OTHER, SILENCE, phone_of};
use crate::random::{Generator, generator};

/// A batch is made of chunks of about a second, each from another place.
const CHUNK_STEPS: usize = 32;
pub const CHUNK_FRAMES: usize = CHUNK_STEPS * STRIDE;
const LABEL_SMOOTHING: f32 = 0.04;

/// What one frame should be heard as.
#[derive(Clone, Copy)]
pub struct Target {
    pub class: Class,
    /// The share that goes to [`OTHER`] instead, because the phone was said badly.
    doubt: f32,
}

pub fn targets(utterance: &Utterance, classes: &[Class]) -> Vec<Target> {
    let mut ratings = utterance.ratings.iter().flat_map(|ratings| &ratings.phones);
    // Within a phone the classes rise; the next phone, even if it is the same one, starts anew.
    let same_phone = |&a: &Class, &b: &Class| phone_of(a) == phone_of(b) && a <= b;
    let phone = |run: &[Class]| {
        let rating = phone_of(run[0]).and_then(|_| ratings.next()).unwrap_or(&2.0);
        let doubt = ((1.8 - rating) / 1.2).clamp(0.0, 1.0);
        run.iter().map(|&class| Target { class, doubt }).collect::<Vec<_>>()
    };
    classes.chunk_by(same_phone).flat_map(phone).collect()
}

#[derive(Clone)]
pub struct Example<'a> {
    pub utterance: &'a Utterance,
    pub targets: Vec<Target>,
}

/// Altered utterances end to end, and the starts of the chunks that are still to be used.
#[derive(Default)]
pub struct Pool {
    frames: Vec<f32>,
    targets: Vec<Target>,
    pub chunks: Vec<usize>,
}

impl Example<'_> {
    /// The network's input and targets under random conditions.
    fn altered(&self, random: &mut Generator) -> (Vec<f32>, Vec<Target>) {
        let (mut mel, mut targets) = (self.utterance.mel.view(), self.targets.as_slice());
        // Pauses with no speech to set their level by, and words cut out on their own, also occur in use.
        let part = match random.random_range(0..100) {
            0..4 => 0..targets.iter().take_while(|target| target.class == SILENCE).count().saturating_sub(5),
            4..12 => {
                let start = random.random_range(0..targets.len());
                start..targets.len().min(start + random.random_range(35..120))
            }
            _ => 0..0,
        };
        if part.len() > 20 {
            mel.slice_axis_inplace(Axis(0), part.clone().into());
            targets = &targets[part];
        }
        let conditions = Conditions::random(random);
        let input = Input::new(conditions.apply(mel, random).view());
        let targets: Vec<Target> = (0..input.len())
            .map(|frame| targets[conditions.source_frame(frame).min(targets.len() - 1)])
            .collect();
        // The ends repeat, as they do in use. The middle of a long pause teaches little, so most of it is left out.
        let (mut frames, mut kept) = (Vec::new(), Vec::new());
        let mut position = 0;
        for run in targets.chunk_by(|a, b| a.class == b.class) {
            let is_long_pause = run[0].class == SILENCE && run.len() < targets.len();
            for (offset, &target) in run.iter().enumerate() {
                let frame = position + offset;
                let repeats = if frame == 0 || frame + 1 == targets.len() { 6 } else { 1 };
                if !is_long_pause || offset < 20 || offset + 20 >= run.len() {
                    for _ in 0..repeats {
                        frames.extend_from_slice(
                            input.frames.row(frame).to_slice().expect("rows are contiguous"),
                        );
                        kept.push(target);
                    }
                }
            }
            position += run.len();
        }
        (frames, kept)
    }
}

impl Pool {
    /// Takes the next examples from `order`, which is refilled when it runs out.
    pub fn fill(
        examples: &[Example],
        order: &mut Vec<usize>,
        least_frames: usize,
        random: &mut Generator,
    ) -> Self {
        let (mut chosen, mut frames) = (Vec::new(), 0);
        while frames < least_frames {
            if order.is_empty() {
                order.extend(0..examples.len());
                order.shuffle(random);
            }
            let example = &examples[order.pop().expect("just refilled")];
            frames += example.targets.len();
            chosen.push((example, random.random::<u64>()));
        }
        let altered: Vec<_> =
            chosen.par_iter().map(|(example, seed)| example.altered(&mut generator(*seed, 0))).collect();
        let mut pool = Self::default();
        for (frames, targets) in altered {
            pool.frames.extend(frames);
            pool.targets.extend(targets);
        }
        pool.chunks = (0..pool.targets.len()).step_by(CHUNK_FRAMES - 2 * STRIDE).collect();
        pool.chunks.shuffle(random);
        pool
    }

    pub fn gradient(&self, network: &Network, chunks: &[usize], seed: u64) -> Vec<Array2<f32>> {
        let mut random = generator(seed, 0);
        let mut rows = Vec::with_capacity(chunks.len() * CHUNK_STEPS * STEP_WIDTH);
        for &start in chunks {
            let first_value = rows.len();
            push_steps(&mut rows, &self.frames, start as isize, CHUNK_STEPS);
            // Hiding a few bands keeps the network from leaning on any one of them.
            let hidden = random.random_range(0..6);
            let lowest = random.random_range(0..=BANDS - hidden);
            rows[first_value..].chunks_mut(BANDS).for_each(|frame| frame[lowest..lowest + hidden].fill(0.0));
        }
        let rows =
            ArrayView2::from_shape((chunks.len() * CHUNK_STEPS, STEP_WIDTH), &rows).expect("whole steps");
        let classes = network.outputs() / STRIDE;
        network.gradient(rows, |outputs| {
            softmax(outputs, classes);
            let frames = outputs.as_slice_mut().expect("outputs are contiguous").chunks_mut(classes);
            for (index, frame) in frames.enumerate() {
                let offset = index % CHUNK_FRAMES;
                // The first and last steps of a chunk border on some other chunk.
                let is_inside = (STRIDE..CHUNK_FRAMES - STRIDE).contains(&offset);
                match self.targets.get(chunks[index / CHUNK_FRAMES] + offset) {
                    Some(target) if is_inside && target.class != OTHER => {
                        frame
                            .iter_mut()
                            .for_each(|probability| *probability -= LABEL_SMOOTHING / classes as f32);
                        frame[usize::from(target.class)] -= (1.0 - LABEL_SMOOTHING) * (1.0 - target.doubt);
                        frame[usize::from(OTHER)] -= (1.0 - LABEL_SMOOTHING) * target.doubt;
                    }
                    _ => frame.fill(0.0),
                }
            }
        })
    }
}
