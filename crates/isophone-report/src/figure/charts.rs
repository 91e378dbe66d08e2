//! Whole charts from plain values.

use ndarray::{Array2, ArrayView2};

use super::axes::Axes;
use super::canvas::{Anchor, Figure, Pen, Text};
use super::colour::{FAINT, Groups, MUTED, Palette, category};
use super::room::Room;

const CORNER: (f64, f64) = (60.0, 12.0);
/// The smallest cell of a matrix that has room for its name.
const NAMED_CELL: f64 = 6.0;
pub(super) const RIGHT_MARGIN: f64 = 20.0;
const PLOT_SIZE: (f64, f64) = (420.0, 300.0);
/// With more points than this, names would hide the points.
const MOST_NAMED_POINTS: usize = 60;

fn plot_size(room: Room) -> (f64, f64) {
    let width = room.plot_width(CORNER.0 + RIGHT_MARGIN, PLOT_SIZE.0);
    (width, width * PLOT_SIZE.1 / PLOT_SIZE.0)
}

pub(super) fn framed(room: Room, x: (&str, (f64, f64)), y: (&str, (f64, f64))) -> (Figure, Axes) {
    let axes = Axes::new(CORNER, plot_size(room), x.1, y.1);
    let mut figure = Figure::within(room, axes.right() + RIGHT_MARGIN, axes.bottom() + 44.0);
    axes.draw_x(&mut figure, x.0);
    axes.draw_y(&mut figure, y.0);
    (figure, axes)
}

#[derive(Clone, Copy, Debug)]
pub struct Point<'a> {
    pub position: (f64, f64),
    pub name: &'a str,
    /// Its index in the chart's [`Groups`], and its `data-item` in a page.
    pub item: usize,
    /// The marker's size; 1 is usual.
    pub size: f64,
}

/// A map: both axes have one scale, so distances on it can be compared.
pub fn scatter<'a>(
    room: impl Into<Room<'a>>,
    axis_names: [&str; 2],
    points: &[Point],
    groups: &Groups,
) -> Figure {
    let room = room.into();
    let size = plot_size(room);
    let x = Axes::span(points.iter().map(|point| point.position.0), 0.08);
    let y = Axes::span(points.iter().map(|point| point.position.1), 0.08);
    let per_pixel = ((x.1 - x.0) / size.0).max((y.1 - y.0) / size.1);
    let widen = |(low, high): (f64, f64), pixels: f64| {
        ((low + high - per_pixel * pixels) / 2.0, (low + high + per_pixel * pixels) / 2.0)
    };
    let (mut figure, axes) =
        framed(room, (axis_names[0], widen(x, size.0)), (axis_names[1], widen(y, size.1)));
    let radius = if points.len() > 300 { 2.5 } else { 4.0 };
    for point in points {
        let draw = |figure: &mut Figure| {
            figure.marker(axes.at(point.position), radius * point.size, groups.of(point.item))
        };
        figure.named(point.name, point.item, draw);
    }
    if points.len() <= MOST_NAMED_POINTS {
        name_points(&mut figure, &axes, points);
    }
    figure.with_legend(CORNER.0, &groups.names)
}

/// Sets each name at the nearest place where it covers nothing, with a line to its point if that is far. With no such
/// place, the name is left to the tooltip.
fn name_points(figure: &mut Figure, axes: &Axes, points: &[Point]) {
    const GAPS: [f64; 4] = [6.0, 14.0, 24.0, 36.0];
    const DIRECTIONS: [(f64, f64); 8] = [
        (1.0, 0.0),
        (-1.0, 0.0),
        (0.0, -1.0),
        (0.0, 1.0),
        (0.8, -0.8),
        (0.8, 0.8),
        (-0.8, -0.8),
        (-0.8, 0.8),
    ];
    /// Capitals are wider than the mean letter that [`Text::width`] assumes.
    const WIDEST_LETTERS: f64 = 1.3;
    let style = Text::LABEL.sized(10.0);
    let mut taken: Vec<_> = points.iter().map(|point| (axes.at(point.position), (4.0, 4.0))).collect();
    for point in points.iter().filter(|point| !point.name.is_empty()) {
        let ((x, y), half) =
            (axes.at(point.position), (WIDEST_LETTERS * style.width(point.name) / 2.0 + 1.0, 6.0));
        let is_free = |(x, y): (f64, f64)| {
            let covers = |&((other_x, other_y), other): &((f64, f64), (f64, f64))| {
                (x - other_x).abs() < half.0 + other.0 && (y - other_y).abs() < half.1 + other.1
            };
            let is_inside = x - half.0 > axes.left
                && x + half.0 < figure.width
                && y > half.1
                && y + half.1 < axes.bottom();
            is_inside && !taken.iter().any(covers)
        };
        let centre = |gap: f64, (dx, dy): (f64, f64)| (x + dx * (gap + half.0), y + dy * (gap + half.1));
        let mut places = GAPS.into_iter().flat_map(|gap| DIRECTIONS.map(|direction| (gap, direction)));
        let Some((gap, (dx, dy))) = places.find(|&(gap, direction)| is_free(centre(gap, direction))) else {
            continue;
        };
        if gap > GAPS[0] {
            figure.line([(x, y), (x + dx * gap, y + dy * (gap + half.1 * dx.abs()))], MUTED, 0.5);
        }
        figure.text(centre(gap, (dx, dy)), point.name, style);
        taken.push((centre(gap, (dx, dy)), half));
    }
}

