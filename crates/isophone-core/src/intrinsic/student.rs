//! A small network that learns to give a teacher's frames from cepstra, by least squares and Adam.

use std::sync::OnceLock;

use ndarray::{Array1, Array2, ArrayView2, Axis, Zip};
use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

use super::speaker::Position;
use super::{IntrinsicError, all_moderate, check_sound};
use crate::dense::Dense;
use crate::linalg::matmul;
use crate::random::{Generator, normal_matrix};
use crate::simd;

const HIDDEN: [usize; 2] = [384, 320];
pub(super) const EPOCHS: usize = 6;
const BATCH: usize = 256;
const LEARNING_RATE: f32 = 2e-3;
const WEIGHT_DECAY: f32 = 0.05;
/// How slowly Adam forgets the gradients, and their squares.
const MEMORIES: (f32, f32) = (0.9, 0.995);
/// The learning rate rises over this share of the steps, and then falls to zero.
const WARM_UP: f32 = 0.03;

/// Affine maps with rectifiers between them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Student {
    maps: Vec<Affine>,
    #[serde(skip)]
    packed: OnceLock<Vec<Dense>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Affine {
    /// Outputs × inputs.
    weights: Array2<f32>,
    biases: Array1<f32>,
}

impl Affine {
    fn zeros(outputs: usize, inputs: usize) -> Self {
        Self { weights: Array2::zeros((outputs, inputs)), biases: Array1::zeros(outputs) }
    }

    fn parts(&mut self) -> [&mut [f32]; 2] {
        [self.weights.as_slice_mut(), self.biases.as_slice_mut()]
            .map(|part| part.expect("in standard layout"))
    }
}

impl Student {
    /// `lesson` gives the inputs and targets at some of the `positions`. `step` is called after each epoch.
    pub fn train(
        mut positions: Vec<Position>,
        lesson: impl Fn(&[Position], &mut Generator) -> (Array2<f32>, Array2<f32>),
        random: &mut Generator,
        step: &dyn Fn() -> Result<(), IntrinsicError>,
    ) -> Result<Self, IntrinsicError> {
        let (inputs, targets) = lesson(&positions[..1], random);
        let widths = [&[inputs.ncols()][..], &HIDDEN, &[targets.ncols()]].concat();
        let start = |&[inputs, outputs]: &[usize; 2]| Affine {
            weights: normal_matrix(outputs, inputs, random)
                .mapv(|value| value as f32 / (inputs as f32).sqrt()),
            biases: Array1::zeros(outputs),
        };
        let mut student = Self { maps: widths.array_windows().map(start).collect(), packed: OnceLock::new() };
        let blank = |&[inputs, outputs]: &[usize; 2]| [(); 2].map(|()| Affine::zeros(outputs, inputs));
        let mut moments: Vec<_> = widths.array_windows().map(blank).collect();
        let (steps, mut taken) = (EPOCHS * positions.len().div_ceil(BATCH), 0);
        for _ in 0..EPOCHS {
            positions.shuffle(random);
            for batch in positions.chunks(BATCH) {
                taken += 1;
                let progress = taken as f32 / steps as f32;
                let rate = LEARNING_RATE * (progress / WARM_UP).min(1.0 - progress);
                let (inputs, targets) = lesson(batch, random);
                let gradients = student.gradients(inputs, targets.view());
                for ((map, gradient), moments) in student.maps.iter_mut().zip(gradients).zip(&mut moments) {
                    descend(map, gradient, moments, rate);
                }
            }
            step()?;
        }
        Ok(student)
    }

    /// Of half the summed squared error.
    fn gradients(&self, inputs: Array2<f32>, targets: ArrayView2<f32>) -> Vec<Affine> {
        let mut activations = vec![inputs];
        for (number, map) in (1..).zip(&self.maps) {
            let outputs = matmul(activations[number - 1].view(), map.weights.t()) + &map.biases;
            activations.push(if number < self.maps.len() { rectified(outputs) } else { outputs });
        }
        let mut errors = activations.pop().expect("there are outputs") - targets;
        let mut gradients = Vec::new();
        for (number, (map, inputs)) in self.maps.iter().zip(&activations).enumerate().rev() {
            gradients.push(Affine {
                weights: matmul(errors.t(), inputs.view()),
                biases: errors.sum_axis(Axis(0)),
            });
            if number > 0 {
                errors = matmul(errors.view(), map.weights.view());
                Zip::from(&mut errors).and(inputs).for_each(|error, &input| *error *= f32::from(input > 0.0));
            }
        }
        gradients.reverse();
        gradients
    }

    pub fn apply(&self, inputs: Array2<f32>) -> Array2<f32> {
        let pack = |map: &Affine| Dense::new(map.weights.view(), map.biases.clone());
        let packed = self.packed.get_or_init(|| self.maps.iter().map(pack).collect());
        let first = packed[0].apply(inputs.view());
        packed[1..].iter().fold(first, |hidden, map| map.apply(rectified(hidden).view()))
    }

    /// The width of its outputs, if it can take inputs of this `width`.
    pub fn check(&self, width: usize) -> Result<usize, IntrinsicError> {
        check_sound(!self.maps.is_empty(), "network's layers")?;
        self.maps.iter().try_fold(width, |width, Affine { weights, biases }| {
            let fits = weights.dim() == (biases.len(), width) && !weights.is_empty();
            check_sound(fits && all_moderate(weights.iter().chain(biases)), "network's layers")?;
            Ok(biases.len())
        })
    }
}

fn rectified(values: Array2<f32>) -> Array2<f32> {
    values.mapv_into(|value| if value > 0.0 { value } else { 0.0 })
}

fn descend(map: &mut Affine, mut gradient: Affine, [means, squares]: &mut [Affine; 2], rate: f32) {
    // Keeps the moments of a unit that never fires clear of slow subnormal numbers.
    const TINY: f32 = 1e-12;
    let moments = means.parts().into_iter().zip(squares.parts());
    for ((values, gradient), (means, squares)) in map.parts().into_iter().zip(gradient.parts()).zip(moments) {
        simd::vectorised(
            #[inline(always)]
            || {
                for ((value, gradient), (mean, square)) in
                    values.iter_mut().zip(gradient).zip(means.iter_mut().zip(squares))
                {
                    *mean += (1.0 - MEMORIES.0) * (*gradient + TINY - *mean);
                    *square += (1.0 - MEMORIES.1) * (*gradient * *gradient + TINY - *square);
                    *value -= rate * (*mean / square.sqrt() + WEIGHT_DECAY * *value);
                }
            },
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::intrinsic::testing::noise;
    use crate::random::generator;

    #[test]
    fn it_learns_what_no_linear_map_can_and_holds_for_new_points() {
        let (points, fresh) = (noise(6000, 3, 1), noise(200, 3, 2));
        let lesson = |batch: &[Position], _: &mut Generator| {
            let inputs = points.select(Axis(0), &Vec::from_iter(batch.iter().map(|position| position.1)));
            (inputs.clone(), inputs.abs())
        };
        let positions = (0..6000).map(|row| (0, row)).collect();
        let student = Student::train(positions, lesson, &mut generator(0, 0), &|| Ok(())).unwrap();
        assert!((student.apply(fresh.clone()) - fresh.abs()).pow2().mean().unwrap() < 0.02);
        assert_eq!((student.check(3), student.check(4).is_err()), (Ok(3), true));
    }
}
