//! Any recording in, mono 16 kHz samples out, in bounded memory.
//!
//! A file is recognised by its content. A [`Decoder`] gives its channels a block at a time; each block is
//! then mixed to one channel and resampled.

mod codec;
mod demux;
mod edits;
mod headers;
mod memory;
mod mix;
mod mp4;
mod opening;
mod packets;
mod pcm;
mod resample;
mod write;

use std::fs::File;
use std::io::{Cursor, Read};
use std::ops::{ControlFlow, Range};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use symphonia::core::io::MediaSource;

use crate::{Error, ErrorKind, Result};
pub use memory::Samples;
pub use mix::LARGEST_SAMPLE;
use mix::Mixer;
use resample::Resampler;
pub use write::{is_signed, signed_wav_bytes, wav_bytes};

/// The rate of all samples that leave this module, in Hz.
pub const RATE: u32 = 16_000;
/// The longest recording that is read.
pub const LONGEST_HOURS: u64 = 24;
const LONGEST_UPLOAD_MINUTES: u64 = 20;
const RATES: std::ops::RangeInclusive<u32> = 4_000..=384_000;
const MOST_CHANNELS: usize = 64;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct AudioSource {
    /// Empty for audio in memory.
    pub path: PathBuf,
    pub in_memory: Option<Samples>,
    /// Start and end in seconds, for a part of the file.
    pub span: Option<(f64, f64)>,
    /// One channel, counted from 0, instead of the mix of all.
    pub channel: Option<usize>,
}

impl AudioSource {
    /// The whole file, with its channels mixed.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), ..Self::default() }
    }

    /// `start` to `end` seconds of this source, which may itself be part of a file.
    pub fn part(&self, start: f64, end: f64) -> Self {
        let (offset, limit) = self.span.unwrap_or((0.0, f64::INFINITY));
        Self { span: Some((offset + start, (offset + end).min(limit))), ..self.clone() }
    }

    fn stream(&self) -> Result<Stream> {
        let decoder = match &self.in_memory {
            Some(samples) => Box::new(memory::MemoryDecoder::new(samples.clone())?),
            None => open(&self.path)?,
        };
        Stream::new(decoder, self.span, self.channel)
    }

    fn blame(&self, error: Error) -> Error {
        if self.in_memory.is_some() { error } else { error.in_file(&self.path) }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct AudioInfo {
    /// The file's own sample rate.
    pub rate: u32,
    /// The length of what was read.
    pub seconds: f64,
    pub warnings: Vec<String>,
}

/// One vector of samples for each channel, all of one length.
pub(crate) type Channels = Vec<Vec<f32>>;

#[derive(Clone, Copy)]
pub(crate) struct Layout {
    /// The rate at which samples are decoded.
    pub rate: u32,
    /// The rate that the file states. Opus is decoded straight to [`RATE`].
    pub stated_rate: u32,
    pub channels: usize,
    /// Whether the file stores whole numbers, which cannot be NaN or infinite.
    pub integers: bool,
}

impl Layout {
    fn checked(self) -> Result<Self> {
        check_rate(self.rate)?;
        match self.channels {
            0 => Err(damaged("it states 0 channels")),
            1..=MOST_CHANNELS => Ok(self),
            channels => Err(unusable(format!(
                "has {channels} channels, and the limit is {MOST_CHANNELS}; export only those with the speech"
            ))),
        }
    }

    /// About 40 s, or less where that would be more than 16 MB.
    fn block_frames(self) -> usize {
        (40 * self.rate as usize).min((4 << 20) / self.channels)
    }

    fn check_length(self, frames: u64) -> Result<()> {
        let hours = frames as f64 / f64::from(self.rate) / 3600.0;
        if hours > LONGEST_HOURS as f64 {
            return Err(unusable(format!(
                "states a length of {hours:.1} hours, and the limit for one recording is {LONGEST_HOURS} hours; \
                 split it or, if that length is wrong, {CONVERT}"
            )));
        }
        Ok(())
    }
}

pub(crate) trait Decoder: Send {
    fn layout(&self) -> Layout;
    /// Moves to `frame` or somewhat before it, and returns the frame reached. Called before any block.
    fn seek(&mut self, frame: u64) -> Result<u64>;
    /// The next block, and whether it is the last. It may stop soon after `wanted` frames, and comes in the
    /// consecutive parts that were decoded side by side.
    fn next_block(&mut self, wanted: u64) -> Result<(Vec<Channels>, bool)>;
    fn warnings(&self) -> Vec<String>;
}

/// Streams finite mono samples at [`RATE`], full scale ±1. A short file is one block, and a long one comes in
/// blocks of about 40 s; the next is decoded on the current thread pool while `consume` works.
pub fn read_blocks(
    source: &AudioSource,
    consume: &mut dyn FnMut(&[f32]) -> ControlFlow<()>,
) -> Result<AudioInfo> {
    source
        .stream()
        .and_then(|stream| stream.run(&mut |block| consume(&block)))
        .map_err(|error| source.blame(error))
}

pub fn read_all(source: &AudioSource) -> Result<(Vec<f32>, AudioInfo)> {
    source.stream().and_then(|stream| stream.collect(u64::MAX)).map_err(|error| source.blame(error))
}

/// Decodes a whole file held in memory, such as an upload. It may last up to 20 minutes.
pub fn decode_bytes(bytes: Vec<u8>) -> Result<(Vec<f32>, AudioInfo)> {
    Stream::new(recognise(Box::new(Cursor::new(bytes)))?, None, None)?.collect(60 * LONGEST_UPLOAD_MINUTES)
}

/// Converts samples at `rate` to [`RATE`], with no delay.
pub fn resample(samples: &[f32], rate: u32) -> Result<Vec<f32>> {
    check_rate(rate)?;
    Ok(Resampler::new(rate).push(vec![samples.to_vec()], true))
}

pub(crate) fn open(path: &Path) -> Result<Box<dyn Decoder>> {
    let file = File::open(path).map_err(|cause| Error::reading(path, &cause))?;
    recognise(Box::new(file)).map_err(|error| error.in_file(path))
}

fn recognise(mut media: Box<dyn MediaSource>) -> Result<Box<dyn Decoder>> {
    let mut start = Vec::with_capacity(headers::START_BYTES);
    media.by_ref().take(headers::START_BYTES as u64).read_to_end(&mut start).map_err(unreadable)?;
    Ok(match headers::parse(&start, &mut *media)? {
        Some(header) => Box::new(pcm::PcmDecoder::new(media, header)?),
        None => guarded(|| packets::open(media, &start))?,
    })
}

/// Third-party demuxers and codecs can panic on damaged files; that must not end the run.
pub(crate) fn guarded<T>(decode: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(decode)).unwrap_or_else(|_| Err(damaged("the decoder gave up")))
}

