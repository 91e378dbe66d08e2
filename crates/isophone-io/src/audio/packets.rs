//! Compressed and container formats: FLAC, MP3, Ogg, WebM, MP4, CAF and ADPCM.
//!
//! Packets are gathered into runs of a few seconds. Each run gets a fresh decoder, warmed on the packets
//! before it, so runs decode in parallel and give the same samples at any thread count.

use std::collections::VecDeque;
use std::ops::Range;

use rayon::prelude::*;
use symphonia::core::codecs::audio::AudioCodecParameters;
use symphonia::core::codecs::audio::well_known::{
    CODEC_ID_FLAC, CODEC_ID_MP3, CODEC_ID_OPUS, CODEC_ID_VORBIS,
};
use symphonia::core::formats::{SeekMode, SeekTo, Track};
use symphonia::core::io::MediaSource;
use symphonia::core::packet::Packet;
use symphonia::core::units::Timestamp;

use super::codec::{self, Codec, OPUS_RATE};
use super::demux::{Demuxer, is_mp4};
use super::edits::Edited;
use super::{Channels, Decoder, Layout, cut_short, damaged, mp4, opening, unsupported};
use crate::Result;

const RUNS_A_BLOCK: usize = 4;
const LONGEST_GAP_SECONDS: u64 = 60;
/// For packets that do not state their length.
const TYPICAL_PACKET_FRAMES: u64 = 1024;

struct PacketDecoder {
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
    /// Frames of silence still to be put before the first packet.
    lost_opening: u64,
    stated_frames: Option<u64>,
    /// Whether time stamps are exact, so that a jump in them means lost packets.
    exact_times: bool,
    /// The last packets decoded, to warm the next run.
    history: Vec<Packet>,
    position: u64,
    damaged_frames: u64,
}

/// `start` is the first bytes of the file.
pub(super) fn open(mut media: Box<dyn MediaSource>, start: &[u8]) -> Result<Box<dyn Decoder>> {
    let movie = is_mp4(start).then(|| mp4::sound_track(&mut *media)).flatten().unwrap_or_default();
    let lost_opening = opening::is_lost(&mut *media, start);
    let mut track = PacketDecoder::new(media, start, &movie)?;
    if lost_opening {
        track.restore_opening();
    }
    let Some(&(first, _)) = movie.edits.first() else { return Ok(Box::new(track)) };
    let frames = |&(start, seconds): &(u64, f64)| {
        let start = track.frames(start.checked_sub(first)?);
        Some(start..start.saturating_add((seconds * f64::from(track.layout.rate)).round() as u64))
    };
    let kept: Option<Vec<_>> = movie.edits.iter().map(frames).collect();
    let kept = kept.filter(|kept| kept.is_sorted_by_key(|part| part.start));
    let mut kept = kept.ok_or_else(|| unsupported("a movie whose parts were put in another order"))?;
    for index in 1..kept.len() {
        kept[index - 1].end = kept[index - 1].end.min(kept[index].start);
    }
    Ok(Box::new(Edited::new(track, kept)))
}

