//! Model files: safetensors, with a kind, a format version, settings and a checksum in the header.

use std::collections::{BTreeMap, HashMap};
use std::io::Read;
use std::path::{Path, PathBuf};

use half::f16;
use ndarray::ArrayD;
use safetensors::tensor::{Dtype, SafeTensors, TensorView};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::error::quoted;
use crate::{Error, ErrorKind, Result};

/// Everything goes under one metadata key, since safetensors writes several in no fixed order.
const HEADER_KEY: &str = "isophone";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ModelFile {
    kind: String,
    version: u32,
    /// JSON text, so that the checksum covers exactly what was written.
    settings: String,
    tensors: BTreeMap<String, Tensor>,
    /// What messages call this model.
    name: PathBuf,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Tensor {
    shape: Vec<usize>,
    half: bool,
    bytes: Vec<u8>,
}

#[derive(Serialize, Deserialize)]
struct Header {
    kind: String,
    version: u32,
    #[serde(default)]
    checksum: u32,
    #[serde(default)]
    settings: String,
}

/// Whether a file begins as every model file does, of whatever kind or version.
pub fn is_model_file(path: &Path) -> bool {
    let (mut start, header) = (Vec::new(), format!(r#"{{"__metadata__":{{"{HEADER_KEY}"#));
    let read = std::fs::File::open(path).and_then(|file| file.take(40).read_to_end(&mut start));
    read.is_ok() && start.get(8..).is_some_and(|found| found.starts_with(header.as_bytes()))
}

impl Tensor {
    fn values(&self) -> Vec<f32> {
        if self.half {
            self.bytes.as_chunks().0.iter().map(|&pair| f16::from_le_bytes(pair).to_f32()).collect()
        } else {
            self.bytes.as_chunks().0.iter().map(|&four| f32::from_le_bytes(four)).collect()
        }
    }
}

impl ModelFile {
    pub fn new(kind: &str, version: u32, settings: serde_json::Value) -> Self {
        let settings = settings.to_string();
        Self { kind: kind.to_owned(), version, settings, tensors: BTreeMap::new(), name: kind.into() }
    }

    pub fn insert(&mut self, name: &str, values: ArrayD<f32>) {
        let bytes = values.iter().flat_map(|value| value.to_le_bytes()).collect();
        self.tensors.insert(name.to_owned(), Tensor { shape: values.shape().to_vec(), half: false, bytes });
    }

    /// Stores the values as float16, at half the size, unless some are too large for it.
    pub fn insert_f16(&mut self, name: &str, values: ArrayD<f32>) {
        if values.iter().any(|value| value.abs() > f16::MAX.to_f32()) {
            return self.insert(name, values);
        }
        let bytes = values.iter().flat_map(|&value| f16::from_f32(value).to_le_bytes()).collect();
        self.tensors.insert(name.to_owned(), Tensor { shape: values.shape().to_vec(), half: true, bytes });
    }

    pub fn version(&self) -> u32 {
        self.version
    }

    pub fn contains(&self, name: &str) -> bool {
        self.tensors.contains_key(name)
    }

    pub fn tensor(&self, name: &str) -> Result<ArrayD<f32>> {
        let tensor = self.tensors.get(name).ok_or_else(|| self.damaged(&format!("it lacks {name}")))?;
        ArrayD::from_shape_vec(tensor.shape.clone(), tensor.values())
            .map_err(|_| self.damaged(&format!("{name} has the wrong size")))
    }

    pub fn settings<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_str(&self.settings).map_err(|cause| self.damaged(&format!("its settings: {cause}")))
    }

    /// The error for a model whose contents do not fit together.
    pub fn damaged(&self, detail: &str) -> Error {
        damaged(&self.name, detail)
    }

    /// The same model always gives the same bytes.
    pub fn to_bytes(&self) -> Vec<u8> {
        let header = Header {
            kind: self.kind.clone(),
            version: self.version,
            checksum: self.checksum(),
            settings: self.settings.clone(),
        };
        let header = serde_json::to_string(&header).expect("the header is plain data");
        let views = self.tensors.iter().map(|(name, tensor)| {
            let dtype = if tensor.half { Dtype::F16 } else { Dtype::F32 };
            (name, TensorView::new(dtype, tensor.shape.clone(), &tensor.bytes).expect("sizes match shapes"))
        });
        safetensors::serialize(views, Some(HashMap::from([(HEADER_KEY.to_owned(), header)])))
            .expect("the tensors are consistent")
    }

    pub fn read(path: impl AsRef<Path>, kind: &str, newest_version: u32) -> Result<Self> {
        let path = path.as_ref();
        let bytes = std::fs::read(path).map_err(|cause| Error::reading(path, &cause))?;
        Self::from_bytes(&bytes, path, kind, newest_version)
    }

    /// Refuses a file that is damaged, holds another kind of model, or is newer than `newest_version`.
    pub fn from_bytes(bytes: &[u8], name: impl AsRef<Path>, kind: &str, newest_version: u32) -> Result<Self> {
        let name = name.as_ref();
        let refused = |reason: String| Error::new(ErrorKind::Model, reason).in_file(name);
        let foreign = || {
            refused(format!(
                "is damaged, or is not an isophone {kind} file; give a file that `isophone fit` or \
                 `isophone train` wrote"
            ))
        };
        let (header_size, contents) = SafeTensors::read_metadata(bytes).map_err(|_| foreign())?;
        let header = contents.metadata().as_ref().and_then(|metadata| metadata.get(HEADER_KEY));
        let header: Header = header.and_then(|text| serde_json::from_str(text).ok()).ok_or_else(foreign)?;
        if header.kind != kind {
            return Err(refused(format!(
                "is a model file of kind {}, but {} is needed here; `isophone fit` writes files for --basis \
                 and `isophone train` for --model",
                quoted(&header.kind),
                quoted(kind)
            )));
        }
        if header.version > newest_version {
            return Err(refused(format!(
                "is from a newer isophone (format version {}; this one reads up to {newest_version}); \
                 update isophone, or make the model again",
                header.version
            )));
        }
        let data = &bytes[8 + header_size..];
        let mut tensors = BTreeMap::new();
        for (key, info) in contents.tensors() {
            let stored = data.get(info.data_offsets.0..info.data_offsets.1);
            let stored =
                stored.filter(|_| matches!(info.dtype, Dtype::F16 | Dtype::F32)).ok_or_else(foreign)?;
            let half = info.dtype == Dtype::F16;
            tensors.insert(key, Tensor { shape: info.shape.clone(), half, bytes: stored.to_vec() });
        }
        let Header { kind, version, checksum, settings } = header;
        let model = Self { kind, version, settings, tensors, name: name.to_owned() };
        if model.checksum() != checksum {
            return Err(damaged(name, "its checksum does not match"));
        }
        match model.tensors.iter().find(|(_, tensor)| tensor.values().iter().any(|value| !value.is_finite()))
        {
            Some((key, _)) => Err(damaged(name, &format!("{} holds NaN or infinite values", quoted(key)))),
            None => Ok(model),
        }
    }

    fn checksum(&self) -> u32 {
        let mut hasher = crc32fast::Hasher::new();
        hasher.update(format!("{} {} {}", self.kind, self.version, self.settings).as_bytes());
        for (name, tensor) in &self.tensors {
            hasher.update(format!("{name} {:?} {}", tensor.shape, tensor.half).as_bytes());
            hasher.update(&tensor.bytes);
        }
        hasher.finalize()
    }
}

fn damaged(name: &Path, detail: &str) -> Error {
    let reason = format!("the model file is damaged ({detail}); copy it again, or make the model again");
    Error::new(ErrorKind::Model, reason).in_file(name)
}
