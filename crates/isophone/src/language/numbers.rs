//! The ways to say a number in English. Each function gives the usual way first, with spaces between the words.

use num2words::Num2Words;

/// Longer runs of digits are codes.
const LONGEST_NUMBER: usize = 12;
/// Without commas, this many digits are more often a code or a telephone number.
const SHORTEST_CODE: usize = 7;

fn spaced(words: Num2Words) -> String {
    let words = words.to_words().unwrap_or_default();
    words.split([' ', '-']).filter(|&word| word != "and").collect::<Vec<_>>().join(" ")
}

pub(crate) fn cardinal(number: i64) -> String {
    spaced(Num2Words::new(number))
}

pub(crate) fn ordinal(number: i64) -> String {
    spaced(Num2Words::new(number).ordinal())
}

/// One by one, with `zero` for 0.
pub(crate) fn digits(numeral: &str, zero: &str) -> String {
    let name = |digit| if digit == 0 { zero.to_owned() } else { cardinal(i64::from(digit)) };
    numeral.chars().filter_map(|digit| digit.to_digit(10)).map(name).collect::<Vec<_>>().join(" ")
}

/// The last two digits of a year or a time: "oh five", "fifteen".
pub(crate) fn pair(number: i64) -> String {
    if number < 10 { format!("oh {}", cardinal(number)) } else { cardinal(number) }
}

pub(crate) fn plural(words: &str) -> String {
    match words.strip_suffix('y') {
        Some(stem) => format!("{stem}ies"),
        None if words.ends_with('x') => format!("{words}es"),
        None => format!("{words}s"),
    }
}

/// "one hundred five" as it is, with "and", and with "a" for "one".
pub(crate) fn styles(plain: String) -> Vec<String> {
    let words: Vec<&str> = plain.split(' ').collect();
    let is_scale =
        |word: &str| ["hundred", "thousand", "million", "billion"].iter().any(|s| word.starts_with(s));
    let last_scale = words.iter().rposition(|word| is_scale(word));
    let mut joined = Vec::new();
    for (index, &word) in words.iter().enumerate() {
        joined.push(word);
        let more_follows = words.get(index + 1).is_some_and(|next| !is_scale(next));
        if more_follows && (word == "hundred" || Some(index) == last_scale) {
            joined.push("and");
        }
    }
    let mut styles = vec![plain.clone(), joined.join(" ")];
    styles.dedup();
    if last_scale.is_some() {
        let with_article = |style: &String| Some(format!("a {}", style.strip_prefix("one ")?));
        styles.extend(styles.iter().filter_map(with_article).collect::<Vec<_>>());
    }
    styles
}

/// A whole number, which may have commas, as an amount: never digit by digit.
pub(crate) fn amounts(numeral: &str) -> Vec<String> {
    let Some(number) = value(numeral) else { return vec![digits(numeral, "zero")] };
    let mut ways = styles(cardinal(number));
    if (1100..10_000).contains(&number) && number / 100 % 10 != 0 {
        let rest = if number % 100 == 0 { String::new() } else { format!(" {}", cardinal(number % 100)) };
        ways.extend(styles(format!("{} hundred{rest}", cardinal(number / 100))));
    }
    ways
}

pub(crate) fn value(numeral: &str) -> Option<i64> {
    Some(numeral.replace(',', "")).filter(|digits| digits.len() <= LONGEST_NUMBER)?.parse().ok()
}

/// A whole number that may be an amount, a year, a room or a code.
pub(crate) fn whole(numeral: &str) -> Vec<String> {
    let one_by_one = [digits(numeral, "zero"), digits(numeral, "oh")];
    let Some(number) = value(numeral) else { return one_by_one.into() };
    let mut ways = amounts(numeral);
    if numeral.contains(',') {
        return ways;
    }
    if numeral == "0" {
        return ["zero", "oh", "nought", "nil"].map(String::from).into();
    }
    if (100..10_000).contains(&number) && number % 1000 != 0 {
        let second = if number % 100 == 0 { "hundred".to_owned() } else { pair(number % 100) };
        let is_year = matches!(number, 1100..2000 | 2010..2100);
        ways.insert(if is_year { 0 } else { ways.len() }, format!("{} {second}", cardinal(number / 100)));
    }
    let is_code = numeral.starts_with('0') || numeral.len() >= SHORTEST_CODE;
    let place = if is_code { 0 } else { ways.len() };
    ways.splice(place..place, one_by_one);
    ways.extend(doubled(numeral));
    ways
}

/// "double oh seven", if a digit repeats.
fn doubled(numeral: &str) -> Option<String> {
    let runs: Vec<&[u8]> = numeral.as_bytes().chunk_by(|a, b| a == b).collect();
    let name = |run: &&[u8]| {
        let all = digits(&String::from_utf8_lossy(run), "oh");
        match (run.len(), all.split(' ').next()) {
            (2, Some(digit)) => format!("double {digit}"),
            (3, Some(digit)) => format!("triple {digit}"),
            _ => all,
        }
    };
    (numeral.len() > 2 && runs.len() < numeral.len())
        .then(|| runs.iter().map(name).collect::<Vec<_>>().join(" "))
}

/// What follows a decimal point, with the word for the point.
pub(crate) fn decimals(numeral: &str) -> Vec<String> {
    let mut ways = vec![digits(numeral, "zero"), digits(numeral, "oh")];
    let two_digits = value(numeral).filter(|&number| numeral.len() == 2 && number > 0).map(pair);
    ways.extend(two_digits.clone());
    ways = ways.iter().map(|way| format!("point {way}")).collect();
    // A price or a time, as in "9.30".
    ways.extend(two_digits);
    match numeral.trim_end_matches('0') {
        "5" => ways.push("and a half".into()),
        "" => ways.push(String::new()),
        _ => {}
    }
    ways
}

pub(crate) fn fraction(above: i64, below: i64) -> Vec<String> {
    let parts = match below {
        2 => vec![if above == 1 { "half" } else { "halve" }.to_owned()],
        4 => vec!["quarter".into(), "fourth".into()],
        _ => vec![ordinal(below).trim_start_matches("one ").to_owned()],
    };
    let named = |part: &String| match above {
        1 => vec![format!("one {part}"), format!("a {part}"), part.clone()],
        _ => vec![format!("{} {part}s", cardinal(above))],
    };
    parts.iter().filter(|_| above < below).flat_map(named).collect()
}

/// The value of a Roman numeral in capitals, if it is well formed.
pub(crate) fn roman(numeral: &str) -> Option<i64> {
    const SIGNS: [(&str, i64); 13] = [
        ("M", 1000),
        ("CM", 900),
        ("D", 500),
        ("CD", 400),
        ("C", 100),
        ("XC", 90),
        ("L", 50),
        ("XL", 40),
        ("X", 10),
        ("IX", 9),
        ("V", 5),
        ("IV", 4),
        ("I", 1),
    ];
    let (mut rest, mut total, mut room) = (numeral, 0, 4000);
    for (sign, value) in SIGNS {
        while let Some(shorter) = rest.strip_prefix(sign).filter(|_| value < room) {
            // What follows must be less than this sign's place allows: nothing from X up may follow XL.
            room = if sign.len() == 2 { 10_i64.pow(value.ilog10()) } else { room - value };
            (rest, total) = (shorter, total + value);
        }
    }
    (rest.is_empty() && total > 0).then_some(total)
}
