//! The file that `train` writes: the phone set, the front end, the pronunciations, the networks and the scorer.

use std::collections::BTreeMap;

use isophone_core::acoustic::{AcousticNetwork, G2p, MEL, Model, Network, Scorer, Sound};
use isophone_core::features::{Band, MelBands};
use isophone_core::structure::{Edge, Sampling, Structure, pairs};
use isophone_io::model::ModelFile;
use isophone_io::pronouncing::Dictionary;
use ndarray::{Array, Array2, Dimension};
use serde::{Deserialize, Serialize};

use crate::language::lexicon::{Guesser, Lexicon, Source, english_dictionary};
use crate::models::sound_system::SoundSystem;
use crate::models::source::ModelSource;

type Result<T> = isophone_io::Result<T>;

pub(crate) const FILE_NAME: &str = "acoustic.model";
const KIND: &str = "acoustic";
pub(crate) const MOST_PHONES: usize = 1000;
const VERSION: u32 = 1;
const SCORER_ARRAYS: [&str; 4] = ["scorer.norms", "scorer.scaling", "scorer.words", "scorer.sentences"];

#[derive(Debug)]
pub(crate) struct SpeechModel {
    pub acoustic: Model,
    pub lexicon: Lexicon,
    /// Of the model speakers that it was trained on. Empty if there were none.
    pub reference: SoundSystem,
}

#[derive(Serialize, Deserialize)]
struct Header {
    front_end: MelBands,
    phones: Vec<String>,
    pronunciations: Pronunciations,
    #[serde(rename = "speller")]
    g2p: Option<G2pHeader>,
    /// For each band, the phones of the reference and their numbers of tokens.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    reference: BTreeMap<Band, BTreeMap<String, usize>>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Pronunciations {
    /// The built-in dictionary, which is not copied into the file.
    English,
    Dictionary(String),
    Spelling,
}

#[derive(Serialize, Deserialize)]
struct G2pHeader {
    letters: String,
    sounds: Vec<Sound>,
    labels: Vec<String>,
}

impl SpeechModel {
    pub fn english() -> Result<Self> {
        let bytes = include_bytes!("../../models/english.model");
        Self::from_file(&ModelFile::from_bytes(bytes, "the built-in English model", KIND, VERSION)?)
    }

    pub fn read(source: &ModelSource) -> Result<Self> {
        Self::from_file(&source.read(FILE_NAME, KIND, VERSION)?)
    }

    fn from_file(file: &ModelFile) -> Result<Self> {
        let Header { front_end, phones, pronunciations, g2p, reference } = file.settings()?;
        let classifier = |name: String| {
            Ok(AcousticNetwork {
                network: network(file, &name)?,
                log_priors: array(file, &format!("{name}.priors"))?,
            })
        };
        let scorer = file.contains(SCORER_ARRAYS[0]).then(|| scorer(file)).transpose()?;
        let acoustic =
            Model { networks: numbered(file, "listener").map(classifier).collect::<Result<_>>()?, scorer };
        let guesser = |G2pHeader { letters, sounds, labels }| {
            let g2p = G2p { letters: letters.chars().collect(), sounds, network: network(file, "speller")? };
            Ok::<_, isophone_io::Error>(Guesser { g2p, labels })
        };
        let guesser = g2p.map(guesser).transpose()?;
        let fits = front_end == MEL
            && phones.is_sorted()
            && phones.len() <= MOST_PHONES
            && acoustic.is_valid(phones.len())
            && guesser.iter().all(|guesser| guesser.g2p.is_valid(guesser.labels.len()));
        if !fits {
            return Err(file.damaged("its parts do not fit together"));
        }
        let source = match pronunciations {
            Pronunciations::English => Source::English(english_dictionary()),
            Pronunciations::Dictionary(text) => Source::Dictionary(Dictionary::from_sorted_text(text)),
            Pronunciations::Spelling => Source::Spelling,
        };
        let reference =
            reference.into_iter().map(|(band, tokens)| Ok((band, structure(file, band, tokens)?)));
        let reference = SoundSystem(reference.collect::<Result<_>>()?);
        Ok(Self { acoustic, lexicon: Lexicon { phones, source, guesser, additions: None }, reference })
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let Lexicon { phones, source, guesser, .. } = &self.lexicon;
        let header = Header {
            front_end: MEL,
            phones: phones.clone(),
            pronunciations: match source {
                Source::English(_) => Pronunciations::English,
                Source::Dictionary(dictionary) => {
                    Pronunciations::Dictionary(dictionary.as_sorted_text().to_owned())
                }
                Source::Spelling => Pronunciations::Spelling,
            },
            g2p: guesser.as_ref().map(|Guesser { g2p, labels }| G2pHeader {
                letters: g2p.letters.iter().collect(),
                sounds: g2p.sounds.clone(),
                labels: labels.clone(),
            }),
            reference: (self.reference.0.iter())
                .map(|(&band, structure)| {
                    (band, structure.phones.iter().cloned().zip(structure.tokens.clone()).collect())
                })
                .collect(),
        };
        let mut file =
            ModelFile::new(KIND, VERSION, serde_json::to_value(header).expect("the header is plain data"));
        for (index, classifier) in self.acoustic.networks.iter().enumerate() {
            insert_network(&mut file, &format!("listener{index}"), &classifier.network);
            file.insert(&format!("listener{index}.priors"), classifier.log_priors.clone().into_dyn());
        }
        if let Some(guesser) = guesser {
            insert_network(&mut file, "speller", &guesser.g2p.network);
        }
        if let Some(scorer) = &self.acoustic.scorer {
            insert_scorer(&mut file, scorer);
        }
        for (&band, structure) in &self.reference.0 {
            insert_structure(&mut file, band, structure);
        }
        file.to_bytes()
    }
}

