//! What sets the groups apart, in plain words.

use std::collections::BTreeSet;

use isophone_core::groups::{ColumnStudy, Comparison, Measure, Study, Trait, Variable};
use isophone_core::statistics::median;

use super::super::wording::some_of;

const COLUMNS_DESCRIBED: usize = 2;
const PAIRS_DESCRIBED: usize = 3;
const TRAITS_LISTED: usize = 4;
/// The English vowel of "her" and "brother", where a following /r/ is the vowel's own colour.
const R_COLOURED: [&str; 3] = ["ER", "ɝ", "ɚ"];
/// An r-coloured vowel lowers F3 to below this share of the speaker's mean, and a plain one leaves it above the other.
const WITH_R: f64 = 0.85;
const WITHOUT_R: f64 = 0.92;
const FEWEST_SPEAKERS: usize = 3;

pub(in crate::jobs::analyze) fn findings(study: &Study, speakers: &[String]) -> Vec<String> {
    let telling: Vec<&ColumnStudy> = study.columns.iter().filter(|column| column.is_telling()).collect();
    let mut findings: Vec<String> = shares(study).into_iter().chain(amounts(study)).collect();
    for (rank, column) in telling.iter().take(COLUMNS_DESCRIBED).enumerate() {
        findings.extend(rhoticity(column, &study.traits));
        findings.extend(differences(column, &study.traits).into_iter().take(if rank == 0 {
            PAIRS_DESCRIBED
        } else {
            1
        }));
    }
    findings.extend(study.columns.iter().filter_map(|column| guesses(column, speakers)));
    findings
}

fn shares(study: &Study) -> Option<String> {
    let describe = |column: &ColumnStudy| {
        let test = column.test?;
        let adjusted = if column.covariates.is_empty() {
            String::new()
        } else {
            format!(" beyond {}", column.covariates.join(" and "))
        };
        let paired = if column.is_paired { ", within speakers" } else { "" };
        Some(format!(
            "“{}” {:.1}%{adjusted}{paired} (chance {:.1}%, p = {:.3})",
            column.name,
            100.0 * test.share,
            100.0 * test.chance,
            test.p_value
        ))
    };
    let (telling, idle): (Vec<_>, Vec<_>) =
        study.columns.iter().filter(|column| column.test.is_some()).partition(|column| column.is_telling());
    let telling: Vec<String> = telling.into_iter().filter_map(describe).collect();
    let idle: Vec<String> = idle.iter().map(|column| format!("“{}”", column.name)).collect();
    let sentences = [
        (!telling.is_empty()).then(|| {
            format!(
                "The share of the variation among speakers that each column explains: {}.",
                some_of(&telling)
            )
        }),
        (!idle.is_empty()).then(|| format!("No overall difference was found by {}.", some_of(&idle))),
    ];
    Some(sentences.into_iter().flatten().collect::<Vec<_>>().join(" ")).filter(|text| !text.is_empty())
}

/// Columns whose test had to allow for more than it leaves.
fn amounts(study: &Study) -> Option<String> {
    let is_confounded = |column: &&ColumnStudy| {
        column.test.is_some_and(|test| {
            test.allowance > 0.0
                && 2.0 * test.allowance > test.share - test.chance
                && test.allowance > test.chance
        })
    };
    let names: Vec<String> =
        study.columns.iter().filter(is_confounded).map(|column| format!("“{}”", column.name)).collect();
    (!names.is_empty()).then(|| format!("The amount of speech differs by {}, which can itself set speakers apart. The test allows for that.", some_of(&names)))
}

fn is_r_coloured(subject: &Trait) -> bool {
    R_COLOURED.iter().any(|vowel| subject.phones[0].split('+').next() == Some(vowel))
}

