//! Exact nearest neighbours by Euclidean distance.
//!
//! Closeness, −½|x − y|² = x·y − ½|x|² − ½|y|², is computed a register tile at a time and compared with
//! each point's worst neighbour so far, so no distance matrix is stored. Within one set of points a tile
//! serves its rows and its columns, which halves the work.

use std::sync::{Mutex, PoisonError};

use ndarray::{Array1, Array2, ArrayView2, Axis, s};
use pulp::{Simd, WithSimd};
use rayon::prelude::*;

use super::{IntrinsicError, check_points};
use crate::dtw::{interleave, lanes};

/// A tile is `ROWS` points by `VECTORS` vectors of points: twelve sums, which fit AVX2's registers.
const ROWS: usize = 6;
const VECTORS: usize = 2;
/// Points in a block: a multiple of every tile side, and small enough to stay in the second-level cache.
const BLOCK: usize = 1152;
const NOBODY: u32 = u32::MAX;

/// Each query's neighbours, nearest first (queries × neighbours).
#[derive(Clone, Debug, PartialEq)]
pub struct Neighbours {
    pub indices: Array2<u32>,
    pub distances: Array2<f32>,
}

impl Neighbours {
    /// The `count` nearest other points to each of `points` (points × dimensions).
    pub fn within(points: ArrayView2<f32>, count: usize) -> Result<Self, IntrinsicError> {
        check_points(points, None)?;
        check_count(count, points.nrows().saturating_sub(1))?;
        let centre = centre(points);
        let own_groups: Vec<u32> = (0..points.nrows() as u32).collect();
        let rows = Block::split(points, &own_groups, &centre, ROWS);
        let columns = Block::split(points, &own_groups, &centre, VECTORS * lanes());
        let lists: Vec<_> = rows.iter().map(|block| Mutex::new(Lists::new(block, count))).collect();
        let lock = |index: usize| lists[index].lock().unwrap_or_else(PoisonError::into_inner);

        let blocks = rows.len();
        (0..blocks).into_par_iter().for_each(|own| scan(&rows[own], &columns[own], &mut lock(own), None));
        // The pairs whose indices add up to `round` share no block, so each list is filled in a fixed order.
        for round in 0..blocks {
            let pairs = (0..blocks).map(|first| (first, (round + blocks - first) % blocks));
            let pairs: Vec<_> = pairs.filter(|(first, second)| first < second).collect();
            pairs.into_par_iter().with_max_len(1).for_each(|(first, second)| {
                scan(&rows[first], &columns[second], &mut lock(first), Some(&mut lock(second)));
            });
        }
        let indices = (0..blocks).flat_map(|index| std::mem::take(&mut lock(index).indices)).collect();
        Ok(Self::measured(points, points, indices, count))
    }

    /// The `count` nearest of `points` to each of `queries`.
    pub fn among(
        queries: ArrayView2<f32>,
        points: ArrayView2<f32>,
        count: usize,
    ) -> Result<Self, IntrinsicError> {
        check_points(points, None)?;
        check_points(queries, Some(points.ncols()))?;
        check_count(count, points.nrows())?;
        let indices = search((queries, &vec![0; queries.nrows()]), (points, &vec![1; points.nrows()]), count);
        Ok(Self::measured(queries, points, indices, count))
    }

    /// Measures the distances directly, since closeness loses the digits of very near points.
    fn measured(queries: ArrayView2<f32>, points: ArrayView2<f32>, indices: Vec<u32>, count: usize) -> Self {
        let mut found: Vec<(f32, u32)> = indices.into_iter().map(|index| (0.0, index)).collect();
        found.par_chunks_mut(count).enumerate().for_each(|(query, list)| {
            for (distance, index) in list.iter_mut() {
                *distance = distance_between(queries.row(query), points.row(*index as usize));
            }
            list.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        });
        let shape = (queries.nrows(), count);
        Self {
            indices: Array2::from_shape_fn(shape, |(query, rank)| found[query * count + rank].1),
            distances: Array2::from_shape_fn(shape, |(query, rank)| found[query * count + rank].0),
        }
    }
}

