//! Headers of the formats that hold plain samples: WAV, RF64, Wave64, AIFF, CAF, NIST SPHERE and Sun AU.
//!
//! These are read here because a general demuxer trusts the sizes in an unfinished WAV header, mistakes the
//! others for MPEG audio, and takes longer to open a short clip than the analysis of it does.

use std::io::{Read, SeekFrom};

use symphonia::core::io::MediaSource;

use super::pcm::{Encoding, PcmHeader};
use super::{damaged, unreadable, unsupported, unusable};
use crate::Result;
use crate::error::quoted;

pub(super) const START_BYTES: usize = 1024;
const MOST_CHUNKS: usize = 1000;

/// `None` leaves the file to the general demuxer. `start` is its first [`START_BYTES`] bytes.
pub(super) fn parse(start: &[u8], media: &mut dyn MediaSource) -> Result<Option<PcmHeader>> {
    let mut file = Bytes { start, media };
    let at = |offset: usize, magic: &[u8]| start.get(offset..).is_some_and(|rest| rest.starts_with(magic));
    match start {
        [] => Err(unusable("is empty; record or export it again")),
        _ if at(8, b"WAVE") && [b"RIFF", b"RIFX", b"RF64", b"BW64"].iter().any(|magic| at(0, *magic)) => {
            wave(&mut file, at(0, b"RIFX"), false)
        }
        _ if at(0, b"riff") && at(24, b"wave") => wave(&mut file, false, true),
        _ if at(0, b"FORM") && (at(8, b"AIFF") || at(8, b"AIFC")) => aiff(&mut file, at(8, b"AIFC")),
        _ if at(0, b"caff") && at(8, b"desc") && at(28, b"lpcm") => caf(&mut file).map(Some),
        _ if at(0, b"NIST_1A") => sphere(&mut file).map(Some),
        _ if at(0, b".snd") => sun(start).map(Some),
        _ if at(0, b"ajkg") => Err(unsupported("shorten-compressed audio")),
        _ if at(0, b"#!AMR") => Err(unsupported("AMR audio")),
        _ if at(0, b"\x30\x26\xb2\x75") => Err(unsupported("Windows Media audio")),
        _ if at(0, b"wvpk") => Err(unsupported("WavPack audio")),
        _ if at(0, b"RIFF") && at(8, b"AVI ") => Err(unsupported("an AVI video")),
        _ if at(0, b"version https://git-lfs") => {
            Err(unusable("is a Git LFS pointer, not audio; fetch the recording with `git lfs pull`"))
        }
        _ => Ok(None),
    }
}

struct Bytes<'a> {
    start: &'a [u8],
    media: &'a mut dyn MediaSource,
}

impl Bytes<'_> {
    /// Fewer than `count` bytes at the end of the file.
    fn at(&mut self, offset: u64, count: usize) -> Result<Vec<u8>> {
        if offset.saturating_add(count as u64) <= self.start.len() as u64 {
            return Ok(self.start[offset as usize..][..count].to_vec());
        }
        let mut bytes = Vec::new();
        if self.media.seek(SeekFrom::Start(offset)).is_ok() {
            (&mut *self.media).take(count as u64).read_to_end(&mut bytes).map_err(unreadable)?;
        }
        Ok(bytes)
    }
}

fn integer(bytes: &[u8], offset: usize, width: usize, big_endian: bool) -> Result<u64> {
    let field = bytes.get(offset..offset + width).ok_or_else(|| damaged("its header is cut short"))?;
    let push = |value: u64, &byte: &u8| value << 8 | u64::from(byte);
    Ok(if big_endian { field.iter().fold(0, push) } else { field.iter().rev().fold(0, push) })
}

