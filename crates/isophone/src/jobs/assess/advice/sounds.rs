//! The sounds, and the habits across sounds, that were marked again and again.

use std::collections::BTreeMap;

use isophone_core::feedback::{Advice, Example, Topic};

use super::pairs::PairFinder;
use super::tally::{Attempt, advice, examples, has_many_marks, ranked, surprise};
use crate::language::articulation::Phrasebook;

/// The shares of a good speaker's tokens of one sound that get any mark, and that are heard in one particular way.
const USUAL_MARKS: f64 = 0.06;
pub(in crate::jobs::assess) const USUAL_SUBSTITUTIONS: f64 = 0.025;
/// The same for a habit that runs through many sounds.
const USUAL_HABIT: f64 = 0.03;
/// In a reading that is good on the whole, one sound of forty gathers marks by chance, so its marks must be this rare.
const CHANCE_IN_GOOD_READING: f64 = 1e-4;

const VOICED_AND_VOICELESS: [(&str, &str); 8] =
    [("B", "P"), ("D", "T"), ("G", "K"), ("V", "F"), ("Z", "S"), ("DH", "TH"), ("JH", "CH"), ("ZH", "SH")];

/// An error that is taught once, whichever sounds it touches.
struct Habit {
    topic: Topic,
    title: &'static str,
    /// What was counted, and what happened to it.
    tokens: &'static str,
    fate: &'static str,
    how: &'static str,
    is_at_risk: fn(&Attempt) -> bool,
    is_shown: fn(&Attempt) -> bool,
}

const HABITS: [Habit; 3] = [
    Habit {
        topic: Topic::VoicedEndings,
        title: "Voiced sounds at the ends of words",
        tokens: "voiced endings",
        fate: "lost their voice",
        how: "Make the vowel before the ending about twice as long, and say the ending itself softly. That is how \
              listeners tell “bag” from “back”.",
        is_at_risk: |token| token.is_in_ending() && voiceless(token.sound()).is_some(),
        is_shown: |token| token.substitute() == voiceless(token.sound()),
    },
    Habit {
        topic: Topic::DroppedEndings,
        title: "The ends of words",
        tokens: "final consonants",
        fate: "were left out",
        how: "Finish each word before you start the next. Practise by joining the last sound to a vowel, as in \
              “find it” and “asked us”.",
        is_at_risk: |token| token.is_in_ending(),
        is_shown: |token| token.is_left_out(),
    },
    Habit {
        topic: Topic::AddedVowels,
        title: "Consonants with no vowel after them",
        tokens: "consonants",
        fate: "were followed by an extra vowel",
        how: "Go straight from one consonant to the next, and stop at the last one. Whisper the word and tap its \
              syllables: “street” and “asked” have only one each.",
        is_at_risk: |token| token.is_english_consonant() && (token.is_in_ending() || token.has_added_vowel()),
        is_shown: |token| token.has_added_vowel(),
    },
];

fn voiceless(sound: &str) -> Option<&'static str> {
    VOICED_AND_VOICELESS.iter().find(|(voiced, _)| *voiced == sound).map(|&(_, voiceless)| voiceless)
}

/// Finds advice in a learner's phones.
pub(super) struct SoundCoach {
    pub phrasebook: Phrasebook,
    pub pairs: PairFinder,
    pub is_english: bool,
}

impl SoundCoach {
    /// The surest first. A token that a habit explains is not counted again for its sound.
    pub fn advise(&self, mut tokens: Vec<Attempt>) -> Vec<Advice> {
        let least = if has_many_marks(&tokens) { 0.0 } else { -CHANCE_IN_GOOD_READING.ln() };
        let mut found = Vec::new();
        for habit in HABITS.iter().filter(|_| self.is_english) {
            if let Some(advice) = self.about_habit(habit, &tokens) {
                found.push(advice);
                tokens.retain(|token| !((habit.is_at_risk)(token) && (habit.is_shown)(token)));
            }
        }
        let mut by_sound = BTreeMap::<&str, Vec<Attempt>>::new();
        tokens.into_iter().for_each(|token| by_sound.entry(token.sound()).or_default().push(token));
        let sounds = by_sound.iter().filter_map(|(sound, tokens)| self.about_sound(sound, tokens));
        found.extend(sounds.filter(|&(surprise, _)| surprise > least));
        found.sort_by(|a, b| b.0.total_cmp(&a.0));
        found.into_iter().map(|(_, advice)| advice).collect()
    }

