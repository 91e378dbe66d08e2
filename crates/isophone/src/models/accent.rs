//! The built-in references for accents, one for the built-in basis of each band.

use std::sync::OnceLock;

use isophone_core::accent::Reference;
use isophone_core::features::Band;
use isophone_io::model::ModelFile;
use serde_json::json;

use crate::Result;

const KIND: &str = "accent reference";
const VERSION: u32 = 1;
const EFFECTS: &str = "effects";

pub(crate) fn reference(band: Band) -> Result<&'static Reference> {
    static PARSED: [OnceLock<Reference>; 2] = [const { OnceLock::new() }; 2];
    let (parsed, bytes): (_, &[u8]) = match band {
        Band::Telephone => (&PARSED[0], include_bytes!("../../models/telephone.accent")),
        Band::Wide => (&PARSED[1], include_bytes!("../../models/wide.accent")),
    };
    if let Some(reference) = parsed.get() {
        return Ok(reference);
    }
    let file = ModelFile::from_bytes(bytes, format!("the built-in {band} accent reference"), KIND, VERSION)?;
    let effects =
        file.tensor(EFFECTS)?.into_dimensionality().map_err(|_| file.damaged("its effects are no table"))?;
    let reference = Reference { terms: file.settings()?, effects };
    Ok(parsed.get_or_init(|| reference))
}

pub(crate) fn reference_bytes(reference: Reference) -> Vec<u8> {
    let mut file = ModelFile::new(KIND, VERSION, json!(reference.terms));
    file.insert_f16(EFFECTS, reference.effects.into_dyn());
    file.to_bytes()
}
