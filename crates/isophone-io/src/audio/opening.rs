//! Whether a file has lost its first sound. Time stamps that start late do not tell, since a stream that was cut
//! from a longer one keeps its own.

use std::io::SeekFrom;

use symphonia::core::io::MediaSource;

/// Cover art in the tags can take many pages.
const MOST_HEADERS: u32 = 1000;

/// `start` is the first bytes of the file.
pub(super) fn is_lost(media: &mut dyn MediaSource, start: &[u8]) -> bool {
    let lost = match start.first_chunk() {
        Some(b"OggS") => ogg_page_is_lost(media),
        Some(b"fLaC") => flac_frame_is_lost(media),
        _ => None,
    };
    lost.unwrap_or(false)
}

fn bytes(media: &mut dyn MediaSource, count: usize) -> Option<Vec<u8>> {
    let mut bytes = vec![0; count];
    media.read_exact(&mut bytes).ok().map(|()| bytes)
}

/// Pages are numbered in sequence (RFC 3533), and those of the headers have the time 0.
fn ogg_page_is_lost(media: &mut dyn MediaSource) -> Option<bool> {
    media.seek(SeekFrom::Start(0)).ok()?;
    let mut previous: Option<(u32, u32)> = None;
    for _ in 0..MOST_HEADERS {
        let header = bytes(media, 27)?;
        let field =
            |at: usize| u32::from_le_bytes([header[at], header[at + 1], header[at + 2], header[at + 3]]);
        let (time, stream, number) = (field(6) as i32, field(14), field(18));
        let is_lost = !header.starts_with(b"OggS")
            || previous.is_some_and(|before| before.0 == stream && before.1.wrapping_add(1) != number);
        if is_lost || time > 0 {
            return Some(is_lost);
        }
        let length = bytes(media, header[26].into())?.into_iter().map(i64::from).sum();
        media.seek(SeekFrom::Current(length)).ok()?;
        previous = Some((stream, number));
    }
    None
}

/// The first frame follows the last block of metadata. If it is there and numbered 0, a late start means that it
/// was damaged.
fn flac_frame_is_lost(media: &mut dyn MediaSource) -> Option<bool> {
    media.seek(SeekFrom::Start(4)).ok()?;
    for _ in 0..MOST_HEADERS {
        let block = bytes(media, 4)?;
        media.seek(SeekFrom::Current(u32::from_be_bytes([0, block[1], block[2], block[3]]).into())).ok()?;
        if block[0] >= 0x80 {
            return Some(!matches!(bytes(media, 5)?[..], [0xff, 0xf8 | 0xf9, _, _, 1..=0xff]));
        }
    }
    None
}
