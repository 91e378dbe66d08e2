//! Compressed and container formats: FLAC, MP3, Ogg, WebM, MP4, AIFF, CAF and ADPCM.
//!
//! Packets are gathered into runs of a few seconds. Each run gets a fresh decoder, warmed on the packets
//! before it, so runs decode in parallel and give the same samples at any thread count.

use std::collections::VecDeque;
use std::io::SeekFrom;
use std::ops::Range;

use rayon::prelude::*;
use symphonia::core::codecs::audio::AudioCodecParameters;
use symphonia::core::codecs::audio::well_known::{CODEC_ID_MP3, CODEC_ID_OPUS, CODEC_ID_VORBIS};
use symphonia::core::errors::Error as MediaError;
use symphonia::core::formats::{FormatReader, SeekMode, SeekTo, Track, TrackType};
use symphonia::core::io::{MediaSource, MediaSourceStream};
use symphonia::core::packet::Packet;
use symphonia::core::units::Timestamp;

use super::codec::{self, Codec, OPUS_RATE};
use super::{CONVERT, Channels, Decoder, Layout, cut_short, damaged, mp4, unreadable, unsupported, unusable};
use crate::Result;

const RUNS_A_BLOCK: usize = 4;
/// For packets that do not state their length.
const TYPICAL_PACKET_FRAMES: u64 = 1024;

pub(super) struct PacketDecoder {
    demuxer: Demuxer,
    parameters: AudioCodecParameters,
    trim: bool,
    layout: Layout,
    /// Decoded frames in one unit of the track's time stamps.
    frames_a_tick: f64,
    /// The time stamp of the first decoded frame.
    origin: i64,
    /// Encoder delay still to be dropped, in frames.
    delay: u64,
    stated_frames: Option<u64>,
    /// Whether time stamps are exact, so that a jump in them means lost packets.
    exact_times: bool,
    /// The last packets decoded, to warm the next run.
    history: Vec<Packet>,
    position: u64,
    damaged_frames: u64,
}

struct Demuxer {
    reader: Box<dyn FormatReader>,
    track: u32,
    /// Packets read ahead.
    queue: VecDeque<Packet>,
    ended: bool,
    /// Whether the end came in the middle of something.
    broke_off: bool,
}

impl Demuxer {
    fn next(&mut self) -> Result<Option<Packet>> {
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
                    (self.ended, self.broke_off) = (true, self.reader.format_info().short_name == "ogg");
                }
                Err(_) => (self.ended, self.broke_off) = (true, true),
            }
        }
        Ok(None)
    }
}

/// The demuxer would otherwise search a megabyte of any file for something like an MPEG frame.
fn looks_like_audio(start: &[u8]) -> bool {
    const MAGIC: [&[u8]; 7] = [b"RIFF", b"fLaC", b"OggS", b"FORM", b"caff", b"ID3", b"\x1a\x45\xdf\xa3"];
    let mut unpadded = start.iter().skip_while(|&&byte| byte == 0);
    let mpeg =
        unpadded.next().is_none_or(|&byte| byte == 0xff) && unpadded.next().is_none_or(|&byte| byte >= 0xe0);
    mpeg || is_mp4(start) || MAGIC.iter().any(|magic| start.starts_with(magic))
}

fn is_mp4(start: &[u8]) -> bool {
    matches!(start.get(4..8), Some(b"ftyp" | b"moov" | b"mdat" | b"wide" | b"free"))
}

