//! What comes before a basis's first layer: normalised mel bands, or the cepstra of a standard vocal tract.
//!
//! A speaker's tract length is the frequency warp under which they sound most like everyone else.

use std::sync::OnceLock;

use ndarray::{Array1, Array2, Axis, s};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::layer::SpeakerFrames;
use super::mixture::Mixture;
use super::normaliser::Normaliser;
use super::speaker::{Recording, in_blocks, rows, speech_sample};
use super::{IntrinsicError, check_sound};
use crate::features::warp::tract_matrix;
use crate::features::{BINS, MelBands, RATE};
use crate::linalg::{matmul, matmul_into};
use crate::sampling::spread;

/// Filter edges are scaled by exp(`WARP_STEP` k), for k within ±`STEPS`.
const WARP_STEP: f64 = 0.04;
const STEPS: usize = 7;
/// The log likelihood that a warp must gain for each squared step, which steadies it on a single word.
const WARP_COST: f64 = 2.0;
/// Frames that a warp is judged on.
const WARP_SAMPLE: usize = 1000;
/// The mixture's size in each round of training. A large one from the start would give men and children
/// components of their own, and leave nothing for the warps to do.
const COMPONENTS: [usize; 7] = [8, 8, 8, 8, 8, 64, 64];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Input {
    pub bands: MelBands,
    normaliser: Normaliser,
    /// Of warped, normalised cepstra. Without one, the mel bands are kept as they are.
    mixture: Option<Mixture>,
    /// A bands × cepstra matrix for each warp.
    #[serde(skip)]
    warps: OnceLock<Vec<Array2<f32>>>,
}

impl Input {
    pub fn plain(speakers: &[Vec<Recording>], bands: MelBands) -> Self {
        Self {
            bands,
            normaliser: Normaliser::fit(&samples(speakers, bands)),
            mixture: None,
            warps: OnceLock::new(),
        }
    }

    /// Alternates between choosing each speaker's warp and fitting the mixture to the warped speech.
    pub fn warped(speakers: &[Vec<Recording>], bands: MelBands, cepstra: usize) -> Self {
        let (samples, warps) = (samples(speakers, bands), warps(bands, cepstra));
        let round = |last: Option<Self>, components: usize| {
            let warp = |sample| last.as_ref().and_then(|last| last.warp(sample)).unwrap_or(&warps[STEPS]);
            let mut cepstra: Vec<_> =
                samples.par_iter().map(|sample| matmul(sample.view(), warp(sample).view())).collect();
            let normaliser = Normaliser::fit(&cepstra).with_free_gain();
            cepstra.iter_mut().for_each(|cepstra| drop(normaliser.standardise(cepstra)));
            let mixture = Mixture::fit(&cepstra, components, last.and_then(|last| last.mixture));
            Self { bands, normaliser, mixture: Some(mixture), warps: warps.clone().into() }
        };
        COMPONENTS[1..]
            .iter()
            .fold(round(None, COMPONENTS[0]), |last, &components| round(Some(last), components))
    }

    pub fn width(&self) -> usize {
        self.normaliser.width()
    }

    pub fn apply(&self, recordings: &[Recording]) -> SpeakerFrames {
        let sample = speech_sample(recordings);
        let mel = rows(recordings, &sample, self.bands.count);
        let (matrix, weights) = match self.warp(&mel) {
            Some(warp) => (warp.clone(), cepstral_weights(self.width())),
            None => (Array2::eye(self.width()), Array1::ones(self.width())),
        };
        let (mean, scale) = self.normaliser.standardise(&mut matmul(mel.view(), matrix.view()));
        let (matrix, offset) = (matrix * &scale * &weights, mean * scale * weights);
        let transform = |(frames, _): &Recording| {
            in_blocks(frames.nrows(), self.width(), |rows, mut block| {
                matmul_into(block.view_mut(), frames.slice(s![rows, ..]), matrix.view());
                block -= &offset;
            })
        };
        SpeakerFrames { frames: recordings.par_iter().map(transform).collect(), sample }
    }

