//! The vowel chart: F2 falls to the right and F1 rises downward, so vowels lie as they do in the mouth.

use std::f64::consts::TAU;

use isophone_core::vowels::{ChartVowel, Cloud, Position, Prominence};

use super::axes::Axes;
use super::canvas::{Figure, Pen, Text};
use super::colour::{MUTED, category};
use super::room::Room;

const CORNER: (f64, f64) = (56.0, 10.0);
const RIGHT_MARGIN: f64 = 16.0;
const USUAL_WIDTH: f64 = 428.0;
const HEIGHT_PER_WIDTH: f64 = 0.85;
const ELLIPSE_CORNERS: usize = 40;
/// More tokens than this would only darken the picture and swell the file.
const MOST_TOKENS_OF_A_VOWEL: usize = 150;
/// The share of tokens at each end of an axis that may fall outside it.
const STRAY_SHARE: f64 = 0.005;
const ARROW: (f64, f64) = (6.5, 2.8);

/// One speaker's vowels, or one group's.
#[derive(Clone, Copy, Debug)]
pub struct VowelLayer<'a> {
    pub name: &'a str,
    pub vowels: &'a [ChartVowel],
}

/// How a chart is labelled.
#[derive(Clone, Copy, Debug)]
pub struct VowelStyle<'a> {
    /// Such as "Hz".
    pub unit: Option<&'a str>,
    pub in_ipa: bool,
}

/// A vowel as it is drawn.
struct Shown<'a> {
    cloud: &'a Cloud,
    name: &'a str,
    /// The group whose colour, dashes and marker it has.
    group: usize,
    is_full: bool,
}

/// Each vowel's name at its mean, inside an ellipse of one standard deviation, with an arrow along a diphthong.
///
/// A lone layer also shows its points. Overlaid layers are told apart by colour, dashes and marker.
pub fn vowel_chart<'a>(room: impl Into<Room<'a>>, style: VowelStyle, layers: &[VowelLayer]) -> Figure {
    let (room, is_alone, vowels) = (room.into(), layers.len() == 1, shown(layers, style.in_ipa));
    let width = room.plot_width(CORNER.0 + RIGHT_MARGIN, USUAL_WIDTH);
    let [(top, bottom), (right, left)] = [0, 1].map(|formant| extent(&vowels, formant, is_alone));
    let axes = Axes::new(CORNER, (width, HEIGHT_PER_WIDTH * width), (left, right), (bottom, top));
    let mut figure = Figure::within(room, axes.right() + RIGHT_MARGIN, axes.bottom() + 42.0);
    let unit = style.unit.map_or(String::new(), |unit| format!(" ({unit})"));
    axes.draw_x(&mut figure, &format!("F2{unit}"));
    axes.draw_y(&mut figure, &format!("F1{unit}"));
    for Shown { cloud, group, .. } in vowels.iter().filter(|vowel| is_alone && vowel.is_full) {
        let thinned = cloud.points.iter().step_by(cloud.points.len().div_ceil(MOST_TOKENS_OF_A_VOWEL).max(1));
        let inside = thinned.map(|&point| place(&axes, point)).filter(|&point| axes.holds(point));
        figure.specks(inside, category(*group), (width / 110.0).max(3.0), 0.4);
    }
    for Shown { cloud, group, .. } in vowels.iter().filter(|vowel| vowel.is_full) {
        let pen = Pen::of_group(*group);
        draw_shapes(&mut figure, &axes, cloud, if is_alone { Pen { dashes: "", ..pen } } else { pen });
    }
    draw_names(&mut figure, &axes, &vowels, is_alone);
    figure.with_key(CORNER.0, &layers.iter().map(|layer| layer.name).collect::<Vec<_>>())
}

fn shown<'a>(layers: &[VowelLayer<'a>], in_ipa: bool) -> Vec<Shown<'a>> {
    let mut shown = Vec::new();
    for (side, layer) in layers.iter().enumerate() {
        for vowel in layer.vowels.iter().filter(|vowel| vowel.prominence > Prominence::OnRequest) {
            let coloured = shown.iter().filter(|earlier: &&Shown| earlier.is_full).count();
            shown.push(Shown {
                cloud: &vowel.cloud,
                name: if in_ipa { &vowel.ipa } else { &vowel.cloud.name },
                group: if layers.len() == 1 { coloured } else { side },
                is_full: vowel.prominence == Prominence::Full,
            });
        }
    }
    shown
}

fn place(axes: &Axes, [f1, f2]: Position) -> (f64, f64) {
    axes.at((f2, f1))
}