fn wave(file: &mut Bytes, big_endian: bool, wave64: bool) -> Result<Option<PcmHeader>> {
    let (mut offset, chunk_header, alignment) = if wave64 { (40u64, 24, 8) } else { (12, 8, 2) };
    let (mut format, mut long_size) = (None, None);
    for _ in 0..MOST_CHUNKS {
        let chunk = file.at(offset, chunk_header)?;
        if chunk.len() < chunk_header {
            break;
        }
        let size = if wave64 {
            integer(&chunk, 16, 8, false)?.saturating_sub(24)
        } else {
            integer(&chunk, 4, 4, big_endian)?
        };
        offset += chunk_header as u64;
        match &chunk[..4] {
            b"fmt " => format = Some(file.at(offset, size.min(40) as usize)?),
            b"ds64" => long_size = Some(integer(&file.at(offset, 16)?, 8, 8, false)?),
            b"data" => {
                let format = format.ok_or_else(|| damaged("its samples come before their format"))?;
                let size = long_size.filter(|_| size == u64::from(u32::MAX)).unwrap_or(size);
                let size = trusted_size(file, offset, size, big_endian)?;
                return wave_format(&format, big_endian, offset, size);
            }
            _ => {}
        }
        let Some(end) = offset.checked_add(size).filter(|&end| end < 1 << 60) else { break };
        offset = end.next_multiple_of(alignment);
        // Some writers leave out the byte that pads a chunk of odd size.
        if !wave64 && offset != end && file.at(end, 4)? == b"data" {
            offset = end;
        }
    }
    Err(damaged("it has no data chunk"))
}

/// `None` where the samples run to the end of the file: a pipe leaves a placeholder for their size, and a
/// recorder that lost power leaves zero, or the size when it last saved.
fn trusted_size(file: &mut Bytes, offset: u64, size: u64, big_endian: bool) -> Result<Option<u64>> {
    let length = file.media.byte_len().unwrap_or(u64::MAX);
    let end = offset.saturating_add(size);
    if end > length {
        return Ok((!is_placeholder(size)).then_some(size));
    }
    const TOO_SHORT_TO_MATTER: u64 = 256;
    if size > 0 && length - end < TOO_SHORT_TO_MATTER {
        return Ok(Some(size));
    }
    let after = file.at(end, 9)?;
    let is_chunk = |bytes: &[u8]| {
        let named = bytes.iter().take(4).all(|byte| byte.is_ascii_alphanumeric() || b" _-".contains(byte));
        bytes.starts_with(b"ID3")
            || named && integer(bytes, 4, 4, big_endian).is_ok_and(|size| size <= length)
    };
    let followed = is_chunk(&after) || size % 2 == 1 && after.get(1..).is_some_and(is_chunk);
    Ok(followed.then_some(size))
}

/// Writers that cannot go back to fill in a size put one near the largest that the field holds.
fn is_placeholder(size: u64) -> bool {
    matches!(size, 0x7f00_0000..=0x8000_0000 | 0xfff0_0000..=0xffff_ffff | 0x7fff_ffff_ffff_ff00..)
}

fn wave_format(format: &[u8], big_endian: bool, offset: u64, size: Option<u64>) -> Result<Option<PcmHeader>> {
    const EXTENSIBLE: u64 = 0xfffe;
    let field = |offset, width| integer(format, offset, width, big_endian);
    let tag = if field(0, 2)? == EXTENSIBLE { field(24, 2)? } else { field(0, 2)? };
    let (channels, rate, frame_bytes, bits) = (field(2, 2)?, field(4, 4)?, field(12, 2)?, field(14, 2)?);
    // Samples may be padded, as 24 bits in 4 bytes.
    let width = frame_bytes.checked_div(channels).unwrap_or(0).max(bits.div_ceil(8));
    let encoding = match (tag, width) {
        (1, 1) => Encoding::Unsigned8,
        (1, 2) => Encoding::Signed16,
        (1, 3) => Encoding::Signed24,
        (1, 4) => Encoding::Signed32,
        (3, 4) => Encoding::Float32,
        (3, 8) => Encoding::Float64,
        (6, 1) => Encoding::ALaw,
        (7, 1) => Encoding::MuLaw,
        (1 | 3 | 6 | 7, _) => return Err(damaged(&format!("it states {width} bytes a sample"))),
        // Microsoft and IMA ADPCM.
        (2 | 0x11, _) => return Ok(None),
        (0x31, _) => return Err(unsupported("GSM 6.10 audio in a WAV file")),
        (0x55, _) => return Err(unsupported("MP3 audio in a WAV file")),
        _ => return Err(unsupported(&format!("a WAV file with codec {tag:#06x}"))),
    };
    Ok(Some(PcmHeader { encoding, big_endian, rate: rate as u32, channels: channels as usize, offset, size }))
}

