//! Groups of speakers from `speakers.csv`.

use serde::{Deserialize, Serialize};

use crate::groups::{Study, Variable};

/// As many as there are colours. A column with more values is cut in thirds if they are numbers.
const FEW_VALUES: usize = 7;
const MOST_GROUPINGS: usize = 6;
/// Groups speakers by the folder that they were given in.
pub const INPUT_GROUPING: &str = "input";
const USUAL_COLUMNS: [&str; 4] = [INPUT_GROUPING, "group", "accent", "dialect"];
pub(super) const UNKNOWN: &str = "not given";

/// A split of some items into named groups, each with its own colour and marker.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Groups {
    pub title: String,
    pub names: Vec<String>,
    /// Each item's index in `names`.
    pub members: Vec<usize>,
}

impl Groups {
    /// Groups items by their value, in sorted order.
    pub fn by_value(title: &str, values: &[&str]) -> Self {
        let mut names: Vec<&str> = values.to_vec();
        names.sort_unstable();
        names.dedup();
        let members = values.iter().map(|value| names.partition_point(|name| name < value)).collect();
        Self { title: title.to_owned(), names: names.into_iter().map(str::to_owned).collect(), members }
    }

    /// An item's group. With no groups, every item is in the first.
    pub fn of(&self, item: usize) -> usize {
        self.members.get(item).copied().unwrap_or(0)
    }
}

/// The columns that can colour the speakers: `chosen` first, then those that explain most.
pub fn groupings(columns: &[(&str, Vec<&str>)], chosen: Option<&str>, study: &Study) -> Vec<Groups> {
    let telling =
        study.columns.iter().filter(|column| column.is_telling()).map(|column| column.name.as_str());
    let order: Vec<&str> = chosen.into_iter().chain(telling).chain(USUAL_COLUMNS).collect();
    let rank =
        |title: &str| order.iter().position(|name| title.eq_ignore_ascii_case(name)).unwrap_or(usize::MAX);
    let mut groupings: Vec<Groups> =
        columns.iter().filter_map(|(title, values)| grouping(title, values)).collect();
    // A column that only names the speakers would colour each differently.
    groupings.retain(|groups| {
        groups.names.len() <= FEW_VALUES.max(groups.members.len() / 2) || rank(&groups.title) < usize::MAX
    });
    groupings.sort_by_key(|groups| rank(&groups.title));
    groupings.truncate(MOST_GROUPINGS);
    groupings
}

fn grouping(title: &str, values: &[&str]) -> Option<Groups> {
    let named: Vec<&str> =
        values.iter().map(|&value| if value.is_empty() { UNKNOWN } else { value }).collect();
    let groups = Groups::by_value(title, &named);
    match Variable::of(values) {
        Some(Variable::Numbers(numbers)) if groups.names.len() > FEW_VALUES => Some(thirds(title, &numbers)),
        _ => (groups.names.len() > 1).then_some(groups),
    }
}

fn thirds(title: &str, numbers: &[f64]) -> Groups {
    let mut sorted: Vec<f64> = numbers.iter().copied().filter(|number| number.is_finite()).collect();
    sorted.sort_by(f64::total_cmp);
    let (low, high) = (sorted[sorted.len() / 3], sorted[2 * sorted.len() / 3]);
    let mut names =
        vec![format!("up to {low}"), format!("above {low}, up to {high}"), format!("above {high}")];
    names.extend((sorted.len() < numbers.len()).then(|| UNKNOWN.to_owned()));
    let third = |&number: &f64| {
        if number.is_nan() { 3 } else { usize::from(number > low) + usize::from(number > high) }
    };
    Groups { title: title.to_owned(), names, members: numbers.iter().map(third).collect() }
}