/// The stages between a decoder and the caller.
struct Stream {
    decoder: Box<dyn Decoder>,
    layout: Layout,
    channel: Option<usize>,
    /// The frames to deliver, and the next frame that the decoder will give.
    wanted: Range<u64>,
    position: u64,
    mixer: Mixer,
    resampler: Resampler,
}

impl Stream {
    fn new(mut decoder: Box<dyn Decoder>, span: Option<(f64, f64)>, channel: Option<usize>) -> Result<Self> {
        let layout = decoder.layout();
        if let Some(channel) = channel.filter(|&channel| channel >= layout.channels) {
            return Err(unusable(format!(
                "has no channel {}, only {}; --channel counts from 1",
                channel + 1,
                layout.channels
            )));
        }
        let frame = |seconds: f64| (seconds * f64::from(layout.rate)).round() as u64;
        let wanted = span.map_or(0..u64::MAX, |(start, end)| frame(start)..frame(end).max(frame(start)));
        let position = if wanted.start > 0 { guarded(|| decoder.seek(wanted.start))? } else { 0 };
        let resampler = Resampler::new(layout.rate);
        Ok(Self { decoder, layout, channel, wanted, position, mixer: Mixer::default(), resampler })
    }

    fn next_block(&mut self) -> Result<(Vec<f32>, bool)> {
        let remaining = self.wanted.end.saturating_sub(self.position);
        let (parts, ended) = guarded(|| self.decoder.next_block(remaining))?;
        let parts = parts.into_iter().map(|part| self.wanted_part(part)).collect();
        self.layout.check_length(self.position.saturating_sub(self.wanted.start))?;
        let last = ended || self.position >= self.wanted.end;
        Ok((self.resampler.push(self.mixer.mix(parts), last), last))
    }