pub(super) fn distance_between(a: ndarray::ArrayView1<f32>, b: ndarray::ArrayView1<f32>) -> f32 {
    ndarray::Zip::from(a).and(b).fold(0.0, |sum, a, b| sum + (a - b) * (a - b)).sqrt()
}

/// Points with the group that each belongs to.
pub(super) type Grouped<'a> = (ArrayView2<'a, f32>, &'a [u32]);

/// For each query, its nearest points in other groups: `count` of them, or all that there are.
pub(super) fn across_groups(queries: Grouped, points: Grouped, count: usize) -> Vec<Vec<usize>> {
    let list = |list: &[u32]| list.iter().filter(|&&index| index != NOBODY).map(|&i| i as usize).collect();
    search(queries, points, count).chunks_exact(count).map(list).collect()
}

fn search(queries: Grouped, points: Grouped, count: usize) -> Vec<u32> {
    let centre = centre(points.0);
    let columns = Block::split(points.0, points.1, &centre, VECTORS * lanes());
    // Smaller blocks of queries spread a modest number of them over all threads.
    let starts = (0..queries.1.len()).into_par_iter().step_by(BLOCK / 6);
    let lists = starts.map(|start| {
        let end = queries.1.len().min(start + BLOCK / 6);
        let rows = Block::new(queries.0, queries.1, start..end, &centre, ROWS);
        let mut lists = Lists::new(&rows, count);
        columns.iter().for_each(|columns| scan(&rows, columns, &mut lists, None));
        lists.indices
    });
    lists.collect::<Vec<_>>().concat()
}

fn check_count(count: usize, available: usize) -> Result<(), IntrinsicError> {
    super::check_positive("neighbours", count as f64)?;
    if count > available {
        return Err(IntrinsicError::TooFewPoints { wanted: count, of: "neighbours", available });
    }
    Ok(())
}

/// An offset common to all points would cost closeness its precision.
fn centre(points: ArrayView2<f32>) -> Array1<f32> {
    points.mean_axis(Axis(0)).unwrap_or_else(|| Array1::zeros(points.ncols()))
}

/// Consecutive points, interleaved in tiles.
struct Block {
    start: usize,
    width: usize,
    values: Vec<f32>,
    /// −½|x|², and −∞ for padding, which then is nobody's neighbour.
    biases: Vec<f32>,
    groups: Vec<u32>,
    /// The group of every point here, if they share one.
    only_group: Option<u32>,
}

impl Block {
    fn split(points: ArrayView2<f32>, groups: &[u32], centre: &Array1<f32>, tile: usize) -> Vec<Self> {
        let starts = (0..groups.len()).into_par_iter().step_by(BLOCK);
        starts.map(|at| Self::new(points, groups, at..groups.len().min(at + BLOCK), centre, tile)).collect()
    }

    fn new(
        points: ArrayView2<f32>,
        groups: &[u32],
        range: std::ops::Range<usize>,
        centre: &Array1<f32>,
        tile: usize,
    ) -> Self {
        let width = points.ncols();
        let centred = &points.slice(s![range.clone(), ..]) - centre;
        let mut biases: Vec<f32> = centred.outer_iter().map(|point| -0.5 * point.dot(&point)).collect();
        biases.resize(range.len().next_multiple_of(tile), f32::NEG_INFINITY);
        let centred: Vec<f32> = centred.iter().copied().collect();
        let groups = groups[range.clone()].to_vec();
        let only_group = groups.first().copied().filter(|first| groups.iter().all(|group| group == first));
        let values = interleave(centred.chunks_exact(width), width, tile);
        Self { start: range.start, width, values, biases, groups, only_group }
    }
}

/// The best neighbours so far of a block's points, closest first.
struct Lists {
    count: usize,
    indices: Vec<u32>,
    closeness: Vec<f32>,
    /// What a newcomer has to beat, for each point; +∞ for padding.
    thresholds: Vec<f32>,
}

impl Lists {
    fn new(block: &Block, count: usize) -> Self {
        let points = block.groups.len();
        let mut thresholds = vec![f32::MIN; points];
        thresholds.resize(BLOCK, f32::INFINITY);
        let entries = points * count;
        Self { count, indices: vec![NOBODY; entries], closeness: vec![f32::MIN; entries], thresholds }
    }

