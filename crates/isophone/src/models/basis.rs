//! The basis file, and the built-in bases.
//!
//! The header holds the basis as JSON, with each array replaced by the name of its tensor.

use std::sync::{Arc, OnceLock};

use isophone_core::features::Band;
use isophone_core::intrinsic::Basis;
use isophone_io::model::ModelFile;
use ndarray::ArrayD;
use serde_json::{Value, json};

use crate::models::encoder::EncoderSource;
use crate::models::source::ModelSource;
use crate::{Error, Observer, Result};

/// What `fit` calls its file inside an output folder.
pub(crate) const FILE_NAME: &str = "intrinsic.basis";
const KIND: &str = "basis";
/// Version 2 added encoders and networks, and reads version 1 as it is.
const VERSION: u32 = 2;

/// A basis that ships with the program, parsed when it is first wanted.
struct BuiltIn {
    /// Its band, or its encoder.
    name: &'static str,
    bytes: &'static [u8],
    parsed: OnceLock<Arc<Basis>>,
}

macro_rules! built_in {
    ($($name:literal),*) => {[$(BuiltIn {
        name: $name,
        bytes: include_bytes!(concat!("../../models/", $name, ".basis")),
        parsed: OnceLock::new(),
    }),*]};
}

/// The built-in basis for a band or an encoder, by its name.
pub(crate) fn built_in_basis(name: &str) -> Result<Option<Arc<Basis>>> {
    static BUILT_IN: [BuiltIn; 4] = built_in!("telephone", "wide", "whisper-tiny", "whisper-base");
    let Some(BuiltIn { bytes, parsed, .. }) = BUILT_IN.iter().find(|known| known.name == name) else {
        return Ok(None);
    };
    if parsed.get().is_none() {
        let file = ModelFile::from_bytes(bytes, format!("the built-in {name} basis"), KIND, VERSION)?;
        let _ = parsed.set(restore(file.settings()?, &file)?);
    }
    Ok(parsed.get().cloned())
}

/// The basis in `source`, whatever its band, or else the built-in one for `band`.
pub fn load_basis(source: Option<&ModelSource>, band: Band) -> Result<Arc<Basis>> {
    let Some(source) = source else { return Ok(built_in_basis(band.name())?.expect("each band has one")) };
    let file = source.read(FILE_NAME, KIND, VERSION)?;
    restore(file.settings()?, &file)
}

/// The basis that `--basis` and `--encoder` mean: the one given, or else the built-in one for the encoder. `None` if
/// neither is given.
pub(crate) fn chosen_basis(
    basis: Option<&ModelSource>,
    encoder: Option<&EncoderSource>,
    observer: &dyn Observer,
) -> Result<Option<Arc<Basis>>> {
    match (basis.map(|source| load_basis(Some(source), Band::Wide)).transpose()?, encoder) {
        (Some(basis), Some(_)) if basis.reduction().is_none() => Err(Error::setting(
            "the basis was fitted without an encoder; leave out --encoder, or fit one over that encoder",
        )),
        (None, Some(encoder)) => built_in_basis(&encoder.name(observer)?)?.map(Some).ok_or(Error::setting(
            "there is no built-in basis for this encoder; fit one over it, and give that as --basis",
        )),
        (basis, _) => Ok(basis),
    }
}

/// The contents of a basis file.
pub fn basis_bytes(basis: &Basis) -> Result<Vec<u8>> {
    let mut tensors = Vec::new();
    let mut file = ModelFile::new(KIND, VERSION, store(basis, KIND, &mut tensors)?);
    insert_all(tensors, &mut file);
    Ok(file.to_bytes())
}

/// Named arrays on their way into a file.
pub(crate) type Tensors = Vec<(String, ArrayD<f32>)>;

/// The basis as JSON, with its arrays moved to `tensors` under names that begin with `path`.
pub(crate) fn store(basis: &Basis, path: &str, tensors: &mut Tensors) -> Result<Value> {
    let mut header = serde_json::to_value(basis).map_err(Error::data)?;
    replace_objects(&mut header, path, "dim", &mut |name, array| {
        tensors.push((name.to_owned(), serde_json::from_value(array).map_err(Error::data)?));
        Ok(json!({ "tensor": name }))
    })?;
    Ok(header)
}

/// A network's weights are most of a file, and lose nothing that matters as float16.
pub(crate) fn insert_all(tensors: Tensors, file: &mut ModelFile) {
    for (name, values) in tensors {
        if name.contains(".student.") { file.insert_f16(&name, values) } else { file.insert(&name, values) }
    }
}

/// The basis that [`store`] made a `header` of.
pub(crate) fn restore(mut header: Value, file: &ModelFile) -> Result<Arc<Basis>> {
    let mut tensor = |_: &str, object: Value| {
        let values = file.tensor(object["tensor"].as_str().unwrap_or_default())?;
        serde_json::to_value(values).map_err(Error::data)
    };
    replace_objects(&mut header, KIND, "tensor", &mut tensor)?;
    let basis: Basis = serde_json::from_value(header).map_err(|cause| file.damaged(&cause.to_string()))?;
    basis.check().map_err(|cause| file.damaged(&cause.to_string()))?;
    Ok(Arc::new(basis))
}

/// Replaces each object that has the field `marker`. `replace` also gets its dotted path.
fn replace_objects(
    value: &mut Value,
    path: &str,
    marker: &str,
    replace: &mut dyn FnMut(&str, Value) -> Result<Value>,
) -> Result<()> {
    if value.get(marker).is_some() {
        *value = replace(path, value.take())?;
        return Ok(());
    }
    let mut descend = |key: &str, inner| replace_objects(inner, &format!("{path}.{key}"), marker, replace);
    match value {
        Value::Object(fields) => fields.iter_mut().try_for_each(|(key, inner)| descend(key, inner)),
        Value::Array(items) => {
            items.iter_mut().enumerate().try_for_each(|(at, inner)| descend(&at.to_string(), inner))
        }
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const WIDE: &[u8] = include_bytes!("../../models/wide.basis");

    #[test]
    fn a_basis_survives_the_round_trip() {
        let stored = include_bytes!("../../models/telephone.basis");
        assert!(basis_bytes(&load_basis(None, Band::Telephone).unwrap()).unwrap() == stored);
        assert_eq!(Band::ALL.map(|band| load_basis(None, band).unwrap().band()), Band::ALL);
    }

    #[test]
    fn arrays_that_do_not_fit_together_are_refused() {
        for name in ["basis.layers.0.functions.weights", "basis.input.normaliser.variance"] {
            let mut file = ModelFile::from_bytes(WIDE, "edited.basis", KIND, VERSION).unwrap();
            let shape = vec![3; file.tensor(name).unwrap().ndim()];
            file.insert(name, ArrayD::ones(shape));
            let message = restore(file.settings().unwrap(), &file).unwrap_err().to_string();
            assert!(message.contains("edited.basis") && message.contains("inconsistent"), "{message}");
        }
    }
}