#[derive(Clone, Debug)]
pub struct Series<'a> {
    pub name: &'a str,
    pub points: Vec<(f64, f64)>,
}

/// A line for each series. The vertical axis takes in zero.
pub fn lines<'a>(room: impl Into<Room<'a>>, axis_names: [&str; 2], series: &[Series]) -> Figure {
    let points = || series.iter().flat_map(|series| &series.points);
    let x = Axes::span(points().map(|point| point.0), 0.03);
    let y = Axes::span(points().map(|point| 1.05 * point.1).chain([0.0]), 0.0);
    let (mut figure, axes) = framed(room.into(), (axis_names[0], x), (axis_names[1], y));
    for (group, series) in series.iter().enumerate() {
        let known = || series.points.iter().filter(|point| point.1.is_finite()).map(|&point| axes.at(point));
        figure.draw([known()], Pen::of_group(group));
        if series.points.len() <= MOST_NAMED_POINTS {
            known().for_each(|point| figure.marker(point, 3.0, group));
        }
    }
    figure.with_key(CORNER.0, &series.iter().map(|series| series.name).collect::<Vec<_>>())
}

/// Overlaid histograms of non-negative values, each as a share of its own set.
pub fn histograms<'a>(room: impl Into<Room<'a>>, axis_name: &str, sets: &[(&str, &[f64])]) -> Figure {
    const BINS: usize = 24;
    let range = Axes::span(sets.iter().flat_map(|set| set.1).map(|value| value * 1.001).chain([0.0]), 0.0);
    let step = (range.1 - range.0) / BINS as f64;
    let shares = |&(_, values): &(&str, &[f64])| {
        let mut counts = [0.0; BINS];
        for value in values.iter().filter(|value| value.is_finite()) {
            counts[((value / step) as usize).min(BINS - 1)] += 1.0;
        }
        let total = counts.iter().sum::<f64>().max(1.0);
        counts.map(|count| 100.0 * count / total)
    };
    let shares: Vec<[f64; BINS]> = sets.iter().map(shares).collect();
    let heights = Axes::span(shares.iter().flatten().map(|share| share * 1.05).chain([0.0]), 0.0);
    let (mut figure, axes) = framed(room.into(), (axis_name, range), ("Share (%)", heights));
    for (group, shares) in shares.iter().enumerate() {
        let steps = (0..BINS).flat_map(|bin| [bin, bin + 1].map(|edge| (edge as f64 * step, shares[bin])));
        let outline =
            [(0.0, 0.0)].into_iter().chain(steps).chain([(range.1, 0.0)]).map(|point| axes.at(point));
        figure.polygon(outline.clone(), category(group), 0.3);
        figure.draw([outline], Pen::of_group(group));
    }
    figure.with_key(CORNER.0, &sets.iter().map(|set| set.0).collect::<Vec<_>>())
}

/// A value with its interval. The ends are NaN when there is none.
#[derive(Clone, Debug)]
pub struct Estimate {
    pub name: String,
    pub value: f64,
    pub low: f64,
    pub high: f64,
    /// Written to the right of the plot.
    pub note: String,
    /// Its index in the chart's [`Groups`].
    pub item: usize,
}

