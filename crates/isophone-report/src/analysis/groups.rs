//! Groups of speakers from `speakers.csv`, and each group's mean structure.

use isophone_core::structure::{Structure, pair_index, pairs};

use super::Overview;
use crate::figure::Groups;

/// As many as there are colours.
const MOST_GROUPS: usize = 7;
const MOST_GROUPINGS: usize = 6;
/// Groups speakers by the folder that they were given in.
pub const INPUT_GROUPING: &str = "input";
const USUAL_COLUMNS: [&str; 4] = [INPUT_GROUPING, "group", "accent", "dialect"];
pub(super) const UNKNOWN: &str = "not given";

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

/// One group's mean structure.
pub(super) struct GroupProfile {
    pub name: String,
    pub members: Vec<usize>,
    pub structure: Structure,
    /// Half the 95% interval of each edge, from how the members differ. NaN with fewer than three of them.
    pub margins: Vec<f64>,
}

impl Overview {
    pub(super) fn group_profiles(&self, groups: &Groups) -> Vec<GroupProfile> {
        let profile = |(group, name): (usize, &String)| {
            let members: Vec<usize> =
                (0..self.speakers.len()).filter(|&speaker| groups.of(speaker) == group).collect();
            (!members.is_empty() && name != UNKNOWN).then(|| self.profile_of(name.clone(), members))
        };
        groups.names.iter().enumerate().filter_map(profile).collect()
    }

    pub(super) fn profile_of(&self, name: String, members: Vec<usize>) -> GroupProfile {
        let structures: Vec<&Structure> =
            members.iter().map(|&speaker| &self.speakers[speaker].structure).collect();
        let structure = Structure::mean(&structures);
        let mut sums = vec![(0.0, 0.0); structure.edges.len()];
        for member in structures {
            let places: Vec<usize> = member
                .phones
                .iter()
                .map(|phone| structure.phones.partition_point(|other| other < phone))
                .collect();
            for ((a, b), edge) in
                pairs(places.len()).zip(&member.edges).filter(|(_, edge)| edge.length.is_finite())
            {
                let index = pair_index(structure.phones.len(), places[a], places[b]);
                sums[index].0 += 1.0;
                sums[index].1 += (edge.length - structure.edges[index].length).powi(2);
            }
        }
        // Close to Student's t from two degrees of freedom up.
        let quantile = |freedom: f64| 1.96 + 2.37 / freedom + 4.6 / freedom.powi(2);
        let margin = |(count, squares): (f64, f64)| match count >= 3.0 {
            true => quantile(count - 1.0) * (squares / (count - 1.0) / count).sqrt(),
            false => f64::NAN,
        };
        GroupProfile { name, members, structure, margins: sums.into_iter().map(margin).collect() }
    }
}
