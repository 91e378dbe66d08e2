//! The `recognize` job, which names spoken words from examples.

mod describer;
mod examples;
mod prepared;
mod results;
mod vocabulary;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use describer::{Describer, is_alone};
use examples::{Person, read_examples};
use isophone_core::features::{Band, HOP, filterbanks};
use isophone_core::intrinsic::Basis;
pub use isophone_core::recognition::Method;
use isophone_core::recognition::STRUCTURE_HOP;
use isophone_io::corpus::{Input, Speaker};
use isophone_io::model::is_model_file;
use prepared::{InBand, Prepared};
pub use results::{Confusion, Match, Recognition};
use serde::{Deserialize, Serialize};
use vocabulary::{Described, Vocabulary};

use crate::frames::reader::{HeardSpeaker, Reader, possible_bands, transcribed};
use crate::models::basis::chosen_basis;
use crate::models::encoder::EncoderSource;
use crate::models::source::ModelSource;
use crate::output::destination::Destination;
use crate::runtime::corpus::{CorpusSettings, Layout};
use crate::runtime::settings::default_from_flags;
use crate::{Error, Result, Run};

/// The options of `recognize`.
#[derive(Clone, Debug, clap::Args, Serialize, Deserialize)]
#[serde(default)]
pub struct RecognizeSettings {
    /// Recordings of single words by other people, each with its transcript; may be repeated. Or a file
    /// from --save-examples
    #[arg(long, value_name = "CORPUS", required = true)]
    pub examples: Vec<Input>,
    /// Only these speakers' examples, comma-separated; --speakers selects among the queries [default: all]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub example_speakers: Vec<String>,
    /// 'dtw' warps intrinsic spectrograms; 'structure' uses only the distances between a word's sounds;
    /// 'paper' is Minematsu's single structure
    #[arg(long, default_value = "dtw")]
    pub method: Method,
    /// Basis for 'dtw' [default: the built-in one, and one fitted to these recordings without their labels]
    #[arg(long, value_name = "FILE")]
    pub basis: Option<ModelSource>,
    /// Compute the features over a pretrained encoder: 'whisper-base', 'whisper-small', 'whisper-tiny' or a folder; a
    /// named one is downloaded once [default: the basis's]
    #[arg(long, value_name = "NAME")]
    pub encoder: Option<EncoderSource>,
    /// Also save the examples' features in this file; given as --examples, it makes later runs quick [default: none]
    #[arg(long, value_name = "FILE")]
    pub save_examples: Option<PathBuf>,
    /// Give every query its nearest label, even one that matches no example
    #[arg(long)]
    pub force: bool,
    /// 'wide' or 'telephone' [default: the widest that a speaker and the examples both have]
    #[arg(long, conflicts_with_all = ["basis", "encoder"])]
    pub band: Option<Band>,
    /// How the inputs become speakers and recordings.
    #[command(flatten)]
    #[serde(flatten)]
    pub corpus: CorpusSettings,
}
default_from_flags!(RecognizeSettings);

impl RecognizeSettings {
    /// The examples, if they are a file from `--save-examples`.
    fn saved(&self) -> Result<Option<Prepared>> {
        let Some(path) = self.examples.iter().filter_map(Input::path).find(|path| is_model_file(path)) else {
            return Ok(None);
        };
        let prepared = Prepared::read(path)?;
        let has_encoder = prepared.bands[0].describer.bases.iter().any(|basis| basis.reduction().is_some());
        let chooses =
            self.examples.len() > 1 || !self.example_speakers.is_empty() || self.save_examples.is_some();
        let describes =
            self.basis.is_some() || self.band.is_some() || (self.encoder.is_some() && !has_encoder);
        if chooses || describes || ![Method::default(), prepared.method].contains(&self.method) {
            return Err(Error::setting(
                "saved examples are already chosen and described; to change that, give their recordings as --examples",
            ));
        }
        Ok(Some(prepared))
    }

    fn check(&self) -> Result<()> {
        if self.examples.is_empty() {
            return Err(Error::setting("give --examples: a folder of labelled recordings of the words"));
        }
        if (self.basis.is_some() || self.encoder.is_some()) && self.method != Method::Dtw {
            return Err(Error::setting("--basis and --encoder are only used by --method dtw"));
        }
        match &self.save_examples {
            Some(path) if path.exists() && Prepared::read(path).is_err() => Err(Error::Setting(format!(
                "{} exists and does not hold saved examples; choose another name for --save-examples",
                path.display()
            ))),
            _ => Ok(()),
        }
    }

    fn example_speakers(&self, run: &Run) -> Result<Vec<Speaker>> {
        let corpus =
            CorpusSettings { speakers: self.example_speakers.clone(), text: None, ..self.corpus.clone() };
        corpus.speakers(&self.examples, Layout::WholeRecordings, run)
    }
}

