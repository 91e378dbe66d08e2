//! The `align` job: a TextGrid of words and phones for each recording.

use std::path::Path;

use isophone_core::features::FrontEnd;
use isophone_io::corpus::{DOUBTFUL_TIER, Input, PhoneLabels, Recording};
use isophone_io::labels::{Annotation, Interval, Tier, textgrid_text};
use isophone_io::table::Table;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::frames::decode::read_frames;
use crate::jobs::screening::{Aligning, in_model_language};
use crate::jobs::train::adapted_to;
use crate::jobs::unknown_words::unknown_word_table;
use crate::models::aligned::{Aligned, UNWRITTEN, WordOutcome, WordStatus};
use crate::models::aligner::{Aligner, ModelSettings, Vowels};
use crate::models::passage::transcript_of;
use crate::output::destination::Destination;
use crate::runtime::corpus::{CorpusSettings, Layout, counted};
use crate::runtime::settings::default_from_flags;
use crate::runtime::tasks::{Handler, Task, handler};
use crate::{Result, Run};

pub(crate) const TASKS: &[Handler] = &[handler::<AlignTask>()];

/// Alignment needs nothing from a speaker's other recordings, so a prolific speaker is shared among tasks.
const RECORDINGS_PER_TASK: usize = 32;

/// The options of `align`.
#[derive(Clone, Debug, clap::Args, Serialize, Deserialize)]
#[serde(default)]
pub struct AlignSettings {
    /// The acoustic model and dictionary.
    #[command(flatten)]
    #[serde(flatten)]
    pub model: ModelSettings,
    /// Give a word the vowels of its first pronunciation for every speaker, as 'analyze' does
    #[arg(long)]
    pub same_vowels: bool,
    /// Replace TextGrids that isophone did not write, or that were corrected since
    #[arg(long)]
    pub force: bool,
    /// How the inputs become speakers and recordings.
    #[command(flatten)]
    #[serde(flatten)]
    pub corpus: CorpusSettings,
}
default_from_flags!(AlignSettings);

/// One speaker's words and phones in one recording. Pauses are gaps.
#[derive(Clone, Debug)]
pub struct AlignedRecording {
    /// The recording's path below its input, with no extension.
    pub id: String,
    /// Who speaks.
    pub speaker: String,
    /// The recording's length.
    pub seconds: f64,
    /// The words that were said, and their phones.
    pub labels: PhoneLabels,
    /// Every word of the transcript in order, those that were not said too.
    pub words: Vec<WordOutcome>,
    /// The stretches in which text and audio disagree, each labelled with the reason.
    pub doubts: Vec<Interval>,
}

/// What `align` found.
#[derive(Clone, Debug)]
pub struct Alignments {
    /// In order of ID.
    pub recordings: Vec<AlignedRecording>,
    /// `file, speaker, word_index, word, start, end, confidence, status`: a row for each word of the transcripts.
    pub alignment: Table,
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
            let aligned = aligner.align_with_doubts(frames.features[0].view(), &transcript, vowels);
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
        let settings =
            &AlignSettings { model: adapted_to(&speakers, &settings.model, run)?, ..settings.clone() };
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
                let Some((Aligned { labels, words, doubts, unknown_words: unknown, .. }, seconds)) = outcome
                else {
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
                            words,
                            doubts,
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
        let recordings: Vec<_> = parts.into_iter().map(|(_, aligned)| aligned).collect();
        let alignment = alignment_table(&recordings);
        note_disagreements(&recordings, run);
        // A run that only met protected files has nothing to record. Other failures are worth their tables.
        let has_findings = !recordings.is_empty() || !tasks.is_empty();
        if let Some(destination) = destination.filter(|_| has_findings) {
            destination.write_table("alignment.csv", &alignment)?;
            destination.write_table("unknown_words.csv", &unknown_words)?;
            destination.finish(run)?;
        }
        if recordings.is_empty() {
            return Err(run.nothing_done("no recording could be aligned"));
        }
        Ok(Alignments { recordings, alignment, unknown_words })
    })
}

