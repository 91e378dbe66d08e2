//! Accents, and the statistics of groups.

use isophone_io::labels::{Annotation, Interval, Tier, textgrid_text};

use crate::support::{Sandbox, vowels};

const VOWELS: [&str; 5] = ["i", "e", "ɑ", "o", "u"];

/// Those who `front` say their /u/ as /y/ or thereabouts.
fn speech(front: bool, length: f64, seed: u64) -> (Vec<f32>, Vec<Interval>) {
    let said = VOWELS.map(|vowel| if front && vowel == "u" { "i" } else { vowel });
    let (samples, mut phones) = vowels(&said, 8, length, seed);
    phones.iter_mut().zip(VOWELS.iter().cycle()).for_each(|(phone, label)| phone.label = (*label).to_owned());
    (samples, phones)
}

fn with_two_accents() -> Sandbox {
    let (sandbox, mut speakers) = (Sandbox::new(), "speaker,region,age\n".to_owned());
    for number in 0..13 {
        sandbox.record(
            &format!("in/s{number:02}/a"),
            &speech(number % 2 == 0, 15.0 + 0.2 * number as f64, number),
        );
        let region = if number == 12 { "" } else { ["south", "north"][number as usize % 2] };
        speakers += &format!("s{number:02},{region},{}\n", 20 + 7 * number % 11);
    }
    sandbox.write("in/speakers.csv", speakers);
    sandbox
}

#[test]
fn the_column_that_matters_leads_and_names_the_vowel_that_moved() {
    let sandbox = with_two_accents();
    let printed = sandbox.succeeds("analyze in --covariates age -o out").stdout;
    assert_eq!(sandbox.texts("out/group_tests.csv", "column"), ["region", "age"]);
    assert_eq!(sandbox.texts("out/group_tests.csv", "kind"), ["groups", "number"]);
    let p = sandbox.numbers("out/group_tests.csv", "p_value");
    assert!(p[0] < 0.02 && p[1] > 0.05, "{p:?}");
    assert!(
        printed.contains("In “north”, against “south”") && printed.contains("u is further back"),
        "{printed}"
    );
    assert_eq!(sandbox.texts("out/nearest_groups.csv", "nearest"), ["south"]);
    assert_eq!(sandbox.numbers("out/nearest_groups.csv", "accuracy"), [1.0]);
    sandbox.refuses("analyze in --covariates height -o out", "\"region\", \"age\"");
}

#[test]
fn adding_speakers_changes_no_pair() {
    let sandbox = with_two_accents();
    sandbox.succeeds("analyze in -o all");
    sandbox.succeeds("analyze in --speakers s00,s01 -o two");
    for column in ["distance", "structure_distance"] {
        let [all, two] =
            ["all", "two"].map(|run| sandbox.numbers(&format!("{run}/speaker_distances.csv"), column)[0]);
        assert!((all - two).abs() < 1e-6, "{column}: {all} and {two}");
    }
}

#[test]
fn styles_are_compared_within_each_speaker() {
    let sandbox = Sandbox::new();
    for number in 0..7 {
        for (style, front) in [("casual", true), ("formal", false)] {
            let (id, spoken) = (
                format!("in/s{number}/{style}"),
                speech(front, 14.0 + 0.5 * number as f64, 2 * number + u64::from(front)),
            );
            sandbox.record(&id, &spoken);
            let tiers =
                vec![Tier::new("phones", spoken.1), Tier::new("Style", vec![Interval::new(0.0, 3.5, style)])];
            let annotation = Annotation { tiers, end: 4.0, ..Annotation::default() };
            sandbox.write(&format!("{id}.TextGrid"), textgrid_text(&annotation));
        }
    }
    sandbox.succeeds("analyze in --split-by style -o out");
    assert_eq!(sandbox.texts("out/speaker_summary.csv", "speaker")[..2], ["s0/casual", "s0/formal"]);
    assert_eq!(sandbox.numbers("out/speaker_summary.csv", "tokens"), [35.0; 14]);
    assert_eq!(sandbox.texts("out/group_tests.csv", "kind"), ["paired"]);
    assert!(sandbox.numbers("out/group_tests.csv", "p_value")[0] < 0.05);
    sandbox.refuses("analyze in --split-by session -o out", "'session'");
}

#[test]
fn a_table_may_have_many_groups_and_a_column_of_styles() {
    let (sandbox, mut table) = (Sandbox::new(), "speaker,town,style,vowel,F1,F2\n".to_owned());
    for row in 0..27 * 48 {
        let (speaker, style, vowel) = (row / 48, row / 24 % 2, row % 3);
        let [f1, f2] =
            [(300 + 200 * vowel + row * 37 % 53), (2200 - 500 * vowel + 150 * style * vowel + row * 91 % 71)];
        table += &format!(
            "s{speaker},t{},{},{},{f1},{f2}\n",
            speaker % 9,
            ["a", "b"][style],
            ["i", "e", "o"][vowel]
        );
    }
    sandbox.write("formants.csv", table);
    sandbox.succeeds("analyze formants.csv --split-by style --group-by town -o out");
    let tests = sandbox
        .texts("out/group_tests.csv", "column")
        .into_iter()
        .zip(sandbox.numbers("out/group_tests.csv", "speakers"));
    assert_eq!(tests.collect::<Vec<_>>(), [("style".to_owned(), 54.0), ("town".to_owned(), 27.0)]);
}