impl PacketDecoder {
    fn new(media: Box<dyn MediaSource>, start: &[u8], movie: &mp4::SoundTrack) -> Result<Self> {
        let (mut demuxer, track, mut parameters) = Demuxer::open(media, start)?;
        if movie.is_wide_big_endian {
            parameters.codec = codec::big_endian(parameters.codec);
        }
        let container = demuxer.reader.format_info().short_name;
        let whole = *demuxer.reader.media_info();
        // Without a stated delay an MP3's length is a guess, and trimming to it would cut speech off.
        let trim =
            parameters.codec == CODEC_ID_VORBIS || parameters.codec == CODEC_ID_MP3 && track.delay.is_some();

        let layout = measure(&mut demuxer, &parameters, trim)?;
        let frames_a_tick = track.time_base.map_or(1.0, |base| {
            f64::from(base.numer.get()) * f64::from(layout.rate) / f64::from(base.denom.get())
        });
        let first = &demuxer.queue[0];
        let trimmed = match parameters.codec {
            CODEC_ID_VORBIS => first.trim_start.get() as i64,
            CODEC_ID_MP3 => track.delay.unwrap_or(0).into(),
            _ => 0,
        };
        let origin = first.pts.get().saturating_add(trimmed);
        let delay = match movie.priming {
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
        // The length of a Matroska file with one track is that track's.
        let stated_frames = stated_frames.or_else(|| {
            let seconds = whole.time_base?.calc_duration(whole.duration?)?.as_secs_f64();
            (container == "matroska" && demuxer.reader.tracks().len() == 1)
                .then_some((seconds * f64::from(layout.rate)) as u64)
        });
        // A movie states the length of its track before the start was trimmed.
        let stated_frames =
            stated_frames.map(|frames| frames.saturating_sub(movie.priming.map_or(0, |_| delay)));
        layout.check_length(stated_frames.unwrap_or(0))?;
        Ok(Self {
            demuxer,
            parameters,
            trim,
            layout,
            frames_a_tick,
            origin,
            delay,
            lost_opening: 0,
            stated_frames,
            exact_times: matches!(container, "ogg" | "flac"),
            history: Vec::new(),
            position: 0,
            damaged_frames: 0,
        })
    }

    /// Makes up for packets before the first with silence, up to a minute of it.
    fn restore_opening(&mut self) {
        let frames = self.frames(self.origin.max(0) as u64);
        if frames < LONGEST_GAP_SECONDS * u64::from(self.layout.rate) {
            (self.lost_opening, self.origin) = (frames, self.origin.min(0));
        }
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
        if self.exact_times && (rate / 50..LONGEST_GAP_SECONDS * rate).contains(&frames) { frames } else { 0 }
    }

    fn remember(&mut self, packet: Packet) {
        if self.history.len() > codec::pre_roll(&self.parameters) {
            self.history.remove(0);
        }
        self.history.push(packet);
    }

    /// Notes that the first `frames` were passed over, and returns the position reached.
    fn skipped(&mut self, frames: u64) -> u64 {
        (self.position, self.delay) = (frames.saturating_sub(self.delay), self.delay.saturating_sub(frames));
        self.position
    }

    /// Seeks by adding up the lengths of Opus packets, since browsers stamp them with a wall clock.
    fn count_up_to(&mut self, frame: u64) -> Result<u64> {
        let mut passed = 0;
        while let Some(packet) = self.demuxer.next()? {
            let length = opus_pure::packet::samples(&packet.data, self.layout.rate as i32)
                .map_or_else(|_| self.packet_frames(&packet), |frames| frames as u64);
            if passed + length > frame.saturating_add(self.delay) {
                self.demuxer.queue.push_front(packet);
                break;
            }
            passed += length;
            self.remember(packet);
        }
        Ok(self.skipped(passed))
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
            return Layout { rate, stated_rate, channels, integers: parameters.codec == CODEC_ID_FLAC }
                .checked();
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
        let container = self.demuxer.reader.format_info().short_name;
        if self.parameters.codec == CODEC_ID_OPUS && container != "ogg" {
            return self.count_up_to(frame);
        } else if frame <= lead + self.lost_opening || container == "matroska" {
            return Ok(0);
        }
        self.lost_opening = 0;
        let time_stamp = |frame: u64| {
            self.origin.saturating_add((frame.saturating_add(self.delay) as f64 / self.frames_a_tick) as i64)
        };
        let (early, target) = (time_stamp(frame - lead), time_stamp(frame));
        let to = SeekTo::Timestamp { ts: Timestamp::new(early), track_id: self.demuxer.track };
        // Where seeking fails, or as in ADPCM goes astray, the loop below skips packets without decoding them.
        let seekable = !matches!(container, "wave" | "aiff");
        if seekable && self.demuxer.reader.seek(SeekMode::Accurate, to).is_ok() {
            self.demuxer.queue.clear();
        }
        while let Some(packet) = self.demuxer.next()? {
            if packet.pts.get() > target {
                self.demuxer.queue.push_front(packet);
                break;
            }
            self.remember(packet);
        }
        if let Some(holding_target) = self.history.pop() {
            self.demuxer.queue.push_front(holding_target);
        }
        let reached = self.demuxer.queue.front().map_or(target, |packet| packet.pts.get());
        let decoded = self.frames(reached.saturating_sub(self.origin).max(0) as u64);
        Ok(self.skipped(decoded))
    }

    fn next_block(&mut self, wanted: u64) -> Result<(Vec<Channels>, bool)> {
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
        let missing = std::mem::take(&mut self.lost_opening);
        let silence =
            (missing > 0).then(|| (vec![vec![0.0; missing as usize]; self.layout.channels], missing));
        let mut parts = Vec::new();
        for (mut channels, lost) in silence.into_iter().chain(decoded) {
            let dropped = self.delay.min(channels[0].len() as u64);
            channels.iter_mut().for_each(|channel| drop(channel.drain(..dropped as usize)));
            self.delay -= dropped;
            self.position += channels[0].len() as u64;
            self.damaged_frames += lost;
            parts.push(channels);
        }
        self.history =
            packets.split_off(packets.len().saturating_sub(codec::pre_roll(&self.parameters).max(1)));
        Ok((parts, self.demuxer.ended && self.demuxer.queue.is_empty()))
    }

    fn warnings(&self) -> Vec<String> {
        let rate = self.layout.rate;
        let seconds = |frames: u64| frames as f64 / f64::from(rate);
        // Stated lengths may count the encoder's delay, and a last packet as if it were full.
        let exact = self.parameters.codec == CODEC_ID_MP3;
        let slack = if exact { 0 } else { (u64::from(rate) / 6).max(4096) };
        let missing = |stated: &u64| self.demuxer.ended && *stated > self.position + slack;
        let mut warnings = Vec::new();
        if let Some(stated) = self.stated_frames.filter(missing) {
            warnings.push(cut_short(self.position, stated, rate));
        } else if self.demuxer.ended && self.demuxer.broke_off {
            warnings.push(format!("the file is truncated or damaged after {:.2} s", seconds(self.position)));
        }
        if self.damaged_frames > 0 {
            warnings
                .push(format!("{:.2} s of damaged audio were read as silence", seconds(self.damaged_frames)));
        }
        warnings
    }
}
