//! The table of words that no dictionary had.

use std::collections::BTreeMap;

use isophone_io::table::Table;

use crate::Run;
use crate::models::aligned::UnknownWord;
use crate::runtime::corpus::counted;

/// Counts the words, and tells the user if there are any.
pub(crate) fn unknown_word_table(words: impl Iterator<Item = UnknownWord>, run: &Run) -> Table {
    let mut counts = BTreeMap::<UnknownWord, usize>::new();
    words.for_each(|word| *counts.entry(word).or_default() += 1);
    let mut rows: Vec<_> = counts.into_iter().collect();
    rows.sort_by_key(|row| std::cmp::Reverse(row.1));
    if let Some((commonest, _)) = rows.first() {
        run.note(format!(
            "Guessed the phones of {} from the spelling, such as {}; to correct them, give a --dictionary.",
            counted(rows.len(), "unknown word"),
            isophone_io::quoted(&commonest.word)
        ));
    }
    Table::new()
        .text("word", rows.iter().map(|row| &row.0.word))
        .integer("count", rows.iter().map(|row| row.1))
        .text("pronunciation", rows.iter().map(|row| &row.0.pronunciation))
}
