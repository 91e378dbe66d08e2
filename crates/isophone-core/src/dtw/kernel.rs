//! The warping recurrence for one query against several templates at once, one template a vector lane.

use pulp::{Simd, WithSimd};

use crate::simd::Vector;

/// Query frames that share each load of a template frame.
const ROWS: usize = 4;
/// Template frames that share each load of a query frame.
const COLUMNS: usize = 2;

/// The number of `f32` lanes in this machine's vectors.
pub(crate) fn lanes() -> usize {
    struct Lanes;
    impl WithSimd for Lanes {
        type Output = usize;
        fn with_simd<S: Simd>(self, _: S) -> usize {
            S::F32_LANES
        }
    }
    crate::simd::dispatch(Lanes)
}

/// Lays rows out as `[row / group][coordinate][row % group]`, with zeros after the last.
pub(crate) fn interleave<'a>(
    rows: impl ExactSizeIterator<Item = &'a [f32]>,
    width: usize,
    group: usize,
) -> Vec<f32> {
    let mut packed = vec![0.0; rows.len().next_multiple_of(group) * width];
    for (index, row) in rows.enumerate() {
        let tile = &mut packed[index / group * group * width..][..group * width];
        for (slots, &value) in tile.chunks_exact_mut(group).zip(row) {
            slots[index % group] = value;
        }
    }
    packed
}

/// A sequence laid out to be warped against a [`Batch`].
pub(super) struct Query {
    values: Vec<f32>,
    pub frames: usize,
}

impl Query {
    pub fn new<'a>(frames: impl ExactSizeIterator<Item = &'a [f32]>, width: usize) -> Self {
        Self { frames: frames.len(), values: interleave(frames, width, ROWS) }
    }
}

/// At most [`lanes`] sequences, as `[frame / 2][coordinate][frame % 2][lane]`.
#[derive(Clone, Debug)]
pub(super) struct Batch {
    values: Vec<f32>,
    width: usize,
    pub lengths: Vec<usize>,
    /// Frames in the longest sequence, rounded up to a whole tile.
    pub columns: usize,
}

impl Batch {
    /// `frame(sequence, index)` gives one frame of `width` values.
    pub fn new<'a>(lengths: Vec<usize>, width: usize, frame: impl Fn(usize, usize) -> &'a [f32]) -> Self {
        let lanes = lanes();
        let columns = lengths.iter().copied().max().unwrap_or(0).next_multiple_of(COLUMNS);
        let mut values = vec![0.0; columns * width * lanes];
        for (pair, tile) in values.chunks_exact_mut(COLUMNS * width * lanes).enumerate() {
            for (lane, &length) in lengths.iter().enumerate() {
                for index in pair * COLUMNS..length.min((pair + 1) * COLUMNS) {
                    let slot = index % COLUMNS * lanes + lane;
                    for (slots, &value) in tile.chunks_exact_mut(COLUMNS * lanes).zip(frame(lane, index)) {
                        slots[slot] = value;
                    }
                }
            }
        }
        Self { values, width, lengths, columns }
    }
}

/// The moves that a path may make.
#[derive(Clone, Copy)]
pub(super) enum Steps {
    /// From corner to corner by (1, 0), (0, 1) and (1, 1).
    Whole,
    /// The whole query against any stretch of the template, by (1, 1), or (1, 0) and (1, 2) at a penalty.
    Within { penalty: f32 },
}

/// Calls `visit` with each query frame's accumulated squared distances, as `[template frame][lane]`.
pub(super) fn accumulate(query: &Query, batch: &Batch, steps: Steps, visit: impl FnMut(usize, &[f32])) {
    crate::simd::dispatch(Accumulate { query, batch, steps, visit });
}

struct Accumulate<'a, F> {
    query: &'a Query,
    batch: &'a Batch,
    steps: Steps,
    visit: F,
}

impl<F: FnMut(usize, &[f32])> WithSimd for Accumulate<'_, F> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        let Batch { width, columns, .. } = *self.batch;
        let (templates, _) = S::as_simd_f32s(&self.batch.values);
        let (zero, infinity) = (simd.splat_f32s(0.0), simd.splat_f32s(f32::INFINITY));
        let mut costs = vec![[zero; ROWS]; columns];
        let mut totals = vec![if matches!(self.steps, Steps::Whole) { infinity } else { zero }; columns];

        for (tile, frames) in self.query.values.chunks_exact(ROWS * width).enumerate() {
            let pairs = templates.chunks_exact(COLUMNS * width);
            for (costs, pair) in costs.as_chunks_mut::<COLUMNS>().0.iter_mut().zip(pairs) {
                *costs = squared_distances(simd, frames.as_chunks().0, pair.as_chunks().0);
            }
            for row in 0..ROWS.min(self.query.frames - tile * ROWS) {
                let first = tile == 0 && row == 0;
                let mut diagonal = if first { zero } else { infinity };
                match self.steps {
                    Steps::Whole => {
                        let mut left = infinity;
                        for (total, cost) in totals.iter_mut().zip(&costs) {
                            let above = simd.min_f32s(*total, diagonal);
                            left = simd.add_f32s(simd.min_f32s(above, left), cost[row]);
                            diagonal = std::mem::replace(total, left);
                        }
                    }
                    Steps::Within { penalty } => {
                        let (penalty, mut skipped) = (simd.splat_f32s(penalty), infinity);
                        for (total, cost) in totals.iter_mut().zip(&costs) {
                            let uneven = simd.add_f32s(simd.min_f32s(*total, skipped), penalty);
                            let best = simd.add_f32s(simd.min_f32s(diagonal, uneven), cost[row]);
                            skipped = diagonal;
                            diagonal = std::mem::replace(total, best);
                        }
                    }
                }
                (self.visit)(tile * ROWS + row, bytemuck::cast_slice(&totals));
            }
        }
    }
}

