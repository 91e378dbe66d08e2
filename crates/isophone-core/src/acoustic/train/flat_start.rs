//! First alignments from nothing but transcripts, for the network to learn from.
//!
//! Each sentence's phones are spread evenly over its speech. One Gaussian a class is then fitted and the sentences
//! are realigned, over and over: first with diagonal covariances, which cannot settle on a poor start, then
//! with full ones. A Gaussian's log density is linear in the products of the features, so both fitting and
//! scoring work on those products, and scoring is one matrix product.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, s};
use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::corpus::{LONGEST_STARTING_FRAMES, Progress, TrainingError, Utterance};
use crate::acoustic::align::alignment::Alignment;
use crate::acoustic::network::input::{Input, levels, speech_threshold};
use crate::acoustic::phones::{Class, OTHER, SILENCE, Variants, classes_of};
use crate::features::{cepstra_of, with_deltas};
use crate::linalg::{cholesky, matmul, solve_lower};
use crate::random::Generator;

const CEPSTRA: usize = 13;
/// A constant 1, then cepstra with their slopes and curvatures.
const WIDTH: usize = 1 + 3 * CEPSTRA;
const DIAGONAL_PASSES: usize = 10;
const FULL_PASSES: usize = 5;
/// Frames that the Gaussians are fitted on: 40 minutes.
const SAMPLE_FRAMES: usize = 240_000;
/// Each covariance is pulled toward the pooled one as by this many frames.
const PRIOR_FRAMES: f64 = 50.0;
/// Neighbouring frames repeat each other, so their densities overstate the evidence.
const SCORE_SCALE: f64 = 0.25;

/// A class for each frame of each utterance, or `None` where the transcript is too long for the audio.
pub fn first_alignments(
    utterances: &[Utterance],
    classes: usize,
    random: &mut Generator,
    progress: &dyn Progress,
) -> Result<Vec<Option<Vec<Class>>>, TrainingError> {
    progress.stage("Finding first alignments", DIAGONAL_PASSES + FULL_PASSES);
    let mut short: Vec<&Utterance> =
        utterances.iter().filter(|utterance| utterance.mel.nrows() <= LONGEST_STARTING_FRAMES).collect();
    short.shuffle(random);
    let mut frames = 0;
    short.retain(|utterance| {
        frames += utterance.mel.nrows();
        frames <= SAMPLE_FRAMES
    });
    let features: Vec<Array2<f32>> =
        short.par_iter().map(|utterance| features_of(utterance.mel.view())).collect();
    let mut labels: Vec<Option<Vec<Class>>> =
        short.iter().map(|utterance| Some(spread_evenly(utterance))).collect();
    // Until the Gaussians know what a phone sounds like, they cannot tell when it was left out.
    let usual =
        |variants: &Variants| variants.iter().filter(|variant| variant.cost == 0.0).cloned().collect();
    let texts: Vec<Vec<Variants>> =
        short.iter().map(|utterance| utterance.words.iter().map(usual).collect()).collect();
    for pass in 0..DIAGONAL_PASSES + FULL_PASSES {
        let gaussians = Gaussians::fit(&features, &labels, classes, pass >= DIAGONAL_PASSES);
        labels = texts
            .par_iter()
            .zip(&features)
            .map(|(words, features)| Some(gaussians.align(words, features)?.classes))
            .collect();
        progress.step()?;
    }
    let gaussians = Gaussians::fit(&features, &labels, classes, true);
    if labels.iter().all(Option::is_none) {
        return Err(TrainingError::NoShortUtterance);
    }
    let align = |utterance: &Utterance| {
        let mut alignment = gaussians.align(&utterance.words, &features_of(utterance.mel.view()))?;
        alignment.sharpen(utterance.mel.view());
        Some(alignment.classes)
    };
    progress.stage("Aligning every utterance", utterances.len());
    utterances.par_iter().map(|utterance| progress.step().map(|()| align(utterance))).collect()
}

fn features_of(mel: ArrayView2<f32>) -> Array2<f32> {
    let mut features = Array2::ones((mel.nrows(), WIDTH));
    let cepstra = cepstra_of(Input::new(mel).frames.view(), 0..CEPSTRA);
    features.slice_mut(s![.., 1..]).assign(&with_deltas(cepstra.view(), 2));
    features
}

/// Spreads the phones over the frames that are loud or near a loud one.
fn spread_evenly(utterance: &Utterance) -> Vec<Class> {
    let levels = levels(utterance.mel.view());
    let threshold = speech_threshold(&levels);
    let is_speech = |&frame: &usize| {
        levels[frame.saturating_sub(6)..levels.len().min(frame + 7)].iter().any(|&level| level >= threshold)
    };
    let speech: Vec<usize> = (0..levels.len()).filter(is_speech).collect();
    let states: Vec<usize> = utterance
        .words
        .iter()
        .flat_map(|variants| &variants[0].phones)
        .flat_map(|&phone| classes_of(phone))
        .collect();
    let mut labels = vec![SILENCE; levels.len()];
    for (index, &frame) in speech.iter().enumerate() {
        labels[frame] =
            states.get(index * states.len() / speech.len()).map_or(OTHER, |&class| class as Class);
    }
    labels
}

