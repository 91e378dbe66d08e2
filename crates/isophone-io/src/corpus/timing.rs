//! Label times that only the audio can settle: where they start from, and what they count.

use std::ops::ControlFlow;
use std::path::Path;

use crate::audio::{self, AudioSource};
use crate::labels::{Annotation, Clock};
use crate::{Error, ErrorKind, Result, text};

/// How far the end of the labels may be from the end of the audio, and still be that end.
const SLACK_SECONDS: f64 = 0.1;
/// P2FA starts every TextGrid at the centre of its first frame, which is no offset.
const SMALLEST_OFFSET_SECONDS: f64 = 0.02;

/// Makes the times seconds from the start of `audio`, which is decoded only where that is in doubt.
pub(super) fn fit(annotation: &mut Annotation, audio: &AudioSource) -> Result<()> {
    let last = annotation.tiers.iter().flat_map(|tier| &tier.intervals).map(|i| i.end).fold(0.0, f64::max);
    match std::mem::take(&mut annotation.clock) {
        Clock::Seconds => {}
        Clock::From(start) => {
            if start.abs() >= SMALLEST_OFFSET_SECONDS && is_excerpt(start, annotation.end, seconds(audio)?) {
                annotation.retime(|time| time - start);
            }
        }
        Clock::Media(origins) => {
            let name =
                text::canonical(&audio.path.file_name().unwrap_or_default().to_string_lossy()).to_lowercase();
            let is = |file: &str, part: fn(&Path) -> Option<&std::ffi::OsStr>| {
                part(Path::new(&text::canonical(file).to_lowercase())) == part(Path::new(&name))
            };
            let find = |part| origins.iter().find(|(file, _)| is(file, part));
            if let Some((_, origin)) = find(Path::file_name).or_else(|| find(Path::file_stem)) {
                annotation.retime(|time| time + (origin - origins[0].1));
            }
        }
        Clock::Samples => {
            let scale = f64::from(audio::RATE) / f64::from(audio::open(&audio.path)?.layout().stated_rate);
            // Labels that end with the audio only at 16 kHz were made before it was resampled.
            if scale != 1.0 && (last - seconds(audio)?).abs() > SLACK_SECONDS {
                annotation.retime(|time| time * scale);
            }
        }
        Clock::Unstated => {
            let rate = f64::from(audio::open(&audio.path)?.layout().stated_rate);
            let units = units_a_second(last, seconds(audio)?, rate)?;
            annotation.retime(|time| time / units);
        }
    }
    Ok(())
}

fn seconds(source: &AudioSource) -> Result<f64> {
    Ok(audio::read_blocks(source, &mut |_| ControlFlow::Continue(()))?.seconds)
}

/// Praat can keep the times of a part that it extracts, but an audio file always starts at 0. The audio is that
/// part, unless it is long enough to be the whole.
fn is_excerpt(start: f64, end: f64, seconds: f64) -> bool {
    if start < 0.0 {
        (seconds - (end - start)).abs() < (seconds - end).abs()
    } else {
        seconds < end - SLACK_SECONDS.min(start / 2.0)
    }
}

/// The largest unit in which the labels fit the audio.
fn units_a_second(last: f64, seconds: f64, rate: f64) -> Result<f64> {
    const FRAMES_AND_MILLISECONDS: [f64; 2] = [100.0, 1000.0];
    let fills = |units: &f64| (seconds / 2.0..=seconds + SLACK_SECONDS).contains(&(last / units));
    let units = FRAMES_AND_MILLISECONDS.into_iter().chain([rate, f64::from(audio::RATE)]).find(fills);
    units.or((last <= 2.0 * seconds).then_some(1.0)).ok_or_else(|| {
        let reason = format!(
            "its times run to {last} and the audio lasts {seconds:.2} s, so their unit is unknown; write them in seconds"
        );
        Error::new(ErrorKind::Labels, reason)
    })
}
