//! One run at a time in a folder. The system releases the lock of a run that is killed.

use std::collections::BTreeSet;
use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use same_file::Handle;

use crate::paths::resolved;

const LOCK_NAME: &str = ".isophone-lock";
const RETRY: Duration = Duration::from_millis(50);

/// Runs in one process may share their threads, so one that waited could block the one it waits for.
static HELD_HERE: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

#[derive(Debug)]
pub(super) struct Lock {
    path: PathBuf,
    /// Holds the lock until it is closed.
    _file: Handle,
    /// The folders made for this run, innermost first.
    created: Vec<PathBuf>,
}

impl Lock {
    /// Makes the folder, which also shows that it can be written. `None` if another run has it, and that run is in
    /// this process or `keep_waiting` says no.
    pub fn take(folder: &Path, keep_waiting: &mut dyn FnMut() -> bool) -> io::Result<Option<Self>> {
        let held_here = || HELD_HERE.lock().unwrap_or_else(PoisonError::into_inner);
        loop {
            let is_new = |folder: &&Path| !folder.as_os_str().is_empty() && !folder.exists();
            let created = folder.ancestors().take_while(is_new).map(Path::to_owned).collect();
            fs::create_dir_all(folder)?;
            let path = resolved(folder).join(LOCK_NAME);
            let mut held = held_here();
            if held.contains(&path) {
                return Ok(None);
            } else if let Some(file) = try_lock(&path)? {
                held.insert(path.clone());
                return Ok(Some(Self { path, _file: file, created }));
            }
            drop(held);
            if !keep_waiting() {
                return Ok(None);
            }
            std::thread::sleep(RETRY);
        }
    }
}

fn try_lock(path: &Path) -> io::Result<Option<Handle>> {
    let file = match File::options().create(true).write(true).truncate(false).open(path) {
        // The other run has just removed its empty folder.
        Err(cause) if cause.kind() == io::ErrorKind::NotFound && !path.with_file_name("").exists() => {
            return Ok(None);
        }
        opened => opened?,
    };
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => Ok(None),
        // Some network drives have no locks.
        Err(TryLockError::Error(_)) => Handle::from_file(file).map(Some),
        // The other run may have removed this file since it was opened.
        Ok(()) => {
            let file = Handle::from_file(file)?;
            Ok(Handle::from_path(path).is_ok_and(|current| current == file).then_some(file))
        }
    }
}

impl Drop for Lock {
    /// A run that wrote nothing leaves no empty folder behind.
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
        let _ = self.created.iter().try_for_each(fs::remove_dir);
        HELD_HERE.lock().unwrap_or_else(PoisonError::into_inner).remove(&self.path);
    }
}
