//! Whether a text is English.
//!
//! Having a word in CMUdict says little, since most of its entries are names from all over the world. Each different
//! word gives evidence for or against, in about the units of a log likelihood ratio.

use std::collections::{BTreeSet, HashSet};
use std::sync::LazyLock;

use isophone_io::pronouncing::{Dictionary, lookup_form};
use isophone_io::transcripts::markup::{Span, spans};

use crate::language::token::{Vocabulary, is_letter, without_accents};

/// A text is refused below this. No one word in Latin letters is enough.
const LEAST_EVIDENCE: f32 = -2.5;
/// Its words must also average below this, which long lists of names or nonce words do not.
const LEAST_MEAN_EVIDENCE: f32 = -0.45;
/// A word of English grammar, or a common one with an English ending.
const GRAMMAR_WORD: f32 = 2.5;
const COMMON_WORD: f32 = 1.0;
/// Many short words are also words of other languages.
const SHORT_COMMON_WORD: f32 = 0.4;
const FOREIGN_GRAMMAR_WORD: f32 = -1.9;
const OTHER_SCRIPT: f32 = -3.0;
const ACCENTED_WORD: f32 = -1.8;
const LISTED_NAME: f32 = 0.15;
const UNLISTED_NAME: f32 = -0.2;
/// Such as "blick", the shape of most nonce words.
const CLOSED_SYLLABLE: f32 = -0.3;
/// The least and the most that other words give, by how English their spelling looks.
const LISTED_WORD: (f32, f32) = (-0.9, 0.0);
const UNLISTED_WORD: (f32, f32) = (-1.3, 0.0);
/// Enough to be sure, however long the text.
const MOST_WORDS: usize = 2000;

const GRAMMAR: &str = "the and you that with this have had are not she they what said from were would there \
    their which been his it it's i'm don't of my your say again who how when our";
/// Frequent words of other languages in Latin letters, which CMUdict mostly has as names.
const FOREIGN_GRAMMAR: &str = "el la los las es un una del que por para con muy pero como yo mi su se de en lo hola \
    gracias buenos le les des du et est une je tu il elle nous vous ne pas qui dans avec au ce c'est suis bonjour \
    merci der das und ist ich nicht ein eine zu mit auf wir sie den dem von im sind wie guten che di sono gli della \
    non ciao het een ik niet zijn dat voor os uma com eu da na och att jag det og er ikke jeg nie jest ja ei ve bir \
    bu yang ini itu saya tidak ang ng mga sa ni wa kwa ya yn mae wo shi";

/// In order.
static COMMON: LazyLock<Vec<&str>> =
    LazyLock::new(|| include_str!("../../models/english.words").lines().collect());

/// CMUdict, already sorted for searching.
pub(crate) fn english_dictionary() -> Dictionary {
    Dictionary::from_sorted_text(include_str!("../../models/english.dict"))
}

/// Whether a word is among the 32,000 or so commonest, which include no names.
pub(crate) fn is_common(word: &str) -> bool {
    COMMON.binary_search(&word).is_ok()
}

/// The words that speak against the texts being English, if together they are not. Words with phones in braces or
/// in the user's dictionary say nothing.
pub(crate) fn foreign_words<'a>(
    texts: impl IntoIterator<Item = &'a str>,
    vocabulary: &dyn Vocabulary,
) -> Option<Vec<String>> {
    let words = different_words(texts, vocabulary);
    let least_total = LEAST_EVIDENCE.min(LEAST_MEAN_EVIDENCE * words.len() as f32);
    let bounds: Vec<_> = words.iter().map(|(word, is_name)| evidence(word, *is_name, vocabulary)).collect();
    // Most texts are settled without judging any spelling.
    if bounds.iter().map(|(least, _)| least).sum::<f32>() >= least_total {
        return None;
    }
    let weigh = |((word, _), (least, most)): (&(String, bool), &(f32, f32))| {
        SPELLING.evidence(word).clamp(*least, *most)
    };
    let weights: Vec<f32> = words.iter().zip(&bounds).map(weigh).collect();
    let against = words.into_iter().zip(&weights).filter(|(_, weight)| **weight < 0.0);
    (weights.iter().sum::<f32>() < least_total).then(|| against.map(|((word, _), _)| word).collect())
}

/// Whether a text is English beyond doubt, whatever the texts around it are.
pub(crate) fn is_clearly_english(text: &str, vocabulary: &dyn Vocabulary) -> bool {
    let words = different_words([text], vocabulary);
    let least: f32 = words.iter().map(|(word, is_name)| evidence(word, *is_name, vocabulary).0).sum();
    words.is_empty() || least >= -LEAST_EVIDENCE
}

fn different_words<'a>(
    texts: impl IntoIterator<Item = &'a str>,
    vocabulary: &dyn Vocabulary,
) -> Vec<(String, bool)> {
    let mut seen = BTreeSet::new();
    (texts.into_iter().flat_map(spoken_words))
        .filter(|(word, _)| !vocabulary.is_own_entry(word) && seen.insert(word.clone()))
        .take(MOST_WORDS)
        .collect()
}

