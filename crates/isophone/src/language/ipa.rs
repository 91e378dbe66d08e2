//! The English phones that stand in for any phone of the IPA, by their articulatory features.

use isophone_core::acoustic::{Blend, Class, Phone, SILENCE, STATES_PER_PHONE, classes_of};
use unicode_normalization::UnicodeNormalization;

use self::Manner::{Affricate, Approximant, Fricative, Lateral, Nasal, Stop, Tap};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Manner {
    Stop,
    Affricate,
    Fricative,
    Nasal,
    Tap,
    Lateral,
    Approximant,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Sound {
    /// The place runs from 0 at the lips to 10 at the glottis.
    Consonant { manner: Manner, place: f32, voicing: f32 },
    /// From 0 for close to 6 for open, and from 0 for front to 2 for back.
    Vowel { height: f32, backness: f32, rounding: f32 },
}

/// A letter for each place: bilabial, labiodental, dental, alveolar, postalveolar, retroflex, palatal, velar, uvular,
/// pharyngeal and glottal. Each row has its voicing.
const CONSONANTS: [(Manner, f32, &str); 19] = [
    (Stop, 0.0, "p--t-ʈckqʡʔ"),
    (Stop, 1.0, "b--d-ɖɟɡɢ--"),
    (Stop, 1.0, "ɓ--ɗ--ʄɠʛ--"),
    (Stop, 1.0, "-------g---"),
    (Stop, 0.0, "ʘ-ǀǃǁ-ǂ----"),
    (Affricate, 0.0, "---ʦʧ-ʨ----"),
    (Affricate, 1.0, "---ʣʤ-ʥ----"),
    (Fricative, 0.0, "ɸfθsʃʂçxχħh"),
    (Fricative, 1.0, "βvðzʒʐʝɣʁʕɦ"),
    (Fricative, 0.0, "---ɬɕ-ɧ--ʜ-"),
    (Fricative, 1.0, "---ɮʑ----ʢ-"),
    (Nasal, 1.0, "mɱ-n-ɳɲŋɴ--"),
    (Tap, 1.0, "-ⱱ-ɾ-ɽ-----"),
    (Tap, 1.0, "ʙ--r----ʀ--"),
    (Tap, 1.0, "---ɺ-------"),
    (Lateral, 1.0, "---l-ɭʎʟ---"),
    (Lateral, 1.0, "----ɫ------"),
    (Approximant, 1.0, "wʋ-ɹ-ɻjɰ---"),
    (Approximant, 0.5, "ʍ-----ɥ----"),
];
/// From close to open. Each row is front, central and back, first unrounded and then rounded.
const VOWELS: [&str; 7] = ["iyɨʉɯu", "ɪʏᵻᵿ-ʊ", "eøɘɵɤo", "--ə---", "ɛœɜɞʌɔ", "æ-ɐ---", "-ɶa-ɑɒ"];
/// R-coloured vowels, by their plain ones.
const RHOTIC_VOWELS: [(char, char); 2] = [('ɚ', 'ə'), ('ɝ', 'ɜ')];

/// What each English phone can sound like: a vowel at its beginning, middle and end, and a consonant in its
/// allophones, the usual one first.
const ENGLISH_VOWELS: [(&str, &str); 15] = [
    ("AA", "ɑɑɑ"),
    ("AE", "æææ"),
    ("AH", "ɐɐə"),
    ("AO", "ɔɔɔ"),
    ("AW", "aaɔ"),
    ("AY", "aaɛ"),
    ("EH", "ɛɛɛ"),
    ("ER", "ɜɜɜ"),
    ("EY", "eeɪ"),
    ("IH", "ɪɪɪ"),
    ("IY", "iii"),
    ("OW", "ooo"),
    ("OY", "ooe"),
    ("UH", "ʊʊʊ"),
    ("UW", "uuu"),
];
const ENGLISH_CONSONANTS: [(&str, &str); 24] = [
    ("B", "b"),
    ("CH", "ʧ"),
    ("D", "dɾ"),
    ("DH", "ð"),
    ("F", "f"),
    ("G", "ɡ"),
    ("HH", "hɦx"),
    ("JH", "ʤ"),
    ("K", "k"),
    ("L", "lɫ"),
    ("M", "m"),
    ("N", "n"),
    ("NG", "ŋ"),
    ("P", "p"),
    ("R", "ɹr"),
    ("S", "s"),
    ("SH", "ʃ"),
    ("T", "tɾʔ"),
    ("TH", "θ"),
    ("V", "v"),
    ("W", "w"),
    ("Y", "j"),
    ("Z", "z"),
    ("ZH", "ʒ"),
];
/// What the differences between two sounds cost. Those of vowels are in steps of backness, and voicing costs 1.
const VOWEL_WEIGHT: f32 = 2.0;
const HEIGHT_STEP: f32 = 0.6;
const ROUNDING_STEP: f32 = 0.7;
const PLACE_WEIGHT: f32 = 1.2;
const NEAR_MANNER_COST: f32 = 2.0;
const OTHER_MANNER_COST: f32 = 6.0;
/// What the further stand-ins cost: a phone's middle for its edge, a glide for a vowel, a glide or /h/ for a
/// consonant's release, and a pause for a closure.
const OTHER_STATE_COST: f32 = 3.0;
const GLIDE_COST: f32 = 2.0;
const RELEASE_COST: f32 = 1.0;
const CLOSURE_COST: f32 = 3.0;
/// Stand-ins that cost this much more than the nearest are left out.
const FURTHEST_STAND_IN: f32 = 6.0;

fn sound_of(letter: char) -> Option<Sound> {
    let letter = RHOTIC_VOWELS.iter().find(|pair| pair.0 == letter).map_or(letter, |pair| pair.1);
    let place_in = |row: &str| row.chars().position(|known| known == letter && letter != '-');
    let consonant = CONSONANTS.iter().find_map(|&(manner, voicing, row)| {
        Some(Sound::Consonant { manner, place: place_in(row)? as f32, voicing })
    });
    consonant.or_else(|| {
        let (height, column) =
            VOWELS.iter().enumerate().find_map(|(height, row)| Some((height, place_in(row)?)))?;
        Some(Sound::Vowel {
            height: height as f32,
            backness: (column / 2) as f32,
            rounding: (column % 2) as f32,
        })
    })
}

/// The letters of a label, without their accents. `ç` is a letter of its own.
fn letters(label: &str) -> impl Iterator<Item = char> {
    let plain = |letter: char| if letter == 'ç' { letter } else { letter.nfd().next().unwrap_or(letter) };
    label.chars().map(plain).filter(|letter| !is_mark(*letter))
}

/// Whether a symbol only modifies a letter, as those of length, tone, stress and secondary articulation do.
fn is_mark(symbol: char) -> bool {
    matches!(symbol, '\u{2b0}'..='\u{36f}' | '\u{1d2c}'..='\u{1d6a}' | '\u{1d9b}'..='\u{1dff}' | '⁰'..='ⁿ' | '0'..='9')
        || "¹²³:'’.‿ꜜꜛ".contains(symbol)
}

/// Whether a label is one phone of the IPA, such as `a`, `t͡ʃʰ`, `ᵐb` or `aɪ̯˥˩`.
pub(crate) fn is_phone(label: &str) -> bool {
    const MOST_LETTERS: usize = 3;
    (1..=MOST_LETTERS).contains(&letters(label).count())
        && letters(label).all(|letter| sound_of(letter).is_some())
}

/// The phones of a pronunciation in the IPA, or `None` if it is in something else. One that is written without
/// spaces is split into letters with their marks, unless it can be one phone.
pub(crate) fn phones_of(labels: &[&str]) -> Option<Vec<String>> {
    let is_vowel = |letter| matches!(sound_of(letter), Some(Sound::Vowel { .. }));
    let mut phones: Vec<String> = match labels {
        [word] if !is_phone(word) || (letters(word).any(is_vowel) && !letters(word).all(is_vowel)) => {
            split(word)
        }
        _ => labels.iter().map(|&label| label.to_owned()).collect(),
    };
    // Marks of stress, tone and syllables that stand alone take no time.
    phones.retain(|label| letters(label).next().is_some());
    (!phones.is_empty() && phones.iter().all(|label| is_phone(label))).then_some(phones)
}

fn split(word: &str) -> Vec<String> {
    let mut phones = Vec::<String>::new();
    for symbol in word.chars().filter(|symbol| !"ˈˌ.‿".contains(*symbol)) {
        let is_open = |last: &&mut String| {
            is_mark(symbol) || last.ends_with(['\u{361}', '\u{35c}']) || letters(last).next().is_none()
        };
        match phones.last_mut().filter(is_open) {
            Some(last) => last.push(symbol),
            None => phones.push(symbol.into()),
        }
    }
    phones
}

/// How unlike two sounds are, in about the units of the search's scores.
fn distance(one: Sound, other: Sound) -> f32 {
    match (one, other) {
        (
            Sound::Vowel { height, backness, rounding },
            Sound::Vowel { height: h, backness: b, rounding: r },
        ) => {
            VOWEL_WEIGHT
                * (HEIGHT_STEP * (height - h).abs()
                    + (backness - b).abs()
                    + ROUNDING_STEP * (rounding - r).abs())
        }
        (
            Sound::Consonant { manner, place, voicing },
            Sound::Consonant { manner: m, place: p, voicing: v },
        ) => {
            let is_pair = |a, b| (manner, m) == (a, b) || (manner, m) == (b, a);
            let are_near = is_pair(Stop, Affricate)
                || is_pair(Affricate, Fricative)
                || is_pair(Tap, Lateral)
                || is_pair(Lateral, Approximant)
                || (voicing + v == 2.0
                    && (is_pair(Stop, Fricative) || is_pair(Stop, Tap) || is_pair(Fricative, Approximant)));
            let manners = if manner == m {
                0.0
            } else if are_near {
                NEAR_MANNER_COST
            } else {
                OTHER_MANNER_COST
            };
            manners + PLACE_WEIGHT * (place - p).abs().sqrt() + (voicing - v).abs()
        }
        _ => f32::INFINITY,
    }
}

/// Each English phone, with its distance from a sound at one of its states.
fn distances(sound: Sound, state: usize) -> impl Iterator<Item = (&'static str, f32)> {
    const ALLOPHONE_COST: f32 = 0.5;
    let from = move |letter: char| sound_of(letter).map_or(f32::INFINITY, |english| distance(sound, english));
    let vowels = ENGLISH_VOWELS
        .into_iter()
        .map(move |(name, course)| (name, course.chars().nth(state).map_or(f32::INFINITY, from)));
    vowels.chain(ENGLISH_CONSONANTS.into_iter().map(move |(name, allophones)| {
        let costs = allophones
            .chars()
            .enumerate()
            .map(|(rank, letter)| from(letter) + if rank > 0 { ALLOPHONE_COST } else { 0.0 });
        (name, costs.fold(f32::INFINITY, f32::min))
    }))
}

/// How unlike two English phones are. It is infinite between a vowel and a consonant.
pub(crate) fn english_distance(one: &str, other: &str) -> f32 {
    let letters = ENGLISH_VOWELS.iter().chain(&ENGLISH_CONSONANTS).find(|known| known.0 == one);
    let sound = letters.and_then(|known| sound_of(known.1.chars().next()?));
    sound
        .and_then(|sound| distances(sound, 0).find(|found| found.0 == other))
        .map_or(f32::INFINITY, |found| found.1)
}

/// The sounds that a phone passes through. A stop with a fricative after it is also an affricate.
fn course(label: &str) -> (Vec<Sound>, Option<Sound>) {
    let before =
        label.chars().take_while(|&symbol| is_mark(symbol)).filter(|symbol| "ᵐⁿᵑᶮ".contains(*symbol));
    let mut sounds: Vec<Sound> =
        before.flat_map(|symbol| symbol.nfkd()).chain(letters(label)).filter_map(sound_of).collect();
    sounds.dedup();
    let affricate = match sounds[..] {
        [Sound::Consonant { manner: Stop, .. }, Sound::Consonant { manner: Fricative, place, voicing }] => {
            Some(Sound::Consonant { manner: Affricate, place, voicing })
        }
        _ => None,
    };
    (sounds, affricate)
}

fn is_rhotic_vowel(label: &str) -> bool {
    label.contains(['ɚ', 'ɝ', '˞'])
}

/// The one English phone that is most like a phone of the IPA.
pub(crate) fn nearest(label: &str) -> &'static str {
    let (sounds, affricate) = course(label);
    let at = |state: usize| {
        affricate.unwrap_or(sounds[(sounds.len() - 1) * usize::from(state + 1 == STATES_PER_PHONE)])
    };
    let total = |name: &&str| -> f32 {
        let own =
            |state| distances(at(state), state).find(|found| found.0 == *name).map_or(0.0, |found| found.1);
        (0..STATES_PER_PHONE).map(own).sum()
    };
    let names =
        distances(sounds[0], 0).map(|found| found.0).filter(|&name| (name == "ER") == is_rhotic_vowel(label));
    names.min_by(|a, b| total(a).total_cmp(&total(b))).expect("there are English phones")
}

