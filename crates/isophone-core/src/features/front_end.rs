//! The kinds of frame, and sharing their computation among threads.

use ndarray::Array2;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::frames::Frames;
use super::kernel::{Batch, Recipe, Window};
use super::mel::{MelBands, cosines};
use super::{BINS, FrameRate, HOP, RATE, WINDOW};
use crate::simd;

const FRAMES_PER_TASK: usize = 512;

/// One kind of frame.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Output {
    /// The log power of every Fourier bin.
    Fourier,
    /// The log power in each mel band.
    Mel(MelBands),
    /// `count` cepstral coefficients from order `first`.
    Cepstra { bands: MelBands, first: usize, count: usize },
}

impl Output {
    pub fn width(&self) -> usize {
        match *self {
            Self::Fourier => BINS,
            Self::Mel(bands) => bands.count,
            Self::Cepstra { count, .. } => count,
        }
    }

    fn recipe(&self) -> Recipe {
        let (filters, transform) = match *self {
            Self::Fourier => (None, None),
            Self::Mel(bands) => (Some(bands.filters()), None),
            Self::Cepstra { bands, first, count } => (
                Some(bands.filters()),
                Some(cosines(first..first + count, bands.count).into_iter().collect()),
            ),
        };
        Recipe { filters, transform, width: self.width() }
    }
}

/// Computes any number of outputs from one Fourier transform of each frame. Configure it once.
#[derive(Clone, Debug)]
pub struct FrontEnd {
    recipes: Vec<Recipe>,
    pub(super) hop: usize,
}

impl FrontEnd {
    /// Each output has from 1 to [`BINS`] bands and columns.
    pub fn new(outputs: &[Output]) -> Self {
        Self { recipes: outputs.iter().map(Output::recipe).collect(), hop: HOP }
    }

    /// Sets the samples from one frame to the next, at most [`WINDOW`].
    pub fn with_hop(self, hop: usize) -> Self {
        Self { hop: hop.clamp(1, WINDOW), ..self }
    }

    pub fn rate(&self) -> FrameRate {
        FrameRate(RATE as f64 / self.hop as f64)
    }

    /// An empty run of frames, to append to.
    pub fn no_frames(&self) -> Frames {
        self.compute(&[])
    }

    pub(super) fn compute(&self, windows: &[Option<&Window>]) -> Frames {
        let count = windows.len();
        let mut frames = Frames {
            features: self.recipes.iter().map(|recipe| Array2::zeros((count, recipe.width))).collect(),
            levels: vec![0.0; count],
            treble: vec![0.0; count],
        };
        let mut rows: Vec<_> = (frames.features.iter_mut().zip(&self.recipes))
            .map(|(features, recipe)| {
                features.as_slice_mut().expect("just made").chunks_mut(FRAMES_PER_TASK * recipe.width)
            })
            .collect();
        let levels = frames.levels.chunks_mut(FRAMES_PER_TASK).zip(frames.treble.chunks_mut(FRAMES_PER_TASK));
        let batches: Vec<Batch> = (levels.zip(windows.chunks(FRAMES_PER_TASK)))
            .map(|((levels, treble), windows)| Batch {
                windows,
                recipes: &self.recipes,
                outputs: rows.iter_mut().flat_map(Iterator::next).collect(),
                levels,
                treble,
            })
            .collect();
        batches.into_par_iter().for_each(simd::dispatch);
        frames
    }
}

#[cfg(test)]
mod tests {
    use std::f64::consts::TAU;

    use ndarray::{Array1, s};

    use super::*;
    use crate::features::cosine_transform;
    use crate::random::{generator, normal};

    const BANDS: MelBands = MelBands::new(40, 60.0, 7800.0);
    const OUTPUTS: [Output; 3] =
        [Output::Fourier, Output::Mel(BANDS), Output::Cepstra { bands: BANDS, first: 1, count: 12 }];

    fn noise(length: usize) -> Vec<f32> {
        let mut generator = generator(7, 0);
        (0..length).map(|_| 0.05 + 0.1 * normal(&mut generator) as f32).collect()
    }

