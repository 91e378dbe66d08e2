//! Fitting a [`Basis`] on cepstra with a better basis as its teacher.
//!
//! The teacher's frames find the pairs, and train a small network that takes the place of a kernel. The eigenproblem
//! is then solved on the network's outputs. The teacher is not needed again.

use ndarray::{Array2, Axis};
use rand::RngExt;
use rayon::prelude::*;

use super::basis::Front;
use super::input::Input;
use super::layer::{Context, Layer, SpeakerFrames};
use super::pairs::{Search, Timeline};
use super::speaker::{Position, check_speech};
use super::student::{EPOCHS, Student};
use super::{Basis, FitOptions, IntrinsicError, Training};
use crate::features::speech_mask;
use crate::random::{Generator, generator, normal_matrix};

const CEPSTRA: usize = 16;
/// The frames that the network sees. They span a syllable, and too little to hear a word by.
const OFFSETS: [isize; 12] = [-12, -9, -6, -4, -2, -1, 0, 1, 3, 5, 8, 12];
/// Frames further below their recording's peak than this, in dB, are mostly left out of the lessons.
const AUDIBLE_RANGE: f32 = 40.0;
const PAUSE_STEP: usize = 4;
/// Each lesson's cepstra are shifted as by another microphone, with this spread.
const CHANNEL_SPREAD: f32 = 0.15;
const CHANNELS: usize = 4096;
const LINKS: usize = 2;
const EMPHASIS: f32 = 0.25;

impl Basis {
    /// The number of times that [`Self::fit_taught`] calls `proceed`, at most.
    pub const TAUGHT_STEPS: usize = EPOCHS + 2;

    /// `teacher` has another basis's frames of each recording of `training`, in order. Calls `proceed` after each
    /// step, and stops if it answers `false`.
    pub fn fit_taught(
        training: &Training,
        teacher: &[Array2<f32>],
        options: &FitOptions,
        proceed: &(dyn Fn() -> bool + Sync),
    ) -> Result<Self, IntrinsicError> {
        let Training { band, speakers, .. } = training;
        let levels = || speakers.iter().flatten().map(|(_, levels)| *levels);
        check_speech(levels())?;
        let step = || if proceed() { Ok(()) } else { Err(IntrinsicError::Interrupted) };
        let mut random = generator(options.solver.seed, 1);
        let teacher: Vec<_> = teacher.iter().map(|frames| frames.view()).collect();
        let timeline = Timeline::new(speakers);
        let edges = timeline.edges(
            &teacher,
            Search { candidates: options.neighbours, links: LINKS, selective: false },
            &mut random,
        )?;
        step()?;
        let input = Input::warped(speakers, options.method.bands(*band), CEPSTRA);
        let voices: Vec<_> = speakers.par_iter().map(|recordings| input.apply(recordings)).collect();
        step()?;

        let cepstra: Vec<_> = voices.iter().flat_map(SpeakerFrames::views).collect();
        let mut context = Context::around(&OFFSETS);
        let channels = normal_matrix(CHANNELS, CEPSTRA, &mut random).mapv(|value| value as f32)
            * super::cepstral_weights(CEPSTRA)
            * CHANNEL_SPREAD;
        let channels =
            channels.select(Axis(1), &Vec::from_iter((0..CEPSTRA).cycle().take(CEPSTRA * OFFSETS.len())));
        let lesson = |batch: &[Position], random: &mut Generator| {
            let mut inputs = context.points(&cepstra, batch.iter().copied());
            inputs
                .outer_iter_mut()
                .for_each(|mut input| input += &channels.row(random.random_range(0..CHANNELS)));
            let targets = Context::single(true).points(&teacher, batch.iter().copied());
            let gain = (targets.ncols() as f32).sqrt();
            (inputs, targets * gain)
        };
        context.student = Some(Student::train(lessons(levels()), lesson, &mut random, &step)?);

        let functions = timeline.functions(edges, &voices, &context, &options.solver)?;
        let layers = vec![Layer::new(context, functions, EMPHASIS, true, &voices)];
        let basis = Self { method: options.method, band: *band, input: Front::Mel(input), layers };
        basis.check().map_err(|_| IntrinsicError::NoVariation)?;
        Ok(basis)
    }
}

/// The frames to learn from: all that are audible, and enough of the pauses to know one.
fn lessons<'a>(levels: impl Iterator<Item = &'a [f32]>) -> Vec<Position> {
    let of_recording = |(recording, levels)| {
        let frames = speech_mask(levels, AUDIBLE_RANGE).into_iter().enumerate();
        frames
            .filter(|(frame, audible)| *audible || frame % PAUSE_STEP == 0)
            .map(move |(frame, _)| (recording, frame))
    };
    levels.enumerate().flat_map(of_recording).collect()
}