/// Each word outside any markup, and whether it has a name's capital.
fn spoken_words(text: &str) -> Vec<(String, bool)> {
    // A word that stands alone may have a capital for no other reason.
    let capitals_count = text.contains(char::is_lowercase) && text.trim().contains(char::is_whitespace);
    let spans = spans(text);
    let mut words = Vec::new();
    for span in spans {
        match span {
            Span::Plain(text) => {
                let pieces = text.split(|letter| !is_letter(letter) && !"'’".contains(letter));
                let pieces = pieces.map(|piece| piece.trim_matches(['\'', '’']));
                let pieces = pieces.filter(|piece| !piece.is_empty() && !piece.contains(char::is_numeric));
                let is_name = |piece: &str| capitals_count && piece.starts_with(char::is_uppercase);
                words.extend(pieces.map(|piece| (lookup_form(piece), is_name(piece))));
            }
            Span::Phones(_) => drop(words.pop()),
            Span::Marked { .. } => {}
        }
    }
    words
}

/// The least and the most that a word can say for English.
fn evidence(word: &str, is_name: bool, vocabulary: &dyn Vocabulary) -> (f32, f32) {
    static GRAMMARS: LazyLock<[HashSet<&str>; 2]> =
        LazyLock::new(|| [GRAMMAR, FOREIGN_GRAMMAR].map(|list| list.split(' ').collect()));
    const LONGEST_SHORT_WORD: usize = 3;
    let plain = if word.is_ascii() { word.to_owned() } else { without_accents(word) };
    let is_latin = plain.chars().all(|letter| letter < '\u{180}');
    let stem = plain.strip_suffix("'s").unwrap_or(&plain);
    let exactly = match () {
        _ if GRAMMARS[0].contains(word) => GRAMMAR_WORD,
        _ if GRAMMARS[1].contains(word) => FOREIGN_GRAMMAR_WORD * if is_name { 0.5 } else { 1.0 },
        _ if !is_latin => OTHER_SCRIPT,
        _ if !word.is_ascii() && !is_name => ACCENTED_WORD,
        _ if is_common(stem) && has_english_ending(stem) => GRAMMAR_WORD,
        _ if is_common(stem) && stem.len() > LONGEST_SHORT_WORD => COMMON_WORD,
        _ if is_common(stem) => SHORT_COMMON_WORD,
        _ if stem.len() == 1 => 0.0,
        _ if is_name && vocabulary.knows(stem) => LISTED_NAME,
        _ if is_name => UNLISTED_NAME,
        _ if is_closed_syllable(stem) => CLOSED_SYLLABLE,
        _ if vocabulary.knows(stem) => return LISTED_WORD,
        _ => return UNLISTED_WORD,
    };
    (exactly, exactly)
}

fn has_english_ending(word: &str) -> bool {
    const SHORTEST_STEM: usize = 4;
    ["ed", "ing", "ly"]
        .iter()
        .filter_map(|ending| word.strip_suffix(ending))
        .any(|stem| stem.len() >= SHORTEST_STEM)
}

fn is_closed_syllable(word: &str) -> bool {
    let is_vowel = |letter: char| "aeiou".contains(letter);
    let nucleus = word.trim_matches(|letter| !is_vowel(letter));
    (1..=2).contains(&nucleus.len())
        && nucleus.chars().all(is_vowel)
        && !word.starts_with(is_vowel)
        && !word.ends_with(is_vowel)
}

/// For each run of three letters, the log of how much commoner it is in common words than in CMUdict's others.
struct Spelling(Vec<f32>);

static SPELLING: LazyLock<Spelling> = LazyLock::new(Spelling::learn);

impl Spelling {
    /// The letters, and the edge of a word.
    const SYMBOLS: usize = 27;

    fn trigrams(word: &str) -> impl Iterator<Item = usize> {
        let letters =
            word.bytes().filter(u8::is_ascii_lowercase).map(|letter| usize::from(letter - b'a') + 1);
        letters.chain([0]).scan(0, |trigram, letter| {
            *trigram = (*trigram * Self::SYMBOLS + letter) % Self::SYMBOLS.pow(3);
            Some(*trigram)
        })
    }

    /// The log probability of each letter after each two.
    fn model<'a>(words: impl Iterator<Item = &'a str>) -> Vec<f32> {
        const SMOOTHING: f32 = 0.3;
        let mut counts = vec![SMOOTHING; Self::SYMBOLS.pow(3)];
        words.flat_map(Self::trigrams).for_each(|trigram| counts[trigram] += 1.0);
        for row in counts.chunks_mut(Self::SYMBOLS) {
            let total: f32 = row.iter().sum();
            row.iter_mut().for_each(|count| *count = (*count / total).ln());
        }
        counts
    }

    fn learn() -> Self {
        const SAMPLE_STEP: usize = 4;
        let dictionary = english_dictionary();
        let others =
            dictionary.entries().step_by(SAMPLE_STEP).map(|entry| entry.0).filter(|word| !is_common(word));
        let (common, others) = (Self::model(COMMON.iter().copied()), Self::model(others));
        Self(common.iter().zip(others).map(|(common, other)| common - other).collect())
    }

    fn evidence(&self, word: &str) -> f32 {
        // Neighbouring trigrams share their letters, so their sum overstates the evidence.
        const WEIGHT: f32 = 0.3;
        /// Not being a common word is itself a little evidence.
        const RARITY: f32 = -0.5;
        RARITY + WEIGHT * Self::trigrams(word).map(|trigram| self.0[trigram]).sum::<f32>()
    }
}
