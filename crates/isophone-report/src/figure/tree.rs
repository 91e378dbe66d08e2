//! Dendrograms.

use isophone_core::structure::Tree;

use super::axes::Axes;
use super::canvas::{Anchor, Figure, Text};
use super::colour::{Groups, INK};
use super::room::Room;

/// Draws a tree with its leaves down the left. `names` and `groups` are indexed by the tree's items.
pub fn tree<'a>(room: impl Into<Room<'a>>, tree: &Tree, names: &[String], groups: &Groups) -> Figure {
    tree_reaching(room, tree, names, groups, 0.0)
}

/// As [`tree`], with an axis that reaches at least this distance, so that several trees can share a scale.
pub fn tree_reaching<'a>(
    room: impl Into<Room<'a>>,
    tree: &Tree,
    names: &[String],
    groups: &Groups,
    reach: f64,
) -> Figure {
    let (room, order) = (room.into(), tree.order());
    let height = if order.len() > 60 { 900.0 } else { 480.0 };
    let row_height = (height / order.len().max(1) as f64).min(20.0);
    let style = Text::LABEL.sized((row_height - 0.5).min(12.0)).anchored(Anchor::End);
    let (named, marked) = (row_height >= 5.5, groups.names.len() > 1);
    let gap = if marked { 16.0 } else { 5.0 };
    let left = 12.0 + gap + if named { style.widest(order.iter().map(|&item| &names[item])) } else { 0.0 };
    let range =
        Axes::span(tree.merges.iter().map(|merge| 1.03 * merge.height).chain([0.0, 1.03 * reach]), 0.0);
    let axes = Axes::new(
        (left, 8.0),
        (room.plot_width(left + 20.0, 300.0), row_height * order.len() as f64 + 4.0),
        range,
        (0.0, 1.0),
    );
    let mut figure = Figure::within(room, axes.right() + 20.0, axes.bottom() + 44.0);
    axes.draw_x(&mut figure, "Ward linkage distance");

    let mut row_of = vec![0.0; names.len()];
    for (row, &item) in order.iter().enumerate() {
        let y = axes.top + row_height * (row as f64 + 0.5);
        row_of[item] = y;
        if named {
            figure.text((left - gap, y), &names[item], style);
        }
        if marked {
            figure.marker((left - 8.0, y), (row_height / 2.2).clamp(1.2, 4.0), groups.of(item));
        }
    }
    let mut nodes: Vec<(f64, f64)> = tree.leaves.iter().map(|&item| (left, row_of[item])).collect();
    let mut brackets = Vec::new();
    for merge in &tree.merges {
        let (first, second, x) = (nodes[merge.children[0]], nodes[merge.children[1]], axes.x(merge.height));
        brackets.push([first, (x, first.1), (x, second.1), second]);
        nodes.push((x, (first.1 + second.1) / 2.0));
    }
    figure.strokes(brackets, INK, if named { 1.0 } else { 0.5 });
    figure.with_legend(12.0, &groups.names)
}
