//! Interviews: one recording for each speaker that has tiers, read from the channel that is theirs.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use super::tiers::{TierChoice, Tiers};
use super::{Corpus, Discovery, Found, Source, split_id};
use crate::error::{listed_up_to, quoted};
use crate::labels::{Tier, is_silence};
use crate::{Result, audio};

/// Label files are parsed here for their tier names, and kept for the job until they fill about 30 MB.
const MOST_INTERVALS_KEPT: usize = 500_000;
const STEPS_A_SECOND: f64 = 100.0;
/// Listening stops once everyone has spoken alone for this many steps.
const ENOUGH_STEPS: usize = 2000;
/// A speaker's channel must favour them by this much more than any other does.
const CLEAR_DECIBELS: f64 = 3.0;
/// A channel this far below a speaker's loudest does not carry them.
const ABSENT_DECIBELS: f64 = 20.0;

pub(super) fn split_by_speaker(sources: &mut [Source], discovery: &Discovery, corpus: &mut Corpus) {
    let intervals_kept = AtomicUsize::new(0);
    let mut doubtful = Vec::new();
    for source in sources {
        let found = std::mem::take(&mut source.found).into_par_iter();
        for split in found.map(|found| split(found, discovery, &intervals_kept)).collect::<Vec<_>>() {
            doubtful.extend(split.doubtful.map(|tier| (split.parts[0].recording.id.clone(), tier)));
            source.found.extend(split.parts);
            corpus.notes.extend(split.note);
        }
    }
    if let Some((_, tier)) = doubtful.first().filter(|_| !discovery.whole_recordings) {
        corpus.notes.push(format!(
            "tier {} has at most two distinct labels in {}, so it is not taken for the words; --word-tier overrides this",
            quoted(tier),
            listed_up_to(3, doubtful.iter().map(|(id, _)| id))
        ));
    }
}

/// One recording's speakers.
struct Split {
    parts: Vec<Found>,
    note: Option<String>,
    /// The name of a tier that is called words and does not hold them.
    doubtful: Option<String>,
}

fn split(mut found: Found, discovery: &Discovery, intervals_kept: &AtomicUsize) -> Split {
    // A damaged label file is reported when its labels are asked for.
    let Some(annotation) = found.recording.tiered_annotation(!discovery.whole_recordings).map(Arc::new)
    else {
        return Split { parts: vec![found], note: None, doubtful: None };
    };
    let intervals = annotation.tiers.iter().map(|tier| tier.intervals.len()).sum();
    if !discovery.whole_recordings
        && intervals_kept.fetch_add(intervals, Ordering::Relaxed) + intervals <= MOST_INTERVALS_KEPT
    {
        found.recording.keep_annotation(annotation.clone());
    }
    let whole = &found.recording;
    let tiers = Tiers::new(&annotation, &whole.tiers, split_id(&whole.id).1);
    let speakers = tiers.speakers();
    let everyone = Tiers::new(&annotation, &TierChoice::default(), split_id(&whole.id).1).speakers();
    // --tier may pick one speaker, but their channel is still told by comparison with the others.
    let everyone = if speakers.iter().all(|(name, _)| everyone.iter().any(|(other, _)| other == name)) {
        everyone
    } else {
        speakers.clone()
    };
    let shared = everyone.len() > 1;
    let names =
        speakers.iter().map(|(name, _)| Some(name.as_str())).chain(speakers.is_empty().then_some(None));
    let doubtful = names.filter_map(|name| tiers.doubtful_words(name)).next().map(|tier| tier.name.clone());
    if speakers.is_empty() || shared && discovery.whole_recordings {
        return Split { parts: vec![found], note: None, doubtful };
    }
    let tiers: Vec<&Tier> = everyone.iter().map(|(_, tier)| *tier).collect();
    let has_times = tiers.iter().any(|tier| !tier.intervals.is_empty());
    let listen = shared && has_times && whole.audio.channel.is_none() && whole.audio.span.is_none();
    let channels = if listen {
        audio::guarded(|| own_channels(&whole.audio.path, &tiers)).unwrap_or_default()
    } else {
        Vec::new()
    };

    let (mut parts, mut mapping) = (Vec::new(), Vec::new());
    for (index, (name, _)) in
        everyone.iter().enumerate().filter(|(_, (name, _))| speakers.iter().any(|(wanted, _)| wanted == name))
    {
        let mut recording = whole.clone();
        (recording.tier_speaker, recording.tier_order, recording.shared) =
            (Some(name.clone()), index, shared);
        if let Some(&channel) = channels.get(index) {
            recording.audio.channel = channel;
            mapping.push(
                channel.map_or(format!("{name} from all channels"), |c| {
                    format!("{name} from channel {}", c + 1)
                }),
            );
        }
        parts.push(Found { recording, stated_speaker: found.stated_speaker.clone() });
    }
    let note = (!mapping.is_empty())
        .then(|| format!("{}: reading {}; --channel overrides this", whole.id, mapping.join(", ")));
    Split { parts, note, doubtful }
}

