//! What a run's results are made from, so that a later run can tell its own from other recordings'.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use super::names::safe_path;
use super::record::{Key, Record, Scope, Version};

/// The recordings of a run, gathered as it finds them.
#[derive(Debug, Default)]
pub struct Sources(Mutex<Vec<(String, PathBuf, String)>>);

impl Sources {
    /// `part` tells apart recordings that share a file, such as its segments or its speakers.
    pub fn add(&self, id: &str, file: &Path, part: String) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push((id.to_owned(), file.to_owned(), part));
    }
}

/// The sources as keys, once the run begins to write.
#[derive(Debug)]
pub(super) struct Coverage {
    all: HashSet<Key>,
    run: Key,
    /// By the stem of their results' names: the ID and the origin.
    recordings: HashMap<String, (String, Key)>,
    /// The origins that have several sources.
    pub origins: HashMap<Key, Vec<Key>>,
    /// Of the earlier record's such origins, those that lie wholly within this run.
    covered: HashSet<Key>,
}

impl Coverage {
    /// A run without recordings is known by its `inputs`. Files count by their place relative to the output
    /// `folder`, so that a project can be moved whole.
    pub fn new(
        command: &str,
        sources: &Sources,
        inputs: &[PathBuf],
        folder: &Path,
        earlier: &Record,
    ) -> Self {
        let key = |file: &Path, part: &str| {
            let shared = folder.components().zip(file.components()).take_while(|(a, b)| a == b).count();
            let above = folder.components().skip(shared).map(|_| &b".."[..]);
            let below = file.components().skip(shared).map(|part| part.as_os_str().as_encoded_bytes());
            hash([command.as_bytes(), part.as_bytes()].into_iter().chain(above).chain(below))
        };
        let mut by_id: HashMap<String, BTreeSet<Key>> = HashMap::new();
        for (id, file, part) in std::mem::take(&mut *sources.0.lock().unwrap_or_else(PoisonError::into_inner))
        {
            by_id.entry(id).or_default().insert(key(&file, &part));
        }
        let mut all: BTreeSet<Key> = by_id.values().flatten().copied().collect();
        if all.is_empty() {
            all.extend(inputs.iter().map(|input| key(input, "")).chain([key(folder, "")]));
        }
        let mut origins = HashMap::new();
        let mut origin = |keys: &BTreeSet<Key>| match Vec::from_iter(keys.iter().copied()) {
            keys if keys.len() == 1 => keys[0],
            keys => {
                let key = hash(keys.iter().map(|key| key.to_le_bytes()));
                origins.insert(key, keys);
                key
            }
        };
        let recordings = by_id.into_iter().map(|(id, keys)| (safe_path(&id), (id, origin(&keys)))).collect();
        let run = origin(&all);
        let is_covered = |origin: &&Key| earlier.sources(origin).iter().all(|source| all.contains(source));
        let covered = earlier.origins.keys().filter(is_covered).copied().collect();
        Self { all: all.into_iter().collect(), run, recordings, origins, covered }
    }

    /// The ID and origin of the recording that a result is named after, as `a.npy` and `a.components.svg` are.
    pub fn recording_of(&self, name: &str) -> Option<&(String, Key)> {
        name.rmatch_indices('.').find_map(|(dot, _)| self.recordings.get(&name[..dot]))
    }

    pub fn scope_and_origin(&self, recording: Option<&(String, Key)>) -> (Scope, Key) {
        recording.map_or((Scope::Run, self.run), |&(_, origin)| (Scope::Recording, origin))
    }

    /// Whether this run does again all that the version was made from.
    pub fn covers(&self, version: &Version) -> bool {
        version.origin.is_some_and(|origin| self.all.contains(&origin) || self.covered.contains(&origin))
    }
}

/// FNV-1a, which unlike the standard hasher will never change.
fn hash(parts: impl Iterator<Item = impl AsRef<[u8]>>) -> Key {
    const BASIS: u64 = 0xcbf2_9ce4_8422_2325;
    const PRIME: u64 = 0x100_0000_01b3;
    let step = |hash: u64, &byte: &u8| (hash ^ u64::from(byte)).wrapping_mul(PRIME);
    parts.fold(BASIS, |hash, part| part.as_ref().iter().chain(&[0]).fold(hash, step))
}
