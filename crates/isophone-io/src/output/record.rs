//! The hidden list of what isophone wrote in a folder, and from what. Lines are added as files are written:
//!
//! ```text
//! origin KEY SOURCE SOURCE...         an origin of several sources; one source is its own key
//! KIND:KEY LENGTH CHECKSUM NAME       older records have no `:KEY`
//! ```

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt::Write as _;
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use super::names::safe_path;

pub(super) const RECORD_NAME: &str = ".isophone-files";
pub(super) const OWN_FOLDER: &str = "# Files written by isophone, in a folder of its own";
const SHARED_FOLDER: &str = "# Files written by isophone, among other files";

/// A file's length and CRC-32, enough to notice that someone has edited it.
pub(super) type Fingerprint = (u64, u32);
/// Stands for one source, or for a set of them, without giving their paths away.
pub(super) type Key = u64;

#[derive(Clone, Debug, Default)]
pub(super) struct Record {
    /// Whether the folder held other files before isophone first wrote to it.
    pub shared: bool,
    /// After a killed run a file may be the old one or the new one, and two runs may write the same bytes.
    pub entries: BTreeMap<String, Vec<Version>>,
    pub origins: HashMap<Key, Vec<Key>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Version {
    pub scope: Scope,
    pub origin: Option<Key>,
    pub fingerprint: Fingerprint,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Scope {
    /// A result of one recording, named after it.
    Recording,
    /// A table, page or figure about all of a run's recordings.
    Run,
}

impl Version {
    pub fn to_text(self, name: &str) -> String {
        let kind = if self.scope == Scope::Run { "result" } else { "recording" };
        let origin = self.origin.map(|key| format!(":{key:x}")).unwrap_or_default();
        format!("{kind}{origin} {} {:08x} {name}\n", self.fingerprint.0, self.fingerprint.1)
    }

    fn parse(line: &str) -> Option<(&str, Self)> {
        let [kind, length, checksum, name] = line.splitn(4, ' ').collect::<Vec<_>>()[..] else { return None };
        let fingerprint = (length.parse().ok()?, u32::from_str_radix(checksum, 16).ok()?);
        let (kind, origin) = kind.split_once(':').map_or((kind, None), |(kind, key)| (kind, parse_key(key)));
        let scope = if kind == "result" { Scope::Run } else { Scope::Recording };
        Some((name, Self { scope, origin, fingerprint }))
    }
}

fn parse_key(text: &str) -> Option<Key> {
    Key::from_str_radix(text, 16).ok()
}

pub(super) fn origin_text(key: Key, sources: &[Key]) -> String {
    sources.iter().fold(format!("origin {key:x}"), |mut line, source| {
        let _ = write!(line, " {source:x}");
        line
    }) + "\n"
}

impl Record {
    pub fn read(folder: &Path) -> Option<Self> {
        let bytes = std::fs::read(folder.join(RECORD_NAME)).ok()?;
        let text = String::from_utf8_lossy(&bytes);
        let mut record = Self { shared: !text.starts_with(OWN_FOLDER), ..Self::default() };
        // A last line without its end was cut short.
        for line in text.split_inclusive('\n').filter_map(|line| line.strip_suffix('\n')) {
            if let Some(keys) = line.strip_prefix("origin ") {
                let mut keys = keys.split(' ').filter_map(parse_key);
                record.origins.extend(keys.next().map(|key| (key, keys.collect())));
            } else if let Some((name, version)) = Version::parse(line.trim_end_matches('\r')) {
                record.entries.entry(safe_path(name)).or_default().push(version);
            }
        }
        Some(record)
    }

    /// The sources that an origin stands for.
    pub fn sources<'a>(&'a self, origin: &'a Key) -> &'a [Key] {
        self.origins.get(origin).map_or(std::slice::from_ref(origin), Vec::as_slice)
    }

    pub fn to_text(&self) -> String {
        let mut text = format!("{}\n", if self.shared { SHARED_FOLDER } else { OWN_FOLDER });
        let used: BTreeSet<Key> =
            self.entries.values().flatten().filter_map(|version| version.origin).collect();
        text.extend(used.into_iter().filter_map(|key| Some(origin_text(key, self.origins.get(&key)?))));
        for (name, versions) in &self.entries {
            text.extend(versions.iter().map(|version| version.to_text(name)));
        }
        text
    }
}

/// Whether isophone made this folder for its results.
pub(crate) fn holds_only_results(folder: &Path) -> bool {
    let mut start = [0; OWN_FOLDER.len()];
    let read =
        File::open(folder.join(RECORD_NAME)).and_then(|mut file| io::Read::read_exact(&mut file, &mut start));
    read.is_ok() && start == OWN_FOLDER.as_bytes()
}

pub(super) fn fingerprint_of(path: &Path) -> io::Result<Fingerprint> {
    let mut reader = Fingerprinting::new(io::sink());
    io::copy(&mut io::BufReader::with_capacity(64 << 10, File::open(path)?), &mut reader)?;
    Ok(reader.fingerprint())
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
