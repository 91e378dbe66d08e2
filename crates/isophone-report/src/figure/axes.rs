//! A rectangle of a figure with data coordinates on it.

use ndarray::{Array2, ArrayView2};

use super::canvas::{Anchor, Figure, Text};
use super::colour::{MUTED, Palette};

#[derive(Clone, Copy, Debug)]
pub struct Axes {
    pub left: f64,
    pub top: f64,
    pub width: f64,
    pub height: f64,
    /// The data values at the left and right edges.
    pub x_range: (f64, f64),
    /// The data values at the bottom and top edges.
    pub y_range: (f64, f64),
}

impl Axes {
    pub fn new(
        (left, top): (f64, f64),
        (width, height): (f64, f64),
        x_range: (f64, f64),
        y_range: (f64, f64),
    ) -> Self {
        Self { left, top, width, height, x_range, y_range }
    }

    /// The range of the finite `values`, widened by `margin` of itself at each end. It is never empty.
    pub fn span(values: impl IntoIterator<Item = f64>, margin: f64) -> (f64, f64) {
        let finite = values.into_iter().filter(|value| value.is_finite());
        let (low, high) =
            finite.fold((f64::MAX, f64::MIN), |(low, high), value| (low.min(value), high.max(value)));
        match high - low {
            size if size > 1e-9 => (low - margin * size, high + margin * size),
            _ if low <= high => (low, low + 1.0),
            _ => (0.0, 1.0),
        }
    }

    pub fn right(&self) -> f64 {
        self.left + self.width
    }

    pub fn bottom(&self) -> f64 {
        self.top + self.height
    }

    pub fn x(&self, value: f64) -> f64 {
        self.left + self.width * (value - self.x_range.0) / (self.x_range.1 - self.x_range.0)
    }

    pub fn y(&self, value: f64) -> f64 {
        self.bottom() - self.height * (value - self.y_range.0) / (self.y_range.1 - self.y_range.0)
    }

    pub fn at(&self, (x, y): (f64, f64)) -> (f64, f64) {
        (self.x(x), self.y(y))
    }

    /// Whether a point of the figure lies inside.
    pub fn holds(&self, (x, y): (f64, f64)) -> bool {
        (self.left..=self.right()).contains(&x) && (self.top..=self.bottom()).contains(&y)
    }

    /// Draws the bottom axis, which needs 40 pixels below it.
    pub fn draw_x(&self, figure: &mut Figure, label: &str) {
        let (ticks, bottom) = (ticks(self.x_range, self.width / 62.0), self.bottom());
        let marks = ticks.iter().map(|&(value, _)| [(self.x(value), bottom), (self.x(value), bottom + 4.0)]);
        figure.strokes(marks.chain([[(self.left, bottom), (self.right(), bottom)]]), MUTED, 1.0);
        for (value, text) in &ticks {
            figure.text((self.x(*value), bottom + 13.0), text, Text::SMALL);
        }
        figure.text((self.left + self.width / 2.0, bottom + 30.0), label, Text::LABEL);
    }

    /// Draws the left axis, which needs 56 pixels beside it.
    pub fn draw_y(&self, figure: &mut Figure, label: &str) {
        let (ticks, left) = (ticks(self.y_range, self.height / 45.0), self.left);
        let marks = ticks.iter().map(|&(value, _)| [(left - 4.0, self.y(value)), (left, self.y(value))]);
        figure.strokes(marks.chain([[(left, self.top), (left, self.bottom())]]), MUTED, 1.0);
        for (value, text) in &ticks {
            figure.text((left - 7.0, self.y(*value)), text, Text::SMALL.anchored(Anchor::End));
        }
        figure.text((left - 45.0, self.top + self.height / 2.0), label, Text::LABEL.upward());
    }

    /// Fills the axes with a heat map, first row on top, and draws its scale in 70 pixels to the right.
    pub fn fill(
        &self,
        figure: &mut Figure,
        values: ArrayView2<f32>,
        range: (f32, f32),
        palette: Palette,
        unit: &str,
    ) {
        figure.heat_map((self.left, self.top), (self.width, self.height), values, range, palette);
        self.draw_scale(figure, range, palette, unit);
    }

    /// Draws a colour scale in 70 pixels to the right.
    pub fn draw_scale(&self, figure: &mut Figure, range: (f32, f32), palette: Palette, unit: &str) {
        let height = self.height.min(160.0);
        let bar = Self::new(
            (self.right() + 10.0, self.top),
            (10.0, height),
            (0.0, 1.0),
            (range.0.into(), range.1.into()),
        );
        let ramp = Array2::from_shape_fn((48, 1), |(row, _)| 47.0 - row as f32);
        figure.heat_map((bar.left, bar.top), (bar.width, height), ramp.view(), (0.0, 47.0), palette);
        for (value, text) in ticks(bar.y_range, height / 45.0) {
            figure.text((bar.right() + 4.0, bar.y(value)), &text, Text::SMALL.anchored(Anchor::Start));
        }
        figure.text((bar.right() + 40.0, bar.top + height / 2.0), unit, Text::SMALL.upward());
    }
}

/// About `wanted` round values within the range, with their text.
fn ticks((from, to): (f64, f64), wanted: f64) -> Vec<(f64, String)> {
    let (low, high) = (from.min(to), from.max(to));
    let rough = (high - low) / wanted.max(2.0);
    if !rough.is_normal() {
        return Vec::new();
    }
    let magnitude = 10f64.powf(rough.log10().floor());
    let step =
        magnitude * [1.0, 2.0, 5.0].into_iter().find(|step| step * magnitude * 1.4 >= rough).unwrap_or(10.0);
    let decimals = (-step.log10()).ceil().max(0.0) as usize;
    let multiples = (low / step - 1e-9).ceil() as i64..=(high / step + 1e-9).floor() as i64;
    let tick = |value: f64| (value, format!("{value:.decimals$}").replace('-', "−"));
    multiples.map(|multiple| tick(multiple as f64 * step)).collect()
}
