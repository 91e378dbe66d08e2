//! Like with like: a vowel before /r/, /l/ or a nasal, or a weak one, is a category of its own.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use isophone_core::structure::{Category, Environment, Role};
use smol_str::{SmolStr, format_smolstr};

use super::course::Cut;
use super::labelling::{Labelling, SCHWA};
use crate::language::english_phonology::{function_words, stress_in_word};
use crate::language::phones::{Alphabet, Class};
use crate::language::stress::split_stress;

const SUFFIXES: [(Environment, &str); 4] = [
    (Environment::BeforeRhotic, "+R"),
    (Environment::BeforeLateral, "+L"),
    (Environment::BeforeNasal, "+N"),
    (Environment::Weak, "+weak"),
];
/// Fewer consonants than this are too few for a model of their own, and may be mere letters.
const FEWEST_CONSONANTS: usize = 5;
/// With fewer distinct function words, they are a carrier phrase or the test words themselves, like "had".
const RUNNING_SPEECH: usize = 6;

/// One speaker's tokens in categories.
pub(super) struct Sorting {
    /// In order of name.
    pub categories: Vec<Category>,
    /// Whether each category's tokens are reported.
    pub has_rows: Vec<bool>,
    /// Each token's category.
    pub places: Vec<usize>,
    pub is_english: bool,
}

/// `IH+N` gives `IH` and before a nasal.
pub(super) fn split_category(name: &str) -> (&str, Environment) {
    let split =
        SUFFIXES.iter().find_map(|(environment, suffix)| Some((name.strip_suffix(suffix)?, *environment)));
    split.unwrap_or((name, Environment::Plain))
}

/// Also gives each token its class and the name of its category.
pub(super) fn sort_into_categories(cuts: &mut [Cut], labelling: &Labelling) -> Sorting {
    let mut sorter = Sorter::new(cuts);
    let mut found: BTreeMap<SmolStr, (Category, Class)> = BTreeMap::new();
    for cut in cuts.iter_mut() {
        let class = sorter.class(cut);
        let is_consonant = labelling.matches_contexts() && sorter.has_consonants && class.is_consonant();
        let environment = labelling.matches_contexts().then(|| sorter.environment(cut)).flatten();
        (cut.token.class, cut.token.category) = (class, name(&cut.token.phone, environment));
        let (category, _) = found.entry(cut.token.category.clone()).or_insert_with_key(|name| {
            (
                Category {
                    is_consonant,
                    phone: cut.token.phone.to_string(),
                    ..Category::whole(name.to_string(), 0)
                },
                class,
            )
        });
        (category.tokens, category.environment) = (category.tokens + 1, category.environment.or(environment));
    }
    let (mut categories, classes): (Vec<Category>, Vec<Class>) = found.into_values().unzip();
    let has_rows = choose(&mut categories, &classes, labelling);
    let place = |cut: &Cut| {
        categories.partition_point(|category| category.name.as_str() < cut.token.category.as_str())
    };
    Sorting { places: cuts.iter().map(place).collect(), categories, has_rows, is_english: sorter.is_english }
}

fn name(phone: &SmolStr, environment: Option<Environment>) -> SmolStr {
    match SUFFIXES.iter().find(|(named, _)| Some(*named) == environment) {
        Some((Environment::Weak, _)) if split_stress(phone).1 == Some(0) => phone.clone(),
        // Weak AH is schwa, which has a label of its own.
        Some((Environment::Weak, _)) if phone == split_stress(SCHWA).0 => SCHWA.into(),
        Some((_, suffix)) => format_smolstr!("{phone}{suffix}"),
        None => phone.clone(),
    }
}

/// Gives each category its role under `--phones`, and says whose tokens are reported.
fn choose(categories: &mut [Category], classes: &[Class], labelling: &Labelling) -> Vec<bool> {
    let parts = |category: &Category| match category.environment {
        Some(_) => (SmolStr::new(split_category(&category.name).0), split_category(&category.name).1),
        None => (SmolStr::new(&category.name), Environment::Plain),
    };
    let mut has_rows = Vec::new();
    for (category, &class) in categories.iter_mut().zip(classes) {
        let (phone, suffix) = parts(category);
        let (is_named, is_chosen) = (labelling.names(&category.name), labelling.chooses(&phone, class));
        category.role = match suffix {
            _ if is_named => Role::InStructure,
            Environment::Plain if is_chosen => Role::InStructure,
            _ if is_chosen && suffix != Environment::Weak => Role::AmongItsLike,
            _ => Role::Unreported,
        };
        has_rows.push(is_named || is_chosen);
    }
    // A vowel that was asked for by name, and has no plain token, is represented by its commonest category.
    let phones: Vec<SmolStr> = categories.iter().map(|category| parts(category).0).collect();
    for phone in phones.iter().filter(|phone| labelling.names(phone)) {
        let own = categories
            .iter_mut()
            .zip(&phones)
            .filter(|(_, other)| *other == phone)
            .map(|(category, _)| category);
        if let Some(best) = own.max_by_key(|category| (category.role, category.tokens)) {
            best.role = Role::InStructure;
        }
    }
    has_rows
}

