//! How large one analysis may be.

use isophone_io::corpus::Input;
use isophone_io::table::LARGEST_MB;

use crate::{Error, Result};

const MOST_SPEAKERS: usize = 5000;
/// Rows of `contrasts.csv`. With the other limits, this keeps a run within 4 GB.
const MOST_CONTRASTS: usize = 4_000_000;
const MOST_TABLE_TOKENS: usize = 4_000_000;
pub(super) const MOST_DIMENSIONS: usize = 64;

pub(super) fn check_speaker_count(count: usize) -> Result<()> {
    if count <= MOST_SPEAKERS {
        return Ok(());
    }
    Err(Error::Data(format!(
        "there are {count} speakers, and the limit is {MOST_SPEAKERS}; choose some with --speakers, or check how speakers are named"
    )))
}

/// `phones` has each speaker's number of phones to compare.
pub(super) fn check_contrast_count(phones: impl Iterator<Item = usize>) -> Result<()> {
    match phones.map(|count| count * count.saturating_sub(1) / 2).sum() {
        ..=MOST_CONTRASTS => Ok(()),
        count => Err(Error::Data(format!(
            "speakers × pairs of phones is {count}, and the limit is {MOST_CONTRASTS}; choose fewer with --phones or --speakers"
        ))),
    }
}

pub(super) fn check_table_sizes(inputs: &[Input]) -> Result<()> {
    let bytes: u64 = inputs.iter().filter_map(|input| Some(input.path()?.metadata().ok()?.len())).sum();
    match bytes >> 20 {
        ..=LARGEST_MB => Ok(()),
        size => Err(Error::Data(format!(
            "the tables hold {size} MB, and the limit is {LARGEST_MB} MB; give fewer, or new-fave's points and not its tracks"
        ))),
    }
}

pub(super) fn check_table_tokens(count: usize) -> Result<()> {
    match count {
        ..=MOST_TABLE_TOKENS => Ok(()),
        _ => Err(Error::Data(format!(
            "the tables hold {count} tokens, and the limit is {MOST_TABLE_TOKENS}; choose some with --speakers"
        ))),
    }
}