impl PacketDecoder {
    pub fn new(mut media: Box<dyn MediaSource>, start: &[u8]) -> Result<Self> {
        if !looks_like_audio(start) {
            return Err(unusable(format!(
                "is not audio in a format that isophone reads; if it plays, {CONVERT}"
            )));
        }
        let priming = if is_mp4(start) { mp4::priming(&mut *media) } else { None };
        media.seek(SeekFrom::Start(0)).map_err(unreadable)?;
        let stream = MediaSourceStream::new(media, Default::default());
        let reader = symphonia::default::get_probe()
            .probe(&Default::default(), stream, Default::default(), Default::default())
            .map_err(|cause| damaged(&cause.to_string()))?;
        let track = reader.first_track(TrackType::Audio).cloned();
        let parameters = track.as_ref().and_then(|track| track.codec_params.as_ref()?.audio().cloned());
        let (track, parameters) = track.zip(parameters).ok_or_else(|| unusable("has no sound track"))?;
        let container = reader.format_info().short_name;
        // Without a stated delay an MP3's length is a guess, and trimming to it would cut speech off.
        let trim =
            parameters.codec == CODEC_ID_VORBIS || parameters.codec == CODEC_ID_MP3 && track.delay.is_some();
        let mut demuxer =
            Demuxer { reader, track: track.id, queue: VecDeque::new(), ended: false, broke_off: false };

        let layout = measure(&mut demuxer, &parameters, trim)?;
        let frames_a_tick = track.time_base.map_or(1.0, |base| {
            f64::from(base.numer.get()) * f64::from(layout.rate) / f64::from(base.denom.get())
        });
        let first = &demuxer.queue[0];
        let origin = first.pts.get().saturating_add(if trim { first.trim_start.get() as i64 } else { 0 });
        let delay = match priming {
            Some(ticks) => (ticks as f64 * frames_a_tick).round() as u64,
            None if trim => 0,
            None => stated_delay(&track, &parameters, is_mp4(start), frames_a_tick, origin),
        };
        let guessed = matches!(container, "aac" | "matroska") || parameters.codec == CODEC_ID_MP3 && !trim;
        let stated_frames = track.num_frames.filter(|_| !guessed);
        let stated_frames = stated_frames.map(|frames| {
            (frames as f64 * if parameters.codec == CODEC_ID_OPUS { frames_a_tick } else { 1.0 }) as u64
        });
        // A WAV header written to a pipe states the largest size there is.
        let stated_frames = stated_frames.filter(|&frames| container != "wave" || frames < 1 << 30);
        layout.check_length(stated_frames.unwrap_or(0))?;
        Ok(Self {
            demuxer,
            parameters,
            trim,
            layout,
            frames_a_tick,
            origin,
            delay,
            stated_frames,
            exact_times: matches!(container, "ogg" | "flac"),
            history: Vec::new(),
            position: 0,
            damaged_frames: 0,
        })
    }

    fn frames(&self, ticks: u64) -> u64 {
        (ticks as f64 * self.frames_a_tick).round() as u64
    }

    /// A packet's length for planning, within what any codec allows.
    fn packet_frames(&self, packet: &Packet) -> u64 {
        match self.frames(packet.dur.get()) {
            0 => TYPICAL_PACKET_FRAMES,
            frames => frames.clamp(16, 1 << 16),
        }
    }

    /// The frames missing between two packets, up to a minute.
    fn gap(&self, before: &Packet, after: &Packet) -> u64 {
        let expected = before.pts.saturating_add(before.block_dur());
        let frames = after.pts.duration_from(expected).map_or(0, |ticks| self.frames(ticks.get()));
        let rate = u64::from(self.layout.rate);
        if self.exact_times && (rate / 50..60 * rate).contains(&frames) { frames } else { 0 }
    }

    /// Damaged and missing packets become silence, so that later labels stay in time. Returns its length too.
    fn decode_run(&self, packets: &[Packet], run: Range<usize>) -> Result<(Channels, u64)> {
        let mut codec = Codec::new(&self.parameters, self.trim)?;
        let expected =
            packets[run.clone()].iter().map(|packet| self.packet_frames(packet)).sum::<u64>() as usize;
        let mut channels: Channels =
            (0..self.layout.channels).map(|_| Vec::with_capacity(expected)).collect();
        for packet in &packets[run.start.saturating_sub(codec::pre_roll(&self.parameters))..run.start] {
            codec.decode(packet, &mut channels);
            channels.iter_mut().for_each(Vec::clear);
        }
        let mut lost = 0;
        let mut pad = |channels: &mut Channels, frames: u64| {
            channels.iter_mut().for_each(|channel| channel.resize(channel.len() + frames as usize, 0.0));
            lost += frames;
        };
        for index in run {
            if index > 0 {
                pad(&mut channels, self.gap(&packets[index - 1], &packets[index]));
            }
            if !codec.decode(&packets[index], &mut channels) {
                pad(&mut channels, self.packet_frames(&packets[index]));
            }
        }
        codec.retire();
        Ok((channels, lost))
    }
}

/// Decodes the first good packet to learn the layout, and leaves what it read in the demuxer's queue.
fn measure(demuxer: &mut Demuxer, parameters: &AudioCodecParameters, trim: bool) -> Result<Layout> {
    const ATTEMPTS: usize = 50;
    let mut codec = Codec::new(parameters, trim)?;
    let mut read = VecDeque::new();
    while let Some(packet) = demuxer.next()?.filter(|_| read.len() < ATTEMPTS) {
        let measured = codec.measure(&packet);
        read.push_back(packet);
        if let Some((rate, channels)) = measured {
            codec.retire();
            demuxer.queue = read;
            let stated_rate = if parameters.codec == CODEC_ID_OPUS { OPUS_RATE } else { rate };
            return Layout { rate, stated_rate, channels }.checked();
        }
    }
    Err(damaged("no sound in it could be decoded"))
}