    fn plain_power(samples: &[f32], frame: usize) -> Vec<f64> {
        let last = samples.len() as isize - 1;
        let window: Vec<f64> = (0..400)
            .map(|offset| (frame * 160) as isize - 120 + offset)
            .map(|at| if at < 0 { -at - 1 } else { at.min(2 * last + 1 - at) })
            .map(|at| 32768.0 * f64::from(samples[at as usize]))
            .collect();
        let mean = window.iter().sum::<f64>() / 400.0;
        let power = |bin: usize| {
            let term = |at: usize| {
                let emphasised = window[at] - mean - 0.97 * (window[at.saturating_sub(1)] - mean);
                let tapered = emphasised * (0.54 - 0.46 * (TAU * at as f64 / 399.0).cos());
                num_complex::Complex64::from_polar(tapered, TAU * (at * bin) as f64 / 512.0)
            };
            (0..400).map(term).sum::<num_complex::Complex64>().norm_sqr()
        };
        (0..BINS).map(power).collect()
    }

    #[test]
    fn frames_match_a_plain_fourier_transform() {
        let samples = noise(3333);
        let frames = FrontEnd::new(&OUTPUTS).frames(&samples);
        assert_eq!(frames.len(), 21);
        for frame in 0..frames.len() {
            let power = plain_power(&samples, frame);
            let band = |filter: &crate::features::mel::Filter| {
                let terms = filter.weights.iter().zip(&power[filter.first_bin..]);
                terms.map(|(&weight, power)| f64::from(weight) * power).sum::<f64>().ln_1p()
            };
            let mel: Array1<f64> = BANDS.filters().iter().map(band).collect();
            let cepstra = cosine_transform(13, 40).dot(&mel).slice_move(s![1..]);
            let fourier = power.iter().map(|power| power.ln_1p()).collect();
            for (fast, plain) in frames.features.iter().zip([fourier, mel, cepstra]) {
                let error = fast.row(frame).mapv(f64::from) - plain;
                assert!(error.iter().all(|error| error.abs() < 5e-3), "frame {frame}: {error}");
            }
        }
    }

    #[test]
    fn frames_do_not_depend_on_how_the_signal_is_cut() {
        let samples = noise(100_003);
        for hop in [80, 160] {
            let front_end = FrontEnd::new(&OUTPUTS).with_hop(hop);
            for block in [97, 401, 40_000] {
                let (mut stream, mut frames) = (front_end.stream(), front_end.no_frames());
                samples.chunks(block).for_each(|block| frames.append(stream.push(block)));
                frames.append(stream.finish());
                assert!(frames == front_end.frames(&samples), "hop {hop}, blocks of {block}");
            }
        }
    }

    #[test]
    fn chosen_frames_are_those_of_the_whole_signal_and_levels_are_close() {
        let (samples, front_end, ranges) =
            (noise(100_003), FrontEnd::new(&OUTPUTS), [3..4, 90..131, 97..99, 620..700]);
        let whole = front_end.frames(&samples);
        let chosen = |block| {
            let (mut stream, mut frames) = (front_end.stream().only(ranges.to_vec()), front_end.no_frames());
            samples.chunks(block).for_each(|block| frames.append(stream.push(block)));
            frames.append(stream.finish());
            frames
        };
        let frames = chosen(40_000);
        assert!(frames == chosen(401));
        for frame in ranges.iter().cloned().flatten().filter(|&frame| frame < whole.len()) {
            assert_eq!(frames.features[2].row(frame), whole.features[2].row(frame));
            assert_eq!(frames.levels[frame], whole.levels[frame]);
        }
        let mean = |levels: &[f32]| levels.iter().sum::<f32>() / levels.len() as f32;
        assert!((mean(&frames.levels) - mean(&whole.levels)).abs() < 0.3);
        assert!((mean(&frames.treble) - mean(&whole.treble)).abs() < 0.3);
    }

    #[test]
    fn samples_on_a_32_bit_scale_give_the_same_spectral_shape() {
        let (samples, front_end) = (noise(3333), FrontEnd::new(&OUTPUTS[2..]));
        let loud: Vec<f32> = samples.iter().map(|sample| sample * 2f32.powi(31)).collect();
        let change = &front_end.frames(&loud).features[0] - &front_end.frames(&samples).features[0];
        assert!(change.iter().all(|change| change.abs() < 1e-2), "{change}");
    }

    #[test]
    fn silence_and_very_short_clips_give_finite_frames() {
        let front_end = FrontEnd::new(&OUTPUTS);
        for length in [0, 1, 79, 80, 239, 399, 400] {
            let frames = front_end.frames(&noise(length));
            assert_eq!(frames.len(), (length + 80) / 160);
            assert!(frames.features.iter().flatten().all(|value| value.is_finite()));
        }
        assert!(front_end.frames(&[0.0; 800]).features.iter().flatten().all(|&value| value == 0.0));
    }
}
