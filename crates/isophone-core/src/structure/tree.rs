//! Trees and maps of any distance matrix: phones within a speaker, or speakers within a corpus.

use ndarray::{Array2, ArrayView2, Axis, s};
use serde::{Deserialize, Serialize};

use crate::linalg::{fix_signs, matmul, symmetric_eigen};
use crate::random::{generator, normal_matrix};

/// Two nodes joined. Nodes below the number of leaves are leaves; each merge adds the next node.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Merge {
    pub children: [usize; 2],
    pub height: f64,
}

/// Ward's linkage, on the items whose distances are all known.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tree {
    /// Each leaf's row in the matrix.
    pub leaves: Vec<usize>,
    pub merges: Vec<Merge>,
}

impl Tree {
    /// `distances` is symmetric, with NaN where a distance is unknown.
    pub fn ward(distances: ArrayView2<f64>) -> Self {
        let leaves = complete_items(distances);
        let later = |(index, &row): (usize, &usize)| {
            leaves[index + 1..].iter().map(move |&column| distances[[row, column]])
        };
        let mut condensed: Vec<f64> = leaves.iter().enumerate().flat_map(later).collect();
        let merge = |step: &kodama::Step<f64>| Merge {
            children: [step.cluster1, step.cluster2],
            height: step.dissimilarity,
        };
        let merges = kodama::linkage(&mut condensed, leaves.len(), kodama::Method::Ward)
            .steps()
            .iter()
            .map(merge)
            .collect();
        Self { leaves, merges }
    }

    /// The items in an order in which no branches cross.
    pub fn order(&self) -> Vec<usize> {
        let mut order = Vec::new();
        let mut pending: Vec<usize> =
            (self.leaves.len() + self.merges.len()).checked_sub(1).into_iter().collect();
        while let Some(node) = pending.pop() {
            match node.checked_sub(self.leaves.len()) {
                None => order.push(self.leaves[node]),
                Some(merge) => pending.extend(self.merges[merge].children.iter().rev()),
            }
        }
        order
    }
}

/// Classical multidimensional scaling to a plane, of the items whose distances are all known.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Map {
    pub items: Vec<usize>,
    pub positions: Vec<(f64, f64)>,
}

impl Map {
    pub fn new(distances: ArrayView2<f64>) -> Self {
        let items = complete_items(distances);
        let shape = (items.len(), items.len());
        let mut products = Array2::from_shape_fn(shape, |(a, b)| match a == b {
            true => 0.0,
            false => -0.5 * distances[[items[a], items[b]]].powi(2),
        });
        for axis in [Axis(0), Axis(1)] {
            if let Some(mean) = products.mean_axis(axis) {
                products -= &mean.insert_axis(axis);
            }
        }
        let mut positions =
            leading_coordinates(products.view()).unwrap_or_else(|| Array2::zeros((items.len(), 2)));
        fix_signs(positions.view_mut());
        Self { items, positions: positions.rows().into_iter().map(|row| (row[0], row[1])).collect() }
    }
}

/// The two leading eigenvectors, each times the root of its eigenvalue.
///
/// Subspace iteration finds them, since a full decomposition for thousands of speakers takes minutes.
fn leading_coordinates(products: ArrayView2<f64>) -> Option<Array2<f64>> {
    const WIDTH: usize = 8;
    const ROUNDS: usize = 16;
    if products.nrows() < 2 {
        return None;
    }
    let mut basis = normal_matrix(WIDTH.min(products.nrows()), products.nrows(), &mut generator(0, 0));
    for _ in 0..ROUNDS {
        basis = matmul(basis.view(), products);
        for index in 0..basis.nrows() {
            let (done, mut rest) = basis.view_mut().split_at(Axis(0), index);
            let mut row = rest.row_mut(0);
            let before = row.dot(&row).sqrt();
            for earlier in done.rows() {
                let overlap = earlier.dot(&row);
                row.scaled_add(-overlap, &earlier);
            }
            // What is left of a dependent vector is only rounding error.
            let length = row.dot(&row).sqrt();
            row *= if length > 1e-7 * before { 1.0 / length } else { 0.0 };
        }
    }
    let (values, vectors) = symmetric_eigen(matmul(matmul(basis.view(), products).view(), basis.t()).view())?;
    let scales = values.slice(s![..2]).mapv(|value| value.max(0.0).sqrt());
    Some(matmul(basis.t(), vectors.slice(s![.., ..2])) * scales)
}

/// Drops the item with the most unknown distances until none is left.
fn complete_items(distances: ArrayView2<f64>) -> Vec<usize> {
    let is_unknown = |a: usize, b: usize| a != b && !distances[[a, b]].is_finite();
    let mut items: Vec<usize> = (0..distances.nrows()).collect();
    let mut unknown: Vec<usize> =
        items.iter().map(|&a| items.iter().filter(|&&b| is_unknown(a, b)).count()).collect();
    while let Some(&worst) =
        items.iter().max_by_key(|&&item| unknown[item]).filter(|&&item| unknown[item] > 0)
    {
        items.retain(|&item| item != worst);
        items.iter().filter(|&&item| is_unknown(worst, item)).for_each(|&item| unknown[item] -= 1);
    }
    items
}

#[cfg(test)]
mod tests {
    use super::*;

    fn distances(points: &[(f64, f64)]) -> Array2<f64> {
        let between = |(a, b): (usize, usize)| (points[a].0 - points[b].0).hypot(points[a].1 - points[b].1);
        Array2::from_shape_fn((points.len(), points.len()), between)
    }

    #[test]
    fn a_map_of_points_in_a_plane_keeps_their_distances() {
        for count in [2, 3, 50] {
            let points = normal_matrix(count, 2, &mut generator(3, 0));
            let original =
                distances(&points.rows().into_iter().map(|row| (row[0], row[1])).collect::<Vec<_>>());
            let mapped = distances(&Map::new(original.view()).positions);
            assert!((mapped - original).iter().all(|error| error.abs() < 1e-6), "{count} points");
        }
    }

    #[test]
    fn a_tree_joins_near_items_first_and_leaves_out_unknown_ones() {
        let mut matrix = distances(&[(0.0, 0.0), (9.0, 0.0), (5.0, 5.0), (1.0, 0.0), (9.0, 2.0)]);
        matrix.row_mut(2).fill(f64::NAN);
        matrix.column_mut(2).fill(f64::NAN);
        let tree = Tree::ward(matrix.view());
        assert_eq!(tree.order(), [0, 3, 1, 4]);
        assert_eq!(tree.merges[0].height, 1.0);
        assert!(Tree::ward(Array2::zeros((0, 0)).view()).order().is_empty());
    }
}
