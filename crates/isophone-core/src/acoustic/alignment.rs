//! Forced alignment, and the check that the audio is this text at all.
//!
//! A forced path always exists, and weak learners fit their own text badly, so a bad fit alone proves little.
//! The fit is therefore set against that of two decoys: the text backwards, and with its halves exchanged. Another
//! text fits no better than its decoys do.

use std::ops::Range;

use ndarray::{Array2, ArrayView2};
use rayon::prelude::*;

use super::graph::{AlignedWord, Class, Graph, SILENCE, Variants};
use super::input::{Input, STRIDE};
use super::listener::Listener;
use super::search::{Search, best_path};

/// Frames that go through the network at once.
pub(super) const BLOCK: usize = 512 * STRIDE;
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
    pub(super) fn along(graph: &Graph, path: &[u32]) -> Self {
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
        let per_frame = self.shortfall / (self.speech_frames + 10) as f64;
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

pub(super) fn blocks(frames: usize) -> Vec<Range<usize>> {
    (0..frames).step_by(BLOCK).map(|start| start..frames.min(start + BLOCK)).collect()
}

impl Listener {
    /// Aligns a recording of any length. The scores of only a few blocks are held at a time.
    pub fn align(&self, mel: ArrayView2<f32>, words: &[Variants]) -> Result<Alignment, AlignmentError> {
        let input = Input::new(mel);
        let mut alignment =
            align(&input, words, |frames| self.search_scores(self.log_posteriors(&input, frames)))?;
        alignment.sharpen(mel);
        Ok(alignment)
    }
}

/// `scores` gives the search's scores for a block of frames.
pub(super) fn align(
    input: &Input,
    words: &[Variants],
    scores: impl Fn(Range<usize>) -> Array2<f32> + Sync,
) -> Result<Alignment, AlignmentError> {
    if input.is_steady() {
        return Err(AlignmentError::NoSpeech);
    }
    let graph = Graph::new(words);
    let too_short = AlignmentError::TooShort { frames: input.len(), needed: graph.fewest_frames() };
    let mut search = Search::new(&graph, input.len()).ok_or(too_short)?;
    let blocks = blocks(input.len());
    let spacing = blocks.len().div_ceil(CHECKED_BLOCKS);
    let (mut checked, mut speech, mut blocks_with_speech) = (Vec::new(), 0, 0);
    let score_group = |group: &[Range<usize>]| -> Vec<_> {
        group.par_iter().map(|frames| (frames.clone(), scores(frames.clone()))).collect()
    };
    let mut groups = blocks.chunks(16);
    let mut scored = groups.next().map(score_group);
    while let Some(group) = scored {
        let search_group = || {
            for (frames, block) in group {
                search.advance(block.view());
                let speech_here = speech_frames(&block);
                speech += speech_here;
                if speech_here > 0 && blocks_with_speech % spacing == 0 {
                    checked.push((frames, block));
                }
                blocks_with_speech += usize::from(speech_here > 0);
            }
        };
        scored = rayon::join(search_group, || groups.next().map(score_group)).1;
    }
    if speech < LEAST_SPEECH_FRAMES {
        return Err(AlignmentError::NoSpeech);
    }
    let mut alignment = Alignment::along(&graph, &search.finish());
    for (frames, block) in checked {
        alignment.fit += measure_fit(&alignment, words, frames, &block);
    }
    Ok(alignment)
}

fn speech_frames(scores: &Array2<f32>) -> usize {
    scores.column(SILENCE.into()).iter().filter(|&&score| score < -1.0).count()
}

fn measure_fit(alignment: &Alignment, words: &[Variants], frames: Range<usize>, scores: &Array2<f32>) -> Fit {
    let shortfall_of = |classes: &[Class]| -> f64 {
        classes.iter().enumerate().map(|(frame, &class)| -f64::from(scores[[frame, class.into()]])).sum()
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