    fn about_habit(&self, habit: &Habit, tokens: &[Attempt]) -> Option<(f64, Advice)> {
        let (shown, kept): (Vec<Attempt>, Vec<Attempt>) =
            tokens.iter().copied().filter(habit.is_at_risk).partition(habit.is_shown);
        let tries = shown.len() + kept.len();
        let surprise = surprise(shown.len(), tries, USUAL_HABIT)?;
        let sounds = ranked(shown.iter().map(Attempt::sound));
        let symbols: Vec<String> =
            sounds.iter().take(4).map(|(sound, _)| format!("/{}/", self.phrasebook.symbol(sound))).collect();
        let finding =
            format!("{} of {tries} {} {}: {}.", shown.len(), habit.tokens, habit.fate, symbols.join(", "));
        let changes: Vec<(&str, Option<&str>)> = match habit.topic {
            Topic::VoicedEndings => sounds.iter().map(|&(sound, _)| (sound, voiceless(sound))).collect(),
            Topic::DroppedEndings => sounds.iter().map(|&(sound, _)| (sound, None)).collect(),
            _ => Vec::new(),
        };
        let advice = Advice {
            minimal_pairs: self.pairs.ending(&changes),
            examples: clearest(shown),
            ..advice(habit.topic, habit.title, finding, habit.how)
        };
        Some((surprise, advice))
    }

    fn about_sound(&self, sound: &str, tokens: &[Attempt]) -> Option<(f64, Advice)> {
        let marks = tokens.iter().filter(|token| token.is_marked()).count();
        let of_fate =
            usual_fate(tokens).and_then(|(_, count)| surprise(count, tokens.len(), USUAL_SUBSTITUTIONS));
        let surprise =
            surprise(marks, tokens.len(), USUAL_MARKS).into_iter().chain(of_fate).reduce(f64::max)?;
        tokens.iter().any(Attempt::is_wrong).then(|| (surprise, self.describe(sound, tokens)))
    }

    /// Advice on a sound of which some tokens are marked, whether or not that is a habit.
    pub fn describe(&self, sound: &str, tokens: &[Attempt]) -> Advice {
        let marked: Vec<Attempt> = tokens.iter().copied().filter(Attempt::is_marked).collect();
        let times = |count: usize| match count {
            1 => "once".to_owned(),
            _ => format!("{count} times in {}", tokens.len()),
        };
        let fate = usual_fate(tokens);
        let finding = match fate {
            Some((Some(other), count)) => {
                format!("Heard as {}, {}.", self.phrasebook.describe(other), times(count))
            }
            Some((None, count)) => format!("Left out {}.", times(count)),
            None => format!("Unclear or wrong {}.", times(marked.len())),
        };
        let own_pairs =
            fate.map(|(other, _)| self.pairs.contrasting(sound, other)).filter(|pairs| !pairs.is_empty());
        let usual_pairs = || Some(self.pairs.contrasting(sound, Some(self.phrasebook.neighbour(sound)?)));
        Advice {
            phone: Some(sound.to_owned()),
            heard: fate.and_then(|(other, _)| other).map(str::to_owned),
            minimal_pairs: own_pairs.or_else(usual_pairs).unwrap_or_default(),
            examples: clearest(marked),
            ..advice(Topic::Sound, &self.phrasebook.describe(sound), finding, self.phrasebook.how(sound))
        }
    }
}

/// What the marked tokens were most often heard as, and how often, if one thing stands out. `None` is nothing at all.
fn usual_fate<'a>(tokens: &[Attempt<'a>]) -> Option<(Option<&'a str>, usize)> {
    let marks = tokens.iter().filter(|token| token.is_marked()).count();
    let fates = tokens.iter().filter(|token| token.is_left_out() || token.substitute().is_some());
    let commonest = ranked(fates.map(Attempt::substitute)).into_iter().next();
    commonest.filter(|&(_, count)| count >= marks.min(2) && 3 * count >= marks)
}

/// The words whose errors are surest.
pub(super) fn clearest(mut tokens: Vec<Attempt>) -> Vec<Example> {
    tokens.sort_by(|a, b| b.phone().error_chance.total_cmp(&a.phone().error_chance));
    examples(tokens.iter().map(|token| token.placed))
}
