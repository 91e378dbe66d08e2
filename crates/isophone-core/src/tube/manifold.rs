//! The set of spectra that a tract gives as some of its lengths and areas vary (Jansen and Niyogi, §3).
//!
//! The paper proves that it is a curved manifold, with as many dimensions as parameters vary, that spans
//! many more. Here these are measured, on 20 log₁₀|g| at equally spaced frequencies.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, s};
use rand::RngExt;
use rayon::prelude::*;

use super::{Losses, Tract, TractError};
use crate::intrinsic::{Eigenmap, IntrinsicError, Neighbours};
use crate::linalg::{Pca, gram, symmetric_eigen};
use crate::random::generator;
use crate::statistics::median;

const FREQUENCIES: usize = 100;
const LOWEST_HERTZ: f64 = 50.0;
const HIGHEST_HERTZ: f64 = 5000.0;
const NEIGHBOURS: usize = 10;
/// The linear span is the number of principal components that hold this share of the variance.
pub const SPAN_VARIANCE: f64 = 0.99;
/// Points at which tangents are taken.
const PROBES: usize = 101;
/// The step of a finite difference, as a share of the parameter's range.
const STEP: f64 = 1e-4;
/// Points that the intrinsic coordinates are found for, and the pictures drawn from.
const MAPPED: usize = 2000;

