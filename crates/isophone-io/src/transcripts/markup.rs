//! What transcribers write among the words: comments, pauses, redactions, labels and phones in braces.
//!
//! The conventions are those of FAVE, CORAAL, conversation analysis, subtitles and transcription services. They
//! clash with each other and with ordinary prose, so most marks can be taken in several ways.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::notes::{Note, Topic, is_among, is_role_or_code, note, words};

/// One way to take a piece of a transcript.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Take {
    /// Its words were said.
    Words,
    /// It stands for a sound whose phones are unknown.
    Sound,
    /// Nothing was said.
    Nothing,
}
use Take::{Nothing, Sound, Words};

/// A piece of a transcript.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Span<'a> {
    Plain(&'a str),
    /// `inside` is `written` without its brackets. The likeliest of `takes` comes first.
    Marked {
        written: &'a str,
        inside: &'a str,
        takes: &'static [Take],
    },
    /// Phones in braces, for the word before them.
    Phones(&'a str),
}

/// A longer stretch in brackets is read as plain text, which the search can still skip.
const MOST_BRACKETED_WORDS: usize = 30;
const HTML_TAGS: &str = "i b u em strong font span p br div";

static MARKS: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?xm)
        \(\((?<double>[^()]*)\)\) | \((?<round>[^()]*)\) | \[(?<square>[^\[\]]*)\] | <(?<angle>[^<>]*)>
        | \{(?<brace>[^{}]*)\}
        | /(?<slashed>[^/\s]+)/ | \*(?<starred>[a-zA-Z\x20]+)\* | (?<event>&=\S+)
        | (?<stamp> \#?[0-9]{2}:[0-9]{2}:[0-9]{2} (?:[:;.,-][0-9]+)? \#? )
        | ^[\t\x20]*(?: (?<item>[0-9]{1,3}[.)][\t\x20] | [0-9.]{1,8}\t | 0[0-9]{1,3}\x20) | (?<count>[0-9]{1,4}\x20) )
        | (?<label> ^[a-z][a-z0-9_]* | \p{Lu}[\p{L}0-9_'-]* (?:\x20(?:\p{Lu}[\p{L}'-]*|[0-9]+)){0,2} ) : (?:\s|$)";
    Regex::new(pattern).expect("the pattern is valid")
});

/// Cuts a transcript into plain text and marks.
pub fn spans(text: &str) -> Vec<Span<'_>> {
    let may_have_marks = text.contains(['(', '[', '<', '{', '/', '*', '&', ':'])
        || text.lines().any(|line| line.trim_start().starts_with(|first: char| first.is_ascii_digit()));
    if !may_have_marks {
        return vec![Span::Plain(text)];
    }
    let (mut spans, mut done, mut from) = (Vec::new(), 0, 0);
    while let Some(found) = MARKS.captures_at(text, from) {
        let whole = found.get_match();
        match classify(&found, &text[..whole.start()], &text[whole.end()..]) {
            Some(span) => {
                spans.extend([Span::Plain(&text[done..whole.start()]), span]);
                (done, from) = (whole.end(), whole.end());
            }
            // There may be marks inside it.
            None => from = whole.start() + whole.as_str().chars().next().map_or(1, char::len_utf8),
        }
    }
    spans.push(Span::Plain(&text[done..]));
    spans
}

/// Whether a text holds only pauses and comments, such as "(pause 1.50)".
pub fn is_unspoken(text: &str) -> bool {
    spans(text).iter().all(|span| match span {
        Span::Plain(text) => text.chars().all(|sign| sign.is_whitespace() || ".,;:-–—…♪♫".contains(sign)),
        Span::Marked { inside, takes, .. } => {
            let is_timed_pause = takes[0] == Nothing && words(inside).next().is_none();
            is_timed_pause || takes.contains(&Nothing) && !takes.contains(&Words)
        }
        Span::Phones(_) => false,
    })
}

/// `None` if what was found is ordinary text after all.
fn classify<'a>(found: &Captures<'a>, before: &str, after: &str) -> Option<Span<'a>> {
    let written = found.get_match().as_str().trim();
    let (kind, inside) = MARKS.capture_names().flatten().find_map(|kind| Some((kind, found.name(kind)?)))?;
    let inside = inside.as_str().trim();
    let touches_word = before.ends_with(char::is_alphabetic) || after.starts_with(char::is_alphabetic);
    let certain = note(inside).filter(|note| note.is_certain);
    let takes: &[Take] = match kind {
        "brace" => return Some(braced(written, inside, before)),
        "event" => &[Nothing, Sound],
        "stamp" if inside.starts_with("00:") || inside.len() > "hh:mm:ss".len() => &[Nothing],
        "stamp" => return None,
        "item" | "count" if after.lines().next().is_none_or(|rest| words(rest).next().is_none()) => {
            return None;
        }
        "item" => &[Nothing, Words],
        "count" if before.is_empty() && !after.contains('\n') => return None,
        "count" if starts_with_quantity(after) => return None,
        "count" => &[Words, Nothing],
        "label" if before.ends_with(char::is_alphanumeric) => return None,
        "label" if is_role_or_code(inside) || before.ends_with('*') => &[Nothing, Words],
        "label" => &[Words, Nothing],
        "slashed" if touches_word => return None,
        "slashed" if inside.chars().all(|sign| sign == '?') => &[Sound],
        "slashed" | "starred" => noted(certain?, kind == "starred"),
        "angle" if is_html(inside) => &[Nothing],
        // "becau(se)", "wo(h)rd" and "awk[ward figure]" are words with marks in them.
        _ if touches_word && (note(inside).is_none() || inside == "h") && words(inside).next().is_some() => {
            return None;
        }
        _ if words(inside).count() > MOST_BRACKETED_WORDS => return None,
        _ => bracketed(kind, inside),
    };
    Some(Span::Marked { written, inside, takes })
}

