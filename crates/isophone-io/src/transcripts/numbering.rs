//! The numbers and bullets in front of a list's items.

const MOST_DIGITS: usize = 4;

/// A number at the start of a line.
pub(super) struct Numbered<'a> {
    pub number: &'a str,
    /// Whether it is written as only an item's number is: `1.`, `(1)`, `01` or before a tab.
    pub is_evident: bool,
    pub rest: &'a str,
}

pub(super) fn numbered(line: &str) -> Option<Numbered<'_>> {
    let line = line.trim_start_matches(['(', '（', '[', '#']);
    let after = line.trim_start_matches(|sign: char| sign.is_ascii_digit());
    let number = &line[..line.len() - after.len()];
    let marked = after.strip_prefix(['.', ')', ':', ']', '、', '．', '）']).or(after.strip_prefix(" - "));
    // "1.5 litres" and "9:30" are not items.
    let marked = marked.filter(|rest| !rest.starts_with(|first: char| first.is_ascii_digit()));
    let rest = marked.or(after.strip_prefix([' ', '\t', '\u{a0}']))?.trim_start_matches(['.', ')']).trim();
    let is_evident =
        marked.is_some() || after.starts_with('\t') || number.len() > 1 && number.starts_with('0');
    (1..=MOST_DIGITS).contains(&number.len()).then_some(Numbered { number, is_evident, rest })
}

/// The lines without their numbers, if most have one and most of those count up.
pub(super) fn without_line_numbers<'a>(lines: &[&'a str]) -> Option<Vec<&'a str>> {
    let numbers: Vec<u32> = lines.iter().filter_map(|line| numbered(line)?.number.parse().ok()).collect();
    let steps = numbers.windows(2).filter(|pair| pair[1] == pair[0] + 1).count();
    (2 * numbers.len() > lines.len() && 2 * steps >= numbers.len())
        .then(|| lines.iter().map(|&line| numbered(line).map_or(line, |item| item.rest)).collect())
}

/// Without a bullet, or a letter such as "a)".
pub(super) fn without_bullet(line: &str) -> &str {
    let lettered = line.trim_start_matches('(').strip_prefix(|first: char| first.is_ascii_alphabetic());
    let after_letter = lettered.and_then(|rest| rest.strip_prefix(')').or(rest.strip_prefix(".\t")));
    let after_bullet = || {
        line.strip_prefix(['•', '◦', '▪', '·', '‣', '\u{f0b7}'])
            .or(["- ", "-\t", "* ", "– "].iter().find_map(|mark| line.strip_prefix(mark)))
    };
    after_letter.or_else(after_bullet).unwrap_or(line).trim()
}
