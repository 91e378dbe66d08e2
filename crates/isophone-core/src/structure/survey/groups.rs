//! Groups of speakers from `speakers.csv`.

use serde::{Deserialize, Serialize};

/// As many as there are colours.
const MOST_GROUPS: usize = 7;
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

/// The columns that can colour the speakers, `chosen` first. Numbers with many values are cut in thirds.
pub fn groupings(columns: &[(&str, Vec<&str>)], chosen: Option<&str>) -> Result<Vec<Groups>, String> {
    let mut groupings: Vec<Groups> =
        columns.iter().filter_map(|(title, values)| grouping(title, values)).collect();
    let is = |groups: &Groups, name: &str| groups.title.eq_ignore_ascii_case(name);
    if let Some(chosen) = chosen.filter(|chosen| !groupings.iter().any(|groups| is(groups, chosen))) {
        let usable: Vec<&str> = groupings.iter().map(|groups| groups.title.as_str()).collect();
        return Err(format!(
            "--group-by needs a column of speakers.csv with numbers or 2 to {MOST_GROUPS} values, which '{chosen}' is not; such columns: {}",
            if usable.is_empty() { "none".to_owned() } else { usable.join(", ") }
        ));
    }
    groupings.sort_by_key(|groups| {
        chosen.into_iter().chain(USUAL_COLUMNS).position(|name| is(groups, name)).unwrap_or(usize::MAX)
    });
    groupings.truncate(MOST_GROUPINGS);
    Ok(groupings)
}

fn grouping(title: &str, values: &[&str]) -> Option<Groups> {
    let named: Vec<&str> =
        values.iter().map(|&value| if value.is_empty() { UNKNOWN } else { value }).collect();
    let groups = Groups::by_value(title, &named);
    if groups.names.len() <= MOST_GROUPS {
        return (groups.names.len() > 1).then_some(groups);
    }
    let number = |value: &str| value.parse::<f64>().ok().filter(|number| number.is_finite());
    let mut sorted: Vec<f64> =
        values.iter().filter(|value| !value.is_empty()).map(|value| number(value)).collect::<Option<_>>()?;
    sorted.sort_by(f64::total_cmp);
    let (low, high) = (sorted[sorted.len() / 3], sorted[2 * sorted.len() / 3]);
    let mut names =
        vec![format!("up to {low}"), format!("above {low}, up to {high}"), format!("above {high}")];
    names.extend(values.contains(&"").then(|| UNKNOWN.to_owned()));
    let third = |value: &&str| {
        number(value).map_or(3, |number| usize::from(number > low) + usize::from(number > high))
    };
    Some(Groups { title: title.to_owned(), names, members: values.iter().map(third).collect() })
}