/// Whether the number before `text` needs it to be read rightly, as in "5 km" and "3 May".
fn starts_with_quantity(text: &str) -> bool {
    const QUANTITIES: &str = "km kg cm mm mg ml mph am pm january february march april may june july august \
                              september october november december";
    words(text).next().is_some_and(|word| is_among(word, QUANTITIES))
}

fn is_html(tag: &str) -> bool {
    let name = tag.split([' ', '.']).next().unwrap_or_default().trim_end_matches('/');
    tag.starts_with('/') || is_among(name, HTML_TAGS) && (!tag.contains(' ') || tag.contains(['=', '/']))
}

fn bracketed(kind: &str, inside: &str) -> &'static [Take] {
    let is_round = matches!(kind, "round" | "double");
    if let Some(note) = note(inside) {
        return noted(note, is_round);
    }
    let Some(last) = words(inside).last() else { return wordless(kind, inside) };
    // As in "[dog scratching]" and "[chair creaks]".
    let reads_as_comment = last.ends_with("ing") || last.ends_with('s') && words(inside).count() == 2;
    match kind {
        "round" => &[Words, Nothing],
        "double" => &[Words, Nothing, Sound],
        _ if reads_as_comment || inside.contains('_') => &[Sound, Words, Nothing],
        _ => &[Words, Nothing, Sound],
    }
}

/// A noise in round brackets is an aside; in other brackets it is a label that has a time.
fn noted(note: Note, is_aside: bool) -> &'static [Take] {
    match (note.topic, note.is_certain, is_aside) {
        (Topic::Pause, true, _) => &[Nothing],
        (Topic::Pause, false, _) => &[Nothing, Words],
        (Topic::Unclear, true, _) => &[Sound],
        (Topic::Unclear, false, _) => &[Sound, Words, Nothing],
        (Topic::Noise, true, true) => &[Nothing, Sound],
        (Topic::Noise, true, false) => &[Sound, Nothing],
        (Topic::Noise, false, true) => &[Nothing, Words, Sound],
        (Topic::Noise, false, false) => &[Sound, Nothing, Words],
    }
}

/// "(.)", "(0.5)", "[00:01:02]", "(1984)", "(( ))" and "[?]".
fn wordless(kind: &str, inside: &str) -> &'static [Take] {
    let has_digits = inside.contains(|sign: char| sign.is_ascii_digit());
    match () {
        _ if kind == "double" && !has_digits => &[Sound],
        _ if inside.is_empty() || inside.contains(['?', '*', '_']) => &[Sound, Nothing],
        _ if !has_digits || inside.starts_with('0') && inside.contains(':') => &[Nothing],
        _ if kind != "round" || inside.contains(['.', ':']) => &[Nothing, Words],
        _ => &[Words, Nothing],
    }
}

/// Braces hold phones, or a note such as FAVE's "{LG}".
fn braced<'a>(written: &'a str, inside: &'a str, before: &str) -> Span<'a> {
    const LONGEST_ASCII_PHONE: usize = 3;
    let is_attached = before
        .trim_end_matches(['"', '”', '’', '\'', '.'])
        .ends_with(|last: char| !last.is_whitespace() && !last.is_ascii_punctuation());
    let is_long_word =
        |part: &str| part.len() > LONGEST_ASCII_PHONE && part.bytes().all(|byte| byte.is_ascii_alphabetic());
    let is_prose = inside.split_whitespace().any(is_long_word);
    let is_phones = if is_attached {
        !is_prose || note(inside).is_none()
    } else {
        !is_prose && (inside.contains(' ') || !inside.is_ascii())
    };
    if is_phones {
        return Span::Phones(inside);
    }
    let takes = match note(inside) {
        _ if inside.starts_with('\\') => &[Nothing],
        Some(note) if note.is_certain => noted(note, false),
        _ => &[Sound, Nothing],
    };
    Span::Marked { written, inside, takes }
}
