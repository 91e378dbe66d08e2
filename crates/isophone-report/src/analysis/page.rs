//! `report.html`. Figures are drawn here, and the script only shows the chosen ones and fills the tables.
//!
//! Each speaker's data is a block that the browser does not parse until it is needed, which keeps a page
//! with hundreds of speakers quick.

use std::io::{self, Write};

use isophone_core::features::Band;
use isophone_core::structure::survey::{Group, Overview};
use isophone_core::structure::{ENOUGH_TOKENS, SMALL_DISTANCE, Structure, Tree, Verdict};
use serde_json::json;

use super::figures::{
    SPEAKER_MAP, SPEAKER_TREE, WITHIN_AND_BETWEEN, speaker_map, speaker_tree, threshold, unit,
};
use super::groups::{column_data, test_rows};
use super::look::Look;
use super::profile::{Profile, VERDICTS};
use super::sound::Sound;
use super::vowels::{ChartToken, chart_data};
use crate::figure::{COLOURS, Figure, category};
use crate::page::{data, escape, write_page};

const PROBLEMS_LISTED: usize = 50;

/// A token to listen to.
#[derive(Clone, Debug)]
pub struct Example {
    pub phone: String,
    pub word: String,
    pub sound: Sound,
}

pub struct DrawnRecording {
    pub id: String,
    pub speaker: String,
    /// The spectrograms, and single components.
    pub figures: [Figure; 2],
    pub sound: Option<Sound>,
}

/// Something to say and show before the findings.
pub struct Introduction {
    pub notice: String,
    pub figure: Figure,
    pub caption: String,
}

/// What the page shows beyond the [`Overview`].
pub struct Extras<'a> {
    /// Those of [`super::figures`] are among them.
    pub figures: &'a [(String, Figure)],
    pub findings: &'a [String],
    pub tokens: usize,
    /// What Pillai's trace is measured on, such as "c1 to c12".
    pub measures: &'a str,
    pub introduction: Option<Introduction>,
    pub recordings: Vec<DrawnRecording>,
    /// Each file that failed, and why.
    pub problems: Vec<(String, String)>,
    /// From [`speaker_section`], for every speaker.
    pub sections: Vec<String>,
    pub version: &'static str,
}

fn figure_data(index: usize, figures: &[(&str, Figure)]) -> String {
    let shown = figures.iter().filter(|(name, _)| !["contrasts", "vowels"].contains(name));
    let figures: serde_json::Map<_, _> =
        shown.map(|(name, figure)| ((*name).to_owned(), figure.svg().into())).collect();
    data(&format!("figures-{index}"), &figures)
}

/// A phone tree for the script to draw, since two that stand side by side need one scale.
fn linkage_data(index: usize, structure: &Structure) -> String {
    let tree = Tree::ward(structure.matrix().view());
    let order = tree.order();
    let phones: Vec<&String> = order.iter().map(|&phone| &structure.phones[phone]).collect();
    let rows: Vec<_> = tree.leaves.iter().map(|leaf| order.iter().position(|phone| phone == leaf)).collect();
    data(&format!("linkage-{index}"), &json!({ "phones": phones, "rows": rows, "merges": tree.merges }))
}

/// One speaker's part of the page, from their [`super::speaker_figures`].
pub fn speaker_section(
    overview: &Overview,
    index: usize,
    figures: &[(&str, Figure)],
    examples: &[Example],
    tokens: &[ChartToken],
) -> String {
    let speaker = &overview.speakers[index];
    let profile = Profile::of_speaker(speaker);
    let rounded = |seconds: f64| (seconds * 1000.0).round() / 1000.0;
    let examples: Vec<_> = (examples.iter())
        .map(|Example { phone, word, sound }| {
            (phone, word, &sound.link, rounded(sound.start), rounded(sound.end))
        })
        .collect();
    data(&format!("profile-{index}"), &profile)
        + &data(&format!("examples-{index}"), &examples)
        + &figure_data(index, figures)
        + &linkage_data(index, &speaker.system.structure)
        + &chart_data(overview, index, &[index], tokens)
}

fn group_section(overview: &Overview, index: usize, group: &Group) -> String {
    linkage_data(index, &overview.mean_structure(&group.members))
        + &chart_data(overview, index, &group.members, &[])
}

