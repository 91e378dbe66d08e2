//! Vowels in the field's own measures: pitch and formants.
//!
//! `tracking` measures the tokens of recordings, and `tabled` takes those of tables. `space` sums up a speaker's,
//! `tables` lists them, and `listening` picks those that the report can play.

mod listening;
mod space;
mod tabled;
mod tables;
mod tracking;

pub(super) use listening::tokens_to_show;
pub(super) use space::{keep_vowels, vowel_space};
pub(super) use tabled::FormantColumns;
pub(super) use tables::{track_table, vowel_table, with_differences};
pub(super) use tracking::{as_formant_courses, candidate_stream, candidates_in, track};