/// How a phone of the IPA is heard by a model of English, in which `number` finds a phone by its name.
pub(crate) fn blend(label: &str, number: impl Fn(&str) -> Option<Phone>) -> Blend {
    let (sounds, affricate) = course(label);
    let (first, last) = (sounds[0], sounds[sounds.len() - 1]);
    // For each state, the sounds that it may be, and the state of theirs.
    let sources: [Vec<(Sound, usize)>; STATES_PER_PHONE] = match (sounds.len(), first) {
        (1, _) => [vec![(first, 0)], vec![(first, 1)], vec![(first, 2)]],
        (_, Sound::Vowel { .. }) => {
            [vec![(first, 0)], vec![(first, 1), (sounds[1], 1)], vec![(last, 1), (last, 2)]]
        }
        _ => [
            vec![(first, 0)],
            vec![(first, 1), (first, 2), (sounds[1], 0), (sounds[1], 1)],
            vec![(last, 1), (last, 2)],
        ],
    };
    let class = |name: &str, state: usize| Some((classes_of(number(name)?).start + state) as Class);
    let states = std::array::from_fn(|state| {
        let mut parts: Vec<(Class, f32)> = Vec::new();
        for (sound, own) in sources[state].iter().copied().chain(affricate.map(|sound| (sound, state))) {
            parts.extend(distances(sound, own).filter_map(|(name, cost)| Some((class(name, own)?, cost))));
            // A sound that is held, or has no English neighbours, is like a middle throughout.
            if own != 1 {
                parts.extend(
                    distances(sound, 1)
                        .filter_map(|(name, cost)| Some((class(name, 1)?, cost + OTHER_STATE_COST))),
                );
            }
        }
        let least = parts.iter().map(|part| part.1).fold(f32::INFINITY, f32::min);
        parts.iter_mut().for_each(|part| part.1 -= least);
        let mut add =
            |name: &str, own: usize, cost: f32| parts.extend(class(name, own).map(|class| (class, cost)));
        if is_rhotic_vowel(label) {
            add("ER", state, 0.0);
        }
        // English hears the edges of close vowels, and secondary articulations, as glides.
        match first {
            Sound::Vowel { height: ..1.5, backness: 0.0, .. } => add("Y", state, GLIDE_COST),
            Sound::Vowel { height: ..2.5, backness: 2.0, .. } => {
                ["W", "L"].into_iter().for_each(|name| add(name, state, GLIDE_COST))
            }
            _ if state == 2 && label.contains(['ʲ', 'ɲ', 'ʎ']) => add("Y", 1, RELEASE_COST),
            _ if state == 2 && label.contains('ʷ') => add("W", 1, RELEASE_COST),
            _ if state == 2 && label.contains('ʰ') => add("HH", 2, RELEASE_COST),
            _ => {}
        }
        // The closure of a stop that is long, or is made at the glottis, passes for a pause.
        if matches!(first, Sound::Consonant { manner: Stop | Affricate, .. }) && state == 1 {
            parts.push((SILENCE, CLOSURE_COST));
        }
        parts.retain(|part| part.1 <= FURTHEST_STAND_IN);
        parts.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        parts.dedup_by_key(|part| part.0);
        parts
    });
    Blend { states }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_phone_is_nearest_to_its_english_twin_whatever_its_marks() {
        let labels = ["t̪", "kʰ", "t͡ʃ", "dʒ", "ç", "ɲ", "q", "iː", "ĩ", "ú", "aɪ̯", "ɝ", "ɕ"];
        assert_eq!(
            labels.map(nearest),
            ["T", "K", "CH", "JH", "SH", "NG", "K", "IY", "IY", "UW", "AY", "ER", "SH"]
        );
    }

    #[test]
    fn a_word_without_spaces_is_split_and_other_alphabets_are_not_read() {
        assert_eq!(phones_of(&["ˈt͡ʃʰaː.ɾa"]).unwrap(), ["t͡ʃʰ", "aː", "ɾ", "a"]);
        assert_eq!(phones_of(&["ˈ", "mb", "ai", "˥"]).unwrap(), ["mb", "ai"]);
        assert_eq!(phones_of(&["K", "AE1", "T"]), None);
        assert_eq!(phones_of(&["k", "@", "t"]), None);
    }

    #[test]
    fn every_letter_has_a_stand_in_at_every_state() {
        let names: Vec<&str> =
            ENGLISH_VOWELS.iter().chain(&ENGLISH_CONSONANTS).map(|phone| phone.0).collect();
        let number = |name: &str| names.iter().position(|&known| known == name).map(|at| at as Phone);
        let rows = CONSONANTS.iter().map(|row| row.2).chain(VOWELS);
        for letter in rows.flat_map(str::chars).filter(|&letter| letter != '-') {
            let blend = blend(&letter.to_string(), number);
            assert!(blend.states.iter().all(|parts| parts.iter().any(|part| part.1 == 0.0)), "{letter}");
        }
    }
}
