//! Learners' attempts, kept on this computer.
//!
//! Each learner has a file of JSON lines: a header with the format and the name, and then one attempt a line. A file
//! only grows, so a crash or a second server can cost no more than the line being written.

use std::fs::{self, File, OpenOptions};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use serde::{Deserialize, Serialize};

use super::attempt::Attempt;
use crate::{Error, Result};

const FORMAT: u32 = 1;
const LONGEST_NAME: usize = 60;
const EXTENSION: &str = "jsonl";

#[derive(Serialize, Deserialize)]
struct Header {
    isophone_progress: u32,
    learner: String,
}

/// A folder of learners' progress. It is made when the first learner is added.
pub struct ProgressStore {
    folder: PathBuf,
    writing: Mutex<()>,
}

impl ProgressStore {
    /// With no folder, `.isophone/progress` in the user's home.
    pub fn new(folder: Option<PathBuf>) -> Result<Self> {
        let folder = folder.or_else(|| Some(std::env::home_dir()?.join(".isophone").join("progress")));
        let folder = folder
            .ok_or_else(|| Error::setting("there is no home folder to keep progress in; give --progress"))?;
        Ok(Self { folder, writing: Mutex::default() })
    }

    /// Where the files are.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The learners' names, in alphabetical order.
    pub fn learners(&self) -> Vec<String> {
        let mut names: Vec<String> = self.files().map(|(_, header)| header.learner).collect();
        names.sort_by_key(|name| name.to_lowercase());
        names
    }

    /// A learner's attempts, the earliest first. A line that was cut short is passed over, as is an attempt that
    /// was sent twice.
    pub fn attempts(&self, learner: &str) -> Result<Vec<Attempt>> {
        let Some(path) = self.file_of(learner)? else { return Ok(Vec::new()) };
        let bytes = fs::read(&path).map_err(|cause| isophone_io::Error::reading(&path, &cause))?;
        let mut attempts: Vec<Attempt> = bytes
            .split(|&byte| byte == b'\n')
            .skip(1)
            .filter_map(|line| serde_json::from_slice(line).ok())
            .collect();
        attempts.dedup();
        Ok(attempts)
    }

    /// Adds the learner if they are new, and then the attempt if there is one.
    pub fn add(&self, learner: &str, attempt: Option<&Attempt>) -> Result<()> {
        if !(1..=LONGEST_NAME).contains(&learner.trim().chars().count()) {
            return Err(Error::Setting(format!("a learner's name needs 1 to {LONGEST_NAME} letters")));
        }
        let _alone = self.writing.lock().unwrap_or_else(PoisonError::into_inner);
        let known = self.file_of(learner)?;
        let write = || {
            let path = known.map_or_else(|| self.create(learner), Ok)?;
            let Some(attempt) = attempt else { return Ok(()) };
            // The break comes first, to end any line that was cut short.
            let line = format!("\n{}", serde_json::to_string(attempt)?);
            OpenOptions::new().append(true).open(path)?.write_all(line.as_bytes())
        };
        Ok(write().map_err(|cause| isophone_io::Error::writing(&self.folder, &cause))?)
    }

    /// Deletes a learner's file.
    pub fn erase(&self, learner: &str) -> Result<()> {
        let Some(path) = self.file_of(learner)? else { return Ok(()) };
        Ok(fs::remove_file(&path).map_err(|cause| isophone_io::Error::writing(&path, &cause))?)
    }

    fn files(&self) -> impl Iterator<Item = (PathBuf, Header)> {
        let paths = self.folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        paths.filter(|path| path.extension().is_some_and(|found| found == EXTENSION)).filter_map(|path| {
            let header = BufReader::new(File::open(&path).ok()?).lines().next()?.ok()?;
            Some((path, serde_json::from_str(&header).ok()?))
        })
    }

    fn file_of(&self, learner: &str) -> Result<Option<PathBuf>> {
        match self.files().find(|(_, header)| header.learner == learner) {
            Some((path, header)) if header.isophone_progress > FORMAT => Err(Error::Data(format!(
                "{} was written by a later version of isophone; update this one",
                path.display()
            ))),
            found => Ok(found.map(|(path, _)| path)),
        }
    }

    /// Files are numbered, since a name may be anything. Only their owner may read them.
    fn create(&self, learner: &str) -> io::Result<PathBuf> {
        fs::create_dir_all(&self.folder)?;
        let mut paths = (1..).map(|number| self.folder.join(format!("learner-{number}.{EXTENSION}")));
        let path = paths.find(|path| !path.exists()).expect("numbers do not run out");
        let mut options = OpenOptions::new();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let header = serde_json::to_vec(&Header { isophone_progress: FORMAT, learner: learner.to_owned() })?;
        options.write(true).create_new(true).open(&path)?.write_all(&header)?;
        Ok(path)
    }
}

#[cfg(test)]
mod tests {
    use isophone_core::assessment::Mark;

    use super::*;

    const FORMAT_1: &str = r#"{"isophone_progress":1,"learner":"Ann"}
{"time":"2027-01-31 14:05","sentence":{"file":"","text":"A","start":0.0,"end":1.0,"status":"ok","scores":{"accuracy":8.0,"fluency":8.0,"prosodic":8.0,"total":7.5},"completeness":10.0,"prosody":{"rate":4.0,"pitch_range":null,"pitch":[0,120]},"words":[{"word":"a","start":0.1,"end":0.3,"score":6.0,"guessed":false,"missing":false,"misplaced_stress":null,"after_hesitation":false,"phones":[{"phone":"AH0","start":0.1,"end":0.3,"score":1.0,"heard":"AA","mark":"wrong","error_chance":0.9}]}],"audio":null},"vowels":[{"sound":"AH0","formants":[700,1200,2500,0]}]}
{"time":"2027-01-31 14:06","sent"#;

    #[test]
    fn a_file_of_format_1_opens_and_grows_after_a_line_that_was_cut_short() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("learner-1.jsonl"), FORMAT_1).unwrap();
        let store = ProgressStore::new(Some(folder.path().into())).unwrap();
        let attempt = store.attempts("Ann").unwrap().remove(0);
        assert_eq!(
            (attempt.sentence.scores.unwrap().total, attempt.sentence.words[0].phones[0].mark),
            (7.5, Mark::Wrong)
        );
        let later = Attempt { time: "2027-02-01".into(), ..attempt.clone() };
        for learner in ["Ann", "Ann", "../ann"] {
            store.add(learner, Some(&later)).unwrap();
        }
        assert_eq!(store.attempts("Ann").unwrap(), [attempt, later]);
        store.erase("Ann").unwrap();
        assert_eq!((store.learners(), folder.path().read_dir().unwrap().count()), (vec!["../ann".into()], 1));
    }

    #[test]
    fn a_later_format_is_refused_and_left_alone() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("learner-1.jsonl"), FORMAT_1.replacen(":1,", ":2,", 1)).unwrap();
        let store = ProgressStore::new(Some(folder.path().into())).unwrap();
        assert!(store.add("Ann", None).unwrap_err().to_string().contains("later version"));
    }
}
