//! The passes that lead from a recording's scores to its alignment, for `align` and `assess` alike.

use std::ops::Range;

use ndarray::{ArrayView2, s};
use rayon::prelude::*;

use super::alignment::{AlignedWord, Alignment};
use super::anchors::find_anchors;
use super::graph::Graph;
use super::review::{Review, skipped_words};
use super::scores::Scores;
use super::search::best_path;
use super::stretches::Stretch;
use super::text::Text;
use crate::acoustic::phones::{OTHER, Variants};

const LEAST_SPEECH_FRAMES: usize = 8;
/// The evidence that shows a run of words to be the text's, for each nat of the text's number of phones. A break in
/// the run costs some.
const TELLING_RUN: f32 = 3.5;
const SHORT_TEXT_PHONES: usize = 20;
const BREAK_COST: f32 = 3.0;
/// A partial reading leaves out no more passages than this.
const MOST_BREAKS: usize = 3;
const BRIEF_TEXT_PHONES: usize = 8;
/// The mean score of a word's phones at which its confidence is a half, and how fast the log odds change with that.
const DOUBTFUL_FIT: f32 = -3.5;
const CONFIDENCE_SLOPE: f32 = 1.5;
/// Less speech than this between words is a breath or a word's own edge.
const LEAST_UNWRITTEN_FRAMES: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum AlignmentError {
    #[error("no speech was found in the audio")]
    NoSpeech,
    #[error("the audio lasts {:.2} s, but the transcript needs at least {:.2} s", *frames as f64 / 100.0, *needed as f64 / 100.0)]
    TooShort { frames: usize, needed: usize },
    #[error("the audio does not seem to be this text; check the transcript and its language")]
    Mismatch,
}

/// A word or two is little evidence, and testing it refuses some true texts.
#[derive(Clone, Copy, PartialEq)]
pub enum Scrutiny {
    /// It is tested all the same, since a score for the wrong words would mislead.
    Strict,
    /// It is believed if it can be placed, and its confidence says how well it fits.
    Lenient,
}

/// What a recording makes of its text.
#[derive(Clone, Debug, PartialEq)]
pub struct Located {
    pub alignment: Alignment,
    /// For each word of the alignment, the chance that it is what was said there. NaN if its sounds are unknown.
    pub confidences: Vec<f32>,
    /// The words of the text that were not said, each in its phrase's usual reading.
    pub unsaid: Vec<usize>,
    /// The frames of speech that the text lacks.
    pub unwritten: Vec<Range<usize>>,
    pub stretches: Vec<Stretch>,
}

impl Located {
    /// For frames that were each repeated this many times, up to once for each state of a phone.
    pub fn quickened(self, times: usize) -> Self {
        let quick = |frame: usize| (frame + times / 2) / times;
        let span = |frames: &Range<usize>| quick(frames.start)..quick(frames.end);
        let alignment = Alignment {
            words: self.alignment.words.iter().map(|word| word.moved(quick)).collect(),
            classes: self.alignment.classes.into_iter().step_by(times).collect(),
        };
        let stretch = |stretch: Stretch| Stretch { frames: span(&stretch.frames), ..stretch };
        Self {
            alignment,
            unwritten: self.unwritten.iter().map(span).collect(),
            stretches: self.stretches.into_iter().map(stretch).collect(),
            ..self
        }
    }
}

/// Finds the text in the frames of `mel`, which have these `scores` from a model of this many `phones`.
pub fn locate(
    text: &Text,
    mel: ArrayView2<f32>,
    scores: &Scores,
    phones: usize,
    scrutiny: Scrutiny,
) -> Result<Located, AlignmentError> {
    let frames = scores.frames();
    if scores.sound_in(0..frames) < LEAST_SPEECH_FRAMES.min(frames / 2).max(1) {
        return Err(AlignmentError::NoSpeech);
    }
    let graph = Graph::tolerant(text);
    let anchors = if text.is_long() { find_anchors(text, scores, phones) } else { Vec::new() };
    let path =
        best_path(&graph, frames, &anchors, |frames| scores.get(frames)).expect("any phrase can be skipped");
    let settled = Review::new(text, scores, &Alignment::along(&graph, &path)).settle();
    let is_brief = !settled.words.is_empty() && text.phones_in(text.usual_words()) <= BRIEF_TEXT_PHONES;
    if scrutiny == Scrutiny::Strict || !is_brief {
        check(text, &settled, scores)?;
    }

    let mut stretches = settled.stretches(scores);
    let refine = |Stretch { words, frames }: &Stretch| {
        let (mut part, scores) = (settled.part(words.clone(), frames.clone()), scores.part(frames.clone()));
        part.drop_squeezed_words(text, &scores);
        // A foreign phone fits badly however well it is said.
        if text.blends.is_empty() {
            part.reclaim_stray_speech(&text.words, &scores);
        }
        part.adapt(mel.slice(s![frames.clone(), ..]), |frames| scores.get(frames));
        part
    };
    let mut alignment = Alignment::default();
    let parts: Vec<Alignment> = stretches.par_iter().map(refine).collect();
    // Refining may drop words, so each stretch's are counted again.
    for (stretch, part) in stretches.iter_mut().zip(parts) {
        let first = alignment.words.len();
        alignment.append(part);
        stretch.words = first..alignment.words.len();
    }
    stretches.retain(|stretch| !stretch.words.is_empty());
    Ok(Located {
        confidences: alignment.words.iter().map(|word| confidence(&alignment, word, scores)).collect(),
        unsaid: skipped_words(text, &alignment).concat(),
        unwritten: (0..=alignment.words.len())
            .filter_map(|gap| speech_within(alignment.gap_before(gap), scores))
            .collect(),
        stretches,
        alignment,
    })
}

