//! English text with digits in it: numbers, dates, times, money and measures, each with its several readings.

use std::ops::Range;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::language::numbers::{self, cardinal, ordinal, pair};
use crate::language::token::is_among;
use crate::language::units::{self, Currency, MONTHS};

/// Ways to say one part of a numeral, the usual one first. A word in capitals is said letter by letter.
pub(crate) type Ways = Vec<String>;

/// A numeral with its signs and its unit. Its parts are said in turn, each in any of its ways.
pub(crate) struct Numeral {
    pub place: Range<usize>,
    pub parts: Vec<Ways>,
}

static NUMERAL: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x)
        (?<date> [0-9]{4}-[0-9]{2}-[0-9]{2} | [0-9]{1,2}/[0-9]{1,2}/(?:[0-9]{4}|[0-9]{2})
               | [0-9]{1,2}[.-][0-9]{1,2}[.-][0-9]{4} ) (?-u:\b)
        | (?<clock> [0-9]{1,2}:[0-5][0-9] (?: :[0-5][0-9] (?:[.,][0-9]+)? )? )
        | (?<fraction> [0-9]{1,2}/[0-9]{1,3} (?-u:\b) | [½⅓⅔¼¾⅛] )
        | (?: (?<currency>[$£€¥₹]) \x20? )?
          (?<whole> [0-9]{1,3}(?:,[0-9]{3})+(?-u:\b) | [0-9]+ ) (?: \.(?<decimals>[0-9]+) )?
          (?: (?<ending>(?i-u:st|nd|rd|th)|['’]?[sS]) (?-u:\b) )?";
    Regex::new(pattern).expect("the pattern is valid")
});

fn ways(all: &[&str]) -> Ways {
    all.iter().map(|&way| way.to_owned()).collect()
}

/// The first numeral that starts at or after `from`.
pub(crate) fn next_numeral(text: &str, from: usize) -> Option<Numeral> {
    if !text[from..].contains(char::is_numeric) {
        return None;
    }
    let found = NUMERAL.captures_at(text, from)?;
    let Range { start, end } = found.get_match().range();
    let (before, after) = (&text[..start], &text[end..]);
    let part = |name| found.name(name).map(|part| part.as_str());
    let (mut parts, taken) = match (part("date"), part("clock"), part("fraction")) {
        (Some(written), ..) => (date(written), 0),
        (_, Some(written), _) => with_unit(vec![clock(written)], false, after),
        (.., Some(written)) => with_unit(vec![fraction(written, before)], false, after),
        _ => number(&found, before, after),
    };
    let (lead, length) = lead(before, from);
    parts.splice(..0, lead);
    Some(Numeral { place: start - length..end + taken, parts })
}

/// The sign before a numeral or between two, and its length. Text before `from` has been read already.
fn lead(before: &str, from: usize) -> (Option<Ways>, usize) {
    let unread = &before[from..];
    let follows_numeral = from > 0 && before[..from].ends_with(|last: char| !last.is_whitespace());
    let joint: Option<&[&str]> = match unread.trim() {
        _ if !follows_numeral => None,
        "-" | "–" | "−" if !unread.starts_with(' ') || unread.ends_with(' ') => {
            Some(&["to", "", "minus", "through", "dash"])
        }
        "x" | "×" | "*" => Some(&["by", "times", ""]),
        "/" | "÷" => Some(&["", "over", "slash", "divided by", "out of"]),
        ":" if unread.len() == 1 => Some(&["", "to"]),
        "." if unread.len() == 1 => Some(&["point", "dot", ""]),
        "," if unread.len() == 1 => Some(&["", "point"]),
        _ => None,
    };
    if let Some(joint) = joint {
        return (Some(ways(joint)), unread.len());
    }
    let mut signs = unread.chars().rev();
    let (sign, earlier) = (signs.next(), signs.next());
    let stands_alone = earlier.is_none_or(|earlier| earlier.is_whitespace() || earlier == '(');
    let said: &[&str] = match sign {
        Some('-' | '−' | '–') if stands_alone => &["minus", "negative", ""],
        Some('.') if stands_alone => &["point", ""],
        Some('+') => &["plus", ""],
        Some('±') => &["plus or minus", "plus minus"],
        Some('#' | '№') => &["number", "", "hash"],
        Some('~' | '≈') => &["about", "approximately", "around", ""],
        Some('§') => &["section", ""],
        _ => return (None, 0),
    };
    (Some(ways(said)), sign.map_or(0, char::len_utf8))
}

/// The parts of a number, and how much of `after` belongs to it.
fn number(found: &Captures, before: &str, after: &str) -> (Vec<Ways>, usize) {
    let part = |name| found.name(name).map(|part| part.as_str());
    let (whole, decimals) = (part("whole").unwrap_or_default(), part("decimals"));
    if let Some(currency) = part("currency").and_then(units::currency) {
        return money(whole, decimals, currency, after);
    }
    let value = numbers::value(whole);
    let parts = match (decimals, part("ending").map(str::to_lowercase).as_deref(), value) {
        (Some(decimals), ending, _) => {
            let seconds = ending.map(|_| ways(&["seconds", ""]));
            decimal(whole, decimals).into_iter().chain(seconds).collect()
        }
        (_, Some("st" | "nd" | "rd" | "th"), Some(value)) => {
            let plain = || numbers::styles(ordinal(value));
            return (vec![day(value, true, before, after).unwrap_or_else(plain)], 0);
        }
        (_, Some(_), _) => {
            let plurals = numbers::whole(whole).into_iter().take(4).map(|way| numbers::plural(&way));
            let seconds = numbers::amounts(whole).into_iter().take(1).map(|way| format!("{way} seconds"));
            return (vec![plurals.chain(seconds).collect()], 0);
        }
        _ => vec![
            value
                .and_then(|day_of| day(day_of, false, before, after))
                .unwrap_or_else(|| numbers::whole(whole)),
        ],
    };
    with_unit(parts, whole == "1" && decimals.is_none(), after)
}

fn decimal(whole: &str, decimals: &str) -> Vec<Ways> {
    let first = if whole == "0" { ways(&["zero", "", "nought", "oh"]) } else { numbers::amounts(whole) };
    vec![first, numbers::decimals(decimals)]
}

fn with_unit(mut parts: Vec<Ways>, is_one: bool, after: &str) -> (Vec<Ways>, usize) {
    let Some((unit, length)) = units::unit(after, is_one) else { return (parts, 0) };
    parts.push(unit);
    (parts, length)
}

fn money(whole: &str, decimals: Option<&str>, currency: Currency, after: &str) -> (Vec<Ways>, usize) {
    let Currency { one, many, hundredths } = currency;
    let mut amount = numbers::amounts(whole);
    if let Some((scale, length)) = units::scale(after) {
        let mut parts = decimals.map_or(vec![amount], |decimals| decimal(whole, decimals));
        parts.extend([scale, ways(&[many, one, ""])]);
        return (parts, length);
    }
    let unit = if whole == "1" { one } else { many };
    amount.extend((whole == "1").then(|| "a".to_owned()));
    amount.extend(
        numbers::whole(whole).into_iter().filter(|way| whole.len() > 2 && way.split(' ').count() <= 3),
    );
    let cents = decimals.filter(|decimals| decimals.len() == 2).and_then(numbers::value);
    let parts = match (decimals, cents) {
        (None, _) | (_, Some(0)) => vec![amount, ways(&[unit, one, ""])],
        (_, Some(cents)) => {
            let named = hundredths.iter().map(|name| format!("{} {name}", cardinal(cents)));
            if whole == "0" {
                return (vec![named.collect()], 0);
            }
            let in_full = named.flat_map(|named| [format!("{unit} and {named}"), format!("{unit} {named}")]);
            let short = [format!("{unit} {}", cardinal(cents)), pair(cents)];
            let pointed = format!("point {} {many}", numbers::digits(decimals.unwrap_or_default(), "zero"));
            vec![amount, short.into_iter().chain(in_full).chain([pointed]).collect()]
        }
        (Some(decimals), None) => [decimal(whole, decimals), vec![ways(&[many, ""])]].concat(),
    };
    (parts, 0)
}

fn is_month(word: &str) -> bool {
    let word = word.trim_end_matches(['.', ',', ';', '!', '?']);
    let is_short_for = |month: &&str| word.len() == 3 && month[..3].eq_ignore_ascii_case(word);
    MONTHS.iter().any(|month| month.eq_ignore_ascii_case(word) || is_short_for(month))
        || is_among(word, "sept")
}

/// A day beside the name of its month.
fn day(number: i64, is_ordinal: bool, before: &str, after: &str) -> Option<Ways> {
    let nth = (1..=31).contains(&number).then(|| ordinal(number))?;
    let previous = before.split_whitespace().next_back().unwrap_or_default();
    let next = after.split_whitespace().next().unwrap_or_default();
    let mut all = match () {
        _ if is_month(next) => vec![format!("{nth} of"), format!("the {nth} of"), nth],
        _ if is_month(previous) || next == "of" && is_ordinal => vec![nth.clone(), format!("the {nth}")],
        _ => return None,
    };
    // "May" and "March" are also verbs, and those have no capital.
    let is_verb = [previous, next].iter().any(|word| ["may", "march"].contains(word));
    all.insert(if is_verb && !is_ordinal { 0 } else { all.len() }, cardinal(number));
    Some(all)
}

fn named_dates(month: i64, day: i64) -> Ways {
    let month = usize::try_from(month - 1).ok().and_then(|index| MONTHS.get(index));
    let Some(month) = month.filter(|_| (1..=31).contains(&day)) else { return Vec::new() };
    let nth = ordinal(day);
    vec![
        format!("{month} {nth}"),
        format!("the {nth} of {month}"),
        format!("{nth} of {month}"),
        format!("{month} the {nth}"),
    ]
}

fn fields(written: &str) -> Vec<&str> {
    written.split(|sign: char| !sign.is_ascii_digit()).collect()
}

fn value(field: &str) -> i64 {
    numbers::value(field).unwrap_or_default()
}

/// The month may come before the day or after it.
fn date(written: &str) -> Vec<Ways> {
    let mut fields = fields(written);
    let is_year_first = fields[0].len() == 4;
    fields.rotate_left(usize::from(is_year_first));
    let (first, second, year) = (value(fields[0]), value(fields[1]), fields[2]);
    let mut days = named_dates(first, second);
    days.extend(named_dates(second, first).into_iter().filter(|_| !is_year_first));
    let mut years = numbers::whole(year);
    if year.len() == 2 {
        years = ["20", "19"]
            .iter()
            .flat_map(|century| numbers::whole(&format!("{century}{year}")).into_iter().take(2))
            .collect();
        years.insert(0, pair(value(year)));
    }
    let in_figures =
        [format!("{} {}", cardinal(first), cardinal(second)), format!("{} {}", pair(first), pair(second))];
    if is_year_first {
        let whole = |days: &[String], order: fn(&str, &str) -> String| -> Ways {
            days.iter().flat_map(|day| years.iter().take(2).map(move |year| order(day, year))).collect()
        };
        let named = whole(&days, |day, year| format!("{day} {year}"));
        return vec![[named, whole(&in_figures, |day, year| format!("{year} {day}"))].concat()];
    }
    days.extend(in_figures);
    vec![days, years]
}

/// A time of day, a duration, or a time stamp that nobody said.
fn clock(written: &str) -> Ways {
    let fields = fields(written);
    let (hour, minute) = (value(fields[0]), value(fields[1]));
    if let Some(second) = fields.get(2).map(|field| value(field)) {
        let [hours, minutes, seconds] = [hour, minute, second].map(cardinal);
        let short = format!("{hours} {} {}", pair(minute), pair(second));
        return vec![String::new(), short, format!("{hours} hours {minutes} minutes and {seconds} seconds")];
    }
    let on_dial = |hour: i64| cardinal((hour + 11) % 12 + 1);
    let (this, next, stated) = (on_dial(hour), on_dial(hour + 1), cardinal(hour));
    let mut all = match minute {
        0 => vec![format!("{this} o'clock"), this.clone(), format!("{stated} hundred"), stated.clone()],
        _ => vec![format!("{stated} {}", pair(minute)), format!("{this} {}", pair(minute))],
    };
    all.extend(match minute {
        0 => vec![format!("{stated} o'clock")],
        15 => vec![format!("quarter past {this}"), format!("a quarter past {this}")],
        30 => vec![format!("half past {this}")],
        45 => vec![format!("quarter to {next}"), format!("a quarter to {next}")],
        ..30 => vec![format!("{} past {this}", cardinal(minute))],
        _ => vec![format!("{} to {next}", cardinal(60 - minute))],
    });
    if minute > 0 {
        all.push(format!("{stated} minutes {}", cardinal(minute)));
        all.push(format!("{} {}", if hour < 10 { pair(hour) } else { stated }, pair(minute)));
    }
    all.insert(if hour == 0 { 0 } else { all.len() }, String::new());
    all
}

/// A fraction, a date with no year, or a pair such as "24/7".
fn fraction(written: &str, before: &str) -> Ways {
    const GLYPHS: [(&str, i64, i64); 6] =
        [("½", 1, 2), ("⅓", 1, 3), ("⅔", 2, 3), ("¼", 1, 4), ("¾", 3, 4), ("⅛", 1, 8)];
    const SMALLEST_USUAL_PART: i64 = 10;
    let (above, below) = match GLYPHS.iter().find(|glyph| glyph.0 == written) {
        Some(&(_, above, below)) => (above, below),
        None => (value(fields(written)[0]), value(fields(written)[1])),
    };
    let mut named = numbers::fraction(above, below);
    if before.trim_end_matches(' ').ends_with(|last: char| last.is_ascii_digit()) {
        let is_whole_phrase = |way: &&String| way.contains(' ');
        named.splice(
            ..0,
            named.iter().filter(is_whole_phrase).rev().map(|way| format!("and {way}")).collect::<Vec<_>>(),
        );
    }
    let joined =
        [" ", " over ", " out of ", " slash "].map(|joint| cardinal(above) + joint + &cardinal(below));
    let dates = [named_dates(above, below), named_dates(below, above)];
    let dates = dates[0].iter().take(1).chain(dates[1].iter().skip(1).take(1)).cloned();
    let (first, second) =
        if below <= SMALLEST_USUAL_PART { (named, joined.into()) } else { (joined.into(), named) };
    first.into_iter().chain(second).chain(dates).collect()
}
