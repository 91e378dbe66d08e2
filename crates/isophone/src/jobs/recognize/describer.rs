//! Describes words as the method needs.

use std::sync::Arc;

use isophone_core::features::{Band, FrameRate};
use isophone_core::intrinsic::{Basis, FitMethod, Training};
use isophone_core::recognition::{Method, intrinsic_word, paper_word, structure_word};
use ndarray::Array2;
use rayon::prelude::*;

use crate::frames::reader::{Heard, HeardSpeaker, Reader};
use crate::frames::sample::FRAME_BUDGET;
use crate::jobs::fit::fit_training;
use crate::models::basis::load_basis;
use crate::{Error, Result, Run};

/// With less speech than this, a speaker's own statistics are mostly those of the word.
const ALONE_SECONDS: f64 = 1.5;
/// With less speech than this, a fitted basis adds nothing to the built-in one.
const FITTING_SECONDS: f64 = 30.0;

pub(super) struct Describer {
    pub method: Method,
    pub band: Band,
    /// Empty unless the method warps intrinsic spectrograms.
    pub bases: Vec<Arc<Basis>>,
}

/// Whether the method has to do without this speaker's statistics.
pub(super) fn is_alone(method: Method, voice: &HeardSpeaker) -> bool {
    method == Method::Dtw && seconds(voice) < ALONE_SECONDS
}

fn seconds(voice: &HeardSpeaker) -> f64 {
    FrameRate::USUAL.seconds(voice.recordings.iter().map(|word| word.spoken.len()).sum())
}

impl Describer {
    /// Unless a basis is `given`, fits one to the sound of the `voices`. Their transcripts are not used.
    pub fn new(
        (method, band): (Method, Band),
        given: Option<Arc<Basis>>,
        reader: &Reader,
        mut voices: Vec<&HeardSpeaker>,
        run: &Run,
    ) -> Result<Self> {
        if method != Method::Dtw || given.is_some() {
            return Ok(Self { method, band, bases: Vec::from_iter(given) });
        }
        let mut bases = vec![load_basis(None, band)?];
        voices.retain(|voice| !is_alone(method, voice));
        if voices.len() > 1 && voices.iter().map(|voice| seconds(voice)).sum::<f64>() >= FITTING_SECONDS {
            let mut speakers: Vec<_> =
                voices.iter().map(|voice| reader.all_frames(&voice.recordings, band)).collect();
            let frames: usize = speakers.iter().flatten().map(|(_, levels)| levels.len()).sum();
            for words in &mut speakers {
                *words = words.iter().step_by(frames.div_ceil(FRAME_BUDGET)).copied().collect();
            }
            match fit_training(
                &Training { band, speakers, chosen: Vec::new() },
                FitMethod::Pairs.defaults(),
                run,
            ) {
                Ok(basis) => bases.push(Arc::new(basis)),
                Err(Error::Data(_)) => {
                    run.note("These recordings do not support a basis; using the built-in one alone.")
                }
                Err(error) => return Err(error),
            }
        }
        Ok(Self { method, band, bases })
    }

    /// Describes a speaker's words, each `alone` or all normalised together. Those that fail are reported and left out.
    pub fn describe<'w>(
        &self,
        reader: &Reader,
        voice: &'w HeardSpeaker<'w>,
        alone: bool,
        run: &Run,
    ) -> Vec<(&'w Heard<'w>, Array2<f32>)> {
        let together = if alone { 1 } else { voice.recordings.len() };
        voice.recordings.par_chunks(together).flat_map(|words| self.together(reader, words, run)).collect()
    }

    fn together<'w>(
        &self,
        reader: &Reader,
        words: &'w [Heard<'w>],
        run: &Run,
    ) -> Vec<(&'w Heard<'w>, Array2<f32>)> {
        let frames = reader.all_frames(words, self.band);
        let projected: Vec<_> =
            self.bases.iter().map(|basis| basis.project_speaker(&frames, usize::MAX)).collect();
        let describe = |(index, word): (usize, &'w Heard<'w>)| {
            let spoken = word.spoken.clone();
            let described = match self.method {
                Method::Dtw => {
                    Ok(intrinsic_word(&Vec::from_iter(projected.iter().map(|all| all[index].view())), spoken))
                }
                Method::Structure => structure_word(frames[index], self.band, spoken),
                Method::Paper => paper_word(frames[index], spoken),
            };
            Some((word, described.map_err(|cause| run.problem(&word.recording.id, cause)).ok()?))
        };
        words.par_iter().enumerate().filter_map(describe).collect()
    }
}
