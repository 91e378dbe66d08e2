//! The `recognize` job, which names spoken words from examples.

mod results;
mod vocabulary;
mod words;

use std::collections::BTreeMap;
use std::path::Path;

use isophone_core::features::Band;
pub use isophone_core::recognition::Method;
use isophone_io::corpus::Input;
use serde::{Deserialize, Serialize};

use crate::models::basis::load_basis;
use crate::models::source::ModelSource;
use crate::output::destination::Destination;
use crate::runtime::corpus::{CorpusSettings, Layout};
use crate::runtime::settings::default_from_flags;
use crate::{Error, Result, Run};
pub use results::{Confusion, Match, Recognition};
use vocabulary::{Describer, Vocabulary};
use words::{Reader, SpeakerWords};

#[derive(Clone, Debug, clap::Args, Serialize, Deserialize)]
#[serde(default)]
pub struct RecognizeSettings {
    /// Recordings of single words by other people, each with its transcript; may be repeated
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
    /// 'wide' or 'telephone' [default: the widest that a speaker and the examples both have]
    #[arg(long, conflicts_with = "basis")]
    pub band: Option<Band>,
    #[command(flatten)]
    #[serde(flatten)]
    pub corpus: CorpusSettings,
}
default_from_flags!(RecognizeSettings);

/// Names the word in each recording of `inputs`.
pub fn recognize(
    inputs: &[Input],
    settings: &RecognizeSettings,
    output: Option<&Path>,
    run: &Run,
) -> Result<Recognition> {
    run.install(|| {
        if settings.examples.is_empty() {
            return Err(Error::setting("give --examples: a folder of labelled recordings of the words"));
        }
        if settings.basis.is_some() && settings.method != Method::Dtw {
            return Err(Error::setting("--basis is only used by --method dtw"));
        }
        let given = settings.basis.as_ref().map(|source| load_basis(Some(source), Band::Wide)).transpose()?;
        let forced = given.as_ref().map(|basis| basis.band()).or(settings.band);
        let queries = settings.corpus.speakers(inputs, Layout::WholeRecordings, run)?;
        let of_examples = CorpusSettings {
            speakers: settings.example_speakers.clone(),
            text: None,
            ..settings.corpus.clone()
        };
        let examples = of_examples.speakers(&settings.examples, Layout::WholeRecordings, run)?;
        let destination =
            Destination::open("recognize", output, &[inputs, &settings.examples].concat(), settings, run)?;

        let reader = Reader::new(settings.method, given.as_deref(), forced)?;
        let examples = reader.examples(&examples, run)?;
        let queries = reader.queries(&queries, run)?;
        let examples_band = examples.iter().map(|voice| voice.band).min().unwrap_or(Band::Wide);
        if forced == Some(Band::Wide) && examples.iter().chain(&queries).any(|voice| voice.band < Band::Wide)
        {
            run.note(
                "Some of this speech has only the telephone band, and will match poorly in the wide one.",
            );
        }
        let mut by_band: BTreeMap<Band, Vec<&SpeakerWords>> = BTreeMap::new();
        for voice in &queries {
            by_band.entry(forced.unwrap_or(voice.band.min(examples_band))).or_default().push(voice);
        }
        let mut matches = Vec::new();
        for (band, queries) in by_band {
            let describer = Describer::new(&reader, band, given.clone(), &examples, &queries, run)?;
            for (alone, stage) in [(false, "Naming words"), (true, "Naming lone words")] {
                let queries: Vec<_> =
                    queries.iter().filter(|voice| describer.is_alone(voice) == alone).collect();
                if !queries.is_empty() {
                    let vocabulary = Vocabulary::new(&describer, &examples, alone, run)?;
                    matches.extend(
                        run.map(stage, &queries, |voice| vocabulary.name(voice, run))?.into_iter().flatten(),
                    );
                }
            }
        }
        if matches.is_empty() {
            return Err(run.nothing_done("no word could be named"));
        }
        matches.sort_by(|a: &Match, b| a.file.cmp(&b.file));
        let recognition = Recognition { matches };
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
