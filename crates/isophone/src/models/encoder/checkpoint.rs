//! Whisper's `config.json` and `model.safetensors`, of which only the tensors asked for are read.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use half::{bf16, f16};
use isophone_core::encoder::{Architecture, MOST_FRAMES, Weights};
use isophone_io::{Error, ErrorKind, Result};
use safetensors::tensor::{Dtype, Metadata};

pub(super) const WEIGHTS_FILE: &str = "model.safetensors";
const CONFIG_FILE: &str = "config.json";
/// What comes before a tensor's name in a whole model, in one without its head, and in an encoder alone.
const PREFIXES: [&str; 3] = ["model.encoder.", "encoder.", ""];
const LARGEST_HEADER: u64 = 10 << 20;

/// The architecture of the model in a folder.
pub(super) fn read_architecture(folder: &Path) -> Result<Architecture> {
    let path = folder.join(CONFIG_FILE);
    let text = std::fs::read(&path).map_err(|cause| Error::reading(&path, &cause))?;
    let foreign = |cause: String| refusal(&path, format!("does not describe a Whisper model ({cause})"));
    let size: Architecture = serde_json::from_slice(&text).map_err(|cause| foreign(cause.to_string()))?;
    let counts = [size.bands, size.width, size.heads, size.hidden, size.layers];
    let sound = counts.iter().all(|count| (1..=1 << 14).contains(count))
        && size.width.is_multiple_of(size.heads)
        && size.positions >= MOST_FRAMES;
    if sound { Ok(size) } else { Err(foreign("its sizes do not fit together".into())) }
}

pub(super) struct Checkpoint {
    path: PathBuf,
    file: File,
    header: Metadata,
    data_start: u64,
    /// Of the names and `f32` values read so far, in any order.
    pub checksum: u32,
}

impl Checkpoint {
    pub fn open(path: &Path) -> Result<Self> {
        let mut file = File::open(path).map_err(|cause| Error::reading(path, &cause))?;
        let damaged = |_| refusal(path, "is damaged, or is not a safetensors file".into());
        let (header, data_start) = read_header(&mut file).map_err(damaged)?;
        Ok(Self { path: path.to_owned(), file, header, data_start, checksum: 0 })
    }

    /// `count` values, from `start` bytes into the data.
    fn stored<T: bytemuck::Pod>(&mut self, start: usize, count: usize) -> io::Result<Vec<T>> {
        let mut values = bytemuck::zeroed_vec(count);
        self.file.seek(SeekFrom::Start(self.data_start + start as u64))?;
        self.file.read_exact(bytemuck::cast_slice_mut(&mut values))?;
        Ok(values)
    }

    fn widened(&mut self, start: usize, count: usize, widen: fn(u16) -> f32) -> io::Result<Vec<f32>> {
        Ok(self.stored(start, count)?.into_iter().map(widen).collect())
    }
}

fn read_header(file: &mut File) -> io::Result<(Metadata, u64)> {
    let (mut length, mut text) = ([0; 8], Vec::new());
    file.read_exact(&mut length)?;
    file.take(u64::from_le_bytes(length).min(LARGEST_HEADER)).read_to_end(&mut text)?;
    let (header, data_start): (Metadata, _) = (serde_json::from_slice(&text)?, file.stream_position()?);
    let whole = file.metadata()?.len() - data_start == header.data_len() as u64;
    if whole { Ok((header, data_start)) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
}

impl Weights for Checkpoint {
    type Error = Error;

    fn read(&mut self, name: &str, shape: &[usize]) -> Result<Vec<f32>> {
        let found = PREFIXES.iter().find_map(|prefix| self.header.info(&format!("{prefix}{name}")));
        let Some(tensor) = found.filter(|tensor| tensor.shape == shape) else {
            return Err(refusal(&self.path, format!("has no {name} of shape {shape:?}, as Whisper would")));
        };
        let (start, count) = (tensor.data_offsets.0, shape.iter().product());
        let values = match tensor.dtype {
            Dtype::F32 => self.stored(start, count),
            Dtype::F16 => self.widened(start, count, |bits| f16::from_bits(bits).to_f32()),
            Dtype::BF16 => self.widened(start, count, |bits| bf16::from_bits(bits).to_f32()),
            other => return Err(refusal(&self.path, format!("holds {other:?} values, and not floats"))),
        };
        let values = values.map_err(|cause| Error::reading(&self.path, &cause))?;
        if !isophone_core::encoder::all_finite(&values) {
            return Err(refusal(&self.path, format!("is damaged: {name} holds NaN or infinite values")));
        }
        let mut hasher = crc32fast::Hasher::new();
        hasher.update(name.as_bytes());
        hasher.update(bytemuck::cast_slice(&values));
        self.checksum = self.checksum.wrapping_add(hasher.finalize());
        Ok(values)
    }
}

fn refusal(path: &Path, reason: String) -> Error {
    Error::new(ErrorKind::Model, reason).in_file(path)
}
