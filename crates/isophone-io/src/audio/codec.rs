//! Packets to samples. Symphonia decodes every codec but Opus, which it lacks, and FLAC, for which
//! it takes a third longer than rusty_flac.

use std::cell::Cell;

use opus_pure::OpusDecoder;
use rusty_flac::{FrameDecoder, StreamInfo};
use symphonia::core::audio::{Audio, GenericAudioBufferRef};
use symphonia::core::codecs::audio::well_known::{
    CODEC_ID_AAC, CODEC_ID_FLAC, CODEC_ID_MP3, CODEC_ID_OPUS, CODEC_ID_VORBIS,
};
use symphonia::core::codecs::audio::{
    AudioCodecId, AudioCodecParameters, AudioDecoder, AudioDecoderOptions, well_known,
};
use symphonia::core::packet::Packet;

use super::{Channels, RATE, damaged, unsupported};
use crate::Result;

/// Opus counts time at this rate, whatever rate it is decoded to.
pub(super) const OPUS_RATE: u32 = 48_000;

thread_local! {
    /// Building Vorbis codebooks takes longer than decoding a short clip, and a corpus shares one set.
    static IDLE_VORBIS: Cell<Option<Box<dyn AudioDecoder>>> = const { Cell::new(None) };
}

pub(super) enum Codec {
    Symphonia(Box<dyn AudioDecoder>),
    Opus { decoder: Box<OpusDecoder>, interleaved: Vec<f32> },
    Flac { decoder: FrameDecoder, planes: Vec<Vec<i32>> },
}

/// How many earlier packets a new decoder must hear before its output is right.
pub(super) fn pre_roll(parameters: &AudioCodecParameters) -> usize {
    match parameters.codec {
        CODEC_ID_VORBIS => 1,
        CODEC_ID_AAC => 2,
        // At low bit rates the bit reservoir reaches back many frames.
        CODEC_ID_MP3 => 12,
        CODEC_ID_OPUS => 24,
        _ => 0,
    }
}

/// The same PCM with its bytes the other way round.
pub(super) fn big_endian(codec: AudioCodecId) -> AudioCodecId {
    match codec {
        well_known::CODEC_ID_PCM_S24LE => well_known::CODEC_ID_PCM_S24BE,
        well_known::CODEC_ID_PCM_S32LE => well_known::CODEC_ID_PCM_S32BE,
        well_known::CODEC_ID_PCM_F32LE => well_known::CODEC_ID_PCM_F32BE,
        well_known::CODEC_ID_PCM_F64LE => well_known::CODEC_ID_PCM_F64BE,
        other => other,
    }
}

impl Codec {
    /// With `trim`, the samples that packets mark as encoder delay or padding are dropped.
    pub fn new(parameters: &AudioCodecParameters, trim: bool) -> Result<Self> {
        if parameters.codec == CODEC_ID_OPUS {
            let channels =
                parameters.extra_data.as_ref().and_then(|head| head.get(9)).map_or(1, |&count| count.into());
            let decoder = OpusDecoder::new(RATE as i32, channels)
                .map_err(|_| unsupported(&format!("Opus with {channels} channels")))?;
            const LONGEST_PACKET: usize = RATE as usize * 120 / 1000;
            return Ok(Self::Opus {
                decoder: Box::new(decoder),
                interleaved: vec![0.0; channels * LONGEST_PACKET],
            });
        }
        if parameters.codec == CODEC_ID_FLAC {
            let decoder = StreamInfo::parse(parameters.extra_data.as_deref().unwrap_or_default())
                .and_then(FrameDecoder::new)
                .map_err(|cause| damaged(&cause.to_string()))?;
            return Ok(Self::Flac {
                planes: vec![Vec::new(); decoder.streaminfo().channels as usize],
                decoder,
            });
        }
        let idle = IDLE_VORBIS.take().filter(|idle| {
            parameters.codec == CODEC_ID_VORBIS && idle.codec_params().extra_data == parameters.extra_data
        });
        let decoder = match idle {
            Some(decoder) => decoder,
            None => symphonia::default::get_codecs()
                .make_audio_decoder(parameters, &AudioDecoderOptions::default().gapless(trim))
                .map_err(|cause| unsupported(&format!("audio in a codec or profile ({cause})")))?,
        };
        Ok(Self::Symphonia(decoder))
    }

    /// Keeps a decoder that is costly to build for the next file.
    pub fn retire(self) {
        if let Self::Symphonia(mut decoder) = self
            && decoder.codec_params().codec == CODEC_ID_VORBIS
        {
            decoder.reset();
            IDLE_VORBIS.set(Some(decoder));
        }
    }

    /// The rate and channel count of what `packet` decodes to. Containers often misstate them.
    pub fn measure(&mut self, packet: &Packet) -> Option<(u32, usize)> {
        match self {
            Self::Symphonia(decoder) => {
                decoder.decode(packet).ok().map(|audio| (audio.spec().rate(), audio.num_planes()))
            }
            Self::Opus { decoder, .. } => Some((RATE, decoder.channels())),
            Self::Flac { decoder, planes } => decoder
                .decode_frame(&packet.data, planes)
                .ok()
                .map(|_| (decoder.streaminfo().sample_rate, planes.len())),
        }
    }

    /// Appends the packet's samples, or returns false if it is damaged.
    pub fn decode(&mut self, packet: &Packet, channels: &mut Channels) -> bool {
        match self {
            Self::Symphonia(decoder) => match decoder.decode(packet) {
                Ok(audio) if audio.num_planes() != channels.len() => return false,
                Ok(GenericAudioBufferRef::F32(audio)) => append(channels, audio.iter_planes()),
                Ok(audio) => {
                    let mut planes = Channels::new();
                    audio.copy_to_vecs_planar(&mut planes);
                    append(channels, planes.iter().map(Vec::as_slice));
                }
                Err(_) => return false,
            },
            Self::Flac { decoder, planes } => {
                planes.iter_mut().for_each(Vec::clear);
                if decoder.decode_frame(&packet.data, planes).is_err() {
                    return false;
                }
                let scale = 0.5f32.powi(decoder.streaminfo().bits_per_sample as i32 - 1);
                for (channel, plane) in channels.iter_mut().zip(planes) {
                    channel.extend(plane.iter().map(|&sample| sample as f32 * scale));
                }
            }
            Self::Opus { decoder, interleaved } => {
                let count = channels.len();
                let Ok(frames) = decoder.decode(&packet.data, interleaved.len() / count, interleaved) else {
                    return false;
                };
                let padding = packet.trim_end.get() / u64::from(OPUS_RATE / RATE);
                let kept = &interleaved[..frames.saturating_sub(padding as usize) * count];
                for (index, channel) in channels.iter_mut().enumerate() {
                    channel.extend(kept.chunks_exact(count).map(|frame| frame[index]));
                }
            }
        }
        true
    }
}

fn append<'a>(channels: &mut Channels, planes: impl Iterator<Item = &'a [f32]>) {
    channels.iter_mut().zip(planes).for_each(|(channel, plane)| channel.extend_from_slice(plane));
}
