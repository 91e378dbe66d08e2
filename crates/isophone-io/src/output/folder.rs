//! The folder of one run, and what becomes of the files that are already there.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use super::attic::Attic;
use super::lock::Lock;
use super::names;
use super::partial::{Partial, check_name, remove_leftovers, write_file};
use super::record::{Key, RECORD_NAME, Record, Scope, Version, fingerprint_of, origin_text};
use super::sources::{Coverage, Sources};
use crate::paths::resolved;
use crate::table::Table;
use crate::{Error, ErrorKind, Problem, Result};

const RUN_NAME: &str = "run.json";
const PROBLEMS_NAME: &str = "problems.csv";

/// The run that writes to a folder.
#[derive(Clone, Debug, Default)]
pub struct Author {
    /// The job's name. One job does not replace another's results.
    pub command: String,
    /// All the files and folders that the run reads.
    pub inputs: Vec<PathBuf>,
    /// Its recordings, which must be known by the first write.
    pub sources: Arc<Sources>,
}

/// The folder of one run. `run.json` is removed before the first result is written and comes back last, so
/// a folder without it holds an unfinished run.
#[derive(Debug)]
pub struct OutputFolder {
    path: PathBuf,
    absolute: PathBuf,
    author: Author,
    /// Inputs that lie in the folder, relative to it. An empty path is the folder itself.
    inner_inputs: Vec<PathBuf>,
    earlier: Record,
    /// The earlier record's names by their lower case, as most computers match them.
    earlier_names: HashMap<String, String>,
    coverage: OnceLock<Coverage>,
    state: Mutex<State>,
    _lock: Lock,
}

#[derive(Debug, Default)]
struct State {
    /// The record on disk, once this run has begun to write.
    journal: Option<File>,
    /// The last run's `run.json`, in case its other files have to move.
    earlier_run: Vec<u8>,
    written: BTreeMap<String, Vec<Version>>,
    /// The name that each result asked for, and the one it got.
    claimed: HashMap<String, String>,
    claimed_in_lower_case: HashSet<String>,
    folders: HashSet<PathBuf>,
    /// The way to each folder that a page has linked to.
    links: HashMap<PathBuf, Option<String>>,
    attic: Attic,
    failures: Vec<Problem>,
}

/// What lies where a result is to go.
enum Occupant {
    Nothing,
    /// A file that isophone did not write.
    Stranger,
    Edited,
    Unchanged(Vec<Version>),
}

