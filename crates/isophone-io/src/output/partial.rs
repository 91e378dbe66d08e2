//! Files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use super::record::{Fingerprint, Fingerprinting, RECORD_NAME};
use crate::{Error, Result};

const SUFFIX: &str = ".isophone-partial";

/// Writes one file, whole or not at all, replacing any that is there.
pub fn write_file(path: impl AsRef<Path>, bytes: &[u8]) -> Result<()> {
    let path = path.as_ref();
    let write = || {
        if is_stream(path) {
            return fs::write(path, bytes);
        }
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        Partial::write(path, |writer| writer.write_all(bytes))?.0.rename(path)
    };
    write().map_err(|cause| Error::writing(path, &cause))
}

/// The error that [`write_file`] would give, before the work is done. It leaves nothing behind.
pub fn check_writable(path: &Path) -> Result<()> {
    let check = || {
        if is_stream(path) {
            return Ok(());
        }
        check_name(path)?;
        let first_new = path
            .ancestors()
            .find(|path| path.parent().is_none_or(|up| up.as_os_str().is_empty() || up.exists()));
        Partial::write(first_new.unwrap_or(path), |writer| writer.write_all(b"\n")).map(drop)
    };
    check().map_err(|cause| Error::writing(path, &cause))
}

/// Whether something has this name. It is an error if no file could.
pub(super) fn check_name(path: &Path) -> io::Result<bool> {
    const LONGEST_NAME: usize = 255;
    // Below a folder that is still to be made, the system would only say that nothing is there.
    let length = |part: &std::ffi::OsStr| match cfg!(target_os = "linux") {
        true => part.len(),
        false => part.to_string_lossy().chars().count(),
    };
    if path.iter().any(|part| length(part) > LONGEST_NAME) {
        return Err(io::Error::new(io::ErrorKind::InvalidFilename, "the file's name would be too long"));
    }
    match path.symlink_metadata() {
        Ok(found) if found.is_dir() => Err(io::ErrorKind::IsADirectory.into()),
        Ok(_) => Ok(true),
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(false),
        Err(cause) => Err(cause),
    }
}

/// A device or a pipe, such as /dev/stdout, must be written to and not replaced.
fn is_stream(path: &Path) -> bool {
    path.metadata().is_ok_and(|found| !found.is_file())
}

/// Removes what a killed run left half written. Another output folder inside this one may be in use.
pub(super) fn remove_leftovers(folder: &Path) {
    let is_ours = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || !(entry.file_type().is_dir() && entry.path().join(RECORD_NAME).exists())
    };
    for entry in walkdir::WalkDir::new(folder).into_iter().filter_entry(is_ours).flatten() {
        if entry.file_name().to_string_lossy().ends_with(SUFFIX) {
            let _ = fs::remove_file(entry.path());
        }
    }
}

/// A hidden file beside its final name, removed unless it is renamed.
pub(super) struct Partial(Option<PathBuf>);

impl Partial {
    pub fn write(
        target: &Path,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<(Self, Fingerprint)> {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let number = COUNT.fetch_add(1, Ordering::Relaxed);
        let path = target.with_file_name(format!(".{}-{number}{SUFFIX}", std::process::id()));
        let file = File::create(&path)?;
        let partial = Self(Some(path));
        let mut writer = BufWriter::with_capacity(64 << 10, Fingerprinting::new(file));
        fill(&mut writer)?;
        Ok((partial, writer.into_inner()?.fingerprint()))
    }

    pub fn rename(mut self, target: &Path) -> io::Result<()> {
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