/// The same passes for words that are known to have been said. `None` if they do not fit into the frames.
pub fn locate_all(words: &[Variants], mel: ArrayView2<f32>, scores: &Scores) -> Option<Alignment> {
    let mut alignment =
        Alignment::forced(words, 0..words.len(), scores.frames(), |frames| scores.get(frames))?;
    alignment.reclaim_stray_speech(words, scores);
    alignment.adapt(mel, |frames| scores.get(frames));
    Some(alignment)
}

/// Whether this is the text's recording: either some of the text was plainly said, or all of it fits as a weak
/// reading would.
fn check(text: &Text, alignment: &Alignment, scores: &Scores) -> Result<(), AlignmentError> {
    let (skipped, frames) = (skipped_words(text, alignment), scores.frames());
    let is_broken = |gap: usize| {
        !skipped[gap].is_empty() || scores.speech_in(alignment.gap_before(gap)) > LEAST_UNWRITTEN_FRAMES
    };
    // The best run of words, which must pay for each break in it.
    let (mut run, mut best_run) = (0.0f32, 0.0f32);
    for word in 0..alignment.words.len() {
        run = (run - if is_broken(word) { BREAK_COST } else { 0.0 }).max(0.0)
            + alignment.evidence(word..word + 1, scores);
        best_run = best_run.max(run);
    }
    let mut all: Vec<usize> = alignment.words.iter().map(|said| said.word).chain(skipped.concat()).collect();
    all.sort_unstable();
    // The more text there is, the better some of it fits by chance.
    let needed = text.phones_in(all.iter().copied());
    if needed == 0 || best_run > TELLING_RUN * (needed.max(SHORT_TEXT_PHONES) as f32).ln() {
        return Ok(());
    }
    // A reader may stop early, and what they did read must then account for the speech.
    let breaks = (0..skipped.len()).filter(|&gap| is_broken(gap)).count();
    let is_part = (1..=MOST_BREAKS).contains(&breaks)
        && text.phones_in(alignment.words.iter().map(|said| said.word)) >= SHORT_TEXT_PHONES
        && (0..skipped.len())
            .all(|gap| scores.speech_in(alignment.gap_before(gap)) <= LEAST_UNWRITTEN_FRAMES);
    if is_part && !alignment.is_mismatch(&text.words, scores) {
        return Ok(());
    }
    match Alignment::forced(&text.words, all, frames, |frames| scores.get(frames)) {
        Some(forced) if !alignment.words.is_empty() && !forced.is_mismatch(&text.words, scores) => Ok(()),
        None if frames < needed => Err(AlignmentError::TooShort { frames, needed }),
        _ => Err(AlignmentError::Mismatch),
    }
}

/// From the first speech in some frames to the last, if there is enough of it.
fn speech_within(frames: Range<usize>, scores: &Scores) -> Option<Range<usize>> {
    let is_speech = |&frame: &usize| scores.is_speech(frame);
    (scores.speech_in(frames.clone()) >= LEAST_UNWRITTEN_FRAMES).then_some(())?;
    Some(frames.clone().find(is_speech)?..frames.clone().rfind(is_speech)? + 1)
}

fn confidence(alignment: &Alignment, word: &AlignedWord, scores: &Scores) -> f32 {
    if alignment.classes[word.frames().start] == OTHER {
        return f32::NAN;
    }
    let fit = |frames: &Range<usize>| alignment.fit(frames.clone(), scores);
    let mean = word.phones.iter().map(fit).sum::<f32>() / word.phones.len() as f32;
    (1.0 + (-CONFIDENCE_SLOPE * (mean - DOUBTFUL_FIT)).exp()).recip()
}
