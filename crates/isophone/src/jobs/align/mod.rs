//! The `align` job: a TextGrid of words and phones for each recording.

use std::collections::BTreeMap;
use std::path::Path;

use isophone_core::features::FrontEnd;
use isophone_io::corpus::{Input, PhoneLabels, Recording};
use isophone_io::labels::{Annotation, Tier, textgrid_text};
use isophone_io::table::Table;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::frames::decode::read_frames;
use crate::jobs::screening::{Aligning, in_model_language};
use crate::models::aligner::{Aligned, Aligner, ModelSettings, UnknownWord, Vowels, transcript_of};
use crate::output::destination::Destination;
use crate::runtime::corpus::{CorpusSettings, Layout, counted};
use crate::runtime::settings::default_from_flags;
use crate::runtime::tasks::{Handler, Task, handler};
use crate::{Result, Run};

pub(crate) const TASKS: &[Handler] = &[handler::<AlignTask>()];

/// Alignment needs nothing from a speaker's other recordings, so a prolific speaker is shared among tasks.
const RECORDINGS_PER_TASK: usize = 32;

#[derive(Clone, Debug, clap::Args, Serialize, Deserialize)]
#[serde(default)]
pub struct AlignSettings {
    #[command(flatten)]
    #[serde(flatten)]
    pub model: ModelSettings,
    /// Give a word the vowels of its first pronunciation for every speaker, as 'analyze' does
    #[arg(long)]
    pub same_vowels: bool,
    /// Replace TextGrids that isophone did not write, or that were corrected since
    #[arg(long)]
    pub force: bool,
    #[command(flatten)]
    #[serde(flatten)]
    pub corpus: CorpusSettings,
}
default_from_flags!(AlignSettings);

/// One speaker's words and phones in one recording. Pauses are gaps.
#[derive(Clone, Debug)]
pub struct AlignedRecording {
    pub id: String,
    pub speaker: String,
    pub seconds: f64,
    pub labels: PhoneLabels,
}

#[derive(Clone, Debug)]
pub struct Alignments {
    pub recordings: Vec<AlignedRecording>,
    /// `word, count, pronunciation`, the commonest first.
    pub unknown_words: Table,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct AlignTask {
    speaker: String,
    recordings: Vec<Recording>,
    settings: AlignSettings,
}

impl Task for AlignTask {
    const NAME: &'static str = "align";
    /// For each recording that could be read, its alignment and its length in seconds.
    type Summary = Vec<Option<(Aligned, f64)>>;

