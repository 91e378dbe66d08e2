//! Fitting a [`Basis`] to unlabelled speech.

use ndarray::{Array1, Array2, ArrayView2, Axis};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::basis::{Context, Input, Layer};
use super::normaliser::Normaliser;
use super::pairs::Timeline;
use super::speaker::{Recording, speech_masks, speech_moments};
use super::tract::Tract;
use super::{Basis, Functions, Graph, IntrinsicError, Kernel, SolverOptions, check_positive};
use crate::features::{Band, FRAME_RATE, MelBands};
use crate::random::generator;

/// Fewer frames leave the functions fitted to noise.
const LEAST_SPEECH: usize = 500;
const PAPER_FRAMES: usize = 580;
const FIRST_LAYER_WIDTH: usize = 32;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Method {
    /// Two layers, on a graph of matching stretches of speech from different speakers.
    #[default]
    Pairs,
    /// Jansen and Niyogi's recipe: one layer, on the nearest neighbours among 580 single frames.
    Paper,
}

impl std::str::FromStr for Method {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        match name {
            "pairs" => Ok(Self::Pairs),
            "paper" => Ok(Self::Paper),
            _ => Err("the methods are 'pairs' and 'paper'".to_owned()),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct FitOptions {
    pub method: Method,
    /// Stretches tried for each query or, by the paper's method, edges from each frame.
    pub neighbours: usize,
    /// For the last layer.
    pub solver: SolverOptions,
}

impl Method {
    /// The log-mel frames that this method is fitted on.
    pub fn bands(self, band: Band) -> MelBands {
        match (self, band) {
            (Self::Pairs, Band::Wide) => MelBands::new(40, 60.0, 7800.0),
            (Self::Pairs, Band::Telephone) => MelBands::new(28, 125.0, 3700.0),
            (Self::Paper, _) => MelBands { count: 50, ..Self::Pairs.bands(band) },
        }
    }

    pub fn defaults(self) -> FitOptions {
        let solver = SolverOptions::default();
        let (neighbours, solver) = match self {
            Self::Pairs => (24, SolverOptions { smoothness: 0.25, dimensions: 40, ..solver }),
            Self::Paper => (
                6,
                SolverOptions { kernel: Kernel::Linear, dimensions: 50, weigh_by_degree: false, ..solver },
            ),
        };
        FitOptions { method: self, neighbours, solver }
    }
}

/// The speech that a basis is fitted on.
pub struct Training<'a> {
    pub band: Band,
    /// Each speaker's recordings, as frames of [`Method::bands`].
    pub speakers: Vec<Vec<Recording<'a>>>,
    /// The frames for the paper's graph, as (speaker, recording, frame). If empty, they are drawn at random.
    pub chosen: Vec<(usize, usize, usize)>,
}

impl Basis {
    /// The number of times that [`Self::fit`] calls `proceed`, at most.
    pub const FIT_STEPS: usize = 5;

    /// Calls `proceed` after each step, and stops if it answers `false`.
    pub fn fit(
        training: &Training,
        options: &FitOptions,
        proceed: &(dyn Fn() -> bool + Sync),
    ) -> Result<Self, IntrinsicError> {
        check_positive("neighbours", options.neighbours as f64)?;
        let masks: Vec<_> = training.speakers.iter().map(|recordings| speech_masks(recordings)).collect();
        let speech = masks.iter().flatten().flatten().filter(|&&speech| speech).count();
        if speech < LEAST_SPEECH {
            return Err(too_little(speech));
        }
        let step = || if proceed() { Ok(()) } else { Err(IntrinsicError::Interrupted) };
        let mut state = State { frames: Vec::new(), masks };
        let input = state.start(training, options.method);
        step()?;
        let layers = match options.method {
            Method::Paper => vec![state.paper_layer(&training.chosen, options)?],
            Method::Pairs => state.paired_layers(&Timeline::new(&training.speakers), options, &step)?,
        };
        Ok(Self { method: options.method, band: training.band, input, layers })
    }
}

fn too_little(frames: usize) -> IntrinsicError {
    IntrinsicError::TooLittleSpeech {
        found: frames as f64 / FRAME_RATE,
        needed: LEAST_SPEECH as f64 / FRAME_RATE,
    }
}

/// Every speaker's frames, as the layers fitted so far leave them.
struct State {
    frames: Vec<Vec<Array2<f32>>>,
    masks: Vec<Vec<Vec<bool>>>,
}

impl State {
    fn start(&mut self, training: &Training, method: Method) -> Input {
        let (speakers, bands) = (&training.speakers, method.bands(training.band));
        if method == Method::Paper {
            let copy = |recordings: &Vec<Recording>| {
                recordings.iter().map(|(frames, _)| frames.to_owned()).collect()
            };
            self.frames = speakers.iter().map(copy).collect();
            return Input {
                bands,
                tract: None,
                normaliser: self.normalise(Array1::ones(bands.count), false),
            };
        }
        let tract = Tract::fit(speakers, bands);
        let both = speakers.par_iter().zip(&self.masks);
        self.frames = both.map(|(recordings, masks)| tract.cepstra(recordings, masks, bands)).collect();
        let scales = (1..=tract.width()).map(|order| (order as f32).powf(-0.3)).collect();
        Input { bands, tract: Some(tract), normaliser: self.normalise(scales, true) }
    }

