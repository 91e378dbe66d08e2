//! One block of the transformer: self-attention and then a feed-forward network, each after a layer norm.

use ndarray::{Array1, Array2, ArrayView2, Axis, s};
use rayon::prelude::*;

use super::weights::{Architecture, Weights, linear};
use crate::dense::{Dense, TILE_ROWS, sum_of};
use crate::simd;

/// Frames that pass through a layer together. Their activations stay in the second-level cache.
pub(super) const ROWS: usize = 16 * TILE_ROWS;
/// The same for attention, whose scores should stay in the first-level cache.
const ATTENTION_ROWS: usize = 2 * TILE_ROWS;
/// The keys are padded to whole vectors.
const KEY_MULTIPLE: usize = 32;
const NORM_EPSILON: f32 = 1e-5;

pub(super) struct Block {
    heads: usize,
    attention_norm: Norm,
    queries: Dense,
    keys: Dense,
    values: Dense,
    mixing: Dense,
    feed_forward_norm: Norm,
    expansion: Dense,
    contraction: Dense,
}

impl Block {
    pub fn read<W: Weights>(weights: &mut W, number: usize, size: Architecture) -> Result<Self, W::Error> {
        let Architecture { width, hidden, heads, .. } = size;
        let name = |part: &str| format!("layers.{number}.{part}");
        // The keys have no bias, and carry the scores' scale.
        let keys = weights.matrix(&name("self_attn.k_proj.weight"), [width, width])?;
        Ok(Self {
            heads,
            attention_norm: Norm::read(weights, &name("self_attn_layer_norm"), width)?,
            queries: linear(weights, &name("self_attn.q_proj"), [width, width])?,
            keys: Dense::new((keys / ((width / heads) as f32).sqrt()).view(), Array1::zeros(width)),
            values: linear(weights, &name("self_attn.v_proj"), [width, width])?,
            mixing: linear(weights, &name("self_attn.out_proj"), [width, width])?,
            feed_forward_norm: Norm::read(weights, &name("final_layer_norm"), width)?,
            expansion: linear(weights, &name("fc1"), [hidden, width])?,
            contraction: linear(weights, &name("fc2"), [width, hidden])?,
        })
    }

    pub fn apply(&self, states: &mut Array2<f32>) {
        let attended = self.attend(states.view());
        let blocks = states.axis_chunks_iter_mut(Axis(0), ROWS).into_par_iter();
        blocks.zip(attended.axis_chunks_iter(Axis(0), ROWS)).for_each(|(mut states, attended)| {
            states += &self.mixing.apply(attended);
            let expanded = self.expansion.apply(self.feed_forward_norm.apply(states.view()).view());
            states += &self.contraction.apply(gelu(expanded).view());
        });
    }

    fn attend(&self, states: ArrayView2<f32>) -> Array2<f32> {
        let (frames, width) = states.dim();
        let mut projected = Array2::zeros((frames.next_multiple_of(KEY_MULTIPLE), 3 * width));
        let blocks = projected.axis_chunks_iter_mut(Axis(0), ROWS).into_par_iter();
        blocks.zip(states.axis_chunks_iter(Axis(0), ROWS)).for_each(|(mut projected, states)| {
            let normal = self.attention_norm.apply(states);
            let mut projected = projected.slice_mut(s![..states.nrows(), ..]);
            let parts = projected.axis_chunks_iter_mut(Axis(1), width);
            for (layer, part) in [&self.queries, &self.keys, &self.values].into_iter().zip(parts) {
                layer.apply_into(normal.view(), part);
            }
        });
        let padding = (0..projected.nrows()).map(|key| if key < frames { 0.0 } else { f32::MIN });
        let (padding, size) = (Array1::from_iter(padding), width / self.heads);
        let mut attended = Array2::zeros((frames, width));
        let heads = attended.axis_chunks_iter_mut(Axis(1), size).into_par_iter().enumerate();
        heads.for_each(|(head, mut attended)| {
            let part =
                |part: usize| projected.slice(s![.., part * width + head * size..]).split_at(Axis(1), size).0;
            let keys = Dense::new(part(1), padding.clone());
            let values = Dense::new(part(2).t(), Array1::zeros(size));
            let queries = part(0).split_at(Axis(0), frames).0;
            let blocks = attended.axis_chunks_iter_mut(Axis(0), ATTENTION_ROWS);
            for (attended, queries) in blocks.zip(queries.axis_chunks_iter(Axis(0), ATTENTION_ROWS)) {
                values.apply_into(softmax(keys.apply(queries)).view(), attended);
            }
        });
        attended
    }
}

pub(super) struct Norm {
    gains: Vec<f32>,
    biases: Vec<f32>,
}

impl Norm {
    pub fn read<W: Weights>(weights: &mut W, name: &str, width: usize) -> Result<Self, W::Error> {
        let mut read = |part: &str| weights.read(&format!("{name}.{part}"), &[width]);
        Ok(Self { gains: read("weight")?, biases: read("bias")? })
    }

    pub fn apply(&self, states: ArrayView2<f32>) -> Array2<f32> {
        each_row(
            states.to_owned(),
            #[inline(always)]
            |row| {
                let mean = sum_of(row, |value| value) / row.len() as f32;
                let variance = sum_of(row, |value| (value - mean) * (value - mean)) / row.len() as f32;
                let scale = (variance + NORM_EPSILON).sqrt().recip();
                for ((value, gain), bias) in row.iter_mut().zip(&self.gains).zip(&self.biases) {
                    *value = (*value - mean) * scale * gain + bias;
                }
            },
        )
    }
}

/// x Φ(x), to within 3 × 10⁻⁵, with Φ as the logistic function of an odd polynomial.
pub(super) fn gelu(values: Array2<f32>) -> Array2<f32> {
    const POLYNOMIAL: [f32; 3] = [1.595_015_8, 0.074_011_29, -0.000_703_033_6];
    // Beyond this, Φ is 0 or 1 and the polynomial would turn back.
    const REACH: f32 = 6.0;
    each_row(
        values,
        #[inline(always)]
        |row| {
            for value in row {
                let near = value.clamp(-REACH, REACH);
                let square = near * near;
                let logit = near * (POLYNOMIAL[0] + square * (POLYNOMIAL[1] + square * POLYNOMIAL[2]));
                *value /= 1.0 + simd::exp(-logit);
            }
        },
    )
}

fn softmax(scores: Array2<f32>) -> Array2<f32> {
    // Keeps the squares of the smallest weights clear of slow subnormal numbers.
    const LEAST_SCORE: f32 = -30.0;
    each_row(
        scores,
        #[inline(always)]
        |row| {
            let mut lanes = [f32::MIN; KEY_MULTIPLE];
            for block in row.as_chunks::<KEY_MULTIPLE>().0 {
                for (lane, &score) in lanes.iter_mut().zip(block) {
                    *lane = if score > *lane { score } else { *lane };
                }
            }
            let best = simd::largest(&lanes);
            for score in row.iter_mut() {
                *score = simd::exp((*score - best).max(LEAST_SCORE));
            }
            let share = sum_of(row, |weight| weight).recip();
            for weight in row {
                *weight *= share;
            }
        },
    )
}

#[inline(always)]
fn each_row(mut rows: Array2<f32>, change: impl Fn(&mut [f32])) -> Array2<f32> {
    let width = rows.ncols();
    let values = rows.as_slice_mut().expect("in standard layout");
    simd::vectorised(
        #[inline(always)]
        || {
            for row in values.chunks_exact_mut(width) {
                change(row);
            }
        },
    );
    rows
}
