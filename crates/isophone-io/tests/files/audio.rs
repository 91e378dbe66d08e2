use std::f64::consts::TAU;
use std::ops::ControlFlow;

use isophone_io::audio::{AudioSource, RATE, decode_bytes, read_all, read_blocks, resample, wav_bytes};
use rand::RngExt;

use crate::{assert_refused, damage, put, seeded, shared};

pub fn tone(hertz: f64, rate: u32, seconds: f64) -> Vec<f32> {
    let count = (seconds * f64::from(rate)).round() as usize;
    (0..count).map(|n| (0.5 * (TAU * hertz * n as f64 / f64::from(rate)).sin()) as f32).collect()
}

fn wave(
    tag: u16,
    channels: u16,
    rate: u32,
    frame_bytes: u16,
    bits: u16,
    extra: &[u8],
    data: &[u8],
) -> Vec<u8> {
    let format = [
        &tag.to_le_bytes()[..],
        &channels.to_le_bytes(),
        &rate.to_le_bytes(),
        &(rate * u32::from(frame_bytes)).to_le_bytes(),
        &frame_bytes.to_le_bytes(),
        &bits.to_le_bytes(),
        extra,
    ]
    .concat();
    let chunk = |name: &[u8], body: &[u8]| [name, &(body.len() as u32).to_le_bytes(), body].concat();
    chunk(b"RIFF", &[&b"WAVE"[..], &chunk(b"fmt ", &format), &chunk(b"data", data)].concat())
}

pub fn float_wave(channels: &[&[f32]], rate: u32) -> Vec<u8> {
    let frames = (0..channels[0].len()).flat_map(|n| channels.iter().map(move |channel| channel[n]));
    let count = channels.len() as u16;
    wave(3, count, rate, 4 * count, 32, &[], &frames.flat_map(f32::to_le_bytes).collect::<Vec<_>>())
}

/// IMA ADPCM noise: the one compressed format that needs no encoder.
fn adpcm_wave(rate: u32, blocks: usize) -> Vec<u8> {
    let mut random = seeded(1);
    let data: Vec<u8> =
        (0..256 * blocks).map(|n| if n % 256 < 4 { 0 } else { random.random::<u8>() & 0xbb }).collect();
    wave(0x11, 1, rate, 256, 4, &[2, 0, 0xf9, 1], &data)
}

fn sphere(fields: &str, data: &[u8]) -> Vec<u8> {
    [
        format!("{:1024}", format!("NIST_1A\n   1024\nsample_rate -i 16000\n{fields}end_head\n")).as_bytes(),
        data,
    ]
    .concat()
}

fn largest_difference(a: &[f32], b: &[f32]) -> f32 {
    assert_eq!(a.len(), b.len());
    a.iter().zip(b).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max)
}

#[test]
fn every_sample_format_has_the_same_scale() {
    let shorts = [0i16, 256, -256, 16384, -32768, 512];
    let expected = shorts.map(|short| f32::from(short) / 32768.0);
    let bytes =
        |encode: &dyn Fn(i16) -> Vec<u8>| shorts.iter().flat_map(|&short| encode(short)).collect::<Vec<u8>>();
    let (little, big) = (bytes(&|s| s.to_le_bytes().into()), bytes(&|s| s.to_be_bytes().into()));
    let extensible = [&[22, 0, 16, 0, 4, 0, 0, 0, 1, 0][..], &[0; 14]].concat();
    let aiff = b"FORM\0\0\0\x3aAIFFCOMM\0\0\0\x12\0\x01\0\0\0\x06\0\x10\x40\x0c\xfa\0\0\0\0\0\0\0SSND\0\0\0\x14\0\0\0\0\0\0\0\0";
    let files = [
        wav_bytes(&expected, RATE),
        float_wave(&[&expected], RATE),
        wave(1, 1, RATE, 1, 8, &[], &bytes(&|s| vec![(s / 256 + 128) as u8])),
        wave(1, 1, RATE, 3, 24, &[], &bytes(&|s| (i32::from(s) << 8).to_le_bytes()[..3].into())),
        wave(1, 1, RATE, 4, 32, &[], &bytes(&|s| (i32::from(s) << 16).to_le_bytes().into())),
        wave(3, 1, RATE, 8, 64, &[], &bytes(&|s| (f64::from(s) / 32768.0).to_le_bytes().into())),
        wave(0xfffe, 1, RATE, 2, 16, &extensible, &little),
        sphere("sample_byte_format -s2 01\nsample_n_bytes -i 2\n", &little),
        sphere("sample_byte_format -s2 10\nsample_count -i 6\n", &big),
        [&b".snd\0\0\0\x18\xff\xff\xff\xff\0\0\0\x03\0\0\x3e\x80\0\0\0\x01"[..], &big].concat(),
        [&aiff[..], &big].concat(),
    ];
    for (index, file) in files.into_iter().enumerate() {
        assert_eq!(decode_bytes(file).unwrap().0, expected, "file {index}");
    }
}

