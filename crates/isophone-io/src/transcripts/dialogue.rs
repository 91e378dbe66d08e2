//! Typed transcripts with speakers' labels or time stamps, as people and transcription services lay them out.

use std::sync::LazyLock;

use regex::Regex;

use super::numbering::without_line_numbers;
use super::speakers::{attribute, is_name, split_label};
use super::turn::{Turn, joined, seconds};

/// Stamps that begin later than this are times of day, or belong to a longer recording.
const LATEST_FIRST_STAMP: f64 = 600.0;

/// A stamp or a range of two, with a name before it or none.
static STAMPED: LazyLock<Regex> = LazyLock::new(|| {
    let time = "[0-9]{1,3}(?::[0-9]{2}){1,2}(?:[.,][0-9]{1,3})?";
    let pattern = format!(
        r"^(?:(?<name>[^:\t]{{1,48}}?):?[ \t]+(?:- )?)??(?<open>[\[(])?(?<start>{time})(?: ?[-–] ?(?<end>{time}))?(?:[\])]:?|:?[ \t]|:?$)"
    );
    Regex::new(&pattern).expect("the pattern is valid")
});

struct Stamp<'a> {
    name: Option<&'a str>,
    start: f64,
    end: Option<f64>,
    /// Whether it is written as no spoken time is.
    is_evident: bool,
    rest: &'a str,
}

/// `None` for plain text.
pub(super) fn parse(text: &str) -> Option<Vec<Turn>> {
    if !text.trim().contains([':', '：', '\t', '[', '\n']) {
        return None;
    }
    let lines: Vec<&str> = text.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    without_line_numbers(&lines).and_then(|lines| turns(&lines)).or_else(|| turns(&lines))
}

fn turns(lines: &[&str]) -> Option<Vec<Turn>> {
    let stamps: Vec<Option<Stamp>> = lines.iter().map(|line| stamp(line)).collect();
    let found: Vec<&Stamp> = stamps.iter().flatten().collect();
    let are_stamps = are_stamps(&found);
    let are_usable = found.first().is_some_and(|first| first.start <= LATEST_FIRST_STAMP);
    let turn = |(line, stamp): (&&str, &Option<Stamp>)| match stamp.as_ref().filter(|_| are_stamps) {
        Some(stamp) => Turn {
            speaker: stamp.name.map(crate::text::canonical),
            start: Some(stamp.start).filter(|_| are_usable),
            end: stamp.end.filter(|_| are_usable),
            text: stamp.rest.to_owned(),
        },
        None => Turn { text: (*line).to_owned(), ..Turn::default() },
    };
    let mut turns: Vec<Turn> = lines.iter().zip(&stamps).map(turn).collect();
    name_from_headers(&mut turns);
    let has_speakers = attribute(&mut turns);
    // A stamp on a line of its own is for the line below, whoever says that.
    for index in 1..turns.len() {
        if turns[index - 1].text.is_empty() && turns[index].start.is_none() {
            (turns[index].start, turns[index].end) = (turns[index - 1].start, turns[index - 1].end);
        }
    }
    (are_stamps || has_speakers).then(|| joined(turns))
}

fn stamp(line: &str) -> Option<Stamp<'_>> {
    if !line.as_bytes().windows(2).any(|pair| pair[0].is_ascii_digit() && pair[1] == b':') {
        return None;
    }
    let found = STAMPED.captures(line)?;
    let part = |name| found.name(name).map(|part| part.as_str());
    let (start, rest) =
        (part("start")?, line[found.get_match().end()..].trim_start_matches([' ', '\t', '-', '–']));
    let name = part("name").map(|name| name.trim_matches(['[', ']', '*', ' ']));
    let is_set_off = part("open").is_some() || rest.is_empty() || start.matches(':').count() > 1;
    if name.is_some_and(|name| !is_name(name) || !is_set_off) {
        return None;
    }
    let is_evident = part("open").is_some() || start.matches(':').count() > 1 || start.contains(['.', ',']);
    Some(Stamp { name, start: seconds(start)?, end: part("end").and_then(seconds), is_evident, rest })
}

/// Stamps rise from near the start of the recording. A timetable that is read aloud starts hours later.
fn are_stamps(stamps: &[&Stamp]) -> bool {
    const FIRST_MINUTE: f64 = 60.0;
    let Some(first) = stamps.first() else { return false };
    let falls = stamps.windows(2).filter(|pair| pair[1].start < pair[0].start).count();
    let starts_early =
        first.start == 0.0 || first.start < FIRST_MINUTE && (stamps.len() > 2 || first.rest.is_empty());
    10 * falls < stamps.len() && (starts_early || stamps.iter().all(|stamp| stamp.is_evident))
}

/// Word and others put "00:00:03 Speaker 1" on a line of its own, above what was said.
fn name_from_headers(lines: &mut [Turn]) {
    let is_header = |index: usize| {
        let is_above_text = lines.get(index + 1).is_some_and(|next| next.start.is_none());
        let name = &lines[index].text;
        is_above_text
            && is_name(name)
            && !name.starts_with(char::is_lowercase)
            && !name.ends_with('.')
            && split_label(name).is_none()
    };
    let stamped: Vec<usize> = (0..lines.len()).filter(|&index| lines[index].start.is_some()).collect();
    let headers: Vec<usize> = stamped.iter().copied().filter(|&index| is_header(index)).collect();
    if 2 * headers.len() > stamped.len() {
        for index in headers {
            lines[index].speaker = Some(std::mem::take(&mut lines[index].text));
        }
    }
}