    #[inline]
    fn insert(&mut self, point: usize, neighbour: usize, value: f32) {
        let closeness = &mut self.closeness[point * self.count..][..self.count];
        let indices = &mut self.indices[point * self.count..][..self.count];
        let mut place = self.count - 1;
        while place > 0 && closeness[place - 1] < value {
            (closeness[place], indices[place]) = (closeness[place - 1], indices[place - 1]);
            place -= 1;
        }
        (closeness[place], indices[place]) = (value, neighbour as u32);
        self.thresholds[point] = closeness[self.count - 1];
    }
}

/// Offers every pair of a row and a column from different groups to the rows' lists, and to the columns'.
fn scan(rows: &Block, columns: &Block, row_lists: &mut Lists, column_lists: Option<&mut Lists>) {
    if rows.only_group.is_none() || rows.only_group != columns.only_group {
        crate::simd::dispatch(Scan { rows, columns, row_lists, column_lists });
    }
}

struct Scan<'a> {
    rows: &'a Block,
    columns: &'a Block,
    row_lists: &'a mut Lists,
    column_lists: Option<&'a mut Lists>,
}

impl WithSimd for Scan<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        let (rows, columns) = (self.rows, self.columns);
        let span = VECTORS * S::F32_LANES;
        let panels = S::as_simd_f32s(&columns.values).0.as_chunks::<VECTORS>().0;
        let panel_biases = S::as_simd_f32s(&columns.biases).0.as_chunks::<VECTORS>().0;
        let tiles = rows.values.as_chunks::<ROWS>().0.chunks_exact(rows.width);

        for (tile, (row_values, row_biases)) in tiles.zip(rows.biases.as_chunks::<ROWS>().0).enumerate() {
            for (panel, (values, biases)) in panels.chunks_exact(rows.width).zip(panel_biases).enumerate() {
                let closeness = closeness(simd, (row_values, row_biases), (values, biases));
                let mut column_thresholds = [simd.splat_f32s(f32::INFINITY); VECTORS];
                if let Some(lists) = &self.column_lists {
                    column_thresholds
                        .copy_from_slice(S::as_simd_f32s(&lists.thresholds[panel * span..][..span]).0);
                }
                let row_thresholds = &self.row_lists.thresholds[tile * ROWS..][..ROWS];
                let mut margins = [simd.splat_f32s(f32::NEG_INFINITY); ROWS];
                let mut widest = margins[0];
                for row in 0..ROWS {
                    for vector in 0..VECTORS {
                        let bar =
                            simd.min_f32s(simd.splat_f32s(row_thresholds[row]), column_thresholds[vector]);
                        margins[row] =
                            simd.max_f32s(margins[row], simd.sub_f32s(closeness[row][vector], bar));
                    }
                    widest = simd.max_f32s(widest, margins[row]);
                }
                if simd.reduce_max_f32s(widest) > 0.0 {
                    let mut hits = 0_u32;
                    for (row, &margin) in margins.iter().enumerate() {
                        hits |= u32::from(simd.reduce_max_f32s(margin) > 0.0) << row;
                    }
                    let spilled = closeness;
                    while hits != 0 {
                        let row = hits.trailing_zeros() as usize;
                        self.offer(tile * ROWS + row, panel * span, bytemuck::cast_slice(&spilled[row]));
                        hits &= hits - 1;
                    }
                }
            }
        }
    }
}

