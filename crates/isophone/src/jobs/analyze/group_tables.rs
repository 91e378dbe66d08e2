//! The tables of groups.

use isophone_core::groups::{
    ColumnStudy, Comparison, Guess, Measure, NearestGroups, PERMUTATIONS, Permanova, Study, Trait, Variable,
};
use isophone_io::table::Table;
use serde::{Deserialize, Serialize};

/// What the columns of `speakers.csv` explain. The tables are the CSV files of the same names, and have no rows
/// without such columns.
#[derive(Debug, Serialize, Deserialize)]
pub struct GroupTables {
    /// A row for each column: its share of the variation among speakers, and a permutation test.
    pub group_tests: Table,
    /// A row for each column, pair of groups and pair of phones.
    pub group_contrasts: Table,
    /// A row for each column, pair of groups, vowel and measure.
    pub group_vowels: Table,
    /// A row for each speaker who lacks a column's group.
    pub nearest_groups: Table,
}

impl GroupTables {
    pub(super) fn new(study: &Study, speakers: &[String]) -> Self {
        Self {
            group_tests: tests(study),
            group_contrasts: comparisons(study, true),
            group_vowels: comparisons(study, false),
            nearest_groups: nearest(study, speakers),
        }
    }

    /// Each table after its name.
    pub fn named(&self) -> [(&'static str, &Table); 4] {
        [
            ("group_tests", &self.group_tests),
            ("group_contrasts", &self.group_contrasts),
            ("group_vowels", &self.group_vowels),
            ("nearest_groups", &self.nearest_groups),
        ]
    }
}

fn tests(study: &Study) -> Table {
    let columns = || study.columns.iter();
    let each = |value: fn(Permanova) -> f64| columns().map(move |column| column.test.map_or(f64::NAN, value));
    let kind = |column: &ColumnStudy| match column.variable {
        Variable::Groups { .. } if column.is_paired => "paired",
        Variable::Groups { .. } => "groups",
        Variable::Numbers(_) => "number",
    };
    Table::new()
        .text("column", columns().map(|column| &column.name))
        .text("kind", columns().map(kind))
        .number("speakers", each(|test| test.speakers as f64))
        .number("df", each(|test| test.freedom as f64))
        .number("r_squared", each(|test| test.share))
        .number("r_squared_chance", each(|test| test.chance))
        .number("amount_allowance", each(|test| test.allowance))
        .number("pseudo_f", each(|test| test.pseudo_f))
        .number("p_value", each(|test| test.p_value))
        .integer("permutations", columns().map(|_| PERMUTATIONS))
        .text("covariates", columns().map(|column| column.covariates.join(", ")))
}

fn comparisons(study: &Study, of_contrasts: bool) -> Table {
    let all = study.columns.iter().flat_map(|column| {
        column.comparisons.iter().map(move |one| (column, &study.traits[one.subject], one))
    });
    let rows: Vec<(&ColumnStudy, &Trait, &Comparison)> =
        all.filter(|(_, subject, _)| (subject.measure == Measure::Contrast) == of_contrasts).collect();
    let each = |value: fn(&Comparison) -> f64| rows.iter().map(move |(.., one)| value(one));
    let phone = |place: usize| rows.iter().map(move |(_, subject, _)| &subject.phones[place]);
    let intervals: Vec<[f64; 2]> = rows.iter().map(|(.., one)| one.difference.interval()).collect();
    let groups = Table::new()
        .text("column", rows.iter().map(|(column, ..)| &column.name))
        .text("group_a", rows.iter().map(|(column, _, one)| &column.pairs[one.pair][0]))
        .text("group_b", rows.iter().map(|(column, _, one)| &column.pairs[one.pair][1]));
    let labels = match of_contrasts {
        true => groups.text("phone_a", phone(0)).text("phone_b", phone(1)),
        false => groups
            .text("phone", phone(0))
            .text("measure", rows.iter().map(|(_, subject, _)| subject.measure.name())),
    };
    labels
        .integer("speakers_a", rows.iter().map(|(.., one)| one.difference.speakers[0]))
        .integer("speakers_b", rows.iter().map(|(.., one)| one.difference.speakers[1]))
        .number("mean_a", each(|one| one.difference.means[0]))
        .number("mean_b", each(|one| one.difference.means[1]))
        .number("difference", each(|one| one.difference.value()))
        .number("difference_low", intervals.iter().map(|ends| ends[0]))
        .number("difference_high", intervals.iter().map(|ends| ends[1]))
        .number("p_value", each(|one| one.p_value))
        .number("p_adjusted", each(|one| one.p_adjusted))
        .number("word_widening", each(|one| one.widening))
}

fn nearest(study: &Study, speakers: &[String]) -> Table {
    let mut rows: Vec<(&String, &[String], &NearestGroups, &Guess)> = Vec::new();
    for column in &study.columns {
        if let (Variable::Groups { names, .. }, Some(nearest)) = (&column.variable, &column.nearest) {
            rows.extend(nearest.guesses.iter().map(|guess| (&column.name, &names[..], nearest, guess)));
        }
    }
    let group = |rank: usize| {
        rows.iter()
            .map(move |(_, names, _, guess)| guess.groups.get(rank).map_or("", |found| &names[found.0]))
    };
    let distance = |rank: usize| {
        rows.iter().map(move |(.., guess)| guess.groups.get(rank).map_or(f64::NAN, |found| found.1))
    };
    Table::new()
        .text("column", rows.iter().map(|row| row.0))
        .text("speaker", rows.iter().map(|(.., guess)| &speakers[guess.speaker]))
        .text("nearest", group(0))
        .number("distance", distance(0))
        .text("runner_up", group(1))
        .number("runner_up_distance", distance(1))
        .number("accuracy", rows.iter().map(|row| row.2.accuracy))
        .number("accuracy_chance", rows.iter().map(|row| row.2.chance))
}
