//! Advice on the reading as a whole: its completeness, stress, pauses, rate and melody.

use isophone_core::assessment::{Sentence, Word};
use isophone_core::feedback::{Advice, Delivery, Topic};

use super::tally::{advice, examples, surprise, words};

/// Fewer words than this say little about a reader's habits.
const FEWEST_WORDS: usize = 15;
/// The shares of a native reader's words that are taken as unread, as wrongly stressed, and as following a pause.
const USUAL_UNREAD: f64 = 0.01;
const USUAL_STRESS_ERRORS: f64 = 0.05;
const USUAL_PAUSES: f64 = 0.03;
/// Native readers of English are quicker than this many syllables a second, and move their pitch by more semitones.
const SLOW_RATE: f32 = 2.4;
const FLAT_RANGE: f32 = 2.0;

fn with_examples(advice: Advice, sentences: &[Sentence], is_case: fn(&Word) -> bool) -> Advice {
    Advice { examples: examples(words(sentences).filter(|placed| is_case(placed.word))), ..advice }
}

pub(super) fn about_unread_words(sentences: &[Sentence]) -> Option<Advice> {
    let (unread, all) =
        (words(sentences).filter(|placed| placed.word.missing).count(), words(sentences).count());
    surprise(unread, all, USUAL_UNREAD)?;
    let how = "Read the sentence silently first. Then read every word aloud, and stop the recording only after the last.";
    let finding = format!("{unread} of {all} words were not read.");
    Some(advice(Topic::UnreadWords, "Reading every word", finding, how))
}

/// What a listener would notice most comes first.
pub(super) fn about_prosody(sentences: &[Sentence], delivery: &Delivery) -> Vec<Advice> {
    let Delivery { rate, pitch_range, words, pauses, long_words, stress_errors } = *delivery;
    if words < FEWEST_WORDS {
        return Vec::new();
    }
    let stress = surprise(stress_errors, long_words, USUAL_STRESS_ERRORS).map(|_| {
        let finding = format!("{stress_errors} of {long_words} longer words were stressed on the wrong syllable.");
        let how = "Make the stressed syllable longer, louder and higher, and the others short and quiet. Hum the word's \
                   rhythm before you say it.";
        let advice = advice(Topic::WordStress, "Word stress", finding, how);
        with_examples(advice, sentences, |word| word.misplaced_stress.is_some())
    });
    let pausing = surprise(pauses, words, USUAL_PAUSES).map(|_| {
        let finding = format!("{pauses} pauses fell inside phrases, in {words} words.");
        let how = "Split the sentence into groups of words that belong together. Say each group in one breath, and pause \
                   only between groups.";
        let advice = advice(Topic::Pauses, "Reading in phrases", finding, how);
        with_examples(advice, sentences, |word| word.after_hesitation)
    });
    let slow = rate.filter(|&rate| rate < SLOW_RATE && pausing.is_none()).map(|rate| {
        let finding = format!("{rate:.1} syllables a second, where practised readers say 3 to 5.");
        let how = "Read one sentence three times, a little faster each time. Shorten small words such as “the” and “to”, \
                   and join each word to the next.";
        advice(Topic::Rate, "Reading more fluently", finding, how)
    });
    let flat = pitch_range.filter(|&range| range < FLAT_RANGE).map(|range| {
        let finding = format!("The voice moves by only {range:.1} semitones, where most readers use 3 to 9.");
        let how = "Choose the most important word of each phrase and lift your voice on it. Let your voice fall at the end \
                   of a statement.";
        advice(Topic::FlatPitch, "The melody of the sentence", finding, how)
    });
    [stress, pausing, slow, flat].into_iter().flatten().collect()
}
