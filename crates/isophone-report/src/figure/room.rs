//! How wide a chart may be. Text keeps its size, so a narrow chart is laid out afresh and stays legible.

/// Units of a figure in a millimetre, as in CSS. Labels of 12 and 10 units print at 9 and 7.5 points.
pub(super) const UNITS_PER_MILLIMETRE: f64 = 96.0 / 25.4;
/// Below this a chart is laid out no narrower, but shrunk: 80 mm. Above the other it is enlarged: 170 mm.
const NARROWEST: f64 = 300.0;
const WIDEST: f64 = 640.0;

/// A chart's description for screen readers, and the width to lay it out in. Plain text leaves the width to the chart.
#[derive(Clone, Copy, Debug)]
pub struct Room<'a> {
    pub description: &'a str,
    /// In print.
    pub millimetres: Option<f64>,
}

impl<'a, Text: AsRef<str> + ?Sized> From<&'a Text> for Room<'a> {
    fn from(description: &'a Text) -> Self {
        Self { description: description.as_ref(), millimetres: None }
    }
}

impl<'a> Room<'a> {
    pub fn new(description: &'a str, millimetres: Option<f64>) -> Self {
        Self { description, millimetres }
    }

    /// The units left for the plot beside `margins`, or `usual` if no width was chosen.
    pub fn plot_width(&self, margins: f64, usual: f64) -> f64 {
        let whole = |millimetres: f64| (millimetres * UNITS_PER_MILLIMETRE).clamp(NARROWEST, WIDEST);
        self.millimetres.map_or(usual, |millimetres| (whole(millimetres) - margins).max(NARROWEST / 3.0))
    }
}
