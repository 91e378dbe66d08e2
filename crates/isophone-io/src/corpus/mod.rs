//! From the paths a user gives to speakers, each with their recordings.
//!
//! Discovery lists files and reads tier names. Audio is read later, one speaker at a time.

mod attributes;
mod channels;
mod doubts;
mod files;
mod input;
mod kaldi;
mod layouts;
mod listing;
mod prompts;
mod recording;
mod repeats;
mod sessions;
mod speakers;
mod tiers;
mod timing;
mod transcript;

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::error::listed;
use crate::labels::{self, Annotation};
use crate::{Error, ErrorKind, Problem, Result, text};
pub use attributes::align_columns;
pub use doubts::DOUBTFUL_TIER;
pub use input::{Audio, Input};
pub use listing::{holds_recordings, is_audio_name};
pub use recording::{PhoneLabels, Recording};
pub use transcript::Transcript;

/// What to do with several recordings that lie directly in an input: they could be one person or many.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum LooseFiles {
    Ask,
    #[default]
    OwnSpeaker,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Discovery {
    /// `folder`, `file`, or a regular expression whose first group finds the speaker in a recording's ID.
    pub speaker_from: Option<String>,
    /// Keep only these speakers.
    pub speakers: Vec<String>,
    /// A folder of label files, looked in before the recordings' own folders.
    pub labels: Option<PathBuf>,
    /// The name or number of the tier of phones or utterances.
    pub tier: Option<String>,
    /// The name or number of the tier of words.
    pub word_tier: Option<String>,
    /// The channel to read, counted from 1 as users count.
    pub channel: Option<usize>,
    /// What is said in every recording.
    pub text: Option<String>,
    /// A list of recording names, each with what is said in it.
    pub prompts: Option<PathBuf>,
    pub loose_files: LooseFiles,
    /// Gives a recording with tiers for several speakers to one speaker, as if it had no such tiers, so that
    /// every ID occurs once. For jobs that write one file of frames for each recording.
    pub whole_recordings: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Corpus {
    /// In order of name.
    pub speakers: Vec<Speaker>,
    /// Files that were left out.
    pub problems: Vec<Problem>,
    /// Decisions that the user should hear of.
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Speaker {
    pub name: String,
    /// In order of ID.
    pub recordings: Vec<Recording>,
    /// The speaker's row of `speakers.csv`, as column name and value.
    pub attributes: Vec<(String, String)>,
}

/// The recordings of one input, before speakers are settled.
struct Source {
    /// The input's folder, absolute. Audio files given one by one are grouped by theirs. Empty for audio in memory.
    folder: PathBuf,
    /// The end of that path, long enough to tell the inputs apart.
    name: String,
    /// Whether the recordings were given one by one.
    single_files: bool,
    /// Whether the IDs start with `name`.
    prefixed: bool,
    found: Vec<Found>,
}

struct Found {
    recording: Recording,
    /// The speaker that `utt2spk` states.
    stated_speaker: Option<String>,
}

/// Finds the recordings in folders, audio files and Kaldi data folders. It is an error to find none.
pub fn discover(inputs: &[impl Into<Input> + Clone], discovery: &Discovery) -> Result<Corpus> {
    let inputs: Vec<Input> = inputs.iter().cloned().map(Into::into).collect();
    let inputs = Input::expand_wildcards(&inputs);
    if discovery.channel == Some(0) {
        return Err(unusable("--channel counts from 1: the left channel is 1 and the right is 2"));
    }
    let rule = speakers::Rule::new(discovery)?;
    let mut corpus = Corpus::default();
    let mut sources = files::gather(&inputs, discovery, &mut corpus)?;
    check_tier_choice(&sources, &mut corpus)?;
    prompts::assign(&mut sources, discovery, &mut corpus)?;
    channels::split_by_speaker(&mut sources, discovery, &mut corpus);
    speakers::group(sources, &rule, &mut corpus)?;
    select(&mut corpus, &discovery.speakers)?;
    if corpus.speakers.is_empty() {
        let first = corpus.problems.first().map(|first| format!("; {}: {}", first.file, first.problem));
        return Err(unusable(format!("no recording can be used{}", first.unwrap_or_default())));
    }
    corpus.problems.sort();
    Ok(corpus)
}

/// A tier flag that fits no recording is a mistake in the command, whatever else the job could read.
fn check_tier_choice(sources: &[Source], corpus: &mut Corpus) -> Result<()> {
    let recordings = || sources.iter().flat_map(|source| &source.found).map(|found| &found.recording);
    if recordings().all(|recording| recording.tiers == tiers::TierChoice::default()) {
        return Ok(());
    }
    let mut first_failure = None;
    for recording in recordings() {
        for path in recording.all_label_files() {
            let is_named = |found: &Annotation| !tiers::is_nameless(found, split_id(&recording.id).1);
            match labels::read(path).ok().filter(is_named).map(|found| recording.tiers_of(&found).map(drop)) {
                Some(Ok(())) => return Ok(()),
                Some(Err(error)) => drop(first_failure.get_or_insert(error.in_file(path))),
                None => {}
            }
        }
    }
    corpus.notes.push("no label file has named tiers, so --tier and --word-tier choose nothing".to_owned());
    first_failure.map_or(Ok(()), Err)
}

fn select(corpus: &mut Corpus, wanted: &[String]) -> Result<()> {
    let wanted: Vec<String> = wanted.iter().map(|name| text::canonical(name)).collect();
    // A name that had to be qualified, as `natives/1088`, still answers to its last part.
    let answers = |speaker: &Speaker, name: &str| {
        speaker.name.strip_suffix(name).is_some_and(|rest| rest.is_empty() || rest.ends_with('/'))
    };
    let unknown: Vec<&String> =
        wanted.iter().filter(|name| !corpus.speakers.iter().any(|speaker| answers(speaker, name))).collect();
    if !unknown.is_empty() {
        let known = listed(corpus.speakers.iter().map(|speaker| &speaker.name));
        return Err(unusable(format!("--speakers names {}, but the speakers are {known}", listed(unknown))));
    }
    corpus.speakers.retain(|speaker| wanted.is_empty() || wanted.iter().any(|name| answers(speaker, name)));
    Ok(())
}

fn unusable(reason: impl Into<String>) -> Error {
    Error::new(ErrorKind::Corpus, reason)
}

/// The folder part and the last part of an ID.
fn split_id(id: &str) -> (&str, &str) {
    id.rsplit_once('/').unwrap_or(("", id))
}

/// Speakers without recordings, such as those of a measurement table, with their rows of the `speakers.csv` in
/// `folder`. They keep the order of `names`.
pub fn describe_speakers(folder: Option<&std::path::Path>, names: &[String]) -> Corpus {
    let mut speakers: Vec<Speaker> =
        names.iter().map(|name| Speaker { name: name.clone(), ..Speaker::default() }).collect();
    let mut corpus = Corpus::default();
    if let Some(folder) = folder {
        let folder = if folder.as_os_str().is_empty() { std::path::Path::new(".") } else { folder };
        attributes::attach(folder, speakers.iter_mut().collect(), &mut corpus);
    }
    align_columns(&mut speakers);
    Corpus { speakers, ..corpus }
}
