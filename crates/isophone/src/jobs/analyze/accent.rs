//! Each speaker's accent, from the built-in intrinsic features of their tokens.
//!
//! The audio is read again for this, since a pair is compared in the widest band that both have, and no speaker's
//! task knows the others' bands.

use std::collections::HashMap;
use std::ops::{ControlFlow, Range};

use isophone_core::accent::{Profile, Reference, Sound, accent_distances};
use isophone_core::features::{Band, FrameRate, Frames, FrontEnd, Output};
use isophone_core::intrinsic::Basis;
use isophone_core::linalg::scale_to_unit_length;
use isophone_core::structure::pairs;
use isophone_io::audio::{self, AudioSource};
use isophone_io::corpus::Recording;
use ndarray::{Array2, Axis, s};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use smol_str::{SmolStr, format_smolstr};

use super::course::Cut;
use crate::language::ipa;
use crate::language::stress::split_stress;
use crate::models::accent::reference;
use crate::models::basis::load_basis;
use crate::runtime::tasks::Task;
use crate::{Result, Run};

/// About six minutes of speech. More would hardly sharpen an accent, and this bounds the time and the memory.
const MOST_TOKENS: usize = 4000;
/// A longer label, in frames, is heard only at its middle.
const LONGEST_TOKEN: usize = 50;
/// Frames each side of a token that the basis looks at.
const CONTEXT: usize = 3;
/// The labels say where the speech is, so that no microphone's colour decides which frames are loud enough.
const SPEECH_LEVEL: f32 = 60.0;

/// A token's labels and frames, kept until its speaker's accent is measured.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Spoken {
    file: SmolStr,
    frames: Range<usize>,
    /// The word, the phone, and the next phone of that word.
    place: SmolStr,
    /// As the nearest English phones.
    triphone: [SmolStr; 3],
}

impl Spoken {
    pub fn of(cuts: &[Cut]) -> Vec<Self> {
        let mut known: HashMap<&str, SmolStr> = HashMap::new();
        let mut spoken = Vec::new();
        for Cut { token, word, in_word, recoded_from, .. } in cuts.iter().take(MOST_TOKENS) {
            let labels = [&token.previous, recoded_from.as_ref().unwrap_or(&token.phone), &token.next]
                .map(|label| split_stress(label).0);
            let english = |label| {
                if ipa::is_phone(label) && !is_capitals(label) { ipa::nearest(label) } else { label }.into()
            };
            let frames = FrameRate::USUAL.frames_within(token.start, token.end);
            let start = frames.start + frames.len().saturating_sub(LONGEST_TOKEN) / 2;
            spoken.push(Self {
                file: token.file.clone(),
                frames: start..start + frames.len().clamp(1, LONGEST_TOKEN),
                place: format_smolstr!(
                    "{word} {} {}",
                    labels[1],
                    if in_word[1] && !word.is_empty() { labels[2] } else { "" }
                ),
                triphone: labels.map(|label| known.entry(label).or_insert_with(|| english(label)).clone()),
            });
        }
        spoken
    }

    fn sound(&self) -> Sound<'_> {
        Sound { place: &self.place, triphone: self.triphone.each_ref().map(SmolStr::as_str) }
    }
}

fn is_capitals(label: &str) -> bool {
    label.bytes().all(|letter| letter.is_ascii_uppercase())
}

#[derive(Serialize, Deserialize)]
pub(super) struct AccentTask {
    /// Each recording, with its tokens in order.
    parts: Vec<(AudioSource, Vec<Spoken>)>,
    /// Narrowest first.
    bands: Vec<Band>,
}

impl AccentTask {
    /// A wide-band speaker is also heard in the telephone band if `anyone_is_narrow`.
    pub fn new(recordings: &[Recording], spoken: Vec<Spoken>, band: Band, anyone_is_narrow: bool) -> Self {
        let sources: HashMap<&str, &AudioSource> =
            recordings.iter().map(|one| (one.id.as_str(), &one.audio)).collect();
        let part =
            |tokens: &[Spoken]| Some(((*sources.get(tokens[0].file.as_str())?).clone(), tokens.to_vec()));
        let bands = Band::ALL.into_iter().filter(|&other| other == band || other < band && anyone_is_narrow);
        Self {
            parts: spoken.chunk_by(|a, b| a.file == b.file).filter_map(part).collect(),
            bands: bands.collect(),
        }
    }

    /// The tokens that could be heard, and in each band their features: a row of unit length for each.
    fn listen(&self, run: &Run) -> Result<(Vec<&Spoken>, Vec<Array2<f32>>)> {
        let bases: Vec<_> = self.bands.iter().map(|&band| load_basis(None, band)).collect::<Result<_>>()?;
        let front_end = FrontEnd::new(
            &bases.iter().filter_map(|basis| basis.bands()).map(Output::Mel).collect::<Vec<_>>(),
        );
        let heard: Vec<Heard> = self
            .parts
            .par_iter()
            .map(|(source, tokens)| Heard::read(source, tokens, &front_end, run))
            .collect();
        run.check()?;
        let features =
            bases.iter().enumerate().map(|(band, basis)| token_features(&heard, band, basis)).collect();
        Ok((heard.iter().flat_map(|heard| &heard.tokens).map(|(token, _)| *token).collect(), features))
    }
}

