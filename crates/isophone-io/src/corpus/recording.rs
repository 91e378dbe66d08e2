//! One speaker's part in one recording, and the way to its labels and transcript.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::tiers::Tiers;
use crate::audio::{self, AudioSource};
use crate::labels::{self, Annotation, Contents, Interval};
use crate::{Result, text};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Recording {
    /// The path below the input, without its extension. The speakers of an interview share it.
    pub id: String,
    pub audio: AudioSource,
    /// The speaker's name in the label file, when its tiers are named after speakers.
    pub tier_speaker: Option<String>,
    /// Whether other speakers have tiers in this recording too.
    pub shared: bool,
    /// Label files and transcripts, the preferred one first.
    pub label_files: Vec<PathBuf>,
    /// For a segment: label files of the whole audio file.
    pub(super) whole_file_labels: Vec<PathBuf>,
    /// Labels from memory, or from a file that lists many recordings.
    pub(super) given_labels: Option<PhoneLabels>,
    pub(super) tier: Option<String>,
    /// What is said, from `--text`, `--prompts` or Kaldi's `text`.
    pub(super) text: Option<String>,
    /// A label file that discovery has already parsed.
    #[serde(skip)]
    pub(super) parsed: Option<(PathBuf, Arc<Annotation>)>,
}

/// Labels are trimmed and composed (NFC). Silences are still in.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PhoneLabels {
    pub phones: Vec<Interval>,
    /// Empty without a word tier.
    pub words: Vec<Interval>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Transcript {
    Text(String),
    /// Stretches of the recording, each with what is said in it.
    Utterances(Vec<Interval>),
}

impl Recording {
    /// A recording with no labels.
    pub fn new(id: impl Into<String>, audio: AudioSource) -> Self {
        Self { id: id.into(), audio, ..Self::default() }
    }

    pub(super) fn prefer_labels(&mut self, files: Vec<PathBuf>) {
        self.label_files.retain(|file| !files.contains(file));
        self.label_files.splice(..0, files);
    }

    /// This speaker's phones and words. `None` if no label file has phone times.
    pub fn phones(&self) -> Result<Option<PhoneLabels>> {
        for path in self.all_label_files().filter(|path| !has_extension(path, "wrd")) {
            let Contents::Timed(annotation) = self.read(path)? else { continue };
            let tiers = Tiers::new(&annotation, self.tier.as_deref(), super::split_id(&self.id).1);
            let found =
                tiers.phones(self.tier_speaker.as_deref()).map_err(|error| error.in_companion(path))?;
            let Some((phones, words)) = found else { continue };
            let words = match (words, self.all_label_files().find(|path| has_extension(path, "wrd"))) {
                (Some(words), _) => self.tidied(path, &words.intervals),
                (None, Some(path)) => match self.read(path)? {
                    Contents::Timed(words) => {
                        words.tiers.iter().flat_map(|tier| self.tidied(path, &tier.intervals)).collect()
                    }
                    Contents::Transcript(_) => Vec::new(),
                },
                (None, None) => Vec::new(),
            };
            return Ok(Some(PhoneLabels { phones: self.tidied(path, &phones.intervals), words }));
        }
        let tidied = |intervals| self.tidied(Path::new(""), intervals);
        Ok(self
            .given_labels
            .as_ref()
            .map(|given| PhoneLabels { phones: tidied(&given.phones), words: tidied(&given.words) }))
    }

    /// What this speaker says. An utterance tier is preferred to a plain transcript, and that to a word tier.
    pub fn transcript(&self) -> Result<Option<Transcript>> {
        if let Some(text) = self.text.as_ref().filter(|_| !self.shared) {
            return Ok(Some(Transcript::Text(text::canonical(text))));
        }
        let (mut plain, mut from_words, mut failure) = (None, None, None);
        for path in self.all_label_files() {
            match self.read(path) {
                Ok(Contents::Transcript(text))
                    if !text.is_empty() && !self.shared && self.label_files.contains(path) =>
                {
                    plain.get_or_insert(Transcript::Text(text::canonical(&text)));
                }
                Ok(Contents::Transcript(_)) => {}
                Ok(Contents::Timed(annotation)) => {
                    let tiers = Tiers::new(&annotation, self.tier.as_deref(), super::split_id(&self.id).1);
                    let speaker = self.tier_speaker.as_deref();
                    let spoken = |intervals: &[Interval]| {
                        let mut intervals = self.tidied(path, intervals);
                        intervals.retain(|interval| {
                            !labels::is_pause(&interval.label) && interval.end > interval.start
                        });
                        Some(intervals).filter(|intervals| !intervals.is_empty())
                    };
                    if let Some(utterances) =
                        tiers.utterances(speaker).and_then(|tier| spoken(&tier.intervals))
                    {
                        return Ok(Some(Transcript::Utterances(utterances)));
                    }
                    let words = tiers.words(speaker).and_then(|tier| spoken(&tier.intervals));
                    from_words = from_words.or(words.map(|words| self.joined(words)));
                }
                Err(error) => failure = failure.or(Some(error)),
            }
        }
        // A damaged TextGrid does not matter to someone who is aligning again from the transcript.
        match (plain.or(from_words), failure) {
            (None, Some(error)) => Err(error),
            (transcript, _) => Ok(transcript),
        }
    }

