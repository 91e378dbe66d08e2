//! Time-aligned labels: Praat TextGrids, ELAN, HTK, Festival, TIMIT, Audacity and Kaldi CTM.
//!
//! A file is recognised by its content, and labels come back exactly as written.

mod elan;
mod lines;
mod textgrid;
mod write;

use std::io::Read;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::{Error, ErrorKind, Result, text};
pub use write::textgrid_text;

pub const LARGEST_FILE_MB: u64 = 256;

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
}

impl Tier {
    pub fn new(name: impl Into<String>, intervals: Vec<Interval>) -> Self {
        Self { name: name.into(), intervals, points: false }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Annotation {
    pub tiers: Vec<Tier>,
    /// The length of the recording in seconds, or 0 if it is not known.
    pub end: f64,
}

/// What a file beside a recording turned out to hold.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Contents<Timed = Annotation> {
    Timed(Timed),
    /// Words without times.
    Transcript(String),
}

/// Reads a label file of any format. A transcript without times is an error.
pub fn read(path: impl AsRef<Path>) -> Result<Annotation> {
    match read_contents(&path)? {
        Contents::Timed(annotation) => Ok(annotation),
        Contents::Transcript(_) => {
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
        let text = text::decode_as(bytes, (extension == "textgrid").then_some(encoding_rs::WINDOWS_1252))?;
        let first_line = text.trim_start().lines().next().unwrap_or_default();
        if first_line.contains("ooTextFile") || first_line.contains("Praat chronological") {
            textgrid::parse_text(&text)?
        } else if extension == "textgrid" {
            return Err(malformed("is not a TextGrid; save it again from Praat"));
        } else if extension == "eaf" || text.contains("<ANNOTATION_DOCUMENT") {
            elan::parse(&text)?
        } else if let Some(annotation) = lines::parse(&text, extension)? {
            annotation
        } else {
            return Ok(Contents::Transcript(text.trim().to_owned()));
        }
    };
    // Some years: beyond any recording, and safe to turn into a count of frames.
    let is_time = |time: f64| time.abs() < 1e8;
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

/// Whether a label on a phone tier marks silence or noise.
pub fn is_silence(label: &str) -> bool {
    is_pause(label)
        || is_among(label.trim(), &["silence", "noise", "laugh", "vocnoise", "iver", "unknown", "epi"])
}

/// The same for a tier of words or utterances, where "silence" and "noise" are things that people say.
pub fn is_pause(label: &str) -> bool {
    const NOISES: &str = "sil s /s sp spn nsn eps unk p p: usb nib noise spoken_noise vocnoise vocalized-noise \
                          silence pause laugh laughter cough breath sniff oov bracketed speech iver sl ns lg br cg ls";
    let label = label.trim();
    let enclosed = |open: char, close: char| label.strip_prefix(open)?.strip_suffix(close);
    // Brackets are also how phoneticians write phones, so only known names of noises count.
    let bracketed = || enclosed('[', ']').or(enclosed('(', ')')).filter(|name| name.len() > 2);
    let marked = enclosed('<', '>').or(enclosed('{', '}')).or(enclosed('+', '+')).or_else(bracketed);
    match marked {
        Some(name) => NOISES.split(' ').any(|noise| noise.eq_ignore_ascii_case(name)),
        None => {
            label.is_empty()
                || is_among(label, &["sil", "sp", "spn", "nsn", "pau", "h#", "#", "!sil", "silb", "sile"])
        }
    }
}

fn is_among(label: &str, names: &[&str]) -> bool {
    names.iter().any(|name| name.eq_ignore_ascii_case(label))
}

fn malformed(reason: impl Into<String>) -> Error {
    Error::new(ErrorKind::Labels, reason)
}