fn aiff(file: &mut Bytes, names_codec: bool) -> Result<Option<PcmHeader>> {
    let (mut offset, mut common, mut sound) = (12, None, None);
    for _ in 0..MOST_CHUNKS {
        let chunk = file.at(offset, 8 + 22)?;
        let Ok(size) = integer(&chunk, 4, 4, true) else { break };
        match &chunk[..4] {
            b"COMM" => common = Some(chunk[8..].to_vec()),
            b"SSND" => {
                let skipped = 8 + integer(&chunk, 8, 4, true)?;
                sound = Some((offset + 8 + skipped, size.saturating_sub(skipped)));
            }
            _ => {}
        }
        if common.is_some() && sound.is_some() {
            break;
        }
        offset += 8 + size.next_multiple_of(2);
    }
    let (common, (offset, size)) = common.zip(sound).ok_or_else(|| damaged("it has no sound chunk"))?;
    let field = |offset, width| integer(&common, offset, width, true);
    // The rate is an 80-bit float.
    let rate = (field(10, 8)? as f64 * (field(8, 2)? as f64 - 16_383.0 - 63.0).exp2()).round() as u32;
    let codec = common.get(18..22).filter(|_| names_codec).unwrap_or(b"none").to_ascii_lowercase();
    let encoding = match (&codec[..], field(6, 2)?.div_ceil(8)) {
        (b"none" | b"twos" | b"sowt", 1) => Encoding::Signed8,
        (b"none" | b"twos" | b"sowt", 2) => Encoding::Signed16,
        (b"none" | b"twos" | b"sowt" | b"in24", 3) => Encoding::Signed24,
        (b"none" | b"twos" | b"sowt" | b"in32", 4) => Encoding::Signed32,
        (b"fl32", _) => Encoding::Float32,
        (b"fl64", _) => Encoding::Float64,
        (b"alaw", _) => Encoding::ALaw,
        (b"ulaw", _) => Encoding::MuLaw,
        _ => return Ok(None),
    };
    let (channels, size) =
        (field(0, 2)? as usize, Some(size).filter(|&size| size > 0 && !is_placeholder(size)));
    Ok(Some(PcmHeader { encoding, big_endian: codec != b"sowt", rate, channels, offset, size }))
}

fn caf(file: &mut Bytes) -> Result<PcmHeader> {
    let start = file.start;
    let field = |offset, width| integer(start, offset, width, true);
    let (rate, flags, channels) =
        (f64::from_bits(field(20, 8)?).round() as u32, field(32, 4)?, field(44, 4)? as usize);
    let (is_float, big_endian) = (flags & 1 != 0, flags & 2 == 0);
    let encoding = match (is_float, field(48, 4)?) {
        (false, 8) => Encoding::Signed8,
        (false, 16) => Encoding::Signed16,
        (false, 24) => Encoding::Signed24,
        (false, 32) => Encoding::Signed32,
        (true, 32) => Encoding::Float32,
        (true, 64) => Encoding::Float64,
        (_, bits) => return Err(unsupported(&format!("CAF with {bits}-bit samples"))),
    };
    if field(36, 4)? != channels as u64 * encoding.width() as u64 {
        return Err(unsupported("CAF with padded samples"));
    }
    let mut offset = 8u64;
    for _ in 0..MOST_CHUNKS {
        let chunk = file.at(offset, 12)?;
        let size = integer(&chunk, 4, 8, true)?;
        if chunk.starts_with(b"data") {
            // The samples follow a count of edits, and a size of -1 means to the end of the file.
            let size = (size != u64::MAX).then(|| size.saturating_sub(4));
            return Ok(PcmHeader { encoding, big_endian, rate, channels, offset: offset + 16, size });
        }
        offset = offset.saturating_add(size).saturating_add(12);
    }
    Err(damaged("it has no data chunk"))
}

