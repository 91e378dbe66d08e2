use isophone_core::assessment::{Mark, Phone, Word};

use super::*;
use crate::language::english::english_dictionary;
use crate::models::speech::SpeechModel;

/// Words with their errors: `think:TH>S` was heard with /s/, and `find:D>` without its /d/.
fn advised(reading: &str) -> (Vec<Advice>, String) {
    let dictionary = english_dictionary();
    let word = |written: &str| {
        let (word, error) = written.split_once(':').unwrap_or((written, ">"));
        let (wrong, heard) = error.split_once('>').unwrap();
        let phone = |label: &str| {
            let (mark, heard) = match heard {
                _ if label != wrong => (Mark::Good, Some(label.to_owned())),
                "" => (Mark::Missing, None),
                _ => (Mark::Wrong, Some(heard.replace('+', " "))),
            };
            Phone { phone: label.into(), heard, mark, ..Phone::default() }
        };
        let phones = dictionary.pronunciations(word)[0].split(' ').map(phone).collect();
        Word { word: word.into(), phones, ..Word::default() }
    };
    let sentence = Sentence { words: reading.split_whitespace().map(word).collect(), ..Sentence::default() };
    Coach::new(&SpeechModel::english().unwrap().lexicon).advise(&[sentence], &Delivery::default())
}

#[test]
fn a_repeated_error_gets_instructions_and_true_minimal_pairs() {
    let (practise, next_step) = advised("think:TH>S three:TH>S both very:V>W");
    assert_eq!(in_brief(&practise), "TH heard as S (think, three)");
    assert_eq!(next_step, "Work on /θ/ as in “think”. Heard as /s/ as in “sun”, 2 times in 3.");
    assert!(practise[0].how.contains("between your teeth") && practise[0].minimal_pairs.len() == 5);
    let dictionary = english_dictionary();
    for [word, other] in &practise[0].minimal_pairs {
        assert_eq!(
            dictionary.pronunciations(word)[0].replace("TH", "S"),
            dictionary.pronunciations(other)[0]
        );
    }
}

#[test]
fn a_habit_across_sounds_is_taught_once() {
    let topics = |reading| advised(reading).0.iter().map(|advice| advice.topic).collect::<Vec<_>>();
    assert_eq!(topics("bag:G>K red:D>T bed:D>T five:V>F big day"), [Topic::VoicedEndings]);
    assert_eq!(topics("find:D> cat:T> like:K> sun"), [Topic::DroppedEndings]);
    assert_eq!(topics("big:G>G+AH0 cat:T>T+AH0 like:K>K+AH0"), [Topic::AddedVowels]);
    assert_eq!(topics("day:D>T do:D>T"), [Topic::Sound]);
}

#[test]
fn a_weak_vowel_is_not_taught_as_the_vowel_of_cup() {
    let (practise, _) = advised("about:AH0>AA sofa:AH0>AA ago:AH0>AA cup");
    assert_eq!(practise[0].title, "/ə/ as at the start of “about”");
    assert!(!format!("{practise:?}").contains("cup"));
}

#[test]
fn with_no_habit_the_next_step_says_why() {
    let good = "both these things are worth the money ".repeat(6);
    assert!(advised(&format!("{good} think:TH>S")).1.starts_with("Nothing stands out"));
    assert!(advised("both").1.starts_with("Read a few more"));
    assert!(advised("very:V>W good").1.contains("“very”"));
    assert!(advised("").1.starts_with("Record again"));
}
