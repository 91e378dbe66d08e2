//! One speaker's part in one recording, and the way to its labels and transcript.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::doubts;
use super::tiers::{TierChoice, Tiers};
use super::timing;
use super::transcript::{Transcript, tiers_of_turns};
use crate::audio::AudioSource;
use crate::error::quoted;
use crate::labels::{self, Annotation, Contents, Interval};
use crate::output::Sources;
use crate::transcripts::{self, markup::is_unspoken};
use crate::{Result, text};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Recording {
    /// The path below the input, without its extension. The speakers of an interview share it.
    pub id: String,
    pub audio: AudioSource,
    /// The speaker's name in the label file, when its tiers are named after speakers.
    pub tier_speaker: Option<String>,
    /// The speaker's place among those of the label file, from 0.
    pub tier_order: usize,
    /// Whether other speakers have tiers in this recording too.
    pub shared: bool,
    /// Label files and transcripts, the preferred one first.
    pub label_files: Vec<PathBuf>,
    /// For a segment: label files of the whole audio file.
    pub(super) whole_file_labels: Vec<PathBuf>,
    /// Labels from memory, or from a file that lists many recordings.
    pub(super) given_labels: Option<PhoneLabels>,
    pub(super) tiers: TierChoice,
    /// What is said, from `--text`, `--prompts` or Kaldi's `text`.
    pub(super) text: Option<String>,
    /// The name of the list that gave `text`.
    pub(super) text_file: Option<String>,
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

impl PhoneLabels {
    /// Drops the words and phones that lie in these stretches.
    pub fn leave_out(&mut self, stretches: &[Interval]) {
        doubts::drop_within(&mut self.phones, stretches);
        doubts::drop_within(&mut self.words, stretches);
    }
}

impl Recording {
    /// A recording with no labels.
    pub fn new(id: impl Into<String>, audio: AudioSource) -> Self {
        Self { id: id.into(), audio, ..Self::default() }
    }

    /// Tells an output folder that the run's results come from this recording.
    pub fn add_to(&self, sources: &Sources) {
        let AudioSource { path, in_memory, span, channel } = &self.audio;
        let checksum =
            in_memory.as_ref().map(|samples| crc32fast::hash(bytemuck::cast_slice(&samples.values)));
        let part = serde_json::json!([span, channel, self.tier_speaker, checksum]);
        sources.add(&self.id, path, part.to_string());
    }

    pub(super) fn prefer_labels(&mut self, files: Vec<PathBuf>) {
        self.label_files.retain(|file| !files.contains(file));
        self.label_files.splice(..0, files);
    }

    /// This speaker's phones and words, but for those marked as doubtful. `None` if no label file has phone times.
    pub fn phones(&self) -> Result<Option<PhoneLabels>> {
        for path in self.all_label_files().filter(|path| !is_word_file(path) && !is_transcript_file(path)) {
            let Contents::Timed(annotation) = self.read(path)? else { continue };
            let tiers = self.tiers_of(&annotation).map_err(|error| error.in_companion(path))?;
            let found =
                tiers.phones(self.tier_speaker.as_deref()).map_err(|error| error.in_companion(path))?;
            let Some((phones, words)) = found else { continue };
            let words = match (words, self.all_label_files().find(|path| is_word_file(path))) {
                (Some(words), _) => self.tidied(path, &words.intervals),
                (None, Some(path)) => match self.read(path)? {
                    Contents::Timed(words) => {
                        words.tiers.iter().flat_map(|tier| self.tidied(path, &tier.intervals)).collect()
                    }
                    Contents::Transcript(_) | Contents::Turns(_) => Vec::new(),
                },
                (None, None) => Vec::new(),
            };
            let mut labels = PhoneLabels { phones: self.tidied_phones(path, &phones.intervals), words };
            labels.leave_out(&self.tidied(path, &doubts::marked(&annotation, self.tier_speaker.as_deref())));
            return Ok(Some(labels));
        }
        let tidied = |intervals| self.tidied(Path::new(""), intervals);
        Ok(self.given_labels.as_ref().map(|given| PhoneLabels {
            phones: self.tidied_phones(Path::new(""), &given.phones),
            words: tidied(&given.words),
        }))
    }

    /// The labelled stretches of the tier of this name, or of this speaker's own. `None` if no label file has one.
    pub fn stretches(&self, name: &str) -> Result<Option<Vec<Interval>>> {
        let name = text::canonical(name).to_lowercase();
        let own = self.tier_speaker.iter().map(|speaker| speaker.to_lowercase());
        let mut wanted: Vec<String> =
            own.flat_map(|speaker| [format!("{speaker} - {name}"), format!("{name}@{speaker}")]).collect();
        wanted.push(name);
        for path in self.all_label_files().filter(|path| has_tiers(path)) {
            let Contents::Timed(annotation) = self.read(path)? else { continue };
            let named = |name: &String| {
                annotation.tiers.iter().find(|tier| text::canonical(&tier.name).to_lowercase() == *name)
            };
            if let Some(tier) = wanted.iter().find_map(named) {
                let mut stretches = self.tidied(path, &tier.intervals);
                stretches.retain(|stretch| !stretch.label.is_empty());
                return Ok(Some(stretches));
            }
        }
        Ok(None)
    }

    /// When the recording's other speakers talk, in no order. Empty if this speaker has a channel of their own.
    pub fn others_speech(&self) -> Vec<Interval> {
        let Some(path) = self.label_files.first().filter(|_| self.shared && self.audio.channel.is_none())
        else {
            return Vec::new();
        };
        let Ok(Contents::Timed(annotation)) = self.read(path) else { return Vec::new() };
        let everyone =
            Tiers::new(&annotation, &TierChoice::default(), super::split_id(&self.id).1).speakers();
        let others = everyone.into_iter().filter(|(name, _)| Some(name) != self.tier_speaker.as_ref());
        let intervals = others.flat_map(|(_, tier)| self.tidied_phones(path, &tier.intervals));
        intervals.filter(|interval| !labels::is_silence(&interval.label)).collect()
    }

    /// What this speaker says. An utterance tier is preferred to a plain transcript, and that to a word tier.
    pub fn transcript(&self) -> Result<Option<Transcript>> {
        Ok(self.transcript_and_file()?.map(|(transcript, _)| transcript))
    }

    /// Reasons for refusing the transcript, each with the file that was read and its first words.
    pub fn refusals(&self, reasons: &[impl AsRef<str>]) -> impl Iterator<Item = String> {
        let origin = reasons.first().and_then(|_| self.transcript_origin()).unwrap_or_default();
        reasons.iter().map(move |reason| format!("{}{origin}", reason.as_ref()))
    }

    fn transcript_origin(&self) -> Option<String> {
        let (transcript, path) = self.transcript_and_file().ok()??;
        let file =
            path.and_then(|path| Some(path.file_name()?.display().to_string())).or(self.text_file.clone());
        let source = file.map(|file| format!(" from {}", quoted(&file))).unwrap_or_default();
        Some(format!(" (the text{source} begins {})", quoted(&transcript.text())))
    }

    fn transcript_and_file(&self) -> Result<Option<(Transcript, Option<&PathBuf>)>> {
        if let Some(text) = self.text.as_ref().filter(|_| !self.shared) {
            return Ok(Some((Transcript::Text(text::canonical(text)), None)));
        }
        let (mut plain, mut from_words, mut failure, mut unmatched) = (None, None, None, None);
        for path in self.all_label_files() {
            // Whisper saves one transcript in five formats, and the plain one is where people correct it.
            if plain.is_some() && is_transcript_file(path) {
                continue;
            }
            match self.read(path) {
                Ok(Contents::Transcript(text))
                    if !text.is_empty() && !self.shared && self.label_files.contains(path) =>
                {
                    plain.get_or_insert((Transcript::Text(text::canonical(&text)), Some(path)));
                }
                Ok(Contents::Turns(turns)) if self.label_files.contains(path) => {
                    let speaker = self.tier_speaker.clone().filter(|_| self.shared);
                    if turns.iter().any(|turn| speaker.is_none() || turn.speaker == speaker) {
                        plain.get_or_insert((Transcript::Turns { turns, speaker }, Some(path)));
                    }
                }
                Ok(Contents::Transcript(_) | Contents::Turns(_)) => {}
                Ok(Contents::Timed(annotation)) => {
                    let Ok(tiers) = self.tiers_of(&annotation).inspect_err(|error| {
                        unmatched.get_or_insert_with(|| error.clone().in_companion(path));
                    }) else {
                        continue;
                    };
                    let speaker = self.tier_speaker.as_deref();
                    let spoken = |intervals: &[Interval]| {
                        let mut intervals = self.tidied(path, intervals);
                        intervals.retain(|interval| {
                            !labels::is_pause(&interval.label)
                                && !is_unspoken(&interval.label)
                                && interval.end > interval.start
                        });
                        Some(intervals).filter(|intervals| !intervals.is_empty())
                    };
                    if let Some(utterances) =
                        tiers.utterances(speaker).and_then(|tier| spoken(&tier.intervals))
                    {
                        return Ok(Some((Transcript::Utterances(utterances), Some(path))));
                    }
                    let words = tiers.words(speaker).and_then(|tier| spoken(&tier.intervals));
                    from_words = from_words.or(words.map(|words| (self.joined(words), Some(path))));
                }
                Err(error) => failure = failure.or(Some(error)),
            }
        }
        if let Some(error) = unmatched.filter(|_| from_words.is_none()) {
            return Err(error);
        }
        // A damaged TextGrid does not matter to someone who is aligning again from the transcript.
        match (plain.or(from_words), failure) {
            (None, Some(error)) => Err(error),
            (transcript, _) => Ok(transcript),
        }
    }

    pub(super) fn tiers_of<'a>(&self, annotation: &'a Annotation) -> Result<Tiers<'a>> {
        let name = super::split_id(&self.id).1;
        self.tiers.check(annotation, name).map(|()| Tiers::new(annotation, &self.tiers, name))
    }

    /// The tiers of this recording's TextGrid or ELAN file that a new alignment does not replace, in their order.
    pub fn unaligned_tiers(&self) -> Vec<labels::Tier> {
        let is_tiered = |path: &&PathBuf| has_extension(path, "textgrid") || has_extension(path, "eaf");
        let Some(Ok(Contents::Timed(annotation))) =
            self.label_files.iter().find(is_tiered).map(|path| self.read(path))
        else {
            return Vec::new();
        };
        let is_replaced = |tier: &labels::Tier| {
            doubts::is_doubtful_tier(tier)
                || matches!(tier.stated_kind(), Some(labels::TierKind::Phones | labels::TierKind::Words))
        };
        annotation.tiers.iter().filter(|tier| !is_replaced(tier)).cloned().collect()
    }

    pub(super) fn all_label_files(&self) -> impl Iterator<Item = &PathBuf> {
        self.label_files.iter().chain(&self.whole_file_labels)
    }

    /// The first file, if it can name speakers: by its tiers or, `with_transcripts`, by its labels and columns.
    pub(super) fn tiered_annotation(&self, with_transcripts: bool) -> Option<Annotation> {
        let path = self.label_files.first()?;
        if !has_tiers(path) {
            let is_text =
                is_transcript_file(path) || has_extension(path, "txt") || has_extension(path, "lab");
            let is_wanted = with_transcripts && is_text && self.text.is_none();
            return match is_wanted.then(|| labels::read_contents(path))?.ok()? {
                Contents::Timed(annotation) => Some(annotation),
                Contents::Turns(turns) => Some(tiers_of_turns(turns)),
                Contents::Transcript(_) => None,
            };
        }
        let mut annotation = labels::read(path).ok()?;
        timing::fit(&mut annotation, &self.audio).ok().map(|()| annotation)
    }

    /// Spares reading [`Self::tiered_annotation`] again.
    pub(super) fn keep_annotation(&mut self, annotation: Arc<Annotation>) {
        self.parsed =
            self.label_files.first().filter(|path| has_tiers(path)).map(|path| (path.clone(), annotation));
    }

    fn read(&self, path: &Path) -> Result<Contents<Arc<Annotation>>> {
        if let Some((_, annotation)) = self.parsed.as_ref().filter(|(parsed, _)| parsed == path) {
            return Ok(Contents::Timed(annotation.clone()));
        }
        let mut contents = labels::read_contents(path).map_err(|error| error.in_companion(path))?;
        if let Contents::Timed(annotation) = &mut contents {
            let is_own = self.label_files.iter().any(|file| file == path);
            let audio = AudioSource { span: self.audio.span.filter(|_| is_own), ..self.audio.clone() };
            timing::fit(annotation, &audio).map_err(|error| match error.path() {
                Some(_) => error,
                None => error.in_companion(path),
            })?;
        }
        Ok(match contents {
            Contents::Timed(annotation) => Contents::Timed(Arc::new(annotation)),
            Contents::Transcript(text) => Contents::Transcript(text),
            Contents::Turns(turns) => Contents::Turns(turns),
        })
    }

    fn tidied_phones(&self, path: &Path, intervals: &[Interval]) -> Vec<Interval> {
        let mut phones = self.tidied(path, intervals);
        labels::mark_bare_noises(&mut phones);
        phones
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

/// TIMIT and Buckeye keep the words in a file of their own.
fn is_word_file(path: &Path) -> bool {
    has_extension(path, "wrd") || has_extension(path, "words")
}

fn has_tiers(path: &Path) -> bool {
    ["textgrid", "eaf", "ctm"].iter().any(|known| has_extension(path, known))
}

fn is_transcript_file(path: &Path) -> bool {
    transcripts::EXTENSIONS.iter().any(|known| has_extension(path, known))
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}