fn sphere(file: &mut Bytes) -> Result<PcmHeader> {
    let stated = String::from_utf8_lossy(file.start).lines().nth(1).and_then(|line| line.trim().parse().ok());
    let offset: usize = stated
        .filter(|size| (16..=1 << 20).contains(size))
        .ok_or_else(|| damaged("its SPHERE header has no size"))?;
    let header = file.at(0, offset)?;
    let header = String::from_utf8_lossy(&header);
    let field = |name: &str| {
        let lines = header.lines().take_while(|line| line.trim() != "end_head");
        lines
            .map(str::split_whitespace)
            .find_map(|mut words| (words.next() == Some(name)).then(|| words.nth(1))?)
    };
    let number = |name: &str| field(name).and_then(|value| value.parse::<f64>().ok());
    let (coding, order) =
        (field("sample_coding").unwrap_or("pcm"), field("sample_byte_format").unwrap_or("01"));
    if coding.contains("shorten") || order.contains("shortpack") {
        return Err(unusable(
            "is shorten-compressed SPHERE, which isophone does not read; convert it with `sph2pipe -f wav FILE out.wav`",
        ));
    }
    let encoding = match (coding, number("sample_n_bytes").map(|width| width as u64)) {
        ("ulaw" | "mu-law", None | Some(1)) => Encoding::MuLaw,
        ("alaw", None | Some(1)) => Encoding::ALaw,
        ("pcm", Some(1)) if order == "mu-law" => Encoding::MuLaw,
        ("pcm", Some(1)) => Encoding::Signed8,
        ("pcm", None | Some(2)) => Encoding::Signed16,
        ("pcm", Some(3)) => Encoding::Signed24,
        ("pcm", Some(4)) => Encoding::Signed32,
        _ => return Err(unsupported(&format!("SPHERE with the sample coding {}", quoted(coding)))),
    };
    let rate = number("sample_rate").ok_or_else(|| damaged("its SPHERE header has no sample_rate"))? as u32;
    let channels = number("channel_count").unwrap_or(1.0) as usize;
    let size = number("sample_count").map(|count| (count * channels as f64 * encoding.width() as f64) as u64);
    let big_endian = !order.starts_with('0');
    Ok(PcmHeader {
        encoding,
        big_endian,
        rate,
        channels,
        offset: offset as u64,
        size: size.filter(|&size| size > 0),
    })
}

fn sun(start: &[u8]) -> Result<PcmHeader> {
    let field = |index: usize| integer(start, 4 * index, 4, true);
    let encoding = match field(3)? {
        1 => Encoding::MuLaw,
        2 => Encoding::Signed8,
        3 => Encoding::Signed16,
        4 => Encoding::Signed24,
        5 => Encoding::Signed32,
        6 => Encoding::Float32,
        7 => Encoding::Float64,
        27 => Encoding::ALaw,
        other => return Err(unsupported(&format!("Sun AU with encoding {other}"))),
    };
    let size = Some(field(2)?).filter(|&size| size != 0 && size != u64::from(u32::MAX));
    let (rate, channels) = (field(4)? as u32, field(5)? as usize);
    Ok(PcmHeader { encoding, big_endian: true, rate, channels, offset: field(1)?, size })
}