#[derive(Debug, thiserror::Error)]
pub enum ManifoldError {
    #[error(transparent)]
    Tract(#[from] TractError),
    #[error(transparent)]
    Geometry(#[from] IntrinsicError),
    #[error("the spectrum does not change over these ranges; vary a length, as in 14:19")]
    NothingVaries,
}

/// Tracts whose lengths (cm) and areas (cm²) each lie between two bounds, which are equal if it is fixed.
#[derive(Clone, Debug)]
pub struct Family {
    pub lengths: Vec<(f64, f64)>,
    pub areas: Vec<(f64, f64)>,
    pub losses: Losses,
}

/// One varied length or area, and how the manifold bends along it.
#[derive(Clone, Debug)]
pub struct Parameter {
    /// `L1`, `A2` and so on.
    pub name: String,
    pub unit: &'static str,
    pub bounds: (f64, f64),
    /// The angle between the tangent vectors at the two bounds, with the other parameters at their middles.
    pub turn_degrees: f64,
    /// The median rate at which the tangent turns, in radians for each dB (RMS) of spectrum travelled.
    pub curvature: f64,
}

#[derive(Clone, Debug)]
pub struct Manifold {
    pub parameters: Vec<Parameter>,
    /// Estimated from the distances between near spectra alone.
    pub dimension: f64,
    /// The median number of independent tangent vectors.
    pub tangent_rank: usize,
    pub linear_span: usize,
    /// For each point drawn: its parameters, its two principal components, and two intrinsic coordinates.
    pub values: Array2<f64>,
    pub principal: Array2<f64>,
    pub intrinsic: Array2<f64>,
}

impl Family {
    /// Measures the manifold on `samples` tracts drawn uniformly.
    pub fn manifold(&self, samples: usize, seed: u64) -> Result<Manifold, ManifoldError> {
        let varied: Vec<_> = self.bounds().enumerate().filter(|(_, (low, high))| low != high).collect();
        for end in [0.0, 1.0] {
            self.spectrum(Array1::from_elem(varied.len(), end).view())?;
        }
        let mut random = generator(seed, 0);
        let positions =
            Array2::from_shape_simple_fn((samples, varied.len()), || random.random_range(STEP..1.0 - STEP));
        let spectra = positions.outer_iter().into_par_iter().map(|position| self.spectrum(position));
        let spectra = spectra.collect::<Result<Vec<_>, _>>()?;
        let spectra =
            Array2::from_shape_fn((samples, FREQUENCIES), |(point, bin)| spectra[point][bin] as f32);
        let axes = Pca::fit(spectra.view(), FREQUENCIES).filter(|axes| axes.variances.sum() > 1e-6);
        let axes = axes.ok_or(ManifoldError::NothingVaries)?;
        let mut left = SPAN_VARIANCE * axes.variances.sum();
        let linear_span = axes
            .variances
            .iter()
            .take_while(|&variance| {
                let rest = left - variance;
                std::mem::replace(&mut left, rest) > 0.0
            })
            .count();

        let probes = positions.outer_iter().take(PROBES);
        let shapes = probes.map(|position| self.local_shape(position)).collect::<Result<Vec<_>, _>>()?;
        let parameter = |(axis, &(index, bounds)): (usize, &(usize, (f64, f64)))| {
            let (letter, unit) = if index < self.lengths.len() { ('L', "cm") } else { ('A', "cm²") };
            Ok(Parameter {
                name: format!("{letter}{}", index % self.lengths.len() + 1),
                unit,
                bounds,
                turn_degrees: self.turn(axis, varied.len())?,
                curvature: median(shapes.iter().map(|(_, curvatures)| curvatures[axis])),
            })
        };
        let mapped = s![..samples.min(MAPPED), ..];
        let mut values = positions.slice(mapped).to_owned();
        for (mut column, (_, (low, high))) in values.columns_mut().into_iter().zip(&varied) {
            column.mapv_inplace(|position| low + position * (high - low));
        }
        Ok(Manifold {
            parameters: varied.iter().enumerate().map(parameter).collect::<Result<_, TractError>>()?,
            dimension: estimate_dimension(spectra.view())?,
            tangent_rank: median(shapes.iter().map(|(rank, _)| *rank as f64)) as usize,
            linear_span,
            values,
            principal: axes.project(spectra.slice(mapped)).slice(s![.., ..2]).to_owned(),
            intrinsic: independent_pair(
                &Eigenmap::new(spectra.slice(mapped), NEIGHBOURS, 16, seed)?.coordinates,
            ),
        })
    }

    fn bounds(&self) -> impl Iterator<Item = (f64, f64)> {
        self.lengths.iter().chain(&self.areas).copied()
    }

    /// `position` places each varied parameter from 0 to 1 within its bounds. Distances are RMS dB.
    fn spectrum(&self, position: ArrayView1<f64>) -> Result<Array1<f64>, TractError> {
        let mut position = position.iter();
        let value = |(low, high): (f64, f64)| {
            low + (high - low) * if low == high { 0.0 } else { position.next().copied().unwrap_or(0.0) }
        };
        let mut lengths: Vec<f64> = self.bounds().map(value).collect();
        let areas = lengths.split_off(self.lengths.len());
        let tract = Tract::new(lengths, areas)?;
        // Without radiation the pressure at the lips is zero, and the flow is what there is to see.
        let response = if self.losses.radiation { Tract::pressure_response } else { Tract::flow_response };
        let decibels = |hertz| 20.0 * response(&tract, hertz, self.losses).norm().log10();
        Ok(Array1::linspace(LOWEST_HERTZ, HIGHEST_HERTZ, FREQUENCIES).mapv(decibels)
            / (FREQUENCIES as f64).sqrt())
    }

    /// The first and second differences of the spectrum along one parameter.
    fn differences(&self, position: ArrayView1<f64>, axis: usize) -> Result<[Array1<f64>; 2], TractError> {
        let moved = |step: f64| {
            let mut position = position.to_owned();
            position[axis] += step;
            self.spectrum(position.view())
        };
        let (before, here, after) = (moved(-STEP)?, moved(0.0)?, moved(STEP)?);
        Ok([(&after - &before) / 2.0, after + before - 2.0 * here])
    }

    /// The number of independent tangents at a point, and the curvature along each parameter.
    fn local_shape(&self, position: ArrayView1<f64>) -> Result<(usize, Vec<f64>), TractError> {
        let (mut tangents, mut curvatures) = (Array2::zeros((FREQUENCIES, position.len())), Vec::new());
        for axis in 0..position.len() {
            let [tangent, bend] = self.differences(position, axis)?;
            let (speed, direction) = speed_and_direction(tangent);
            let across = &bend - &direction * direction.dot(&bend);
            curvatures.push(if speed > 0.0 { across.dot(&across).sqrt() / speed.powi(2) } else { 0.0 });
            tangents.column_mut(axis).assign(&direction);
        }
        let strengths =
            symmetric_eigen(gram(tangents.view()).view()).map(|(values, _)| values).unwrap_or_default();
        Ok((strengths.iter().filter(|&&strength| strength > 1e-8).count(), curvatures))
    }

    fn turn(&self, axis: usize, varied: usize) -> Result<f64, TractError> {
        let direction = |end: f64| {
            let position = Array1::from_shape_fn(varied, |index| if index == axis { end } else { 0.5 });
            self.differences(position.view(), axis).map(|[tangent, _]| speed_and_direction(tangent).1)
        };
        let chord = direction(STEP)? - direction(1.0 - STEP)?;
        Ok(2.0 * (chord.dot(&chord).sqrt() / 2.0).min(1.0).asin().to_degrees())
    }
}

/// Both are zero for a tangent that is only rounding error.
fn speed_and_direction(tangent: Array1<f64>) -> (f64, Array1<f64>) {
    let speed = tangent.dot(&tangent).sqrt();
    if speed < 1e-12 { (0.0, tangent * 0.0) } else { (speed, tangent / speed) }
}

/// Levina and Bickel's estimate: in d dimensions, the number of points within r grows as r^d.
pub fn estimate_dimension(points: ArrayView2<f32>) -> Result<f64, IntrinsicError> {
    let distances = Neighbours::within(points, NEIGHBOURS)?.distances.mapv(f64::from);
    let ratios = &distances.slice(s![.., NEIGHBOURS - 1..]) / &distances.slice(s![.., ..NEIGHBOURS - 1]);
    let logs: Array1<f64> = ratios.iter().map(|ratio| ratio.ln()).filter(|log| log.is_finite()).collect();
    logs.mean().filter(|&mean| mean > 0.0).map(f64::recip).ok_or(IntrinsicError::NoVariation)
}

/// The first coordinate, and the next that is not just a harmonic of it, each of unit variance.
fn independent_pair(coordinates: &Array2<f64>) -> Array2<f64> {
    let standard = coordinates / coordinates.std_axis(Axis(0), 0.0);
    let mut order: Vec<usize> = (0..standard.nrows()).collect();
    order.sort_by(|&a, &b| standard[[a, 0]].total_cmp(&standard[[b, 0]]));
    let jumps =
        standard.select(Axis(0), &order).diff(1, Axis(0)).pow2().sum_axis(Axis(0)) / order.len() as f64;
    // Between neighbours in the first coordinate, an independent one jumps by 2 in mean square.
    standard.select(Axis(1), &[0, jumps.iter().position(|&jump| jump > 1.0).unwrap_or(1)])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::intrinsic::testing::noise;

    fn family(lengths: &[(f64, f64)], areas: &[(f64, f64)]) -> Family {
        Family { lengths: lengths.to_vec(), areas: areas.to_vec(), losses: Losses::PAPER }
    }

    #[test]
    fn a_flat_cloud_has_its_own_dimension() {
        let dimension = estimate_dimension(noise(2000, 3, 1).dot(&noise(3, 20, 2)).view()).unwrap();
        assert!((dimension - 3.0).abs() < 0.2, "{dimension}");
    }

    #[test]
    fn one_parameter_traces_a_curve_that_spans_many_dimensions() {
        let manifold = family(&[(14.0, 19.0)], &[(4.0, 4.0)]).manifold(500, 0).unwrap();
        assert!(
            (manifold.dimension - 1.0).abs() < 0.1 && manifold.tangent_rank == 1 && manifold.linear_span > 5
        );
        assert!(manifold.parameters[0].turn_degrees > 45.0 && manifold.parameters[0].curvature > 0.1);
    }

    #[test]
    fn without_radiation_the_area_of_one_tube_changes_nothing() {
        let lossless = |lengths| Family {
            losses: Losses { radiation: false, tissue: false },
            ..family(&[lengths], &[(2.0, 8.0)])
        };
        assert_eq!(lossless((14.0, 19.0)).manifold(300, 0).unwrap().tangent_rank, 1);
        assert!(matches!(lossless((17.0, 17.0)).manifold(300, 0), Err(ManifoldError::NothingVaries)));
    }
}