impl OutputFolder {
    /// While another run has the folder, `keep_waiting` is asked every so often. Earlier results stay untouched
    /// until the first write.
    pub fn open(
        path: impl AsRef<Path>,
        mut author: Author,
        keep_waiting: &mut dyn FnMut() -> bool,
    ) -> Result<Self> {
        let path = path.as_ref();
        if path.is_file() {
            return Err(refusal(path, "is a file, but the results need a folder; choose another with -o"));
        }
        let lock = Lock::take(path, keep_waiting).map_err(|cause| Error::writing(path, &cause))?;
        let lock = lock.ok_or_else(|| {
            refusal(path, "another run is writing here; wait for it, or choose another folder")
        })?;
        let absolute = resolved(path);
        author.inputs.iter_mut().for_each(|input| *input = resolved(input));
        let inside = |input: &PathBuf| Some(input.strip_prefix(&absolute).ok()?.to_owned());
        let earlier = Record::read(path).unwrap_or_else(|| {
            let is_visible = |entry: fs::DirEntry| !entry.file_name().as_encoded_bytes().starts_with(b".");
            let shared = fs::read_dir(path).is_ok_and(|entries| entries.flatten().any(is_visible));
            Record { shared, ..Record::default() }
        });
        let folder = Self {
            path: path.to_owned(),
            inner_inputs: author.inputs.iter().filter_map(inside).collect(),
            earlier_names: earlier.entries.keys().map(|name| (name.to_lowercase(), name.clone())).collect(),
            absolute,
            author,
            earlier,
            coverage: OnceLock::new(),
            state: Mutex::default(),
            _lock: lock,
        };
        folder.check_replaceable(RUN_NAME)?;
        Ok(folder)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Where a result of this name goes, or went. It is always inside the folder.
    pub fn path_of(&self, relative: &str) -> PathBuf {
        let name = names::safe_path(relative);
        self.path.join(self.state().claimed.get(&name).unwrap_or(&name))
    }

    /// A URL that leads from a page in this folder to `file`. There is none when the two share only the root,
    /// since the link would then spell out an absolute path.
    pub fn link_to(&self, file: &Path) -> Option<String> {
        // The file keeps its own name even if it is a link.
        let file = std::path::absolute(file).ok()?;
        let find = |folder: &PathBuf| names::link_between(&self.absolute, &resolved(folder));
        let start = self.state().links.entry(file.parent()?.to_owned()).or_insert_with_key(find).clone()?;
        Some(start + &names::link_part(file.file_name()?)?)
    }

    /// `relative` has `/` between its parts. Pass users' labels through [`super::safe_name`] first.
    ///
    /// A name that cannot be written is no error, but one of [`OutputFolder::take_failures`].
    pub fn write(&self, relative: &str, bytes: &[u8]) -> Result<()> {
        self.write_with(relative, |writer| writer.write_all(bytes))
    }

    pub fn write_with(
        &self,
        relative: &str,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        self.begin()?;
        let name = self.claim(names::safe_path(relative))?;
        self.check_replaceable(&name)?;
        self.publish(name, fill)
    }

    pub fn write_table(&self, relative: &str, table: &Table) -> Result<()> {
        self.write_with(relative, |writer| table.write_csv(writer))
    }

    /// For a file that people correct by hand. One that isophone did not write, or that has changed since, gives
    /// up its name only with `force`.
    pub fn write_guarded(&self, relative: &str, bytes: &[u8], force: bool) -> Result<()> {
        let name = names::safe_path(relative);
        if !force {
            self.check_not_corrected(&name)?;
        }
        self.begin()?;
        self.publish(self.claim(name)?, |writer| writer.write_all(bytes))
    }

    /// Why [`OutputFolder::write_guarded`] would fail without `force`, before the work is done.
    pub fn check_guarded(&self, relative: &str) -> Result<()> {
        let path = self.path_of(relative);
        check_name(&path).map_err(|cause| Error::writing(&path, &cause))?;
        self.check_not_corrected(&names::safe_path(relative))
    }

    /// The error that [`OutputFolder::write`] would give for an input or a stranger's file of this name.
    pub fn check_replaceable(&self, name: &str) -> Result<()> {
        let path = self.path.join(name);
        let reason = if !check_name(&path).unwrap_or(false) {
            return Ok(());
        } else if self.is_input(name) && !self.is_edited_input(name) {
            "is an input of this run, so it is not replaced; choose another folder with -o"
        } else if self.versions(name).is_none() {
            "was not written by isophone, so it is not replaced; move it, or choose another folder with -o"
        } else {
            return Ok(());
        };
        Err(refusal(&path, reason))
    }

    /// The results that could not be written, since this was last asked.
    pub fn take_failures(&self) -> Vec<Problem> {
        std::mem::take(&mut self.state().failures)
    }

    /// What was moved and where to, since this was last asked.
    pub fn take_notes(&self) -> Vec<String> {
        self.state().attic.take_notes()
    }

    /// Writes `problems.csv` if there are any, clears away what this run has outdated, and writes `run.json`.
    pub fn finish(&self, run_record: serde_json::Value, problems: &[Problem]) -> Result<()> {
        if !problems.is_empty() {
            let table = Table::new()
                .text("file", problems.iter().map(|problem| &problem.file))
                .text("problem", problems.iter().map(|problem| &problem.problem));
            self.write_table(PROBLEMS_NAME, &table)?;
        }
        self.begin()?;
        let mut record = self.clear_outdated();
        self.write(RUN_NAME, format!("{run_record:#}\n").as_bytes())?;
        let mut state = self.state();
        state.journal = None;
        record.entries.append(&mut state.written);
        record.origins.extend(self.coverage().origins.clone());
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

    fn coverage(&self) -> &Coverage {
        let Author { command, inputs, sources } = &self.author;
        self.coverage.get_or_init(|| Coverage::new(command, sources, inputs, &self.absolute, &self.earlier))
    }

    fn recording_of(&self, name: &str) -> Option<&(String, Key)> {
        self.coverage().recording_of(name).filter(|_| ![RUN_NAME, PROBLEMS_NAME].contains(&name))
    }

    fn versions(&self, name: &str) -> Option<&Vec<Version>> {
        let entries = &self.earlier.entries;
        entries.get(name).or_else(|| entries.get(self.earlier_names.get(&name.to_lowercase())?))
    }

    fn occupant(&self, name: &str) -> io::Result<Occupant> {
        let path = self.path.join(name);
        if !check_name(&path)? {
            return Ok(Occupant::Nothing);
        }
        let Some(versions) = self.versions(name) else { return Ok(Occupant::Stranger) };
        let found = fingerprint_of(&path).ok();
        let matching: Vec<_> =
            versions.iter().copied().filter(|known| Some(known.fingerprint) == found).collect();
        Ok(if matching.is_empty() { Occupant::Edited } else { Occupant::Unchanged(matching) })
    }

    fn is_input(&self, name: &str) -> bool {
        self.inner_inputs
            .iter()
            .any(|input| !input.as_os_str().is_empty() && Path::new(name).starts_with(input))
    }

    /// As when `unknown_words.csv` is corrected and given back as a dictionary.
    fn is_edited_input(&self, name: &str) -> bool {
        self.inner_inputs.iter().any(|input| input == Path::new(name))
            && matches!(self.occupant(name), Ok(Occupant::Edited))
    }

    fn check_not_corrected(&self, name: &str) -> Result<()> {
        let found = match self.occupant(name) {
            Ok(Occupant::Edited) => "was corrected since isophone wrote it",
            Ok(Occupant::Stranger) => "was not written by isophone",
            _ => return Ok(()),
        };
        let path = self.path.join(name);
        let file = path.file_name().unwrap_or_default().display();
        Err(refusal(&path, &format!("{file} {found}, so it was kept; --force replaces it")))
    }

    /// Marks the folder as ours and as unfinished.
    fn begin(&self) -> Result<()> {
        let mut state = self.state();
        if state.journal.is_some() {
            return Ok(());
        }
        let (record, run) = (self.path.join(RECORD_NAME), self.path.join(RUN_NAME));
        let unfinish = |state: &mut State| match self.occupant(RUN_NAME)? {
            Occupant::Edited => state.attic.keep_edit(&self.path, RUN_NAME),
            Occupant::Unchanged(_) => {
                state.earlier_run = fs::read(&run)?;
                fs::remove_file(&run)
            }
            Occupant::Nothing | Occupant::Stranger => {
                record.exists().then(|| remove_leftovers(&self.path));
                Ok(())
            }
        };
        unfinish(&mut state).map_err(|cause| Error::writing(&run, &cause))?;
        let mut text = self.earlier.to_text();
        text.extend(self.coverage().origins.iter().map(|(&key, sources)| origin_text(key, sources)));
        write_file(&record, text.as_bytes())?;
        let journal = File::options().append(true).open(&record);
        state.journal = Some(journal.map_err(|cause| Error::writing(&record, &cause))?);
        Ok(())
    }

    /// The name that a result gets. Those of recordings mirror the inputs; all others differ by more than case,
    /// so that SAMPA's `D` and `d` can share a folder on any computer.
    fn claim(&self, wanted: String) -> Result<String> {
        let mut name = wanted.clone();
        if self.is_edited_input(&wanted) {
            name = names::with_suffix(&wanted, ".new");
            let note = format!("{wanted} was edited and is an input, so it stays; this run's is {name}");
            self.state().attic.notes.push(note);
        }
        let mut state = self.state();
        let is_taken = !state.claimed_in_lower_case.insert(name.to_lowercase());
        let is_mirrored = self.recording_of(&name).is_some();
        if state.claimed.contains_key(&wanted) {
            let reason = "two results of this run would have this name; rename one of the inputs";
            return Err(refusal(&self.path.join(wanted), reason));
        } else if is_taken && !(is_mirrored && self.tells_case_apart()) {
            let mut numbered = (2..).map(|number| names::with_suffix(&name, &format!("~{number}")));
            let free = numbered.find(|name| state.claimed_in_lower_case.insert(name.to_lowercase()));
            name = free.expect("numbers do not run out");
        }
        state.claimed.insert(wanted, name.clone());
        Ok(name)
    }

    fn tells_case_apart(&self) -> bool {
        !self.path.join(RECORD_NAME.to_uppercase()).exists()
    }

    fn publish(&self, name: String, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        use io::ErrorKind::{
            AlreadyExists, InvalidFilename, InvalidInput, IsADirectory, NotADirectory, PermissionDenied,
        };
        let Err(cause) = self.replace(&name, fill) else { return Ok(()) };
        let error = Error::writing(self.path.join(&name), &cause);
        let recording = self.recording_of(&name);
        let is_about_name = matches!(cause.kind(), InvalidFilename | InvalidInput);
        let is_about_place =
            matches!(cause.kind(), AlreadyExists | IsADirectory | NotADirectory | PermissionDenied);
        if !(is_about_name || is_about_place && recording.is_some()) {
            return Err(error);
        }
        self.state().failures.push(Problem::new(recording.map_or(&name, |(id, _)| id), error.reason()));
        Ok(())
    }

    fn replace(&self, name: &str, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
        let path = self.path.join(name);
        if let Some(folder) = path.parent().filter(|folder| !self.state().folders.contains(*folder)) {
            fs::create_dir_all(folder)?;
            self.state().folders.insert(folder.to_owned());
        }
        let (partial, fingerprint) = Partial::write(&path, fill)?;
        let (scope, origin) = self.coverage().scope_and_origin(self.recording_of(name));
        let new = Version { scope, origin: Some(origin), fingerprint };
        let mut versions = self.make_room(name, new)?;
        // Recorded first, so that a killed run leaves no result that the next one takes for a stranger's.
        self.state().journal.as_mut().expect("the run has begun").write_all(new.to_text(name).as_bytes())?;
        if versions.is_empty() {
            partial.rename(&path)?;
        }
        versions.push(new);
        self.state().written.insert(name.to_owned(), versions);
        Ok(())
    }

    /// Clears the way for `new`, unless the very same bytes are there as others' results: those are returned.
    fn make_room(&self, name: &str, new: Version) -> io::Result<Vec<Version>> {
        match self.occupant(name)? {
            Occupant::Nothing | Occupant::Stranger => {}
            Occupant::Edited => self.state().attic.keep_edit(&self.path, name)?,
            Occupant::Unchanged(mut versions) => {
                versions.retain(|version| !self.coverage().covers(version));
                match versions.first() {
                    Some(same) if same.fingerprint == new.fingerprint => return Ok(versions),
                    Some(_) => self.state().attic.shelve(&self.path, name, &versions)?,
                    // Renaming over a file makes ext4 flush it at once, which is slow for thousands of them.
                    None => fs::remove_file(self.path.join(name))?,
                }
            }
        }
        Ok(Vec::new())
    }

    /// Removes earlier results that this run did again under other names, and lets the rest of a displaced run
    /// follow it. Returns the record of what stays.
    fn clear_outdated(&self) -> Record {
        let state = &mut *self.state();
        let redone: HashSet<Key> =
            state.written.values().flatten().filter_map(|version| version.origin).collect();
        let is_outdated = |version: &Version| {
            let was_redone = version.origin.is_some_and(|origin| redone.contains(&origin));
            self.coverage().covers(version) && (version.scope == Scope::Run || was_redone)
        };
        let mut kept = Record { entries: BTreeMap::new(), ..self.earlier.clone() };
        // Problems first, since they alone may be what displaces a run.
        let mut entries: Vec<_> = self.earlier.entries.iter().collect();
        entries.sort_by_key(|(name, _)| *name != PROBLEMS_NAME);
        for (name, known) in entries.into_iter().filter(|(name, _)| !state.written.contains_key(*name)) {
            let is_in_question = *name == PROBLEMS_NAME
                || known.iter().any(is_outdated)
                || state.attic.shelf_of(known).is_some();
            let is_needed =
                self.may_be_read(name) || state.claimed_in_lower_case.contains(&name.to_lowercase());
            let cleared = (is_in_question && !is_needed).then(|| match self.occupant(name)? {
                Occupant::Unchanged(found) if found.iter().all(is_outdated) => {
                    fs::remove_file(self.path.join(name))
                }
                Occupant::Unchanged(found) => state.attic.shelve(&self.path, name, &found),
                _ => Err(io::ErrorKind::Other.into()),
            });
            if let Some(Ok(())) = cleared {
                let mut folders =
                    Path::new(name).ancestors().skip(1).filter(|folder| !folder.as_os_str().is_empty());
                let _ = folders.try_for_each(|folder| fs::remove_dir(self.path.join(folder)));
            } else if self.path.join(name).exists() {
                kept.entries.insert(name.clone(), known.clone());
            }
        }
        if let Some(shelf) = self.versions(RUN_NAME).and_then(|versions| state.attic.shelf_of(versions))
            && !state.earlier_run.is_empty()
        {
            let _ = fs::write(shelf.join(RUN_NAME), &state.earlier_run);
        }
        kept
    }

    /// When the folder is itself an input, only tables, pages and figures are surely not read.
    fn may_be_read(&self, name: &str) -> bool {
        let is_report = [".csv", ".html", ".svg", ".pdf", ".png"].iter().any(|end| name.ends_with(end))
            && !name.ends_with("speakers.csv");
        self.is_input(name)
            || !is_report && self.inner_inputs.iter().any(|input| input.as_os_str().is_empty())
    }
}

fn refusal(path: &Path, reason: &str) -> Error {
    Error::new(ErrorKind::Write, reason).in_file(path)
}
