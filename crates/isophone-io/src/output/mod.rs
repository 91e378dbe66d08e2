//! Output folders. A file appears whole or not at all, and only files that isophone wrote are ever replaced
//! or removed.

mod names;
mod record;

use std::collections::{BTreeSet, HashMap};
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::table::Table;
use crate::{Error, ErrorKind, Problem, Result};
pub use names::safe_name;
use record::{Entry, Fingerprint, Fingerprinting};
pub(crate) use record::{RECORD_NAME, Record};

const RUN_NAME: &str = "run.json";
const PROBLEMS_NAME: &str = "problems.csv";
const PARTIAL_SUFFIX: &str = ".isophone-partial";

/// The folder of one run. `run.json` is removed before the first result is written and comes back last, so
/// a folder without it holds an unfinished run.
#[derive(Debug)]
pub struct OutputFolder {
    path: PathBuf,
    /// Inputs that lie in the folder, relative to it. An empty path is the folder itself.
    inputs: Vec<PathBuf>,
    earlier: Record,
    created: bool,
    state: Mutex<State>,
}

#[derive(Debug, Default)]
struct State {
    /// The record on disk, once this run has begun to write.
    journal: Option<File>,
    written: Record,
    claimed: BTreeSet<String>,
    folders: BTreeSet<PathBuf>,
    /// The way to each folder that a page has linked to.
    links: HashMap<PathBuf, Option<String>>,
}

