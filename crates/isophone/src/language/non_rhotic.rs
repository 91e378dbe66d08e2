//! English as it is spoken where /r/ is said only before a vowel.

use crate::language::stress::{is_arpabet_vowel, split_stress};

/// A pronunciation's labels, each with the phone that its end sounds like. That end gets no label of its own.
pub(crate) type Form<'a> = Vec<(&'a str, Option<&'static str>)>;

/// How a vowel may end in place of its /r/: held, in a schwa as in "here", or closing as an American /l/ does.
fn endings(vowel: &str) -> [Option<&'static str>; 3] {
    match split_stress(vowel).0 {
        "AO" | "OW" => [None, Some("AH"), Some("L")],
        _ => [None, Some("AH"), Some("AH")],
    }
}

/// The ways in which such a speaker says a word, if they differ from the dictionary's. The vowels stay the same.
pub(crate) fn forms(labels: &[String]) -> Vec<Form<'_>> {
    let is_vowel = |at: usize| labels.get(at).is_some_and(|label| is_arpabet_vowel(split_stress(label).0));
    let is_dropped = |at: usize| {
        at > 0 && labels.get(at).is_some_and(|label| label == "R") && is_vowel(at - 1) && !is_vowel(at + 1)
    };
    if !(0..labels.len()).any(is_dropped) {
        return Vec::new();
    }
    let form = |ending: usize| {
        let kept = (0..labels.len()).filter(|&at| !is_dropped(at));
        kept.map(|at| (labels[at].as_str(), endings(&labels[at])[ending].filter(|_| is_dropped(at + 1))))
            .collect()
    };
    let mut forms: Vec<Form> = (0..3).map(form).collect();
    forms.dedup();
    forms
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_r_that_no_vowel_follows_is_left_out() {
        let said = |word: &str| {
            let labels: Vec<String> = word.split(' ').map(str::to_owned).collect();
            let shown = |form: &Form| {
                form.iter().map(|(label, end)| [*label, end.map_or("", |_| "+")].concat()).collect()
            };
            forms(&labels).iter().map(shown).collect::<Vec<String>>()
        };
        assert_eq!(said("K AA1 R T"), ["KAA1T", "KAA1+T"]);
        assert_eq!(said("R IH1 R"), ["RIH1", "RIH1+"]);
        assert!(said("K R AE1 R IY0").is_empty());
    }
}
