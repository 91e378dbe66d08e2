//! The prosody of an assessed sentence: stress, pauses inside phrases, rate and pitch.

use isophone_core::assessment::{PITCH_STEP, Prosody, Sentence, Word};
use isophone_core::features::FrameRate;
use isophone_core::feedback::Delivery;
use isophone_core::statistics::{median, quantile};
use ndarray::ArrayView2;

use super::stress;
use crate::language::lexicon::Lexicon;
use crate::language::phones::{Alphabet, Class};

/// A shorter silence may be the closure of a stop. This is the usual limit in studies of fluency.
const PAUSE_SECONDS: f64 = 0.25;
const FEWEST_SYLLABLES: usize = 3;
const FEWEST_VOICED_FRAMES: usize = 20;
const PHRASE_ENDS: &str = ".,;:!?…—–()\"“”«»。，、；：！？،؟।";
/// A reader may start a phrase at these words, with or without a comma.
const PHRASE_OPENERS: &str = "about after although and as at because before but by for from if in into like nor on or \
    since so than that then though through to under unless until when where whether which while who whom whose with without";
/// These belong to the word after them, so no phrase ends in one.
const LEANING_WORDS: &str = "a an and but my of or our the their your";

/// Fills in the sentence's prosody. `mel` and `pitch` are the whole recording's frames.
pub(crate) fn measure(sentence: &mut Sentence, mel: ArrayView2<f32>, pitch: &[f32], lexicon: &Lexicon) {
    mark_hesitations(sentence, lexicon.is_english());
    for word in &mut sentence.words {
        word.misplaced_stress = stress::misplaced(word, mel, pitch, lexicon);
    }
    let read = || sentence.words.iter().filter(|word| !word.missing);
    let (Some(first), Some(last)) = (read().next(), read().next_back()) else { return };
    let alphabet = match lexicon.is_english() {
        true => Alphabet::Arpabet,
        false => Alphabet::of(lexicon.phones.iter().map(String::as_str)),
    };
    let vowels: Vec<_> = read()
        .flat_map(|word| &word.phones)
        .filter(|phone| alphabet.class(&phone.phone) == Class::Vowel)
        .collect();
    let voiced: Vec<f64> = (vowels.iter())
        .flat_map(|vowel| {
            pitch.get(FrameRate::USUAL.frames_within(vowel.start, vowel.end)).unwrap_or_default()
        })
        .filter_map(|&hertz| hertz.is_finite().then_some(hertz.into()))
        .collect();
    let [low, high] = [0.1, 0.9].map(|share| quantile(voiced.iter().copied(), share));
    let spoken = pitch.get(FrameRate::USUAL.frames_within(first.start, last.end)).unwrap_or_default();
    let step = (PITCH_STEP * FrameRate::USUAL.0).round() as usize;
    let is_long_enough = vowels.len() >= FEWEST_SYLLABLES;
    sentence.prosody = Prosody {
        rate: is_long_enough.then(|| hundredths(vowels.len() as f64 / (last.end - first.start))),
        pitch_range: (is_long_enough && voiced.len() >= FEWEST_VOICED_FRAMES)
            .then(|| hundredths(12.0 * (high / low).log2())),
        pitch: spoken.iter().step_by(step).map(|&hertz| hertz.round() as u16).collect(),
    };
}

fn hundredths(value: f64) -> f32 {
    ((value * 100.0).round() / 100.0) as f32
}

fn mark_hesitations(Sentence { text, words, .. }: &mut Sentence, is_english: bool) {
    let is_in = |list: &str, word: &Word| is_english && list.split(' ').any(|listed| listed == word.word);
    let punctuated = follows_punctuation(text, words);
    for place in 1..words.len() {
        let (before, word) = (&words[place - 1], &words[place]);
        let is_break = punctuated[place] || (is_in(PHRASE_OPENERS, word) && !is_in(LEANING_WORDS, before));
        let is_pause = word.start - before.end >= PAUSE_SECONDS && !word.missing && !before.missing;
        words[place].after_hesitation = is_pause && !is_break;
    }
}