    fn run(&self, run: &Run) -> Result<Self::Summary> {
        let aligner = Aligner::load(&self.settings.model)?;
        let front_end = FrontEnd::new(&[aligner.input()]);
        let vowels = if self.settings.same_vowels { Vowels::Usual } else { Vowels::AsHeard };
        let align = |recording: &Recording| {
            let Some(transcript) = transcript_of(recording, run) else { return Ok(None) };
            let Some((frames, decoded)) = read_frames(recording, &front_end, run)? else { return Ok(None) };
            let aligned = aligner.align(frames.features[0].view(), &transcript, vowels);
            recording.refusals(&aligned.failures).for_each(|reason| run.problem(&recording.id, reason));
            Ok(Some((aligned, decoded.seconds)))
        };
        self.recordings.par_iter().map(align).collect()
    }
}

/// Finds the times of the words and phones of every recording in `inputs`.
pub fn align(
    inputs: &[Input],
    settings: &AlignSettings,
    output: Option<&Path>,
    run: &Run,
) -> Result<Alignments> {
    run.install(|| {
        Aligner::load(&settings.model)?;
        let speakers = settings.corpus.speakers(inputs, Layout::AssumedSpeakers, run)?;
        let speakers = in_model_language(speakers, &settings.model, Aligning::All, run)?;
        let destination = Destination::open("align", output, inputs, settings, run)?;
        let is_free = |recording: &Recording| match destination.as_ref().filter(|_| !settings.force) {
            Some(folder) => {
                run.attempt(&recording.id, folder.check_guarded(&file_name(&recording.id))).is_some()
            }
            None => true,
        };
        let mut tasks = Vec::new();
        for mut speaker in speakers {
            speaker.recordings.retain(is_free);
            tasks.extend(speaker.recordings.chunks(RECORDINGS_PER_TASK).map(|recordings| AlignTask {
                speaker: speaker.name.clone(),
                recordings: recordings.to_vec(),
                settings: settings.clone(),
            }));
        }
        let write = |parts: &[(&Recording, AlignedRecording)]| match &destination {
            Some(folder) => {
                folder.write_guarded(&file_name(&parts[0].0.id), textgrid(parts).as_bytes(), settings.force)
            }
            None => Ok(()),
        };

        let done = run.map_tasks("Aligning", &tasks, |task, summary| {
            let (mut kept, mut unknown_words) = (Vec::new(), Vec::new());
            for (recording, outcome) in task.recordings.iter().zip(summary) {
                let Some((Aligned { labels, unknown_words: unknown, .. }, seconds)) = outcome else {
                    continue;
                };
                unknown_words.extend(unknown);
                if !labels.words.is_empty() {
                    let part = [(
                        recording,
                        AlignedRecording {
                            id: recording.id.clone(),
                            speaker: task.speaker.clone(),
                            seconds,
                            labels,
                        },
                    )];
                    if !recording.shared {
                        write(&part)?;
                    }
                    kept.extend(part.map(|(recording, aligned)| (recording.clone(), aligned)));
                }
            }
            Ok((kept, unknown_words))
        })?;
        let (done, unknown_words): (Vec<_>, Vec<_>) = done.into_iter().unzip();
        let (sources, aligned): (Vec<_>, Vec<_>) = done.into_iter().flatten().unzip();
        let mut parts: Vec<(&Recording, AlignedRecording)> = sources.iter().zip(aligned).collect();
        parts.sort_by(|a, b| (&a.0.id, a.0.tier_order).cmp(&(&b.0.id, b.0.tier_order)));
        // The speakers of an interview share one TextGrid, which must wait for all of them.
        parts.chunk_by(|a, b| a.0.id == b.0.id).filter(|parts| parts[0].0.shared).try_for_each(write)?;

        let unknown_words = unknown_word_table(unknown_words.into_iter().flatten(), run);
        // A run that only met protected files has nothing to record. Other failures are worth their tables.
        let has_findings = !parts.is_empty() || !tasks.is_empty();
        if let Some(destination) = destination.filter(|_| has_findings) {
            destination.write_table("unknown_words.csv", &unknown_words)?;
            destination.finish(run)?;
        }
        if parts.is_empty() {
            return Err(run.nothing_done("no recording could be aligned"));
        }
        Ok(Alignments { recordings: parts.into_iter().map(|(_, aligned)| aligned).collect(), unknown_words })
    })
}

fn file_name(id: &str) -> String {
    format!("{id}.TextGrid")
}

/// The parts of one recording. Tiers are named as the Montreal Forced Aligner names them.
fn textgrid(parts: &[(&Recording, AlignedRecording)]) -> String {
    let mut annotation = Annotation::default();
    for (recording, aligned) in parts {
        let prefix = recording.tier_speaker.as_ref().map(|name| format!("{name} - ")).unwrap_or_default();
        let PhoneLabels { words, phones } = aligned.labels.clone();
        annotation.tiers.extend([
            Tier::new(format!("{prefix}words"), words),
            Tier::new(format!("{prefix}phones"), phones),
        ]);
        annotation.end = annotation.end.max(aligned.seconds);
    }
    textgrid_text(&annotation)
}

/// Counts the words, and tells the user if there are any.
pub(crate) fn unknown_word_table(words: impl Iterator<Item = UnknownWord>, run: &Run) -> Table {
    let mut counts = BTreeMap::<UnknownWord, usize>::new();
    words.for_each(|word| *counts.entry(word).or_default() += 1);
    let mut rows: Vec<_> = counts.into_iter().collect();
    rows.sort_by_key(|row| std::cmp::Reverse(row.1));
    if let Some((commonest, _)) = rows.first() {
        run.note(format!(
            "Guessed the phones of {} from the spelling, such as {}; to correct them, give a --dictionary.",
            counted(rows.len(), "unknown word"),
            isophone_io::quoted(&commonest.word)
        ));
    }
    Table::new()
        .text("word", rows.iter().map(|row| &row.0.word))
        .integer("count", rows.iter().map(|row| row.1))
        .text("pronunciation", rows.iter().map(|row| &row.0.pronunciation))
}