/// Writes `report.html`.
pub fn write_report(overview: &Overview, extras: &Extras, file: &mut dyn Write) -> io::Result<()> {
    let groups = overview.groups();
    let group_sections = groups
        .iter()
        .enumerate()
        .map(|(index, group)| group_section(overview, overview.speakers.len() + index, group));
    let recordings = extras.recordings.iter().enumerate().map(|(index, recording)| {
        data(
            &format!("recording-{index}"),
            &json!({ "figures": recording.figures.each_ref().map(Figure::svg), "sound": recording.sound }),
        )
    });
    let maps = overview.groupings.iter().enumerate().skip(1).map(|(index, groups)| {
        data(
            &format!("grouping-{index}"),
            &[
                speaker_map(overview, groups, &Look::default()),
                speaker_tree(overview, groups, &Look::default()),
            ]
            .map(|figure| figure.map(|figure| figure.svg())),
        )
    });
    let columns = (overview.groupings.iter().enumerate())
        .map(|(index, grouping)| data(&format!("groups-{index}"), &column_data(overview, grouping, &groups)));
    let ours: Vec<String> = [body(overview, extras), index(overview, &groups, extras)]
        .into_iter()
        .chain(group_sections)
        .chain(recordings)
        .chain(maps)
        .chain(columns)
        .collect();
    let parts = ours.iter().chain(&extras.sections).map(String::as_str);
    let style = concat!(include_str!("analysis.css"), include_str!("vowel-chart.css"));
    let script = concat!(
        include_str!("vowel-chart.js"),
        include_str!("groups.js"),
        include_str!("plots.js"),
        include_str!("address.js"),
        include_str!("analysis.js")
    );
    write_page(file, "Sound structure", parts, style, script)
}

/// What the script needs at once.
fn index(overview: &Overview, groups: &[Group], extras: &Extras) -> String {
    let band = |members: &[usize]| {
        let is_narrow = |&speaker: &usize| overview.speakers[speaker].band == Some(Band::Telephone);
        [members.iter().any(is_narrow), !members.iter().all(is_narrow)]
    };
    let speakers = overview.speakers.iter().enumerate().map(|(index, speaker)| {
            json!({ "name": speaker.name, "failure": speaker.system.failure, "enough": speaker.enough_tokens(), "bands": band(&[index]) })
        });
    let groups = groups.iter().map(
        |group| json!({ "name": group.name, "size": group.members.len(), "bands": band(&group.members) }),
    );
    let recordings = extras.recordings.iter().map(|recording| &recording.id);
    let index = json!({
        "speakers": speakers.collect::<Vec<_>>(),
        "groups": groups.collect::<Vec<_>>(),
        "groupings": overview.groupings,
        "tests": test_rows(overview),
        "colours": (0..COLOURS).map(category).collect::<Vec<_>>(),
        "firstPair": overview.pairs.first().map(|pair| &pair.phones),
        "recordings": recordings.collect::<Vec<_>>(),
        "unit": unit(overview),
        "threshold": threshold(overview),
        "verdicts": VERDICTS.map(Verdict::name),
    });
    data("index", &index)
}

fn body(overview: &Overview, extras: &Extras) -> String {
    let svg = |wanted: &str| {
        extras
            .figures
            .iter()
            .find(|(name, _)| name == wanted)
            .map_or(String::new(), |(_, figure)| figure.svg())
    };
    let hidden_unless = |shown: bool| if shown { "" } else { "hidden" };
    let items = |texts: Vec<String>| {
        texts.iter().map(|text| format!("<li>{}</li>\n", escape(text))).collect::<String>()
    };
    let introduction =
        extras.introduction.as_ref().map_or(String::new(), |Introduction { notice, figure, caption }| {
            format!(
                "<p class='notice'>{}</p>\n<figure>{}<figcaption>{}</figcaption></figure>",
                escape(notice),
                figure.svg(),
                escape(caption)
            )
        });
    let problems =
        extras.problems.iter().take(PROBLEMS_LISTED).map(|(file, problem)| format!("{file}: {problem}"));
    let within = svg(WITHIN_AND_BETWEEN);
    format!(
        include_str!("analysis.html"),
        speakers = overview.speakers.len(),
        tokens = extras.tokens,
        measures = escape(extras.measures),
        version = extras.version,
        introduction = introduction,
        findings = items(extras.findings.to_vec()),
        problem_count = extras.problems.len(),
        problems = items(problems.collect()),
        problems_shown = hidden_unless(!extras.problems.is_empty()),
        groups_shown = hidden_unless(!overview.study.columns.is_empty()),
        several = hidden_unless(overview.speakers.len() > 1),
        mapped = hidden_unless(overview.map.items.len() > 1),
        unmapped = overview.speakers.len() - overview.map.items.len(),
        unmapped_shown = hidden_unless(overview.map.items.len() < overview.speakers.len()),
        map = svg(SPEAKER_MAP),
        tree = svg(SPEAKER_TREE),
        within_shown = hidden_unless(!within.is_empty()),
        within = within,
        recordings_shown = hidden_unless(!extras.recordings.is_empty()),
        unit = unit(overview),
        small = SMALL_DISTANCE,
        enough = ENOUGH_TOKENS,
    )
}
