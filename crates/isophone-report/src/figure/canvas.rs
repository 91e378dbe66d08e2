//! Shapes and text in pixels from the top left corner.

use std::fmt::{self, Display, Write};

use super::colour::{INK, MUTED, category};
use super::room::{Room, UNITS_PER_MILLIMETRE};
use crate::page::escape;

/// A label beyond this many letters is cut short, so that it cannot crowd out the figure.
const LONGEST_TEXT: usize = 120;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Anchor {
    Start,
    Middle,
    End,
}

/// How a label is set. It is centred vertically on its position.
#[derive(Clone, Copy, Debug)]
pub struct Text<'a> {
    pub size: f64,
    pub anchor: Anchor,
    pub colour: &'a str,
    /// Turned to read upward.
    pub upward: bool,
}

impl<'a> Text<'a> {
    pub const LABEL: Self = Self { size: 12.0, anchor: Anchor::Middle, colour: INK, upward: false };
    pub const SMALL: Self = Self { size: 10.0, colour: MUTED, ..Self::LABEL };

    pub fn sized(self, size: f64) -> Self {
        Self { size, ..self }
    }

    pub fn anchored(self, anchor: Anchor) -> Self {
        Self { anchor, ..self }
    }

    pub fn coloured(self, colour: &'a str) -> Self {
        Self { colour, ..self }
    }

    pub fn upward(self) -> Self {
        Self { upward: true, ..self }
    }

    /// About how wide `text` is, in pixels.
    pub fn width(&self, text: &str) -> f64 {
        0.62 * self.size * text.chars().take(LONGEST_TEXT).count() as f64
    }

    /// About how wide the longest of `labels` is, in pixels.
    pub fn widest(&self, labels: impl IntoIterator<Item = impl AsRef<str>>) -> f64 {
        labels.into_iter().map(|label| self.width(label.as_ref())).fold(0.0, f64::max)
    }
}

/// How a line is drawn.
#[derive(Clone, Copy, Debug)]
pub struct Pen<'a> {
    pub colour: &'a str,
    pub width: f64,
    /// The lengths of dashes and gaps, or nothing for a solid line.
    pub dashes: &'a str,
}

impl Pen<'_> {
    /// A group's line. Dashes differ as well as colours, for print in black and white.
    pub fn of_group(group: usize) -> Self {
        const DASHES: [&str; 5] = ["", "5 2.5", "1.5 2", "7 2 1.5 2", "10 4"];
        Self { colour: category(group), width: 1.6, dashes: DASHES[group % DASHES.len()] }
    }
}

/// A coordinate to a tenth of a pixel. Integers format several times faster than floats.
pub(super) struct Pixels(pub f64);

impl Display for Pixels {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let tenths = (self.0 * 10.0).round() as i32;
        let (sign, size) = (if tenths < 0 { "-" } else { "" }, tenths.unsigned_abs());
        match size % 10 {
            0 => write!(formatter, "{sign}{}", size / 10),
            tenth => write!(formatter, "{sign}{}.{tenth}", size / 10),
        }
    }
}

/// A picture, to be saved as SVG, PDF or PNG or set in a page.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Figure {
    pub width: f64,
    pub height: f64,
    description: String,
    /// In millimetres, if one was chosen.
    pub(super) printed_width: Option<f64>,
    body: String,
}

impl Figure {
    /// A blank figure. Screen readers speak the description.
    pub fn new(width: f64, height: f64, description: &str) -> Self {
        Self::within(description.into(), width, height)
    }

    /// A blank figure that prints at the room's width.
    pub fn within(room: Room, width: f64, height: f64) -> Self {
        let description = room.description.to_owned();
        Self { width, height, description, printed_width: room.millimetres, body: String::new() }
    }

    /// The width and height in print.
    pub(super) fn millimetres(&self) -> (f64, f64) {
        let width = self.printed_width.unwrap_or(self.width / UNITS_PER_MILLIMETRE);
        (width, width * self.height / self.width)
    }

