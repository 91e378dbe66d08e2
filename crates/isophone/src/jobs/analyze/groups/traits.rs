//! What groups are compared on: each speaker's contrasts, and the place and length of their vowels.

use std::collections::BTreeMap;

use isophone_core::groups::{Measure, Trait};
use isophone_core::structure::survey::SpeakerResult;
use isophone_core::vowels::{Normaliser, Scale};
use ndarray::Array1;

use super::super::analysis::Sampled;
use super::super::token::Token;

/// A contrast's square is unbiased however few its tokens, but with fewer than this it is mostly noise.
const FEWEST_TOKENS: usize = 3;
const VOWEL_MEASURES: [Measure; 4] = [Measure::F1, Measure::F2, Measure::F3, Measure::Duration];

/// For each category, the word of each token.
pub(super) fn words(speaker: &Sampled) -> BTreeMap<&str, Vec<&str>> {
    let mut words: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    speaker.tokens.iter().for_each(|token| words.entry(&token.category).or_default().push(&token.word));
    words
}

/// `persons` gives the first row of each row's person.
pub(super) fn traits(results: &[SpeakerResult], speakers: &[Sampled], persons: &[usize]) -> Vec<Trait> {
    let mut values: BTreeMap<([&str; 2], Measure), Vec<f64>> = BTreeMap::new();
    let mut set = |phones, measure, row: usize, value: f64| {
        if value.is_finite() {
            values.entry((phones, measure)).or_insert_with(|| vec![f64::NAN; speakers.len()])[row] = value;
        }
    };
    for rows in (0..speakers.len()).collect::<Vec<_>>().chunk_by(|&a, &b| persons[a] == persons[b]) {
        // One scale for all of a person's styles, or a shift of every vowel would vanish.
        let normaliser =
            pooled(rows.iter().filter_map(|&row| Some(results[row].vowels.as_ref()?.normaliser)).collect());
        let categories =
            rows.iter().flat_map(|&row| &results[row].vowels).flat_map(|space| &space.categories);
        let typical =
            mean(categories.flat_map(|vowel| std::iter::repeat_n(vowel.duration.ln(), vowel.scatter.count)));
        for &row in rows {
            for contrast in results[row].judged(FEWEST_TOKENS) {
                set(results[row].system.names(contrast), Measure::Contrast, row, contrast.estimate.square);
            }
            for (vowel, means) in normaliser
                .iter()
                .flat_map(|normaliser| vowel_means(&speakers[row].tokens, normaliser, typical))
            {
                VOWEL_MEASURES
                    .into_iter()
                    .zip(means)
                    .for_each(|(measure, mean)| set([vowel, ""], measure, row, mean));
            }
        }
    }
    let named = |((phones, measure), values): (([&str; 2], Measure), Vec<f64>)| Trait {
        phones: phones.into_iter().filter(|phone| !phone.is_empty()).map(str::to_owned).collect(),
        measure,
        values,
    };
    values.into_iter().map(named).collect()
}

fn mean(values: impl Iterator<Item = f64>) -> f64 {
    values.filter(|value| value.is_finite()).collect::<Array1<f64>>().mean().unwrap_or(f64::NAN)
}

fn pooled(parts: Vec<Normaliser>) -> Option<Normaliser> {
    let each = |value: &dyn Fn(&Normaliser) -> f64| mean(parts.iter().map(value));
    (!parts.is_empty()).then(|| Normaliser {
        means: std::array::from_fn(|formant| each(&|part| part.means[formant])),
        deviations: std::array::from_fn(|formant| each(&|part| part.deviations[formant])),
        log_mean: each(&|part| part.log_mean),
    })
}

/// Each category's [`VOWEL_MEASURES`]. `typical` is the logarithm of the speaker's typical duration.
fn vowel_means<'a>(tokens: &'a [Token], normaliser: &Normaliser, typical: f64) -> Vec<(&'a str, [f64; 4])> {
    let mut measured: BTreeMap<&str, Vec<[f64; 4]>> = BTreeMap::new();
    for Token { category, measures, .. } in tokens {
        let Some(vowel) = &measures.vowel else { continue };
        let [f1, f2, _] = normaliser.apply(Scale::Lobanov, vowel.formants);
        let duration = measures.duration.map_or(f64::NAN, f64::ln) - typical;
        measured.entry(category).or_default().push([
            f1,
            f2,
            vowel.formants[2] / normaliser.means[2],
            duration,
        ]);
    }
    let means = |tokens: Vec<[f64; 4]>| {
        std::array::from_fn(|measure| mean(tokens.iter().map(|token| token[measure])))
    };
    measured.into_iter().map(|(vowel, tokens)| (vowel, means(tokens))).collect()
}
