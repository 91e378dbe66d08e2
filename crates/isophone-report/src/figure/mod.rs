//! The drawing layer: a canvas that becomes SVG, PDF or PNG, axes on it, and the charts built from them.

mod axes;
mod canvas;
mod charts;
mod colour;
mod pdf;
mod raster;
mod room;
mod spread;
mod tree;
mod vowels;

pub use axes::Axes;
pub use canvas::{Anchor, Figure, Pen, Text};
pub use charts::{Estimate, Point, Series, histograms, intervals, lines, matrix, scatter};
pub use colour::{COLOURS, FAINT, Groups, INK, MUTED, Palette, category};
pub use raster::RenderError;
pub use room::Room;
pub use spread::{Strip, strips, trend};
pub use tree::{tree, tree_reaching};
pub use vowels::{VowelLayer, VowelStyle, vowel_chart};
