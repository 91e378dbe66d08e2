//! The files that isophone reads and writes: audio, labels, tables, corpora, models and output folders.
//!
//! Each kind of untidy input is put right here, once, so that the layers above see only clean data.

pub mod arrays;
pub mod audio;
pub mod corpus;
mod error;
pub mod labels;
pub mod model;
pub mod output;
mod paths;
pub mod pronouncing;
pub mod table;
pub mod text;
pub mod transcripts;

pub use error::{Error, ErrorKind, Problem, Result, counted, listed_up_to, quoted};
