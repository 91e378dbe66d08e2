//! What an MP4 or QuickTime file states and the demuxer ignores: the encoder's delay, which would make AAC 21 to
//! 64 ms late, the parts that were trimmed away, and the byte order of wide samples.

use std::io::{Read, SeekFrom};
use std::ops::Range;

use symphonia::core::io::MediaSource;

const LARGEST_MOVIE_BOX: u64 = 64 << 20;

/// The first sound track.
#[derive(Default)]
pub(super) struct SoundTrack {
    /// Where its sound starts, in its own time units.
    pub priming: Option<u64>,
    /// The parts that are played: each one's start in those units, and its length in seconds.
    pub edits: Vec<(u64, f64)>,
    /// Whether it has samples of 24 bits or more with the high byte first.
    pub is_wide_big_endian: bool,
}

pub(super) fn sound_track(media: &mut dyn MediaSource) -> Option<SoundTrack> {
    let movie = movie_box(media)?;
    let is_sound = |track: &&[u8]| {
        descend(track, &[b"mdia", b"hdlr"]).and_then(|handler| handler.get(8..12)) == Some(b"soun")
    };
    let track = children(&movie, b"trak").find(is_sound)?;
    let edits = descend(track, &[b"edts", b"elst"]).and_then(|list| edits(list, &movie)).unwrap_or_default();
    let priming =
        edits.first().map(|&(start, _)| start).filter(|&start| start > 0).or_else(|| itunes_delay(&movie));
    // QuickTime is big-endian unless an `enda` box in the description says otherwise.
    let description = descend(track, &[b"mdia", b"minf", b"stbl", b"stsd"]).unwrap_or_default();
    let is_wide = matches!(description.get(12..16), Some(b"in24" | b"in32" | b"fl32" | b"fl64"));
    let is_wide_big_endian = is_wide && !description.windows(6).any(|bytes| bytes == b"enda\0\x01");
    Some(SoundTrack { priming, edits, is_wide_big_endian })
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

/// An empty edit only delays the sound against the picture, and audio editors leave it out.
fn edits(list: &[u8], movie: &[u8]) -> Option<Vec<(u64, f64)>> {
    let width_in = |contents: &[u8]| Some(if *contents.first()? == 1 { 8 } else { 4 });
    let header = descend(movie, &[b"mvhd"])?;
    let units_a_second = big_endian(header.get(4 + 2 * width_in(header)?..)?.get(..4)?) as f64;
    // A file written in fragments, or a length of 0, plays on to the end.
    let is_open_ended = descend(movie, &[b"mvex"]).is_some() || units_a_second == 0.0;
    let width = width_in(list)?;
    let edit = |edit: &[u8]| match big_endian(&edit[..width]) {
        length if length == 0 || is_open_ended => (big_endian(&edit[width..2 * width]), f64::INFINITY),
        length => (big_endian(&edit[width..2 * width]), length as f64 / units_a_second),
    };
    Some(list.get(8..)?.chunks_exact(2 * width + 4).filter(|edit| edit[width] < 0x80).map(edit).collect())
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
