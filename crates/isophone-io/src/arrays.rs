//! Frames as NumPy `.npy` files.

use std::io::{self, Write};
use std::path::Path;

use half::f16;
use ndarray::{Array2, ArrayView2, ShapeBuilder};

use crate::error::quoted;
use crate::{Error, ErrorKind, Result};

/// Writes frames × dimensions as little-endian float32 in C order.
pub fn write_npy(writer: &mut dyn Write, frames: ArrayView2<f32>) -> io::Result<()> {
    let (rows, columns) = frames.dim();
    let order = if cfg!(target_endian = "little") { '<' } else { '>' };
    let description =
        format!("{{'descr': '{order}f4', 'fortran_order': False, 'shape': ({rows}, {columns}), }}");
    // 10 bytes of preamble and 118 of description put the data on a 64-byte boundary.
    writer.write_all(b"\x93NUMPY\x01\x00\x76\x00")?;
    writer.write_all(format!("{description:<117}\n").as_bytes())?;
    let frames = frames.as_standard_layout();
    writer.write_all(bytemuck::cast_slice(frames.as_slice().expect("the standard layout is contiguous")))
}

pub fn npy_bytes(frames: ArrayView2<f32>) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(128 + 4 * frames.len());
    write_npy(&mut bytes, frames).expect("writing to memory cannot fail");
    bytes
}

/// Reads frames × dimensions of float16, float32 or float64, in either order. The values are finite.
pub fn read_npy(path: impl AsRef<Path>) -> Result<Array2<f32>> {
    let path = path.as_ref();
    let bytes = std::fs::read(path).map_err(|cause| Error::reading(path, &cause))?;
    parse_npy(&bytes).map_err(|reason| Error::new(ErrorKind::Format, reason).in_file(path))
}

struct Header<'a> {
    /// NumPy's name for the type of the values.
    kind: &'a str,
    is_fortran: bool,
    shape: Vec<usize>,
}

/// The header, which is a Python dictionary of three plain values, and the bytes after it.
fn parse_header(bytes: &[u8]) -> Option<(Header<'_>, &[u8])> {
    let (length, rest) = match bytes.strip_prefix(b"\x93NUMPY")? {
        [1, _, a, b, rest @ ..] => (u32::from_le_bytes([*a, *b, 0, 0]), rest),
        [2 | 3, _, a, b, c, d, rest @ ..] => (u32::from_le_bytes([*a, *b, *c, *d]), rest),
        _ => return None,
    };
    let (text, values) = rest.split_at_checked(length as usize)?;
    let text = str::from_utf8(text).ok()?;
    let value = |key: &str| Some(text.split_once(key)?.1.split_once(':')?.1.trim_start());
    let sizes = value("shape")?.strip_prefix('(')?.split_once(')')?.0.split(',').map(str::trim);
    let shape = sizes.filter(|size| !size.is_empty()).map(|size| size.trim_end_matches('L').parse().ok());
    let kind = value("descr")?.split(['\'', '"']).nth(1)?;
    let is_fortran = value("fortran_order")?.starts_with("True");
    Some((Header { kind, is_fortran, shape: shape.collect::<Option<_>>()? }, values))
}

fn parse_npy(bytes: &[u8]) -> std::result::Result<Array2<f32>, String> {
    let (header, bytes) = parse_header(bytes).ok_or("is not a NumPy array file; write it with numpy.save")?;
    let (rows, columns) = match header.shape[..] {
        // Neural front ends leave a batch of one in front.
        [rows, columns] | [1, rows, columns] if columns > 0 => (rows, columns),
        _ => return Err(format!("has shape {:?}; save an array of frames × dimensions", header.shape)),
    };
    fn convert<const N: usize>(bytes: &[u8], value: impl Fn([u8; N]) -> f32) -> Vec<f32> {
        bytes.as_chunks().0.iter().map(|&chunk| value(chunk)).collect()
    }
    let values = match header.kind {
        "<f2" => convert(bytes, |b| f16::from_le_bytes(b).to_f32()),
        ">f2" => convert(bytes, |b| f16::from_be_bytes(b).to_f32()),
        "<f4" => convert(bytes, f32::from_le_bytes),
        ">f4" => convert(bytes, f32::from_be_bytes),
        "<f8" => convert(bytes, |b| f64::from_le_bytes(b) as f32),
        ">f8" => convert(bytes, |b| f64::from_be_bytes(b) as f32),
        _ => return Err(format!("holds values of type {}; save it as float32", quoted(header.kind))),
    };
    if values.iter().any(|value| !value.is_finite()) {
        return Err("holds NaN or infinite values; replace them before saving".into());
    }
    let shape = (rows, columns).set_f(header.is_fortran);
    let frames = Array2::from_shape_vec(shape, values)
        .map_err(|_| format!("does not hold the {rows} × {columns} values it states; save it again"))?;
    Ok(if frames.is_standard_layout() { frames } else { frames.as_standard_layout().into_owned() })
}
