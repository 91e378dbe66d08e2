//! The hidden list of what isophone wrote in a folder: one line a file, added as each is written.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use super::names::safe_path;

pub(crate) const RECORD_NAME: &str = ".isophone-files";
const OWN_FOLDER: &str = "# Files written by isophone, in a folder of its own";
const SHARED_FOLDER: &str = "# Files written by isophone, among other files";

/// A file's length and CRC-32, enough to notice that someone has edited it.
pub(super) type Fingerprint = (u64, u32);

#[derive(Clone, Debug, Default)]
pub(crate) struct Record {
    /// Whether the folder held other files before isophone first wrote to it.
    pub shared: bool,
    pub(super) entries: BTreeMap<String, Entry>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Entry {
    pub guarded: bool,
    /// After a killed run the file may be the old one or the new one.
    pub fingerprints: Vec<Fingerprint>,
}

impl Entry {
    pub fn to_text(&self, name: &str) -> String {
        let kind = if self.guarded { "editable" } else { "result" };
        self.fingerprints
            .iter()
            .map(|(length, checksum)| format!("{kind} {length} {checksum:08x} {name}\n"))
            .collect()
    }
}

impl Record {
    pub fn read(folder: &Path) -> Option<Self> {
        let bytes = std::fs::read(folder.join(RECORD_NAME)).ok()?;
        let text = String::from_utf8_lossy(&bytes);
        let mut record = Self { shared: !text.starts_with(OWN_FOLDER), ..Self::default() };
        // A last line without its end was cut short.
        for line in text.split_inclusive('\n').filter_map(|line| line.strip_suffix('\n')) {
            if let [kind, length, checksum, name] = line.splitn(4, ' ').collect::<Vec<_>>()[..]
                && let (Ok(length), Ok(checksum)) = (length.parse(), u32::from_str_radix(checksum, 16))
            {
                let entry = record.entries.entry(safe_path(name)).or_default();
                entry.guarded = kind == "editable";
                entry.fingerprints.push((length, checksum));
            }
        }
        Some(record)
    }

    pub fn lists(&self, name: &str) -> bool {
        self.entries.contains_key(name)
    }

    pub(super) fn is_unchanged(&self, name: &str, path: &Path) -> bool {
        let mut reader = Fingerprinting::new(io::sink());
        self.entries.get(name).is_some_and(|entry| {
            File::open(path).and_then(|mut file| io::copy(&mut file, &mut reader)).is_ok()
                && entry.fingerprints.contains(&reader.fingerprint())
        })
    }

    pub(super) fn to_text(&self) -> String {
        let lines: String = self.entries.iter().map(|(name, entry)| entry.to_text(name)).collect();
        format!("{}\n{lines}", if self.shared { SHARED_FOLDER } else { OWN_FOLDER })
    }
}

/// A writer that notes the fingerprint of what passes through it.
pub(super) struct Fingerprinting<W> {
    inner: W,
    length: u64,
    hasher: crc32fast::Hasher,
}

impl<W> Fingerprinting<W> {
    pub fn new(inner: W) -> Self {
        Self { inner, length: 0, hasher: crc32fast::Hasher::new() }
    }

    pub fn fingerprint(self) -> Fingerprint {
        (self.length, self.hasher.finalize())
    }
}

impl<W: Write> Write for Fingerprinting<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.inner.write(bytes)?;
        self.hasher.update(&bytes[..written]);
        self.length += written as u64;
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }
}
