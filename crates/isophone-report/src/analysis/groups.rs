//! What sets groups apart, as figures and as data for the page's script.

use std::collections::BTreeSet;

use isophone_core::groups::{ColumnStudy, Comparison, Measure, Trait, Variable};
use isophone_core::structure::survey::{Group, Groups, Overview};
use serde_json::{Value, json};

use super::look::Look;
use crate::figure::{Figure, Point, Strip, strips, trend};

const TRAITS_DRAWN: usize = 2;
const MOST_STRIPS: usize = 30;
const MOST_PAIRS: usize = 60;
const ROWS_OF_A_PAIR: usize = 10;

pub(super) fn column_of<'a>(overview: &'a Overview, groups: &Groups) -> Option<&'a ColumnStudy> {
    overview.study.columns.iter().find(|column| column.name == groups.title)
}

fn axis_name(subject: &Trait) -> String {
    let unit = match subject.measure {
        Measure::Contrast => "distance",
        Measure::F1 | Measure::F2 => "Lobanov",
        Measure::F3 => "share of the speaker's mean",
        Measure::Duration => "log of the ratio to the speaker's typical vowel",
    };
    format!("{} ({unit})", subject.name())
}

/// The traits that differ most clearly by this column, each with a name for its file.
pub(super) fn trait_figures(overview: &Overview, groups: &Groups, look: &Look) -> Vec<(String, Figure)> {
    let Some(column) = column_of(overview, groups) else { return Vec::new() };
    let (names, mut seen) = (overview.names(), BTreeSet::new());
    let figure = |found: &Comparison| {
        let subject = &overview.study.traits[found.subject];
        let name = format!("group-{}-{}-{}", column.name, subject.phones.join("-"), subject.measure.name());
        (name, trait_figure(column, found, subject, &names, groups, look))
    };
    column
        .findings()
        .into_iter()
        .filter(|found| seen.insert(found.subject))
        .take(TRAITS_DRAWN)
        .map(figure)
        .collect()
}

fn trait_figure(
    column: &ColumnStudy,
    found: &Comparison,
    subject: &Trait,
    speakers: &[String],
    colours: &Groups,
    look: &Look,
) -> Figure {
    let (description, pair) = (format!("{} by {}", subject.name(), column.name), &column.pairs[found.pair]);
    let point = |item: usize, position: (f64, f64)| {
        (position.0 + position.1).is_finite().then(|| Point {
            position,
            name: &speakers[item],
            item,
            size: 1.0,
        })
    };
    let everyone: Vec<usize> = (0..speakers.len()).collect();
    match &column.variable {
        Variable::Numbers(values) => {
            let points: Vec<Point> = everyone
                .iter()
                .filter_map(|&item| point(item, (values[item], subject.shown(item))))
                .collect();
            let line =
                [0, 1].map(|side| (pair[side].parse().unwrap_or(f64::NAN), found.difference.means[side]));
            trend(look.room(&description), [&column.name, &axis_name(subject)], &points, line)
        }
        Variable::Groups { names, .. } => {
            let strip = |(name, members): (&'_ String, Vec<usize>)| {
                let points: Vec<Point> =
                    members.iter().filter_map(|&item| point(item, (subject.shown(item), 0.0))).collect();
                Some((colours.of(points.first()?.item), points, subject.mean(&members), name.clone()))
            };
            let mut rows: Vec<_> =
                names.iter().zip(column.variable.groups_among(&everyone)).filter_map(strip).collect();
            rows.sort_by_key(|(_, points, _, name)| (!pair.contains(name), std::cmp::Reverse(points.len())));
            rows.truncate(MOST_STRIPS);
            rows.sort_by(|a, b| a.2.total_cmp(&b.2));
            let rows: Vec<Strip> = rows
                .iter()
                .map(|(group, points, mean, name)| Strip {
                    name,
                    group: *group,
                    points: points.clone(),
                    mean: *mean,
                })
                .collect();
            strips(look.room(&description), &axis_name(subject), &rows)
        }
    }
}

fn p_text(p: f64) -> String {
    match p {
        _ if p.is_nan() => String::new(),
        ..0.001 => "<0.001".to_owned(),
        _ => format!("{p:.3}"),
    }
}

/// The rows of the table of tests, as text.
pub(super) fn test_rows(overview: &Overview) -> Value {
    let row = |column: &ColumnStudy| {
        let test = column.test?;
        let [share, chance] = [test.share, test.chance].map(|share| format!("{:.1}%", 100.0 * share));
        Some(json!({
            "name": column.name, "speakers": test.speakers, "share": share, "chance": chance,
            "p": p_text(test.p_value), "covariates": column.covariates.join(", "),
        }))
    };
    overview.study.columns.iter().filter_map(row).collect()
}

/// One column's pairs of groups, each with its clearest differences. The script numbers `entities` after the speakers.
pub(super) fn column_data(overview: &Overview, groups: &Groups, entities: &[Group]) -> Value {
    let Some(column) = column_of(overview, groups) else { return json!({ "pairs": [], "figures": [] }) };
    let row = |one: &Comparison| {
        let (subject, [low, high]) = (&overview.study.traits[one.subject], one.difference.interval());
        json!({
            "name": subject.name(), "phones": subject.phones, "typical": column.typical_speakers(one, subject),
            "means": one.difference.means.map(|mean| format!("{mean:.2}")), "speakers": one.difference.speakers,
            "difference": format!("{:+.2}", one.difference.value()), "interval": format!("{low:.2} to {high:.2}"),
            "p": p_text(one.p_adjusted),
        })
    };
    let entity = |name: &String| {
        let name = Group::full_name(&column.name, name);
        entities.iter().position(|group| group.name == name).map(|place| overview.speakers.len() + place)
    };
    let pair = |pair: usize| {
        let mut rows: Vec<&Comparison> =
            column.comparisons.iter().filter(|one| one.pair == pair && one.p_value.is_finite()).collect();
        rows.sort_by(|a, b| a.p_value.total_cmp(&b.p_value));
        let (names, rows) =
            (&column.pairs[pair], rows.into_iter().take(ROWS_OF_A_PAIR).map(row).collect::<Value>());
        json!({ "names": names, "entities": names.each_ref().map(entity), "rows": rows })
    };
    let figures = trait_figures(overview, groups, &Look::default());
    json!({
        "pairs": column.pairs_by_findings().into_iter().take(MOST_PAIRS).map(pair).collect::<Value>(),
        "figures": figures.iter().map(|(_, figure)| figure.svg()).collect::<Value>(),
    })
}
