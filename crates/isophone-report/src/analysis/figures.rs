//! The figures of an analysis.

use std::collections::BTreeMap;

use isophone_core::structure::survey::{Overview, PairSurvey, SpeakerResult};
use isophone_core::structure::{Contrast, Map, SMALL_DISTANCE, Sampling, Structure, Tree, pairs};
use ndarray::{Array2, ArrayView2};

use super::groups::trait_figures;
use super::look::Look;
use super::vowels::{overall_chart, speaker_chart, tone_contours};
use crate::figure::{
    Anchor, Estimate, Figure, Groups, MUTED, Point, Text, histograms, intervals, matrix, scatter, tree,
};

pub(super) const SPEAKER_MAP: &str = "speaker-map";
pub(super) const SPEAKER_TREE: &str = "speaker-tree";
pub(super) const WITHIN_AND_BETWEEN: &str = "within-and-between";
/// With `--phones` there are few pairs, and each gets a figure. Otherwise the most telling one does.
const MOST_PAIRS_DRAWN: usize = 6;
const MAP_AXES: [&str; 2] = ["First axis of the map", "Second axis of the map"];

/// The figures that cover all speakers, each with a name for its file.
pub fn figures(overview: &Overview, look: &Look) -> Vec<(String, Figure)> {
    let groups = &overview.groupings[0];
    let speakers = [
        ("vowel-chart", overall_chart(overview, look)),
        (SPEAKER_MAP, speaker_map(overview, groups, look)),
        (SPEAKER_TREE, speaker_tree(overview, groups, look)),
        (WITHIN_AND_BETWEEN, within_and_between(overview, look)),
    ];
    let speakers = speakers.into_iter().filter_map(|(name, figure)| Some((name.to_owned(), figure?)));
    let drawn = if overview.pairs.len() <= MOST_PAIRS_DRAWN { MOST_PAIRS_DRAWN } else { 1 };
    let contrasts = overview
        .pairs
        .iter()
        .take(drawn)
        .map(|pair| (format!("contrast-{}", pair.phones.join("-")), contrast(overview, pair, look)));
    // Labels with hyphens can give two pairs one name.
    speakers
        .chain(contrasts)
        .chain(trait_figures(overview, groups, look))
        .collect::<BTreeMap<_, _>>()
        .into_iter()
        .collect()
}

/// One speaker's `vowels`, `tones`, `tree`, `matrix`, `map` and closest `contrasts`, as far as they have them.
pub fn speaker_figures(overview: &Overview, speaker: usize, look: &Look) -> Vec<(&'static str, Figure)> {
    let result = &overview.speakers[speaker];
    let (system, structure) = (&result.system, &result.system.structure);
    let estimate = |contrast: &Contrast| estimate(system.names(contrast).join("–"), result, contrast, 0);
    let estimates: Vec<Estimate> = result.closest().into_iter().map(estimate).collect();
    let charts = result.vowels.iter().flat_map(|space| {
        [
            ("vowels", speaker_chart(&result.name, space, look)),
            ("tones", tone_contours(&result.name, space, look)),
        ]
    });
    let mut figures: Vec<_> = charts.filter_map(|(name, figure)| Some((name, figure?))).collect();
    figures.extend(structure_figures(overview, &result.name, structure, look));
    if !estimates.is_empty() {
        figures.push((
            "contrasts",
            intervals(
                look.room(&format!("Closest contrasts of {}", result.name)),
                unit(overview),
                &estimates,
                threshold(overview),
                &Groups::default(),
            ),
        ));
    }
    figures
}

fn structure_figures(
    overview: &Overview,
    name: &str,
    structure: &Structure,
    look: &Look,
) -> Vec<(&'static str, Figure)> {
    let distances = structure.matrix();
    let (linkage, none) = (Tree::ward(distances.view()), Groups::default());
    if linkage.merges.is_empty() {
        return Vec::new();
    }
    let mut order = linkage.order();
    order.extend((0..structure.phones.len()).filter(|phone| !linkage.leaves.contains(phone)));
    let map = Map::new(distances.view());
    vec![
        ("tree", tree(look.room(&format!("Phone tree of {name}")), &linkage, &structure.phones, &none)),
        (
            "matrix",
            matrix(
                look.room(&format!("Phone distances of {name}")),
                unit(overview),
                &structure.phones,
                distances.view(),
                &order,
            ),
        ),
        (
            "map",
            scatter(
                look.room(&format!("Phone map of {name}")),
                MAP_AXES,
                &points(&map, &structure.phones),
                &none,
            ),
        ),
    ]
}

pub(super) fn speaker_map(overview: &Overview, groups: &Groups, look: &Look) -> Option<Figure> {
    (overview.map.items.len() > 1).then(|| {
        scatter(look.room("Map of the speakers"), MAP_AXES, &points(&overview.map, &overview.names()), groups)
    })
}

