//! From one speaker's measured vowels to their vowel space.

use std::collections::{BTreeMap, HashMap};

use isophone_core::statistics::median;
use isophone_core::structure::{Category, Environment, Role};
use isophone_core::tracks::{POINTS, VowelTrack};
use isophone_core::tube::tract_length;
use isophone_core::vowels::{
    ChartVowel, Cloud, Normaliser, Position, Prominence, Scatter, ToneContour, VowelCategory, VowelSpace,
    outliers,
};
use smol_str::SmolStr;

use crate::jobs::analyze::categories::split_category;
use crate::jobs::analyze::course::Cut;
use crate::jobs::analyze::token::{Token, Vowel};
use crate::language::phones::{Alphabet, Class};
use crate::language::symbols::{is_diphthong, tone_name, vowel_in_ipa};

/// Below this share of the analyses' weight, the tracker had another reading that was nearly as good.
const LEAST_AGREEMENT: f32 = 0.7;
/// The points from 20 to 80%, between the consonants' transitions.
const GLIDE: std::ops::Range<usize> = 1..POINTS - 1;
/// A vowel whose label does not say so is drawn as a diphthong if its mean path, over this many tokens, changes the
/// logarithms of F1 and F2 by this much.
const TOKENS_FOR_A_GLIDE: usize = 10;
const SHORTEST_GLIDE: f64 = 0.3;
/// No F1 in Hz is this low, and none in Bark, ERB or z-scores this high.
const LOWEST_HERTZ: f64 = 50.0;
/// With fewer vowels, their qualities say more than the speaker's size does.
const VOWELS_FOR_A_LENGTH: usize = 3;

type Member<'a> = (&'a Token, &'a Vowel);

/// Takes the measures from tokens that are not vowels. A label of no known class, such as `KIT`, is a vowel if it
/// comes from a table, or if most of its tokens are voiced.
pub(crate) fn keep_vowels(cuts: &mut [Cut]) {
    let mut votes: HashMap<SmolStr, isize> = HashMap::new();
    for Cut { token, is_tracked, .. } in cuts.iter().filter(|cut| cut.token.class == Class::Unknown) {
        let is_voiced = token.measures.vowel.as_ref().is_some_and(|vowel| vowel.pitch.is_finite());
        *votes.entry(token.phone.clone()).or_default() += if is_voiced || !is_tracked { 1 } else { -1 };
    }
    for Cut { token, .. } in cuts {
        let is_vowel = token.class == Class::Vowel || votes.get(&token.phone).is_some_and(|&votes| votes > 0);
        token.measures.vowel.take_if(|_| !is_vowel);
    }
}

/// Also marks the suspect tokens. `None` if there is no vowel. `has_rows` says which categories are reported.
pub(crate) fn vowel_space(
    cuts: &mut [Cut],
    categories: &[Category],
    has_rows: &[bool],
) -> Option<VowelSpace> {
    keep_vowels(cuts);
    mark_suspects(cuts);
    let members: Vec<Member> =
        cuts.iter().filter_map(|cut| Some((&cut.token, &**cut.token.measures.vowel.as_ref()?))).collect();
    let mut by_category: BTreeMap<&str, Vec<Member>> = BTreeMap::new();
    members.iter().for_each(|&member| by_category.entry(&member.0.category).or_default().push(member));
    if members.is_empty() {
        return None;
    }
    let alphabet = Alphabet::of(categories.iter().map(|category| split_category(&category.name).0));
    let sorted = Sorted { by_category, alphabet, categories, has_rows };
    let formants: Vec<[f64; 3]> = members.iter().map(|(_, vowel)| vowel.formants).collect();
    let (is_in_hertz, pitch) = (
        median(formants.iter().map(|token| token[0])) > LOWEST_HERTZ,
        median(members.iter().map(|(_, vowel)| vowel.pitch)),
    );
    let mut normaliser = Normaliser::of(&formants);
    normaliser.log_mean = if is_in_hertz { normaliser.log_mean } else { f64::NAN };
    let has_length = is_in_hertz && sorted.by_category.len() >= VOWELS_FOR_A_LENGTH;
    Some(VowelSpace {
        normaliser,
        is_in_hertz,
        categories: sorted.vowel_categories(),
        tract_length: if has_length { tract_length(usual_formants(&members)) } else { f64::NAN },
        pitch,
        tones: tone_contours(&members, alphabet, pitch),
    })
}

fn position(vowel: &Vowel) -> Position {
    [vowel.formants[0], vowel.formants[1]]
}

fn is_placed(position: &Position) -> bool {
    (position[0] + position[1]).is_finite()
}

fn mark_suspects(cuts: &mut [Cut]) {
    let mut by_category: HashMap<&SmolStr, Vec<&mut Vowel>> = HashMap::new();
    for Cut { token, is_tracked, .. } in cuts {
        let Some(vowel) = token.measures.vowel.as_deref_mut() else { continue };
        let is_disputed = vowel.track.as_ref().is_some_and(|track| track.agreement < LEAST_AGREEMENT);
        vowel.is_suspect =
            is_disputed || !is_placed(&position(vowel)) || (*is_tracked && vowel.pitch.is_nan());
        by_category.entry(&token.category).or_default().push(vowel);
    }
    for vowels in by_category.into_values() {
        let far = outliers(&vowels.iter().map(|vowel| position(vowel)).collect::<Vec<_>>());
        vowels.into_iter().zip(far).for_each(|(vowel, is_far)| vowel.is_suspect |= is_far);
    }
}

