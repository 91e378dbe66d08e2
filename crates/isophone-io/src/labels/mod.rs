//! Time-aligned labels: Praat TextGrids, ELAN, HTK, Festival, TIMIT, Audacity and Kaldi CTM.
//!
//! A file is recognised by its content, and labels come back as the program that wrote them shows them.

mod elan;
mod htk;
mod kind;
mod lines;
mod script;
mod silence;
mod textgrid;
mod trigraphs;
mod write;

use std::io::Read;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::transcripts::{self, Script, Turn};
use crate::{Error, ErrorKind, Result, text};
pub use kind::TierKind;
pub(crate) use script::annotation as script_annotation;
pub(crate) use silence::mark_bare_noises;
pub use silence::{is_pause, is_silence};
pub use write::textgrid_text;

pub const LARGEST_FILE_MB: u64 = 256;
/// The name of the tier in formats that have no tier names.
pub(crate) const UNNAMED_TIER: &str = "labels";
/// Some years, in seconds: beyond any recording, and safe to turn into a count of frames.
const LATEST_TIME: f64 = 1e8;

/// Times are in seconds. A point has `start == end`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Interval {
    pub start: f64,
    pub end: f64,
    pub label: String,
}

impl Interval {
    pub fn new(start: f64, end: f64, label: impl Into<String>) -> Self {
        Self { start, end, label: label.into() }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tier {
    pub name: String,
    /// In order of their start.
    pub intervals: Vec<Interval>,
    /// Whether the tier marks points in time rather than stretches of it.
    pub points: bool,
    /// Whose it is, where the file says so apart from the name.
    pub speaker: Option<String>,
    /// What it holds, where the file says so apart from the name.
    pub kind: Option<TierKind>,
    /// Whether its times are only equal shares of another tier's.
    pub guessed_times: bool,
}

impl Tier {
    pub fn new(name: impl Into<String>, intervals: Vec<Interval>) -> Self {
        Self { name: name.into(), intervals, ..Self::default() }
    }

    pub fn spoken_by(self, speaker: impl Into<String>) -> Self {
        Self { speaker: Some(speaker.into()), ..self }
    }

    pub fn of_kind(self, kind: TierKind) -> Self {
        Self { kind: Some(kind), ..self }
    }

    /// Whose it is, and its name without them.
    pub(crate) fn owner_and_title(&self) -> (Option<String>, String) {
        kind::split_name(&self.name, self.speaker.as_deref())
    }

    /// What the file or the name says that it holds.
    pub(crate) fn stated_kind(&self) -> Option<TierKind> {
        self.kind.or_else(|| TierKind::named(&self.owner_and_title().1))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Annotation {
    pub tiers: Vec<Tier>,
    /// The length of the recording in seconds, or 0 if it is not known.
    pub end: f64,
    pub clock: Clock,
}

/// What the file leaves open about its times. A corpus settles it from the audio.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Clock {
    /// Seconds from the start of the audio.
    #[default]
    Seconds,
    /// Seconds in a TextGrid that starts at this time, as its audio may or may not.
    From(f64),
    /// ELAN's media files, each with the time at which the annotation starts in it. The first's has been added.
    Media(Vec<(String, f64)>),
    /// Samples, taken to be at 16 kHz.
    Samples,
    /// Numbers as they were written, too large to be taken for seconds.
    Unstated,
}

impl Annotation {
    /// `end` is the length of the recording in seconds, or 0.
    pub fn new(tiers: Vec<Tier>, end: f64) -> Self {
        Self { tiers, end, clock: Clock::Seconds }
    }

    pub(crate) fn retime(&mut self, new_time: impl Fn(f64) -> f64) {
        // Without rounding, a shift could carry a boundary across the centre of a frame.
        let new_time = |time: f64| (new_time(time) * 1e9).round() / 1e9;
        for interval in self.tiers.iter_mut().flat_map(|tier| &mut tier.intervals) {
            (interval.start, interval.end) = (new_time(interval.start), new_time(interval.end));
        }
        self.end = if self.end > 0.0 { new_time(self.end) } else { 0.0 };
    }
}

/// What a file beside a recording turned out to hold.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Contents<Timed = Annotation> {
    Timed(Timed),
    /// Words without times.
    Transcript(String),
    /// Words with their speakers, or with rough times.
    Turns(Vec<Turn>),
}

/// Reads a label file of any format. A transcript without times is an error.
pub fn read(path: impl AsRef<Path>) -> Result<Annotation> {
    match read_contents(&path)? {
        Contents::Timed(annotation) => Ok(annotation),
        Contents::Transcript(_) | Contents::Turns(_) => {
            Err(malformed("holds text but no times; `isophone align` finds them").in_file(path))
        }
    }
}

pub fn read_contents(path: impl AsRef<Path>) -> Result<Contents> {
    let path = path.as_ref();
    let unreadable = |cause| Error::reading(path, &cause);
    let file = std::fs::File::open(path).map_err(unreadable)?;
    let size = file.metadata().map_err(unreadable)?.len();
    if size > LARGEST_FILE_MB << 20 {
        let reason =
            format!("is {} MB, and the limit for a label file is {LARGEST_FILE_MB} MB; split it", size >> 20);
        return Err(malformed(reason).in_file(path));
    }
    let mut bytes = Vec::with_capacity(size as usize + 1);
    file.take(LARGEST_FILE_MB << 20).read_to_end(&mut bytes).map_err(unreadable)?;
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    parse(&bytes, &extension).map_err(|error| error.in_file(path))
}

/// As [`read_contents`]. The lower-case `extension` settles only what the content cannot, such as time units.
pub fn parse(bytes: &[u8], extension: &str) -> Result<Contents> {
    let mut annotation = if let Some(body) = bytes.strip_prefix(b"ooBinaryFile") {
        textgrid::parse_binary(body)?
    } else {
        // Praat writes Unicode or Latin-1, and IPA letters in the latter would pass for another language.
        let text = match extension {
            "textgrid" => text::decode_as(bytes, Some(encoding_rs::WINDOWS_1252))?,
            _ => transcripts::decode(bytes)?,
        };
        let first_line = text.trim_start().lines().next().unwrap_or_default();
        if first_line.contains("ooTextFile") || first_line.contains("Praat chronological") {
            textgrid::parse_text(&text)?
        } else if extension == "textgrid" {
            return Err(malformed("is not a TextGrid; save it again from Praat"));
        } else if extension == "eaf" || text.contains("<ANNOTATION_DOCUMENT") {
            elan::parse(&text)?
        } else {
            match parse_lines(&text, extension)? {
                Contents::Timed(annotation) => annotation,
                transcript => return Ok(transcript),
            }
        }
    };
    let latest = if annotation.clock == Clock::Unstated { f64::MAX } else { LATEST_TIME };
    let is_time = |time: f64| time.abs() < latest;
    if !is_time(annotation.end) {
        annotation.end = 0.0;
    }
    for tier in &mut annotation.tiers {
        // Rounding can put an end a hair before its start.
        let invalid = |i: &&Interval| !(is_time(i.start) && is_time(i.end) && i.end > i.start - 1e-3);
        if let Some(Interval { start, end, label }) = tier.intervals.iter().find(invalid) {
            let label = crate::error::quoted(label);
            return Err(malformed(format!("{label} runs from {start} s to {end} s; correct its times")));
        }
        tier.intervals.iter_mut().for_each(|interval| interval.end = interval.end.max(interval.start));
        tier.intervals.sort_by(|a, b| a.start.total_cmp(&b.start));
    }
    Ok(Contents::Timed(annotation))
}

/// The formats that have no header to tell them by.
fn parse_lines(text: &str, extension: &str) -> Result<Contents> {
    let may_be_transcript =
        ["txt", "lab"].iter().chain(&transcripts::EXTENSIONS).any(|&known| known == extension);
    match may_be_transcript.then(|| transcripts::parse(text, extension)).transpose()?.flatten() {
        Some(Script::Tiers(rows)) => return Ok(Contents::Timed(script::annotation(rows))),
        Some(Script::Turns(turns)) => return Ok(Contents::Turns(turns)),
        // A table of measurements may have the recording's name too.
        None if matches!(extension, "csv" | "tsv") => return Ok(Contents::Turns(Vec::new())),
        None => {}
    }
    Ok(match lines::parse(text, extension)? {
        Some(annotation) => Contents::Timed(annotation),
        None => transcripts::parse_dialogue(text)
            .map_or_else(|| Contents::Transcript(text.trim().to_owned()), Contents::Turns),
    })
}

fn malformed(reason: impl Into<String>) -> Error {
    Error::new(ErrorKind::Labels, reason)
}