/// Whether each word may begin a phrase by the text's punctuation. A word that is written otherwise, such as a number,
/// takes any mark between the words around it.
fn follows_punctuation(text: &str, words: &[Word]) -> Vec<bool> {
    /// A word is looked for this many bytes ahead, so that one not written out is not found much later.
    const REACH: usize = 40;
    let text = text.to_lowercase().replace('’', "'");
    let mut rest = text.as_str();
    let follows = |word: &Word| {
        let label = word.word.to_lowercase();
        let near = &rest[..rest.floor_char_boundary(REACH + label.len())];
        let is_whole = |&(at, _): &(usize, &str)| {
            !rest[..at].ends_with(char::is_alphabetic)
                && !rest[at + label.len()..].starts_with(char::is_alphabetic)
        };
        let found = near.match_indices(&label).find(is_whole).map(|(at, _)| at);
        let between = &rest[..found.or_else(|| near.find(char::is_alphanumeric)).unwrap_or(0)];
        rest = &rest[found.map_or(0, |at| at + label.len())..];
        between.contains(|sign| PHRASE_ENDS.contains(sign))
    };
    words.iter().map(follows).collect()
}

pub(crate) fn delivery(sentences: &[Sentence]) -> Delivery {
    let usual = |measure: fn(&Prosody) -> Option<f32>| {
        let values = sentences.iter().filter_map(|sentence| measure(&sentence.prosody));
        Some(hundredths(median(values.map(f64::from)))).filter(|value| value.is_finite())
    };
    let count = |is_case: fn(&Word) -> bool| {
        sentences.iter().flat_map(|sentence| &sentence.words).filter(|word| is_case(word)).count()
    };
    Delivery {
        rate: usual(|prosody| prosody.rate),
        pitch_range: usual(|prosody| prosody.pitch_range),
        words: count(|word| !word.missing),
        pauses: count(|word| word.after_hesitation),
        long_words: count(stress::can_judge),
        stress_errors: count(|word| word.misplaced_stress.is_some()),
    }
}

#[cfg(test)]
mod tests {
    use isophone_core::acoustic::MEL;
    use isophone_core::assessment::Phone;
    use ndarray::Array2;

    use super::*;
    use crate::models::speech::SpeechModel;

    #[test]
    fn only_a_pause_inside_a_phrase_is_a_hesitation() {
        let word = |(label, place): (&str, u8)| Word {
            word: label.into(),
            start: place.into(),
            end: f64::from(place) + 0.5,
            ..Word::default()
        };
        let words = "yes twenty cats sat on the mat".split(' ').zip(0..).map(word).collect();
        let mut sentence =
            Sentence { text: "Yes, 20 cats sat on the mat.".into(), words, ..Sentence::default() };
        mark_hesitations(&mut sentence, true);
        let marked: Vec<_> =
            sentence.words.iter().filter(|word| word.after_hesitation).map(|word| &word.word).collect();
        assert!(
            marked.ends_with(&[&"sat".into(), &"the".into(), &"mat".into()]) && marked[0] != "twenty",
            "{marked:?}"
        );
    }

    #[test]
    fn stress_rate_and_range_follow_the_vowels_at_any_level_and_pitch() {
        let lexicon = SpeechModel::english().unwrap().lexicon;
        for (strong, level, hertz, misplaced) in
            [(1, 0.0, 100.0, None), (0, 0.0, 100.0, Some(0)), (0, 9.0, 300.0, Some(0))]
        {
            let vowel = |(label, place): (&str, u8)| {
                let start = f64::from(place) / 4.0;
                Phone { phone: label.into(), start, end: start + 0.25, ..Phone::default() }
            };
            let phones = ["AH0", "AE1", "AH0"].into_iter().zip(0..).map(vowel).collect();
            let word = Word { word: "banana".into(), end: 0.75, phones, ..Word::default() };
            let mut sentence = Sentence { words: vec![word], ..Sentence::default() };
            let lift = |frame: usize| if frame / 25 == strong { 2.0 } else { 1.0 };
            let mel = Array2::from_shape_fn((75, MEL.count), |(frame, _)| level + 2.0 * lift(frame));
            measure(
                &mut sentence,
                mel.view(),
                &(0..75).map(|frame| hertz * lift(frame)).collect::<Vec<_>>(),
                &lexicon,
            );
            assert_eq!(sentence.words[0].misplaced_stress, misplaced);
            assert_eq!((sentence.prosody.rate, sentence.prosody.pitch_range), (Some(4.0), Some(12.0)));
        }
    }
}