    fn all_label_files(&self) -> impl Iterator<Item = &PathBuf> {
        self.label_files.iter().chain(&self.whole_file_labels)
    }

    /// The first file that can name its tiers after speakers.
    pub(super) fn tiered_annotation(&self) -> Option<Annotation> {
        let path = self
            .label_files
            .first()
            .filter(|path| has_extension(path, "textgrid") || has_extension(path, "eaf"))?;
        labels::read(path).ok()
    }

    /// Spares reading [`Self::tiered_annotation`] again.
    pub(super) fn keep_annotation(&mut self, annotation: Arc<Annotation>) {
        self.parsed = self.label_files.first().map(|path| (path.clone(), annotation));
    }

    fn read(&self, path: &Path) -> Result<Contents<Arc<Annotation>>> {
        if let Some((_, annotation)) = self.parsed.as_ref().filter(|(parsed, _)| parsed == path) {
            return Ok(Contents::Timed(annotation.clone()));
        }
        let mut contents = labels::read_contents(path).map_err(|error| error.in_companion(path))?;
        if let Contents::Timed(Annotation { tiers, .. }) = &mut contents
            && (has_extension(path, "phn") || has_extension(path, "wrd"))
        {
            // TIMIT's formats count samples, which the reader took to be at 16 kHz.
            let scale =
                f64::from(audio::RATE) / f64::from(audio::open(&self.audio.path)?.layout().stated_rate);
            let in_samples = |time: f64| {
                (time * f64::from(audio::RATE) - (time * f64::from(audio::RATE)).round()).abs() < 1e-6
            };
            for tier in
                tiers.iter_mut().filter(|tier| tier.intervals.iter().all(|interval| in_samples(interval.end)))
            {
                tier.intervals.iter_mut().for_each(|i| (i.start, i.end) = (i.start * scale, i.end * scale));
                tier.name = if has_extension(path, "wrd") { "words" } else { "phones" }.to_owned();
            }
        }
        Ok(match contents {
            Contents::Timed(annotation) => Contents::Timed(Arc::new(annotation)),
            Contents::Transcript(text) => Contents::Transcript(text),
        })
    }

    /// Canonical labels, with times counted from the start of this recording's span.
    fn tidied(&self, path: &Path, intervals: &[Interval]) -> Vec<Interval> {
        let span = self.audio.span.filter(|_| self.whole_file_labels.iter().any(|file| file == path));
        let (start, end) = span.unwrap_or((0.0, f64::INFINITY));
        let inside = |interval: &&Interval| {
            span.is_none() || (start..end).contains(&interval.start.midpoint(interval.end))
        };
        let shifted = |interval: &Interval| Interval {
            start: interval.start.clamp(start, end) - start,
            end: interval.end.clamp(start, end) - start,
            label: text::canonical(&interval.label),
        };
        intervals.iter().filter(inside).map(shifted).collect()
    }

    /// Words as one text or, where others speak in between, as one utterance for each run of words.
    fn joined(&self, words: Vec<Interval>) -> Transcript {
        const PAUSE_SECONDS: f64 = 0.5;
        let text =
            |words: &[Interval]| words.iter().map(|word| word.label.as_str()).collect::<Vec<_>>().join(" ");
        if !self.shared {
            return Transcript::Text(text(&words));
        }
        let runs = words.chunk_by(|before, after| after.start - before.end < PAUSE_SECONDS);
        Transcript::Utterances(
            runs.map(|run| Interval::new(run[0].start, run[run.len() - 1].end, text(run))).collect(),
        )
    }
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}
