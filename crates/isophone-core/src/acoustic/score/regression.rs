//! Ridge regression.

use ndarray::{Array1, Array2, ArrayView2, Axis, concatenate, s};

use crate::linalg::{mean_and_scatter, solve_positive};

/// Added to the diagonal of the predictors' correlation matrix.
const RIDGE: f64 = 0.004;

/// A column of weights for each column of `targets`, with the constant last.
pub fn fit_ridge(rows: ArrayView2<f32>, targets: ArrayView2<f32>) -> Array2<f32> {
    let width = rows.ncols();
    let (mean, mut scatter) = mean_and_scatter(concatenate![Axis(1), rows, targets].view());
    scatter.diag_mut().mapv_inplace(|square| square * (1.0 + RIDGE) + 1e-3);
    let weights = solve_positive(scatter.slice(s![..width, ..width]), scatter.slice(s![..width, width..]))
        .unwrap_or_else(|| Array2::zeros((width, targets.ncols())));
    let constants: Array1<f64> = &mean.slice(s![width..]) - &mean.slice(s![..width]).dot(&weights);
    concatenate![Axis(0), weights, constants.insert_axis(Axis(0))].mapv(|weight| weight as f32)
}

pub fn predict_linear(weights: &Array2<f32>, rows: ArrayView2<f32>) -> Array2<f32> {
    crate::linalg::matmul(rows, weights.slice(s![..rows.ncols(), ..])) + weights.row(rows.ncols())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::{generator, normal_matrix};

    #[test]
    fn a_plane_is_recovered_despite_a_constant_column() {
        let mut rows = normal_matrix(200, 3, &mut generator(1, 0)).mapv(|value| value as f32 + 4.0);
        rows.column_mut(1).fill(7.0);
        let targets = (&rows.column(0) * 2.0 - rows.column(2) + 5.0).insert_axis(Axis(1));
        let errors = predict_linear(&fit_ridge(rows.view(), targets.view()), rows.view()) - targets;
        assert!(errors.iter().all(|error| error.abs() < 0.1));
    }
}
