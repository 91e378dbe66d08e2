//! Word stress: whether a syllable that should be weak stood out above the one that should be stressed.
//!
//! A vowel's prominence is a weighted sum of its length, loudness and pitch. The weights are from a logistic choice of
//! the stressed vowel in native readers' words. Vowel quality plays no part, since the phones' marks judge that.

use std::ops::Range;

use isophone_core::acoustic::MEL;
use isophone_core::assessment::{Phone, Word};
use isophone_core::features::FrameRate;
use isophone_core::statistics::median;
use ndarray::{ArrayView2, s};

use crate::language::english_phonology::function_words;
use crate::language::lexicon::Lexicon;
use crate::language::stress::split_stress;

const PER_LOG_SECOND: f64 = 2.3;
const PER_DECIBEL: f64 = 0.23;
const PER_SEMITONE: f64 = 0.12;
/// A word's last vowel is drawn out whatever its stress.
const LAST_VOWEL: f64 = -1.0;
/// A pitch further than this from the word's mean is more likely an error of tracking than an accent.
const MOST_SEMITONES: f64 = 4.0;
/// The weak vowel must be this much more prominent.
const MARGIN: f64 = 0.8;
/// Effort shows above the fundamental, in these frequencies.
const LOUDNESS_HERTZ: Range<f64> = 500.0..4000.0;

/// The places and the stresses of a word's vowels.
fn vowels(word: &Word) -> impl Iterator<Item = (usize, u8)> {
    word.phones.iter().enumerate().filter_map(|(place, phone)| Some((place, split_stress(&phone.phone).1?)))
}

/// Whether a word has one main stress and a weak syllable, all of them said.
pub(super) fn can_judge(word: &Word) -> bool {
    let count = |wanted: u8| vowels(word).filter(|&(_, stress)| stress == wanted).count();
    count(1) == 1
        && count(0) > 0
        && !word.guessed
        && !word.missing
        && vowels(word).all(|(place, _)| word.phones[place].end > word.phones[place].start)
        && !function_words().any(|small| small == word.word)
}

/// The place of the vowel that wrongly took the stress. `mel` and `pitch` are the whole recording's.
pub(super) fn misplaced(
    word: &Word,
    mel: ArrayView2<f32>,
    pitch: &[f32],
    lexicon: &Lexicon,
) -> Option<usize> {
    if !can_judge(word) {
        return None;
    }
    let vowels: Vec<(usize, u8)> = vowels(word).collect();
    let phones: Vec<&Phone> = vowels.iter().map(|&(place, _)| &word.phones[place]).collect();
    let prominence = prominences(&phones, mel, pitch);
    let with_stress = |wanted: u8| {
        let syllables = (0..vowels.len()).filter(|&syllable| vowels[syllable].1 == wanted);
        syllables.max_by(|&a, &b| prominence[a].total_cmp(&prominence[b]))
    };
    let (main, weak) = (with_stress(1)?, with_stress(0)?);
    let is_moved = prominence[weak] - prominence[main] > MARGIN;
    (is_moved && !may_shift(lexicon, &word.word, [main, weak])).then_some(vowels[weak].0)
}

/// Whether the dictionary stresses both syllables in one reading or another, as in "record".
fn may_shift(lexicon: &Lexicon, word: &str, syllables: [usize; 2]) -> bool {
    let readings: Vec<&str> =
        lexicon.dictionary().iter().flat_map(|known| known.pronunciations(word)).collect();
    let stresses = |reading: &str, syllable| {
        reading.split(' ').filter_map(|label| split_stress(label).1).nth(syllable) == Some(1)
    };
    syllables.into_iter().all(|syllable| readings.iter().any(|reading| stresses(reading, syllable)))
}

fn prominences(vowels: &[&Phone], mel: ArrayView2<f32>, pitch: &[f32]) -> Vec<f64> {
    let frames = |vowel: &Phone| FrameRate::USUAL.frames_within(vowel.start, vowel.end);
    let height = |vowel: &&Phone| {
        let hertz = pitch.get(frames(vowel)).unwrap_or_default();
        12.0 * median(hertz.iter().map(|&hertz| hertz.into())).log2()
    };
    let heights: Vec<f64> = vowels.iter().map(height).collect();
    let voiced = || heights.iter().filter(|height| height.is_finite());
    let usual = voiced().sum::<f64>() / voiced().count() as f64;
    let prominence = |(syllable, vowel): (usize, &&Phone)| {
        let rise = Some(heights[syllable] - usual).filter(|rise| rise.is_finite()).unwrap_or(0.0);
        PER_LOG_SECOND * (vowel.end - vowel.start).ln()
            + PER_DECIBEL * decibels(mel.slice(s![frames(vowel), ..]))
            + PER_SEMITONE * rise.clamp(-MOST_SEMITONES, MOST_SEMITONES)
            + if syllable + 1 == vowels.len() { LAST_VOWEL } else { 0.0 }
    };
    vowels.iter().enumerate().map(prominence).collect()
}

fn decibels(mel: ArrayView2<f32>) -> f64 {
    let centres = &MEL.edges()[1..=MEL.count];
    let [low, high] = [LOUDNESS_HERTZ.start, LOUDNESS_HERTZ.end]
        .map(|hertz| centres.partition_point(|&centre| centre < hertz));
    let power: f64 = mel.slice(s![.., low..high]).iter().map(|&log_power| f64::from(log_power.exp())).sum();
    10.0 * (power / mel.nrows() as f64).log10()
}
