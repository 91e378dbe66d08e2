//! Plain interleaved samples, read straight from the file.

use std::io::{Read, SeekFrom};

use audio_codec_algorithms::{decode_alaw, decode_ulaw};
use symphonia::core::io::MediaSource;

use super::{Channels, Decoder, Layout, cut_short, unreadable};
use crate::Result;

#[derive(Clone, Copy)]
pub(super) enum Encoding {
    Unsigned8,
    Signed8,
    Signed16,
    Signed24,
    Signed32,
    Float32,
    Float64,
    ALaw,
    MuLaw,
}

impl Encoding {
    pub fn width(self) -> usize {
        match self {
            Self::Unsigned8 | Self::Signed8 | Self::ALaw | Self::MuLaw => 1,
            Self::Signed16 => 2,
            Self::Signed24 => 3,
            Self::Signed32 | Self::Float32 => 4,
            Self::Float64 => 8,
        }
    }

    /// Appends little-endian frames to their channels.
    fn append(self, bytes: &[u8], channels: &mut Channels) {
        let short = |value: i16| f32::from(value) / 32768.0;
        let long = |value: i32| value as f32 / 2_147_483_648.0;
        match self {
            Self::Unsigned8 => split(bytes, channels, |[byte]| f32::from(byte) / 128.0 - 1.0),
            Self::Signed8 => split(bytes, channels, |[byte]| f32::from(byte as i8) / 128.0),
            Self::Signed16 => split(bytes, channels, |sample| short(i16::from_le_bytes(sample))),
            Self::Signed24 => split(bytes, channels, |[a, b, c]| long(i32::from_le_bytes([0, a, b, c]))),
            Self::Signed32 => split(bytes, channels, |sample| long(i32::from_le_bytes(sample))),
            Self::Float32 => split(bytes, channels, f32::from_le_bytes),
            Self::Float64 => split(bytes, channels, |sample| f64::from_le_bytes(sample) as f32),
            Self::ALaw => split(bytes, channels, |[byte]| short(decode_alaw(byte))),
            Self::MuLaw => split(bytes, channels, |[byte]| short(decode_ulaw(byte))),
        }
    }
}

fn split<const WIDTH: usize>(bytes: &[u8], channels: &mut Channels, value: impl Fn([u8; WIDTH]) -> f32) {
    let samples = bytes.as_chunks::<WIDTH>().0;
    let count = channels.len();
    for (index, channel) in channels.iter_mut().enumerate() {
        // A stride known at compile time lets the common cases vectorise.
        match count {
            1 => channel.extend(samples.iter().map(|&sample| value(sample))),
            2 => channel.extend(samples.as_chunks::<2>().0.iter().map(|frame| value(frame[index & 1]))),
            _ => channel.extend(samples.chunks_exact(count).map(|frame| value(frame[index]))),
        }
    }
}

pub(super) struct PcmHeader {
    pub encoding: Encoding,
    pub big_endian: bool,
    pub rate: u32,
    pub channels: usize,
    /// Where the samples start, and how many bytes they take if that is known.
    pub offset: u64,
    pub size: Option<u64>,
}

pub(super) struct PcmDecoder {
    media: Box<dyn MediaSource>,
    header: PcmHeader,
    layout: Layout,
    frame_bytes: usize,
    frames: u64,
    position: u64,
}

impl PcmDecoder {
    pub fn new(mut media: Box<dyn MediaSource>, header: PcmHeader) -> Result<Self> {
        let integers = !matches!(header.encoding, Encoding::Float32 | Encoding::Float64);
        let layout =
            Layout { rate: header.rate, stated_rate: header.rate, channels: header.channels, integers }
                .checked()?;
        let frame_bytes = layout.channels * header.encoding.width();
        let present = media.seek(SeekFrom::End(0)).map_err(unreadable)?.saturating_sub(header.offset);
        let frames = header.size.unwrap_or(present).min(present) / frame_bytes as u64;
        layout.check_length(header.size.unwrap_or(present) / frame_bytes as u64)?;
        Ok(Self { media, header, layout, frame_bytes, frames, position: 0 })
    }
}

impl Decoder for PcmDecoder {
    fn layout(&self) -> Layout {
        self.layout
    }

    fn seek(&mut self, frame: u64) -> Result<u64> {
        self.position = frame.min(self.frames);
        Ok(self.position)
    }

    fn next_block(&mut self, wanted: u64) -> Result<(Vec<Channels>, bool)> {
        // Small enough that the bytes are still in cache when they are converted.
        const READ_BYTES: usize = 64 << 10;
        let frames = wanted.min(self.frames - self.position).min(self.layout.block_frames() as u64) as usize;
        let start = self.header.offset + self.position * self.frame_bytes as u64;
        self.media.seek(SeekFrom::Start(start)).map_err(unreadable)?;
        let mut channels: Channels = (0..self.layout.channels).map(|_| Vec::with_capacity(frames)).collect();
        let step = READ_BYTES / self.frame_bytes;
        let mut buffer = vec![0; step.min(frames) * self.frame_bytes];
        for first in (0..frames).step_by(step) {
            let bytes = &mut buffer[..step.min(frames - first) * self.frame_bytes];
            self.media.read_exact(bytes).map_err(unreadable)?;
            if self.header.big_endian {
                bytes.chunks_exact_mut(self.header.encoding.width()).for_each(<[u8]>::reverse);
            }
            self.header.encoding.append(bytes, &mut channels);
        }
        self.position += frames as u64;
        Ok((vec![channels], self.position == self.frames))
    }

    fn warnings(&self) -> Vec<String> {
        let stated = self.header.size.unwrap_or(0) / self.frame_bytes as u64;
        let truncated = stated > self.frames && self.position == self.frames;
        truncated.then(|| cut_short(self.frames, stated, self.layout.rate)).into_iter().collect()
    }
}
