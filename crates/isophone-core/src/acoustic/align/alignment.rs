//! Forced alignment, and the check that the audio is this text at all.
//!
//! A forced path always exists, and weak learners fit their own text badly, so a bad fit alone proves little.
//! The fit is therefore set against that of two decoys: the text backwards, and with its halves exchanged. Another
//! text fits no better than its decoys do.

use std::ops::Range;

use ndarray::{Array2, ArrayView2};
use rayon::prelude::*;

use super::graph::{AlignedWord, Graph};
use super::search::{Search, best_path};
use crate::acoustic::network::classifier::{AcousticNetwork, WORST_SCORE};
use crate::acoustic::network::input::{Input, blocks};
use crate::acoustic::phones::{Class, OTHER, SILENCE, Variants};

/// The most blocks on which the fit is measured.
const CHECKED_BLOCKS: usize = 16;
/// About 1 in 150 sentences by learners passes this with its own text, and 29 in 30 with another.
const MISMATCH_THRESHOLD: f64 = 1.72;
const LEAST_SPEECH_FRAMES: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum AlignmentError {
    #[error("no speech was found in the audio")]
    NoSpeech,
    #[error("the audio lasts {:.2} s, but the transcript needs at least {:.2} s", *frames as f64 / 100.0, *needed as f64 / 100.0)]
    TooShort { frames: usize, needed: usize },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Alignment {
    /// One for each word of the transcript.
    pub words: Vec<AlignedWord>,
    /// One for each frame.
    pub classes: Vec<Class>,
    pub fit: Fit,
}

impl Alignment {
    /// With the fit not yet measured.
    pub fn along(graph: &Graph, path: &[u32]) -> Self {
        Self { words: graph.words(path), classes: graph.classes(path), fit: Fit::default() }
    }
}

/// How far a path falls short of the best class of every frame, summed over the frames that were checked.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Fit {
    pub shortfall: f64,
    pub decoy_shortfall: f64,
    pub speech_frames: usize,
}

impl Fit {
    /// Whether the audio is of other words.
    pub fn is_mismatch(&self) -> bool {
        // One short word is too little evidence to be held to the same standard.
        let per_frame = self.shortfall / (self.speech_frames + 10).max(80) as f64;
        per_frame * self.shortfall > MISMATCH_THRESHOLD * self.decoy_shortfall
    }
}

impl std::ops::AddAssign for Fit {
    fn add_assign(&mut self, other: Self) {
        self.shortfall += other.shortfall;
        self.decoy_shortfall += other.decoy_shortfall;
        self.speech_frames += other.speech_frames;
    }
}

/// Every frame's scores at a byte each, so that an hour takes 43 MB.
pub struct StoredScores {
    steps: Vec<u8>,
    classes: usize,
}

impl StoredScores {
    const STEP: f32 = WORST_SCORE / 240.0;

    pub fn at(&self, frame: usize, class: Class) -> f32 {
        f32::from(self.steps[frame * self.classes + usize::from(class)]) * Self::STEP
    }

    pub fn part(&self, frames: Range<usize>) -> Self {
        Self { steps: self.steps[frames.start * self.classes..frames.end * self.classes].to_vec(), ..*self }
    }

    pub fn get(&self, frames: Range<usize>) -> Array2<f32> {
        let steps = &self.steps[frames.start * self.classes..frames.end * self.classes];
        let scores = steps.iter().map(|&steps| f32::from(steps) * Self::STEP).collect();
        Array2::from_shape_vec((frames.len(), self.classes), scores).expect("whole rows")
    }
}

/// The first pass over a recording of any length, by the mean of the networks' scores.
pub fn align(
    networks: &[AcousticNetwork],
    mel: ArrayView2<f32>,
    words: &[Variants],
) -> Result<(Alignment, StoredScores), AlignmentError> {
    let input = Input::new(mel);
    align_scores(&input, words, |frames| {
        mean(
            networks
                .iter()
                .map(|network| network.search_scores(network.log_posteriors(&input, frames.clone()))),
        )
    })
}

