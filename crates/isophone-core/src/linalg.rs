//! Dense linear algebra on `ndarray` values. The work is faer's, on the calling thread: callers split
//! large products into blocks, which keeps results the same at any thread count.

use faer::{Accum, MatMut, MatRef, Par, Side};
use ndarray::{Array1, Array2, ArrayView2, ArrayViewMut2, Axis, NdFloat, s};
use serde::{Deserialize, Serialize};

/// `f32` or `f64`.
pub trait Real: faer::traits::RealField + NdFloat {}
impl Real for f32 {}
impl Real for f64 {}

#[allow(unsafe_code)]
fn to_faer<T>(view: ArrayView2<'_, T>) -> MatRef<'_, T> {
    let strides = view.strides();
    // SAFETY: the view is valid for reads at these strides for the same lifetime.
    unsafe { MatRef::from_raw_parts(view.as_ptr(), view.nrows(), view.ncols(), strides[0], strides[1]) }
}

#[allow(unsafe_code)]
fn to_faer_mut<T>(mut view: ArrayViewMut2<'_, T>) -> MatMut<'_, T> {
    let (rows, columns) = view.dim();
    let (row_stride, column_stride) = (view.strides()[0], view.strides()[1]);
    // SAFETY: the view is consumed, and was the only way to reach these elements for the same lifetime.
    unsafe { MatMut::from_raw_parts_mut(view.as_mut_ptr(), rows, columns, row_stride, column_stride) }
}

fn from_faer(matrix: MatRef<'_, f64>) -> Array2<f64> {
    Array2::from_shape_fn((matrix.nrows(), matrix.ncols()), |(row, column)| matrix[(row, column)])
}

fn multiply<T: Real>(output: ArrayViewMut2<T>, mode: Accum, left: ArrayView2<T>, right: ArrayView2<T>) {
    // faer is fastest on column-major output, which the transpose of a row-major array is.
    let output = to_faer_mut(output.reversed_axes());
    let (left, right) = (to_faer(left.reversed_axes()), to_faer(right.reversed_axes()));
    faer::linalg::matmul::matmul(output, mode, right, left, T::one(), Par::Seq);
}

/// `left × right`. Views may have any strides, so `.t()` costs nothing.
pub fn matmul<T: Real>(left: ArrayView2<T>, right: ArrayView2<T>) -> Array2<T> {
    let mut output = Array2::zeros((left.nrows(), right.ncols()));
    matmul_into(output.view_mut(), left, right);
    output
}

/// `output = left × right`.
pub fn matmul_into<T: Real>(output: ArrayViewMut2<T>, left: ArrayView2<T>, right: ArrayView2<T>) {
    multiply(output, Accum::Replace, left, right);
}

/// `output += left × right`.
pub fn matmul_add<T: Real>(output: ArrayViewMut2<T>, left: ArrayView2<T>, right: ArrayView2<T>) {
    multiply(output, Accum::Add, left, right);
}

/// `rowsᵀ × rows`, for half the work of a general product.
pub fn gram<T: Real>(rows: ArrayView2<T>) -> Array2<T> {
    use faer::linalg::matmul::triangular::{BlockStructure, matmul};
    let mut output = Array2::zeros((rows.ncols(), rows.ncols()));
    let (rows, whole) = (to_faer(rows), BlockStructure::Rectangular);
    let (half, shape) = (to_faer_mut(output.view_mut().reversed_axes()), BlockStructure::TriangularLower);
    matmul(half, shape, Accum::Replace, rows.transpose(), whole, rows, whole, T::one(), Par::Seq);
    for row in 0..output.nrows() {
        for column in 0..row {
            output[[row, column]] = output[[column, row]];
        }
    }
    output
}

/// The lower-triangular `L` with `L Lᵀ = matrix`, or `None` if the matrix is not positive definite.
pub fn cholesky(matrix: ArrayView2<f64>) -> Option<Array2<f64>> {
    Some(from_faer(to_faer(matrix).llt(Side::Lower).ok()?.L()))
}

/// `lower⁻¹ × right`, for a lower-triangular matrix.
pub fn solve_lower(lower: ArrayView2<f64>, right: ArrayView2<f64>) -> Array2<f64> {
    let mut solution = to_faer(right).to_owned();
    to_faer(lower).solve_lower_triangular_in_place(solution.as_mut());
    from_faer(solution.as_ref())
}

/// `lower⁻ᵀ × right`, for a lower-triangular matrix.
pub fn solve_lower_transposed(lower: ArrayView2<f64>, right: ArrayView2<f64>) -> Array2<f64> {
    let mut solution = to_faer(right).to_owned();
    to_faer(lower).transpose().solve_upper_triangular_in_place(solution.as_mut());
    from_faer(solution.as_ref())
}

/// `matrix⁻¹ × right`, or `None` if the matrix is not positive definite.
pub fn solve_positive(matrix: ArrayView2<f64>, right: ArrayView2<f64>) -> Option<Array2<f64>> {
    let lower = cholesky(matrix)?;
    Some(solve_lower_transposed(lower.view(), solve_lower(lower.view(), right).view()))
}

/// Eigenvalues, largest first, and their unit eigenvectors as columns. `None` if a value is not finite.
///
/// Each eigenvector's largest entry is positive, so that runs agree.
pub fn symmetric_eigen(matrix: ArrayView2<f64>) -> Option<(Array1<f64>, Array2<f64>)> {
    if !matrix.iter().all(|value| value.is_finite()) {
        return None;
    }
    let eigen = to_faer(matrix).self_adjoint_eigen(Side::Lower).ok()?;
    let values = eigen.S().column_vector().iter().rev().copied().collect();
    let mut vectors = from_faer(eigen.U().reverse_cols());
    fix_signs(vectors.view_mut());
    Some((values, vectors))
}

/// The rows of all the `parts`, which are equally wide, in order. Each part is freed once it is copied.
pub fn stack_rows(parts: Vec<Array2<f32>>) -> Array2<f32> {
    let shape = (parts.iter().map(Array2::nrows).sum(), parts.first().map_or(0, Array2::ncols));
    let mut values = Vec::with_capacity(shape.0 * shape.1);
    for part in parts {
        values.extend_from_slice(part.as_standard_layout().as_slice().expect("in standard layout"));
    }
    Array2::from_shape_vec(shape, values).expect("the parts are equally wide")
}

/// Scales a frame to length one; a frame of zeros stays as it is.
pub fn scale_to_unit_length(frame: &mut [f32]) {
    let view = ndarray::aview1(frame);
    let scale = view.dot(&view).max(f32::MIN_POSITIVE).sqrt().recip();
    frame.iter_mut().for_each(|value| *value *= scale);
}

/// Flips each column so that its largest entry is positive.
pub fn fix_signs(mut vectors: ArrayViewMut2<f64>) {
    for mut vector in vectors.columns_mut() {
        if vector.iter().max_by(|a, b| a.abs().total_cmp(&b.abs())).is_some_and(|&peak| peak < 0.0) {
            vector *= -1.0;
        }
    }
}

/// The mean of the rows, and the sum of their outer products about it.
pub fn mean_and_scatter<T: Copy + Into<f64>>(rows: ArrayView2<T>) -> (Array1<f64>, Array2<f64>) {
    let mut mean = Array1::zeros(rows.ncols());
    for row in rows.rows() {
        mean.zip_mut_with(&row, |sum, &value| *sum += value.into());
    }
    mean /= rows.nrows().max(1) as f64;
    let mut scatter = Array2::zeros((rows.ncols(), rows.ncols()));
    for block in rows.axis_chunks_iter(Axis(0), 1024) {
        let centred = block.mapv(Into::into) - &mean;
        scatter += &gram(centred.view());
    }
    (mean, scatter)
}

/// Principal components of a set of rows.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Pca {
    pub mean: Array1<f64>,
    /// One column for each component, by falling variance.
    pub components: Array2<f64>,
    pub variances: Array1<f64>,
}

impl Pca {
    /// Keeps at most `dimensions` components. `None` if a value is not finite.
    pub fn fit<T: Copy + Into<f64>>(rows: ArrayView2<T>, dimensions: usize) -> Option<Self> {
        let (mean, scatter) = mean_and_scatter(rows);
        let (values, vectors) = symmetric_eigen(scatter.view())?;
        let kept = dimensions.min(values.len());
        let variances = &values.slice(s![..kept]) / (rows.nrows().max(2) - 1) as f64;
        Some(Self { mean, components: vectors.slice(s![.., ..kept]).to_owned(), variances })
    }

    pub fn project<T: Copy + Into<f64>>(&self, rows: ArrayView2<T>) -> Array2<f64> {
        matmul((rows.mapv(Into::into) - &self.mean).view(), self.components.view())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::{generator, normal_matrix};

    fn assert_close(left: &Array2<f64>, right: &Array2<f64>) {
        assert!((left - right).iter().all(|difference| difference.abs() < 1e-9));
    }

    #[test]
    fn products_of_strided_views_match_the_plain_product() {
        let matrix = normal_matrix(30, 20, &mut generator(1, 0));
        let (left, right) = (matrix.slice(s![..;2, ..;-1]), matrix.slice(s![3..10, ..]).reversed_axes());
        assert_close(&matmul(left, right), &left.dot(&right));
        assert_close(&gram(left), &left.t().dot(&left));
    }

    #[test]
    fn factorisations_rebuild_their_matrix() {
        let (_, scatter) = mean_and_scatter(normal_matrix(40, 9, &mut generator(2, 0)).view());
        let lower = cholesky(scatter.view()).unwrap();
        assert_close(&lower.dot(&lower.t()), &scatter);
        assert_close(&solve_positive(scatter.view(), scatter.view()).unwrap(), &Array2::eye(9));
        let (values, vectors) = symmetric_eigen(scatter.view()).unwrap();
        assert!(values[0] > values[8]);
        assert_close(&(&vectors * &values).dot(&vectors.t()), &scatter);
        assert!(cholesky((-scatter).view()).is_none());
    }
}