fn array<Shape: Dimension>(file: &ModelFile, name: &str) -> Result<Array<f32, Shape>> {
    file.tensor(name)?.into_dimensionality().map_err(|_| file.damaged(&format!("{name} has the wrong shape")))
}

/// The names of the networks `stem0`, `stem1` and so on.
fn numbered(file: &ModelFile, stem: &str) -> impl Iterator<Item = String> {
    (0..).map(move |index| format!("{stem}{index}")).take_while(|name| file.contains(&format!("{name}.0")))
}

fn network(file: &ModelFile, name: &str) -> Result<Network> {
    let layers = (0..).map(|index| format!("{name}.{index}")).take_while(|layer| file.contains(layer));
    Network::from_layers(layers.map(|layer| array(file, &layer)).collect::<Result<_>>()?)
        .ok_or_else(|| file.damaged(&format!("the layers of {name} do not fit together")))
}

fn insert_network(file: &mut ModelFile, name: &str, network: &Network) {
    for (index, layer) in network.layers().iter().enumerate() {
        file.insert_f16(&format!("{name}.{index}"), layer.clone().into_dyn());
    }
}

fn structure(file: &ModelFile, band: Band, tokens: BTreeMap<String, usize>) -> Result<Structure> {
    let values: Array2<f32> = array(file, &format!("reference.{band}"))?;
    if tokens.len() > MOST_PHONES || values.dim() != (pairs(tokens.len()).count(), 3) {
        return Err(file.damaged("its reference does not fit its phones"));
    }
    let values = values.mapv(|value| if value < 0.0 { f64::NAN } else { value.into() });
    let edges = values
        .rows()
        .into_iter()
        .map(|row| Edge { length: row[0], cautious_length: row[1], scarcity: row[2] })
        .collect();
    let (phones, tokens) = tokens.into_iter().unzip();
    Ok(Structure { phones, tokens, edges, sampling: Sampling::Corrected })
}

/// A model file holds only finite numbers, so −1 stands for an unknown edge.
fn insert_structure(file: &mut ModelFile, band: Band, structure: &Structure) {
    let rows: Vec<[f64; 3]> =
        structure.edges.iter().map(|edge| [edge.length, edge.cautious_length, edge.scarcity]).collect();
    let values = Array2::from(rows).mapv(|value| if value.is_finite() { value as f32 } else { -1.0 });
    file.insert(&format!("reference.{band}"), values.into_dyn());
}

fn scorer(file: &ModelFile) -> Result<Scorer> {
    let [norms, scaling, words, sentences] = SCORER_ARRAYS.map(|name| array(file, name));
    let phone_scorers =
        numbered(file, "scorer.reader").map(|name| network(file, &name)).collect::<Result<_>>()?;
    Ok(Scorer { norms: norms?, scaling: scaling?, phone_scorers, words: words?, sentences: sentences? })
}

fn insert_scorer(file: &mut ModelFile, Scorer { norms, scaling, phone_scorers, words, sentences }: &Scorer) {
    for (name, array) in SCORER_ARRAYS.into_iter().zip([norms, scaling, words, sentences]) {
        file.insert(name, array.clone().into_dyn());
    }
    for (index, phone_scorer) in phone_scorers.iter().enumerate() {
        insert_network(file, &format!("scorer.reader{index}"), phone_scorer);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_model_is_written_back_byte_for_byte() {
        assert!(SpeechModel::english().unwrap().to_bytes() == include_bytes!("../../models/english.model"));
    }

    #[test]
    fn a_phone_set_that_does_not_fit_the_networks_is_refused() {
        let mut model = SpeechModel::english().unwrap();
        model.lexicon.phones.pop();
        let file = ModelFile::from_bytes(&model.to_bytes(), "short.model", KIND, VERSION).unwrap();
        assert!(
            SpeechModel::from_file(&file)
                .unwrap_err()
                .to_string()
                .starts_with("short.model: the model file is damaged")
        );
    }
}