fn outline(cloud: &Cloud) -> impl Iterator<Item = Position> {
    let angle = |corner: usize| TAU * corner as f64 / ELLIPSE_CORNERS as f64;
    (0..=ELLIPSE_CORNERS).filter_map(move |corner| Some(cloud.ellipse?.at(cloud.mean, angle(corner))))
}

/// The range of one formant: all of the shapes, and nearly all of the points if those are shown.
fn extent(vowels: &[Shown], formant: usize, with_points: bool) -> (f64, f64) {
    let clouds = || vowels.iter().filter(|vowel| vowel.is_full).map(|vowel| vowel.cloud);
    let mut points: Vec<f64> = clouds()
        .filter(|_| with_points)
        .flat_map(|cloud| &cloud.points)
        .map(|point| point[formant])
        .collect();
    points.sort_unstable_by(f64::total_cmp);
    let strays = (STRAY_SHARE * points.len() as f64) as usize;
    let shapes = clouds().flat_map(|cloud| outline(cloud).chain(cloud.path.iter().copied()));
    let shapes = shapes.chain(vowels.iter().map(|vowel| vowel.cloud.mean));
    Axes::span(shapes.map(|point| point[formant]).chain(points[strays..points.len() - strays].to_vec()), 0.07)
}

fn draw_shapes(figure: &mut Figure, axes: &Axes, cloud: &Cloud, pen: Pen) {
    if cloud.ellipse.is_some() {
        figure.draw([outline(cloud).map(|point| place(axes, point))], Pen { width: 0.9, ..pen });
    }
    let path: Vec<_> = cloud.path.iter().map(|&point| place(axes, point)).collect();
    let Some(&(x, y)) = path.last() else { return };
    // The head points along the last stretch that is long enough to have a direction.
    let steps = path.iter().rev().map(|(from_x, from_y)| (x - from_x, y - from_y));
    let Some((dx, dy)) = steps.into_iter().find(|(dx, dy)| dx.hypot(*dy) > ARROW.0) else { return };
    let (dx, dy) = (dx / dx.hypot(dy), dy / dx.hypot(dy));
    figure.draw([path], Pen { width: 1.5, ..pen });
    let head = [(ARROW.0, 0.0), (0.0, ARROW.1), (0.0, -ARROW.1)];
    figure.polygon(
        head.map(|(on, aside)| (x + on * dx - aside * dy, y + on * dy + aside * dx)),
        pen.colour,
        1.0,
    );
}

/// Sets each name at its mean or, if that would cover another, beside a marker there.
fn draw_names(figure: &mut Figure, axes: &Axes, vowels: &[Shown], is_alone: bool) {
    let size = (axes.width / 26.0).clamp(11.0, 15.0) - if is_alone { 0.0 } else { 1.0 };
    let means: Vec<_> = vowels.iter().map(|vowel| place(axes, vowel.cloud.mean)).collect();
    let mut taken: Vec<_> = means.iter().map(|&mean| (mean, (2.0, 2.0))).collect();
    for (index, (vowel, &(x, y))) in vowels.iter().zip(&means).enumerate() {
        let text = match (is_alone, vowel.is_full) {
            (true, true) => Text::LABEL.sized(size),
            (true, false) => Text::LABEL.sized(size - 1.0).coloured(MUTED),
            (false, _) => Text::LABEL.sized(size).coloured(category(vowel.group)),
        };
        let half = (text.width(vowel.name) / 2.0 + 1.0, size / 2.0);
        let (across, down) = (half.0 + 4.0, half.1 + 4.0);
        let sides = [(0.0, 0.0), (0.0, -1.0), (1.0, 0.0), (-1.0, 0.0), (0.0, 1.0)];
        let corners = [(1.0, -1.0), (-1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)];
        let cover = |&(x, y): &(f64, f64)| -> f64 {
            let others = taken.iter().enumerate().filter(|&(other, _)| other != index);
            let overlap = |gap: f64, reach: f64| (reach - gap.abs()).max(0.0);
            others
                .map(|(_, (at, other))| {
                    overlap(x - at.0, half.0 + other.0) * overlap(y - at.1, half.1 + other.1)
                })
                .sum()
        };
        let spots = sides[usize::from(!is_alone)..].iter().chain(&corners);
        let spots = spots.map(|(dx, dy)| (x + dx * across, y + dy * down));
        let centre = spots.min_by(|a, b| cover(a).total_cmp(&cover(b))).expect("there are spots");
        figure.rectangle((centre.0 - half.0, centre.1 - half.1), (2.0 * half.0, size), "#fff", 0.7);
        figure.text(centre, vowel.name, text);
        match is_alone {
            true if centre == (x, y) => {}
            true => figure.dot((x, y), 2.2, text.colour),
            false => figure.marker((x, y), 3.0, vowel.group),
        }
        taken.push((centre, half));
    }
}