impl Scan<'_> {
    /// Enters whichever of a row's consecutive columns beat a threshold.
    #[inline(always)]
    fn offer(&mut self, row: usize, first_column: usize, closeness: &[f32]) {
        let (rows, columns) = (self.rows, self.columns);
        let bits = |beats: &dyn Fn(usize) -> bool| {
            (0..closeness.len()).fold(0_u32, |bits, lane| bits | u32::from(beats(lane)) << lane)
        };
        let threshold = self.row_lists.thresholds[row];
        let mut hits = bits(&|lane| closeness[lane] > threshold);
        if let Some(lists) = &self.column_lists {
            let thresholds = &lists.thresholds[first_column..][..closeness.len()];
            hits |= bits(&|lane| closeness[lane] > thresholds[lane]);
        }
        while hits != 0 {
            let lane = hits.trailing_zeros() as usize;
            hits &= hits - 1;
            let (column, value) = (first_column + lane, closeness[lane]);
            if rows.groups[row] == columns.groups[column] {
                continue;
            }
            if value > self.row_lists.thresholds[row] {
                self.row_lists.insert(row, columns.start + column, value);
            }
            if let Some(lists) = self.column_lists.as_mut().filter(|lists| value > lists.thresholds[column]) {
                lists.insert(column, rows.start + row, value);
            }
        }
    }
}

#[inline(always)]
fn closeness<S: Simd>(
    simd: S,
    (rows, row_biases): (&[[f32; ROWS]], &[f32; ROWS]),
    (columns, column_biases): (&[[S::f32s; VECTORS]], &[S::f32s; VECTORS]),
) -> [[S::f32s; VECTORS]; ROWS] {
    let mut sums = [*column_biases; ROWS];
    for (sums, &bias) in sums.iter_mut().zip(row_biases) {
        for sum in sums {
            *sum = simd.add_f32s(*sum, simd.splat_f32s(bias));
        }
    }
    for (rows, columns) in rows.iter().zip(columns) {
        for row in 0..ROWS {
            let value = simd.splat_f32s(rows[row]);
            for vector in 0..VECTORS {
                sums[row][vector] = simd.mul_add_e_f32s(value, columns[vector], sums[row][vector]);
            }
        }
    }
    sums
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::intrinsic::testing::noise;

    fn plain(
        query: ndarray::ArrayView1<f32>,
        points: &Array2<f32>,
        allowed: impl Fn(usize) -> bool,
    ) -> Vec<f32> {
        let others = (0..points.nrows()).filter(|&index| allowed(index));
        let mut distances: Vec<_> = others.map(|index| distance_between(query, points.row(index))).collect();
        distances.sort_by(f32::total_cmp);
        distances
    }

    fn assert_close(found: impl IntoIterator<Item = f32>, expected: &[f32]) {
        found.into_iter().zip(expected).for_each(|(a, b)| assert!((a - b).abs() < 1e-4, "{a} against {b}"));
    }

    #[test]
    fn neighbours_equal_a_full_sort_far_from_the_origin() {
        let points = noise(2 * BLOCK + 77, 7, 1) + 1000.0;
        let found = Neighbours::within(points.view(), 5).unwrap();
        for index in (0..points.nrows()).step_by(7) {
            assert_close(
                found.distances.row(index).to_vec(),
                &plain(points.row(index), &points, |i| i != index),
            );
        }
        let queries = noise(203, 7, 2) + 1000.0;
        let found = Neighbours::among(queries.view(), points.view(), 3).unwrap();
        for (query, distances) in queries.outer_iter().zip(found.distances.outer_iter()) {
            assert_close(distances.to_vec(), &plain(query, &points, |_| true));
        }
    }

    #[test]
    fn a_group_is_never_its_own_neighbour() {
        let points = noise(50, 3, 3);
        let groups: Vec<u32> = (0..50).map(|index| u32::from(index >= 47)).collect();
        let found = across_groups((points.view(), &groups), (points.view(), &groups), 5);
        for (index, list) in found.iter().enumerate() {
            assert_eq!(list.len(), if index < 47 { 3 } else { 5 });
            let distances = list.iter().map(|&other| distance_between(points.row(index), points.row(other)));
            assert_close(
                distances,
                &plain(points.row(index), &points, |other| groups[other] != groups[index]),
            );
        }
    }

    #[test]
    fn identical_points_get_distinct_neighbours_and_too_few_are_refused() {
        let points = Array2::ones((4, 2));
        let found = Neighbours::within(points.view(), 3).unwrap();
        assert_eq!(found.indices.row(1).to_vec(), [0, 2, 3]);
        assert!(matches!(Neighbours::within(points.view(), 4), Err(IntrinsicError::TooFewPoints { .. })));
    }
}
