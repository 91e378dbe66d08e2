//! What a page can play.

use serde::Serialize;

/// A stretch of an audio file, by a link relative to the page.
#[derive(Clone, Debug, Serialize)]
pub struct Sound {
    pub link: String,
    pub start: f64,
    pub end: f64,
}
