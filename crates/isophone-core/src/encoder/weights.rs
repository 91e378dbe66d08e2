//! An encoder's size, and its weights by the names that Hugging Face's `WhisperEncoder` gives them.

use ndarray::{Array1, Array2};
use serde::{Deserialize, Serialize};

use crate::dense::Dense;

/// The fields of a Whisper model's `config.json` that describe its encoder.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
pub struct Architecture {
    #[serde(rename = "num_mel_bins")]
    pub bands: usize,
    #[serde(rename = "d_model")]
    pub width: usize,
    #[serde(rename = "encoder_attention_heads")]
    pub heads: usize,
    #[serde(rename = "encoder_ffn_dim")]
    pub hidden: usize,
    #[serde(rename = "encoder_layers")]
    pub layers: usize,
    #[serde(rename = "max_source_positions")]
    pub positions: usize,
}

impl Architecture {
    /// Two layers late in the model, where words are plainest and voices matter least.
    pub fn usual_layers(self) -> Vec<usize> {
        vec![(2 * self.layers).div_ceil(3), (5 * self.layers).div_ceil(6)]
    }
}

/// Which weights and layers some hidden states came from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EncoderId {
    /// A published encoder's name, or a folder.
    pub name: String,
    /// Counted from 1, in rising order.
    pub layers: Vec<usize>,
    /// Of the weights up to the last of the layers.
    pub checksum: u32,
}

/// Whether a tensor is free of NaN and infinity.
pub fn all_finite(values: &[f32]) -> bool {
    values.iter().fold(true, |finite, value| finite & value.is_finite())
}

/// A store of named tensors.
pub trait Weights {
    type Error;

    /// The values of a tensor, row by row. It is an error if the tensor has another shape.
    fn read(&mut self, name: &str, shape: &[usize]) -> Result<Vec<f32>, Self::Error>;

    fn vector(&mut self, name: &str, length: usize) -> Result<Array1<f32>, Self::Error> {
        self.read(name, &[length]).map(Array1::from)
    }

    fn matrix(&mut self, name: &str, shape: [usize; 2]) -> Result<Array2<f32>, Self::Error> {
        Ok(Array2::from_shape_vec(shape, self.read(name, &shape)?).expect("the shape was checked"))
    }
}

/// A layer of outputs × inputs, with its biases.
pub(super) fn linear<W: Weights>(weights: &mut W, name: &str, shape: [usize; 2]) -> Result<Dense, W::Error> {
    let matrix = weights.matrix(&format!("{name}.weight"), shape)?;
    Ok(Dense::new(matrix.view(), weights.vector(&format!("{name}.bias"), shape[0])?))
}