    fn wanted_part(&mut self, mut channels: Channels) -> Channels {
        if let Some(channel) = self.channel {
            channels = vec![channels.swap_remove(channel)];
        }
        let frames = channels[0].len() as u64;
        let end = frames.min(self.wanted.end.saturating_sub(self.position));
        let early = self.wanted.start.saturating_sub(self.position).min(end);
        self.position += frames;
        for samples in &mut channels {
            samples.truncate(end as usize);
            samples.drain(..early as usize);
            if !self.layout.integers {
                self.mixer.replace_non_finite(samples);
            }
        }
        channels
    }

    fn run(mut self, consume: &mut dyn FnMut(Vec<f32>) -> ControlFlow<()>) -> Result<AudioInfo> {
        let mut delivered = 0;
        let mut deliver = |block: Vec<f32>| {
            delivered += block.len();
            if block.is_empty() { ControlFlow::Continue(()) } else { consume(block) }
        };
        let (mut block, mut last) = self.next_block()?;
        let finished = loop {
            if last {
                let _ = deliver(block);
                break true;
            }
            let mut next = None;
            let flow = rayon::in_place_scope(|scope| {
                scope.spawn(|_| next = Some(self.next_block()));
                deliver(block)
            });
            if flow.is_break() {
                break false;
            }
            (block, last) = next.expect("the scope waits for its task")?;
        };

        let seconds_at = |frame: u64| frame as f64 / f64::from(self.layout.rate);
        let end = seconds_at(self.position);
        if delivered == 0 && self.wanted.start > 0 {
            let start = seconds_at(self.wanted.start);
            return Err(unusable(format!("has no audio in the segment from {start:.2} s; check its times")));
        } else if delivered == 0 {
            return Err(unusable("holds no samples; record or export it again"));
        }
        let mut warnings = self.decoder.warnings();
        if finished && self.wanted.end != u64::MAX && seconds_at(self.wanted.end) > end + 0.05 {
            warnings.push(format!("the audio ends at {end:.2} s, before the segment does"));
        }
        if self.mixer.replaced() > 0 {
            warnings.push(format!("{} NaN or infinite samples were read as silence", self.mixer.replaced()));
        }
        Ok(AudioInfo { rate: self.layout.stated_rate, seconds: delivered as f64 / f64::from(RATE), warnings })
    }

    fn collect(self, longest_seconds: u64) -> Result<(Vec<f32>, AudioInfo)> {
        let longest = longest_seconds.saturating_mul(RATE.into());
        let mut samples = Vec::new();
        let info = self.run(&mut |block| {
            if samples.is_empty() {
                samples = block;
            } else {
                samples.extend(block);
            }
            if samples.len() as u64 > longest { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        if samples.len() as u64 > longest {
            return Err(unusable(format!(
                "is longer than the limit of {} minutes; split it",
                longest_seconds / 60
            )));
        }
        Ok((samples, info))
    }
}

fn check_rate(rate: u32) -> Result<()> {
    if RATES.contains(&rate) {
        return Ok(());
    }
    let (lowest, highest) = RATES.into_inner();
    Err(unusable(format!("a sample rate of {rate} Hz is outside the limits of {lowest} to {highest} Hz")))
}

fn unusable(reason: impl Into<String>) -> Error {
    Error::new(ErrorKind::Audio, reason)
}

fn unreadable(cause: std::io::Error) -> Error {
    Error::new(ErrorKind::Read, format!("cannot be read: {cause}"))
}

const CONVERT: &str = "convert it with `ffmpeg -i FILE out.wav`";

fn damaged(detail: &str) -> Error {
    unusable(format!("the audio is damaged ({detail}); export it again, or {CONVERT}"))
}

fn unsupported(format: &str) -> Error {
    unusable(format!("is {format}, which isophone does not read; {CONVERT}"))
}

fn cut_short(found: u64, stated: u64, rate: u32) -> String {
    let [found, stated] = [found, stated].map(|frames| frames as f64 / f64::from(rate));
    format!(
        "the file is truncated or has lost a part: it holds {found:.2} s of the {stated:.2} s that it states"
    )
}