/// The medians of F1 to F4. A formant that the recordings' band often cuts off is unknown.
fn usual_formants(members: &[Member]) -> [f64; 4] {
    let fourth = |vowel: &Vowel| vowel.track.as_ref().map_or(f64::NAN, |track| track.fourth.into());
    std::array::from_fn(|number| {
        let values = members
            .iter()
            .map(|(_, vowel)| vowel.formants.get(number).copied().unwrap_or_else(|| fourth(vowel)));
        let is_mostly_known =
            4 * values.clone().filter(|hertz| hertz.is_finite()).count() >= 3 * members.len();
        if is_mostly_known { median(values) } else { f64::NAN }
    })
}

struct Sorted<'a> {
    by_category: BTreeMap<&'a str, Vec<Member<'a>>>,
    alphabet: Alphabet,
    categories: &'a [Category],
    has_rows: &'a [bool],
}

impl Sorted<'_> {
    /// One for each category, and one under the bare label of a vowel that has no plain token.
    fn vowel_categories(&self) -> Vec<VowelCategory> {
        let mut names: Vec<&str> =
            self.by_category.keys().flat_map(|&name| [name, split_category(name).0]).collect();
        names.sort_unstable();
        names.dedup();
        let category = |name: &str| {
            let own = self.by_category.get(name).map_or(&[][..], Vec::as_slice);
            let positions: Vec<Position> =
                own.iter().map(|(_, vowel)| position(vowel)).filter(is_placed).collect();
            let durations = own.iter().map(|(token, _)| token.measures.duration.unwrap_or(f64::NAN));
            let duration = durations.sum::<f64>() / own.len() as f64;
            VowelCategory { charted: self.charted(name), scatter: Scatter::of(&positions), duration }
        };
        names.into_iter().map(category).collect()
    }

    /// The categories whose tokens stand for this one on the chart: its own or, for a vowel that has no plain token,
    /// as in a short word list, those of its other contexts.
    fn sources<'n>(&'n self, name: &'n str) -> Vec<&'n str> {
        if self.by_category.contains_key(name) {
            return vec![name];
        }
        let contexts = self.by_category.keys().copied().filter(|other| split_category(other).0 == name);
        let (weak, strong): (Vec<_>, Vec<_>) =
            contexts.partition(|other| split_category(other).1 == Environment::Weak);
        if strong.is_empty() { weak } else { strong }
    }

    fn charted(&self, name: &str) -> ChartVowel {
        let (sources, label) = (self.sources(name), split_category(name).0);
        let mut vowels: Vec<&Vowel> =
            sources.iter().flat_map(|source| &self.by_category[source]).map(|(_, vowel)| *vowel).collect();
        vowels.retain(|vowel| is_placed(&position(vowel)));
        if !vowels.iter().all(|vowel| vowel.is_suspect) {
            vowels.retain(|vowel| !vowel.is_suspect);
        }
        let glide = |track: &VowelTrack| {
            track.formants[GLIDE].iter().map(|&[f1, f2, _]| [f1.into(), f2.into()]).collect()
        };
        let paths: Vec<Vec<Position>> =
            vowels.iter().filter_map(|vowel| vowel.track.as_ref()).map(glide).collect();
        let mut cloud = Cloud::new(name, vowels.iter().map(|vowel| position(vowel)).collect(), &paths);
        let symbol = vowel_in_ipa(self.alphabet, label);
        let glides = paths.len() >= TOKENS_FOR_A_GLIDE && cloud.path_change() > SHORTEST_GLIDE;
        if !glides && !is_diphthong(&symbol) {
            cloud.path.clear();
        }
        ChartVowel {
            cloud,
            ipa: symbol + &name[label.len()..],
            prominence: self.prominence(name, &sources),
            sources: sources.into_iter().map(str::to_owned).collect(),
        }
    }

    fn prominence(&self, name: &str, sources: &[&str]) -> Prominence {
        let place =
            |name: &str| self.categories.binary_search_by(|category| category.name.as_str().cmp(name)).ok();
        let is_asked_for = place(name).is_some_and(|place| self.categories[place].role == Role::InStructure);
        let is_plain = |name: &str| split_category(name).1 == Environment::Plain;
        // Asking for IH+N alone does not ask for IH, even where IH+N is all that there is of it.
        let is_reported = |source: &&str| place(source).is_some_and(|place| self.has_rows[place]);
        let stands_for_itself = |source: &&str| {
            place(source).is_some_and(|place| self.categories[place].role == Role::InStructure)
        };
        match () {
            () if is_asked_for => Prominence::Full,
            () if !is_plain(name) || sources.iter().any(stands_for_itself) => Prominence::OnRequest,
            () if sources.iter().all(is_reported) => Prominence::Full,
            () => Prominence::Background,
        }
    }
}

/// Empty unless the labels have two tones or more. Unmarked vowels are then a tone of their own.
fn tone_contours(members: &[Member], alphabet: Alphabet, usual_pitch: f64) -> Vec<ToneContour> {
    let (mut tones, mut by_tone) = (HashMap::new(), BTreeMap::<String, Vec<&VowelTrack>>::new());
    for (token, vowel) in members.iter().filter(|(_, vowel)| vowel.pitch.is_finite()) {
        let tone = tones.entry(&token.phone).or_insert_with(|| alphabet.read(&token.phone).tone);
        by_tone.entry(tone.clone()).or_default().extend(&vowel.track);
    }
    by_tone.retain(|_, tracks| !tracks.is_empty());
    let contour = |(tone, tracks): (&String, &Vec<&VowelTrack>)| ToneContour {
        name: tone_name(tone),
        tokens: tracks.len(),
        semitones: std::array::from_fn(|point| {
            12.0 * (median(tracks.iter().map(|track| track.pitch[point].into())) / usual_pitch).log2()
        }),
    };
    if by_tone.len() < 2 { Vec::new() } else { by_tone.iter().map(contour).collect() }
}
