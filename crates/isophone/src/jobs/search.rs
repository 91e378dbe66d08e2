//! The `search` job: where spoken examples occur in long recordings by other speakers.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use isophone_core::features::{Band, FrameRate};
use isophone_core::intrinsic::Basis;
use isophone_core::recognition::search::places;
use isophone_core::recognition::{WORD_STEP, intrinsic_word};
use isophone_core::sampling::spread;
use isophone_io::corpus::{Input, Speaker};
use isophone_io::labels::{Annotation, Interval, Tier, textgrid_text};
use isophone_io::table::Table;
use ndarray::Array2;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::frames::reader::{Heard, HeardSpeaker, Listed, Reader, possible_bands, transcribed};
use crate::models::basis::{chosen_basis, load_basis};
use crate::models::encoder::EncoderSource;
use crate::models::source::ModelSource;
use crate::output::destination::Destination;
use crate::runtime::corpus::{CorpusSettings, Layout};
use crate::runtime::settings::{default_from_flags, require_within};
use crate::{Error, Result, Run};

/// More examples of a word add time, and little else.
const MOST_OF_A_WORD: usize = 10;

/// The options of `search`.
#[derive(Clone, Debug, clap::Args, Serialize, Deserialize)]
#[serde(default)]
pub struct SearchSettings {
    /// Recordings of single words or phrases to look for; may be repeated. Those with one transcript count together,
    /// and one with none is named after its file
    #[arg(long, value_name = "CORPUS", required = true)]
    pub examples: Vec<Input>,
    /// Most hits to keep for each word
    #[arg(long, value_name = "N", default_value_t = 100)]
    pub hits: usize,
    /// Lowest score to keep; 1 is a perfect match, and unrelated speech scores near 0
    #[arg(long, value_name = "SCORE", default_value_t = 0.4, allow_negative_numbers = true)]
    pub min_score: f64,
    /// Intrinsic basis made by 'fit' [default: built in]
    #[arg(long, value_name = "FILE")]
    pub basis: Option<ModelSource>,
    /// Compute the features over a pretrained encoder: 'whisper-base', 'whisper-small', 'whisper-tiny' or a folder; a
    /// named one is downloaded once [default: the basis's]
    #[arg(long, value_name = "NAME")]
    pub encoder: Option<EncoderSource>,
    /// 'wide' or 'telephone' [default: the widest that a speaker and the examples both have]
    #[arg(long, conflicts_with_all = ["basis", "encoder"])]
    pub band: Option<Band>,
    /// How the recordings to be searched are read.
    #[command(flatten)]
    #[serde(flatten)]
    pub corpus: CorpusSettings,
}
default_from_flags!(SearchSettings);

/// One place where a word seems to be said.
#[derive(Clone, Debug, PartialEq)]
pub struct Hit {
    /// The examples' transcript, or the example's ID.
    pub label: String,
    /// The recording's ID.
    pub file: String,
    /// In seconds.
    pub start: f64,
    /// In seconds.
    pub end: f64,
    /// The mean cosine between matched frames, less a little for uneven timing.
    pub score: f64,
}

/// The result of `search`.
#[derive(Clone, Debug)]
pub struct Found {
    /// Every word that was looked for, in order.
    pub labels: Vec<String>,
    /// By label, and then best first.
    pub hits: Vec<Hit>,
}

impl Found {
    /// What `hits.csv` holds.
    pub fn table(&self) -> Table {
        let hits = || self.hits.iter();
        Table::new()
            .text("label", hits().map(|hit| &hit.label))
            .text("file", hits().map(|hit| &hit.file))
            .number("start", hits().map(|hit| hit.start))
            .number("end", hits().map(|hit| hit.end))
            .number("score", hits().map(|hit| hit.score))
            .integer("rank", self.by_label().flat_map(|hits| 1..=hits.len()))
    }

    /// The hits of each word that has any.
    pub fn by_label(&self) -> impl Iterator<Item = &[Hit]> {
        self.hits.chunk_by(|a, b| a.label == b.label)
    }

    /// For each recording with hits, a tier for each word that was found in it.
    fn tiers(&self) -> BTreeMap<&str, Vec<Tier>> {
        let mut files = BTreeMap::<_, Vec<Tier>>::new();
        for Hit { label, file, start, end, score } in &self.hits {
            let (tiers, interval) = (
                files.entry(file.as_str()).or_default(),
                Interval::new(*start, *end, format!("{label} {score:.2}")),
            );
            match tiers.last_mut().filter(|tier| tier.name == *label) {
                Some(tier) => tier.intervals.push(interval),
                None => tiers.push(Tier::new(label, vec![interval])),
            }
        }
        files
    }
}

