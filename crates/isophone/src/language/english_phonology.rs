//! What a comparison of English vowels needs to know: which are weak, and which mergers have names.

use isophone_io::pronouncing::lookup_form;

use super::english::english_dictionary;
use super::stress::{is_arpabet_vowel, split_stress};

/// Words that are usually unstressed in running speech, whatever the dictionary marks.
const FUNCTION_WORDS: &str = "a am an and are as at be been but by can could did do does for from had has have he \
    he'd he'll he's her him his i i'd i'll i'm i've if in into is it it's its just me must my nor of on onto or our \
    shall she she'd she'll she's should so some than that that's the their them there there's they they'd they'll \
    they're they've to uh um us was we we'd we'll we're we've were will with would you you'd you'll you're you've your";

pub(crate) fn function_words() -> impl Iterator<Item = &'static str> {
    FUNCTION_WORDS.split(' ')
}

/// The stress that the dictionary gives an ARPAbet vowel in a word, between these neighbours. A neighbour outside the
/// word is empty. The vowel need not be the dictionary's, since accents differ.
pub(crate) fn stress_in_word(word: &str, [previous, vowel, next]: [&str; 3]) -> Option<u8> {
    let is = |phone: Option<&&str>, label: &str| {
        split_stress(phone.unwrap_or(&"")).0.eq_ignore_ascii_case(split_stress(label).0)
    };
    let dictionary = english_dictionary();
    let mut best = (1, None);
    for pronunciation in dictionary.pronunciations(&lookup_form(word)) {
        let phones: Vec<&str> = pronunciation.split(' ').collect();
        for (place, phone) in
            phones.iter().enumerate().filter(|(_, phone)| is_arpabet_vowel(split_stress(phone).0))
        {
            let matches = [
                is(phones[..place].last(), previous),
                is(Some(phone), vowel),
                is(phones.get(place + 1), next),
            ];
            let score = matches.into_iter().filter(|&matches| matches).count();
            if score > best.0 {
                best = (score, split_stress(phone).1);
            }
        }
    }
    best.1
}

/// A merger that dialectologists know by two words.
pub(crate) struct Merger {
    pub name: &'static str,
    /// The labels of each side in ARPAbet, IPA and SAMPA, the likeliest first.
    pub labels: [&'static [&'static str]; 2],
    /// What follows the labels in their categories' names.
    pub environment: &'static str,
}

const LOT: &[&str] = &["AA", "aa", "ɑ", "ɒ", "Q", "A"];
const THOUGHT: &[&str] = &["AO", "ao", "ɔ", "ɔː", "ɒː", "ɒ", "O:", "O"];
const KIT: &[&str] = &["IH", "ih", "ɪ", "I"];
const DRESS: &[&str] = &["EH", "eh", "ɛ", "E"];
const FOOT: &[&str] = &["UH", "uh", "ʊ", "U"];

/// The first two are reported whatever is found.
pub(crate) const MERGERS: [Merger; 11] = [
    Merger { name: "cot–caught", labels: [LOT, THOUGHT], environment: "" },
    Merger { name: "pin–pen", labels: [KIT, DRESS], environment: "+N" },
    Merger { name: "feel–fill", labels: [&["IY", "iy", "iː", "i", "i:"], KIT], environment: "+L" },
    Merger { name: "fail–fell", labels: [&["EY", "ey", "eɪ", "ej", "eI"], DRESS], environment: "+L" },
    Merger {
        name: "pool–pull", labels: [&["UW", "uw", "uː", "ʉː", "u", "u:"], FOOT], environment: "+L"
    },
    Merger {
        name: "pole–pull",
        labels: [&["OW", "ow", "oʊ", "əʊ", "əw", "@U", "oU"], FOOT],
        environment: "+L",
    },
    Merger { name: "salary–celery", labels: [&["AE", "ae", "æ", "{"], DRESS], environment: "+L" },
    Merger { name: "card–cord", labels: [LOT, THOUGHT], environment: "+R" },
    Merger { name: "foot–strut", labels: [FOOT, &["AH", "ah", "ʌ", "ɐ", "V"]], environment: "" },
    Merger { name: "thin–fin", labels: [&["TH", "th", "θ"], &["F", "f"]], environment: "" },
    Merger { name: "wine–vine", labels: [&["W", "w"], &["V", "v"]], environment: "" },
];

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_vowel_gets_the_stress_of_its_place_in_the_word() {
        assert_eq!(stress_in_word("Above", ["", "AH", "B"]), Some(0));
        assert_eq!(stress_in_word("above", ["B", "AH", "V"]), Some(1));
        assert_eq!(stress_in_word("above", ["B", "UH", "V"]), Some(1));
        assert_eq!(stress_in_word("zzyzzxq", ["Z", "IH", "Z"]), None);
    }
}
