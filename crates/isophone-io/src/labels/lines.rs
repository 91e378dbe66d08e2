//! Formats with one label a line: HTK, xlabel (Festival, Buckeye), TIMIT, Audacity and Kaldi CTM.

use std::collections::BTreeMap;

use super::{Annotation, Clock, Interval, Tier, TierKind, UNNAMED_TIER, htk, is_silence, malformed};
use crate::Result;
use crate::error::quoted;

const HTK_UNITS_A_SECOND: f64 = 1e7;
/// In HTK's units, 3 ms. A phone has fewer samples than this at any rate.
const SHORTEST_HTK_LABEL: f64 = 30_000.0;
/// Labels that usually last longer are not phones, so a space in one is not HTK's step to the next level.
const LONGEST_PHONE_SECONDS: f64 = 0.3;
/// Labels that usually last longer may not be in seconds.
const LONGEST_PLAIN_LABEL: f64 = 4.0;

type Line<'a> = (usize, &'a str);

/// `None` for text without times.
pub(super) fn parse(text: &str, extension: &str) -> Result<Option<Annotation>> {
    let numbered = text.lines().enumerate().map(|(index, line)| (index + 1, line.trim()));
    // Audacity puts a label's frequencies on a line of their own; `;;` starts a comment in CTM.
    let lines: Vec<Line> = numbered
        .filter(|(_, line)| !(line.is_empty() || line.starts_with("\\\t") || line.starts_with(";;")))
        .collect();
    let header = lines.iter().take(20).position(|(_, line)| *line == "#");
    let annotation = match header.map(|end| (&lines[..end], &lines[end + 1..])) {
        _ if extension == "ctm" => Some(Annotation::new(ctm(&lines)?, 0.0)),
        Some((header, body)) if body.first().is_some_and(|(_, line)| time(field(line).0).is_some()) => {
            Some(Annotation::new(vec![Tier::new(UNNAMED_TIER, xlabel(header, body, extension)?)], 0.0))
        }
        _ => start_end_label(first_transcription(&lines)?, extension)?,
    };
    Ok(annotation.map(|mut annotation| {
        if let Some(tier) = annotation.tiers.first_mut().filter(|_| matches!(extension, "wrd" | "words")) {
            tier.kind = Some(TierKind::Words);
        }
        annotation
    }))
}