/// Each speaker's channel, or `None` where no channel is clearly theirs. Empty for a mono file.
fn own_channels(path: &Path, tiers: &[&Tier]) -> Result<Vec<Option<usize>>> {
    let mut decoder = audio::open(path)?;
    let layout = decoder.layout();
    if layout.channels < 2 {
        return Ok(Vec::new());
    }
    let speaks = |tier: &Tier, time: f64| {
        let begun = &tier.intervals[..tier.intervals.partition_point(|interval| interval.start <= time)];
        begun.last().is_some_and(|interval| time < interval.end && !is_silence(&interval.label))
    };
    let step = (f64::from(layout.rate) / STEPS_A_SECOND) as usize;
    // Speech that overlaps counts a little, in case two people never speak alone.
    let mut heard = vec![(0.0, vec![0.0; layout.channels]); tiers.len()];
    let mut position = 0;
    while heard.iter().any(|(steps, _)| *steps < ENOUGH_STEPS as f64) {
        let (parts, last) = decoder.next_block(u64::MAX)?;
        for channels in parts {
            for start in (0..channels[0].len().saturating_sub(step)).step_by(step) {
                let time = (position + start + step / 2) as f64 / f64::from(layout.rate);
                let talkers: Vec<usize> =
                    (0..tiers.len()).filter(|&index| speaks(tiers[index], time)).collect();
                let weight = if talkers.len() == 1 { 1.0 } else { 1e-3 };
                for &talker in &talkers {
                    heard[talker].0 += weight;
                    for (energy, samples) in heard[talker].1.iter_mut().zip(&channels) {
                        let samples = ndarray::aview1(&samples[start..start + step]);
                        *energy += weight * f64::from(samples.dot(&samples)).max(0.0);
                    }
                }
            }
            position += channels[0].len();
        }
        if last {
            break;
        }
    }
    let decibels = |(steps, energies): &(f64, Vec<f64>)| {
        (*steps > 0.0)
            .then(|| energies.iter().map(|energy| 10.0 * (energy / steps + 1e-12).log10()).collect())
    };
    Ok(assign(&heard.iter().map(decibels).collect::<Vec<_>>()))
}

/// `levels` holds each speaker's level on each channel. A level is judged against the other speakers' on that
/// channel, so that a microphone turned up high does not claim everyone.
fn assign(levels: &[Option<Vec<f64>>]) -> Vec<Option<usize>> {
    let known: Vec<&Vec<f64>> = levels.iter().flatten().collect();
    let usual = |channel: usize| known.iter().map(|levels| levels[channel]).sum::<f64>() / known.len() as f64;
    let choose = |own: &Vec<f64>| {
        let loudest = own.iter().copied().fold(f64::MIN, f64::max);
        let present = (0..own.len()).filter(|&channel| own[channel] > loudest - ABSENT_DECIBELS);
        let mut ranked: Vec<(f64, usize)> =
            present.map(|channel| (own[channel] - usual(channel), channel)).collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        match ranked[..] {
            [(_, only)] => Some(only),
            [(best, channel), (second, _), ..] if best - second >= CLEAR_DECIBELS => Some(channel),
            _ => None,
        }
    };
    levels.iter().map(|own| own.as_ref().and_then(choose)).collect()
}
