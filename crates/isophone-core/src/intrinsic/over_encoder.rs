//! Fitting a [`Basis`] over an encoder's hidden states, without labels.
//!
//! The states' principal components find the first pairs. Each round then solves the linear eigenproblem on the
//! states themselves, and its functions find better pairs for the next.

use std::ops::Range;

use ndarray::{Array1, Array2, ArrayView2, Axis, s};
use rayon::prelude::*;

use super::basis::Front;
use super::layer::{Context, Layer, SpeakerFrames};
use super::pairs::{Search, Timeline};
use super::speaker::{Recording, SPEECH_RANGE, check_speech, in_blocks};
use super::{Basis, FitOptions, Functions, Graph, IntrinsicError, Kernel, Reduction, SolverOptions};
use crate::encoder::{EncoderId, at_usual_rate};
use crate::features::{Band, Moments, speech_mask};
use crate::linalg::{gram, matmul_into, stack_rows, symmetric_eigen};
use crate::random::generator;
use crate::sampling::spread;

/// Linear functions that the states are reduced to, unless more components are wanted.
const WIDTH: usize = 64;
const ROUNDS: usize = 2;
/// As a share of the states' mean variance. Without it, a thousand weights a function would learn the pairs by heart.
const RIDGE: f64 = 0.1;
/// Stretches by different speakers that each query is joined to.
const LINKS: usize = 3;
const EMPHASIS: f32 = 0.25;
/// The corpus's mean counts as this many states of a speaker, whose own is otherwise that of their few words.
const PRIOR_STATES: f64 = 50.0;
const PRINCIPAL_SAMPLE: usize = 10_000;

/// A recording's hidden states, and its levels at the usual rate.
pub type Encoded<'a> = (Array2<f32>, &'a [f32]);

/// The mean and variance of the states of a speaker's speech.
pub fn speech_moments(recordings: &[Encoded]) -> Moments {
    let mut moments = Moments::new(recordings.first().map_or(0, |(states, _)| states.ncols()));
    for (states, levels) in recordings {
        moments.add(states.view(), &Vec::from_iter(speech_mask(levels, SPEECH_RANGE).into_iter().step_by(2)));
    }
    moments
}

impl Basis {
    /// The number of times that [`Self::fit_over`] calls `proceed`, at most.
    pub const ENCODER_STEPS: usize = ROUNDS + 2;

    /// Calls `proceed` after each step, and stops if it answers `false`.
    pub fn fit_over(
        encoder: &EncoderId,
        speakers: Vec<Vec<Encoded>>,
        options: &FitOptions,
        proceed: &(dyn Fn() -> bool + Sync),
    ) -> Result<Self, IntrinsicError> {
        check_speech(speakers.iter().flatten().map(|(_, levels)| *levels))?;
        let step = || if proceed() { Ok(()) } else { Err(IntrinsicError::Interrupted) };
        let states = States::new(speakers);
        let width = WIDTH.max(options.solver.dimensions);
        let (mut reduction, mut reduced) = states.reduced_by(encoder, states.principal_axes(width)?, None);
        let timeline = Timeline::new(&states.recordings(&reduced));
        let search = Search { candidates: options.neighbours, links: LINKS, selective: true };
        let mut random = generator(options.solver.seed, 1);
        let mut pairs = |reduction: &Reduction, reduced: &[Array2<f32>]| {
            step()?;
            let voices: Vec<_> =
                states.recordings(reduced).par_iter().map(|one| reduction.apply(one)).collect();
            let frames: Vec<_> = voices.iter().flat_map(SpeakerFrames::views).collect();
            let edges = timeline.edges(&frames, search, &mut random)?;
            Ok((voices, edges))
        };
        for _ in 0..ROUNDS {
            let (_, edges) = pairs(&reduction, &reduced)?;
            let linear = SolverOptions { kernel: Kernel::Linear, dimensions: width, ..options.solver };
            let graph = states.graph(&timeline, edges);
            let functions = Functions::solve(states.values.view(), &graph, &linear, RIDGE)?;
            let scales = functions.spreads(EMPHASIS);
            (reduction, reduced) = states.reduced_by(encoder, functions.into_weights(), Some(scales));
        }
        let (voices, edges) = pairs(&reduction, &reduced)?;
        let context = Context::single(true);
        let functions = timeline.functions(edges, &voices, &context, &options.solver)?;
        let layers = vec![Layer::new(context, functions, EMPHASIS, false, &voices)];
        // An encoder takes speech of either band.
        let basis =
            Self { method: options.method, band: Band::Telephone, input: Front::Encoder(reduction), layers };
        basis.check().map_err(|_| IntrinsicError::NoVariation)?;
        step().map(|()| basis)
    }
}

