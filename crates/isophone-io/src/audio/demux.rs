//! The packets of a container's first sound track.

use std::collections::VecDeque;
use std::io::{Cursor, Read, SeekFrom};

use symphonia::core::codecs::audio::AudioCodecParameters;
use symphonia::core::errors::Error as MediaError;
use symphonia::core::formats::{FormatReader, Track, TrackType};
use symphonia::core::io::{MediaSource, MediaSourceStream, ReadOnlySource};
use symphonia::core::packet::Packet;

use super::{CONVERT, damaged, mp4, unreadable, unsupported, unusable};
use crate::Result;

const MATROSKA: &[u8] = b"\x1a\x45\xdf\xa3";
const OGG: &[u8] = b"OggS";
/// To learn a file's length, the Ogg reader parses its last 64 kB. A short clip would be parsed twice, so it is
/// read forward only.
const SHORT_OGG_BYTES: u64 = 256 << 10;

pub(super) struct Demuxer {
    pub reader: Box<dyn FormatReader>,
    pub track: u32,
    /// Packets read ahead.
    pub queue: VecDeque<Packet>,
    pub ended: bool,
    /// Whether the end came in the middle of something.
    pub broke_off: bool,
}

impl Demuxer {
    /// `start` is the first bytes of the file.
    pub fn open(
        mut media: Box<dyn MediaSource>,
        start: &[u8],
    ) -> Result<(Self, Track, AudioCodecParameters)> {
        if !looks_like_audio(start) {
            return Err(unusable(format!(
                "is not audio in a format that isophone reads; if it plays, {CONVERT}"
            )));
        }
        let broke_off = is_mp4(start) && mp4::is_truncated(&mut *media);
        // Given the chance, these readers look at the end of the file first, and give up if it is missing.
        let forward_only = start.starts_with(MATROSKA) || broke_off;
        media.seek(SeekFrom::Start(0)).map_err(unreadable)?;
        let mut last_page = None;
        if let Some(length @ ..SHORT_OGG_BYTES) = media.byte_len().filter(|_| start.starts_with(OGG)) {
            let mut file = Vec::with_capacity(length as usize);
            media.read_to_end(&mut file).map_err(unreadable)?;
            last_page = last_ogg_page(&file);
            media = Box::new(ReadOnlySource::new(Cursor::new(file)));
        } else if forward_only {
            media = Box::new(ReadOnlySource::new(media));
        }
        let stream = MediaSourceStream::new(media, Default::default());
        let reader = symphonia::default::get_probe()
            .probe(&Default::default(), stream, Default::default(), Default::default())
            .map_err(|cause| damaged(&cause.to_string()))?;
        let track = reader.first_track(TrackType::Audio).cloned();
        let parameters = track.as_ref().and_then(|track| track.codec_params.as_ref()?.audio().cloned());
        let (mut track, parameters) = track.zip(parameters).ok_or_else(|| unusable("has no sound track"))?;
        if let Some((_, end)) = last_page.filter(|&(stream, _)| stream == track.id) {
            track.num_frames = Some(end);
        }
        let demuxer = Self { reader, track: track.id, queue: VecDeque::new(), ended: false, broke_off };
        Ok((demuxer, track, parameters))
    }

    pub fn next(&mut self) -> Result<Option<Packet>> {
        if let Some(packet) = self.queue.pop_front() {
            return Ok(Some(packet));
        }
        while !self.ended {
            match self.reader.next_packet() {
                Ok(Some(packet)) if packet.track_id == self.track => return Ok(Some(packet)),
                Ok(Some(_)) => {}
                Ok(None) => self.ended = true,
                Err(MediaError::ResetRequired) => {
                    return Err(unsupported("several streams joined end to end"));
                }
                Err(MediaError::IoError(cause)) if cause.kind() != std::io::ErrorKind::UnexpectedEof => {
                    return Err(unreadable(cause));
                }
                // Streamed WebM and WAV end like this even when they are whole.
                Err(MediaError::IoError(_)) => {
                    self.ended = true;
                    self.broke_off |= self.reader.format_info().short_name == "ogg";
                }
                Err(_) => (self.ended, self.broke_off) = (true, true),
            }
        }
        Ok(None)
    }
}

/// The stream and time stamp of an Ogg file's last page, whose header holds them at bytes 14 and 6.
fn last_ogg_page(file: &[u8]) -> Option<(u32, u64)> {
    let header = &file[file.windows(OGG.len()).rposition(|bytes| bytes == OGG)?..];
    let time = i64::from_le_bytes(*header.get(6..)?.first_chunk()?);
    Some((u32::from_le_bytes(*header.get(14..)?.first_chunk()?), time.try_into().ok()?))
}

/// The demuxer would otherwise search a megabyte of any file for something like an MPEG frame.
fn looks_like_audio(start: &[u8]) -> bool {
    const MAGIC: [&[u8]; 7] = [b"RIFF", b"fLaC", OGG, b"FORM", b"caff", b"ID3", MATROSKA];
    let mut unpadded = start.iter().skip_while(|&&byte| byte == 0);
    let mpeg =
        unpadded.next().is_none_or(|&byte| byte == 0xff) && unpadded.next().is_none_or(|&byte| byte >= 0xe0);
    mpeg || is_mp4(start) || MAGIC.iter().any(|magic| start.starts_with(magic))
}

pub(super) fn is_mp4(start: &[u8]) -> bool {
    matches!(start.get(4..8), Some(b"ftyp" | b"moov" | b"mdat" | b"wide" | b"free"))
}
