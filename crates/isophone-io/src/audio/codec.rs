//! Packets to samples. Symphonia decodes every codec but Opus.

use std::cell::RefCell;

use opus_pure::OpusDecoder;
use symphonia::core::codecs::audio::well_known::{
    CODEC_ID_AAC, CODEC_ID_MP3, CODEC_ID_OPUS, CODEC_ID_VORBIS,
};
use symphonia::core::codecs::audio::{AudioCodecParameters, AudioDecoder, AudioDecoderOptions};
use symphonia::core::packet::Packet;

use super::{Channels, RATE, unsupported};
use crate::Result;

/// Opus counts time at this rate, whatever rate it is decoded to.
pub(super) const OPUS_RATE: u32 = 48_000;

thread_local! {
    /// Building Vorbis codebooks takes as long as decoding a short clip, and a corpus shares one set.
    static IDLE_VORBIS: RefCell<Option<Box<dyn AudioDecoder>>> = const { RefCell::new(None) };
}

pub(super) enum Codec {
    Symphonia { decoder: Box<dyn AudioDecoder>, planes: Channels },
    Opus { decoder: Box<OpusDecoder>, interleaved: Vec<f32> },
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
        let idle = IDLE_VORBIS.with_borrow_mut(|idle| {
            idle.take_if(|decoder| {
                parameters.codec == CODEC_ID_VORBIS
                    && decoder.codec_params().extra_data == parameters.extra_data
            })
        });
        let decoder = match idle {
            Some(decoder) => decoder,
            None => symphonia::default::get_codecs()
                .make_audio_decoder(parameters, &AudioDecoderOptions::default().gapless(trim))
                .map_err(|cause| unsupported(&format!("audio in a codec or profile ({cause})")))?,
        };
        Ok(Self::Symphonia { decoder, planes: Vec::new() })
    }

    /// Keeps a decoder that is costly to build for the next file.
    pub fn retire(self) {
        if let Self::Symphonia { mut decoder, .. } = self
            && decoder.codec_params().codec == CODEC_ID_VORBIS
        {
            decoder.reset();
            IDLE_VORBIS.set(Some(decoder));
        }
    }

    /// The rate and channel count of what `packet` decodes to. Containers often misstate them.
    pub fn measure(&mut self, packet: &Packet) -> Option<(u32, usize)> {
        match self {
            Self::Symphonia { decoder, .. } => {
                decoder.decode(packet).ok().map(|audio| (audio.spec().rate(), audio.num_planes()))
            }
            Self::Opus { decoder, .. } => Some((RATE, decoder.channels())),
        }
    }

    /// Appends the packet's samples, or returns false if it is damaged.
    pub fn decode(&mut self, packet: &Packet, channels: &mut Channels) -> bool {
        match self {
            Self::Symphonia { decoder, planes } => {
                let Ok(audio) = decoder.decode(packet) else { return false };
                if audio.num_planes() != channels.len() {
                    return false;
                }
                audio.copy_to_vecs_planar(planes);
                channels.iter_mut().zip(planes).for_each(|(channel, plane)| channel.extend_from_slice(plane));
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
