//! The JSON of Whisper, WhisperX, whisper.cpp and Hugging Face's pipeline.

use serde_json::Value;

use super::speakers::attribute;
use super::turn::{Turn, joined};
use crate::{Error, ErrorKind, Result};

/// No turns if the JSON is about something else.
pub(super) fn parse(text: &str) -> Result<Vec<Turn>> {
    let root: Value = serde_json::from_str(text).map_err(|cause| {
        Error::new(ErrorKind::Labels, format!("is not valid JSON ({cause}); save the transcript again"))
    })?;
    let listed = ["segments", "transcription", "chunks"].iter().find_map(|key| root[key].as_array());
    let mut turns: Vec<Turn> = listed.or(root.as_array()).into_iter().flatten().filter_map(turn).collect();
    if turns.is_empty() {
        turns.extend(turn(&root));
    }
    attribute(&mut turns);
    Ok(joined(turns))
}

fn turn(segment: &Value) -> Option<Turn> {
    let time = |key: &str, index: usize, offset: &str| {
        let in_milliseconds = || Some(segment["offsets"][offset].as_f64()? / 1000.0);
        segment[key].as_f64().or(segment["timestamp"][index].as_f64()).or_else(in_milliseconds)
    };
    let speaker = match &segment["speaker"] {
        Value::String(name) => Some(crate::text::canonical(name)),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    };
    let text = segment["text"].as_str()?.to_owned();
    Some(Turn { speaker, start: time("start", 0, "from"), end: time("end", 1, "to"), text })
}
