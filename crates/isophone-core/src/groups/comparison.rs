//! Each pair of a column's groups, compared on each trait of their speech.

use std::collections::BTreeMap;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use statrs::statistics::{Data, OrderStatistics, Statistics};

use super::difference::{Difference, adjust_under_any_dependence};
use super::variable::Variable;
use super::words::{WordShares, word_mismatch};

/// With more groups than this, each is compared with all the others together.
const MOST_PAIRED_GROUPS: usize = 30;
const ALL_OTHERS: &str = "all others";
/// The variance of a word's effect on a trait, in units of the variance between speakers.
const WORD_VARIANCE: f64 = 4.0;
/// A smaller widening of the error is within what chance gives groups that draw on the same words.
const LEAST_WIDENING: f64 = 1.3;

/// What a trait measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Measure {
    /// The unbiased squared distance between two phones. Groups are given the root of their mean.
    Contrast,
    /// A vowel's Lobanov value.
    F1,
    /// The same.
    F2,
    /// As a share of the speaker's mean F3, which falls with r-colouring.
    F3,
    /// The logarithm of a vowel's duration over that of the speaker's typical vowel.
    Duration,
}

impl Measure {
    pub fn name(self) -> &'static str {
        match self {
            Self::Contrast => "distance",
            Self::F1 => "F1",
            Self::F2 => "F2",
            Self::F3 => "F3",
            Self::Duration => "duration",
        }
    }
}

/// One thing that is measured in each speaker.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Trait {
    /// One vowel, or the two phones of a contrast.
    pub phones: Vec<String>,
    pub measure: Measure,
    /// For each speaker, or NaN.
    pub values: Vec<f64>,
}

impl Trait {
    /// A speaker's value in the unit of the groups' means.
    pub fn shown(&self, speaker: usize) -> f64 {
        self.in_unit(self.values[speaker])
    }

    /// The mean over those of `speakers` who have a value.
    pub fn mean(&self, speakers: &[usize]) -> f64 {
        self.in_unit(
            speakers.iter().map(|&speaker| self.values[speaker]).filter(|value| value.is_finite()).mean(),
        )
    }

    fn in_unit(&self, value: f64) -> f64 {
        if self.measure == Measure::Contrast { value.clamp(0.0, f64::INFINITY).sqrt() } else { value }
    }

    /// Such as `AA–AO`, or `UW F2`.
    pub fn name(&self) -> String {
        match self.measure {
            Measure::Contrast => self.phones.join("–"),
            measure => format!("{} {}", self.phones[0], measure.name()),
        }
    }
}

/// Two groups on one trait. A column of numbers is compared at its quartiles, along its least-squares line.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Comparison {
    /// Its place among the column's pairs.
    pub pair: usize,
    /// Its place among the traits.
    pub subject: usize,
    /// Its error includes the widening.
    pub difference: Difference,
    /// The factor by which the error was widened because the groups said these phones in different words.
    pub widening: f64,
    pub p_value: f64,
    /// Adjusted for the column's other contrasts, or its other measures of vowels.
    pub p_adjusted: f64,
}

/// For each speaker and phone, the word of each token.
pub(super) type Words<'a> = [BTreeMap<&'a str, Vec<&'a str>>];

/// Two sets of speakers to compare.
struct Sides<'a> {
    names: [String; 2],
    rows: [Vec<usize>; 2],
    kind: Kind<'a>,
}

enum Kind<'a> {
    Independent,
    /// The two lists of rows hold the same people in the same order.
    Paired,
    /// The rows are the lower and the upper half.
    Along {
        positions: &'a [f64],
        quartiles: [f64; 2],
    },
}

/// The names of each pair, and its comparisons. With `persons`, the column varies within them and tests are paired.
pub(super) fn compare(
    column: &Variable,
    persons: Option<&[usize]>,
    traits: &[Trait],
    words: &Words,
) -> (Vec<[String; 2]>, Vec<Comparison>) {
    let sides = sides(column, persons, words.len());
    let of_pair = |(pair, sides): (usize, &Sides)| sides.comparisons(pair, traits, words);
    let mut comparisons = sides.par_iter().enumerate().map(of_pair).collect::<Vec<_>>().concat();
    for are_contrasts in [true, false] {
        let is_member =
            |one: &&mut Comparison| (traits[one.subject].measure == Measure::Contrast) == are_contrasts;
        let family: Vec<&mut Comparison> = comparisons.iter_mut().filter(is_member).collect();
        let adjusted = adjust_under_any_dependence(&family.iter().map(|one| one.p_value).collect::<Vec<_>>());
        family.into_iter().zip(adjusted).for_each(|(one, p)| one.p_adjusted = p);
    }
    (sides.into_iter().map(|sides| sides.names).collect(), comparisons)
}

