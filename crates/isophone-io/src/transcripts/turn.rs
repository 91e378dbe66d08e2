//! What every transcript format is read into.

use serde::{Deserialize, Serialize};

/// What one person says without a break: a subtitle, a row of a table, a paragraph. Times are in seconds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Turn {
    pub speaker: Option<String>,
    pub start: Option<f64>,
    pub end: Option<f64>,
    pub text: String,
}