/// Subtracts before squaring, so that equal frames are at distance zero exactly.
#[inline(always)]
fn squared_distances<S: Simd>(
    simd: S,
    query: &[[f32; ROWS]],
    templates: &[[S::f32s; COLUMNS]],
) -> [[S::f32s; ROWS]; COLUMNS] {
    let mut sums = [[simd.splat_f32s(0.0); ROWS]; COLUMNS];
    for (query, templates) in query.iter().zip(templates) {
        for row in 0..ROWS {
            let value = simd.splat_f32s(query[row]);
            for column in 0..COLUMNS {
                let difference = simd.sub_f32s(templates[column], value);
                sums[column][row] = simd.mul_add_e_f32s(difference, difference, sums[column][row]);
            }
        }
    }
    sums
}

/// How far apart two unit frames are, from their dot product.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Gap {
    /// 1 − cos.
    Cosine,
    /// The angle, as a share of π. Only this one counts the path's steps.
    Angle,
}

/// The total and the length of the best whole path to each template, for frames of unit length. Dot products take
/// half the work of [`accumulate`], and leave equal frames only nearly at zero.
pub(super) fn unit_totals(query: &Query, batch: &Batch, gap: Gap) -> Vec<(f32, f32)> {
    match gap {
        Gap::Cosine => crate::simd::dispatch(UnitTotals::<false> { query, batch }),
        Gap::Angle => crate::simd::dispatch(UnitTotals::<true> { query, batch }),
    }
}

struct UnitTotals<'a, const ANGLES: bool> {
    query: &'a Query,
    batch: &'a Batch,
}

/// A path's total, and its number of cells.
type Cell<S> = (Vector<S>, Vector<S>);

impl<const ANGLES: bool> WithSimd for UnitTotals<'_, ANGLES> {
    type Output = Vec<(f32, f32)>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Self::Output {
        let Batch { width, columns, .. } = *self.batch;
        let (templates, _) = S::as_simd_f32s(&self.batch.values);
        let (zero, one) = (Vector::splat(simd, 0.0), Vector::splat(simd, 1.0));
        let outside: Cell<S> = (Vector::splat(simd, f32::INFINITY), zero);
        let mut above = vec![outside; columns];
        for (tile, frames) in self.query.values.chunks_exact(ROWS * width).enumerate() {
            let rows = ROWS.min(self.query.frames - tile * ROWS);
            // A tile's rows advance together, so that one's wait is another's work.
            let (mut lefts, mut corner) = ([outside; ROWS], if tile == 0 { (zero, zero) } else { outside });
            let pairs = templates.chunks_exact(COLUMNS * width);
            for (above, pair) in above.as_chunks_mut::<COLUMNS>().0.iter_mut().zip(pairs) {
                let cosines = dot_products(simd, frames.as_chunks().0, pair.as_chunks().0);
                for column in 0..COLUMNS {
                    let (mut diagonal, mut upper) =
                        (std::mem::replace(&mut corner, above[column]), above[column]);
                    for row in 0..ROWS {
                        if row < rows {
                            let (cosine, left) = (Vector(simd, cosines[column][row]), lefts[row]);
                            upper = if ANGLES {
                                let best = cheaper(diagonal, cheaper(left, upper));
                                (best.0 + angle(cosine), best.1 + one)
                            } else {
                                let best = simd.min_f32s(simd.min_f32s(diagonal.0.1, left.0.1), upper.0.1);
                                (Vector(simd, best) + (one - cosine), zero)
                            };
                            (diagonal, lefts[row]) = (left, upper);
                        }
                    }
                    above[column] = upper;
                }
            }
        }
        let ends = self.batch.lengths.iter().map(|length| above[length - 1]).enumerate();
        ends.map(|(lane, (total, cells))| (total.lane(lane), cells.lane(lane))).collect()
    }
}

/// The `first` wins a tie.
#[inline(always)]
fn cheaper<S: Simd>(first: Cell<S>, second: Cell<S>) -> Cell<S> {
    let dearer = first.0.exceeds(second.0);
    (second.0.where_else(dearer, first.0), second.1.where_else(dearer, first.1))
}

/// arccos / π, to 10⁻⁷ (Abramowitz and Stegun, 4.4.46).
#[inline(always)]
fn angle<S: Simd>(cosine: Vector<S>) -> Vector<S> {
    const SERIES: [f32; 8] = [
        -0.001_262_491,
        0.006_670_09,
        -0.017_088_126,
        0.030_891_88,
        -0.050_174_303,
        0.088_978_99,
        -0.214_598_8,
        1.570_796_2,
    ];
    let (zero, one) = (Vector::splat(cosine.0, 0.0), Vector::splat(cosine.0, 1.0));
    let (size, mut series) = (cosine.abs(), zero);
    for term in SERIES {
        series = series.mul_add(size, Vector::splat(cosine.0, term / std::f32::consts::PI));
    }
    let acute = (one - size).max(zero).sqrt() * series;
    (one - acute).where_else(zero.exceeds(cosine), acute)
}

#[inline(always)]
fn dot_products<S: Simd>(
    simd: S,
    query: &[[f32; ROWS]],
    templates: &[[S::f32s; COLUMNS]],
) -> [[S::f32s; ROWS]; COLUMNS] {
    let mut sums = [[simd.splat_f32s(0.0); ROWS]; COLUMNS];
    for (query, templates) in query.iter().zip(templates) {
        for row in 0..ROWS {
            let value = simd.splat_f32s(query[row]);
            for column in 0..COLUMNS {
                sums[column][row] = simd.mul_add_e_f32s(templates[column], value, sums[column][row]);
            }
        }
    }
    sums
}
