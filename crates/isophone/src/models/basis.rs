//! The basis file, and the two built-in bases.
//!
//! The header holds the basis as JSON, with each array replaced by the name of its tensor.

use std::sync::{Arc, OnceLock};

use isophone_core::features::Band;
use isophone_core::intrinsic::Basis;
use isophone_io::model::ModelFile;
use ndarray::ArrayD;
use serde_json::{Value, json};

use crate::models::source::ModelSource;
use crate::{Error, Result};

/// What `fit` calls its file inside an output folder.
pub(crate) const FILE_NAME: &str = "intrinsic.basis";
const KIND: &str = "basis";
const VERSION: u32 = 1;

/// The basis in `source`, whatever its band, or else the built-in one for `band`.
pub fn load_basis(source: Option<&ModelSource>, band: Band) -> Result<Arc<Basis>> {
    static BUILT_IN: [OnceLock<Arc<Basis>>; 2] = [const { OnceLock::new() }; 2];
    if let Some(source) = source {
        return parse(&source.read(FILE_NAME, KIND, VERSION)?);
    }
    let (parsed, bytes): (_, &[u8]) = match band {
        Band::Telephone => (&BUILT_IN[0], include_bytes!("../../models/telephone.basis")),
        Band::Wide => (&BUILT_IN[1], include_bytes!("../../models/wide.basis")),
    };
    if let Some(basis) = parsed.get() {
        return Ok(basis.clone());
    }
    let basis = parse(&ModelFile::from_bytes(bytes, format!("the built-in {band} basis"), KIND, VERSION)?)?;
    Ok(parsed.get_or_init(|| basis).clone())
}

/// The contents of a basis file.
pub fn basis_bytes(basis: &Basis) -> Result<Vec<u8>> {
    let mut header = serde_json::to_value(basis).map_err(Error::data)?;
    let mut tensors = Vec::new();
    replace_objects(&mut header, "basis", "dim", &mut |name, array| {
        tensors.push((name.to_owned(), serde_json::from_value::<ArrayD<f32>>(array).map_err(Error::data)?));
        Ok(json!({ "tensor": name }))
    })?;
    let mut file = ModelFile::new(KIND, VERSION, header);
    tensors.into_iter().for_each(|(name, values)| file.insert(&name, values));
    Ok(file.to_bytes())
}

fn parse(file: &ModelFile) -> Result<Arc<Basis>> {
    let mut header: Value = file.settings()?;
    let mut tensor = |name: &str, _| serde_json::to_value(file.tensor(name)?).map_err(Error::data);
    replace_objects(&mut header, "basis", "tensor", &mut tensor)?;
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
        assert_eq!(basis_bytes(&load_basis(None, Band::Wide).unwrap()).unwrap(), WIDE);
        assert_eq!(load_basis(None, Band::Telephone).unwrap().band(), Band::Telephone);
    }

    #[test]
    fn arrays_that_do_not_fit_together_are_refused() {
        for name in ["basis.layers.0.functions.weights", "basis.input.normaliser.variance"] {
            let mut file = ModelFile::from_bytes(WIDE, "edited.basis", KIND, VERSION).unwrap();
            let shape = vec![3; file.tensor(name).unwrap().ndim()];
            file.insert(name, ArrayD::ones(shape));
            let message = parse(&file).unwrap_err().to_string();
            assert!(message.contains("edited.basis") && message.contains("inconsistent"), "{message}");
        }
    }
}