fn file_name(id: &str) -> String {
    format!("{id}.TextGrid")
}

/// The parts of one recording. Words and phones are named as the Montreal Forced Aligner names them, and come first.
/// The input's other tiers follow, and then the doubtful stretches of each speaker who has any.
fn textgrid(parts: &[(&Recording, AlignedRecording)]) -> String {
    let tier = |recording: &Recording, title: &str, intervals: &[Interval]| {
        let prefix = recording.tier_speaker.as_ref().map(|name| format!("{name} - ")).unwrap_or_default();
        Tier::new(format!("{prefix}{title}"), intervals.to_vec())
    };
    let mut tiers = Vec::new();
    for (recording, AlignedRecording { labels, .. }) in parts {
        tiers.extend([tier(recording, "words", &labels.words), tier(recording, "phones", &labels.phones)]);
    }
    tiers.extend(parts[0].0.unaligned_tiers());
    let doubted = parts.iter().filter(|(_, aligned)| !aligned.doubts.is_empty());
    tiers.extend(doubted.map(|(recording, aligned)| tier(recording, DOUBTFUL_TIER, &aligned.doubts)));
    let end = parts.iter().map(|(_, aligned)| aligned.seconds).fold(0.0, f64::max);
    textgrid_text(&Annotation::new(tiers, end))
}

fn alignment_table(recordings: &[AlignedRecording]) -> Table {
    let rows = || {
        recordings
            .iter()
            .flat_map(|recording| recording.words.iter().enumerate().map(move |word| (recording, word)))
    };
    let words = || rows().map(|(_, (_, word))| word);
    let rounded = |confidence: f32| (f64::from(confidence) * 1000.0).round() / 1000.0;
    Table::new()
        .text("file", rows().map(|(recording, _)| &recording.id))
        .text("speaker", rows().map(|(recording, _)| &recording.speaker))
        .integer("word_index", rows().map(|(_, (index, _))| index))
        .text("word", words().map(|word| &word.word))
        .number("start", words().map(|word| word.times.map_or(f64::NAN, |times| times.0)))
        .number("end", words().map(|word| word.times.map_or(f64::NAN, |times| times.1)))
        .number("confidence", words().map(|word| word.confidence.map_or(f64::NAN, rounded)))
        .text("status", words().map(|word| word.status.name()))
}

fn note_disagreements(recordings: &[AlignedRecording], run: &Run) {
    let words = |status| {
        recordings.iter().flat_map(|recording| &recording.words).filter(|word| word.status == status).count()
    };
    // The speakers of a dialogue report the same stretches.
    let unwritten = recordings.chunk_by(|a, b| a.id == b.id).flat_map(|parts| {
        let mut stretches: Vec<_> =
            parts.iter().flat_map(|part| &part.doubts).filter(|doubt| doubt.label == UNWRITTEN).collect();
        stretches.sort_by(|a, b| a.start.total_cmp(&b.start));
        stretches.dedup();
        stretches
    });
    let (unsaid, doubtful) = (words(WordStatus::Unsaid), words(WordStatus::Doubtful));
    let seconds: f64 = unwritten.map(|doubt| doubt.end - doubt.start).sum();
    let findings = [
        (unsaid > 0).then(|| format!("{} not said", counted(unsaid, "word"))),
        (doubtful > 0).then(|| format!("{} with a poor fit", counted(doubtful, "word"))),
        (seconds > 0.0).then(|| format!("{seconds:.1} s of speech not written")),
    ];
    let findings: Vec<String> = findings.into_iter().flatten().collect();
    if !findings.is_empty() {
        // A word that was merely swallowed fits poorly too.
        let verdict = if unsaid > 0 || seconds > 0.0 { "Text and audio disagree" } else { "Worth checking" };
        run.note(format!(
            "{verdict}: {}. See alignment.csv and the '{DOUBTFUL_TIER}' tiers.",
            findings.join(", ")
        ));
    }
}
