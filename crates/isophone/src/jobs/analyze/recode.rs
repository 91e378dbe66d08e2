//! `--recode`: rules that relabel or drop tokens by their context. The first rule that fits applies.

use std::path::Path;

use isophone_io::table::{self, Sheet};
use serde::{Deserialize, Serialize};

use super::context::Context;
use crate::Result;
use crate::language::stress::split_stress;

const COLUMNS: [&str; 7] = ["phone", "previous", "next", "word", "stress", "same_word", "to"];
const NOTE_COLUMNS: [&str; 6] = ["note", "notes", "comment", "comments", "remark", "remarks"];
/// Stands for a pause, or under `same_word` for the edge of the word.
const EDGE: &str = "#";

/// One cell of a rule: any of some values or, after `!`, none of them. An empty cell fits everything.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Condition {
    values: Vec<String>,
    negated: bool,
}

impl Condition {
    fn parse(cell: &str) -> Self {
        let values = cell.trim_start_matches('!').split([' ', ',', '|']).filter(|value| !value.is_empty());
        Self { values: values.map(str::to_owned).collect(), negated: cell.starts_with('!') }
    }

    fn holds(&self, fits: impl Fn(&str) -> bool) -> bool {
        self.values.is_empty() || self.values.iter().any(|value| fits(value)) != self.negated
    }

    /// `IH` fits `IH1`, but `IH1` fits only itself.
    fn holds_for_phone(&self, label: &str) -> bool {
        let label = if label.is_empty() { EDGE } else { label };
        self.holds(|value| value == label || value == split_stress(label).0)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Rule {
    pub line: usize,
    phone: Condition,
    previous: Condition,
    next: Condition,
    word: Condition,
    stress: Condition,
    same_word: bool,
    /// `None` drops the token.
    pub to: Option<String>,
}

impl Rule {
    pub fn fits(&self, token: &Context) -> bool {
        let neighbour = |label, in_word: bool| if in_word || !self.same_word { label } else { "" };
        self.phone.holds_for_phone(token.label)
            && self.previous.holds_for_phone(neighbour(token.previous, token.previous_in_word))
            && self.next.holds_for_phone(neighbour(token.next, token.next_in_word))
            && self.stress.holds(|value| token.stress.is_some_and(|stress| value.parse() == Ok(stress)))
            && self.word.holds(|pattern| fits_word(pattern, &token.word.to_lowercase()))
    }
}

/// A `*` at either end of the pattern stands for any letters.
fn fits_word(pattern: &str, word: &str) -> bool {
    let core = pattern.trim_matches('*');
    match (pattern.starts_with('*'), pattern.ends_with('*')) {
        (true, true) => word.contains(core),
        (true, false) => word.ends_with(core),
        (false, true) => word.starts_with(core),
        (false, false) => word == core,
    }
}

pub(super) fn read(path: &Path) -> Result<Vec<Rule>> {
    let sheet = table::read_with_header(path, &["to"])?;
    sheet.require("to", "a recode table needs it for the new label, or 'drop', as in the lines 'phone,next,to' and 'IH,N M,IH_N'")?;
    // A misspelt column would otherwise make its rules fit everything.
    let known = |header: &&String| {
        header.is_empty() || COLUMNS.iter().chain(&NOTE_COLUMNS).any(|name| header.eq_ignore_ascii_case(name))
    };
    if let Some(header) = sheet.headers().iter().find(|header| !known(header)) {
        return Err(sheet
            .error(format!("has a column '{header}', but rules can use only {} and note", COLUMNS.join(", ")))
            .into());
    }
    if sheet.rows() == 0 {
        return Err(sheet.error("has a header but no rules").into());
    }
    (0..sheet.rows()).map(|row| rule(&sheet, row)).collect()
}

fn rule(sheet: &Sheet, row: usize) -> Result<Rule> {
    let [phone, previous, next, word, stress, same_word, to] =
        COLUMNS.map(|name| sheet.find(name).map_or("", |column| sheet.text(row, column)));
    let line = sheet.line(row);
    let refuse = |cause: &str| Err(sheet.error(format!("line {line}: {cause}")).into());
    let same_word = match same_word.to_lowercase().as_str() {
        "yes" | "y" | "true" | "1" => true,
        "no" | "n" | "false" | "0" | "" => false,
        _ => return refuse("same_word must be yes, no or empty"),
    };
    let [phone, previous, next, word, stress] =
        [phone, previous, next, &word.to_lowercase(), stress].map(Condition::parse);
    if stress.values.iter().any(|value| !["0", "1", "2"].contains(&value.as_str())) {
        return refuse("stress must be 0, 1 or 2, or several of them with spaces between");
    }
    if to.is_empty() {
        return refuse("'to' is empty; give the new label, or 'drop'");
    }
    let to = (!to.eq_ignore_ascii_case("drop")).then(|| to.to_owned());
    Ok(Rule { line, phone, previous, next, word, stress, same_word, to })
}
