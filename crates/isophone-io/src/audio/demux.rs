//! The packets of a container's first sound track.

use std::collections::VecDeque;
use std::io::SeekFrom;

use symphonia::core::codecs::audio::AudioCodecParameters;
use symphonia::core::errors::Error as MediaError;
use symphonia::core::formats::{FormatReader, Track, TrackType};
use symphonia::core::io::{MediaSource, MediaSourceStream, ReadOnlySource};
use symphonia::core::packet::Packet;

use super::{CONVERT, damaged, mp4, unreadable, unsupported, unusable};
use crate::Result;

const MATROSKA: &[u8] = b"\x1a\x45\xdf\xa3";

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
        let forward_only = start.starts_with(MATROSKA) || broke_off || is_short_ogg(start, &*media);
        media.seek(SeekFrom::Start(0)).map_err(unreadable)?;
        if forward_only {
            media = Box::new(ReadOnlySource::new(media));
        }
        let stream = MediaSourceStream::new(media, Default::default());
        let reader = symphonia::default::get_probe()
            .probe(&Default::default(), stream, Default::default(), Default::default())
            .map_err(|cause| damaged(&cause.to_string()))?;
        let track = reader.first_track(TrackType::Audio).cloned();
        let parameters = track.as_ref().and_then(|track| track.codec_params.as_ref()?.audio().cloned());
        let (track, parameters) = track.zip(parameters).ok_or_else(|| unusable("has no sound track"))?;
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

/// The Ogg reader learns a length from the last 64 kB, which for a short clip means parsing all of it twice.
fn is_short_ogg(start: &[u8], media: &dyn MediaSource) -> bool {
    start.starts_with(b"OggS") && media.byte_len().is_some_and(|bytes| bytes < 256 << 10)
}

/// The demuxer would otherwise search a megabyte of any file for something like an MPEG frame.
fn looks_like_audio(start: &[u8]) -> bool {
    const MAGIC: [&[u8]; 7] = [b"RIFF", b"fLaC", b"OggS", b"FORM", b"caff", b"ID3", MATROSKA];
    let mut unpadded = start.iter().skip_while(|&&byte| byte == 0);
    let mpeg =
        unpadded.next().is_none_or(|&byte| byte == 0xff) && unpadded.next().is_none_or(|&byte| byte >= 0xe0);
    mpeg || is_mp4(start) || MAGIC.iter().any(|magic| start.starts_with(magic))
}

pub(super) fn is_mp4(start: &[u8]) -> bool {
    matches!(start.get(4..8), Some(b"ftyp" | b"moov" | b"mdat" | b"wide" | b"free"))
}