impl OutputFolder {
    /// `inputs` are all the files and folders that the run reads. Earlier results stay untouched until the
    /// first write.
    pub fn open(path: impl AsRef<Path>, inputs: &[PathBuf]) -> Result<Self> {
        let path = path.as_ref();
        let failed = |cause| Error::writing(path, &cause);
        if path.is_file() {
            return Err(refusal(path, "is a file, but the results need a folder; choose another with -o"));
        }
        let created = !path.exists();
        fs::create_dir_all(path).map_err(failed)?;
        let absolute = path.canonicalize().map_err(failed)?;
        let inside =
            |input: &PathBuf| Some(input.canonicalize().ok()?.strip_prefix(&absolute).ok()?.to_owned());
        let inputs: Vec<PathBuf> = inputs.iter().filter_map(inside).collect();
        let earlier = Record::read(path).unwrap_or_else(|| {
            let is_visible = |entry: fs::DirEntry| !entry.file_name().as_encoded_bytes().starts_with(b".");
            let shared = fs::read_dir(path).is_ok_and(|entries| entries.flatten().any(is_visible));
            Record { shared, ..Record::default() }
        });
        let folder = Self { path: path.to_owned(), inputs, earlier, created, state: Mutex::default() };
        folder.check_replaceable(RUN_NAME)?;
        Ok(folder)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Where a result of this name goes. It is always inside the folder.
    pub fn path_of(&self, relative: &str) -> PathBuf {
        self.path.join(names::safe_path(relative))
    }

    /// A URL that leads from a page in this folder to `file`. There is none when the two share only the root,
    /// since the link would then spell out an absolute path.
    pub fn link_to(&self, file: &Path) -> Option<String> {
        // The file keeps its own name even if it is a link.
        let file = std::path::absolute(file).ok()?;
        let find = |folder: &PathBuf| {
            names::link_between(&self.path.canonicalize().ok()?, &folder.canonicalize().ok()?)
        };
        let start = self.state().links.entry(file.parent()?.to_owned()).or_insert_with_key(find).clone()?;
        Some(start + &names::link_part(file.file_name()?)?)
    }

    /// `relative` has `/` between its parts. Pass users' labels through [`safe_name`] first.
    pub fn write(&self, relative: &str, bytes: &[u8]) -> Result<()> {
        self.write_with(relative, |writer| writer.write_all(bytes))
    }

    pub fn write_with(
        &self,
        relative: &str,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        let name = names::safe_path(relative);
        self.check_replaceable(&name)?;
        self.publish(name, false, fill)
    }

    pub fn write_table(&self, relative: &str, table: &Table) -> Result<()> {
        self.write_with(relative, |writer| table.write_csv(writer))
    }

    /// For a file that people correct by hand. One that isophone did not write, or that has changed since, is
    /// replaced only with `force`.
    pub fn write_guarded(&self, relative: &str, bytes: &[u8], force: bool) -> Result<()> {
        if !force {
            self.check_guarded(relative)?;
        }
        self.publish(names::safe_path(relative), true, |writer| writer.write_all(bytes))
    }

    /// The error that [`OutputFolder::write_guarded`] would give without `force`, before the work is done.
    pub fn check_guarded(&self, relative: &str) -> Result<()> {
        let (name, path) = (names::safe_path(relative), self.path_of(relative));
        if path.symlink_metadata().is_err() || self.earlier.is_unchanged(&name, &path) {
            return Ok(());
        }
        let found = if self.earlier.lists(&name) {
            "was corrected since isophone wrote it"
        } else {
            "was not written by isophone"
        };
        let file = path.file_name().unwrap_or_default().display();
        Err(refusal(&path, &format!("{file} {found}, so it was kept; --force replaces it")))
    }

    /// Writes `problems.csv` if there are any, removes the earlier run's other results, and writes `run.json`.
    pub fn finish(&self, run_record: serde_json::Value, problems: &[Problem]) -> Result<()> {
        if !problems.is_empty() {
            let table = Table::new()
                .text("file", problems.iter().map(|problem| &problem.file))
                .text("problem", problems.iter().map(|problem| &problem.problem));
            self.write_table(PROBLEMS_NAME, &table)?;
        }
        self.begin(&mut self.state())?;
        let mut record = self.remove_stale();
        self.write(RUN_NAME, format!("{run_record:#}\n").as_bytes())?;
        let mut state = self.state();
        state.journal = None;
        record.entries.append(&mut state.written.entries);
        let (path, text) = (self.path.join(RECORD_NAME), record.to_text());
        if !self.earlier.entries.is_empty() {
            return write_file(path, text.as_bytes());
        }
        // These are the journal's own lines, only sorted, and replacing it would make a short job wait for the disk.
        let sort =
            |mut file: File| file.write_all(text.as_bytes()).and_then(|()| file.set_len(text.len() as u64));
        File::options().write(true).open(&path).and_then(sort).map_err(|cause| Error::writing(&path, &cause))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn check_replaceable(&self, name: &str) -> Result<()> {
        let path = self.path.join(name);
        let is_input = |input: &PathBuf| !input.as_os_str().is_empty() && Path::new(name).starts_with(input);
        if (self.earlier.lists(name) && !self.inputs.iter().any(is_input)) || path.symlink_metadata().is_err()
        {
            Ok(())
        } else if self.inputs.iter().any(is_input) {
            Err(refusal(
                &path,
                "is an input of this run, so it is not replaced; choose another folder with -o",
            ))
        } else if self.state().claimed.contains(name) {
            Err(named_twice(&path))
        } else {
            Err(refusal(
                &path,
                "was not written by isophone, so it is not replaced; move it, or choose another folder with -o",
            ))
        }
    }

    /// Marks the folder as ours and as unfinished.
    fn begin(&self, state: &mut State) -> Result<()> {
        if state.journal.is_some() {
            return Ok(());
        }
        let record = self.path.join(RECORD_NAME);
        let interrupted = record.exists() && fs::remove_file(self.path.join(RUN_NAME)).is_err();
        if interrupted {
            let leftovers = walkdir::WalkDir::new(&self.path).into_iter().flatten();
            for entry in
                leftovers.filter(|entry| entry.file_name().to_string_lossy().ends_with(PARTIAL_SUFFIX))
            {
                let _ = fs::remove_file(entry.path());
            }
        }
        write_file(&record, self.earlier.to_text().as_bytes())?;
        let journal = File::options().append(true).open(&record);
        state.journal = Some(journal.map_err(|cause| Error::writing(&record, &cause))?);
        Ok(())
    }

    fn publish(
        &self,
        name: String,
        guarded: bool,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        let path = self.path.join(&name);
        let failed = |cause| Error::writing(&path, &cause);
        {
            let mut state = self.state();
            self.begin(&mut state)?;
            if !state.claimed.insert(name.clone()) {
                return Err(named_twice(&path));
            }
            if let Some(folder) = path.parent().filter(|folder| !state.folders.contains(*folder)) {
                fs::create_dir_all(folder).map_err(failed)?;
                state.folders.insert(folder.to_owned());
            }
        }
        let (partial, fingerprint) = Partial::write(&path, fill).map_err(failed)?;
        let entry = Entry { guarded, fingerprints: vec![fingerprint] };
        {
            // Recorded first, so that a killed run leaves no result that the next one takes for a stranger's.
            let mut state = self.state();
            let journal = state.journal.as_mut().expect("the run has begun");
            journal.write_all(entry.to_text(&name).as_bytes()).map_err(failed)?;
        }
        if !guarded && self.earlier.lists(&name) {
            // Renaming over a file makes ext4 flush it at once, which is slow for thousands of them.
            let _ = fs::remove_file(&path);
        }
        partial.rename(&path).map_err(failed)?;
        self.state().written.entries.insert(name, entry);
        Ok(())
    }

    /// Returns the record of the earlier files that stay: inputs, and whatever has been changed by hand.
    fn remove_stale(&self) -> Record {
        let state = self.state();
        // Alignments are the input of other commands, so only another alignment makes them stale.
        let aligned = state.written.entries.values().any(|entry| entry.guarded);
        let mut kept = Record { shared: self.earlier.shared, ..Record::default() };
        for (name, entry) in self.earlier.entries.iter().filter(|(name, _)| !state.written.lists(name)) {
            let path = self.path.join(name);
            let is_input = |input: &PathBuf| {
                // When the folder is itself an input, only tables, pages and figures are surely not read.
                let report = [".csv", ".html", ".svg", ".png"].iter().any(|end| name.ends_with(end))
                    && !name.ends_with("speakers.csv");
                Path::new(name).starts_with(input) && !(report && input.as_os_str().is_empty())
            };
            let removable = !self.inputs.iter().any(is_input) && (aligned || !entry.guarded);
            if removable && self.earlier.is_unchanged(name, &path) && fs::remove_file(&path).is_ok() {
                let folders =
                    Path::new(name).ancestors().skip(1).filter(|folder| !folder.as_os_str().is_empty());
                let _ = folders.into_iter().try_for_each(|folder| fs::remove_dir(self.path.join(folder)));
            } else if path.exists() {
                kept.entries.insert(name.clone(), entry.clone());
            }
        }
        kept
    }
}

impl Drop for OutputFolder {
    /// A run that wrote nothing leaves no empty folder behind.
    fn drop(&mut self) {
        if self.created {
            let _ = fs::remove_dir(&self.path);
        }
    }
}

fn refusal(path: &Path, reason: &str) -> Error {
    Error::new(ErrorKind::Write, reason).in_file(path)
}

fn named_twice(path: &Path) -> Error {
    refusal(path, "two results of this run would have this name; rename one of the inputs")
}

/// Writes one file, whole or not at all, replacing any that is there.
pub fn write_file(path: impl AsRef<Path>, bytes: &[u8]) -> Result<()> {
    let path = path.as_ref();
    let write = || {
        // A device or a pipe, such as /dev/stdout, must be written to and not replaced.
        if path.metadata().is_ok_and(|found| !found.is_file()) {
            return fs::write(path, bytes);
        }
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        Partial::write(path, |writer| writer.write_all(bytes))?.0.rename(path)
    };
    write().map_err(|cause| Error::writing(path, &cause))
}

/// A hidden file beside its final name, removed unless it is renamed.
struct Partial(Option<PathBuf>);

impl Partial {
    fn write(
        target: &Path,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<(Self, Fingerprint)> {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let number = COUNT.fetch_add(1, Ordering::Relaxed);
        let path = target.with_file_name(format!(".{}-{number}{PARTIAL_SUFFIX}", std::process::id()));
        let file = File::create(&path)?;
        let partial = Self(Some(path));
        let mut writer = BufWriter::with_capacity(64 << 10, Fingerprinting::new(file));
        fill(&mut writer)?;
        Ok((partial, writer.into_inner()?.fingerprint()))
    }

    fn rename(mut self, target: &Path) -> io::Result<()> {
        self.0.iter().try_for_each(|path| fs::rename(path, target))?;
        self.0 = None;
        Ok(())
    }
}

impl Drop for Partial {
    fn drop(&mut self) {
        if let Some(path) = &self.0 {
            let _ = fs::remove_file(path);
        }
    }
}