/// All the hidden states end to end, about their speakers' means and in units of `scale`.
struct States<'a> {
    values: Array2<f32>,
    scale: Array1<f32>,
    /// What was taken from each speaker's states.
    means: Vec<Array1<f32>>,
    /// Each recording's speaker, rows and levels.
    recordings: Vec<(usize, Range<usize>, &'a [f32])>,
}

impl<'a> States<'a> {
    fn new(speakers: Vec<Vec<Encoded<'a>>>) -> Self {
        let own: Vec<Moments> = speakers.par_iter().map(|recordings| speech_moments(recordings)).collect();
        let mut all = own[0].clone();
        own[1..].iter().for_each(|speaker| all.merge(speaker));
        let scale = all.variance().mapv(|variance| (variance + 1e-8).powf(-0.5) as f32);
        let mean = |mut own: Moments| {
            own.merge(&Moments::prior(&all.mean(), &all.variance(), PRIOR_STATES));
            own.mean().mapv(|mean| mean as f32)
        };
        let means: Vec<_> = own.into_iter().map(mean).collect();
        let (mut parts, mut recordings, mut rows) = (Vec::new(), Vec::new(), 0);
        for (speaker, encoded) in speakers.into_iter().enumerate() {
            for (states, levels) in encoded {
                recordings.push((speaker, rows..rows + states.nrows(), levels));
                rows += states.nrows();
                parts.push((states - &means[speaker]) * &scale);
            }
        }
        Self { values: stack_rows(parts), scale, means, recordings }
    }

    /// Hidden values × axes.
    fn principal_axes(&self, count: usize) -> Result<Array2<f32>, IntrinsicError> {
        let sample =
            self.values.select(Axis(0), &Vec::from_iter(spread(self.values.nrows(), PRINCIPAL_SAMPLE)));
        let scatter = gram(sample.view()).mapv(f64::from);
        let (_, axes) = symmetric_eigen(scatter.view()).ok_or(IntrinsicError::NoVariation)?;
        Ok(axes.slice(s![.., ..count.min(axes.ncols())]).mapv(|weight| weight as f32))
    }

    /// The reduction by `weights` on these values, and what it makes of each recording's own states. Without
    /// `scales`, the functions are whitened half way.
    fn reduced_by(
        &self,
        encoder: &EncoderId,
        weights: Array2<f32>,
        scales: Option<Array1<f32>>,
    ) -> (Reduction, Vec<Array2<f32>>) {
        let values = in_blocks(self.values.nrows(), weights.ncols(), |rows, block| {
            matmul_into(block, self.values.slice(s![rows, ..]), weights.view());
        });
        let weights = (&weights.t() * &self.scale).as_standard_layout().into_owned();
        let restore = |(speaker, rows, levels): &(usize, Range<usize>, &[f32])| {
            at_usual_rate(values.slice(s![rows.clone(), ..]), levels.len())
                + weights.dot(&self.means[*speaker])
        };
        let reduced: Vec<_> = self.recordings.par_iter().map(restore).collect();
        let scales = scales.unwrap_or_else(|| values.std_axis(Axis(0), 0.0).sqrt());
        (Reduction::new(encoder.clone(), weights, scales, &self.recordings(&reduced)), reduced)
    }

    /// Each speaker's recordings, given frames for each.
    fn recordings<'f>(&'f self, frames: &'f [Array2<f32>]) -> Vec<Vec<Recording<'f>>> {
        let mut speakers = vec![Vec::new(); self.means.len()];
        let views = frames.iter().map(ArrayView2::from);
        self.recordings.iter().zip(views).for_each(|(one, frames)| speakers[one.0].push((frames, one.2)));
        speakers
    }

    /// The graph on the states, from edges between frames at the usual rate.
    fn graph(&self, timeline: &Timeline, edges: Vec<[u32; 2]>) -> Graph {
        let state = |frame: u32| {
            let (recording, frame) = timeline.locate(frame as usize);
            let rows = &self.recordings[recording].1;
            (rows.start + frame.div_ceil(2)).min(rows.end - 1) as u32
        };
        let mut edges: Vec<_> = edges.into_iter().map(|edge| edge.map(state)).collect();
        edges.sort_unstable();
        edges.dedup();
        Graph::new(self.values.nrows(), edges)
    }
}
