//! Pretrained encoders: which one is meant, where its weights are, and whether they are the right ones.

mod checkpoint;
mod hub;
mod published;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use checkpoint::{Checkpoint, WEIGHTS_FILE, read_architecture};
use isophone_core::encoder::{Architecture, Encoder, EncoderId};
use isophone_core::intrinsic::Reduction;
use published::{PUBLISHED, Published};
use serde::{Deserialize, Serialize};

use crate::runtime::settings::require_within;
use crate::{Error, Observer, Result};

/// The value of `--encoder`: `whisper-tiny`, `whisper-base`, `whisper-small`, or a folder with a Whisper model's
/// `config.json` and `model.safetensors`. Paths and strings convert with `.into()`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct EncoderSource(PathBuf);

macro_rules! source_from_paths {
    ($($path:ty),*) => {$(
        impl From<$path> for EncoderSource {
            fn from(path: $path) -> Self {
                Self(path.into())
            }
        }
    )*};
}
source_from_paths!(PathBuf, &Path, std::ffi::OsString, &str);

/// An encoder that is ready to run, and what a basis records of it.
#[derive(Clone)]
pub struct LoadedEncoder {
    /// Gives the hidden states.
    pub network: Arc<Encoder>,
    /// Its name, layers and checksum.
    pub id: EncoderId,
}

impl EncoderSource {
    fn published(&self) -> Option<&'static Published> {
        PUBLISHED.iter().find(|model| [model.name, &model.repository()].iter().any(|name| self.0 == **name))
    }

    pub(crate) fn folder(&self) -> Option<&Path> {
        self.published().is_none().then_some(&self.0)
    }

    /// The name that a basis over it records.
    pub(crate) fn name(&self, observer: &dyn Observer) -> Result<String> {
        self.published()
            .map_or_else(|| Ok(self.load(&[], observer)?.id.name), |model| Ok(model.name.to_owned()))
    }

    fn architecture(&self) -> Result<Architecture> {
        match self.published() {
            Some(model) => Ok(model.architecture),
            None if self.0.is_dir() => Ok(read_architecture(&self.0)?),
            None => Err(Error::Setting(format!(
                "--encoder is {}, but must be whisper-tiny, whisper-base, whisper-small, or a folder with a \
                 Whisper model's config.json and {WEIGHTS_FILE}",
                self.0.display()
            ))),
        }
    }

    /// Loads the weights up to the last of `layers`, which are counted from 1; none means the usual ones.
    /// A named encoder is downloaded if it is not in the Hugging Face cache.
    pub fn load(&self, layers: &[usize], observer: &dyn Observer) -> Result<LoadedEncoder> {
        let size = self.architecture()?;
        let mut layers = if layers.is_empty() { size.usual_layers() } else { layers.to_vec() };
        layers.sort_unstable();
        layers.dedup();
        layers.iter().try_for_each(|&layer| require_within("layers", layer, 1..=size.layers).map(drop))?;
        let path =
            self.published().map_or(Ok(self.0.join(WEIGHTS_FILE)), |model| hub::fetch(model, observer))?;
        let damaged = || {
            Error::Data(format!(
                "{} is damaged; delete it to download it again, or give a folder with config.json and \
                 {WEIGHTS_FILE} as --encoder",
                path.canonicalize().as_ref().unwrap_or(&path).display()
            ))
        };
        let read = read_once(&path, size, &layers);
        let (network, checksum) = read.map_err(|cause| self.published().map_or(cause, |_| damaged()))?;
        // A folder that holds a published encoder is that encoder, so its bases serve anywhere.
        let is_this =
            |model: &&Published| model.checksums.get(layers[layers.len() - 1] - 1) == Some(&checksum);
        let name = match (PUBLISHED.iter().find(is_this), self.folder()) {
            (Some(model), _) => model.name.to_owned(),
            (None, Some(folder)) => std::path::absolute(folder).map_err(Error::data)?.display().to_string(),
            (None, None) => return Err(damaged()),
        };
        Ok(LoadedEncoder { network, id: EncoderId { name, layers, checksum } })
    }
}

/// The encoder that a basis was fitted over: from `given`, or else from where the basis says.
pub(crate) fn load_recorded(
    reduction: &Reduction,
    given: Option<&EncoderSource>,
    observer: &dyn Observer,
) -> Result<LoadedEncoder> {
    let id = reduction.encoder();
    let recorded = EncoderSource::from(id.name.as_str());
    let mismatch = |source: &EncoderSource| {
        Error::Setting(format!(
            "the basis was fitted over {}, and {} holds other weights; give that encoder as --encoder, or fit a \
             basis over this one",
            id.name,
            source.0.display()
        ))
    };
    let source = match given {
        Some(given) if given.published().is_some_and(|model| model.name != id.name) => {
            return Err(mismatch(given));
        }
        Some(given) => given,
        None if recorded.folder().is_some_and(|folder| !folder.is_dir()) => {
            return Err(Error::Setting(format!(
                "the basis was fitted over the encoder in {}, which is not there; give its folder as --encoder",
                id.name
            )));
        }
        None => &recorded,
    };
    if id.layers.last() > Some(&source.architecture()?.layers) {
        return Err(mismatch(source));
    }
    let loaded = source.load(&id.layers, observer)?;
    let is_same = loaded.id.checksum == id.checksum && loaded.network.width() == reduction.input_width();
    if is_same { Ok(loaded) } else { Err(mismatch(source)) }
}

/// The network and its checksum. The last one is kept, for a worker's next task or Python's next call.
fn read_once(path: &Path, size: Architecture, layers: &[usize]) -> Result<(Arc<Encoder>, u32)> {
    type Key = (Option<PathBuf>, Option<SystemTime>, Architecture, Vec<usize>);
    type Read = (Arc<Encoder>, u32);
    static LAST: Mutex<Option<(Key, Read)>> = Mutex::new(None);
    let modified = path.metadata().and_then(|file| file.modified()).ok();
    let key = (path.canonicalize().ok(), modified, size, layers.to_vec());
    let mut last = LAST.lock().unwrap_or_else(PoisonError::into_inner);
    let read = match last.take().filter(|(known, _)| *known == key) {
        Some((_, read)) => read,
        None => {
            let mut checkpoint = Checkpoint::open(path)?;
            (Arc::new(Encoder::read(&mut checkpoint, size, layers)?), checkpoint.checksum)
        }
    };
    Ok(last.insert((key, read)).1.clone())
}