/// The encoder delay in decoded frames, for codecs whose decoder does not drop it.
fn stated_delay(
    track: &Track,
    parameters: &AudioCodecParameters,
    mp4: bool,
    frames_a_tick: f64,
    origin: i64,
) -> u64 {
    let pre_skip = parameters.extra_data.as_ref().and_then(|head| head.get(10..12)?.try_into().ok());
    match pre_skip.filter(|_| parameters.codec == CODEC_ID_OPUS) {
        Some(bytes) => {
            let pre_skip = if mp4 { u16::from_be_bytes(bytes) } else { u16::from_le_bytes(bytes) };
            u64::from(pre_skip) / u64::from(OPUS_RATE / super::RATE)
        }
        // Matroska states it as a first time stamp below zero.
        None => track.delay.map_or((-(origin as f64) * frames_a_tick) as u64, u64::from),
    }
}

impl Decoder for PacketDecoder {
    fn layout(&self) -> Layout {
        self.layout
    }

    fn seek(&mut self, frame: u64) -> Result<u64> {
        // Long enough for any codec's pre-roll to be useful.
        let lead = u64::from(self.layout.rate);
        if frame <= lead {
            return Ok(0);
        }
        let time_stamp = |frame: u64| {
            self.origin.saturating_add((frame.saturating_add(self.delay) as f64 / self.frames_a_tick) as i64)
        };
        let (early, target) = (time_stamp(frame - lead), time_stamp(frame));
        let to = SeekTo::Timestamp { ts: Timestamp::new(early), track_id: self.demuxer.track };
        // Where the container has no index, the loop below skips packets without decoding them.
        if self.demuxer.reader.seek(SeekMode::Accurate, to).is_ok() {
            self.demuxer.queue.clear();
        }
        while let Some(packet) = self.demuxer.next()? {
            if packet.pts.get() > target {
                self.demuxer.queue.push_front(packet);
                break;
            }
            if self.history.len() > codec::pre_roll(&self.parameters) {
                self.history.remove(0);
            }
            self.history.push(packet);
        }
        if let Some(holding_target) = self.history.pop() {
            self.demuxer.queue.push_front(holding_target);
        }
        let reached = self.demuxer.queue.front().map_or(target, |packet| packet.pts.get());
        let decoded = self.frames(reached.saturating_sub(self.origin).max(0) as u64);
        (self.position, self.delay) =
            (decoded.saturating_sub(self.delay), self.delay.saturating_sub(decoded));
        Ok(self.position)
    }

    fn next_block(&mut self, wanted: u64) -> Result<(Channels, bool)> {
        let run_frames = (self.layout.block_frames() / RUNS_A_BLOCK) as u64;
        let mut packets = std::mem::take(&mut self.history);
        let (mut runs, mut total) = (Vec::new(), 0);
        let wanted = wanted.saturating_add(self.delay);
        while runs.len() < RUNS_A_BLOCK && total <= wanted {
            let (start, mut frames) = (packets.len(), 0);
            while frames < run_frames && total + frames <= wanted {
                let Some(packet) = self.demuxer.next()? else { break };
                frames +=
                    self.packet_frames(&packet) + packets.last().map_or(0, |last| self.gap(last, &packet));
                packets.push(packet);
            }
            if packets.len() == start {
                break;
            }
            runs.push(start..packets.len());
            total += frames;
        }

        let decoded: Vec<(Channels, u64)> = match &runs[..] {
            [only] => vec![self.decode_run(&packets, only.clone())?],
            _ => runs.into_par_iter().map(|run| self.decode_run(&packets, run)).collect::<Result<_>>()?,
        };
        let mut channels = vec![Vec::new(); self.layout.channels];
        for (run, lost) in decoded {
            self.damaged_frames += lost;
            for (channel, samples) in channels.iter_mut().zip(run) {
                if channel.is_empty() {
                    *channel = samples;
                } else {
                    channel.extend(samples);
                }
            }
        }
        let dropped = self.delay.min(channels[0].len() as u64);
        channels.iter_mut().for_each(|channel| drop(channel.drain(..dropped as usize)));
        self.delay -= dropped;
        self.position += channels[0].len() as u64;
        self.history =
            packets.split_off(packets.len().saturating_sub(codec::pre_roll(&self.parameters).max(1)));
        Ok((channels, self.demuxer.ended && self.demuxer.queue.is_empty()))
    }

    fn warnings(&self) -> Vec<String> {
        let rate = self.layout.rate;
        let seconds = |frames: u64| frames as f64 / f64::from(rate);
        // Stated lengths may count the encoder's delay and padding.
        let missing = |stated: &u64| self.demuxer.ended && seconds(*stated) > seconds(self.position) + 0.15;
        let mut warnings = Vec::new();
        if let Some(stated) = self.stated_frames.filter(missing) {
            warnings.push(cut_short(self.position, stated, rate));
        } else if self.demuxer.broke_off {
            warnings.push(format!("the file is truncated or damaged after {:.2} s", seconds(self.position)));
        }
        if self.damaged_frames > 0 {
            warnings
                .push(format!("{:.2} s of damaged audio were read as silence", seconds(self.damaged_frames)));
        }
        warnings
    }
}