/// Finds the examples' words in the recordings of `inputs`.
pub fn search(
    inputs: &[Input],
    settings: &SearchSettings,
    output: Option<&Path>,
    run: &Run,
) -> Result<Found> {
    run.install(|| {
        if settings.examples.is_empty() {
            return Err(Error::setting("give --examples: recordings of the words to look for"));
        }
        require_within("hits", settings.hits, 1..=1_000_000)?;
        require_within("min-score", settings.min_score, -1.0..=1.0)?;
        let speakers = settings.corpus.speakers(inputs, Layout::WholeRecordings, run)?;
        let examples =
            CorpusSettings::default().speakers(&settings.examples, Layout::WholeRecordings, run)?;
        let destination =
            Destination::open("search", output, &[inputs, &settings.examples].concat(), settings, run)?;
        let searcher = Searcher::new(&examples, settings, run)?;
        let listed: Vec<Listed> = speakers
            .iter()
            .map(|speaker| (speaker, speaker.recordings.iter().map(|one| (one, None)).collect()))
            .collect();
        let searched =
            searcher.reader.read_each("Searching", &listed, run, |voice| searcher.search(&voice, run))?;
        if searched.is_empty() {
            return Err(run.nothing_done("no recording could be read"));
        }
        let (lengths, hits): (BTreeMap<_, _>, Vec<_>) = searched.into_iter().flatten().unzip();
        let found = Found { hits: best(hits.concat(), settings.hits), labels: searcher.labels };
        if let Some(destination) = destination {
            destination.write_table("hits.csv", &found.table())?;
            for (file, tiers) in found.tiers() {
                let annotation = Annotation { tiers, end: lengths[file], ..Annotation::default() };
                destination.write(&format!("{file}.TextGrid"), textgrid_text(&annotation).as_bytes())?;
            }
            destination.finish(run)?;
        }
        Ok(found)
    })
}

fn best(mut hits: Vec<Hit>, most: usize) -> Vec<Hit> {
    hits.sort_by(|a, b| a.label.cmp(&b.label).then(b.score.total_cmp(&a.score)));
    hits.chunk_by(|a, b| a.label == b.label).flat_map(|hits| hits.iter().take(most).cloned()).collect()
}

/// The examples of each word, as one basis describes them.
type Described = (Arc<Basis>, Vec<Vec<Array2<f32>>>);
/// A recording's ID and length in seconds, and its hits.
type Searched = ((String, f64), Vec<Hit>);

struct Searcher<'a> {
    reader: Reader,
    labels: Vec<String>,
    /// For each band that the examples have, narrowest first.
    bands: Vec<Described>,
    settings: &'a SearchSettings,
}

impl<'a> Searcher<'a> {
    fn new(examples: &[Speaker], settings: &'a SearchSettings, run: &Run) -> Result<Self> {
        let given = chosen_basis(settings.basis.as_ref(), settings.encoder.as_ref(), run)?;
        let reader = Reader::for_basis(given.as_deref(), settings.encoder.as_ref(), settings.band, run)?;
        let voices = reader.words("Reading examples", &transcribed(examples, run), run)?;
        let Some(widest) = voices.iter().map(|voice| voice.band).min() else {
            return Err(run.nothing_done("no example could be used"));
        };
        let bands = possible_bands(settings.band).filter(|&band| settings.band.is_some() || band <= widest);
        let bases: Result<Vec<_>> =
            given.map_or_else(|| bands.map(|band| load_basis(None, band)).collect(), |basis| Ok(vec![basis]));
        let (mut labels, mut bands) = (Vec::new(), Vec::new());
        for basis in bases? {
            let mut words = BTreeMap::<String, Vec<_>>::new();
            for voice in &voices {
                let projected =
                    basis.project_speaker(&reader.all_frames(&voice.recordings, basis.band()), usize::MAX);
                for (Heard { recording, transcript, spoken, .. }, frames) in
                    voice.recordings.iter().zip(projected)
                {
                    let label = transcript.clone().unwrap_or_else(|| recording.id.clone());
                    words.entry(label).or_default().push(intrinsic_word(&[frames.view()], spoken.clone()));
                }
            }
            let some = |all: &Vec<Array2<f32>>| {
                spread(all.len(), MOST_OF_A_WORD).map(|at| all[at].clone()).collect()
            };
            bands.push((basis, words.values().map(some).collect()));
            labels = words.into_keys().collect();
        }
        Ok(Self { reader, labels, bands, settings })
    }

    fn search(&self, voice: &HeardSpeaker, run: &Run) -> Result<Vec<Searched>> {
        let (basis, words) =
            self.bands.iter().rfind(|(basis, _)| basis.band() <= voice.band).unwrap_or(&self.bands[0]);
        if basis.band() > voice.band {
            run.note(format!(
                "{} has only the telephone band, and will match poorly in the wide one.",
                voice.speaker.name
            ));
        }
        let projected =
            basis.project_speaker(&self.reader.all_frames(&voice.recordings, basis.band()), usize::MAX);
        let search = |(heard, frames): (&Heard, Array2<f32>)| {
            let (file, count) = (&heard.recording.id, frames.nrows());
            let time = |frame: usize| FrameRate::USUAL.seconds(count.min(frame * WORD_STEP));
            let frames = intrinsic_word(&[frames.view()], 0..count);
            let found = places(words, &frames, self.settings.min_score as f32, self.settings.hits);
            let labelled = self
                .labels
                .iter()
                .zip(found)
                .flat_map(|(label, places)| places.into_iter().map(move |place| (label, place)));
            let hits = labelled.map(|(label, place)| Hit {
                label: label.clone(),
                file: file.clone(),
                start: time(place.frames.start),
                end: time(place.frames.end),
                score: place.score.into(),
            });
            run.check().map(|()| ((file.clone(), time(count)), hits.collect()))
        };
        voice
            .recordings
            .par_iter()
            .zip(projected)
            .filter(|(_, frames)| !frames.is_empty())
            .map(search)
            .collect()
    }
}
