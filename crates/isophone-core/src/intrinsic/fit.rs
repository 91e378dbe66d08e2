//! Fitting a [`Basis`] to unlabelled speech.

use ndarray::Axis;
use rand::seq::IndexedRandom;
use rayon::prelude::*;

use super::basis::Front;
use super::input::Input;
use super::layer::{Context, Layer, SpeakerFrames};
use super::pairs::{Search, Timeline};
use super::speaker::{Recording, check_speech};
use super::{Basis, FitMethod, FitOptions, Functions, IntrinsicError, Kernel, SolverOptions, check_positive};
use crate::features::Band;
use crate::random::generator;

const CEPSTRA: usize = 13;
const PAPER_FRAMES: usize = 580;
const FIRST_LAYER_WIDTH: usize = 32;

/// The speech that a basis is fitted on.
pub struct Training<'a> {
    pub band: Band,
    /// Each speaker's recordings, as frames of [`FitMethod::bands`].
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
        let Training { band, speakers, .. } = training;
        check_speech(speakers.iter().flatten().map(|(_, levels)| *levels))?;
        let step = || if proceed() { Ok(()) } else { Err(IntrinsicError::Interrupted) };
        let input = match options.method {
            FitMethod::Pairs => Input::warped(speakers, options.method.bands(*band), CEPSTRA),
            FitMethod::Paper => Input::plain(speakers, options.method.bands(*band)),
        };
        let voices: Vec<SpeakerFrames> =
            speakers.par_iter().map(|recordings| input.apply(recordings)).collect();
        step()?;
        let layers = match options.method {
            FitMethod::Pairs => paired_layers(voices, &Timeline::new(speakers), options, &step)?,
            FitMethod::Paper => vec![paper_layer(&voices, training, options)?],
        };
        let basis = Self { method: options.method, band: *band, input: Front::Mel(input), layers };
        basis.check().map_err(|_| IntrinsicError::NoVariation)?;
        Ok(basis)
    }
}

fn paper_layer(
    voices: &[SpeakerFrames],
    training: &Training,
    options: &FitOptions,
) -> Result<Layer, IntrinsicError> {
    let mut chosen = training.chosen.clone();
    if chosen.is_empty() {
        for (speaker, voice) in voices.iter().enumerate() {
            chosen.extend(voice.sample.iter().map(|&(recording, frame)| (speaker, recording, frame)));
        }
        chosen = chosen.sample(&mut generator(options.solver.seed, 1), PAPER_FRAMES).copied().collect();
    }
    let rows: Vec<_> =
        chosen.iter().map(|&(speaker, recording, at)| voices[speaker].frames[recording].row(at)).collect();
    let points = ndarray::stack(Axis(0), &rows).expect("there are frames, of one width");
    let functions = Functions::fit(points.view(), options.neighbours, &options.solver)?;
    Ok(Layer::new(Context::single(false), functions, 0.5, false, voices))
}

/// A linear layer on seven frames, then the chosen kernel on pairs found with the first layer's help.
fn paired_layers(
    mut voices: Vec<SpeakerFrames>,
    timeline: &Timeline,
    options: &FitOptions,
    step: &dyn Fn() -> Result<(), IntrinsicError>,
) -> Result<Vec<Layer>, IntrinsicError> {
    let mut random = generator(options.solver.seed, 1);
    let mut solve = |voices: &[SpeakerFrames], context: &Context, solver: &SolverOptions| {
        let recordings: Vec<_> = voices.iter().flat_map(SpeakerFrames::views).collect();
        let search = Search { candidates: options.neighbours, links: 1, selective: false };
        let edges = timeline.edges(&recordings, search, &mut random)?;
        step()?;
        let functions = timeline.functions(edges, voices, context, solver)?;
        step().map(|()| functions)
    };
    let context = Context::around(&[-3, -2, -1, 0, 1, 2, 3]);
    let linear = SolverOptions { kernel: Kernel::Linear, dimensions: FIRST_LAYER_WIDTH, ..options.solver };
    let functions = solve(&voices, &context, &linear)?;
    let first = Layer::new(context, functions, 0.5, false, &voices);
    voices.par_iter_mut().for_each(|voice| first.apply(voice, usize::MAX));

    let context = Context::single(true);
    let functions = solve(&voices, &context, &options.solver)?;
    Ok(vec![first, Layer::new(context, functions, 0.25, true, &voices)])
}
