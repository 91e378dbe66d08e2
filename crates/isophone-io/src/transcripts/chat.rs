//! CHAT, the format of CHILDES and TalkBank. Its codes become the marks of a plain transcript.

use super::turn::{Script, Turn};

/// Encloses an utterance's times, in milliseconds.
const BULLET: char = '\u{15}';
/// Encloses the repeated sounds of a stutter.
const STUTTER: char = '↫';

/// `None` if the text is not CHAT.
pub(super) fn parse(text: &str, extension: &str) -> Option<Script> {
    let has_header = ["@UTF8", "@Begin", "@Font"].iter().any(|header| text.trim_start().starts_with(header));
    if !has_header && extension != "cha" {
        return None;
    }
    // A line that starts with a tab goes on from the one before.
    let unfolded = text.replace("\n\t", " ").replace("\n ", " ");
    let main_lines = unfolded.lines().filter_map(|line| line.strip_prefix('*')?.split_once(':'));
    let mut turns: Vec<Turn> = main_lines.map(|(speaker, line)| turn(speaker.trim(), line)).collect();
    turns.retain(|turn| !turn.text.is_empty());
    if turns.iter().all(|turn| turn.start < turn.end) {
        return Some(Script::Tiers(
            turns.into_iter().map(|turn| (turn.speaker.clone().unwrap_or_default(), turn)).collect(),
        ));
    }
    if turns.iter().all(|turn| turn.speaker == turns[0].speaker) {
        turns.iter_mut().for_each(|turn| turn.speaker = None);
    }
    Some(Script::Turns(turns))
}

fn turn(speaker: &str, line: &str) -> Turn {
    const MOST_REPEATS: usize = 20;
    let mut turn = Turn { speaker: Some(speaker.to_owned()), ..Turn::default() };
    let mut words: Vec<String> = Vec::new();
    // Square brackets hold codes: retracings, corrections, comments and overlaps.
    for (index, part) in line.split('[').enumerate() {
        let (code, said) = part.split_once(']').filter(|_| index > 0).unwrap_or(("", part));
        let times_said = code.strip_prefix("x ").and_then(|count| count.parse().ok()).unwrap_or(1);
        let last = words.last().cloned();
        words.extend((1..MOST_REPEATS.min(times_said)).filter_map(|_| last.clone()));
        for item in said.split([' ', '\t', '<', '>', BULLET, '•']) {
            match times(item) {
                Some((start, end)) => (turn.start, turn.end) = (turn.start.or(Some(start)), Some(end)),
                None => words.extend(word(item)),
            }
        }
    }
    Turn { text: crate::text::canonical(&words.join(" ")), ..turn }
}

/// `1200_3400`, or the older `%snd:"file"_1200_3400`.
fn times(item: &str) -> Option<(f64, f64)> {
    let mut fields = item.trim_end_matches('-').rsplit('_').map(|field| field.parse::<u32>().ok());
    let (end, start) = (fields.next()??, fields.next()??);
    Some((f64::from(start) / 1000.0, f64::from(end) / 1000.0))
}

/// `None` for what was not said: omitted words, events, pauses, terminators and others' interjections.
fn word(item: &str) -> Option<String> {
    let is_code = item.starts_with(['0', '+', '%', '#'])
        || ["&=", "&*", "&{", "&}"].iter().any(|code| item.starts_with(code));
    if is_code || !item.contains(char::is_alphabetic) {
        return None;
    }
    let stem = item.split(['@', '$']).next()?;
    let stem: String =
        stem.split(STUTTER).step_by(2).collect::<String>().replace(['+', '_'], " ").replace('^', "");
    Some(match stem.strip_prefix('&') {
        Some(marked) if marked.starts_with(['-', '~']) => marked[1..].to_owned(),
        Some(filler @ ("um" | "uh" | "er" | "ah" | "eh" | "hm" | "mm")) => filler.to_owned(),
        Some(fragment) => format!("{}-", fragment.trim_start()),
        None if stem == "www" => "xxx".to_owned(),
        None if item.ends_with("@k") => stem.to_uppercase(),
        None => stem,
    })
}
