//! From written words to phones: transcripts, numerals, the lexicon and stress.

pub(crate) mod articulation;
pub(crate) mod english;
pub(crate) mod english_phonology;
pub(crate) mod lexicon;
mod numbers;
mod numerals;
mod parts;
pub(crate) mod phones;
mod shortened;
pub(crate) mod stress;
#[cfg(test)]
mod tests;
mod text;
pub(crate) mod token;
mod units;
