//! Speakers whose folders hold a subfolder for each session.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::attributes::loosely;
use super::{Corpus, split_id};
use crate::error::listed_up_to;

/// For each of the `folders` that is a session, the folder above it that `speakers.csv` calls a speaker. Where
/// the table does not say, a note gives the option that would.
pub(super) fn owners(
    folders: &BTreeSet<String>,
    listed: &HashSet<String>,
    corpus: &mut Corpus,
) -> HashMap<String, String> {
    let has_row = |name: &str| listed.contains(&loosely(name));
    let is_listed = |folder: &str| has_row(folder) || has_row(split_id(folder).1);
    let owner = |folder: &str| {
        folder
            .rmatch_indices('/')
            .map(|(end, _)| &folder[..end])
            .find(|above| is_listed(above))
            .map(str::to_owned)
    };
    let nested: Vec<&String> =
        folders.iter().filter(|folder| folder.contains('/') && !has_row(folder)).collect();
    // Sessions may be numbered as speakers are, so their names count only if the folders above are not all listed.
    let all_owned = nested.iter().all(|folder| owner(folder).is_some());
    let (mut owners, mut doubtful) = (HashMap::new(), Vec::new());
    for folder in nested.into_iter().filter(|folder| all_owned || !is_listed(folder)) {
        match owner(folder) {
            Some(owner) => drop(owners.insert(folder.clone(), owner)),
            None => doubtful.push(folder.as_str()),
        }
    }
    let parents: BTreeSet<&str> = doubtful.iter().map(|folder| split_id(folder).0).collect();
    let names: BTreeSet<&str> = doubtful.iter().map(|folder| split_id(folder).1).collect();
    let has_own_recordings = parents.iter().any(|parent| folders.contains(*parent));
    if parents.len().min(names.len()) < doubtful.len() || has_own_recordings {
        let depth = parents.iter().map(|parent| parent.matches('/').count()).min().unwrap_or(0);
        corpus.notes.push(format!(
            "each of {} is taken as a speaker; if they are sessions of {}, add `--speaker-from '^{}([^/]+)/'`",
            listed_up_to(3, doubtful),
            listed_up_to(3, parents),
            "[^/]+/".repeat(depth)
        ));
    }
    owners
}
