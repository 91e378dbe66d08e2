//! A second look at each place where the first pass found text and audio to disagree.
//!
//! The first pass skips words and passes over speech readily, so that nothing drags it off its course. But words that
//! were skipped right beside speech that was passed over may be that speech, said badly. And words in the
//! midst of a long disagreement may have matched by chance.

use std::ops::Range;

use rayon::prelude::*;

use super::alignment::{AlignedWord, Alignment};
use super::scores::Scores;
use super::text::Text;
use crate::acoustic::phones::SILENCE;

/// More speech than this between two words is a disagreement.
const LEAST_STRAY_FRAMES: usize = 8;
/// The least speech that can be a phone of a skipped word, in frames.
const LEAST_PHONE_FRAMES: f32 = 2.5;
/// The evidence that words need to end a dispute.
const PLAINLY_SAID: f32 = 10.0;
/// So many words that fit badly are tested even if none was skipped, since any text can be laid over any speech.
const MANY_WORDS: usize = 15;
/// The evidence for each phone below which they may then be dropped.
const CHANCE_EVIDENCE: f32 = -0.7;
/// A word with less evidence is itself a disagreement.
const POOR_EVIDENCE: f32 = -1.0;
/// So few words, in so little speech, are too little to test, and the transcript is believed.
const FEW_WORDS: usize = 3;
pub const LITTLE_SPEECH: usize = 150;

/// Said words, with the gaps before, between and after them, of which the first and last hold a disagreement.
struct Dispute {
    words: Range<usize>,
}

/// What the first pass found, for review.
pub struct Review<'a> {
    text: &'a Text,
    scores: &'a Scores,
    first: &'a Alignment,
    /// For each gap, the words that were skipped there.
    skipped: Vec<Vec<usize>>,
}

/// For each gap between an alignment's words, those of the text that it left out and that are no markup.
pub fn skipped_words(text: &Text, alignment: &Alignment) -> Vec<Vec<usize>> {
    let mut skipped = vec![Vec::new(); alignment.words.len() + 1];
    for phrase in text.phrases.iter().filter(|phrase| !phrase.is_optional()) {
        let gap = alignment.words.partition_point(|said| said.word < phrase.readings[0].start);
        let is_said = |said: &AlignedWord| phrase.readings.iter().any(|words| words.contains(&said.word));
        if !alignment.words.get(gap).is_some_and(is_said) {
            skipped[gap].extend(phrase.readings[0].clone());
        }
    }
    skipped
}

impl<'a> Review<'a> {
    pub fn new(text: &'a Text, scores: &'a Scores, first: &'a Alignment) -> Self {
        Self { text, scores, first, skipped: skipped_words(text, first) }
    }

    pub fn settle(&self) -> Alignment {
        let settle = |dispute: &Dispute| {
            Some((self.first.surroundings(dispute.words.clone()), self.verdict(dispute)?))
        };
        let changes: Vec<_> = self.disputes().par_iter().filter_map(settle).collect();
        let (mut settled, mut word) = (Alignment::default(), 0);
        for ((words, frames), part) in changes {
            settled.append(self.first.part(word..words.start, settled.classes.len()..frames.start));
            settled.append(part);
            word = words.end;
        }
        settled.append(
            self.first.part(word..self.first.words.len(), settled.classes.len()..self.first.classes.len()),
        );
        settled
    }

    fn stray_frames(&self, gap: usize) -> usize {
        self.scores.speech_in(self.first.gap_before(gap))
    }

    /// Disagreements are one dispute unless plainly said words lie between them.
    fn disputes(&self) -> Vec<Dispute> {
        let mut disputes = Vec::<Dispute>::new();
        let is_poor = |word: usize| {
            self.text.phrases.len() > MANY_WORDS
                && word < self.first.words.len()
                && self.first.evidence(word..word + 1, self.scores) < POOR_EVIDENCE
        };
        let disagrees = |&gap: &usize| {
            !self.skipped[gap].is_empty()
                || self.stray_frames(gap) > LEAST_STRAY_FRAMES
                || is_poor(gap)
                || is_poor(gap.wrapping_sub(1))
        };
        for gap in (0..self.skipped.len()).filter(disagrees) {
            // Each dispute takes the word on either side along, and no two may take the same.
            let is_slight = |words: Range<usize>| {
                words.len() < 2 || self.first.evidence(words, self.scores) < PLAINLY_SAID
            };
            match disputes.last_mut().filter(|last| is_slight(last.words.end..gap)) {
                Some(last) => last.words.end = gap,
                None => disputes.push(Dispute { words: gap..gap }),
            }
        }
        disputes
    }

    /// A new alignment of the dispute's surroundings, or `None` if the first pass was right.
    fn verdict(&self, dispute: &Dispute) -> Option<Alignment> {
        let gaps = dispute.words.start..=dispute.words.end;
        let skipped = self.skipped[gaps.clone()].concat();
        let stray: usize = gaps.map(|gap| self.stray_frames(gap)).sum();
        let phones: usize =
            self.first.words[dispute.words.clone()].iter().map(|word| word.phones.len()).sum();
        let is_forced = dispute.words.len() >= MANY_WORDS
            && self.first.evidence(dispute.words.clone(), self.scores) < CHANCE_EVIDENCE * phones as f32;
        if skipped.is_empty() && !is_forced {
            return None;
        }
        let (is_few, is_little) = (skipped.len() <= FEW_WORDS, stray <= LITTLE_SPEECH);
        let has_room =
            stray as f32 >= LEAST_PHONE_FRAMES * self.text.phones_in(skipped.iter().copied()) as f32;
        let is_tried = has_room || is_forced || self.first.words.is_empty();
        let restored = is_tried.then(|| self.restored(dispute, &skipped, is_few && is_little && !is_forced));
        let are_by_chance = is_forced || (!is_few && !is_little && skipped.len() >= dispute.words.len());
        restored.flatten().or_else(|| are_by_chance.then(|| self.without_words(dispute)))
    }

    /// With the skipped words put back, if they are believed or pass the test of their fit.
    fn restored(&self, dispute: &Dispute, skipped: &[usize], is_believed: bool) -> Option<Alignment> {
        let (words, frames) = self.first.surroundings(dispute.words.clone());
        let mut all: Vec<usize> =
            self.first.words[words].iter().map(|said| said.word).chain(skipped.iter().copied()).collect();
        all.sort_unstable();
        let scores = self.scores.part(frames);
        Alignment::forced(&self.text.words, all, scores.frames(), |frames| scores.get(frames))
            .filter(|forced| is_believed || !forced.is_mismatch(&self.text.words, &scores))
    }

    fn without_words(&self, dispute: &Dispute) -> Alignment {
        let (words, frames) = self.first.surroundings(dispute.words.clone());
        let mut part = self.first.part(words.clone(), frames);
        for word in part.words.drain(dispute.words.start - words.start..dispute.words.end - words.start) {
            part.classes[word.frames()].fill(SILENCE);
        }
        part
    }
}
