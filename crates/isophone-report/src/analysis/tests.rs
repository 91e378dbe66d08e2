//! The page and figures of a small made-up analysis.

use isophone_core::quality::Conditions;
use isophone_core::random::{generator, normal_matrix};
use isophone_core::structure::survey::{Overview, SpeakerResult};
use isophone_core::structure::{Category, Observation, Recipe, Speech, path, square};
use ndarray::{Axis, array};

use super::*;

const MARKUP: &str = "<b>&x";

/// Two speakers, of whom the second merges the first two of three phones.
fn overview() -> Overview {
    let speaker = |(seed, (name, gap)): (u64, (&str, f64))| {
        let categories = [MARKUP, "e", "i"].map(|name| Category::whole(name.to_owned(), 40));
        let centres =
            array![[gap], [0.0], [9.0]].select(Axis(0), &(0..120).map(|row| row % 3).collect::<Vec<_>>());
        let rows = normal_matrix(120, 2, &mut generator(seed, 1)) + centres;
        let courses: Vec<_> =
            rows.axis_chunks_iter(Axis(0), 1).map(|row| (row, path(row, 0.0..1.0))).collect();
        let tokens = courses.iter().enumerate().map(|(row, (frames, path))| Observation {
            category: row % 3,
            previous: "",
            next: "",
            word: "",
            path,
            duration: f64::NAN,
            frames: frames.view(),
        });
        let system =
            Speech { categories: &categories, tokens: &tokens.collect::<Vec<_>>(), recipe: Recipe::DEFAULT }
                .system(true);
        SpeakerResult {
            name: name.to_owned(),
            system,
            split_half_distance: 0.1,
            band: None,
            conditions: Conditions::UNKNOWN,
            vowels: None,
        }
    };
    Overview::new(
        (0..).zip([("ann", 4.0), ("bo", 0.0)]).map(speaker).collect(),
        square(2, [0.5]).view(),
        square(2, [0.5]),
    )
}

#[test]
fn each_of_a_few_pairs_gets_a_figure_with_every_speaker() {
    let figures = figures(&overview(), &Look::default());
    let contrasts: Vec<String> = figures
        .iter()
        .filter(|(name, _)| name.starts_with("contrast-"))
        .map(|(_, figure)| figure.svg())
        .collect();
    assert_eq!(contrasts.len(), 3);
    assert!(
        contrasts.iter().all(|svg| svg.contains(">ann<") && svg.contains(">bo<") && !svg.contains(MARKUP))
    );
}

#[test]
fn the_script_is_handed_the_verdicts_and_the_closest_pairs() {
    let overview = overview();
    let profile = serde_json::to_value(profile::Profile::of_speaker(&overview.speakers[1])).unwrap();
    assert_eq!(profile["verdicts"], "200");
    assert_eq!(profile["closest"][0], serde_json::json!([0, 1]));
    assert!(
        !speaker_section(&overview, 1, &speaker_figures(&overview, 1, &Look::default()), &[], &[])
            .contains(MARKUP)
    );
}