/// Names the word in each recording of `inputs`, unless it matches no example.
pub fn recognize(
    inputs: &[Input],
    settings: &RecognizeSettings,
    output: Option<&Path>,
    run: &Run,
) -> Result<Recognition> {
    run.install(|| {
        settings.check()?;
        let saved = settings.saved()?;
        let queries = settings.corpus.speakers(inputs, Layout::WholeRecordings, run)?;
        let examples = if saved.is_some() { Vec::new() } else { settings.example_speakers(run)? };
        let destination =
            Destination::open("recognize", output, &[inputs, &settings.examples].concat(), settings, run)?;
        let given = if saved.is_some() {
            None
        } else {
            chosen_basis(settings.basis.as_ref(), settings.encoder.as_ref(), run)?
        };
        let reader = match &saved {
            Some(saved) => reader_for_saved(saved, settings, run)?,
            None if settings.method == Method::Dtw => {
                Reader::for_basis(given.as_deref(), settings.encoder.as_ref(), settings.band, run)?
            }
            None => structure_reader(possible_bands(settings.band)),
        };
        let examples = if saved.is_some() { Vec::new() } else { read_examples(&reader, &examples, run)? };
        let queries = reader.words("Reading queries", &transcribed(&queries, run), run)?;
        let prepared =
            saved.map_or_else(|| prepare(settings, given, &reader, &examples, &queries, run), Ok)?;
        if prepared.bands[0].describer.band
            > examples.iter().chain(&queries).map(|voice| voice.band).min().unwrap_or(Band::Wide)
        {
            run.note(
                "Some of this speech has only the telephone band, and will match poorly in the wide one.",
            );
        }
        if let Some(path) = &settings.save_examples {
            isophone_io::output::write_file(path, &prepared.to_bytes()?)?;
            run.note(format!("Saved the examples in {}; give that as --examples next time.", path.display()));
        }
        let recognition = name_all(&prepared, &reader, &queries, settings.force, run)?;
        if let Some(destination) = destination {
            destination.write_table("matches.csv", &recognition.table())?;
            if let Some(confusion) = recognition.confusion() {
                destination.write_table("confusion.csv", &confusion.table())?;
            }
            destination.finish(run)?;
        }
        Ok(recognition)
    })
}

fn structure_reader(bands: impl Iterator<Item = Band>) -> Reader {
    Reader::Mel {
        filterbanks: bands.map(|band| (band, filterbanks::utterance(band))).collect(),
        hop: STRUCTURE_HOP,
    }
}

fn reader_for_saved(saved: &Prepared, settings: &RecognizeSettings, run: &Run) -> Result<Reader> {
    let describers = || saved.bands.iter().map(|in_band| &in_band.describer);
    let filterbank = |describer: &Describer| Some((describer.band, describer.bases.first()?.bands()?));
    match (describers().map(filterbank).collect(), describers().flat_map(|describer| &describer.bases).next())
    {
        (Some(filterbanks), _) => Ok(Reader::Mel { filterbanks, hop: HOP }),
        (None, Some(basis)) => Reader::for_basis(Some(basis), settings.encoder.as_ref(), None, run),
        (None, None) => Ok(structure_reader(describers().map(|describer| describer.band))),
    }
}

/// Describes the examples in the ways that these queries need or, if they are to be saved, that any could.
fn prepare(
    settings: &RecognizeSettings,
    given: Option<Arc<Basis>>,
    reader: &Reader,
    examples: &[HeardSpeaker],
    queries: &[HeardSpeaker],
    run: &Run,
) -> Result<Prepared> {
    let (method, saves) = (settings.method, settings.save_examples.is_some());
    let forced = given.as_ref().map(|basis| basis.band()).or(settings.band);
    let widest = forced.or(examples.iter().map(|voice| voice.band).min()).unwrap_or(Band::Wide);
    let (people, mut bands) = (Vec::from_iter(examples.iter().map(Person::of)), Vec::new());
    for band in possible_bands(forced).filter(|&band| band <= widest) {
        let queries: Vec<_> =
            queries.iter().filter(|voice| forced.unwrap_or(voice.band.min(widest)) == band).collect();
        let is_needed = |&alone: &bool| {
            (saves && (!alone || method == Method::Dtw))
                || queries.iter().any(|voice| is_alone(method, voice) == alone)
        };
        let kinds: Vec<bool> = [false, true].into_iter().filter(is_needed).collect();
        if kinds.is_empty() {
            continue;
        }
        let is_stranger = |voice: &&HeardSpeaker| {
            let person = Person::of(voice);
            !people.iter().any(|known| known.is_same(&person))
        };
        let voices = examples.iter().chain(queries.iter().copied().filter(is_stranger)).collect();
        let describer = Describer::new((method, band), given.clone(), reader, voices, run)?;
        let set = |alone| Ok((alone, Described::new(&describer, reader, examples, alone, run)?));
        let sets = kinds.into_iter().map(set).collect::<Result<_>>()?;
        bands.push(InBand { describer, sets });
    }
    if bands.is_empty() {
        Err(run.nothing_done("no word could be named"))
    } else {
        Ok(Prepared { method, people, bands })
    }
}

/// Each speaker's words are compared in the widest band that they and the examples have.
fn name_all(
    prepared: &Prepared,
    reader: &Reader,
    queries: &[HeardSpeaker],
    force: bool,
    run: &Run,
) -> Result<Recognition> {
    let place = |voice: &HeardSpeaker| {
        prepared.bands.iter().rposition(|one| one.describer.band <= voice.band).unwrap_or(0)
    };
    let mut matches = Vec::new();
    for (at, InBand { describer, sets }) in prepared.bands.iter().enumerate() {
        for &(alone, ref described) in sets {
            let belongs =
                |voice: &&HeardSpeaker| place(voice) == at && is_alone(prepared.method, voice) == alone;
            let queries: Vec<_> = queries.iter().filter(belongs).collect();
            if !queries.is_empty() {
                let vocabulary = Vocabulary::new(prepared.method, described, &prepared.people, force)?;
                let name = |voice: &&HeardSpeaker| {
                    vocabulary.name(voice, describer.describe(reader, voice, alone, run), run)
                };
                matches.extend(run.map("Naming words", &queries, name)?.into_iter().flatten());
            }
        }
    }
    matches.sort_by(|a: &Match, b| a.file.cmp(&b.file));
    if matches.is_empty() {
        Err(run.nothing_done("no word could be named"))
    } else {
        Ok(Recognition { matches })
    }
}