    pub fn svg(&self) -> String {
        let (width, height) = (Pixels(self.width), Pixels(self.height));
        let size = match (self.printed_width, self.millimetres()) {
            (Some(_), (width, height)) => format!("width='{width:.2}mm' height='{height:.2}mm'"),
            (None, _) => format!("width='{width}' height='{height}'"),
        };
        format!(
            "<svg xmlns='http://www.w3.org/2000/svg' {size} \
             viewBox='0 0 {width} {height}' role='img' aria-label='{}' \
             font-family='DejaVu Sans,Verdana,sans-serif' font-size='12' fill='{INK}'>\
             <rect width='{width}' height='{height}' fill='#fff'/>{}</svg>\n",
            escape(&self.description),
            self.body
        )
    }

    pub(super) fn push(&mut self, markup: fmt::Arguments) {
        self.body.write_fmt(markup).expect("a string always takes more");
    }

    /// Straight lines through each run of points.
    pub fn strokes<Run: IntoIterator<Item = (f64, f64)>>(
        &mut self,
        runs: impl IntoIterator<Item = Run>,
        colour: &str,
        width: f64,
    ) {
        self.draw(runs, Pen { colour, width, dashes: "" });
    }

    /// The same, with any pen.
    pub fn draw<Run: IntoIterator<Item = (f64, f64)>>(
        &mut self,
        runs: impl IntoIterator<Item = Run>,
        pen: Pen,
    ) {
        let Pen { colour, width, dashes } = pen;
        self.push(format_args!(
            "<path fill='none' stroke='{colour}' stroke-width='{width}' stroke-linejoin='round'"
        ));
        if !dashes.is_empty() {
            self.push(format_args!(" stroke-dasharray='{dashes}'"));
        }
        self.body.push_str(" d='");
        for run in runs {
            self.trace(run);
        }
        self.body.push_str("'/>");
    }

    pub fn line(&mut self, points: impl IntoIterator<Item = (f64, f64)>, colour: &str, width: f64) {
        self.strokes([points], colour, width);
    }

    pub fn polygon(&mut self, points: impl IntoIterator<Item = (f64, f64)>, colour: &str, opacity: f64) {
        self.push(format_args!("<path fill='{colour}' fill-opacity='{opacity}' d='"));
        self.trace(points);
        self.body.push_str("z'/>");
    }

    fn trace(&mut self, points: impl IntoIterator<Item = (f64, f64)>) {
        for (index, (x, y)) in points.into_iter().enumerate() {
            self.push(format_args!("{}{} {}", if index == 0 { 'M' } else { ' ' }, Pixels(x), Pixels(y)));
        }
    }

    pub fn rectangle(&mut self, (x, y): (f64, f64), (width, height): (f64, f64), colour: &str, opacity: f64) {
        self.polygon([(x, y), (x + width, y), (x + width, y + height), (x, y + height)], colour, opacity);
    }

    pub fn dot(&mut self, (x, y): (f64, f64), radius: f64, colour: &str) {
        let (x, y, radius) = (Pixels(x), Pixels(y), Pixels(radius));
        self.push(format_args!(
            "<circle cx='{x}' cy='{y}' r='{radius}' fill='{colour}' fill-opacity='.85'/>"
        ));
    }

    /// Many small dots, as one path.
    pub fn specks(
        &mut self,
        points: impl IntoIterator<Item = (f64, f64)>,
        colour: &str,
        size: f64,
        opacity: f64,
    ) {
        self.push(format_args!(
            "<path fill='none' stroke='{colour}' stroke-width='{}' stroke-opacity='{opacity}' stroke-linecap='round' d='",
            Pixels(size)
        ));
        for (x, y) in points {
            self.push(format_args!("M{} {}h.1", Pixels(x), Pixels(y)));
        }
        self.body.push_str("'/>");
    }

    /// A group's marker. Shapes differ as well as colours, for print in black and white.
    pub fn marker(&mut self, (x, y): (f64, f64), radius: f64, group: usize) {
        let corners: &[(f64, f64)] = match group % 4 {
            0 => return self.dot((x, y), radius, category(group)),
            1 => &[(0.0, -1.3), (1.2, 0.9), (-1.2, 0.9)],
            2 => &[(-0.9, -0.9), (0.9, -0.9), (0.9, 0.9), (-0.9, 0.9)],
            _ => &[(0.0, -1.3), (1.3, 0.0), (0.0, 1.3), (-1.3, 0.0)],
        };
        self.polygon(
            corners.iter().map(|(dx, dy)| (x + radius * dx, y + radius * dy)),
            category(group),
            0.85,
        );
    }

