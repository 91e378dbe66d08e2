//! Where files go that are in a new result's way and must not be lost.

use std::collections::HashSet;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use super::names::with_suffix;
use super::record::{Key, OWN_FOLDER, RECORD_NAME, Scope, Version};
use crate::error::{counted, listed_up_to};

const EARLIER_RUNS: &str = "earlier-runs";

/// What one run has moved out of its way.
#[derive(Debug, Default)]
pub(super) struct Attic {
    /// This run's numbered folder, once it needs one.
    shelf: Option<PathBuf>,
    shelved: Vec<String>,
    /// The earlier runs that have lost their place.
    displaced: HashSet<Key>,
    pub notes: Vec<String>,
}

impl Attic {
    /// Renames a file that someone has edited. It is theirs from then on.
    pub fn keep_edit(&mut self, folder: &Path, name: &str) -> io::Result<()> {
        let suffix = |number| if number == 1 { ".edited".to_owned() } else { format!(".edited-{number}") };
        let kept = first_free(|number| folder.join(with_suffix(name, &suffix(number))));
        fs::rename(folder.join(name), &kept)?;
        self.notes
            .push(format!("{name} was edited since isophone wrote it, so it was kept as {}", kept.display()));
        Ok(())
    }

    /// Moves a result of other recordings, or of another command, to this run's numbered folder.
    pub fn shelve(&mut self, folder: &Path, name: &str, versions: &[Version]) -> io::Result<()> {
        if self.shelf.is_none() {
            let top = folder.join(EARLIER_RUNS);
            if fs::create_dir(&top).is_ok() {
                // So that it is never read as part of a corpus.
                fs::write(top.join(RECORD_NAME), format!("{OWN_FOLDER}\n"))?;
            }
            self.shelf = Some(first_free(|number| top.join(number.to_string())));
        }
        let kept = self.shelf.as_ref().expect("just chosen").join(name);
        kept.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::rename(folder.join(name), kept)?;
        self.shelved.push(name.to_owned());
        let of_runs = versions.iter().filter(|version| version.scope == Scope::Run);
        self.displaced.extend(of_runs.filter_map(|version| version.origin));
        Ok(())
    }

    /// The numbered folder, if the rest of this file's run has gone there.
    pub fn shelf_of(&self, versions: &[Version]) -> Option<&Path> {
        let is_displaced = |version: &Version| {
            version.scope == Scope::Run
                && version.origin.is_some_and(|origin| self.displaced.contains(&origin))
        };
        self.shelf.as_deref().filter(|_| versions.iter().any(is_displaced))
    }

    pub fn take_notes(&mut self) -> Vec<String> {
        let mut notes = std::mem::take(&mut self.notes);
        notes.sort();
        let mut names = std::mem::take(&mut self.shelved);
        names.sort_by_key(|name| (name.contains('/'), name.clone()));
        if let Some(shelf) = self.shelf.as_ref().filter(|_| !names.is_empty()) {
            notes.push(format!(
                "moved {} of an earlier run, which this one does not repeat, to {}: {}",
                counted(names.len(), "file"),
                shelf.display(),
                listed_up_to(3, names)
            ));
        }
        notes
    }
}

fn first_free(path: impl Fn(usize) -> PathBuf) -> PathBuf {
    (1..).map(path).find(|path| path.symlink_metadata().is_err()).expect("numbers do not run out")
}
