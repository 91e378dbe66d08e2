//! What every transcript format is read into.

use serde::{Deserialize, Serialize};

/// What one person says without a break: a subtitle, a row of a table, a paragraph. Times are in seconds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Turn {
    pub speaker: Option<String>,
    pub start: Option<f64>,
    pub end: Option<f64>,
    pub text: String,
}

/// A transcript that has speakers or times.
#[derive(Clone, Debug, PartialEq)]
pub enum Script {
    /// Turns one after another, whose times are rough or missing.
    Turns(Vec<Turn>),
    /// Turns that may overlap, each with the name of its tier. Someone marked where they start and end.
    Tiers(Vec<(String, Turn)>),
}

/// `2.86`, `2,86`, `0:02.86` or `00:00:02,860`, in seconds.
pub(super) fn seconds(written: &str) -> Option<f64> {
    const MOST_FIELDS: usize = 3;
    const LONGEST: usize = 30;
    let written = written.trim();
    let is_time = written.len() <= LONGEST
        && written.split(':').count() <= MOST_FIELDS
        && written.bytes().all(|byte| byte.is_ascii_digit() || b":.,".contains(&byte));
    let add = |total: f64, field: &str| Some(60.0 * total + field.replace(',', ".").parse::<f64>().ok()?);
    is_time.then(|| written.split(':').try_fold(0.0, add))?
}

/// Joins each line to the one before it, unless it has another speaker or time, and drops empty ones.
pub(super) fn joined(lines: Vec<Turn>) -> Vec<Turn> {
    let mut turns: Vec<Turn> = Vec::new();
    for line in lines {
        match turns.last_mut() {
            Some(last)
                if last.speaker == line.speaker
                    && (line.start.is_none() || (last.start, last.end) == (line.start, line.end)) =>
            {
                last.text.push('\n');
                last.text.push_str(&line.text);
            }
            _ => turns.push(line),
        }
    }
    turns.iter_mut().for_each(|turn| turn.text = crate::text::canonical(&turn.text));
    turns.retain(|turn| !turn.text.is_empty());
    turns
}
