//! What was said in place of each sound, apart from how experts would score it.
//!
//! Each change of a sound has a margin: how much better the audio fits with it than with anything that a native might
//! say, less what a change of its kind must earn. The best margin gives the chance of an error.

use isophone_core::acoustic::Rivals;
use isophone_core::assessment::{Mark, Phone, Word};

use crate::language::accents::{Change, Setting};
use crate::language::english_phonology::function_words;
use crate::language::ipa;
use crate::language::lexicon::Lexicon;
use crate::language::stress::split_stress;

/// The vowels that learners add after a consonant. The first is the label of them all.
const ADDED_VOWELS: [&str; 5] = ["AH0", "IH", "UH", "UW", "IY"];
/// What each kind of change must earn beyond a learner's typical confusion, in the search's scores. Another
/// substitution pays more for each unit of distance between the sounds, up to a limit.
const OTHER_SUBSTITUTION_COST: f32 = 8.0;
const DISTANCE_COST: f32 = 0.4;
const FURTHEST_DISTANCE: f32 = 10.0;
const OMISSION_COST: f32 = 8.0;
const ADDED_VOWEL_COST: f32 = 10.0;
/// A substitute that fits worse than this is not looked into.
const HOPELESS_FIT: f32 = -6.0;
/// No change is named with a smaller margin, however poor the score.
const LEAST_MARGIN: f32 = 0.0;
/// The chances of an error from which a sound is doubtful, and wrong.
const DOUBTFUL_CHANCE: f32 = 0.23;
const WRONG_CHANCE: f32 = 0.5;
/// Below this score a sound is doubtful even if it is like no other phone.
const POOR_SCORE: f32 = 1.0;
/// Words that are further apart than this, in seconds, do not colour each other's sounds.
const LONGEST_LINK: f64 = 0.1;

/// Sets the marks of the words that were read. `rivals` has one entry for each of their phones.
pub(super) fn diagnose(words: &mut [Word], rivals: &[&Rivals], lexicon: &Lexicon) {
    let places: Vec<(usize, usize)> = words
        .iter()
        .enumerate()
        .flat_map(|(index, word)| (0..word.phones.len()).map(move |at| (index, at)))
        .collect();
    let phone_at = |place: usize| places.get(place).map(|&(word, at)| &words[word].phones[at]);
    let is_weak: Vec<bool> =
        words.iter().map(|word| function_words().any(|weak| weak == word.word)).collect();
    let verdict = |(place, rivals): (usize, &&Rivals)| {
        let (word, at) = (&words[places[place].0], places[place].1);
        let phone = &word.phones[at];
        let before =
            place.checked_sub(1).and_then(phone_at).filter(|before| phone.start - before.end < LONGEST_LINK);
        let after = phone_at(place + 1).filter(|after| after.start - phone.end < LONGEST_LINK);
        let [before, own, after] = [before, Some(phone), after]
            .map(|phone| phone.map_or("", |phone| model_label(&phone.phone, lexicon)));
        let setting = Setting {
            before,
            phone: own,
            after,
            is_word_final: at + 1 == word.phones.len(),
            is_in_weak_word: is_weak[places[place].0],
            is_unstressed: split_stress(&phone.phone).1 == Some(0),
        };
        judged(phone, changes(phone, &setting, rivals, lexicon))
    };
    let verdicts: Vec<Phone> = rivals.iter().enumerate().map(verdict).collect();
    words
        .iter_mut()
        .flat_map(|word| &mut word.phones)
        .zip(verdicts)
        .for_each(|(phone, verdict)| *phone = verdict);
}

/// The model's phone that a label was heard as.
fn model_label<'a>(label: &'a str, lexicon: &Lexicon) -> &'a str {
    if lexicon.phone(label).is_none() && ipa::is_phone(label) {
        ipa::nearest(label)
    } else {
        split_stress(label).0
    }
}