/// HTK lists alternatives after `///`, the best first, and may wrap the labels as a master label file.
fn first_transcription<'a>(lines: &'a [Line<'a>]) -> Result<&'a [Line<'a>]> {
    let lines = match lines {
        [(_, "#!MLF!#"), _, body @ .., (_, ".")] if body.iter().all(|(_, line)| *line != ".") => body,
        [(_, "#!MLF!#"), ..] => {
            return Err(malformed(
                "is an HTK master label file of several recordings; give each its own .lab",
            ));
        }
        lines => lines,
    };
    Ok(lines.split(|(_, line)| *line == "///").next().unwrap_or_default())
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

fn start_end_label(lines: &[Line], extension: &str) -> Result<Option<Annotation>> {
    let parse = |line: &str| {
        let (start, rest) = field(line);
        let (end, label) = field(rest);
        Some(Interval::new(time(start)?, time(end)?, label))
    };
    let in_samples = matches!(extension, "phn" | "wrd");
    let intervals =
        if in_samples || 2 * lines.iter().filter_map(|(_, line)| parse(line)).count() > lines.len() {
            // A header such as `start end label` may come first.
            let header = lines.first().is_some_and(|(_, line)| !line.contains(|c: char| c.is_ascii_digit()));
            parse_each(&lines[usize::from(header)..], "start end label", parse)?
        } else {
            let Some(intervals) = starts_only(lines).filter(|_| extension == "lab") else { return Ok(None) };
            intervals
        };
    let has_decimals =
        lines.iter().any(|(_, line)| line.split_whitespace().take(2).any(|time| time.contains(['.', ','])));
    let has_tabs = lines.iter().all(|(_, line)| line.contains('\t'));
    let usual = usual_length(&intervals);
    let timit_sentence =
        matches!(&intervals[..], [only] if only.start == 0.0 && usual >= 1000.0 && only.label.contains(' '));
    let counts_samples =
        in_samples && usual > LONGEST_PLAIN_LABEL || timit_sentence && extension == "txt" && !has_decimals;
    let (units, clock) = match () {
        _ if timit_sentence && counts_samples => (f64::from(crate::audio::RATE), Clock::Samples),
        _ if usual >= SHORTEST_HTK_LABEL * if extension == "wrd" { 10.0 } else { 1.0 } => {
            (HTK_UNITS_A_SECOND, Clock::Seconds)
        }
        _ if counts_samples => (f64::from(crate::audio::RATE), Clock::Samples),
        // Someone counting aloud: "1 2 3".
        _ if !(has_decimals || has_tabs || in_samples || runs_on(&intervals)) => return Ok(None),
        _ if usual > LONGEST_PLAIN_LABEL => (1.0, Clock::Unstated),
        _ => (1.0, Clock::Seconds),
    };
    let has_levels = extension != "txt" && usual / units <= LONGEST_PHONE_SECONDS
        || units == HTK_UNITS_A_SECOND && intervals.iter().all(|interval| ends_in_score(&interval.label));
    let tiers = if has_levels { htk::levels(intervals) } else { vec![Tier::new(UNNAMED_TIER, intervals)] };
    let mut annotation = Annotation { tiers, end: 0.0, clock };
    if units != 1.0 {
        annotation.retime(|time| time / units);
    }
    Ok(Some(annotation))
}

fn ends_in_score(label: &str) -> bool {
    time(field(field(label).1).0).is_some()
}

/// The median.
fn usual_length(intervals: &[Interval]) -> f64 {
    let mut lengths: Vec<f64> = intervals.iter().map(|interval| interval.end - interval.start).collect();
    lengths.sort_by(f64::total_cmp);
    lengths.get(lengths.len().saturating_sub(1) / 2).copied().unwrap_or(0.0)
}

/// Whether there are several labels, and most start where the one before ends.
fn runs_on(intervals: &[Interval]) -> bool {
    2 * intervals.windows(2).filter(|pair| pair[0].end == pair[1].start).count() > intervals.len()
}

/// HTK lets a line leave out its end. The last label then has no length.
fn starts_only(lines: &[Line]) -> Option<Vec<Interval>> {
    let point = |(_, line): &Line| {
        let (start, label) = field(line);
        start.parse::<u64>().ok().map(|start| Interval::new(start as f64, start as f64, label))
    };
    let mut intervals: Vec<Interval> = lines.iter().map(point).collect::<Option<_>>()?;
    for index in 1..intervals.len() {
        intervals[index - 1].end = intervals[index].start;
    }
    (usual_length(&intervals) >= SHORTEST_HTK_LABEL).then_some(intervals)
}

/// Each line has the end of its label, and any further fields after a separator.
fn xlabel(header: &[Line], lines: &[Line], extension: &str) -> Result<Vec<Interval>> {
    let stated = header.iter().find_map(|(_, line)| line.strip_prefix("separator "));
    let is_buckeye = matches!(extension, "phones" | "words");
    let separator = stated.map_or(if is_buckeye { ";" } else { " ;" }, str::trim);
    let mut intervals = parse_each(lines, "end colour label", |line| {
        let (end, rest) = field(line);
        let (colour, fields) = field(rest);
        time(colour)?;
        let label = fields.split(separator).next()?.trim();
        let label = label.strip_suffix("+1").filter(|_| is_buckeye).unwrap_or(label);
        Some(Interval::new(0.0, time(end)?, label))
    })?;
    for index in 1..intervals.len() {
        intervals[index].start = intervals[index - 1].end;
    }
    Ok(intervals)
}

/// One tier for each utterance, named after it. The two channels of a call are two speakers.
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
    let plain =
        rows.iter().filter(|(_, interval)| !is_marked(&interval.label) && !is_silence(&interval.label));
    if 5 * plain.count() < rows.len() {
        for (_, Interval { label, .. }) in rows.iter_mut().filter(|(_, interval)| is_marked(&interval.label))
        {
            label.truncate(label.len() - 2);
        }
    }
    let mut tiers = BTreeMap::<_, Vec<Interval>>::new();
    rows.into_iter().for_each(|(key, interval)| tiers.entry(key).or_default().push(interval));
    let mut channels = BTreeMap::<&str, usize>::new();
    tiers.keys().for_each(|(utterance, _)| *channels.entry(utterance).or_default() += 1);
    let tier = |((utterance, channel), intervals): ((&str, &str), _)| Tier {
        speaker: (channels[utterance] > 1).then(|| format!("{utterance}-{channel}")),
        ..Tier::new(utterance, intervals)
    };
    Ok(tiers.into_iter().map(tier).collect())
}