pub(super) fn speaker_tree(overview: &Overview, groups: &Groups, look: &Look) -> Option<Figure> {
    (overview.tree.leaves.len() > 1)
        .then(|| tree(look.room("Tree of the speakers"), &overview.tree, &overview.names(), groups))
}

/// Minematsu's figure 2.
pub(super) fn within_and_between(overview: &Overview, look: &Look) -> Option<Figure> {
    let within: Vec<f64> = overview.speakers.iter().map(|speaker| speaker.split_half_distance).collect();
    let between: Vec<f64> =
        pairs(overview.speakers.len()).map(|pair| overview.structure_distances[pair]).collect();
    let sets = [("Two halves of one speaker", within.as_slice()), ("Two speakers", between.as_slice())];
    let known = sets.iter().all(|(_, values)| values.iter().any(|value| value.is_finite()));
    known.then(|| {
        histograms(look.room("Distances within and between speakers"), "Distance between structures", &sets)
    })
}

fn contrast(overview: &Overview, pair: &PairSurvey, look: &Look) -> Figure {
    let estimate = |(item, speaker): (usize, &SpeakerResult)| {
        Some(estimate(speaker.name.clone(), speaker, speaker.system.contrast(pair.names())?, item))
    };
    let mut estimates: Vec<Estimate> = overview.speakers.iter().enumerate().filter_map(estimate).collect();
    estimates.sort_by(|a, b| a.value.total_cmp(&b.value).then(a.high.total_cmp(&b.high)));
    let axis = format!("{}: {}", pair.name(), unit(overview).replacen("Distance", "distance", 1));
    intervals(
        look.room(&format!("{} in each speaker, with 95% intervals", pair.name())),
        &axis,
        &estimates,
        threshold(overview),
        &overview.groupings[0],
    )
}

fn estimate(name: String, speaker: &SpeakerResult, contrast: &Contrast, item: usize) -> Estimate {
    let (estimate, [first, second]) = (contrast.estimate, speaker.system.tokens(contrast));
    let note = format!("{} ({first}, {second})", contrast.verdict.map_or("", |verdict| verdict.name()));
    Estimate { name, value: estimate.distance, low: estimate.low, high: estimate.high, note, item }
}

/// The distance below which two phones overlap heavily, if the unit has one.
pub(super) fn threshold(overview: &Overview) -> Option<f64> {
    (overview.speakers[0].system.structure.sampling != Sampling::Ignored).then_some(SMALL_DISTANCE)
}

/// What an edge's length is.
pub(super) fn unit(overview: &Overview) -> &'static str {
    match overview.speakers[0].system.structure.sampling {
        Sampling::Ignored => "Bhattacharyya distance",
        _ => "Distance (√Bhattacharyya)",
    }
}

fn points<'a>(map: &Map, names: &'a [String]) -> Vec<Point<'a>> {
    map.items
        .iter()
        .zip(&map.positions)
        .map(|(&item, &position)| Point { position, name: &names[item], item, size: 1.0 })
        .collect()
}

/// The speakers mapped by their raw spectra and by their structure. Markers grow with `sizes`, which index
/// `size_names`.
pub fn voice_and_structure(
    overview: &Overview,
    spectral: ArrayView2<f64>,
    sizes: &[usize],
    size_names: &[&str],
) -> Figure {
    let (names, groups) = (overview.names(), &overview.groupings[0]);
    let unnamed = Groups { names: Vec::new(), ..groups.clone() };
    let scale = |size: usize| 0.9 + 0.65 * size as f64;
    let panel = |distances: &Array2<f64>| {
        let sized =
            |Point { position, item, .. }| Point { position, item, size: scale(sizes[item]), name: "" };
        let mut points: Vec<Point> =
            points(&Map::new(distances.view()), &names).into_iter().map(sized).collect();
        points.sort_by(|a, b| b.size.total_cmp(&a.size));
        scatter("", MAP_AXES, &points, &unnamed)
    };
    let (raw, structure) = (panel(&spectral.to_owned()), panel(&overview.structure_distances));
    let panels =
        [("Raw spectra group speakers by size", &raw), ("Structure groups them by accent", &structure)];
    let mut figure = Figure::panels("The speakers mapped by raw spectra and by structure", 2, &panels);
    let top = figure.height + 4.0;
    for (size, name) in size_names.iter().enumerate() {
        let x = 140.0 + 90.0 * size as f64;
        figure.dot((x, top + 9.0), 4.0 * scale(size), MUTED);
        figure.text((x + 14.0, top + 9.0), name, Text::LABEL.anchored(Anchor::Start));
    }
    let accents: Vec<String> = groups.names.iter().map(|name| format!("{name} {}", groups.title)).collect();
    figure.height += 10.0 + figure.legend((raw.width + 150.0, top), &accents);
    figure
}
