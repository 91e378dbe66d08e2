//! Which of the tokens' measures a model can use, and those measures in units of their own spread.

use ndarray::{Array1, Array2, ArrayView2, Axis, s};

use crate::linalg::{cholesky, gram, matmul, solve_lower};

/// A covariance needs this many degrees of freedom for each dimension.
pub(super) const FREEDOM_PER_DIMENSION: usize = 2;
/// A variance this far below another is rounding error.
const ROUNDING: f64 = 1e-11;
/// No duration is known better than this, as a standard deviation of its logarithm.
const DURATION_PRECISION: f64 = 0.02;

/// What was measured on one token.
#[derive(Clone, Copy)]
pub(in crate::structure) struct Measured<'a> {
    /// Levels, and as many slopes.
    pub path: &'a [f64],
    /// In any unit. NaN if it is not known.
    pub duration: f64,
}

/// The tokens' usable measures, with a covariance of one within categories.
pub(super) struct Whitened {
    pub values: Array2<f64>,
    /// To add to a scatter for each of its degrees of freedom, so that durations that never vary within a category
    /// can still tell categories apart.
    pub floor: Array2<f64>,
    /// The weights that turn `values` back into log durations, if those are among them.
    pub duration: Option<Array1<f64>>,
}

/// `None` if the levels have no covariance, as when too few tokens repeat a category. With few, slopes are left out.
///
/// The first `optional` levels, the slopes and the duration are passed over if they add nothing.
pub(super) fn whitened(tokens: &[Measured], categories: &[usize], optional: usize) -> Option<Whitened> {
    let size = tokens[0].path.len() / 2;
    let (values, means) = tabulate(tokens);
    let (mut scatter, freedom) = scatter_within(values.view(), categories);
    let duration = 2 * size;
    if freedom < FREEDOM_PER_DIMENSION * (size - optional) + 2 {
        return None;
    }
    let is_timed = values.column(duration).iter().any(|value| value.abs() > DURATION_PRECISION / 2.0);
    scatter[[duration, duration]] += if is_timed { DURATION_PRECISION.powi(2) * freedom as f64 } else { 0.0 };

    let (mut chosen, mut factor) = (Vec::new(), Vec::new());
    let mut admit = |column: usize, scale: f64, chosen: &mut Vec<usize>| {
        let row =
            cholesky_row(&factor, chosen.iter().chain([&column]).map(|&other| scatter[[column, other]]));
        let is_new = row[chosen.len()].powi(2) > ROUNDING * scale;
        if is_new {
            factor.push(row);
            chosen.push(column);
        }
        is_new
    };
    let is_constant =
        |column: usize| scatter[[column, column]] <= freedom as f64 * (1e-12 * means[column]).powi(2);
    for column in optional..size {
        if is_constant(column) || !admit(column, scatter[[column, column]], &mut chosen) {
            return None;
        }
    }
    let has_room =
        |chosen: &[usize], more: usize| freedom >= FREEDOM_PER_DIMENSION * (chosen.len() + more) + 2;
    for column in is_timed.then_some(duration).into_iter().chain(0..optional) {
        if has_room(&chosen, 1) && !is_constant(column) {
            admit(column, scatter[[column, column]], &mut chosen);
        }
    }
    if has_room(&chosen, size) {
        for column in size..duration {
            admit(column, scatter[[column, column]] + scatter[[column - size, column - size]], &mut chosen);
        }
    }

    let covariance = scatter.select(Axis(0), &chosen).select(Axis(1), &chosen) / freedom as f64;
    let lower = cholesky(covariance.view())?;
    let inverse = solve_lower(lower.view(), Array2::eye(chosen.len()).view());
    let mut whitening = Array2::zeros((duration + 1, chosen.len()));
    chosen
        .iter()
        .zip(inverse.columns())
        .for_each(|(&column, weights)| whitening.row_mut(column).assign(&weights));
    let floor = gram(whitening.slice(s![duration.., ..])) * DURATION_PRECISION.powi(2);
    let duration =
        chosen.iter().position(|&column| column == duration).map(|place| lower.row(place).to_owned());
    Some(Whitened { duration, values: matmul(values.view(), whitening.view()), floor })
}

/// Each token's path and the log of its duration, less their means, which are also returned.
fn tabulate(tokens: &[Measured]) -> (Array2<f64>, Vec<f64>) {
    let all_timed = tokens.iter().all(|token| token.duration > 0.0 && token.duration.is_finite());
    let width = tokens[0].path.len() + 1;
    let mut values = Vec::with_capacity(tokens.len() * width);
    for token in tokens {
        values.extend_from_slice(token.path);
        values.push(if all_timed { token.duration.ln() } else { 0.0 });
    }
    let values = Array2::from_shape_vec((tokens.len(), width), values).expect("paths of one length");
    let means = values.mean_axis(Axis(0)).expect("at least one token");
    (values - &means, means.to_vec())
}

/// The scatter about each category's mean, and its degrees of freedom.
fn scatter_within(values: ArrayView2<f64>, categories: &[usize]) -> (Array2<f64>, usize) {
    let count = categories.iter().max().map_or(0, |last| last + 1);
    let (mut sums, mut counts) = (Array2::<f64>::zeros((count, values.ncols())), vec![0.0; count]);
    for (row, &category) in values.rows().into_iter().zip(categories) {
        sums.row_mut(category).scaled_add(1.0, &row);
        counts[category] += 1.0;
    }
    let mut deviations = values.to_owned();
    for (mut row, &category) in deviations.rows_mut().into_iter().zip(categories) {
        row.scaled_add(-1.0 / counts[category], &sums.row(category));
    }
    (gram(deviations.view()), categories.len() - counts.iter().filter(|&&count| count > 0.0).count())
}

/// The next row of a Cholesky factor. Its last entry is what the earlier columns leave unexplained.
fn cholesky_row(factor: &[Vec<f64>], entries: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut row: Vec<f64> = Vec::with_capacity(factor.len() + 1);
    for (index, entry) in entries.enumerate() {
        let left = entry - row.iter().zip(factor.get(index).unwrap_or(&row)).map(|(a, b)| a * b).sum::<f64>();
        row.push(factor.get(index).map_or(left.max(0.0).sqrt(), |earlier| left / earlier[index]));
    }
    row
}
