//! Vocal-tract length normalisation: the warp under which a speaker sounds most like everyone else.

use std::sync::OnceLock;

use ndarray::{Array1, Array2, ArrayView2, Axis, s};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::mixture::Mixture;
use super::normaliser::Normaliser;
use super::speaker::{Recording, in_blocks, speech_masks, speech_sample};
use super::{IntrinsicError, check_sound, spread};
use crate::features::warp::tract_matrix;
use crate::features::{MelBands, Moments};
use crate::linalg::{matmul, matmul_into};

/// Filter edges are scaled by exp(`WARP_STEP` k), for k within ±`STEPS`.
const WARP_STEP: f64 = 0.04;
const STEPS: usize = 6;
const CEPSTRA: usize = 13;
const COMPONENTS: usize = 64;
/// Speech frames that a speaker's warp is judged on.
const SAMPLE: usize = 1000;
const TRAINING_FRAMES: usize = 30_000;
const ROUNDS: usize = 3;
const REFINEMENTS: usize = 6;

/// Turns log-mel frames into the cepstra of a vocal tract of standard length.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Tract {
    mixture: Mixture,
    normaliser: Normaliser,
    /// A bands × cepstra matrix for each warp.
    #[serde(skip)]
    matrices: OnceLock<Vec<Array2<f32>>>,
}

impl Tract {
    /// Alternates between choosing each speaker's warp and fitting the mixture to the warped speech.
    pub fn fit(speakers: &[Vec<Recording>], bands: MelBands) -> Self {
        let sample =
            |speaker: &Vec<Recording>| speech_sample(speaker, &speech_masks(speaker), bands.count, SAMPLE);
        let samples: Vec<_> = speakers.par_iter().map(sample).collect();
        let matrices = matrices(bands, CEPSTRA);
        let mut fitted: Option<Self> = None;
        for _ in 0..ROUNDS {
            let warp = |sample: &Array2<f32>| {
                fitted.as_ref().map_or(STEPS, |tract| tract.choose(sample.view(), bands))
            };
            let mut cepstra: Vec<_> = samples
                .par_iter()
                .map(|sample| matmul(sample.view(), matrices[warp(sample)].view()))
                .collect();
            let moments: Vec<_> = cepstra.iter().map(|cepstra| moments(cepstra.view())).collect();
            let normaliser = Normaliser::fit(&moments, Array1::ones(CEPSTRA)).with_free_gain();
            cepstra.iter_mut().for_each(|cepstra| standardise(&normaliser, cepstra));
            let views: Vec<_> = cepstra.iter().map(|array| array.view()).collect();
            let all = ndarray::concatenate(Axis(0), &views).expect("there are speakers, of one width");
            let frames = all.select(Axis(0), &spread(all.nrows(), TRAINING_FRAMES).collect::<Vec<_>>());
            let start =
                fitted.map_or_else(|| Mixture::seeded(frames.view(), COMPONENTS), |tract| tract.mixture);
            let mixture = (0..REFINEMENTS).fold(start, |mixture, _| mixture.refined(frames.view()));
            fitted = Some(Self { mixture, normaliser, matrices: matrices.clone().into() });
        }
        fitted.expect("there is a round")
    }

    pub fn width(&self) -> usize {
        self.normaliser.width()
    }

    pub fn cepstra(
        &self,
        recordings: &[Recording],
        masks: &[Vec<bool>],
        bands: MelBands,
    ) -> Vec<Array2<f32>> {
        let warp = self.choose(speech_sample(recordings, masks, bands.count, SAMPLE).view(), bands);
        let matrix = self.matrices(bands)[warp].view();
        let warped = |(frames, _): &Recording| {
            in_blocks(frames.nrows(), self.width(), |first, block| {
                let frames = frames.slice(s![first..first + block.nrows(), ..]);
                matmul_into(block, frames, matrix);
            })
        };
        recordings.par_iter().map(warped).collect()
    }

    fn choose(&self, sample: ArrayView2<f32>, bands: MelBands) -> usize {
        let likelihood = |matrix: &Array2<f32>| {
            let mut cepstra = matmul(sample, matrix.view());
            standardise(&self.normaliser, &mut cepstra);
            self.mixture.log_likelihood(cepstra.view())
        };
        let likelihoods: Vec<f64> = self.matrices(bands).iter().map(likelihood).collect();
        (0..likelihoods.len())
            .fold(STEPS, |best, warp| if likelihoods[warp] > likelihoods[best] { warp } else { best })
    }

    fn matrices(&self, bands: MelBands) -> &[Array2<f32>] {
        self.matrices.get_or_init(|| matrices(bands, self.width()))
    }

    pub fn check(&self, bands: MelBands) -> Result<(), IntrinsicError> {
        check_sound((1..=bands.count).contains(&self.width()), "cepstra")?;
        self.normaliser.check(self.width())?;
        self.mixture.check(self.width())
    }
}

fn matrices(bands: MelBands, cepstra: usize) -> Vec<Array2<f32>> {
    let factors = (0..=2 * STEPS).map(|step| (WARP_STEP * (step as f64 - STEPS as f64)).exp());
    factors.map(|factor| tract_matrix(bands, factor, cepstra).t().mapv(|weight| weight as f32)).collect()
}

fn moments(frames: ArrayView2<f32>) -> Moments {
    let mut moments = Moments::new(frames.ncols());
    moments.add(frames, &vec![true; frames.nrows()]);
    moments
}

fn standardise(normaliser: &Normaliser, cepstra: &mut Array2<f32>) {
    let (mean, scale) = normaliser.mean_and_scale(&moments(cepstra.view()));
    *cepstra -= &mean;
    *cepstra *= &scale;
}
