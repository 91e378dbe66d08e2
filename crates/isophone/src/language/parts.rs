//! Finding a dictionary's words in what stands between two spaces.

use isophone_io::pronouncing::{lookup_form, written_form};

use crate::language::numbers::roman;
use crate::language::token::{Vocabulary, bare, is_letter};

/// Marks of length, latching, overlap, pitch and stress, which transcribers put inside words.
const INNER_MARKS: &str = ":=[]()⌈⌉⌊⌋↑↓↗↘°^_*|<>∙ˈˌ";
/// No dictionary's word is longer, in characters.
const LONGEST_WORD: usize = 24;

/// The entry for a whole chunk: as written, or without the punctuation around it. An entry with the same capitals
/// comes first.
pub(crate) fn listed(chunk: &str, vocabulary: &dyn Vocabulary) -> Option<String> {
    let find = |chunk: &str| forms(chunk).into_iter().find(|form| vocabulary.knows(form)).map(str::to_owned);
    if bare(chunk).is_empty() {
        return None;
    }
    let may_differ_by_case = vocabulary.has_own_entries() && chunk.contains(char::is_uppercase);
    let cased = may_differ_by_case.then(|| find(&written_form(chunk))).flatten();
    cased.or_else(|| find(&lookup_form(chunk)))
}

fn forms(chunk: &str) -> [&str; 3] {
    let with = |mark| chunk.trim_matches(|letter| !is_letter(letter) && letter != mark);
    // A full stop usually ends a sentence: "in." is not an inch.
    match (chunk.ends_with('.'), bare(chunk).contains('.')) {
        (_, true) => [chunk, with('.'), bare(chunk)],
        (true, false) => [with('\''), bare(chunk), chunk],
        (false, false) => [chunk, with('\''), bare(chunk)],
    }
}

/// The entries that a word with marks in it may stand for: "thi:n", "awk[ward", "(be)cause", "sooo", "e-mail".
pub(crate) fn unmarked(chunk: &str, vocabulary: &dyn Vocabulary) -> Vec<String> {
    let chunk = chunk.replace("(h)", "");
    let plain = |text: &str| lookup_form(bare(&text.replace(|sign| INNER_MARKS.contains(sign), "")));
    let whole = plain(&chunk);
    let mut forms = vec![whole.clone()];
    if let Some((start, (_, end))) = chunk.split_once('(').and_then(|(a, b)| Some((a, b.split_once(')')?))) {
        let said = plain(&format!("{start}{end}"));
        forms.extend([format!("{said}'"), format!("'{said}"), said]);
    }
    let letters: Vec<char> = whole.chars().collect();
    let is_drawn_out = letters.windows(3).any(|run| run[0] == run[1] && run[1] == run[2]);
    if is_drawn_out
        && letters.iter().any(|&letter| letter != letters[0])
        && roman(&whole.to_uppercase()).is_none()
    {
        let shortened = |to: usize| {
            let runs = letters.chunk_by(|a, b| a == b);
            runs.flat_map(|run| if run.len() > 2 { &run[..to] } else { run }).collect::<String>()
        };
        forms.extend([shortened(1), shortened(2)]);
    }
    let is_hard_to_split = |part: &str| part.len() == 1 || !vocabulary.knows(part);
    if whole.split('-').any(is_hard_to_split) && !whole.split('-').all(|part| part.len() == 1) {
        forms.push(whole.replace('-', ""));
    }
    forms.retain(|form| vocabulary.knows(form));
    forms
}

/// The words in a run of letters and apostrophes. It stays whole unless the dictionary has it in parts.
pub(crate) fn split(piece: &str, vocabulary: &dyn Vocabulary) -> Vec<String> {
    if let Some(word) = listed(piece, vocabulary) {
        return vec![word];
    }
    let piece = lookup_form(piece).trim_matches('\'').to_owned();
    if !vocabulary.has_own_entries() {
        return vec![piece];
    }
    if piece.contains(is_unspaced) {
        return segmented(&piece, vocabulary);
    }
    clitics(&piece, vocabulary).unwrap_or_else(|| vec![piece])
}

/// "l'homme" as "l'" and "homme", or "John's" as "John" and "'s".
fn clitics(word: &str, vocabulary: &dyn Vocabulary) -> Option<Vec<String>> {
    const MOST_CLITICS: usize = 3;
    let mut words = Vec::new();
    let mut rest = word;
    for _ in 0..MOST_CLITICS {
        let Some(place) = rest.find('\'') else { break };
        let (start, end) = match rest.split_at(place + 1) {
            (start, end) if vocabulary.knows(start) && !vocabulary.is_english() => (start, end),
            _ if vocabulary.knows(&rest[..place]) && vocabulary.knows(&rest[place..]) => rest.split_at(place),
            _ => break,
        };
        words.push(start.to_owned());
        rest = end;
        if vocabulary.knows(rest) {
            break;
        }
    }
    (!words.is_empty()).then(|| [words, vec![rest.to_owned()]].concat())
}

/// Whether a letter is of a script that puts no spaces between words.
fn is_unspaced(letter: char) -> bool {
    matches!(letter,
        '\u{e00}'..='\u{109f}' // Thai, Lao, Tibetan, Myanmar
        | '\u{1780}'..='\u{17ff}' // Khmer
        | '\u{3005}'..='\u{30ff}' // kana
        | '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{323af}' // Han
        | '\u{ac00}'..='\u{d7af}' // Hangul, whose particles are joined to their words
    )
}

/// The split that leaves the fewest letters unknown and, among those, has the fewest words.
fn segmented(text: &str, vocabulary: &dyn Vocabulary) -> Vec<String> {
    let edges: Vec<usize> = text.char_indices().map(|(place, _)| place).chain([text.len()]).collect();
    // For the text from each letter on: the unknown letters, the words, and where the first word ends if it is known.
    let mut best = vec![(0, 0, None); edges.len()];
    for start in (0..edges.len() - 1).rev() {
        let ends = (start + 1..edges.len()).take(LONGEST_WORD).rev();
        let known = ends.filter(|&end| vocabulary.knows(&text[edges[start]..edges[end]]));
        let unknown = (best[start + 1].0 + 1, best[start + 1].1, None);
        let all = known.map(|end| (best[end].0, best[end].1 + 1, Some(end))).chain([unknown]);
        best[start] = all.min_by_key(|option| (option.0, option.1)).unwrap_or(unknown);
    }
    let (mut words, mut start) = (Vec::new(), 0);
    while start < edges.len() - 1 {
        let next_known = || (start + 1..edges.len()).find(|&end| best[end].2.is_some());
        let end = best[start].2.or_else(next_known).unwrap_or(edges.len() - 1);
        words.push(text[edges[start]..edges[end]].to_owned());
        start = end;
    }
    words
}

/// The two words that a compound is made of, as even in length as they can be.
pub(crate) fn compound<'a>(word: &'a str, is_part: &dyn Fn(&str) -> bool) -> Option<[&'a str; 2]> {
    const SHORTEST_PART: usize = 3;
    let cuts = word.char_indices().take(LONGEST_WORD).map(|(place, _)| word.split_at(place));
    let shorter = |(start, end): &(&str, &str)| start.chars().count().min(end.chars().count());
    cuts.filter(|cut| shorter(cut) >= SHORTEST_PART && is_part(cut.0) && is_part(cut.1))
        .max_by_key(shorter)
        .map(Into::into)
}
