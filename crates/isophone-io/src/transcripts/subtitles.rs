//! SubRip, WebVTT and SubViewer, and the like from Whisper's terminal and Teams.
//!
//! These differ in little but their details, and real files break every rule of each, so one reader takes them all.

use std::sync::LazyLock;

use regex::Regex;

use super::speakers::{attribute, is_name};
use super::turn::{Turn, joined, seconds};

/// Rolling captions show each line again in a cue this short, in seconds.
const FLASH: f64 = 0.02;

static TAGS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i-u:<rt>)[^<]*|</?(?i-u:[biucv]|font|ruby|rt|lang|span|br)(?:[ ./][^<>]*)?>|<[0-9:.]+>|\{\\[^{}]*\}")
        .expect("the pattern is valid")
});

struct Cue<'a> {
    start: f64,
    end: f64,
    lines: Vec<&'a str>,
}

/// `None` if no line gives a cue's times.
pub(super) fn parse(text: &str, extension: &str) -> Option<Vec<Turn>> {
    let arrow = if extension == "sbv" { "," } else { "->" };
    let mut cues = text.contains(arrow).then(|| cues(text, arrow)).filter(|cues| !cues.is_empty())?;
    // Teams gives the speaker a line of their own.
    let has_name_lines =
        extension == "docx" && cues.iter().all(|cue| cue.lines.len() > 1 && is_name(cue.lines[0]));
    let is_rolling = cues.iter().any(|cue| cue.end - cue.start < FLASH);
    let mut lines: Vec<Turn> = Vec::new();
    for cue in &mut cues {
        let name = has_name_lines.then(|| cue.lines.remove(0));
        for (index, (voice, words)) in cue.lines.iter().flat_map(|line| voices(line)).enumerate() {
            let text = untagged(words);
            let is_repeat = is_rolling && index == 0 && lines.last().is_some_and(|last| last.text == text);
            if !is_repeat && (voice.is_some() || !text.is_empty()) {
                let speaker = voice.or(name).map(untagged);
                lines.push(Turn { speaker, start: Some(cue.start), end: Some(cue.end), text });
            }
        }
    }
    attribute(&mut lines);
    lines.sort_by(|a, b| a.start.unwrap_or_default().total_cmp(&b.start.unwrap_or_default()));
    Some(joined(lines))
}

fn cues<'a>(text: &'a str, arrow: &str) -> Vec<Cue<'a>> {
    let lines: Vec<&str> = text.lines().map(str::trim).collect();
    let is_webvtt = text.trim_start().starts_with("WEBVTT");
    let (mut cues, mut in_comment) = (Vec::<Cue>::new(), false);
    for (index, &line) in lines.iter().enumerate() {
        let opens_block = index == 0 || lines[index - 1].is_empty();
        let is_above_times = lines.get(index + 1).is_some_and(|next| timing(next, arrow).is_some());
        if opens_block {
            in_comment =
                is_webvtt && matches!(line.split_whitespace().next(), Some("NOTE" | "STYLE" | "REGION"));
        }
        if let Some(cue) = timing(line, arrow) {
            cues.push(cue);
        } else if let Some(cue) = cues.last_mut().filter(|_| !line.is_empty() && !in_comment) {
            let is_counter = line.bytes().all(|byte| byte.is_ascii_digit()) && !cue.lines.is_empty();
            if !(is_above_times && (opens_block || is_counter)) {
                cue.lines.push(line);
            }
        }
    }
    cues
}

/// A cue from its line of times. What follows them is settings, or text if they are in brackets.
fn timing<'a>(line: &'a str, arrow: &str) -> Option<Cue<'a>> {
    let (start, rest) = line.split_once(arrow)?;
    let (end, rest) = rest.trim_start().split_once([' ', '\t', ']']).unwrap_or((rest, ""));
    let start = seconds(start.trim_matches(['[', '-', ' ']))?;
    let lines = if line.starts_with('[') { vec![rest.trim()] } else { Vec::new() };
    Some(Cue { start, end: seconds(end)?.max(start), lines })
}

/// The parts of a line, each with the name in the `<v Ann>` that opens it.
fn voices(line: &str) -> Vec<(Option<&str>, &str)> {
    let tags = line.match_indices("<v").filter(|(place, _)| line[place + 2..].starts_with([' ', '.']));
    let edges: Vec<usize> = [0].into_iter().chain(tags.map(|(place, _)| place)).chain([line.len()]).collect();
    let part = |(index, edges): (usize, &[usize])| {
        let part = &line[edges[0]..edges[1]];
        let tag = part.split_once('>').filter(|_| index > 0);
        (tag.and_then(|(tag, _)| Some(tag.split_once(' ')?.1)), part)
    };
    edges.windows(2).enumerate().map(part).filter(|(_, part)| !part.is_empty()).collect()
}

fn untagged(text: &str) -> String {
    let text = text.replace("\\N", " ").replace("<br", " <br");
    let text = if text.contains(['<', '{']) { TAGS.replace_all(&text, "").into_owned() } else { text };
    let text = html_escape::decode_html_entities(&text).replace(['\u{200e}', '\u{200f}'], "");
    // A dash or ">>" marks a change of speaker.
    let text = text.trim_start_matches(['>', ' ']);
    let undashed = text.strip_prefix(['-', '–']).filter(|rest| !rest.starts_with(char::is_numeric));
    crate::text::canonical(undashed.unwrap_or(text))
}
