//! What is known about each speaker, as groups or as a number.

use serde::{Deserialize, Serialize};

/// Numbers with no more values than this, each shared by several speakers, are codes for groups.
const MOST_CODES: usize = 5;

/// One column of facts about the speakers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Variable {
    /// Such as an accent.
    Groups {
        /// In order.
        names: Vec<String>,
        /// Each speaker's place in `names`, if it is known.
        members: Vec<Option<usize>>,
    },
    /// Such as an age. NaN where it is not known.
    Numbers(Vec<f64>),
}

impl Variable {
    /// An empty cell is unknown, and so is `NA` among numbers. `None` if the column does not vary, or only names the speakers.
    pub fn of(cells: &[&str]) -> Option<Self> {
        let number =
            |cell: &&str| cell.replace(',', ".").parse::<f64>().ok().filter(|number| number.is_finite());
        let is_blank = |cell: &&str| {
            ["", "NA", "N/A", "NaN", "?", "-"].iter().any(|blank| blank.eq_ignore_ascii_case(cell))
        };
        let is_numeric = cells.iter().all(|cell| is_blank(cell) || number(cell).is_some());
        let mut names: Vec<&str> =
            cells.iter().copied().filter(|cell| !(cell.is_empty() || is_numeric && is_blank(cell))).collect();
        let known = names.len();
        names.sort_unstable();
        names.dedup();
        if is_numeric && names.len() > 2 && (names.len() > MOST_CODES || 2 * names.len() > known) {
            return Some(Self::Numbers(cells.iter().map(|cell| number(cell).unwrap_or(f64::NAN)).collect()));
        }
        let members = cells.iter().map(|cell| names.binary_search(cell).ok()).collect();
        (names.len() > 1 && names.len() < known)
            .then(|| Self::Groups { names: names.into_iter().map(str::to_owned).collect(), members })
    }

    pub fn is_known(&self, speaker: usize) -> bool {
        match self {
            Self::Groups { members, .. } => members[speaker].is_some(),
            Self::Numbers(values) => values[speaker].is_finite(),
        }
    }

    /// For each group, the places in `speakers` of its members. There are none for numbers.
    pub fn groups_among(&self, speakers: &[usize]) -> Vec<Vec<usize>> {
        let Self::Groups { names, members } = self else { return Vec::new() };
        let mut groups = vec![Vec::new(); names.len()];
        for (place, &speaker) in speakers.iter().enumerate() {
            members[speaker].into_iter().for_each(|group| groups[group].push(place));
        }
        groups
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ages_are_numbers_codes_are_groups_and_names_are_neither() {
        assert!(
            matches!(Variable::of(&["21", "35,5", "NA", "60"]), Some(Variable::Numbers(ages)) if ages[1] == 35.5)
        );
        assert!(matches!(Variable::of(&["1", "2", "3", "1", "2", "3"]), Some(Variable::Groups { .. })));
        assert!(
            Variable::of(&["NA", "NA", "UK", ""])
                .is_some_and(|regions| regions.is_known(0) && !regions.is_known(3))
        );
        assert_eq!((Variable::of(&["ann", "bo", "cy"]), Variable::of(&["f", "f", ""])), (None, None));
    }
}
