//! Checks a speaker's recordings before the speaker is judged: labels out of time, and tokens that were lost.

use isophone_core::features::FrameRate;
use isophone_core::quality::{Fit, explained_share, judge};
use isophone_core::statistics::median;

use super::reading::{LeftOut, Reader, Request, Take};
use crate::{Result, Run, counted};

/// Coders delay audio by up to this many seconds. A longer lag is a mistake, and may not be the only one.
const LONGEST_LAG: f64 = 0.15;
/// Right labels explain 0.2 to 0.6 of the variance of their tokens, and wrong ones none.
pub(super) const LEAST_EXPLAINED: f64 = 0.08;

/// The recordings whose labels fit them, read again where those had a small lag.
pub(super) fn in_time<'r>(reader: &Reader, mut takes: Vec<Take<'r>>) -> Result<Vec<Take<'r>>> {
    let mut fits = fits(&takes);
    let lag =
        |fit: &Fit| if let Fit::Lagged(frames) = fit { *frames as f64 / FrameRate::USUAL.0 } else { 0.0 };
    if fits.iter().any(|fit| matches!(fit, Fit::Lagged(_))) {
        let requests: Vec<Request> =
            takes.iter().zip(&fits).map(|(take, fit)| Request { lag: lag(fit), ..take.request }).collect();
        let moved = reader.takes(&requests)?;
        // Labels that mark only the steady part of a phone have a lag that makes them worse.
        if moved.len() != takes.len() || explained(&moved) < explained(&takes) {
            fits.iter_mut().filter(|fit| matches!(fit, Fit::Lagged(_))).for_each(|fit| *fit = Fit::InTime);
        } else {
            takes = moved;
        }
    }
    // Such labels also meet no change in the sound, yet they tell the phones apart.
    let unrelated = takes.iter().zip(&fits).filter(|(_, fit)| **fit == Fit::Unrelated).map(|(take, _)| take);
    let tell_phones_apart = explained(unrelated) > 2.0 * LEAST_EXPLAINED;
    let mut fits = fits.into_iter();
    takes.retain(|take| {
        let cause = match (fits.next(), take.request.lag) {
            (Some(Fit::Unrelated), _) if !tell_phones_apart => {
                "they explain it no better than shifted labels would; check that they belong to this recording".to_owned()
            }
            (_, lag) if lag.abs() > LONGEST_LAG => format!(
                "they are about {} throughout; check that the audio was not cut or padded after it was labelled",
                off_time(lag)
            ),
            _ => return true,
        };
        reader.run.problem(&take.request.recording.id, format!("its labels do not fit the audio: {cause}"));
        false
    });
    Ok(takes)
}

fn fits(takes: &[Take]) -> Vec<Fit> {
    let judged = |take: &Take| take.audio.is_some() && !take.is_aligned;
    let agreements: Vec<_> = takes
        .iter()
        .filter(|take| judged(take))
        .flat_map(|take| &take.audio)
        .map(|(_, check)| &check.agreement)
        .collect();
    let mut fits = judge(&agreements).into_iter();
    takes.iter().map(|take| judged(take).then(|| fits.next()).flatten().unwrap_or(Fit::InTime)).collect()
}

/// The share of the variance of the tokens' levels that their phones explain.
pub(super) fn explained<'t, 'r: 't>(takes: impl IntoIterator<Item = &'t Take<'r>>) -> f64 {
    explained_share(takes.into_iter().flat_map(|take| &take.cuts).map(|cut| {
        let path = &cut.courses[0].path;
        (cut.token.phone.as_str(), &path[..path.len() / 2])
    }))
}

/// `lag` is what has to be added to the labels' times.
fn off_time(lag: f64) -> String {
    format!("{:.0} ms {}", 1000.0 * lag.abs(), if lag > 0.0 { "early" } else { "late" })
}

/// Says what was corrected and left out, and returns the middling correction in seconds.
pub(super) fn report(speaker: &str, takes: &[Take], run: &Run) -> f64 {
    for Take { request: Request { recording, .. }, cuts, left_out, .. } in takes {
        let LeftOut { past_the_end, silent, overlapped } = *left_out;
        for (count, cause) in [(past_the_end, "past the end of the audio"), (silent, "in digital silence")] {
            match count {
                0 => {}
                _ if cuts.is_empty() => run.problem(
                    &recording.id,
                    format!("its labels lie {cause}; check that they belong to this recording"),
                ),
                _ => run.note(format!("{}: left out {} {cause}.", recording.id, counted(count, "token"))),
            }
        }
        if overlapped > 0 {
            let tokens = counted(overlapped, "token");
            run.note(format!(
                "{}: left out {tokens} of {speaker} where another speaker's speech overlaps.",
                recording.id
            ));
        }
    }
    let lags: Vec<f64> = takes.iter().map(|take| take.request.lag).filter(|&lag| lag != 0.0).collect();
    if lags.is_empty() {
        return 0.0;
    }
    let lag = median(lags.iter().copied());
    run.note(format!(
        "Speaker {speaker}: the labels of {} were out of time, about {}, as happens with MP3 and AAC. The lag was corrected.",
        counted(lags.len(), "recording"),
        off_time(lag)
    ));
    lag
}
