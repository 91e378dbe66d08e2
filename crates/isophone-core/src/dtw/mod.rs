//! Dynamic time warping: distances and paths between sequences of frames (frames × dimensions).
//!
//! D(i, j) = cost(i, j) + min(D(i − 1, j), D(i, j − 1), D(i − 1, j − 1)), with no band.

mod kernel;
#[cfg(test)]
mod tests;

use crate::linalg::scale_to_unit_length;
use ndarray::{Array2, ArrayView2};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use kernel::{Batch, Gap, Query, Steps, accumulate, unit_totals};
pub(crate) use kernel::{interleave, lanes};

/// How frames are compared, and how a path's costs become a distance.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Metric {
    /// 1 − cos between frames, summed and divided by the sum of the two lengths.
    #[default]
    Cosine,
    /// The root of the summed squared differences.
    Euclidean,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum DtwError {
    #[error("a sequence has {frames} frames of {width} values; it needs at least one of each")]
    Empty { frames: usize, width: usize },
    #[error("a sequence has {found} values a frame, but the first has {expected}")]
    Width { found: usize, expected: usize },
    #[error("a sequence holds NaN or infinity")]
    NotFinite,
}

impl Metric {
    /// Checks a sequence and returns its frames end to end, scaled so that cost is squared distance.
    fn prepare(self, sequence: ArrayView2<f32>, expected: usize) -> Result<Vec<f32>, DtwError> {
        let (frames, width) = sequence.dim();
        if sequence.is_empty() {
            return Err(DtwError::Empty { frames, width });
        }
        if width != expected {
            return Err(DtwError::Width { found: width, expected });
        }
        let mut values = sequence.as_slice().map_or_else(|| sequence.iter().copied().collect(), Vec::from);
        if !values.iter().all(|value| value.is_finite()) {
            return Err(DtwError::NotFinite);
        }
        if self == Self::Cosine {
            values.chunks_exact_mut(width).for_each(scale_to_unit_length);
        }
        Ok(values)
    }

    fn distance(self, total: f32, frames: usize) -> f32 {
        match self {
            // Between unit vectors |x − y|² = 2 (1 − cos).
            Self::Cosine => 0.5 * total / frames as f32,
            Self::Euclidean => total.sqrt(),
        }
    }
}

/// Sequences laid out once, to be compared with many queries.
#[derive(Clone, Debug)]
pub struct Templates {
    metric: Metric,
    width: usize,
    /// The templates' indices from shortest to longest, so that a batch wastes little on padding.
    order: Vec<usize>,
    batches: Vec<Batch>,
}

impl Templates {
    pub fn new(sequences: &[ArrayView2<f32>], metric: Metric) -> Result<Self, DtwError> {
        let width = sequences.first().map_or(0, |first| first.ncols());
        let mut order: Vec<usize> = (0..sequences.len()).collect();
        order.sort_by_key(|&index| sequences[index].nrows());
        let batch = |members: &[usize]| {
            let values = members.iter().map(|&index| metric.prepare(sequences[index], width));
            let values = values.collect::<Result<Vec<_>, _>>()?;
            let lengths = members.iter().map(|&index| sequences[index].nrows()).collect();
            Ok(Batch::new(lengths, width, |lane, frame| &values[lane][frame * width..][..width]))
        };
        let batches = order.chunks(lanes()).map(batch).collect::<Result<_, _>>()?;
        Ok(Self { metric, width, order, batches })
    }

    /// The distance from `query` to each template.
    pub fn distances(&self, query: ArrayView2<f32>) -> Result<Vec<f32>, DtwError> {
        let query = self.query(query)?;
        let found: Vec<_> = self.batches.par_iter().map(|batch| self.compare(&query, batch)).collect();
        Ok(self.in_given_order(found.into_iter().flatten()))
    }

    /// The best path to each template, as (query frame, template frame) from the start to the end.
    pub fn paths(&self, query: ArrayView2<f32>) -> Result<Vec<Vec<(usize, usize)>>, DtwError> {
        let query = &self.query(query)?;
        let paths = self.batches.iter().flat_map(|batch| {
            let table = Table::new(query, batch, Steps::Whole);
            let lengths = batch.lengths.iter().enumerate();
            lengths.map(move |(lane, &length)| table.whole_path(lane, (query.frames - 1, length - 1)))
        });
        Ok(self.in_given_order(paths))
    }

    fn query(&self, query: ArrayView2<f32>) -> Result<Query, DtwError> {
        let width = if self.order.is_empty() { query.ncols() } else { self.width };
        Ok(Query::new(self.metric.prepare(query, width)?.chunks_exact(width), width))
    }