/// A row for each estimate, on an axis from zero, with a dashed line at the threshold.
pub fn intervals<'a>(
    room: impl Into<Room<'a>>,
    axis_name: &str,
    estimates: &[Estimate],
    threshold: Option<f64>,
    groups: &Groups,
) -> Figure {
    let room = room.into();
    let row_height = (900.0 / estimates.len().max(1) as f64).clamp(1.0, 18.0);
    let style = Text::LABEL.sized((row_height - 0.5).min(11.0)).anchored(Anchor::End);
    let named = row_height >= 5.5;
    let left =
        if named { style.widest(estimates.iter().map(|row| &row.name)).max(30.0) + 16.0 } else { 20.0 };
    let right = RIGHT_MARGIN + if named { style.widest(estimates.iter().map(|row| &row.note)) } else { 0.0 };
    let values = estimates.iter().flat_map(|row| [0.0, row.value, row.high]).chain(threshold);
    let range = Axes::span(values.map(|value| 1.04 * value), 0.0);
    let width = room.plot_width(left + right, 380.0);
    let axes = Axes::new((left, 8.0), (width, row_height * estimates.len() as f64 + 4.0), range, (0.0, 1.0));
    let mut figure = Figure::within(room, axes.right() + right, axes.bottom() + 44.0);
    if let Some(x) = threshold.map(|threshold| axes.x(threshold)) {
        figure.draw([[(x, axes.top), (x, axes.bottom())]], Pen { colour: MUTED, width: 1.0, dashes: "4 3" });
    }
    figure.line([(left, axes.top), (left, axes.bottom())], FAINT, 1.0);
    axes.draw_x(&mut figure, axis_name);
    for (index, row) in estimates.iter().enumerate() {
        let (y, group) = (axes.top + row_height * (index as f64 + 0.5), groups.of(row.item));
        if named {
            figure.text((left - 8.0, y), &row.name, style);
            figure.text((axes.right() + 10.0, y), &row.note, style.anchored(Anchor::Start).coloured(MUTED));
        }
        if row.low.is_finite() && row.high.is_finite() {
            let width = (row_height / 2.0).min(1.5);
            figure.line([(axes.x(row.low), y), (axes.x(row.high), y)], category(group), width);
        }
        figure.marker((axes.x(row.value), y), (row_height / 2.5).clamp(1.2, 3.5), group);
    }
    figure.with_legend(left, &groups.names)
}

/// A square table as colours from zero, with rows and columns in the given `order`.
pub fn matrix<'a>(
    room: impl Into<Room<'a>>,
    unit: &str,
    names: &[String],
    values: ArrayView2<f64>,
    order: &[usize],
) -> Figure {
    const SCALE_MARGIN: f64 = 72.0;
    let (room, count) = (room.into(), order.len().max(1));
    // Names that no longer fit would be lost, so a crowded matrix is shrunk whole.
    let least = (NAMED_CELL * count as f64).min(440.0);
    let cell = (room.plot_width(SCALE_MARGIN + 36.0, 440.0).max(least) / count as f64).min(30.0);
    let style = Text::LABEL.sized((cell - 2.0).min(12.0));
    let named = cell >= NAMED_CELL;
    let margin = if named { style.widest(names) } else { 0.0 } + 14.0;
    let axes =
        Axes::new((margin, margin), (cell * count as f64, cell * count as f64), (0.0, 1.0), (0.0, 1.0));
    let mut figure = Figure::within(room, axes.right() + SCALE_MARGIN, axes.bottom() + 10.0);
    let shape = (order.len(), order.len());
    let sorted = Array2::from_shape_fn(shape, |(row, column)| values[[order[row], order[column]]] as f32);
    let (_, highest) = Axes::span(sorted.iter().map(|&value| value.into()).chain([0.0]), 0.0);
    axes.fill(&mut figure, sorted.view(), (0.0, highest as f32), Palette::Viridis, unit);
    for (position, &item) in order.iter().enumerate().filter(|_| named) {
        let middle = margin + cell * (position as f64 + 0.5);
        figure.text((margin - 4.0, middle), &names[item], style.anchored(Anchor::End));
        figure.text((middle, margin - 4.0), &names[item], style.anchored(Anchor::Start).upward());
    }
    if !named {
        figure.text((margin, 6.0), "Too many to name", Text::SMALL.anchored(Anchor::Start).coloured(MUTED));
    }
    figure
}
