//! `vowels.csv`, `vowel_tracks.csv`, and the formant columns of `contrasts.csv`.

use isophone_core::structure::System;
use isophone_core::tracks::{POINTS, VowelTrack, percent};
use isophone_core::vowels::{Scale, VowelDifference, VowelSpace};
use isophone_io::table::{Column, Table, TextColumn};

use crate::jobs::analyze::token::{Token, Vowel, label_table};

fn vowels_of(tokens: &[Token]) -> Vec<(&Token, &Vowel)> {
    tokens.iter().filter_map(|token| Some((token, token.measures.vowel.as_deref()?))).collect()
}

/// One speaker's rows of `vowels.csv`.
pub(crate) fn vowel_table(speaker: &str, tokens: &[Token], space: Option<&VowelSpace>) -> Table {
    let vowels = vowels_of(tokens);
    let mut table = label_table(speaker, vowels.iter().map(|(token, _)| *token))
        .text("previous_word", vowels.iter().map(|(token, _)| &token.previous_word))
        .text("next_word", vowels.iter().map(|(token, _)| &token.next_word))
        .number("f0", vowels.iter().map(|(_, vowel)| vowel.pitch));
    for (scale, suffix) in [(Scale::Hertz, ""), (Scale::Lobanov, "_lobanov"), (Scale::Nearey, "_nearey")] {
        let scaled = |(_, vowel): &(&Token, &Vowel)| {
            space.map_or([f64::NAN; 3], |space| space.normaliser.apply(scale, vowel.formants))
        };
        let formants: Vec<[f64; 3]> = vowels.iter().map(scaled).collect();
        for number in 0..3 {
            table =
                table.number(&format!("F{}{suffix}", number + 1), formants.iter().map(|token| token[number]));
        }
    }
    // R and pandas both read these two words as logical values.
    table.text("suspect", vowels.iter().map(|(_, vowel)| if vowel.is_suspect { "TRUE" } else { "FALSE" }))
}

/// One speaker's rows of `vowel_tracks.csv`.
pub(crate) fn track_table(speaker: &str, tokens: &[Token]) -> Table {
    let tracked: Vec<(&Token, &VowelTrack)> = vowels_of(tokens)
        .into_iter()
        .filter_map(|(token, vowel)| Some((token, vowel.track.as_ref()?)))
        .collect();
    let points =
        || tracked.iter().flat_map(|&(token, track)| (0..POINTS).map(move |point| (token, track, point)));
    let text = |text: &dyn Fn(&Token) -> &str| {
        let TextColumn { values, codes } = tracked.iter().map(|(token, _)| text(token)).collect();
        Column::Text(TextColumn {
            values,
            codes: codes.into_iter().flat_map(|code| [code; POINTS]).collect(),
        })
    };
    let labels = Table::new()
        .with("file", text(&|token| &token.file))
        .with(
            "speaker",
            Column::Text(TextColumn {
                values: vec![speaker.to_owned()],
                codes: vec![0; POINTS * tracked.len()],
            }),
        )
        .number("start", points().map(|(token, ..)| token.start))
        .with("phone", text(&|token| &token.phone))
        .integer("percent", points().map(|(.., point)| percent(point)))
        .number("f0", points().map(|(_, track, point)| track.pitch[point].into()));
    (0..3).fold(labels, |table, number| {
        table.number(
            &format!("F{}", number + 1),
            points().map(|(_, track, point)| track.formants[point][number].into()),
        )
    })
}

/// Adds the formant columns to the `contrasts.csv` of these speakers.
pub(crate) fn with_differences<'a>(
    contrasts: Table,
    speakers: impl Iterator<Item = (&'a System, Option<&'a VowelSpace>)>,
) -> Table {
    let differences: Vec<Option<VowelDifference>> = speakers
        .flat_map(|(system, space)| {
            system.contrasts.iter().map(move |contrast| space?.difference(system.names(contrast)))
        })
        .collect();
    let each = |value: fn(&VowelDifference) -> f64| {
        differences.iter().map(move |row| row.as_ref().map_or(f64::NAN, value))
    };
    contrasts
        .number("F1_difference", each(|row| row.formants[0]))
        .number("F2_difference", each(|row| row.formants[1]))
        .number("duration_difference", each(|row| row.duration))
        .number("pillai_formants", each(|row| row.pillai))
        .number("pillai_formants_chance", each(|row| row.pillai_chance))
}
