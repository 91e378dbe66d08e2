//! Keeps a run to one basis, since components of two cannot be compared.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use isophone_io::corpus::Recording;

use crate::frames::source::Features;
use crate::{Error, Result};

/// The name of each origin that a run has met, with a recording that has it.
#[derive(Default)]
pub(super) struct Origins(Mutex<BTreeMap<String, String>>);

impl Origins {
    /// Fails, and so stops the run, once two origins have been met.
    pub fn admit(&self, recordings: &[Recording], features: &[Option<Features>]) -> Result<()> {
        if let Some((one, features)) =
            recordings.iter().zip(features).find_map(|(one, found)| Some((one, found.as_ref()?)))
        {
            self.met().entry(features.origin.name.clone()).or_insert_with(|| one.id.clone());
        }
        if self.differ() { Err(Error::data("the speakers need different bases")) } else { Ok(()) }
    }

    pub fn differ(&self) -> bool {
        self.met().len() > 1
    }

    pub fn note(&self) -> Option<String> {
        // "Telephone" sorts before "wide".
        let (name, recording) = self.met().first_key_value().map(|(name, id)| (name.clone(), id.clone()))?;
        Some(match self.differ() {
            false => format!("Used {name} for every recording."),
            true => format!(
                "Using {name} for every recording, since some speakers, such as that of {recording}, have only that \
                 band, and two bases cannot be compared; --band overrides this."
            ),
        })
    }

    fn met(&self) -> MutexGuard<'_, BTreeMap<String, String>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
