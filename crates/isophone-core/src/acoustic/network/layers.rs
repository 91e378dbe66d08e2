//! A small convolutional network over a sequence, one row a step.
//!
//! The first layer and the last look at one step. Each layer between them looks at a step and its two
//! neighbours: `x ← normalise(x + relu(W [x₋₁, x, x₊₁] + b))`. The same network reads sounds, spellings and
//! the phones of a sentence.

use ndarray::{Array2, ArrayView2, Axis, Zip, s};
use rand::RngExt;

use crate::linalg::matmul_add;
use crate::random::Generator;
use crate::simd;

/// Steps that a middle layer looks at.
const TAPS: usize = 3;

/// One matrix a layer, inputs by outputs, with the bias as its last row.
#[derive(Clone, Debug, PartialEq)]
pub struct Network {
    pub layers: Vec<Array2<f32>>,
}

/// What the backward pass needs from one hidden layer.
struct Activations {
    rectified: Array2<f32>,
    inverse_deviations: Vec<f32>,
    output: Array2<f32>,
}

impl Network {
    /// An untrained network with `depth` middle layers.
    pub fn random(inputs: usize, width: usize, depth: usize, outputs: usize, random: &mut Generator) -> Self {
        let mut layer = |rows: usize, columns: usize, gain: f32| {
            let limit = gain * (3.0 / rows as f32).sqrt();
            Array2::from_shape_simple_fn((rows + 1, columns), || random.random_range(-limit..limit))
        };
        let mut layers = vec![layer(inputs, width, 1.0)];
        layers.extend((0..depth).map(|_| layer(TAPS * width, width, 0.7)));
        layers.push(layer(width, outputs, 0.1));
        Self { layers }
    }

    /// `None` unless each layer fits the one before it.
    pub fn from_layers(layers: Vec<Array2<f32>>) -> Option<Self> {
        let [first, middle @ .., last] = layers.as_slice() else { return None };
        let width = first.ncols();
        let fits =
            layers.iter().all(|layer| !layer.is_empty() && layer.iter().all(|weight| weight.is_finite()))
                && middle.iter().all(|layer| layer.dim() == (TAPS * width + 1, width))
                && last.nrows() == width + 1;
        fits.then_some(Self { layers })
    }

    pub fn layers(&self) -> &[Array2<f32>] {
        &self.layers
    }

    pub fn inputs(&self) -> usize {
        self.layers[0].nrows() - 1
    }

    pub fn outputs(&self) -> usize {
        self.last().ncols()
    }

    /// How many steps to either side an output depends on.
    pub fn reach(&self) -> usize {
        self.layers.len() - 2
    }

    fn last(&self) -> &Array2<f32> {
        &self.layers[self.layers.len() - 1]
    }

    pub fn forward(&self, input: ArrayView2<f32>) -> Array2<f32> {
        let mut hidden = activate(convolve(input, &self.layers[0]), None).output;
        for layer in &self.layers[1..=self.reach()] {
            hidden = activate(convolve(hidden.view(), layer), Some(hidden)).output;
        }
        convolve(hidden.view(), self.last())
    }

    /// The gradient of a loss for each layer. `differentiate` replaces the outputs with the loss's gradient.
    pub fn gradient(
        &self,
        input: ArrayView2<f32>,
        differentiate: impl FnOnce(&mut Array2<f32>),
    ) -> Vec<Array2<f32>> {
        let depth = self.reach();
        let mut hidden = vec![activate(convolve(input, &self.layers[0]), None)];
        for index in 0..depth {
            let below = &hidden[index].output;
            hidden.push(activate(convolve(below.view(), &self.layers[index + 1]), Some(below.clone())));
        }
        let mut error = convolve(hidden[depth].output.view(), self.last());
        differentiate(&mut error);

        let mut gradients = vec![weight_gradient(hidden[depth].output.view(), &error, self.last())];
        let mut flowing = Array2::zeros(hidden[depth].output.dim());
        add_input_gradient(&mut flowing, &error, self.last());
        while let Some(activations) = hidden.pop() {
            let error = activations.backward(&mut flowing);
            let layer = &self.layers[hidden.len()];
            match hidden.last() {
                Some(below) => {
                    gradients.push(weight_gradient(below.output.view(), &error, layer));
                    add_input_gradient(&mut flowing, &error, layer);
                }
                None => gradients.push(weight_gradient(input, &error, layer)),
            }
        }
        gradients.reverse();
        gradients
    }
}