#[test]
fn unfinished_headers_do_not_lose_samples() {
    let whole = wav_bytes(&tone(440.0, RATE, 0.5), RATE);
    let expected = decode_bytes(whole.clone()).unwrap();
    for size in [0, 2000, 0x7fff_f000, u32::MAX] {
        let mut file = whole.clone();
        file[40..44].copy_from_slice(&size.to_le_bytes());
        assert_eq!(decode_bytes(file).unwrap(), expected, "stated size {size}");
    }
    let tagged = [&whole[..], b"LIST\0\x02\0\0", &[b'x'; 512]].concat();
    assert_eq!(decode_bytes(tagged).unwrap(), expected);
}

#[test]
fn a_truncated_file_gives_what_is_there_and_a_warning() {
    let (samples, info) =
        decode_bytes(wav_bytes(&tone(440.0, RATE, 1.0), RATE)[..44 + 8001].to_vec()).unwrap();
    assert_eq!(samples.len(), 4000);
    assert!(info.warnings[0].contains("0.25 s of the 1.00 s"));
}

#[test]
fn a_dead_or_inverted_channel_reads_as_mono() {
    let voice = tone(300.0, RATE, 0.3);
    let (inverted, hiss): (Vec<f32>, Vec<f32>) =
        voice.iter().enumerate().map(|(n, x)| (-x, 1e-4 * (n % 3) as f32)).unzip();
    let silent = vec![0.0; voice.len()];
    for channels in [[&voice, &voice], [&voice, &silent], [&hiss, &voice], [&voice, &inverted]] {
        assert_eq!(decode_bytes(float_wave(&channels.map(Vec::as_slice), RATE)).unwrap().0, voice);
    }
}

#[test]
fn a_channel_that_starts_late_is_not_lost() {
    let (left, mut right) = (tone(300.0, RATE, 90.0), tone(700.0, RATE, 90.0));
    right[..85 * RATE as usize].fill(0.0);
    let (mixed, _) = decode_bytes(float_wave(&[&left, &right], RATE)).unwrap();
    let n = 88 * RATE as usize + 5;
    assert_eq!(mixed[n], (left[n] + right[n]) / 2.0);
}

#[test]
fn samples_that_are_not_numbers_become_silence() {
    let (samples, info) = decode_bytes(float_wave(&[&[0.5, f32::NAN, f32::INFINITY, 1e38]], RATE)).unwrap();
    assert_eq!(samples, [0.5, 0.0, 0.0, 0.0]);
    assert!(info.warnings[0].starts_with("3 NaN"));
}

#[test]
fn resampling_keeps_tones_in_time_and_removes_aliases() {
    for rate in [8000, 11_025, 22_050, 32_000, 44_100, 44_101, 48_000, 96_000, 192_000] {
        let top = f64::from(rate.min(RATE)) / 2.0 - 200.0;
        for hertz in [100.0, 1234.5, top] {
            let converted = resample(&tone(hertz, rate, 2.0), rate).unwrap();
            let error = largest_difference(&converted[400..31_600], &tone(hertz, RATE, 2.0)[400..31_600]);
            assert!(converted.len() == 32_000 && error < 1e-4, "{hertz} Hz at {rate} Hz: {error}");
        }
        if rate > RATE {
            let alias = resample(&tone(8020.0, rate, 1.0), rate).unwrap();
            assert!(alias[400..15_600].iter().all(|sample| sample.abs() < 1e-4), "{rate} Hz");
        }
    }
}

#[test]
fn blocks_join_to_the_whole_at_any_thread_count() {
    let folder = tempfile::tempdir().unwrap();
    let samples = tone(321.0, 22_050, 100.0);
    let files = [
        put(&folder, "a.wav", float_wave(&[&samples], 22_050)),
        put(&folder, "b.wav", adpcm_wave(22_050, 4000)),
    ];
    for path in &files {
        let read = |threads: usize| {
            rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
                let mut blocks = Vec::new();
                let mut keep = |block: &[f32]| {
                    blocks.push(block.to_vec());
                    ControlFlow::Continue(())
                };
                read_blocks(&AudioSource::new(path), &mut keep).unwrap();
                blocks
            })
        };
        assert_eq!(read(1).len(), 3);
        assert!(read(1) == read(3));
    }
    assert!(read_all(&AudioSource::new(&files[0])).unwrap().0 == resample(&samples, 22_050).unwrap());
}