    fn compare(&self, query: &Query, batch: &Batch) -> Vec<f32> {
        let mut distances = Vec::with_capacity(batch.lengths.len());
        accumulate(query, batch, Steps::Whole, |row, totals| {
            if row + 1 == query.frames {
                let lanes = totals.len() / batch.columns;
                distances.extend(batch.lengths.iter().enumerate().map(|(lane, &length)| {
                    self.metric.distance(totals[(length - 1) * lanes + lane], query.frames + length)
                }));
            }
        });
        distances
    }

    fn in_given_order<T: Clone + Default>(&self, sorted: impl Iterator<Item = T>) -> Vec<T> {
        let mut values = vec![T::default(); self.order.len()];
        self.order.iter().zip(sorted).for_each(|(&index, value)| values[index] = value);
        values
    }
}

/// The symmetric matrix of distances between all `sequences`.
pub fn pairwise(sequences: &[ArrayView2<f32>], metric: Metric) -> Result<Array2<f32>, DtwError> {
    all_pairs(sequences, metric, &Templates::compare)
}

/// [`pairwise`] by [`Metric::Cosine`] in half the time, for ranking: its zeros are not exact.
pub(crate) fn pairwise_cosines(sequences: &[ArrayView2<f32>]) -> Result<Array2<f32>, DtwError> {
    all_pairs(sequences, Metric::Cosine, &|_, query, batch| {
        let totals = unit_totals(query, batch, Gap::Cosine).into_iter().zip(&batch.lengths);
        totals.map(|((total, _), length)| total / (query.frames + length) as f32).collect()
    })
}

/// The mean angle between frames along the best path, as a share of π: the distance of ABX tests.
pub(crate) fn pairwise_angles(sequences: &[ArrayView2<f32>]) -> Result<Array2<f32>, DtwError> {
    all_pairs(sequences, Metric::Cosine, &|_, query, batch| {
        unit_totals(query, batch, Gap::Angle).into_iter().map(|(total, cells)| total / cells).collect()
    })
}

type Comparison = dyn Fn(&Templates, &Query, &Batch) -> Vec<f32> + Sync;

fn all_pairs(
    sequences: &[ArrayView2<f32>],
    metric: Metric,
    compare: &Comparison,
) -> Result<Array2<f32>, DtwError> {
    let templates = Templates::new(sequences, metric)?;
    let order = &templates.order;
    let queries = order.iter().map(|&index| templates.query(sequences[index]));
    let queries = queries.collect::<Result<Vec<_>, _>>()?;
    let lanes = lanes();
    // A batch stays in the cache while every sequence no longer than its own is warped against it.
    let blocks: Vec<Vec<f32>> = (templates.batches.par_iter().enumerate().with_max_len(1))
        .map(|(index, batch)| {
            let shorter = queries.iter().take((index + 1) * lanes);
            shorter.flat_map(|query| compare(&templates, query, batch)).collect()
        })
        .collect();
    let mut distances = Array2::zeros((order.len(), order.len()));
    for (members, block) in order.chunks(lanes).zip(blocks) {
        for (&query, found) in order.iter().zip(block.chunks_exact(members.len())) {
            for (&template, &distance) in members.iter().zip(found) {
                distances[[query, template]] = distance;
                distances[[template, query]] = distance;
            }
        }
    }
    Ok(distances)
}

/// Where a query lies within a longer stretch.
#[derive(Clone, Debug)]
pub(crate) struct Occurrence {
    /// The summed squared distances and penalties along the path.
    pub cost: f32,
    /// For each query frame, the position in the stretch that it is matched with.
    pub positions: Vec<usize>,
}

/// Finds `query` within each of `stretches`. Both list frames, which `frame` looks up.
///
/// Every query frame is matched once; holding or skipping a frame of the stretch costs `penalty`.
pub(crate) fn occurrences<'a>(
    frame: impl Fn(usize) -> &'a [f32],
    query: &[usize],
    stretches: &[Vec<usize>],
    penalty: f32,
) -> Vec<Occurrence> {
    let width = frame(query[0]).len();
    let query = Query::new(query.iter().map(|&index| frame(index)), width);
    let mut found = Vec::with_capacity(stretches.len());
    for members in stretches.chunks(lanes()) {
        let lengths = members.iter().map(Vec::len).collect();
        let batch = Batch::new(lengths, width, |lane, index| frame(members[lane][index]));
        let table = Table::new(&query, &batch, Steps::Within { penalty });
        let lengths = batch.lengths.iter().enumerate();
        found.extend(lengths.map(|(lane, &length)| table.occurrence(lane, query.frames, length, penalty)));
    }
    found
}

