//! The drawing layer: a canvas that becomes SVG or PNG, axes on it, and the charts built from them.

mod axes;
mod canvas;
mod charts;
mod colour;
mod raster;
mod tree;

pub use axes::Axes;
pub use canvas::{Anchor, Figure, Text};
pub use charts::{Estimate, Point, Series, histograms, intervals, lines, matrix, scatter};
pub use colour::{FAINT, Groups, INK, MUTED, Palette, category};
pub use raster::RenderError;
pub use tree::tree;
