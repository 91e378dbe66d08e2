//! Charts with a point for each speaker: by group, or against a number.

use super::axes::Axes;
use super::canvas::{Anchor, Figure, Text};
use super::charts::{Point, RIGHT_MARGIN, framed};
use super::colour::{FAINT, INK};
use super::room::Room;

const ROW_HEIGHT: f64 = 22.0;
/// The golden ratio spreads a row's points evenly, and the same way every time.
const JITTER_STEP: f64 = 0.618_034;

/// One group's row.
#[derive(Clone, Debug)]
pub struct Strip<'a> {
    pub name: &'a str,
    /// The group whose colour and marker it has.
    pub group: usize,
    /// Each speaker's value is the first of their position.
    pub points: Vec<Point<'a>>,
    pub mean: f64,
}

/// A row of points for each group, with a bar at its mean.
pub fn strips<'a>(room: impl Into<Room<'a>>, axis_name: &str, strips: &[Strip]) -> Figure {
    let (room, style) = (room.into(), Text::LABEL.sized(11.0).anchored(Anchor::End));
    let left = style.widest(strips.iter().map(|strip| strip.name)) + 16.0;
    let range = Axes::span(strips.iter().flat_map(|strip| &strip.points).map(|point| point.position.0), 0.04);
    let size = (room.plot_width(left + RIGHT_MARGIN, 360.0), ROW_HEIGHT * strips.len() as f64);
    let axes = Axes::new((left, 8.0), size, range, (0.0, 1.0));
    let mut figure = Figure::within(room, axes.right() + RIGHT_MARGIN, axes.bottom() + 44.0);
    axes.draw_x(&mut figure, axis_name);
    for (row, strip) in strips.iter().enumerate() {
        let y = axes.top + ROW_HEIGHT * (row as f64 + 0.5);
        figure.line([(left, y), (axes.right(), y)], FAINT, 1.0);
        figure.text((left - 8.0, y), strip.name, style);
        for (index, point) in strip.points.iter().enumerate() {
            let at = (
                axes.x(point.position.0),
                y + 0.5 * ROW_HEIGHT * ((index as f64 * JITTER_STEP).fract() - 0.5),
            );
            figure.named(point.name, point.item, |figure| figure.marker(at, 2.5, strip.group));
        }
        figure.line([-0.45, 0.45].map(|side| (axes.x(strip.mean), y + side * ROW_HEIGHT)), INK, 2.0);
    }
    figure
}

/// Points, and the line between two fitted means.
pub fn trend<'a>(
    room: impl Into<Room<'a>>,
    axis_names: [&str; 2],
    points: &[Point],
    line: [(f64, f64); 2],
) -> Figure {
    let x = Axes::span(points.iter().map(|point| point.position.0), 0.04);
    let y = Axes::span(points.iter().map(|point| point.position.1), 0.04);
    let (mut figure, axes) = framed(room.into(), (axis_names[0], x), (axis_names[1], y));
    for point in points {
        figure.named(point.name, point.item, |figure| figure.marker(axes.at(point.position), 2.5, 0));
    }
    figure.line(line.map(|end| axes.at(end)), INK, 2.0);
    figure
}
