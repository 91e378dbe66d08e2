//! How large one analysis may be.

use crate::{Error, Result};

const MOST_SPEAKERS: usize = 5000;
pub(super) const MOST_DIMENSIONS: usize = 64;

pub(super) fn check_speaker_count(count: usize) -> Result<()> {
    if count <= MOST_SPEAKERS {
        return Ok(());
    }
    Err(Error::Data(format!(
        "there are {count} speakers, and the limit is {MOST_SPEAKERS}; choose some with --speakers, or check how speakers are named"
    )))
}