type Span = std::ops::Range<usize>;

/// For each tap of a layer: the input rows, the output rows that they feed, and the rows of its weights.
fn taps(steps: usize, width: usize, layer: &Array2<f32>) -> impl Iterator<Item = (Span, Span, Span)> + use<> {
    let count = (layer.nrows() - 1) / width;
    (0..count).filter_map(move |tap| {
        let (ahead, behind) = (tap.saturating_sub(count / 2), (count / 2).saturating_sub(tap));
        (steps > ahead + behind)
            .then(|| (ahead..steps - behind, behind..steps - ahead, tap * width..(tap + 1) * width))
    })
}

fn convolve(input: ArrayView2<f32>, layer: &Array2<f32>) -> Array2<f32> {
    let bias = layer.row(layer.nrows() - 1).to_vec();
    let mut output = Array2::from_shape_vec((input.nrows(), bias.len()), bias.repeat(input.nrows()))
        .expect("one copy of the bias a row");
    for (from, to, weights) in taps(input.nrows(), input.ncols(), layer) {
        let target = output.slice_mut(s![to, ..]);
        matmul_add(target, input.slice(s![from, ..]), layer.slice(s![weights, ..]));
    }
    output
}

fn weight_gradient(input: ArrayView2<f32>, error: &Array2<f32>, layer: &Array2<f32>) -> Array2<f32> {
    let mut gradient = Array2::zeros(layer.dim());
    for (from, to, weights) in taps(input.nrows(), input.ncols(), layer) {
        let target = gradient.slice_mut(s![weights, ..]);
        matmul_add(target, input.slice(s![from, ..]).t(), error.slice(s![to, ..]));
    }
    gradient.row_mut(layer.nrows() - 1).assign(&error.sum_axis(Axis(0)));
    gradient
}

fn add_input_gradient(gradient: &mut Array2<f32>, error: &Array2<f32>, layer: &Array2<f32>) {
    for (from, to, weights) in taps(gradient.nrows(), gradient.ncols(), layer) {
        let target = gradient.slice_mut(s![from, ..]);
        matmul_add(target, error.slice(s![to, ..]), layer.slice(s![weights, ..]).t());
    }
}

/// Rectifies, adds the layer's input if it has the same width, and gives each row zero mean and unit variance.
fn activate(mut rectified: Array2<f32>, bypass: Option<Array2<f32>>) -> Activations {
    let width = rectified.ncols();
    let mut output = bypass.unwrap_or_else(|| Array2::zeros(rectified.dim()));
    let (mut inverse_deviations, mut squares) = (Vec::with_capacity(output.nrows()), vec![0.0; width]);
    let [inputs, outputs] = [&mut rectified, &mut output]
        .map(|values| values.as_slice_mut().expect("layers are contiguous").chunks_exact_mut(width));
    simd::vectorised(
        #[inline(always)]
        || {
            for (input, output) in inputs.zip(outputs) {
                for ((input, output), square) in input.iter_mut().zip(output.iter_mut()).zip(&mut squares) {
                    *input = if *input > 0.0 { *input } else { 0.0 };
                    *output += *input;
                    *square = *output * *output;
                }
                let mean = simd::sum(output) / width as f32;
                let variance = (simd::sum(&squares) / width as f32 - mean * mean).max(0.0);
                let inverse_deviation = (variance + 1e-4).sqrt().recip();
                for value in output {
                    *value = (*value - mean) * inverse_deviation;
                }
                inverse_deviations.push(inverse_deviation);
            }
        },
    );
    Activations { rectified, inverse_deviations, output }
}