/// A long sequence, cut into overlapping stretches that fill the vector lanes, to be searched for many queries.
pub(crate) struct Haystack {
    batches: Vec<Batch>,
    frames: usize,
    /// The frames that each stretch answers for, and those before them that a match may begin in.
    step: usize,
    overlap: usize,
}

impl Haystack {
    /// `values` are frames of `width` end to end. No query may be longer than `longest`.
    pub fn new(values: &[f32], width: usize, longest: usize) -> Self {
        // A match skips at most every second frame.
        let (frames, overlap) = (values.len() / width, 2 * longest);
        let step = frames.div_ceil(lanes()).clamp(1, 8 * overlap);
        let starts: Vec<usize> = (0..frames).step_by(step).collect();
        let batch = |starts: &[usize]| {
            let first = |lane: usize| starts[lane].saturating_sub(overlap);
            let lengths =
                (0..starts.len()).map(|lane| frames.min(starts[lane] + step) - first(lane)).collect();
            Batch::new(lengths, width, |lane, index| &values[(first(lane) + index) * width..][..width])
        };
        Self { batches: starts.par_chunks(lanes()).map(batch).collect(), frames, step, overlap }
    }

    /// For each frame, the cost of the best match of `query` that ends there, as in [`occurrences`].
    pub fn costs(&self, query: &[f32], width: usize, penalty: f32) -> Vec<f32> {
        let (query, lanes) = (Query::new(query.chunks_exact(width), width), lanes());
        let mut costs = vec![0.0; self.frames];
        let parts = costs.par_chunks_mut(lanes * self.step).zip(&self.batches).enumerate();
        parts.for_each(|(number, (costs, batch))| {
            accumulate(&query, batch, Steps::Within { penalty }, |row, totals| {
                if row + 1 < query.frames {
                    return;
                }
                for (lane, costs) in costs.chunks_mut(self.step).enumerate() {
                    let lead = self.overlap.min((number * lanes + lane) * self.step);
                    (lead..).zip(costs).for_each(|(column, cost)| *cost = totals[column * lanes + lane]);
                }
            });
        });
        costs
    }
}

/// All accumulated costs of a query against a batch, kept to trace paths back.
struct Table {
    totals: Vec<f32>,
    columns: usize,
    lanes: usize,
}

impl Table {
    fn new(query: &Query, batch: &Batch, steps: Steps) -> Self {
        let lanes = lanes();
        let mut totals = Vec::with_capacity(query.frames * batch.columns * lanes);
        accumulate(query, batch, steps, |_, row| totals.extend_from_slice(row));
        Self { totals, columns: batch.columns, lanes }
    }

    fn at(&self, lane: usize, (row, column): (usize, usize)) -> f32 {
        self.totals[(row * self.columns + column) * self.lanes + lane]
    }

    fn whole_path(&self, lane: usize, end: (usize, usize)) -> Vec<(usize, usize)> {
        let mut path = vec![end];
        let mut cell = end;
        while cell != (0, 0) {
            let (row, column) = (cell.0.saturating_sub(1), cell.1.saturating_sub(1));
            let steps = [(row, column), (row, cell.1), (cell.0, column)].into_iter();
            let moves = steps.filter(|&step| step != cell);
            cell = moves.min_by(|&a, &b| self.at(lane, a).total_cmp(&self.at(lane, b))).unwrap_or((0, 0));
            path.push(cell);
        }
        path.reverse();
        path
    }

    fn occurrence(&self, lane: usize, rows: usize, length: usize, penalty: f32) -> Occurrence {
        let cheapest = |a: &(f32, usize), b: &(f32, usize)| a.0.total_cmp(&b.0);
        let ends = (0..length).map(|column| (self.at(lane, (rows - 1, column)), column));
        let (cost, end) = ends.min_by(cheapest).unwrap_or((f32::INFINITY, 0));
        let mut positions = vec![end; rows];
        for row in (0..rows - 1).rev() {
            let next = positions[row + 1];
            let steps = [(1, 0.0), (0, penalty), (2, penalty)].into_iter().filter(|&(step, _)| step <= next);
            let totals = steps.map(|(step, extra)| (self.at(lane, (row, next - step)) + extra, next - step));
            positions[row] = totals.min_by(cheapest).map_or(next, |(_, column)| column);
        }
        Occurrence { cost, positions }
    }
}
