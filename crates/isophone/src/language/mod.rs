//! From written words to phones: transcripts, numerals, the lexicon and stress.

pub(crate) mod lexicon;
pub(crate) mod numerals;
pub(crate) mod phones;
pub(crate) mod stress;
pub(crate) mod text;