    pub fn text(&mut self, (x, y): (f64, f64), text: &str, style: Text) {
        let drop = 0.35 * style.size;
        match style.upward {
            true => self.push(format_args!(
                "<text transform='translate({} {})rotate(-90)'",
                Pixels(x + drop),
                Pixels(y)
            )),
            false => self.push(format_args!("<text x='{}' y='{}'", Pixels(x), Pixels(y + drop))),
        }
        self.body.push_str(match style.anchor {
            Anchor::Start => "",
            Anchor::Middle => " text-anchor='middle'",
            Anchor::End => " text-anchor='end'",
        });
        if style.size != Text::LABEL.size {
            self.push(format_args!(" font-size='{}'", Pixels(style.size)));
        }
        if style.colour != INK {
            self.push(format_args!(" fill='{}'", style.colour));
        }
        let shown = text.char_indices().nth(LONGEST_TEXT).map_or(text, |(end, _)| &text[..end]);
        self.push(format_args!(
            ">{}{}</text>",
            escape(shown),
            if shown.len() < text.len() { "…" } else { "" }
        ));
    }

    /// Draws shapes that show `name` when pointed at, and that a page can find by `data-item`.
    pub fn named(&mut self, name: &str, item: usize, draw: impl FnOnce(&mut Self)) {
        self.push(format_args!("<g data-item='{item}'><title>{}</title>", escape(name)));
        draw(self);
        self.body.push_str("</g>");
    }

    /// Markers and names in rows from `(left, top)`. Returns the height used.
    pub fn legend(&mut self, corner: (f64, f64), names: &[impl AsRef<str>]) -> f64 {
        self.samples_and_names(corner, names, None)
    }

    /// Each group's marker lies on a stretch of its line, if that has a length.
    fn samples_and_names(
        &mut self,
        (left, top): (f64, f64),
        names: &[impl AsRef<str>],
        line: Option<f64>,
    ) -> f64 {
        let (mut x, mut y, sample) = (left, top + 9.0, line.unwrap_or(10.0));
        for (group, name) in names.iter().enumerate() {
            let width = sample + 18.0 + Text::LABEL.width(name.as_ref());
            if x > left && x + width > self.width {
                (x, y) = (left, y + 18.0);
            }
            if line.is_some() {
                self.draw([[(x, y), (x + sample, y)]], Pen::of_group(group));
            }
            self.marker((x + sample / 2.0, y), if line.is_some() { 3.0 } else { 4.5 }, group);
            self.text((x + sample + 5.0, y), name.as_ref(), Text::LABEL.anchored(Anchor::Start));
            x += width;
        }
        y + 11.0 - top
    }

    /// Adds a legend under the figure, if there is more than one name.
    pub fn with_legend(mut self, left: f64, names: &[impl AsRef<str>]) -> Self {
        if names.len() > 1 {
            self.height += self.legend((left, self.height), names);
        }
        self
    }

    /// The same for groups that are drawn as lines.
    pub fn with_key(mut self, left: f64, names: &[impl AsRef<str>]) -> Self {
        if names.len() > 1 {
            self.height += self.samples_and_names((left, self.height), names, Some(34.0));
        }
        self
    }

    /// Draws another figure with its corner at `(x, y)`.
    pub fn place(&mut self, (x, y): (f64, f64), other: &Self) {
        self.push(format_args!("<g transform='translate({} {})'>{}</g>", Pixels(x), Pixels(y), other.body));
    }

    /// Sets figures in rows of `columns`, each under its title.
    pub fn panels(description: &str, columns: usize, panels: &[(&str, &Self)]) -> Self {
        const TITLE_HEIGHT: f64 = 28.0;
        let mut figure = Self::new(0.0, 0.0, description);
        for row in panels.chunks(columns) {
            let (mut left, top) = (0.0, figure.height);
            for (title, panel) in row {
                figure.text((left + panel.width / 2.0, top + 16.0), title, Text::LABEL.sized(14.0));
                figure.place((left, top + TITLE_HEIGHT), panel);
                left += panel.width;
                figure.height = figure.height.max(top + TITLE_HEIGHT + panel.height);
            }
            figure.width = figure.width.max(left);
        }
        figure
    }
}
