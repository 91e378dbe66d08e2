//! From written words to phones: transcripts, numerals, the lexicon and stress.

pub(crate) mod accents;
pub(crate) mod articulation;
pub(crate) mod english;
pub(crate) mod english_phonology;
pub(crate) mod ipa;
pub(crate) mod lexicon;
pub(crate) mod non_rhotic;
mod numbers;
mod numerals;
mod parts;
pub(crate) mod phones;
mod shortened;
pub(crate) mod stress;
pub(crate) mod symbols;
#[cfg(test)]
mod tests;
mod text;
pub(crate) mod token;
mod units;