fn sides<'a>(column: &'a Variable, persons: Option<&[usize]>, rows: usize) -> Vec<Sides<'a>> {
    let mut known: Vec<usize> = (0..rows).collect();
    let groups = column.groups_among(&known);
    known.retain(|&row| column.is_known(row));
    let names = match column {
        Variable::Groups { names, .. } => names,
        Variable::Numbers(positions) => return vec![Sides::along(positions, known)],
    };
    let two = |(a, b): (usize, usize)| {
        let names = [names[a].clone(), names[b].clone()];
        let Some(persons) = persons else {
            return Sides { names, rows: [groups[a].clone(), groups[b].clone()], kind: Kind::Independent };
        };
        let twin =
            |&row: &usize| Some((row, *groups[b].iter().find(|&&other| persons[other] == persons[row])?));
        let rows: (Vec<_>, Vec<_>) = groups[a].iter().filter_map(twin).unzip();
        Sides { names, rows: rows.into(), kind: Kind::Paired }
    };
    let with_others = |(name, members): (&String, &Vec<usize>)| {
        let others = known.iter().copied().filter(|row| members.binary_search(row).is_err()).collect();
        Sides {
            names: [name.clone(), ALL_OTHERS.to_owned()],
            rows: [members.clone(), others],
            kind: Kind::Independent,
        }
    };
    match groups.len() > MOST_PAIRED_GROUPS && persons.is_none() {
        true => names.iter().zip(&groups).map(with_others).collect(),
        false => {
            (0..groups.len()).flat_map(|a| (a + 1..groups.len()).map(move |b| (a, b))).map(two).collect()
        }
    }
}

impl<'a> Sides<'a> {
    fn along(positions: &'a [f64], mut rows: Vec<usize>) -> Self {
        rows.sort_by(|&a, &b| positions[a].total_cmp(&positions[b]));
        let mut sorted = Data::new(rows.iter().map(|&row| positions[row]).collect::<Vec<_>>());
        let mut quartiles =
            [rows.len() / 4 + 1, rows.len() - rows.len() / 4].map(|rank| sorted.order_statistic(rank));
        if quartiles[0] == quartiles[1] {
            quartiles = [1, rows.len()].map(|rank| sorted.order_statistic(rank));
        }
        let upper = rows.split_off(rows.len() / 2);
        Self {
            names: quartiles.map(|value| value.to_string()),
            rows: [rows, upper],
            kind: Kind::Along { positions, quartiles },
        }
    }

    fn comparisons(&self, pair: usize, traits: &[Trait], words: &Words) -> Vec<Comparison> {
        let mismatches = self.mismatches(words);
        // Normalising draws on all of a speaker's phones, so other words anywhere can move each of them.
        let overall = mismatches.values().sum::<f64>() / mismatches.len().max(1) as f64;
        let comparison = |(subject, Trait { phones, measure, values }): (usize, &Trait)| {
            let mut difference = self.difference(values)?;
            let mismatch =
                overall + phones.iter().filter_map(|phone| mismatches.get(phone.as_str())).sum::<f64>();
            let sampling: f64 = difference.speakers.iter().map(|&speakers| 1.0 / speakers as f64).sum();
            let widening = (1.0 + WORD_VARIANCE * mismatch / sampling).sqrt();
            let widening = if widening < LEAST_WIDENING { 1.0 } else { widening };
            difference.error *= widening;
            let difference = if *measure == Measure::Contrast { difference.of_roots() } else { difference };
            Some(Comparison {
                pair,
                subject,
                difference,
                widening,
                p_value: difference.p_value(),
                p_adjusted: f64::NAN,
            })
        };
        traits.iter().enumerate().filter_map(comparison).collect()
    }

    fn mismatches<'w>(&self, words: &Words<'w>) -> BTreeMap<&'w str, f64> {
        let [first, second] = self.rows.each_ref().map(|rows| {
            let mut shares: BTreeMap<&str, WordShares> = BTreeMap::new();
            rows.iter()
                .flat_map(|&row| &words[row])
                .for_each(|(phone, words)| shares.entry(phone).or_default().add(words));
            shares
        });
        first
            .iter()
            .filter_map(|(&phone, shares)| Some((phone, word_mismatch([shares, second.get(phone)?]))))
            .collect()
    }

    fn difference(&self, values: &[f64]) -> Option<Difference> {
        let known = |(a, b): &(f64, f64)| a.is_finite() && b.is_finite();
        let [first, second] = self.rows.each_ref().map(|rows| rows.iter().map(|&row| values[row]));
        match self.kind {
            Kind::Independent => {
                let [a, b] =
                    [first, second].map(|side| side.filter(|value| value.is_finite()).collect::<Vec<_>>());
                Difference::between([&a, &b])
            }
            Kind::Paired => {
                let (a, b): (Vec<_>, Vec<_>) = first.zip(second).filter(known).unzip();
                Difference::paired([&a, &b])
            }
            Kind::Along { positions, quartiles } => {
                let points = self.rows.iter().flatten().map(|&row| (positions[row], values[row]));
                let (x, y): (Vec<_>, Vec<_>) = points.filter(known).unzip();
                Difference::along(&x, &y, quartiles)
            }
        }
    }
}
