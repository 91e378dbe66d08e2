//! Figures for evaluating features, for the tube manifold and for recognition.

use crate::figure::{Figure, Series, lines};

/// A name, and a score at each number of dimensions.
pub type Curve = (String, Vec<(f64, f64)>);

/// A panel for each measure that has curves.
pub fn discrimination(measures: &[(&str, Vec<Curve>)]) -> Figure {
    let chart = |(title, curves): &(&str, Vec<Curve>)| {
        let series: Vec<_> =
            curves.iter().map(|(name, points)| Series { name, points: points.clone() }).collect();
        lines(title, ["Dimensions", "Score (%)"], &series)
    };
    let measured = || measures.iter().filter(|(_, curves)| !curves.is_empty());
    let charts: Vec<Figure> = measured().map(chart).collect();
    let panels: Vec<_> = measured().map(|(title, _)| *title).zip(&charts).collect();
    Figure::panels("Discrimination across speakers, by number of dimensions", 2, &panels)
}
