//! WAV files on their way out.

/// A chunk that names the program, by which a later run knows that it may replace the file.
const SIGNATURE: &[u8] = b"LIST\x1a\0\0\0INFOISFT\x0e\0\0\0isophone tube\0";

/// A mono 16-bit WAV file. Samples beyond ±1 are clipped.
pub fn wav_bytes(samples: &[f32], rate: u32) -> Vec<u8> {
    let size = u32::try_from(2 * samples.len()).unwrap_or(u32::MAX);
    let mut bytes = Vec::with_capacity(44 + 2 * samples.len());
    bytes.extend(b"RIFF");
    bytes.extend(size.saturating_add(36).to_le_bytes());
    bytes.extend(b"WAVEfmt \x10\0\0\0\x01\0\x01\0");
    bytes.extend(rate.to_le_bytes());
    bytes.extend(rate.saturating_mul(2).to_le_bytes());
    bytes.extend(b"\x02\0\x10\0data");
    bytes.extend(size.to_le_bytes());
    bytes.extend(samples.iter().flat_map(|sample| ((sample * 32768.0).round() as i16).to_le_bytes()));
    bytes
}

/// The same, marked as synthetic speech of ours.
pub fn signed_wav_bytes(samples: &[f32], rate: u32) -> Vec<u8> {
    let mut wav = wav_bytes(samples, rate);
    wav.extend(SIGNATURE);
    let size = wav.len() as u32 - 8;
    wav[4..8].copy_from_slice(&size.to_le_bytes());
    wav
}

pub fn is_signed(wav: &[u8]) -> bool {
    wav.ends_with(SIGNATURE)
}
