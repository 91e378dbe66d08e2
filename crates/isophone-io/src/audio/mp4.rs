//! The encoder delay that an MP4 file states. The demuxer ignores it, which would make AAC 21 to 64 ms late.

use std::io::{Read, SeekFrom};

use symphonia::core::io::MediaSource;

const LARGEST_MOVIE_BOX: u64 = 64 << 20;

/// The priming at the start of the first sound track, in that track's time units.
pub(super) fn priming(media: &mut dyn MediaSource) -> Option<u64> {
    let movie = movie_box(media)?;
    let is_sound = |track: &&[u8]| {
        descend(track, &[b"mdia", b"hdlr"]).and_then(|handler| handler.get(8..12)) == Some(b"soun")
    };
    let track = children(&movie, b"trak").find(is_sound)?;
    descend(track, &[b"edts", b"elst"])
        .and_then(first_edit)
        .filter(|&time| time > 0)
        .or_else(|| itunes_delay(&movie))
}

fn movie_box(media: &mut dyn MediaSource) -> Option<Vec<u8>> {
    let mut offset = 0u64;
    loop {
        let mut header = [0; 16];
        media.seek(SeekFrom::Start(offset)).ok()?;
        media.read_exact(&mut header).ok()?;
        let size = match big_endian(&header[..4]) {
            1 => big_endian(&header[8..]),
            size => size,
        };
        if size < 8 {
            return None;
        }
        if &header[4..8] == b"moov" {
            let mut movie = header[8..].to_vec();
            media.take(size.saturating_sub(16).min(LARGEST_MOVIE_BOX)).read_to_end(&mut movie).ok()?;
            return Some(movie);
        }
        offset = offset.checked_add(size)?;
    }
}

fn children<'a>(mut boxes: &'a [u8], name: &[u8; 4]) -> impl Iterator<Item = &'a [u8]> {
    let all = std::iter::from_fn(move || {
        let (first, rest) = boxes.split_at_checked(big_endian(boxes.get(..4)?) as usize)?;
        boxes = rest;
        Some((first.get(4..8)?, &first[8..]))
    });
    all.filter(move |(found, _)| found == name).map(|(_, contents)| contents)
}

fn descend<'a>(boxes: &'a [u8], path: &[&[u8; 4]]) -> Option<&'a [u8]> {
    path.iter().try_fold(boxes, |boxes, name| children(boxes, name).next())
}

/// The media time of the first edit that is not empty.
fn first_edit(list: &[u8]) -> Option<u64> {
    let width = if *list.first()? == 1 { 8 } else { 4 };
    let mut times = list.get(8..)?.chunks_exact(2 * width + 4).map(|edit| &edit[width..2 * width]);
    times.find(|time| time[0] < 0x80).map(big_endian)
}

/// Apple's recorders state the delay in a tag, as the second of several hexadecimal numbers.
fn itunes_delay(movie: &[u8]) -> Option<u64> {
    let tag = movie.windows(8).position(|name| name == b"iTunSMPB")?;
    let value = children(&movie[tag + 8..], b"data").next()?.get(8..)?;
    u64::from_str_radix(str::from_utf8(value).ok()?.split_whitespace().nth(1)?, 16).ok()
}

fn big_endian(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0, |value, &byte| value << 8 | u64::from(byte))
}
