//! Labels such as "Ann:" at the start of a line, told from sentences that have a colon.

use std::collections::HashMap;

use super::notes::{is_among, is_role_or_code, note, words};
use super::turn::Turn;

const MOST_WORDS: usize = 4;
const MOST_BYTES: usize = 48;
/// Words that head a line of prose or a transcript's title page.
const HEADINGS: &str = "note notes warning caution danger attention notice important remember tip hint example \
    step rule chapter section part page item number lesson exercise task figure table verse scene act title topic \
    date time location place duration length file transcript transcriber transcribed recording source summary \
    introduction conclusion result results problem solution reason goal fact moral ingredients directions \
    instructions address phone email re ps to from dear first second third next then finally lastly one two three \
    yes no okay ok so well now look listen again today tomorrow yesterday please and but the my our your it this \
    that here there we he she they monday tuesday wednesday thursday friday saturday sunday morning afternoon \
    evening breakfast lunch dinner pros cons update news weather name age price total";
const NAME_PARTICLES: &str = "van von de der da di del bin al";

/// Whether a label could be someone's name.
pub(super) fn is_name(label: &str) -> bool {
    let parts: Vec<&str> = label.split_whitespace().collect();
    let fits = |part: &&str| !part.starts_with(char::is_lowercase) || is_among(part, NAME_PARTICLES);
    label.len() <= MOST_BYTES
        && (1..=MOST_WORDS).contains(&parts.len())
        && label.starts_with(char::is_alphabetic)
        && label.chars().all(|sign| !sign.is_ascii_punctuation() || "._-'#()/,".contains(sign))
        && (parts.len() == 1 || parts.iter().all(fits) || is_role_or_code(label) && parts.len() == 2)
        && words(label).next().is_none_or(|first| !is_among(first, HEADINGS))
}

/// The label that a line starts with, and the rest: "Ann: hi", "[Ann] hi", "**Ann:** hi" or "Ann<tab>hi".
pub(super) fn split_label(line: &str) -> Option<(&str, &str)> {
    let line = line.trim_start_matches(['*', '>', '-', ' ', '\t']);
    if is_lone_label(line) {
        return Some((line, ""));
    }
    let (label, rest) = match line.strip_prefix('[') {
        Some(inner) => inner.split_once(']').filter(|(label, rest)| {
            rest.starts_with(':')
                || note(label).is_none()
                    && (is_role_or_code(label)
                        || label.starts_with(char::is_uppercase) && rest.trim().is_empty())
        })?,
        None => {
            let (label, rest) = line.split_at(line.find([':', '：', '\t'])?);
            // "Ye:s" is a long vowel, and "Gate 9:30" a time.
            let goes_on = rest.strip_prefix(':').is_some_and(|rest| {
                rest.starts_with([':', '/'])
                    || rest.starts_with(char::is_numeric)
                    || rest.starts_with(char::is_lowercase) && !is_evident(label)
            });
            Some((label, rest)).filter(|_| !goes_on)?
        }
    };
    let label = label.trim_end_matches(['*', ' ']);
    is_name(label)
        .then(|| (label, rest.trim_start_matches([':', '：', '\t']).trim_start_matches("**").trim_start()))
}

/// "Speaker 2" needs no colon when it has a line to itself.
fn is_lone_label(line: &str) -> bool {
    let is_numbered = |(role, number): (&str, &str)| is_role_or_code(role) && number.parse::<u8>().is_ok();
    line.split_once(' ').is_some_and(is_numbered)
        || is_among(line, "interviewer interviewee participant respondent")
}

/// Whether this label is a speaker's even if it comes only once.
fn is_evident(label: &str) -> bool {
    is_role_or_code(label) || label.starts_with(char::is_uppercase) && !label.contains(char::is_lowercase)
}

/// Moves labels from the text of `lines` to their speakers, if the labels make a conversation. A line without one is
/// the last speaker's. A lone speaker is left unnamed. Returns whether any label was found.
pub(super) fn attribute(lines: &mut [Turn]) -> bool {
    let labels = conversation_labels(lines);
    for line in lines.iter_mut().filter(|line| line.speaker.is_none()) {
        let found = split_label(&line.text)
            .and_then(|(label, rest)| Some((labels.get(&label.to_lowercase())?, rest)));
        let Some((label, rest)) = found else { continue };
        // A label that may have been said stays, marked as doubtful, for the audio to decide.
        let may_be_said = label.name.len() > 1
            && !label.name.contains(char::is_numeric)
            && (label.count == 1 || labels.len() == 1 || is_among(&label.name, "question answer"));
        line.text = if may_be_said { format!("*{}: {rest}", label.name) } else { rest.to_owned() };
        line.speaker = Some(label.name.clone());
    }
    let mut current = lines.iter().find_map(|line| line.speaker.clone());
    let are_several = lines.iter().any(|line| line.speaker.is_some() && line.speaker != current);
    for line in lines {
        current = line.speaker.take().or(current);
        line.speaker = current.clone().filter(|_| are_several);
    }
    current.is_some()
}

struct Label {
    /// As it was first written.
    name: String,
    count: usize,
}

/// The labels that are speakers', by their lower case.
fn conversation_labels(lines: &[Turn]) -> HashMap<String, Label> {
    let mut labels: HashMap<String, Label> = HashMap::new();
    let unnamed = || lines.iter().filter(|line| line.speaker.is_none() && !line.text.trim().is_empty());
    for (name, _) in unnamed().filter_map(|line| split_label(&line.text)) {
        labels
            .entry(name.to_lowercase())
            .or_insert_with(|| Label { name: crate::text::canonical(name), count: 0 })
            .count += 1;
    }
    let is_capital = |label: &Label| !label.name.starts_with(char::is_lowercase);
    labels.retain(|_, label| is_capital(label) || label.count > 1 || is_evident(&label.name));
    let is_sure = |label: &&Label| label.count > 1 || is_evident(&label.name);
    let starts_with_label = unnamed().next().is_some_and(|line| split_label(&line.text).is_some());
    // One reader's list of terms has a new label on every line; a conversation has few people.
    const MOST_UNREPEATED: usize = 4;
    let is_conversation = match labels.values().filter(is_sure).count() {
        0 => starts_with_label && (2..=MOST_UNREPEATED).contains(&labels.len()),
        1 => starts_with_label && labels.values().map(|label| label.count).sum::<usize>() > 1,
        _ => true,
    };
    if is_conversation { labels } else { HashMap::new() }
}
