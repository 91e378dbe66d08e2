//! The vowel charts of an analysis, as figures and as data for the page's script.

use std::collections::HashMap;

use isophone_core::structure::survey::Overview;
use isophone_core::tracks::percent;
use isophone_core::vowels::{ChartVowel, Position, Scale, VowelSpace};
use serde_json::{Value, json};

use super::groups::column_of;
use super::look::Look;
use super::sound::Sound;
use crate::figure::{Figure, Series, VowelLayer, VowelStyle, lines, vowel_chart};
use crate::page::data;

/// In the order that the script expects.
const SCALES: [Scale; 3] = [Scale::Hertz, Scale::Lobanov, Scale::Nearey];
/// More overlaid systems than this cannot be told apart.
const MOST_LAYERS: usize = 4;

/// A token on the page's chart.
#[derive(Clone, Debug)]
pub struct ChartToken<'a> {
    pub category: &'a str,
    pub word: &'a str,
    /// In Hz.
    pub position: Position,
    pub is_suspect: bool,
    pub sound: Option<Sound>,
}

fn drawn(
    description: &str,
    look: &Look,
    scale: Scale,
    is_in_hertz: bool,
    layers: &[VowelLayer],
) -> Option<Figure> {
    let unit = match scale {
        Scale::Hertz => is_in_hertz.then_some("Hz"),
        Scale::Lobanov => Some("Lobanov"),
        Scale::Nearey => Some("Nearey"),
    };
    let has_vowels = layers.iter().any(|layer| !layer.vowels.is_empty());
    has_vowels.then(|| vowel_chart(look.room(description), VowelStyle { unit, in_ipa: look.in_ipa }, layers))
}

pub(super) fn speaker_chart(name: &str, space: &VowelSpace, look: &Look) -> Option<Figure> {
    let scale = look.scale.unwrap_or(Scale::Hertz);
    let layer = VowelLayer { name, vowels: &space.chart(scale) };
    drawn(&format!("Vowel chart of {name}"), look, scale, space.is_in_hertz, &[layer])
}

/// The groups that colour the figures, overlaid, or of many the two that differ most; or two speakers; or everyone together.
pub(super) fn overall_chart(overview: &Overview, look: &Look) -> Option<Figure> {
    let (groups, everyone) = (&overview.groupings[0], 0..overview.speakers.len());
    let members = |group: usize| everyone.clone().filter(|&speaker| groups.of(speaker) == group).collect();
    let sets: Vec<(&str, Vec<usize>)> = match (&overview.speakers[..], groups.names.len()) {
        ([only], _) => return speaker_chart(&only.name, only.vowels.as_ref()?, look),
        (_, 2..=MOST_LAYERS) => {
            groups.names.iter().enumerate().map(|(group, name)| (name.as_str(), members(group))).collect()
        }
        _ if let Some(column) =
            column_of(overview, groups).filter(|column| !column.findings().is_empty()) =>
        {
            let pair = &column.pairs[column.pairs_by_findings()[0]];
            let named = groups.names.iter().enumerate().filter(|(_, name)| pair.contains(name));
            named.map(|(group, name)| (name.as_str(), members(group))).collect()
        }
        ([first, second], _) => vec![(&first.name, vec![0]), (&second.name, vec![1])],
        _ => vec![("", everyone.collect())],
    };
    let (scale, is_in_hertz) = (look.scale.unwrap_or(Scale::Lobanov), overview.vowels_are_in_hertz());
    let charts: Vec<_> = sets.iter().map(|(_, members)| overview.vowel_chart(members, scale)).collect();
    let layers: Vec<_> =
        sets.iter().zip(&charts).map(|(&(name, _), vowels)| VowelLayer { name, vowels }).collect();
    drawn("Vowel chart of all speakers", look, scale, is_in_hertz, &layers)
}

pub(super) fn tone_contours(name: &str, space: &VowelSpace, look: &Look) -> Option<Figure> {
    let names: Vec<String> =
        space.tones.iter().map(|tone| format!("{} ({})", tone.name, tone.tokens)).collect();
    let series = space.tones.iter().zip(&names).map(|(tone, name)| Series {
        name,
        points: tone
            .semitones
            .iter()
            .enumerate()
            .map(|(point, &pitch)| (percent(point) as f64, pitch))
            .collect(),
    });
    let axes = ["Time in the vowel (%)", "Semitones from the median"];
    (!names.is_empty()).then(|| {
        lines(look.room(&format!("Pitch of each tone of {name}")), axes, &series.collect::<Vec<_>>())
    })
}

/// Enough digits for any scale, in few bytes.
fn short(position: Position) -> [f64; 2] {
    position.map(|value| if value.abs() < 100.0 { (value * 1000.0).round() / 1000.0 } else { value.round() })
}

/// `vowels-{index}`, for one speaker and their `tokens`, or for a group.
pub(super) fn chart_data(
    overview: &Overview,
    index: usize,
    members: &[usize],
    tokens: &[ChartToken],
) -> String {
    let vowel = |ChartVowel { cloud, ipa, prominence, sources }: &ChartVowel| {
        json!({
            "name": cloud.name, "ipa": ipa, "prominence": prominence, "sources": sources, "count": cloud.points.len(),
            "mean": short(cloud.mean), "ellipse": cloud.ellipse.map(|ellipse| ellipse.0.map(short)),
            "path": cloud.path.iter().copied().map(short).collect::<Vec<_>>(),
        })
    };
    let charts =
        SCALES.map(|scale| overview.vowel_chart(members, scale).iter().map(vowel).collect::<Value>());
    let (mut links, mut places, mut rows) = (Vec::new(), HashMap::new(), Vec::new());
    let space = overview.speakers[members[0]].vowels.as_ref();
    for (token, space) in tokens.iter().filter_map(|token| Some((token, space?))) {
        let sound = token.sound.as_ref().map(|Sound { link, start, end }| {
            let place = *places.entry(link).or_insert_with(|| {
                links.push(link);
                links.len() - 1
            });
            (place, (start * 1000.0).round() / 1000.0, (end * 1000.0).round() / 1000.0)
        });
        let positions = SCALES.map(|scale| short(space.normaliser.apply(scale, token.position)));
        rows.push((token.category, token.word, positions, u8::from(token.is_suspect), sound));
    }
    #[derive(serde::Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Block<'a, Row> {
        charts: [Value; 3],
        is_in_hertz: bool,
        links: Vec<&'a String>,
        tokens: Vec<Row>,
    }
    data(
        &format!("vowels-{index}"),
        &Block { charts, is_in_hertz: overview.vowels_are_in_hertz(), links, tokens: rows },
    )
}