/// The columns that feature `row` is multiplied with. Row 0 is the constant, so it gives the features themselves.
fn partners(row: usize, full: bool) -> std::ops::Range<usize> {
    if full || row == 0 { row..WIDTH } else { row..row + 1 }
}

fn pairs(full: bool) -> impl Iterator<Item = (usize, usize)> {
    (0..WIDTH).flat_map(move |row| partners(row, full).map(move |column| (row, column)))
}

fn products(features: ArrayView2<f32>, full: bool) -> Array2<f32> {
    let width = pairs(full).count();
    let mut values = Vec::with_capacity(features.nrows() * width);
    for frame in features.rows() {
        let frame = frame.to_slice().expect("rows are contiguous");
        for row in 0..WIDTH {
            values.extend(frame[partners(row, full)].iter().map(|value| value * frame[row]));
        }
    }
    Array2::from_shape_vec((features.nrows(), width), values).expect("whole rows")
}

struct Gaussians {
    full: bool,
    /// For each class, the weight of each product in its log density.
    weights: Array2<f32>,
}

impl Gaussians {
    fn fit(features: &[Array2<f32>], labels: &[Option<Vec<Class>>], classes: usize, full: bool) -> Self {
        let zeros = || Array2::<f64>::zeros((classes, pairs(full).count()));
        let group = features.len().div_ceil(8).max(1);
        let sum_group = |(features, labels): (&[Array2<f32>], &[Option<Vec<Class>>])| {
            let mut sums = zeros();
            for (features, labels) in features.iter().zip(labels) {
                for (row, &class) in
                    products(features.view(), full).rows().into_iter().zip(labels.iter().flatten())
                {
                    sums.row_mut(class.into()).zip_mut_with(&row, |sum, &value| *sum += f64::from(value));
                }
            }
            sums
        };
        let parts: Vec<_> = features.par_chunks(group).zip(labels.par_chunks(group)).map(sum_group).collect();
        let sums = parts.iter().fold(zeros(), |sum, part| sum + part);
        let total = sums.sum_axis(Axis(0));
        // One frame's worth of everything keeps a class that was never seen from being undefined.
        let smoothed = &sums + &(&total / total[0].max(1.0));
        let moments: Vec<_> = smoothed.rows().into_iter().map(|sums| mean_and_scatter(sums, full)).collect();
        let pooled = moments
            .iter()
            .fold(Array2::<f64>::zeros((WIDTH - 1, WIDTH - 1)), |sum, (_, scatter)| sum + scatter)
            / total[0].max(1.0)
            + Array2::<f64>::eye(WIDTH - 1) * 1e-5;
        let mut weights = Array2::zeros(sums.dim());
        for (class, (mean, scatter)) in moments.iter().enumerate() {
            let covariance = (scatter + &pooled * PRIOR_FRAMES) / (smoothed[[class, 0]] + PRIOR_FRAMES);
            weights.row_mut(class).assign(&log_density_weights(mean, &covariance, full));
        }
        Self { full, weights }
    }

    fn align(&self, words: &[Variants], features: &Array2<f32>) -> Option<Alignment> {
        Alignment::forced(words, 0..words.len(), features.nrows(), |frames| {
            matmul(products(features.slice(s![frames, ..]), self.full).view(), self.weights.t())
        })
    }
}

fn mean_and_scatter(sums: ArrayView1<f64>, full: bool) -> (Array1<f64>, Array2<f64>) {
    let mean = &sums.slice(s![1..WIDTH]) / sums[0].max(1e-9);
    let mut scatter = Array2::zeros((WIDTH - 1, WIDTH - 1));
    for ((row, column), sum) in pairs(full).zip(sums).skip(WIDTH) {
        scatter[[row - 1, column - 1]] = sum - sums[0] * mean[row - 1] * mean[column - 1];
        scatter[[column - 1, row - 1]] = scatter[[row - 1, column - 1]];
    }
    (mean, scatter)
}

fn log_density_weights(mean: &Array1<f64>, covariance: &Array2<f64>, full: bool) -> Array1<f32> {
    let lower = cholesky(covariance.view()).unwrap_or_else(|| Array2::eye(WIDTH - 1));
    // Whitening and centring as one matrix on [1, x], whose Gram matrix is then the quadratic form.
    let mut centring = Array2::zeros((WIDTH - 1, WIDTH));
    centring.column_mut(0).assign(&-mean);
    centring.slice_mut(s![.., 1..]).diag_mut().fill(1.0);
    let whitening = solve_lower(lower.view(), centring.view());
    let mut form = matmul(whitening.t(), whitening.view());
    form[[0, 0]] += 2.0 * lower.diag().mapv(f64::ln).sum();
    let weight = |(row, column)| -SCORE_SCALE * form[[row, column]] * if row == column { 0.5 } else { 1.0 };
    pairs(full).map(|pair| weight(pair) as f32).collect()
}
