//! What HTK puts after a label's times: `name [score] {name [score]}`, with the lowest level first.

use super::{Interval, Tier, TierKind, UNNAMED_TIER, is_silence};

/// The phones and, if there is a level above them, the words.
pub(super) fn levels(intervals: Vec<Interval>) -> Vec<Tier> {
    let names_of = |interval: &Interval| -> Vec<String> {
        let mut fields = interval.label.split_whitespace();
        let first = fields.next().unwrap_or_default();
        let is_score =
            |field: &str| field.ends_with(|c: char| c.is_ascii_digit()) && field.parse::<f64>().is_ok();
        std::iter::once(first).chain(fields.filter(|field| !is_score(field))).map(unescaped).collect()
    };
    let mut rows: Vec<(Interval, Vec<String>)> = intervals
        .into_iter()
        .map(|interval| {
            let names = names_of(&interval);
            (interval, names)
        })
        .collect();
    if rows.iter().all(|(_, names)| is_state(&names[0]))
        && rows.first().is_some_and(|(_, names)| names.len() > 1)
    {
        rows = without_states(rows);
    }
    if 2 * rows.iter().filter(|(_, names)| triphone_centre(&names[0]).is_some()).count() > rows.len() / 2 {
        rows.iter_mut().for_each(|(_, names)| names[0] = centre(&names[0]).to_owned());
    }
    let top = rows.iter().map(|(_, names)| names.len() - 1).max().unwrap_or(0);
    let words = (top > 0).then(|| Tier::new("words", level(&rows, top)).of_kind(TierKind::Words));
    let phones =
        rows.into_iter().map(|(interval, mut names)| Interval { label: names.swap_remove(0), ..interval });
    let phones =
        Tier { kind: (top > 0).then_some(TierKind::Phones), ..Tier::new(UNNAMED_TIER, phones.collect()) };
    std::iter::once(phones).chain(words).collect()
}

/// A higher label stands on the line where it starts, and lasts until the next one or a pause.
fn level(rows: &[(Interval, Vec<String>)], level: usize) -> Vec<Interval> {
    let (mut spans, mut is_open) = (Vec::<Interval>::new(), false);
    for (interval, names) in rows {
        match (names.get(level), spans.last_mut()) {
            (Some(name), _) => {
                spans.push(Interval::new(interval.start, interval.end, name));
                is_open = true;
            }
            (None, _) if is_silence(&names[0]) => is_open = false,
            (None, Some(last)) if is_open => last.end = interval.end,
            (None, _) => {}
        }
    }
    spans
}

/// HVite writes a model's states as `s2` or `aa[2]`.
fn is_state(name: &str) -> bool {
    let number = name.strip_suffix(']').and_then(|name| Some(name.rsplit_once('[')?.1));
    number.or_else(|| name.strip_prefix('s')).is_some_and(|number| number.parse::<u8>().is_ok())
}

fn without_states(states: Vec<(Interval, Vec<String>)>) -> Vec<(Interval, Vec<String>)> {
    let mut models: Vec<(Interval, Vec<String>)> = Vec::new();
    for (interval, names) in states {
        match models.last_mut().filter(|_| names.len() == 1) {
            Some((model, _)) => model.end = interval.end,
            None => models.push((interval, names[1..].to_vec())),
        }
    }
    models
}

/// `b` of `a-b+c`, which is also how HTS's long labels begin.
fn triphone_centre(name: &str) -> Option<&str> {
    let (left, rest) = name.split_once('-')?;
    rest.split_once('+').map(|(centre, _)| centre).filter(|centre| !left.is_empty() && !centre.is_empty())
}

/// At the edge of a word there is context on one side only.
fn centre(name: &str) -> &str {
    let name = name.split_once('-').map_or(name, |(_, rest)| rest);
    name.split_once('+').map_or(name, |(centre, _)| centre)
}

/// HTK quotes a name that starts with a quote, and writes bytes beyond ASCII as `\303`.
fn unescaped(name: &str) -> String {
    let name = name.strip_prefix('"').and_then(|name| name.strip_suffix('"')).unwrap_or(name);
    let name = name.strip_prefix('\\').filter(|rest| rest.starts_with(['\'', '"'])).unwrap_or(name);
    let mut pieces = name.split('\\');
    let mut bytes = pieces.next().unwrap_or_default().as_bytes().to_vec();
    for piece in pieces {
        match piece.get(..3).and_then(|digits| u8::from_str_radix(digits, 8).ok()) {
            Some(byte) => bytes.extend([byte].iter().chain(&piece.as_bytes()[3..])),
            None => bytes.extend(b"\\".iter().chain(piece.as_bytes())),
        }
    }
    String::from_utf8(bytes).unwrap_or_else(|_| name.to_owned())
}
