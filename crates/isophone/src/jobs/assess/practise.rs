//! Which of a learner's sounds are most worth work.

use std::collections::{BTreeMap, BTreeSet};

use isophone_core::assessment::{Advice, DOUBTFUL_BELOW, Example, Sentence};

use crate::language::stress::split_stress;

const MOST_SOUNDS: usize = 4;
const MOST_EXAMPLES: usize = 3;
/// A sound starts with this many good tokens to its credit, so that a rare one must be clearly bad to lead.
const PRIOR_TOKENS: f32 = 4.0;
/// One weak token in two or three is a false alarm, so fewer than this are no evidence.
const FEWEST_WEAK_TOKENS: usize = 3;
const LEAST_WEAK_SHARE: f32 = 0.3;

struct Attempt<'a> {
    score: f32,
    heard: Option<&'a str>,
    example: Example,
}

/// The few sounds that were weak again and again, the worst first. Words whose phones were guessed do not count.
pub fn sounds_to_practise(sentences: &[Sentence]) -> Vec<Advice> {
    let mut tokens = BTreeMap::<&str, Vec<Attempt>>::new();
    for (sentence, words) in sentences.iter().map(|sentence| &sentence.words).enumerate() {
        for (position, word) in words.iter().enumerate().filter(|(_, word)| !word.guessed) {
            for (phone, score) in word.phones.iter().filter_map(|phone| Some((phone, phone.score?))) {
                let heard = phone.heard.as_deref().filter(|&heard| heard != phone.phone);
                let example = Example { word: word.word.clone(), sentence, position };
                tokens.entry(split_stress(&phone.phone).0).or_default().push(Attempt {
                    score,
                    heard,
                    example,
                });
            }
        }
    }
    let mut ranked: Vec<(f32, Advice)> =
        tokens.into_iter().filter_map(|(phone, tokens)| advise(phone, tokens)).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    ranked.into_iter().take(MOST_SOUNDS).map(|(_, advice)| advice).collect()
}

/// How much a sound loses on average, and the advice about it.
fn advise(phone: &str, mut tokens: Vec<Attempt>) -> Option<(f32, Advice)> {
    let loss =
        tokens.iter().map(|token| 2.0 - token.score).sum::<f32>() / (tokens.len() as f32 + PRIOR_TOKENS);
    tokens.sort_by(|a, b| a.score.total_cmp(&b.score));
    let weak = &tokens[..tokens.partition_point(|token| token.score < DOUBTFUL_BELOW)];
    if weak.len() < FEWEST_WEAK_TOKENS || (weak.len() as f32) < LEAST_WEAK_SHARE * tokens.len() as f32 {
        return None;
    }
    let mut substitutes = BTreeMap::<&str, usize>::new();
    weak.iter().filter_map(|token| token.heard).for_each(|heard| *substitutes.entry(heard).or_default() += 1);
    let commonest = substitutes.into_iter().max_by_key(|&(_, count)| count);
    let heard = commonest
        .filter(|&(_, count)| count >= 2 && 3 * count >= weak.len())
        .map(|(heard, _)| heard.to_owned());
    let mut seen = BTreeSet::new();
    let examples = weak.iter().map(|token| &token.example).filter(|example| seen.insert(&example.word));
    let examples = examples.take(MOST_EXAMPLES).cloned().collect();
    Some((loss, Advice { phone: phone.to_owned(), tokens: tokens.len(), weak: weak.len(), heard, examples }))
}

/// As in `TH heard as S (think, three); V (very)`.
pub fn advice_in_words(practise: &[Advice]) -> String {
    let line = |Advice { phone, heard, examples, .. }: &Advice| {
        let words: Vec<&str> = examples.iter().map(|example| example.word.as_str()).collect();
        let heard = heard.as_ref().map(|heard| format!(" heard as {heard}")).unwrap_or_default();
        format!("{phone}{heard} ({})", words.join(", "))
    };
    practise.iter().map(line).collect::<Vec<_>>().join("; ")
}

#[cfg(test)]
mod tests {
    use isophone_core::assessment::{Phone, Status, Word};

    use super::*;

    fn advice(tokens: &[(&str, &str, f32, &str)]) -> String {
        let word = |&(word, phone, score, heard): &(&str, &str, f32, &str)| {
            let phone = Phone {
                phone: phone.into(),
                start: 0.0,
                end: 0.1,
                score: Some(score),
                heard: Some(heard.into()),
            };
            Word { word: word.into(), start: 0.0, end: 0.1, score: None, guessed: false, phones: vec![phone] }
        };
        let (file, text, words) = (String::new(), String::new(), tokens.iter().map(word).collect());
        let sentence = Sentence {
            file,
            text,
            start: 0.0,
            end: 1.0,
            status: Status::Ok,
            scores: None,
            words,
            audio: None,
        };
        advice_in_words(&sounds_to_practise(&[sentence]))
    }

    #[test]
    fn a_repeated_error_is_named_and_a_rare_one_is_not() {
        let th = [("think", "TH", 0.9, "S"), ("three", "TH", 0.4, "S"), ("think", "TH", 1.0, "F")];
        let others = [("very", "V", 0.0, "W"), ("van", "V", 0.0, "W"), ("see", "S", 2.0, "S")];
        assert_eq!(advice(&[th, others].concat()), "TH heard as S (three, think)");
        assert_eq!(advice(&[&th[..], &[("both", "TH", 2.0, "TH"); 12]].concat()), "");
    }
}
