//! Everything that the columns of a table of speakers explain.

use std::borrow::Cow;
use std::collections::BTreeMap;

use ndarray::{Array2, ArrayView2};
use serde::{Deserialize, Serialize};
use statrs::statistics::Statistics;

use super::comparison::{Comparison, Trait, compare};
use super::nearest::NearestGroups;
use super::permanova::{Design, Permanova};
use super::variable::Variable;

/// The level of every test.
const SIGNIFICANT: f64 = 0.05;

/// The speakers, a row each. A person whose speech was split has a row for each part.
pub struct Sample<'a> {
    /// Rows × rows.
    pub distances: ArrayView2<'a, f64>,
    /// The rows whose distances to each other are all known.
    pub complete: &'a [usize],
    /// How many tokens each row's distances rest on, if the amount of speech could matter.
    pub tokens: Option<Vec<f64>>,
    /// For each row, the first row of its person.
    pub persons: Vec<usize>,
    /// For each row and phone, the word of each token.
    pub words: Vec<BTreeMap<&'a str, Vec<&'a str>>>,
    pub traits: Vec<Trait>,
    pub columns: Vec<(String, Variable)>,
    /// Places among the columns.
    pub covariates: Vec<usize>,
    /// The column that tells a person's rows apart.
    pub split: Option<usize>,
}

/// What one column explains.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ColumnStudy {
    pub name: String,
    pub variable: Variable,
    /// Whether it varies within people, who are then compared with themselves.
    pub is_paired: bool,
    /// The columns that its test is adjusted for.
    pub covariates: Vec<String>,
    /// `None` if it adds nothing to the covariates, or there are too few speakers.
    pub test: Option<Permanova>,
    /// The groups that are compared.
    pub pairs: Vec<[String; 2]>,
    pub comparisons: Vec<Comparison>,
    /// Only for a column of groups that some speakers lack.
    pub nearest: Option<NearestGroups>,
}

/// What all the columns explain.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Study {
    pub traits: Vec<Trait>,
    /// The one that explains most beyond chance comes first.
    pub columns: Vec<ColumnStudy>,
}

impl ColumnStudy {
    /// Whether it explains more of the distances than chance would.
    pub fn is_telling(&self) -> bool {
        self.test.is_some_and(|test| test.p_value < SIGNIFICANT)
    }

    /// The comparisons that survive adjustment, the clearest first.
    pub fn findings(&self) -> Vec<&Comparison> {
        let mut findings: Vec<_> =
            self.comparisons.iter().filter(|one| one.p_adjusted < SIGNIFICANT).collect();
        findings.sort_by(|a, b| a.p_value.total_cmp(&b.p_value));
        findings
    }

    /// Every pair, those with the most findings first.
    pub fn pairs_by_findings(&self) -> Vec<usize> {
        let mut counts = vec![0; self.pairs.len()];
        self.findings().iter().for_each(|found| counts[found.pair] += 1);
        let mut pairs: Vec<usize> = (0..counts.len()).collect();
        pairs.sort_by_key(|&pair| std::cmp::Reverse(counts[pair]));
        pairs
    }

    /// For each side of a comparison, a speaker who stands for it.
    pub fn typical_speakers(&self, comparison: &Comparison, subject: &Trait) -> [Option<usize>; 2] {
        [0, 1].map(|side| {
            let name = &self.pairs[comparison.pair][side];
            let oddness = |speaker: usize| match &self.variable {
                Variable::Groups { names, members } => members[speaker]
                    .filter(|&group| names[group] == *name)
                    .map(|_| subject.shown(speaker) - comparison.difference.means[side]),
                Variable::Numbers(values) => {
                    name.parse().ok().map(|quartile: f64| values[speaker] - quartile)
                }
            };
            let known = (0..subject.values.len()).filter(|&speaker| subject.values[speaker].is_finite());
            let candidates = known.filter_map(|speaker| Some((speaker, oddness(speaker)?.abs())));
            candidates.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(speaker, _)| speaker)
        })
    }

    fn excess(&self) -> f64 {
        self.test.map_or(f64::NEG_INFINITY, |test| test.share - test.chance - test.allowance)
    }
}

