//! The encoder itself: two convolutions, positions, and as many blocks as the chosen layers need.

use std::ops::RangeInclusive;

use ndarray::{Array2, Array3, ArrayView2, Axis, ShapeBuilder, s};
use rayon::prelude::*;

use super::block::{Block, Norm, ROWS, gelu};
use super::spectrum::Spectrum;
use super::weights::{Architecture, Weights};
use crate::dense::Dense;
use crate::features::HOP;
use crate::linalg::stack_rows;

/// Samples from one frame of hidden states to the next.
pub(super) const STRIDE: usize = 2 * HOP;
/// Frames that a convolution spans.
const TAPS: usize = 3;

/// The first layers of Whisper's encoder.
pub struct Encoder {
    spectrum: Spectrum,
    convolutions: [Dense; 2],
    positions: Array2<f32>,
    blocks: Vec<Block>,
    /// Only the model's very last layer is followed by it.
    last_norm: Option<Norm>,
    layers: Vec<usize>,
}

impl Encoder {
    /// Reads only the weights that `layers` need. These are counted from 1, in rising order.
    pub fn read<W: Weights>(weights: &mut W, size: Architecture, layers: &[usize]) -> Result<Self, W::Error> {
        let mut convolution = |name: &str, inputs: usize| {
            let shape = [size.width, inputs, TAPS];
            let taps = Array3::from_shape_vec(shape, weights.read(&format!("{name}.weight"), &shape)?);
            let taps = taps.expect("the shape was checked").permuted_axes([0, 2, 1]);
            let matrix = taps.to_shape((size.width, TAPS * inputs)).expect("as many values");
            Ok(Dense::new(matrix.view(), weights.vector(&format!("{name}.bias"), size.width)?))
        };
        let convolutions = [convolution("conv1", size.bands)?, convolution("conv2", size.width)?];
        let positions = weights.matrix("embed_positions.weight", [size.positions, size.width])?;
        let depth = layers.last().copied().unwrap_or(0);
        let blocks = (0..depth).map(|number| Block::read(weights, number, size)).collect::<Result<_, _>>()?;
        let last_norm = (depth == size.layers).then(|| Norm::read(weights, "layer_norm", size.width));
        let (spectrum, last_norm) = (Spectrum::new(size.bands), last_norm.transpose()?);
        Ok(Self { spectrum, convolutions, positions, blocks, last_norm, layers: layers.to_vec() })
    }

    /// The numbers of samples that [`Self::hidden_states`] takes: from 20 ms to, usually, 30 s.
    pub fn lengths(&self) -> RangeInclusive<usize> {
        STRIDE..=STRIDE * self.positions.nrows()
    }

    /// Values in a frame of hidden states: those of all the chosen layers.
    pub fn width(&self) -> usize {
        self.layers.len() * self.positions.ncols()
    }

    /// The chosen layers' outputs side by side, with frame `i` centred on `20 i` ms. This is the reference model
    /// with no padding to 30 s.
    ///
    /// # Panics
    /// Unless the number of samples is within [`Self::lengths`].
    pub fn hidden_states(&self, samples: &[f32]) -> Array2<f32> {
        let mel = self.spectrum.frames(samples);
        let mut states = convolve(&self.convolutions[1], &convolve(&self.convolutions[0], &mel, 1), 2);
        states += &self.positions.slice(s![..states.nrows(), ..]);
        let mut chosen = Array2::zeros((states.nrows(), self.width()));
        let mut places = chosen.axis_chunks_iter_mut(Axis(1), states.ncols());
        for (layer, block) in (1..).zip(&self.blocks) {
            block.apply(&mut states);
            if let Some(norm) = self.last_norm.as_ref().filter(|_| layer == self.blocks.len()) {
                states = norm.apply(states.view());
            }
            if self.layers.contains(&layer) {
                places.next().expect("a place for each layer").assign(&states);
            }
        }
        chosen
    }
}

/// With a frame of zeros at each end, a window is a run of consecutive values, so nothing need be gathered.
fn convolve(layer: &Dense, frames: &Array2<f32>, stride: usize) -> Array2<f32> {
    let (count, width) = (frames.nrows().div_ceil(stride), frames.ncols());
    let zeros = vec![0.0; width];
    let padded = [&zeros, frames.as_slice().expect("in standard layout"), &zeros].concat();
    let windows = ArrayView2::from_shape((count, TAPS * width).strides((stride * width, 1)), &padded);
    let windows = windows.expect("the last window ends within the padding");
    let blocks = windows.axis_chunks_iter(Axis(0), ROWS).into_par_iter();
    stack_rows(blocks.map(|block| gelu(layer.apply(block))).collect())
}
