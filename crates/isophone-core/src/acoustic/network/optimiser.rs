//! Gradient descent with orthogonalised momentum (Muon: Jordan and others, 2024).
//!
//! Every direction of a layer's update gets about the same length, so a network is good after a thousand
//! steps, which is all that a laptop has time for.

use ndarray::Array2;
use rayon::prelude::*;

use super::layers::Network;
use crate::linalg::matmul;

/// A batch is always cut into this many parts, so that its sum is the same on any number of threads.
pub const SHARDS: usize = 4;
const MOMENTUM: f32 = 0.9;
const WARM_UP_STEPS: f32 = 10.0;

#[derive(Clone)]
pub struct Optimiser {
    pub network: Network,
    velocities: Vec<Array2<f32>>,
    peak_rate: f32,
    weight_decay: f32,
    step: usize,
    steps: usize,
}

impl Optimiser {
    /// The learning rate falls in a straight line from `peak_rate` to zero over `steps` steps.
    pub fn new(network: Network, steps: usize, peak_rate: f32, weight_decay: f32) -> Self {
        let velocities = network.layers.iter().map(|layer| Array2::zeros(layer.dim())).collect();
        Self { network, velocities, peak_rate, weight_decay, step: 0, steps }
    }

    pub fn steps_taken(&self) -> usize {
        self.step
    }

    pub fn steps(&self) -> usize {
        self.steps
    }

    pub fn is_done(&self) -> bool {
        self.step >= self.steps
    }

    /// Takes one step down the sum of the shards' gradients.
    pub fn step(&mut self, gradient_of_shard: impl Fn(&Network, usize) -> Vec<Array2<f32>> + Sync) {
        let shards: Vec<_> =
            (0..SHARDS).into_par_iter().map(|shard| gradient_of_shard(&self.network, shard)).collect();
        let remaining = 1.0 - self.step as f32 / self.steps as f32;
        self.step += 1;
        let rate = self.peak_rate * remaining * (self.step as f32 / WARM_UP_STEPS).min(1.0);
        let kept = 1.0 - rate * self.weight_decay;
        let layers = self.network.layers.par_iter_mut().zip(&mut self.velocities);
        layers.enumerate().for_each(|(index, (weights, velocity))| {
            let mut update =
                shards[1..].iter().fold(shards[0][index].clone(), |sum, shard| sum + &shard[index]);
            velocity.zip_mut_with(&update, |velocity, gradient| *velocity = MOMENTUM * *velocity + gradient);
            update.scaled_add(MOMENTUM, velocity);
            weights
                .zip_mut_with(&orthogonalise(update), |weight, step| *weight = kept * *weight - rate * step);
        });
    }
}

/// Brings the singular values near one, by Newton–Schulz iteration.
fn orthogonalise(mut matrix: Array2<f32>) -> Array2<f32> {
    if matrix.nrows() < matrix.ncols() {
        return orthogonalise(matrix.reversed_axes()).reversed_axes();
    }
    let norm = |matrix: &Array2<f32>| matrix.fold(1e-30, |sum, value| sum + value * value).sqrt();
    matrix /= norm(&matrix);
    for iteration in 0..3 {
        let mut gram = matmul(matrix.t(), matrix.view());
        // The Gram matrix bounds the largest singular value more tightly, which saves an iteration.
        let bound = if iteration == 0 { norm(&gram) } else { 1.0 };
        gram /= bound;
        let mut polynomial = matmul(gram.view(), gram.view()) * 2.0315;
        polynomial.scaled_add(-4.775, &gram);
        polynomial.diag_mut().mapv_inplace(|value| value + 3.4445);
        polynomial /= bound.sqrt();
        matrix = matmul(matrix.view(), polynomial.view());
    }
    matrix
}

#[cfg(test)]
mod tests {
    use ndarray::s;
    use rand::RngExt;

    use super::*;

    /// Learns to repeat the previous step's input, and returns the network with its mean squared error.
    fn learn_a_delay() -> (Network, f32) {
        let mut random = crate::random::generator(2, 0);
        let signal = Array2::from_shape_simple_fn((401, 2), || random.random_range(-1.0f32..1.0));
        let mut optimiser = Optimiser::new(Network::random(2, 16, 1, 2, &mut random), 150, 0.05, 0.0);
        while !optimiser.is_done() {
            optimiser.step(|network, shard| {
                let part = signal.slice(s![100 * shard..=100 * (shard + 1), ..]);
                network.gradient(part.slice(s![1.., ..]), |output| *output -= &part.slice(s![..100, ..]))
            });
        }
        let error = optimiser.network.forward(signal.slice(s![1.., ..])) - signal.slice(s![..400, ..]);
        (optimiser.network, error.mapv(|error| error * error).mean().unwrap())
    }

    #[test]
    fn training_converges_to_the_same_weights_on_any_number_of_threads() {
        let on = |threads| {
            rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(learn_a_delay)
        };
        let (network, error) = on(1);
        assert!(error < 0.02, "{error}");
        assert_eq!(on(3).0, network);
    }
}