/// There is at least one.
pub fn mean(mut scores: impl ExactSizeIterator<Item = Array2<f32>>) -> Array2<f32> {
    let (count, first) = (scores.len() as f32, scores.next().expect("a model has a network"));
    if count == 1.0 { first } else { scores.fold(first, |sum, other| sum + other) * count.recip() }
}

/// `scores` gives the search's scores for a block of frames.
pub fn align_scores(
    input: &Input,
    words: &[Variants],
    scores: impl Fn(Range<usize>) -> Array2<f32> + Sync,
) -> Result<(Alignment, StoredScores), AlignmentError> {
    if input.is_steady() {
        return Err(AlignmentError::NoSpeech);
    }
    let graph = Graph::new(words);
    let too_short = AlignmentError::TooShort { frames: input.len(), needed: graph.fewest_frames() };
    let mut search = Search::new(&graph, input.len()).ok_or(too_short)?;
    let blocks = blocks(input.len());
    let (mut stored, mut speech) = (StoredScores { steps: Vec::new(), classes: 0 }, Vec::new());
    let score_group = |group: &[Range<usize>]| -> Vec<_> { group.par_iter().cloned().map(&scores).collect() };
    // The network runs a group of blocks ahead of the search.
    let mut groups = blocks.chunks(16);
    let mut scored = groups.next().map(score_group);
    while let Some(group) = scored {
        let search_group = || {
            for block in group {
                search.advance(block.view());
                speech.push(speech_frames(&block));
                stored.classes = block.ncols();
                stored.steps.reserve_exact(input.len() * stored.classes - stored.steps.len());
                let values = block.as_slice().expect("scores are contiguous");
                // Adding 2²³ leaves the nearest integer in the low bits, and vectorises where a cast does not.
                let steps = |score: &f32| (score * StoredScores::STEP.recip() + 8_388_608.0).to_bits() as u8;
                stored.steps.extend(values.iter().map(steps));
            }
        };
        scored = rayon::join(search_group, || groups.next().map(score_group)).1;
    }
    if speech.iter().sum::<usize>() < LEAST_SPEECH_FRAMES {
        return Err(AlignmentError::NoSpeech);
    }
    let mut alignment = Alignment::along(&graph, &search.finish());
    let spoken: Vec<_> = blocks.into_iter().zip(speech).filter(|(_, speech)| *speech > 0).collect();
    for (frames, _) in spoken.iter().step_by(spoken.len().div_ceil(CHECKED_BLOCKS)) {
        alignment.fit += measure_fit(&alignment, words, frames.clone(), &stored.get(frames.clone()));
    }
    Ok((alignment, stored))
}

fn speech_frames(scores: &Array2<f32>) -> usize {
    scores.column(SILENCE.into()).iter().filter(|&&score| score < -1.0).count()
}

fn measure_fit(alignment: &Alignment, words: &[Variants], frames: Range<usize>, scores: &Array2<f32>) -> Fit {
    let shortfall_of = |classes: &[Class]| -> f64 {
        let known = classes.iter().enumerate().filter(|(_, class)| **class != OTHER);
        known.map(|(frame, &class)| -f64::from(scores[[frame, class.into()]])).sum()
    };
    let mut text: Vec<Variants> = (alignment.words.iter().zip(words))
        .filter(|(word, _)| frames.contains(&(word.frames().start + word.frames().len() / 2)))
        .map(|(_, variants)| variants.clone())
        .collect();
    let shortfall = shortfall_of(&alignment.classes[frames]);
    let shortfall_with = |decoy: &[Variants]| {
        let graph = Graph::new(decoy);
        best_path(&graph, scores.view()).map_or(shortfall, |path| shortfall_of(&graph.classes(&path)))
    };
    let mut backwards = text.clone();
    backwards.reverse();
    backwards.iter_mut().flatten().for_each(|phones| phones.reverse());
    let mut decoy_shortfall = shortfall_with(&backwards);
    if let half @ 2.. = text.len() / 2 {
        text.rotate_left(half);
        decoy_shortfall = decoy_shortfall.midpoint(shortfall_with(&text));
    }
    Fit { shortfall, decoy_shortfall, speech_frames: speech_frames(scores) }
}