impl Activations {
    /// Takes `flowing` back through the normalisation, and returns the part that passes the rectifier.
    fn backward(self, flowing: &mut Array2<f32>) -> Array2<f32> {
        let width = self.output.ncols() as f32;
        Zip::from(flowing.rows_mut()).and(self.output.rows()).and(&self.inverse_deviations).for_each(
            |mut error, output, &scale| {
                let (mean, along) = (error.sum() / width, error.dot(&output) / width);
                error
                    .zip_mut_with(&output, |error, output| *error = scale * (*error - mean - along * output));
            },
        );
        let mut passed = self.rectified;
        passed.zip_mut_with(flowing, |value, &error| *value = if *value > 0.0 { error } else { 0.0 });
        passed
    }
}

/// Turns each run of `classes` scores into log probabilities.
pub fn log_softmax(scores: &mut Array2<f32>, classes: usize) {
    let mut powers = vec![0.0; classes];
    simd::vectorised(
        #[inline(always)]
        || {
            for row in scores.as_slice_mut().expect("outputs are contiguous").chunks_exact_mut(classes) {
                let top = simd::largest(row);
                for (power, score) in powers.iter_mut().zip(&*row) {
                    *power = simd::exp(score - top);
                }
                let total = top + simd::ln(simd::sum(&powers));
                for score in row {
                    *score -= total;
                }
            }
        },
    );
}

/// Turns each run of `classes` scores into probabilities.
pub fn softmax(scores: &mut Array2<f32>, classes: usize) {
    log_softmax(scores, classes);
    simd::vectorised(
        #[inline(always)]
        || {
            for score in scores.as_slice_mut().expect("outputs are contiguous") {
                // Denormal numbers would slow every product they enter.
                *score = simd::exp(score.max(-25.0));
            }
        },
    );
}

/// Where the first largest value is.
pub fn position_of_largest(values: &[f32]) -> usize {
    simd::position(values, simd::largest(values)).unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn example() -> (Network, Array2<f32>) {
        let mut random = crate::random::generator(1, 0);
        let network = Network::random(5, 8, 2, 3, &mut random);
        (network, Array2::from_shape_simple_fn((9, 5), || random.random_range(-1.0..1.0)))
    }

    #[test]
    fn gradient_matches_finite_differences() {
        let (network, input) = example();
        let loss = |network: &Network| network.forward(input.view()).mapv(|y| 0.5 * (y - 1.0).powi(2)).sum();
        let gradients = network.gradient(input.view(), |output| *output -= 1.0);
        for (layer, gradient) in gradients.iter().enumerate() {
            let mut squared_error = 0.0;
            for (index, analytic) in gradient.indexed_iter() {
                let shifted = |step: f32| {
                    let mut network = network.clone();
                    network.layers[layer][index] += step;
                    loss(&network)
                };
                squared_error += ((shifted(1e-3) - shifted(-1e-3)) / 2e-3 - analytic).powi(2);
            }
            assert!(squared_error < 2e-3 * gradient.mapv(|g| g * g).sum(), "layer {layer}: {squared_error}");
        }
    }

    #[test]
    fn an_output_depends_only_on_steps_within_reach() {
        let (network, input) = example();
        let whole = network.forward(input.view());
        let part = network.forward(input.slice(s![4 - network.reach()..=4 + network.reach(), ..]));
        assert!(
            (&whole.row(4) - &part.row(network.reach())).iter().all(|difference| difference.abs() < 1e-5)
        );
    }

    #[test]
    fn layers_that_do_not_fit_are_refused() {
        let (network, _) = example();
        assert_eq!(Network::from_layers(network.layers.clone()).as_ref(), Some(&network));
        assert_eq!(Network::from_layers(network.layers[..3].to_vec()), None);
    }
}