#[test]
fn a_span_is_that_part_of_the_whole() {
    let folder = tempfile::tempdir().unwrap();
    let paths = [
        put(&folder, "a.wav", wav_bytes(&tone(321.0, RATE, 9.0), RATE)),
        put(&folder, "b.wav", adpcm_wave(RATE, 300)),
    ];
    for path in paths {
        let (whole, _) = read_all(&AudioSource::new(&path)).unwrap();
        let (part, _) =
            read_all(&AudioSource { span: Some((1.25, 1.5)), ..AudioSource::new(&path) }).unwrap();
        assert!(largest_difference(&part, &whole[20_000..24_000]) < 1e-3, "{path:?}");
        assert_refused(
            read_all(&AudioSource { span: Some((50.0, 51.0)), ..AudioSource::new(&path) }),
            &["segment"],
        );
    }
}

#[test]
fn what_cannot_be_read_is_refused_by_name() {
    assert_refused(decode_bytes(wave(0x31, 1, 8000, 65, 0, &[], &[0; 65])), &["GSM", "ffmpeg"]);
    assert_refused(
        decode_bytes(sphere("sample_coding -s26 pcm,embedded-shorten-v2.00\n", &[0; 9])),
        &["shorten", "sph2pipe"],
    );
    assert_refused(decode_bytes(b"<html>Not found</html>".to_vec()), &["not audio"]);
    assert_refused(decode_bytes(Vec::new()), &["empty"]);
    assert_refused(decode_bytes(wav_bytes(&[], RATE)), &["no samples"]);
    assert_refused(decode_bytes(wav_bytes(&[0.0], 1)), &["1 Hz"]);
    assert_refused(decode_bytes(wave(1, 60_000, RATE, 2, 16, &[], &[0; 8])), &["60000 channels"]);
    assert_refused(decode_bytes(wave(1, 65, RATE, 130, 16, &[], &[0; 130])), &["65 channels", "limit is 64"]);
    assert_refused(decode_bytes(wave(1, 1, 4000, 1, 8, &[], &vec![0; 21 * 60 * 4000])), &["20 minutes"]);
}

#[test]
fn a_recording_past_the_limit_is_refused_unread() {
    let folder = tempfile::tempdir().unwrap();
    let path = put(&folder, "long.wav", wave(1, 1, 4000, 1, 8, &[], &[]));
    std::fs::File::options().write(true).open(&path).unwrap().set_len(25 * 3600 * 4000).unwrap();
    assert_refused(read_all(&AudioSource::new(path)), &["long.wav", "25.0 hours", "24 hours"]);
    assert_refused(decode_bytes(sphere("sample_count -i 99999999999999\n", &[0; 8])), &["24 hours"]);
}

#[test]
fn damaged_files_give_finite_samples_or_an_error() {
    let samples = tone(440.0, RATE, 0.05);
    let files = [
        wav_bytes(&samples, RATE),
        float_wave(&[&samples, &samples], 8000),
        sphere("channel_count -i 2\n", &[1; 99]),
    ];
    let mut random = seeded(2);
    for file in files.iter().cycle().take(600) {
        if let Ok((samples, _)) = decode_bytes(damage(file, &mut random)) {
            assert!(samples.iter().all(|sample| sample.is_finite()));
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn the_shared_examples_are_read_whole_and_in_time() {
    let folder = shared("formats/audio");
    let (original, _) = read_all(&AudioSource::new(folder.join("ref_pcm16.wav"))).unwrap();
    let original = ndarray::aview1(&original[4000..14_000]);
    for entry in std::fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_name().unwrap().to_str().unwrap();
        if name == "wav_gsm610.wav" {
            assert_refused(read_all(&AudioSource::new(&path)), &["GSM", "ffmpeg"]);
            continue;
        }
        let (samples, info) = read_all(&AudioSource::new(&path)).unwrap();
        let truncated = name == "wav_truncated.wav";
        assert_eq!(info.warnings.len(), usize::from(truncated), "{name}");
        let lengths = if truncated {
            15_000..15_001
        } else if name.starts_with("browser") {
            24_000..27_000
        } else {
            25_120..27_000
        };
        assert!(lengths.contains(&samples.len()), "{name}: {}", samples.len());
        let states_no_delay =
            ["browser", "no_xing", "vbr_piped", "adts", "fragmented"].iter().any(|part| name.contains(part));
        let likeness = |start: usize| {
            let part = ndarray::aview1(&samples[start..start + original.len()]);
            part.dot(&original) / (part.dot(&part) * original.dot(&original)).sqrt()
        };
        let starts = if states_no_delay { 2000..9000 } else { 4000..4001 };
        assert!(starts.map(likeness).any(|likeness| likeness > 0.95), "{name}");
    }
}
