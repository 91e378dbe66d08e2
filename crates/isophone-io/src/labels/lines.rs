//! Formats with one label a line: HTK, Festival, TIMIT, Audacity and Kaldi CTM.

use std::collections::BTreeMap;

use super::{Annotation, Interval, Tier, malformed};
use crate::Result;
use crate::error::quoted;

/// These formats have no tier names. Whether the labels are phones is judged from the labels.
const TIER_NAME: &str = "labels";
const HTK_UNITS_A_SECOND: f64 = 1e7;

type Line<'a> = (usize, &'a str);

/// `None` for text without times.
pub(super) fn parse(text: &str, extension: &str) -> Result<Option<Annotation>> {
    let numbered = text.lines().enumerate().map(|(index, line)| (index + 1, line.trim()));
    // Audacity puts a label's frequencies on a line of their own; `;;` starts a comment in CTM.
    let lines: Vec<Line> = numbered
        .filter(|(_, line)| !(line.is_empty() || line.starts_with("\\\t") || line.starts_with(";;")))
        .collect();
    let tiers = if extension == "ctm" {
        ctm(&lines)?
    } else {
        let festival_header = lines.iter().take(20).position(|(_, line)| *line == "#");
        let intervals = match festival_header.map(|end| &lines[end + 1..]) {
            Some(body) if body.first().is_some_and(|(_, line)| time(field(line).0).is_some()) => {
                festival(body)?
            }
            _ => match start_end_label(&lines, extension)? {
                Some(intervals) => intervals,
                None => return Ok(None),
            },
        };
        vec![Tier::new(TIER_NAME, intervals)]
    };
    Ok(Some(Annotation { tiers, end: 0.0 }))
}

/// The first field and the rest.
fn field(line: &str) -> (&str, &str) {
    line.split_once(char::is_whitespace).map_or((line, ""), |(first, rest)| (first, rest.trim_start()))
}

fn time(field: &str) -> Option<f64> {
    // The first test keeps out words such as "nan" and "infinity".
    field.ends_with(|c: char| c.is_ascii_digit()).then(|| field.replace(',', ".").parse().ok())?
}

fn parse_each<'a, T>(lines: &[Line<'a>], form: &str, parse: impl Fn(&'a str) -> Option<T>) -> Result<Vec<T>> {
    let complaint =
        |number, line| malformed(format!("line {number} is {}, not `{form}`; correct it", quoted(line)));
    lines.iter().map(|&(number, line)| parse(line).ok_or_else(|| complaint(number, line))).collect()
}

fn start_end_label(lines: &[Line], extension: &str) -> Result<Option<Vec<Interval>>> {
    let parse = |line: &str| {
        let (start, rest) = field(line);
        let (end, label) = field(rest);
        let whole = [start, end].iter().all(|time| time.bytes().all(|byte| byte.is_ascii_digit()));
        Some((Interval::new(time(start)?, time(end)?, label), whole))
    };
    let in_samples = matches!(extension, "phn" | "wrd");
    if !in_samples && 2 * lines.iter().filter(|(_, line)| parse(line).is_some()).count() <= lines.len() {
        return Ok(None);
    }
    // A header such as `start end label` may come first.
    let header = lines.first().is_some_and(|(_, line)| !line.contains(|c: char| c.is_ascii_digit()));
    let parsed = parse_each(&lines[usize::from(header)..], "start end label", parse)?;
    let whole = parsed.iter().all(|(_, whole)| *whole);
    let mut intervals: Vec<Interval> = parsed.into_iter().map(|(interval, _)| interval).collect();
    let last = intervals.iter().map(|interval| interval.end).fold(0.0, f64::max);
    let timit_sentence =
        matches!(&intervals[..], [only] if only.start == 0.0 && last >= 1000.0 && only.label.contains(' '));
    let units = match () {
        _ if !whole => 1.0,
        _ if in_samples || timit_sentence && extension == "txt" => f64::from(crate::audio::RATE),
        _ if last >= 0.01 * HTK_UNITS_A_SECOND => HTK_UNITS_A_SECOND,
        _ if lines.iter().all(|(_, line)| line.contains('\t')) => 1.0,
        // Someone counting aloud: "1 2 3".
        _ => return Ok(None),
    };
    for interval in &mut intervals {
        (interval.start, interval.end) = (interval.start / units, interval.end / units);
        let (label, rest) = field(&interval.label);
        // HTK may add a score, and then a word.
        if units == HTK_UNITS_A_SECOND && time(field(rest).0).is_some() {
            interval.label = label.to_owned();
        }
    }
    Ok(Some(intervals))
}

fn festival(lines: &[Line]) -> Result<Vec<Interval>> {
    let mut intervals = parse_each(lines, "end colour label", |line| {
        let (end, rest) = field(line);
        let (colour, label) = field(rest);
        time(colour)?;
        Some(Interval::new(0.0, time(end)?, label.split(" ;").next()?.trim()))
    })?;
    for index in 1..intervals.len() {
        intervals[index].start = intervals[index - 1].end;
    }
    Ok(intervals)
}

/// One tier for each utterance, named after it.
fn ctm(lines: &[Line]) -> Result<Vec<Tier>> {
    let mut rows = parse_each(lines, "utterance channel start duration label", |line| {
        let [utterance, channel, start, duration, label, ..] =
            line.split_whitespace().collect::<Vec<_>>()[..]
        else {
            return None;
        };
        let start = time(start)?;
        let end = ((start + time(duration)?) * 1e9).round() / 1e9;
        Some(((utterance, channel), Interval::new(start, end, label)))
    })?;
    // Kaldi marks a phone's place in its word.
    let is_marked = |label: &str| ["_B", "_I", "_E", "_S"].iter().any(|mark| label.ends_with(mark));
    if rows.iter().all(|(_, interval)| is_marked(&interval.label) || super::is_silence(&interval.label)) {
        for (_, Interval { label, .. }) in rows.iter_mut().filter(|(_, interval)| is_marked(&interval.label))
        {
            label.truncate(label.len() - 2);
        }
    }
    let mut tiers = BTreeMap::<_, Vec<Interval>>::new();
    rows.into_iter().for_each(|(key, interval)| tiers.entry(key).or_default().push(interval));
    Ok(tiers.into_iter().map(|((utterance, _), intervals)| Tier::new(utterance, intervals)).collect())
}