    fn normalise(&mut self, scales: Array1<f32>, free_gain: bool) -> Normaliser {
        let (width, both) = (scales.len(), self.frames.par_iter().zip(&self.masks));
        let moments: Vec<_> = both.map(|(frames, masks)| speech_moments(frames, masks, width)).collect();
        let normaliser = Normaliser::fit(&moments, scales);
        let normaliser = if free_gain { normaliser.with_free_gain() } else { normaliser };
        let both = self.frames.par_iter_mut().zip(&self.masks);
        both.for_each(|(frames, masks)| normaliser.apply(frames, masks, width));
        normaliser
    }

    fn recordings(&self) -> Vec<ArrayView2<'_, f32>> {
        self.frames.iter().flatten().map(|array| array.view()).collect()
    }

    /// Moves the frames through new functions, whose spread becomes λ^−`emphasis`.
    fn advance(&mut self, context: Context, functions: Functions, emphasis: f32) -> Layer {
        let width = functions.dimensions();
        self.frames.par_iter_mut().for_each(|frames| *frames = context.project(&functions, frames, width));
        let scales = (functions.eigenvalues() / functions.eigenvalues()[0]).powf(-emphasis);
        Layer { context, functions, normaliser: self.normalise(scales, false) }
    }

    fn paper_layer(
        &mut self,
        chosen: &[(usize, usize, usize)],
        options: &FitOptions,
    ) -> Result<Layer, IntrinsicError> {
        let mut chosen = chosen.to_vec();
        if chosen.is_empty() {
            for (speaker, masks) in self.masks.iter().enumerate() {
                for (recording, mask) in masks.iter().enumerate() {
                    chosen.extend((0..mask.len()).filter(|&at| mask[at]).map(|at| (speaker, recording, at)));
                }
            }
            let mut random = generator(options.solver.seed, 1);
            let drawn = rand::seq::index::sample(&mut random, chosen.len(), PAPER_FRAMES.min(chosen.len()));
            chosen = drawn.iter().map(|index| chosen[index]).collect();
        }
        let rows: Vec<_> =
            chosen.iter().map(|&(speaker, recording, at)| self.frames[speaker][recording].row(at)).collect();
        let points = ndarray::stack(Axis(0), &rows).expect("there are frames, of one width");
        let functions = Functions::fit(points.view(), options.neighbours, &options.solver)?;
        Ok(self.advance(Context { offsets: vec![0], unit_length: false }, functions, 0.5))
    }

    fn paired_layers(
        &mut self,
        timeline: &Timeline,
        options: &FitOptions,
        step: &dyn Fn() -> Result<(), IntrinsicError>,
    ) -> Result<Vec<Layer>, IntrinsicError> {
        let linear =
            SolverOptions { kernel: Kernel::Linear, dimensions: FIRST_LAYER_WIDTH, ..options.solver };
        let plan = [
            (Context { offsets: (-6..=6).step_by(2).collect(), unit_length: false }, linear, 0.5),
            (Context { offsets: vec![0], unit_length: true }, options.solver, 0.25),
        ];
        let mut random = generator(options.solver.seed, 1);
        let mut layers = Vec::new();
        for (context, solver, emphasis) in plan {
            let edges = timeline.edges(&self.recordings(), options.neighbours, &mut random)?;
            if edges.len() < LEAST_SPEECH {
                return Err(too_little(edges.len()));
            }
            step()?;
            let functions = self.solve(timeline, edges, &context, &solver)?;
            layers.push(self.advance(context, functions, emphasis));
            step()?;
        }
        Ok(layers)
    }

    fn solve(
        &self,
        timeline: &Timeline,
        edges: Vec<[u32; 2]>,
        context: &Context,
        solver: &SolverOptions,
    ) -> Result<Functions, IntrinsicError> {
        let (recordings, (graph, nodes)) = (self.recordings(), Graph::of_edges(edges));
        let mut points = Array2::zeros((nodes.len(), recordings[0].ncols() * context.offsets.len()));
        points.outer_iter_mut().into_par_iter().zip(&nodes).for_each(|(point, &node)| {
            let (recording, frame) = timeline.locate(node as usize);
            context.gather(recordings[recording], frame, point);
        });
        Functions::on_graph(points.view(), &graph, solver)
    }
}
