//! Figures for evaluating features, for the tube manifold and for the structure of an utterance.

use isophone_core::structure::{Map, pairs};
use isophone_core::tube::manifold::Manifold;
use ndarray::ArrayView2;

use crate::figure::{Axes, FAINT, Figure, Palette, Series, Text, category, lines, matrix};
use crate::recording::{Excerpt, Label};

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

/// The manifold in principal components and in intrinsic coordinates, coloured by its first parameters.
pub fn manifold(manifold: &Manifold) -> Figure {
    let views = [
        ("Principal components", ["Component 1 (dB)", "Component 2 (dB)"], &manifold.principal),
        ("Intrinsic coordinates", ["First coordinate", "Next independent coordinate"], &manifold.intrinsic),
    ];
    let mut panels = Vec::new();
    for (parameter, values) in manifold.parameters.iter().zip(manifold.values.columns()).take(4) {
        for (title, axis_names, positions) in views {
            let title = format!("{title}, coloured by {}", parameter.name);
            let span = |column: usize| Axes::span(positions.column(column).iter().copied(), 0.04);
            let axes = Axes::new((60.0, 8.0), (340.0, 280.0), span(0), span(1));
            let mut figure = Figure::new(axes.right() + 90.0, axes.bottom() + 46.0, &title);
            let range = Axes::span(values.iter().copied(), 0.0);
            for (position, value) in positions.outer_iter().zip(values) {
                let [red, green, blue] = Palette::Viridis.at((value - range.0) / (range.1 - range.0));
                figure.dot(
                    axes.at((position[0], position[1])),
                    1.8,
                    &format!("#{red:02x}{green:02x}{blue:02x}"),
                );
            }
            let unit = format!("{} ({})", parameter.name, parameter.unit);
            axes.draw_scale(&mut figure, (range.0 as f32, range.1 as f32), Palette::Viridis, &unit);
            axes.draw_x(&mut figure, axis_names[0]);
            axes.draw_y(&mut figure, axis_names[1]);
            panels.push((title, figure));
        }
    }
    let panels: Vec<_> = panels.iter().map(|(title, figure)| (title.as_str(), figure)).collect();
    Figure::panels("The manifold of tube spectra", 2, &panels)
}

/// Minematsu's figure 4: a recording cut into numbered `events` (seconds), and the structure that they form.
pub fn utterance(
    excerpt: Excerpt,
    fourier: ArrayView2<f32>,
    events: &[(f64, f64)],
    distances: ArrayView2<f64>,
) -> Figure {
    let names: Vec<String> = (1..=events.len()).map(|number| number.to_string()).collect();
    let label = |(&(start, end), name): (&(f64, f64), &String)| Label { start, end, text: name.clone() };
    let tiers = [events.iter().zip(&names).map(label).collect()];
    let mut figure = Excerpt { tiers: &tiers, ..excerpt }.spectrograms(fourier, None);

    let points = Map::new(distances.sqrt().view()).positions;
    let reach = points.iter().fold(1e-9, |reach: f64, point| reach.max(point.0.abs()).max(point.1.abs()));
    let axes = Axes::new((80.0, 20.0), (300.0, 300.0), (-reach, reach), (-reach, reach));
    let mut shape = Figure::new(480.0, 340.0, "The sounds, placed by the distances between them");
    shape.strokes(pairs(points.len()).map(|(a, b)| [axes.at(points[a]), axes.at(points[b])]), FAINT, 1.0);
    shape.line(points.iter().map(|&point| axes.at(point)), category(0), 2.0);
    for (&point, name) in points.iter().zip(&names) {
        shape.dot(axes.at(point), 10.0, category(0));
        shape.text(axes.at(point), name, Text::LABEL.coloured("#ffffff"));
    }
    let order: Vec<usize> = (0..events.len()).collect();
    let table = matrix("Distances between the sounds", "Bhattacharyya distance", &names, distances, &order);
    let lower = Figure::panels(
        "Structure",
        2,
        &[("The structure, in time order", &shape), ("Its distance matrix", &table)],
    );
    figure.place((0.0, figure.height), &lower);
    (figure.width, figure.height) = (figure.width.max(lower.width), figure.height + lower.height);
    figure
}
