//! The encoder delay that an MP4 file states. The demuxer ignores it, which would make AAC 21 to 64 ms late.

use std::io::{Read, SeekFrom};
use std::ops::Range;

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

/// Whether the last box runs past the end of the file.
pub(super) fn is_truncated(media: &mut dyn MediaSource) -> bool {
    let length = media.byte_len();
    top_boxes(media).last().zip(length).is_some_and(|((_, bytes), length)| bytes.end > length)
}

fn top_boxes(media: &mut dyn MediaSource) -> impl Iterator<Item = ([u8; 4], Range<u64>)> {
    let mut offset = 0u64;
    std::iter::from_fn(move || {
        let mut header = [0; 16];
        media.seek(SeekFrom::Start(offset)).ok()?;
        media.read_exact(&mut header).ok()?;
        let (header_size, size) = match big_endian(&header[..4]) {
            1 => (16, big_endian(&header[8..])),
            size => (8, size),
        };
        let contents = offset + header_size..offset.checked_add(size).filter(|_| size >= header_size)?;
        offset = contents.end;
        Some((header[4..8].try_into().ok()?, contents))
    })
}

fn movie_box(media: &mut dyn MediaSource) -> Option<Vec<u8>> {
    let (_, bytes) = top_boxes(media).find(|(name, _)| name == b"moov")?;
    let mut movie = Vec::new();
    media.seek(SeekFrom::Start(bytes.start)).ok()?;
    media.take((bytes.end - bytes.start).min(LARGEST_MOVIE_BOX)).read_to_end(&mut movie).ok()?;
    Some(movie)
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