impl Task for AccentTask {
    const NAME: &'static str = "accent";
    type Summary = Vec<(Band, Profile)>;

    fn run(&self, run: &Run) -> Result<Self::Summary> {
        let (tokens, features) = self.listen(run)?;
        let sounds: Vec<Sound> = tokens.iter().map(|token| token.sound()).collect();
        let profile = |(&band, features): (&Band, Array2<f32>)| {
            Ok(Profile::new(&sounds, features.view(), reference(band)?).map(|profile| (band, profile)))
        };
        self.bands.iter().zip(features).map(profile).filter_map(Result::transpose).collect()
    }
}

/// The frames of one recording that lie in or beside its tokens, end to end.
struct Heard<'a> {
    frames: Frames,
    /// Each with its place in `frames`.
    tokens: Vec<(&'a Spoken, Range<usize>)>,
}

impl<'a> Heard<'a> {
    fn read(source: &AudioSource, tokens: &'a [Spoken], front_end: &FrontEnd, run: &Run) -> Self {
        let around = |token: &Spoken| token.frames.start.saturating_sub(CONTEXT)..token.frames.end + CONTEXT;
        let mut wanted: Vec<usize> = tokens.iter().flat_map(around).collect();
        wanted.sort_unstable();
        wanted.dedup();
        let (mut stream, mut frames, mut seen) =
            (front_end.stream().only(tokens.iter().map(around).collect()), front_end.no_frames(), 0);
        let mut keep = |block: Frames| {
            let later = wanted[frames.len()..].iter().map(|frame| frame - seen);
            let rows: Vec<usize> = later.take_while(|&row| row < block.len()).collect();
            seen += block.len();
            let features = block.features.iter().map(|features| features.select(Axis(0), &rows)).collect();
            frames.append(Frames { features, levels: vec![0.0; rows.len()], treble: Vec::new() });
            if frames.len() < wanted.len() && run.check().is_ok() {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            }
        };
        // The first reading reported any fault of the file. What cannot be read now has no tokens.
        if audio::read_blocks(source, &mut |samples| keep(stream.push(samples))).is_ok() {
            let _ = keep(stream.finish());
        }
        let place = |frame: usize| wanted.partition_point(|&other| other < frame).min(frames.len());
        let mut tokens: Vec<_> =
            tokens.iter().map(|token| (token, place(token.frames.start)..place(token.frames.end))).collect();
        tokens.retain(|(_, rows)| !rows.is_empty());
        tokens.iter().for_each(|(_, rows)| frames.levels[rows.clone()].fill(SPEECH_LEVEL));
        Self { frames, tokens }
    }
}

fn token_features(heard: &[Heard], band: usize, basis: &Basis) -> Array2<f32> {
    let heard: Vec<&Heard> = heard.iter().filter(|heard| !heard.tokens.is_empty()).collect();
    let inputs: Vec<_> =
        heard.iter().map(|Heard { frames, .. }| (frames.features[band].view(), &frames.levels[..])).collect();
    let mut features = Vec::new();
    for (heard, frames) in heard.iter().zip(basis.project_speaker(&inputs, usize::MAX)) {
        for (_, rows) in &heard.tokens {
            // A tenth at each end belongs as much to the neighbours.
            let edge = (rows.len() + 4) / 10;
            let mut sum = frames.slice(s![rows.start + edge..rows.end - edge, ..]).sum_axis(Axis(0)).to_vec();
            scale_to_unit_length(&mut sum);
            features.extend(sum);
        }
    }
    Array2::from_shape_vec((features.len() / basis.dimensions(), basis.dimensions()), features)
        .expect("whole rows")
}

/// For each of the speakers' [`pairs`], their distance in the widest band that both have.
pub(super) fn distances(speakers: &[Vec<(Band, Profile)>]) -> Vec<f64> {
    let in_band = |band: Band| {
        let profiles = speakers
            .iter()
            .map(|profiles| profiles.iter().find(|found| found.0 == band).map(|found| &found.1));
        accent_distances(&profiles.collect::<Vec<_>>())
    };
    let is_wide = |speaker: usize| speakers[speaker].last().is_some_and(|(band, _)| *band == Band::Wide);
    let both = in_band(Band::Wide).into_iter().zip(in_band(Band::Telephone));
    pairs(speakers.len())
        .zip(both)
        .map(|((a, b), (wide, narrow))| if is_wide(a) && is_wide(b) { wide } else { narrow })
        .collect()
}

/// The reference that these speakers give, in the last of their bands.
pub(super) fn fit_reference(tasks: &[AccentTask], run: &Run) -> Result<Reference> {
    let heard = run.map("Listening", tasks, |task| {
        task.listen(run).map(|(tokens, mut features)| {
            (
                tokens.iter().map(|&token| token.clone()).collect::<Vec<_>>(),
                features.pop().unwrap_or_default(),
            )
        })
    })?;
    let triphones: Vec<_> =
        heard.iter().flat_map(|(tokens, _)| tokens).map(|token| token.sound().triphone).collect();
    let features =
        ndarray::concatenate(Axis(0), &heard.iter().map(|(_, features)| features.view()).collect::<Vec<_>>());
    Ok(Reference::fit(&triphones, features.map_err(crate::Error::data)?.view()))
}
