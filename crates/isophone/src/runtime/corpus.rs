//! The options that say how inputs become speakers and recordings.

use std::path::PathBuf;

use isophone_io::corpus::{self, Discovery, Input, LooseFiles, Speaker};
pub use isophone_io::counted;
use serde::{Deserialize, Deserializer, Serialize};

use crate::runtime::settings::default_from_flags;
use crate::{Result, Run};

/// The options that say how inputs become speakers and recordings.
#[derive(Clone, Debug, clap::Args, Serialize, Deserialize)]
#[serde(default)]
#[command(next_help_heading = "Reading the corpus")]
pub struct CorpusSettings {
    /// Who speaks in a recording: 'folder', 'file', or a regular expression on its ID whose first group
    /// is the name [default: tier names, else utt2spk, else the folder]
    #[arg(long, value_name = "RULE")]
    pub speaker_from: Option<String>,
    /// Only these speakers, comma-separated [default: all]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub speakers: Vec<String>,
    /// Folder of label files and transcripts [default: beside each recording]
    #[arg(long, value_name = "DIR")]
    pub labels: Option<PathBuf>,
    /// Tier of phones or utterances, by name or number [default: 'phones', 'phone', 'MAU', 'NAME - phones', or
    /// the only interval tier]
    #[arg(long, value_name = "TIER")]
    #[serde(deserialize_with = "name_or_number")]
    pub tier: Option<String>,
    /// Tier of words, by name or number [default: 'words', 'word', 'ORT-MAU' or 'NAME - words']
    #[arg(long, value_name = "TIER")]
    #[serde(deserialize_with = "name_or_number")]
    pub word_tier: Option<String>,
    /// Channel to read, counted from 1 [default: the speaker's own, else a mix]
    #[arg(long, value_name = "N")]
    pub channel: Option<usize>,
    /// What is said, when the input is one recording [default: its transcript]
    #[arg(long, value_name = "WORDS")]
    pub text: Option<String>,
    /// List of sentences that every speaker read, matched to recordings by name [default: each recording's
    /// transcript]
    #[arg(long, value_name = "FILE")]
    pub prompts: Option<PathBuf>,
}
default_from_flags!(CorpusSettings);

fn name_or_number<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> std::result::Result<Option<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "a tier's name or number")]
    enum Tier {
        Name(String),
        Number(usize),
    }
    Ok(Option::deserialize(deserializer)?.map(|tier| match tier {
        Tier::Name(name) => name,
        Tier::Number(number) => number.to_string(),
    }))
}

/// What a job needs to know about who speaks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Layout {
    /// Stop and ask when loose files could be one person or many.
    KnownSpeakers,
    /// Take each loose file as its own speaker.
    AssumedSpeakers,
    /// The same, and do not split an interview among its speakers, so that each ID occurs once.
    WholeRecordings,
}

impl CorpusSettings {
    /// Finds the speakers, and reports what was found and what could not be read.
    pub(crate) fn speakers(&self, inputs: &[Input], layout: Layout, run: &Run) -> Result<Vec<Speaker>> {
        let Self { speaker_from, speakers, labels, tier, word_tier, channel, text, prompts } = self.clone();
        let loose_files =
            if layout == Layout::KnownSpeakers { LooseFiles::Ask } else { LooseFiles::OwnSpeaker };
        let whole_recordings = layout == Layout::WholeRecordings;
        let discovery = Discovery {
            speaker_from,
            speakers,
            labels,
            tier,
            word_tier,
            channel,
            text,
            prompts,
            loose_files,
            whole_recordings,
        };
        let corpus = corpus::discover(inputs, &discovery)?;
        corpus.notes.iter().for_each(|note| run.note(note));
        corpus.problems.iter().for_each(|failed| run.problem(&failed.file, &failed.problem));
        let recordings: usize = corpus.speakers.iter().map(|speaker| speaker.recordings.len()).sum();
        if recordings == 0 {
            return Err(run.nothing_done("no recording could be used"));
        }
        corpus
            .speakers
            .iter()
            .flat_map(|speaker| &speaker.recordings)
            .for_each(|one| one.add_to(&run.sources));
        run.note(format!(
            "Found {} and {}.",
            counted(corpus.speakers.len(), "speaker"),
            counted(recordings, "recording")
        ));
        Ok(corpus.speakers)
    }
}