    fn warp(&self, mel: &Array2<f32>) -> Option<&Array2<f32>> {
        let mixture = self.mixture.as_ref()?;
        let mel = mel.select(Axis(0), &spread(mel.nrows(), WARP_SAMPLE).collect::<Vec<_>>());
        let warps = self.warps.get_or_init(|| warps(self.bands, self.width()));
        let merit = |step: usize| {
            let mut cepstra = matmul(mel.view(), warps[step].view());
            self.normaliser.standardise(&mut cepstra);
            (mixture.log_likelihood(cepstra.view()) - WARP_COST * step.abs_diff(STEPS).pow(2) as f64, step)
        };
        let best =
            |steps: &mut dyn Iterator<Item = usize>| steps.map(merit).max_by(|a, b| a.0.total_cmp(&b.0));
        // Every second warp is tried, and then the two beside the best of those.
        let rough = best(&mut (1..2 * STEPS).step_by(2))?;
        let near = best(&mut [rough.1 - 1, rough.1 + 1].into_iter())?;
        Some(&warps[if near.0 > rough.0 { near.1 } else { rough.1 }])
    }

    pub fn check(&self) -> Result<(), IntrinsicError> {
        let MelBands { count, low_hertz, high_hertz, warp } = self.bands;
        let ordered = 0.0 <= low_hertz && low_hertz + 100.0 < high_hertz && high_hertz <= RATE as f64 / 2.0;
        check_sound(ordered && (1..=BINS).contains(&count) && warp == 1.0, "front-end settings")?;
        self.mixture.iter().try_for_each(|mixture| mixture.check(self.width()))?;
        self.normaliser.check(if self.mixture.is_some() { self.width().clamp(1, count) } else { count })
    }
}

/// The spread that each normalised cepstrum is given: the higher ones say more of the voice than the word.
pub fn cepstral_weights(count: usize) -> Array1<f32> {
    (1..=count).map(|order| (order as f32).powf(-0.3)).collect()
}

fn warps(bands: MelBands, cepstra: usize) -> Vec<Array2<f32>> {
    let factors = (0..=2 * STEPS).map(|step| (WARP_STEP * (step as f64 - STEPS as f64)).exp());
    factors.map(|factor| tract_matrix(bands, factor, cepstra).t().mapv(|weight| weight as f32)).collect()
}

fn samples(speakers: &[Vec<Recording>], bands: MelBands) -> Vec<Array2<f32>> {
    speakers.par_iter().map(|recordings| rows(recordings, &speech_sample(recordings), bands.count)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::features::{FrontEnd, Output};
    use crate::random::generator;
    use crate::tube::{self, PRESETS, Tract, synthesise};

    #[test]
    fn long_and_short_tracts_are_brought_together() {
        let bands = MelBands::new(40, 60.0, 7800.0);
        let speak = |speaker: usize| {
            let length = [17.5, 13.5][speaker % 2] + 0.05 * speaker as f64;
            let mut random = generator(0, speaker as u64);
            let vowel = |preset: &tube::Preset| {
                let tract = Tract::from_areas(length, preset.areas.to_vec()).unwrap();
                synthesise(&tract, tube::Voice { pitch: 110.0, seconds: 0.3 }, &mut random)
            };
            FrontEnd::new(&[Output::Mel(bands)]).frames(&PRESETS.iter().flat_map(vowel).collect::<Vec<_>>())
        };
        let spoken: Vec<_> = (0..6).map(speak).collect();
        let speakers: Vec<_> =
            spoken.iter().map(|frames| vec![(frames.features[0].view(), &frames.levels[..])]).collect();
        let input = Input::warped(&speakers, bands, 13);
        let all = warps(bands, 13);
        let step =
            |sample: &Array2<f32>| all.iter().position(|warp| Some(warp) == input.warp(sample)).unwrap();
        let steps: Vec<usize> = samples(&speakers, bands).iter().map(step).collect();
        assert!(steps.chunks(2).all(|pair| pair[1] >= pair[0] + 4), "{steps:?}");
    }
}
