//! Training an [`AcousticNetwork`] on transcribed speech.

use std::collections::BTreeSet;

use ndarray::Array1;
use rand::RngExt;
use rayon::prelude::*;

use super::batches::{CHUNK_FRAMES, Example, Pool, targets};
use super::corpus::{Progress, TrainingError, Utterance};
use crate::acoustic::align::alignment::Alignment;
use crate::acoustic::align::scores::Scores;
use crate::acoustic::align::text::Text;
use crate::acoustic::network::classifier::AcousticNetwork;
use crate::acoustic::network::input::{Input, STEP_WIDTH, STRIDE};
use crate::acoustic::network::layers::Network;
use crate::acoustic::network::optimiser::{Optimiser, SHARDS};
use crate::acoustic::phones::{Class, SILENCE};
use crate::random::Generator;

/// The width and the number of middle layers, and those for a corpus of at least `LARGE_CORPUS_FRAMES`.
const SHAPE: (usize, usize) = (192, 4);
const LARGE_SHAPE: (usize, usize) = (256, 5);
/// Three hours.
const LARGE_CORPUS_FRAMES: usize = 1_080_000;
const MOST_CHUNKS_PER_SHARD: usize = 16;
/// An epoch is at most this long, 14 hours, however large the corpus.
const MOST_EPOCH_FRAMES: usize = 5_000_000;
/// Frames that are altered and shuffled together.
const POOL_FRAMES: usize = 400_000;
const PEAK_RATE: f32 = 0.04;
/// For a network that is already trained, and should not forget it.
const TUNING_RATE: f32 = 0.004;
const WEIGHT_DECAY: f32 = 0.05;

/// An utterance with a class for each frame.
pub type Labelled<'a> = (&'a Utterance, &'a [Class]);

/// A network part of the way through its training. A copy can go on with other speech.
#[derive(Clone)]
pub struct Trainer<'a> {
    optimiser: Optimiser,
    examples: Vec<Example<'a>>,
    epoch_frames: usize,
    chunks_per_shard: usize,
}

/// The frames that training uses: the speech, and the edges of the pauses.
pub fn useful_frames(corpus: &[Labelled]) -> usize {
    corpus.iter().flat_map(|(_, labels)| *labels).filter(|&&class| class != SILENCE).count() * 5 / 4
}

impl<'a> Trainer<'a> {
    /// Plans `epochs` passes over this many frames, from `start` or from random weights.
    pub fn new(
        start: Option<Network>,
        frames: usize,
        classes: usize,
        epochs: f32,
        random: &mut Generator,
    ) -> Self {
        let epoch_frames = frames.min(MOST_EPOCH_FRAMES);
        // A small corpus gets small batches, so that it still gets enough steps.
        let chunks_per_shard = (epoch_frames / (100 * SHARDS * CHUNK_FRAMES)).clamp(2, MOST_CHUNKS_PER_SHARD);
        let batches = epoch_frames / (SHARDS * chunks_per_shard * CHUNK_FRAMES);
        let (fewest_batches, rate) = if start.is_some() { (4, TUNING_RATE) } else { (40, PEAK_RATE) };
        let steps = (epochs * batches.max(fewest_batches) as f32).ceil() as usize;
        let (width, depth) = if frames < LARGE_CORPUS_FRAMES { SHAPE } else { LARGE_SHAPE };
        let network =
            start.unwrap_or_else(|| Network::random(STEP_WIDTH, width, depth, STRIDE * classes, random));
        let optimiser = Optimiser::new(network, steps, rate, WEIGHT_DECAY);
        Self { optimiser, examples: Vec::new(), epoch_frames, chunks_per_shard }
    }

    pub fn add(&mut self, corpus: &[Labelled<'a>]) {
        let example =
            |&(utterance, labels): &Labelled<'a>| Example { utterance, targets: targets(utterance, labels) };
        self.examples.extend(corpus.iter().map(example));
    }

    /// The steps from here until this share of the training is done.
    pub fn steps_until(&self, share: f32) -> usize {
        ((self.optimiser.steps() as f32 * share) as usize).saturating_sub(self.optimiser.steps_taken())
    }

    /// Trains until this share of the steps is done. There is at least one example.
    pub fn train_until(
        &mut self,
        share: f32,
        random: &mut Generator,
        progress: &dyn Progress,
    ) -> Result<(), TrainingError> {
        let (chunks_per_shard, batch) = (self.chunks_per_shard, SHARDS * self.chunks_per_shard);
        let (mut pool, mut order) = (Pool::default(), Vec::new());
        for _ in 0..self.steps_until(share) {
            let mut wanted = self.epoch_frames.clamp(4 * batch * CHUNK_FRAMES, POOL_FRAMES);
            while pool.chunks.len() < batch {
                pool = Pool::fill(&self.examples, &mut order, wanted, random);
                wanted *= 2;
            }
            let chunks = pool.chunks.split_off(pool.chunks.len() - batch);
            let seed = random.random::<u64>();
            self.optimiser.step(|network, shard| {
                pool.gradient(
                    network,
                    &chunks[shard * chunks_per_shard..][..chunks_per_shard],
                    seed ^ shard as u64,
                )
            });
            progress.step()?;
        }
        Ok(())
    }

    /// Relabels these speakers' utterances with the network so far, and leaves out those whose transcript is of
    /// other words.
    pub fn realign(&mut self, speakers: &BTreeSet<usize>) {
        let networks = [self.network()];
        let realign = |example: &Example<'a>| {
            let utterance = example.utterance;
            if !speakers.contains(&utterance.speaker) {
                return Some(example.clone());
            }
            let (input, words) = (Input::new(utterance.mel.view()), &utterance.words);
            let scores = Scores::heard(&networks, &input, 0..input.len(), &Text::default());
            let mut alignment =
                Alignment::forced(words, 0..words.len(), input.len(), |frames| scores.get(frames))?;
            let fits = utterance.ratings.is_some() || !alignment.is_mismatch(words, &scores);
            alignment.sharpen(utterance.mel.view());
            fits.then(|| Example { utterance, targets: targets(utterance, &alignment.classes) })
        };
        let realigned: Vec<_> = self.examples.par_iter().filter_map(realign).collect();
        // If most transcripts seem wrong, the fault is the network's.
        if 2 * realigned.len() > self.examples.len() {
            self.examples = realigned;
        }
    }

    pub fn network(&self) -> AcousticNetwork {
        let classes = self.optimiser.network.outputs() / STRIDE;
        let mut counts = Array1::from_elem(classes, 1.0f64);
        let targets = self.examples.iter().flat_map(|example| &example.targets);
        targets.for_each(|target| counts[usize::from(target.class)] += 1.0);
        // A class that was hardly seen must not win just because its prior is tiny.
        let total = counts.sum();
        let log_priors = counts.mapv(|count| (count / total).max(0.1 / classes as f64).ln() as f32);
        AcousticNetwork { network: self.optimiser.network.clone(), log_priors }
    }
}
