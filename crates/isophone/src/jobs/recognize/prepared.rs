//! Examples that are ready for queries, and the file that `--save-examples` keeps them in.

use std::path::Path;

use isophone_core::features::Band;
use isophone_core::linalg::stack_rows;
use isophone_core::recognition::Method;
use isophone_io::model::ModelFile;
use ndarray::{Array2, Axis};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::describer::Describer;
use super::examples::Person;
use super::vocabulary::Described;
use crate::models::basis::{Tensors, restore, store};
use crate::{Error, Result};

const KIND: &str = "examples";
const VERSION: u32 = 1;

pub(super) struct Prepared {
    pub method: Method,
    pub people: Vec<Person>,
    /// Narrowest first.
    pub bands: Vec<InBand>,
}

pub(super) struct InBand {
    pub describer: Describer,
    /// For queries that are alone, or that are not.
    pub sets: Vec<(bool, Described)>,
}

#[derive(Serialize, Deserialize)]
struct Header {
    method: Method,
    people: Vec<Person>,
    bands: Vec<BandHeader>,
}

#[derive(Serialize, Deserialize)]
struct BandHeader {
    band: Band,
    bases: Vec<Value>,
    sets: Vec<SetHeader>,
}

#[derive(Serialize, Deserialize)]
struct SetHeader {
    alone: bool,
    tags: Vec<(String, u32)>,
    /// The rows of each example, which lie end to end in one tensor.
    rows: Vec<usize>,
}

fn tensor_name(band: Band, alone: bool, part: &str) -> String {
    format!("{band}.{}.{part}", if alone { "alone" } else { "together" })
}

impl Prepared {
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let (mut tensors, mut bands) = (Tensors::new(), Vec::new());
        for InBand { describer: Describer { band, bases, .. }, sets } in &self.bands {
            let bases = bases
                .iter()
                .enumerate()
                .map(|(at, basis)| store(basis, &format!("{band}.{at}"), &mut tensors));
            let mut header =
                BandHeader { band: *band, bases: bases.collect::<Result<_>>()?, sets: Vec::new() };
            for (alone, Described { tags, words, distances }) in sets {
                tensors.push((tensor_name(*band, *alone, "words"), stack_rows(words.clone()).into_dyn()));
                tensors.push((tensor_name(*band, *alone, "distances"), distances.clone().into_dyn()));
                let rows = words.iter().map(Array2::nrows).collect();
                header.sets.push(SetHeader { alone: *alone, tags: tags.clone(), rows });
            }
            bands.push(header);
        }
        let header = Header { method: self.method, people: self.people.clone(), bands };
        let mut file = ModelFile::new(KIND, VERSION, serde_json::to_value(header).map_err(Error::data)?);
        crate::models::basis::insert_all(tensors, &mut file);
        Ok(file.to_bytes())
    }

    pub fn read(path: &Path) -> Result<Self> {
        let file = ModelFile::read(path, KIND, VERSION)?;
        let Header { method, people, bands } = file.settings()?;
        let in_band = |BandHeader { band, bases, sets }| {
            let bases: Vec<_> =
                bases.into_iter().map(|basis| restore(basis, &file)).collect::<Result<_>>()?;
            let alike = bases.iter().all(|basis| basis.bands() == bases[0].bands());
            if !alike || bases.is_empty() == (method == Method::Dtw) {
                return Err(file.damaged("its bases are inconsistent").into());
            }
            let sets = sets.into_iter().map(|set| Ok((set.alone, read_set(&file, band, set)?)));
            Ok(InBand { describer: Describer { method, band, bases }, sets: sets.collect::<Result<_>>()? })
        };
        let bands: Vec<_> = bands.into_iter().map(in_band).collect::<Result<_>>()?;
        if bands.is_empty() {
            Err(file.damaged("it is empty").into())
        } else {
            Ok(Self { method, people, bands })
        }
    }
}

fn read_set(file: &ModelFile, band: Band, SetHeader { alone, tags, rows }: SetHeader) -> Result<Described> {
    let inconsistent = || Error::from(file.damaged("its examples are inconsistent"));
    let matrix = |part| -> Result<Array2<f32>> {
        file.tensor(&tensor_name(band, alone, part))?.into_dimensionality().map_err(|_| inconsistent())
    };
    let (all, distances) = (matrix("words")?, matrix("distances")?);
    let total = rows.iter().try_fold(0, |total: usize, &rows| total.checked_add(rows));
    if total != Some(all.nrows()) || rows.len() != tags.len() || distances.dim() != (tags.len(), tags.len()) {
        return Err(inconsistent());
    }
    let words = rows.into_iter().scan(all.view(), |rest, rows| {
        let (word, after) = rest.split_at(Axis(0), rows);
        *rest = after;
        Some(word.to_owned())
    });
    Ok(Described { tags, words: words.collect(), distances })
}
