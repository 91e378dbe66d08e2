//! What a learner should practise, from the marks and the prosody of their readings.

mod delivery;
mod pairs;
pub(super) mod sounds;
pub(super) mod tally;
#[cfg(test)]
mod tests;

use isophone_core::assessment::Sentence;
use isophone_core::feedback::{Advice, Delivery, Example, Topic};

use self::pairs::PairFinder;
use self::sounds::{SoundCoach, clearest};
use self::tally::{Attempt, attempts, has_many_marks, ranked};
use crate::language::articulation::Phrasebook;
use crate::language::lexicon::Lexicon;

const MOST_SOUNDS: usize = 4;
/// About three sentences. With fewer phones, most sounds have not come up twice.
const FEWEST_PHONES: usize = 80;
/// Experts give a fluent learner this total.
const FLUENT_TOTAL: f32 = 8.0;

/// Gives advice in terms of one model's phones and dictionary.
pub(crate) struct Coach(SoundCoach);

impl Coach {
    pub fn new(lexicon: &Lexicon) -> Self {
        let is_english = lexicon.is_english();
        Self(SoundCoach {
            phrasebook: Phrasebook::new(is_english),
            pairs: PairFinder::new(lexicon),
            is_english,
        })
    }

    pub fn phrasebook(&self) -> Phrasebook {
        self.0.phrasebook
    }

    /// Advice on each sound that was wrong in one reading, the most often wrong first.
    pub fn tips(&self, sentence: &Sentence) -> Vec<Advice> {
        let tokens = attempts(std::slice::from_ref(sentence));
        let wrong = tokens.iter().filter(|token| token.is_wrong()).map(Attempt::sound);
        let tip = |(sound, _)| {
            let own: Vec<Attempt> = tokens.iter().copied().filter(|token| token.sound() == sound).collect();
            self.0.describe(sound, &own)
        };
        ranked(wrong).into_iter().take(MOST_SOUNDS).map(tip).collect()
    }

    /// What to practise, the most useful first, and the next step in one sentence.
    pub fn advise(&self, sentences: &[Sentence], delivery: &Delivery) -> (Vec<Advice>, String) {
        let tokens = attempts(sentences);
        let mut practise = Vec::from_iter(delivery::about_unread_words(sentences));
        practise.extend(self.0.advise(tokens.clone()).into_iter().take(MOST_SOUNDS));
        if self.0.is_english {
            practise.extend(delivery::about_prosody(sentences, delivery));
        }
        let next_step = match practise.first() {
            Some(Advice { title, finding, .. }) => {
                let mut letters = title.chars();
                let title: String =
                    letters.next().into_iter().flat_map(char::to_lowercase).chain(letters).collect();
                format!("Work on {title}. {finding}")
            }
            None => without_a_habit(&tokens, mean_total(sentences)),
        };
        (practise, next_step)
    }
}

pub(crate) fn mean_total(sentences: &[Sentence]) -> Option<f32> {
    let totals: Vec<f32> = sentences.iter().filter_map(|sentence| Some(sentence.scores?.total)).collect();
    (!totals.is_empty()).then(|| totals.iter().sum::<f32>() / totals.len() as f32)
}

fn without_a_habit(tokens: &[Attempt], total: Option<f32>) -> String {
    let sure = tokens.iter().copied().filter(Attempt::is_wrong).collect();
    let words: Vec<String> = clearest(sure).iter().map(|example| format!("“{}”", example.word)).collect();
    if tokens.is_empty() {
        "Record again: no reading could be assessed.".into()
    } else if has_many_marks(tokens) && !words.is_empty() {
        format!(
            "Say these words again after a model: {}. No one sound has gone wrong repeatedly.",
            words.join(", ")
        )
    } else if tokens.len() < FEWEST_PHONES {
        "Read a few more sentences: there is too little yet to show a habit.".into()
    } else if total.is_some_and(|total| total < FLUENT_TOTAL) {
        "Listen to a model and repeat whole sentences after it. No one sound stands out.".into()
    } else if words.len() > 1 {
        format!("No habit stands out. Listen again to {}, which each had a sound marked.", words.join(", "))
    } else {
        "Nothing stands out to practise in these readings.".into()
    }
}

/// The sounds and their habits, as in `TH heard as S (think, three); V (very)`.
pub fn in_brief(practise: &[Advice]) -> String {
    let line = |Advice { topic, phone, heard, title, examples, .. }: &Advice| {
        let words: Vec<&str> = examples.iter().map(|Example { word, .. }| word.as_str()).collect();
        let words = if words.is_empty() { String::new() } else { format!(" ({})", words.join(", ")) };
        match (topic, phone, heard) {
            (Topic::Sound, Some(phone), Some(heard)) => format!("{phone} heard as {heard}{words}"),
            (Topic::Sound, Some(phone), None) => format!("{phone}{words}"),
            _ => format!("{}{words}", title.to_lowercase()),
        }
    };
    practise.iter().map(line).collect::<Vec<_>>().join("; ")
}
