use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::stress::{is_arpabet_vowel, split_stress};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Alphabet {
    /// CMUdict's labels, or TIMIT's in lower case.
    Arpabet,
    #[default]
    Ipa,
    /// With X-SAMPA's additions.
    Sampa,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Class {
    /// Diphthongs and r-coloured vowels too.
    Vowel,
    Rhotic,
    Lateral,
    Nasal,
    OtherConsonant,
    /// Not one phone of the alphabet, such as a lexical set or a user's own label.
    #[default]
    Unknown,
}

impl Class {
    pub fn is_consonant(self) -> bool {
        !matches!(self, Self::Vowel | Self::Unknown)
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Phone {
    pub class: Class,
    /// The label without its marks of stress, length and tone.
    pub quality: String,
    pub is_long: bool,
    /// 0 for none, 1 for primary and 2 for secondary, if the label says.
    pub stress: Option<u8>,
    /// Tone letters, digits or accents as written. Empty if there are none.
    pub tone: String,
}

/// The symbols of each class, in the order of [`CLASSES`].
type Symbols = [&'static str; 5];
const CLASSES: [Class; 5] =
    [Class::Vowel, Class::Rhotic, Class::Lateral, Class::Nasal, Class::OtherConsonant];
const ARPABET: Symbols = [
    "AX-H OH",
    "R",
    "L EL",
    "M N NG EM EN ENG NX",
    "B CH D DH DX F G HH HV JH K P Q S SH T TH V W WH Y Z ZH BCL DCL GCL KCL PCL TCL",
];
const IPA: Symbols = [
    "iyɨʉɯuɪʏʊeøɘɵɤoəɛœɜɞʌɔæɐaɶɑɒɚɝᵻᵿɩɷɿʅ",
    "rɹɻɾɽʀʁɺ",
    "lɫɭʎʟ",
    "mɱnɳɲŋɴ",
    "pbtdʈɖcɟkɡgqɢʔʡʙⱱɸβfvθðszʃʒʂʐɕʑʝxɣχħʕʜʢhɦɧɬɮʋjɰwʍɥɓɗʄɠʛʘǀǃǂǁʦʣʧʤʨʥ",
];
const SAMPA: Symbols = ["iy1}MuIYUe2@87oE93VO{6a&AQ", "rR4", "lL5", "mFnJN", "pbtdckgq?BfvTDszSZCxGXhHKPjwW"];

const IPA_TONE_LETTERS: &str = "˥˦˧˨˩0123456789⁰¹²³⁴⁵ꜜꜛ";
/// Grave, acute, circumflex, macron, double acute, caron, double grave, and the contour accents.
const IPA_TONE_ACCENTS: &str =
    "\u{300}\u{301}\u{302}\u{304}\u{30b}\u{30c}\u{30f}\u{1dc4}\u{1dc5}\u{1dc6}\u{1dc7}\u{1dc8}\u{1dc9}";
/// X-SAMPA's diacritics of tone, each after an underscore.
const SAMPA_TONES: &str = "THMLBRF123456";

impl Alphabet {
    /// The alphabet that reads the most of these distinct labels. IPA wins a tie.
    pub fn of<'a>(labels: impl Iterator<Item = &'a str> + Clone) -> Self {
        let known = |alphabet: &Self| {
            let classes = labels.clone().map(|label| alphabet.class(label));
            // Consonants are much the same letters in all three, so vowels count double.
            classes
                .map(|class| usize::from(class != Class::Unknown) + usize::from(class == Class::Vowel))
                .sum::<usize>()
        };
        let has_arpabet_vowel = labels.clone().any(|label| Self::Arpabet.class(label) == Class::Vowel);
        let has_other_vowel = labels.clone().any(|label| {
            Self::Sampa.class(label) == Class::Vowel && Self::Arpabet.class(label) == Class::Unknown
        });
        match [Self::Sampa, Self::Arpabet, Self::Ipa].into_iter().max_by_key(known) {
            Some(Self::Sampa) if has_arpabet_vowel && !has_other_vowel => Self::Arpabet,
            best => best.unwrap_or_default(),
        }
    }

    pub fn class(self, label: &str) -> Class {
        self.read(label).class
    }

    pub fn read(self, label: &str) -> Phone {
        match self {
            Self::Arpabet => arpabet(label),
            Self::Ipa => ipa(label),
            Self::Sampa => sampa(label),
        }
    }
}

fn arpabet(label: &str) -> Phone {
    let upper = label.to_ascii_uppercase();
    let (plain, stress) = split_stress(&upper);
    let listed = ARPABET.iter().position(|symbols| symbols.split(' ').any(|symbol| symbol == plain));
    let class =
        if is_arpabet_vowel(plain) { Class::Vowel } else { listed.map_or(Class::Unknown, |at| CLASSES[at]) };
    Phone { class, quality: label[..plain.len()].to_owned(), stress, ..Phone::default() }
}

fn ipa(label: &str) -> Phone {
    let (mut phone, mut letters) = (Phone::default(), String::new());
    for symbol in label.nfd() {
        match symbol {
            'ˈ' => phone.stress = Some(1),
            'ˌ' => phone.stress = Some(2),
            'ː' | 'ˑ' | ':' => phone.is_long = true,
            _ if IPA_TONE_LETTERS.contains(symbol) || IPA_TONE_ACCENTS.contains(symbol) => {
                phone.tone.push(symbol)
            }
            _ => {
                phone.quality.push(symbol);
                let is_modifier = matches!(symbol, '\u{2b0}'..='\u{2ff}' | '\u{1d2c}'..='\u{1d6a}' | '\u{1d9b}'..='\u{1dbf}' | 'ⁿ' | '\'');
                letters.extend((!is_combining_mark(symbol) && !is_modifier).then_some(symbol));
            }
        }
    }
    phone.quality = phone.quality.nfc().collect();
    with_class(phone, &letters, IPA)
}

fn sampa(label: &str) -> Phone {
    let (mut phone, mut letters, mut symbols) = (Phone::default(), String::new(), label.chars());
    while let Some(symbol) = symbols.next() {
        match symbol {
            '"' => phone.stress = Some(1),
            '%' => phone.stress = Some(2),
            ':' => phone.is_long = true,
            '_' => match symbols.next() {
                Some(tone) if SAMPA_TONES.contains(tone) => phone.tone.push(tone),
                diacritic => phone.quality.extend([symbol].into_iter().chain(diacritic)),
            },
            '\\' | '`' | '~' | '=' | '\'' => {
                phone.quality.push(symbol);
                // With a backslash these two are ɟ and ɰ.
                if symbol == '\\' && letters.ends_with(['J', 'M']) {
                    letters.replace_range(letters.len() - 1.., "j");
                }
            }
            _ => {
                phone.quality.push(symbol);
                letters.push(symbol);
            }
        }
    }
    with_class(phone, &letters, SAMPA)
}

/// Several letters are one phone if they make a diphthong, an affricate, a double stop or a geminate.
fn with_class(mut phone: Phone, letters: &str, symbols: Symbols) -> Phone {
    let class_of = |letter| {
        symbols.iter().position(|class| class.contains(letter)).map_or(Class::Unknown, |at| CLASSES[at])
    };
    let (letters, classes): (Vec<char>, Vec<Class>) =
        letters.chars().map(|letter| (letter, class_of(letter))).unzip();
    let continues_vowel =
        |at: usize| matches!(classes[at], Class::Vowel | Class::Rhotic) || "jwɥ".contains(letters[at]);
    phone.is_long |= matches!(letters[..], [first, second] if first == second);
    phone.class = match classes[..] {
        [only] => only,
        [Class::Vowel, _] | [Class::Vowel, _, _] if (1..classes.len()).all(continues_vowel) => Class::Vowel,
        [first, second] if first.is_consonant() && first == second => first,
        [first, second] if first.is_consonant() && second.is_consonant() => Class::OtherConsonant,
        _ => Class::Unknown,
    };
    phone
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_inventory_gives_its_alphabet() {
        for (labels, alphabet) in [
            ("AA1 IY0 V M Y F N T", Alphabet::Arpabet),
            ("aa iy y v tcl ax", Alphabet::Arpabet),
            ("AA AO", Alphabet::Arpabet),
            ("a i u y m t", Alphabet::Ipa),
            ("aː ɪ t͡ʃ ŋ", Alphabet::Ipa),
            ("{ V @U i: N tS t", Alphabet::Sampa),
        ] {
            assert_eq!(Alphabet::of(labels.split(' ')), alphabet, "{labels}");
        }
    }

    #[test]
    fn labels_have_their_class() {
        let sets = [
            (Alphabet::Arpabet, ["AH0 er OY1", "R", "L el", "NG m", "V Y DX", "IH_N pin"]),
            (
                Alphabet::Ipa,
                ["aː ˈaɪ ej ẽ i̙ á a˥˩ ɝ y", "ɹ rˤ r̝ rː", "ɫ l̩", "ŋ n̪ mm", "t͡ʃ kʰ ç ᵐb mb", "pin KIT 7"],
            ),
            (Alphabet::Sampa, ["V @U i: { a_H 3`", "r\\ R", "l= 5", "N J", "tS t_h J\\", "pin"]),
        ];
        for (alphabet, labels) in sets {
            for (labels, class) in labels.into_iter().zip(CLASSES.into_iter().chain([Class::Unknown])) {
                labels.split(' ').for_each(|label| assert_eq!(alphabet.class(label), class, "{label}"));
            }
        }
    }

    #[test]
    fn marks_of_stress_length_and_tone_come_off() {
        let phone = |stress, tone: &str| Phone {
            class: Class::Vowel,
            quality: "a".into(),
            is_long: true,
            stress,
            tone: tone.into(),
        };
        assert_eq!(Alphabet::Ipa.read("ˈaː˧˥"), phone(Some(1), "˧˥"));
        assert_eq!(Alphabet::Ipa.read("áː"), phone(None, "\u{301}"));
        assert_eq!(Alphabet::Sampa.read("%a:_H"), phone(Some(2), "H"));
    }
}