fn rhoticity(column: &ColumnStudy, traits: &[Trait]) -> Option<String> {
    let Variable::Groups { names, members } = &column.variable else { return None };
    let vowels: Vec<&Trait> =
        traits.iter().filter(|subject| subject.measure == Measure::F3 && is_r_coloured(subject)).collect();
    let of_speaker = |&speaker: &usize| median(vowels.iter().map(|vowel| vowel.values[speaker]));
    let groups = column.variable.groups_among(&(0..members.len()).collect::<Vec<_>>());
    let levels = groups.iter().map(|group| {
        if group.len() < FEWEST_SPEAKERS { f64::NAN } else { median(group.iter().map(of_speaker)) }
    });
    let levels: Vec<(&String, f64)> = names.iter().zip(levels).collect();
    let named = |test: fn(f64) -> bool| {
        levels
            .iter()
            .filter(|(_, level)| test(*level))
            .map(|(name, _)| format!("“{name}”"))
            .collect::<Vec<_>>()
    };
    let (with, without) = (named(|level| level < WITH_R), named(|level| level > WITHOUT_R));
    (!with.is_empty() && !without.is_empty()).then(|| {
        format!(
            "Speakers of {} mostly lack /r/ after vowels: in words like “her”, their F3 stays level. Those of {} have it.",
            some_of(&without),
            some_of(&with)
        )
    })
}

/// A sentence for each pair of groups, those with the most findings first. No group is described twice.
fn differences(column: &ColumnStudy, traits: &[Trait]) -> Vec<String> {
    let mut by_pair: Vec<(&[String; 2], Vec<String>)> =
        column.pairs.iter().map(|names| (names, Vec::new())).collect();
    for found in column.findings() {
        by_pair[found.pair].1.extend(describe(found, &traits[found.subject]));
    }
    let (mut described, mut chosen) = (BTreeSet::new(), Vec::new());
    for (names, found) in column.pairs_by_findings().into_iter().map(|pair| &by_pair[pair]) {
        if !found.is_empty() && names.iter().all(|name| !described.contains(name)) {
            described.extend(*names);
            chosen.push((*names, found));
        }
    }
    if chosen.is_empty() {
        return vec![format!("No single vowel or contrast is sure to differ by “{}”.", column.name)];
    }
    let sentence = |([first, second], found): (&[String; 2], &Vec<String>)| {
        let sides = match column.variable {
            Variable::Groups { .. } => format!("In “{first}”, against “{second}”"),
            Variable::Numbers(_) => format!("Where “{}” is {first}, against {second}", column.name),
        };
        let more = found
            .len()
            .checked_sub(TRAITS_LISTED)
            .filter(|&more| more > 0)
            .map_or(String::new(), |more| format!("; and {more} more"));
        format!("{sides}: {}{more}.", found[..found.len().min(TRAITS_LISTED)].join("; "))
    };
    chosen.into_iter().map(sentence).collect()
}

/// How the first group differs. F3 has no plain meaning except for r-colouring.
fn describe(found: &Comparison, subject: &Trait) -> Option<String> {
    let ([a, b], vowel) = (found.difference.means, &subject.phones[0]);
    let either = |more, less| if a > b { more } else { less };
    Some(match subject.measure {
        Measure::Contrast => {
            format!("{} are {} ({a:.2} against {b:.2})", subject.name(), either("further apart", "closer"))
        }
        Measure::F1 => format!("{vowel} is {} (F1 {:+.2} z)", either("lower", "higher"), a - b),
        Measure::F2 => format!("{vowel} is further {} (F2 {:+.2} z)", either("front", "back"), a - b),
        Measure::F3 if is_r_coloured(subject) || vowel.ends_with("+R") => {
            format!("{vowel} is {} r-coloured (F3 {:+.0}%)", either("less", "more"), 100.0 * (a - b))
        }
        Measure::F3 => return None,
        Measure::Duration => format!(
            "{vowel} is relatively {} ({:+.0}%)",
            either("longer", "shorter"),
            100.0 * (a - b).exp_m1()
        ),
    })
}

fn guesses(column: &ColumnStudy, speakers: &[String]) -> Option<String> {
    let (Variable::Groups { names, .. }, Some(nearest)) = (&column.variable, &column.nearest) else {
        return None;
    };
    let guesses: Vec<String> = nearest
        .guesses
        .iter()
        .map(|guess| format!("{} to “{}”", speakers[guess.speaker], names[guess.groups[0].0]))
        .collect();
    let record = format!(
        "For the other speakers, each left out in turn, the nearest group is right {:.0}% of the time, against {:.0}% for always naming the largest",
        100.0 * nearest.accuracy,
        100.0 * nearest.chance
    );
    (!guesses.is_empty()).then(|| match column.is_telling() && nearest.accuracy > nearest.chance {
        true => format!("Speakers with no “{}” are nearest: {}. {record}.", column.name, some_of(&guesses)),
        false => format!("A missing “{}” cannot be guessed from this speech. {record}.", column.name),
    })
}