/// What one speaker's labels and words show about their language.
struct Sorter {
    alphabet: Alphabet,
    /// Of the phones, and of the labels that follow them. A table may write the two differently.
    classes: [HashMap<SmolStr, Class>; 2],
    has_consonants: bool,
    is_english: bool,
    /// Empty unless this is running English.
    function_words: HashSet<&'static str>,
    /// From the dictionary, by word, previous phone, vowel and next phone.
    stresses: HashMap<[SmolStr; 4], Option<u8>>,
}

impl Sorter {
    fn new(cuts: &[Cut]) -> Self {
        let classify = |label: fn(&Cut) -> &SmolStr| {
            let labels: HashSet<&SmolStr> = cuts.iter().map(label).collect();
            let alphabet = Alphabet::of(labels.iter().map(|label| label.as_str()));
            (
                alphabet,
                labels
                    .into_iter()
                    .map(|label| (label.clone(), alphabet.class(label)))
                    .collect::<HashMap<_, _>>(),
            )
        };
        let (alphabet, phones) = classify(|cut| cut.recoded_from.as_ref().unwrap_or(&cut.token.phone));
        let (_, mut following) = classify(|cut| &cut.token.next);
        let known: HashSet<&str> = function_words().collect();
        let used: BTreeSet<&str> =
            cuts.iter().filter_map(|cut| known.get(cut.word.as_str()).copied()).collect();
        let is_english = alphabet == Alphabet::Arpabet || (used.contains("the") && used.contains("and"));
        // A tap is as brief as a stop, and colours a vowel no more.
        following.retain(|label, _| !label.starts_with(['ɾ', 'ɽ', '4']));
        Self {
            alphabet,
            has_consonants: phones.values().filter(|class| class.is_consonant()).count() >= FEWEST_CONSONANTS,
            classes: [phones, following],
            is_english,
            function_words: if is_english && used.len() >= RUNNING_SPEECH { known } else { HashSet::new() },
            stresses: HashMap::new(),
        }
    }

    /// A recoded token keeps the class of its label, and a label such as `S_final` has that of its stem.
    fn class(&self, cut: &Cut) -> Class {
        let label = cut.recoded_from.as_ref().unwrap_or(&cut.token.phone);
        match self.classes[0][label] {
            Class::Unknown => {
                self.alphabet.class(label.split(['_', '-', '+', '.']).next().unwrap_or_default())
            }
            class => class,
        }
    }

    /// `None` if the label stays whole.
    fn environment(&mut self, cut: &Cut) -> Option<Environment> {
        let token = &cut.token;
        match self.classes[0].get(&token.phone).filter(|_| cut.recoded_from.is_none())? {
            Class::Vowel => {}
            class => return (class.is_consonant() && self.has_consonants).then_some(Environment::Plain),
        }
        // An earlier run knew where the words ended, which its table does not say.
        if !token.category.is_empty() && split_stress(&token.category).1 != Some(0) {
            return Some(split_category(&token.category).1);
        }
        if !token.category.is_empty()
            || self.function_words.contains(cut.word.as_str())
            || self.stress(cut) == Some(0)
        {
            return Some(Environment::Weak);
        }
        Some(match self.classes[1].get(&token.next).filter(|_| cut.in_word[1]) {
            Some(Class::Rhotic) => Environment::BeforeRhotic,
            Some(Class::Lateral) => Environment::BeforeLateral,
            Some(Class::Nasal) => Environment::BeforeNasal,
            _ => Environment::Plain,
        })
    }

    fn stress(&mut self, Cut { token, word, in_word, .. }: &Cut) -> Option<u8> {
        if token.stress.is_some() || self.alphabet != Alphabet::Arpabet || word.is_empty() {
            return token.stress;
        }
        let within =
            |label: &SmolStr, in_word: bool| if in_word { label.clone() } else { SmolStr::default() };
        let key = [
            word.clone(),
            within(&token.previous, in_word[0]),
            token.phone.clone(),
            within(&token.next, in_word[1]),
        ];
        *self
            .stresses
            .entry(key)
            .or_insert_with_key(|[word, previous, vowel, next]| stress_in_word(word, [previous, vowel, next]))
    }
}