/// What may have been said instead, with its margin. `None` is nothing at all.
fn changes(
    phone: &Phone,
    setting: &Setting,
    rivals: &Rivals,
    lexicon: &Lexicon,
) -> Vec<(Option<String>, f32)> {
    let is_english = lexicon.is_english();
    let others = lexicon
        .phones
        .iter()
        .zip(&rivals.substitutes)
        .filter(|(heard, fit)| **fit > HOPELESS_FIT && *heard != setting.phone);
    let kind = |heard: &str| if is_english { setting.substitution(heard) } else { Change::Other(0.0) };
    let substitutes: Vec<_> = others.map(|(heard, &fit)| (heard, kind(heard), fit)).collect();
    // An error must fit better than anything that a native might say.
    let natives = substitutes.iter().filter(|(_, kind, _)| *kind == Change::Native).map(|&(.., fit)| fit);
    let native_fit = natives.fold(0.0, f32::max);
    let margin = |fit: f32, cost: f32| fit - native_fit - cost;
    let mut changes = Vec::new();
    for (heard, kind, fit) in substitutes {
        let cost = match kind {
            // A vowel that fits in place of a consonant, or the reverse, is only a neighbour's sound.
            Change::Native | Change::Other(f32::INFINITY) => continue,
            Change::Typical => 0.0,
            Change::Other(distance) => {
                OTHER_SUBSTITUTION_COST + DISTANCE_COST * distance.min(FURTHEST_DISTANCE)
            }
        };
        let is_schwa = is_english && heard == "AH" && setting.is_unstressed;
        changes.push((Some(if is_schwa { ADDED_VOWELS[0] } else { heard }.to_owned()), margin(fit, cost)));
    }
    if !(is_english && setting.may_be_omitted()) {
        changes.push((None, margin(rivals.omission, OMISSION_COST)));
    }
    let vowels = ADDED_VOWELS
        .iter()
        .filter_map(|vowel| lexicon.phone(vowel))
        .filter(|_| is_english && setting.can_take_a_vowel());
    let added = vowels.map(|vowel| rivals.additions[usize::from(vowel)]).reduce(f32::max);
    changes
        .extend(added.map(|fit| {
            (Some(format!("{} {}", phone.phone, ADDED_VOWELS[0])), margin(fit, ADDED_VOWEL_COST))
        }));
    changes
}

/// A logistic regression, fitted on native readers with about one sound in seven changed in their texts. A long sound
/// gathers more margin by chance. The score knows how well the sound usually fits; without one, the margin counts more.
fn error_chance(phone: &Phone, margin: f32) -> f32 {
    const USUAL_MARGIN: f32 = 6.0;
    const ABOVE_BEST_SCORE: f32 = 2.005;
    let (evidence, log_seconds) = ((margin / USUAL_MARGIN).asinh(), ((phone.end - phone.start) as f32).ln());
    let log_odds = match phone.score {
        Some(score) => -2.7 + 1.46 * evidence - 0.87 * log_seconds + 0.88 * (ABOVE_BEST_SCORE - score).ln(),
        None => -9.3 + 2.21 * evidence - 1.71 * log_seconds,
    };
    (1000.0 / (1.0 + (-log_odds).exp())).round() / 1000.0
}

fn judged(phone: &Phone, changes: Vec<(Option<String>, f32)>) -> Phone {
    let own = Some(phone.phone.clone());
    let (likeliest, margin) =
        changes.into_iter().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or((None, HOPELESS_FIT));
    let error_chance = error_chance(phone, margin);
    let (mark, heard) = match likeliest {
        _ if error_chance < DOUBTFUL_CHANCE || margin < LEAST_MARGIN => (
            if phone.score.is_some_and(|score| score < POOR_SCORE) { Mark::Doubtful } else { Mark::Good },
            own,
        ),
        None => (Mark::Missing, None),
        heard => (if error_chance < WRONG_CHANCE { Mark::Doubtful } else { Mark::Wrong }, heard),
    };
    Phone { mark, heard, error_chance, ..phone.clone() }
}
