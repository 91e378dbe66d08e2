//! English numerals and signs as words.

use std::borrow::Cow;
use std::sync::LazyLock;

use num2words::Num2Words;
use regex::{Captures, Regex};

const SIGNS: [(char, &str); 9] = [
    ('&', "and"),
    ('%', "percent"),
    ('+', "plus"),
    ('=', "equals"),
    ('@', "at"),
    ('°', "degrees"),
    ('$', "dollars"),
    ('£', "pounds"),
    ('€', "euros"),
];

static NUMERAL: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x)
        (?<hour>[0-9]{1,2}):(?<minute>[0-5][0-9])
        | (?<currency>[$£€])? (?<whole>[0-9]{1,3}(?:,[0-9]{3})+(?-u:\b) | [0-9]+) (?:\.(?<fraction>[0-9]+))?
          (?:(?<ending>st|nd|rd|th|'?s)(?-u:\b))?";
    Regex::new(pattern).expect("the pattern is valid")
});

fn sign_name(sign: char) -> Option<&'static str> {
    SIGNS.iter().find(|known| known.0 == sign).map(|known| known.1)
}

pub(crate) fn is_sign(letter: char) -> bool {
    sign_name(letter).is_some()
}

/// `text` is in lower case. The words come with spaces or hyphens between them.
pub(crate) fn spell_out(text: &str) -> Cow<'_, str> {
    if !text.contains(|letter: char| letter.is_ascii_digit() || is_sign(letter)) {
        return text.into();
    }
    let spelt = NUMERAL.replace_all(text, |numeral: &Captures| format!(" {} ", read_numeral(numeral)));
    spelt
        .chars()
        .map(|letter| sign_name(letter).map_or_else(|| letter.into(), |name| format!(" {name} ")))
        .collect::<String>()
        .into()
}

fn read_numeral(numeral: &Captures) -> String {
    let part = |name| numeral.name(name).map(|found| found.as_str());
    if let (Some(hour), Some(minute)) = (part("hour"), part("minute")) {
        let minute = match minute.strip_prefix('0') {
            Some("0") => "o'clock".into(),
            Some(digit) => format!("oh {}", cardinal(digit)),
            None => cardinal(minute),
        };
        return format!(
            "{} {minute}",
            cardinal(hour.strip_prefix('0').filter(|rest| !rest.is_empty()).unwrap_or(hour))
        );
    }
    let written = part("whole").unwrap_or_default();
    let whole = written.replace(',', "");
    if let Some(unit) = part("currency").and_then(|sign| sign_name(sign.chars().next()?)) {
        let unit = if whole == "1" { unit.trim_end_matches('s') } else { unit };
        return match part("fraction") {
            None | Some("00") => format!("{} {unit}", cardinal(&whole)),
            Some(cents) if cents.len() == 2 => {
                format!("{} {unit} {}", cardinal(&whole), cardinal(cents.trim_start_matches('0')))
            }
            Some(fraction) => format!("{} point {} {unit}", cardinal(&whole), digits(fraction)),
        };
    }
    if let Some(fraction) = part("fraction") {
        return format!("{} point {}", cardinal(&whole), digits(fraction));
    }
    let number = whole.parse::<u32>().ok().map(|number| (number, Num2Words::new(number)));
    let words = match (number, part("ending")) {
        (Some((_, words)), Some("st" | "nd" | "rd" | "th")) => words.ordinal().to_words().ok(),
        (Some((1100..2000 | 2010..2100, words)), _) if written.len() == 4 => words.year().to_words().ok(),
        _ => None,
    };
    let words = words.unwrap_or_else(|| cardinal(&whole));
    match (part("ending"), words.strip_suffix('y')) {
        (Some("s" | "'s"), Some(stem)) => format!("{stem}ies"),
        (Some("s" | "'s"), None) => format!("{words}{}", if words.ends_with('x') { "es" } else { "s" }),
        _ => words,
    }
}

/// Codes, such as those with a leading zero, are read digit by digit.
fn cardinal(numeral: &str) -> String {
    let is_code = numeral.len() > 1 && (numeral.starts_with('0') || numeral.len() > 12);
    let number = numeral.parse::<i64>().ok().filter(|_| !is_code);
    number.and_then(|number| Num2Words::new(number).to_words().ok()).unwrap_or_else(|| digits(numeral))
}

fn digits(numeral: &str) -> String {
    numeral.chars().map(|digit| cardinal(&digit.to_string())).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    #[test]
    fn numerals_are_read_as_people_read_them() {
        for (written, said) in [
            ("42", "forty-two"),
            ("1,500", "one thousand five hundred"),
            ("21st", "twenty-first"),
            ("1984", "nineteen eighty-four"),
            ("1990s", "nineteen nineties"),
            ("3.14%", "three point one four percent"),
            ("$1.50", "one dollar fifty"),
            ("9:05", "nine oh five"),
            ("007", "zero zero seven"),
            ("mp3", "mp three"),
        ] {
            assert_eq!(super::spell_out(written).split_whitespace().collect::<Vec<_>>().join(" "), said);
        }
    }
}