impl Study {
    pub fn new(sample: Sample, seed: u64) -> Self {
        let (distances, traits) = match sample.split {
            Some(_) => (sample.distances_between_persons().into(), Cow::Owned(sample.traits_of_persons())),
            None => (ndarray::CowArray::from(sample.distances), Cow::Borrowed(&sample.traits[..])),
        };
        let study = |column| match sample.split == Some(column) {
            true => sample.column(column, sample.distances, &sample.traits, seed),
            false => sample.column(column, distances.view(), &traits, seed),
        };
        let mut columns: Vec<ColumnStudy> = (0..sample.columns.len()).map(study).collect();
        columns.sort_by(|a, b| b.excess().total_cmp(&a.excess()));
        Self { traits: sample.traits, columns }
    }
}

impl Sample<'_> {
    fn column(&self, column: usize, distances: ArrayView2<f64>, traits: &[Trait], seed: u64) -> ColumnStudy {
        let ((name, variable), is_paired) = (&self.columns[column], self.split == Some(column));
        let rows: Vec<usize> =
            self.complete.iter().copied().filter(|&row| is_paired || self.persons[row] == row).collect();
        // Pairing already holds fixed whatever belongs to the person.
        let others = self
            .covariates
            .iter()
            .filter(|&&other| !is_paired && other != column && Some(other) != self.split);
        let (covariate_names, covariates): (Vec<_>, Vec<_>) =
            others.map(|&other| (self.columns[other].0.clone(), &self.columns[other].1)).unzip();
        let persons = is_paired.then(|| Variable::Groups {
            names: vec![String::new(); self.persons.len()],
            members: self.persons.iter().copied().map(Some).collect(),
        });
        let design = Design {
            tested: variable,
            covariates: &covariates,
            persons: persons.as_ref(),
            tokens: self.tokens.as_deref(),
        };
        let (pairs, comparisons) = compare(variable, is_paired.then_some(&self.persons), traits, &self.words);
        ColumnStudy {
            name: name.clone(),
            variable: variable.clone(),
            is_paired,
            covariates: covariate_names,
            test: design.test(distances, &rows, seed),
            pairs,
            comparisons,
            nearest: nearest(variable, distances, &rows),
        }
    }

    fn rows_by_person(&self) -> Vec<Vec<usize>> {
        let mut rows = vec![Vec::new(); self.persons.len()];
        self.persons.iter().enumerate().for_each(|(row, &person)| rows[person].push(row));
        rows
    }

    /// On each person's first row: the root mean square over their parts.
    fn distances_between_persons(&self) -> Array2<f64> {
        let rows = self.rows_by_person();
        Array2::from_shape_fn(self.distances.dim(), |(a, b)| {
            let between = rows[a].iter().flat_map(|&a| rows[b].iter().map(move |&b| self.distances[[a, b]]));
            between.filter(|distance| distance.is_finite()).quadratic_mean()
        })
    }

    /// On each person's first row: the mean over their parts.
    fn traits_of_persons(&self) -> Vec<Trait> {
        let rows = self.rows_by_person();
        let merged = |one: &Trait| {
            let mean = |rows: &Vec<usize>| {
                rows.iter().map(|&row| one.values[row]).filter(|value| value.is_finite()).mean()
            };
            Trait { values: rows.iter().map(mean).collect(), ..one.clone() }
        };
        self.traits.iter().map(merged).collect()
    }
}

fn nearest(variable: &Variable, distances: ArrayView2<f64>, rows: &[usize]) -> Option<NearestGroups> {
    let unknown: Vec<usize> = rows.iter().copied().filter(|&row| !variable.is_known(row)).collect();
    let of_rows = |places: Vec<usize>| places.into_iter().map(|place| rows[place]).collect();
    let groups: Vec<Vec<usize>> = variable.groups_among(rows).into_iter().map(of_rows).collect();
    (!unknown.is_empty() && !groups.is_empty()).then(|| NearestGroups::new(distances, &groups, &unknown))
}
