//! The tables that `analyze` writes.

use std::collections::HashSet;

use isophone_core::features::Band;
use isophone_core::structure::{
    Comparison, Contrast, Structure, System, Verdict, compare_pairs, pair_index, pairs,
};
use isophone_core::vowels::VowelSpace;
use isophone_io::corpus::Speaker;
use isophone_io::table::{Column, Table, TextColumn};
use rayon::prelude::*;

use super::summary::Summary;
use super::vowels::{track_table, vowel_table};

type Analysed = (Speaker, Summary);

/// `contrasts.csv` for some speakers, each with their name.
pub fn contrast_table(speakers: &[(&str, &System)]) -> Table {
    let rows = || {
        speakers.iter().flat_map(|&(speaker, system)| {
            system.contrasts.iter().map(move |contrast| (speaker, system, contrast))
        })
    };
    let each = |value: fn(&Contrast) -> f64| rows().map(move |(.., contrast)| value(contrast));
    Table::new()
        .text("speaker", rows().map(|(speaker, ..)| speaker))
        .text("phone_a", rows().map(|(_, system, contrast)| system.names(contrast)[0]))
        .text("phone_b", rows().map(|(_, system, contrast)| system.names(contrast)[1]))
        .integer("tokens_a", rows().map(|(_, system, contrast)| system.tokens(contrast)[0]))
        .integer("tokens_b", rows().map(|(_, system, contrast)| system.tokens(contrast)[1]))
        .number("distance", each(|contrast| contrast.estimate.distance))
        .number("distance_low", each(|contrast| contrast.estimate.low))
        .number("distance_high", each(|contrast| contrast.estimate.high))
        .number("distance_squared", each(|contrast| contrast.estimate.square))
        .number("p_value", each(|contrast| contrast.estimate.p_value))
        .number("p_adjusted", each(|contrast| contrast.p_adjusted))
        .number("bhattacharyya", each(|contrast| contrast.bhattacharyya))
        .number("affinity", each(|contrast| (-contrast.bhattacharyya).exp()))
        .number("pillai", each(|contrast| contrast.pillai))
        .number("pillai_chance", each(|contrast| contrast.pillai_chance))
        .text("verdict", rows().map(|(.., contrast)| contrast.verdict.map_or("", Verdict::name)))
}

/// `vowels.csv` and `vowel_tracks.csv`.
pub(super) fn vowels(speakers: &[Analysed]) -> (Table, Table) {
    let rows = |(speaker, Summary { tokens, vowels, .. }): &Analysed| {
        (vowel_table(&speaker.name, tokens, vowels.as_ref()), track_table(&speaker.name, tokens))
    };
    let (vowels, tracks) = speakers.par_iter().map(rows).unzip();
    (Table::stack(vowels), Table::stack(tracks))
}

pub(super) fn speaker_summary(speakers: &[Analysed]) -> Table {
    let summaries = || speakers.iter().map(|(_, summary)| summary);
    let of_vowels = |value: fn(&VowelSpace) -> f64| {
        summaries().map(move |summary| summary.vowels.as_ref().map_or(f64::NAN, value))
    };
    let names = Table::new().text("speaker", speakers.iter().map(|(speaker, _)| &speaker.name));
    // A table of measurements need not say which recordings they came from.
    let counted = match summaries().all(|summary| summary.recorded.recordings > 0) {
        true => names.integer("recordings", summaries().map(|summary| summary.recorded.recordings)),
        false => names.number("recordings", summaries().map(|_| f64::NAN)),
    };
    let mut table = counted
        .number("seconds", summaries().map(|summary| summary.recorded.seconds))
        .integer("tokens", summaries().map(|summary| summary.tokens.len()))
        .integer(
            "phones",
            summaries()
                .map(|summary| summary.tokens.iter().map(|token| &token.phone).collect::<HashSet<_>>().len()),
        )
        .text("band", summaries().map(|summary| summary.recorded.band.map_or("", Band::name)))
        .number("split_half_distance", summaries().map(|summary| summary.split_half_distance))
        .number("snr_db", summaries().map(|summary| summary.recorded.conditions.signal_to_noise))
        .number("echo_seconds", summaries().map(|summary| summary.recorded.conditions.echo))
        .number("clipped_share", summaries().map(|summary| summary.recorded.conditions.clipped))
        .number("lag_seconds", summaries().map(|summary| summary.recorded.lag))
        .integer("overlapped_tokens", summaries().map(|summary| summary.recorded.overlapped))
        .number("tract_length", of_vowels(|space| space.tract_length))
        .number("median_f0", of_vowels(|space| space.pitch));
    if summaries().any(|summary| summary.part_of.is_some()) {
        table =
            table.text("person", summaries().map(|summary| summary.part_of.as_deref().unwrap_or_default()));
    }
    for (name, values) in attributes(speakers.iter().map(|(speaker, _)| speaker)) {
        let name = if table.column(name).is_some() { format!("speaker_{name}") } else { name.to_owned() };
        table = table.text(&name, values);
    }
    table
}

/// Each column of the speakers' `speakers.csv` files, in the order first seen.
pub(super) fn attributes<'a>(
    speakers: impl ExactSizeIterator<Item = &'a Speaker>,
) -> Vec<(&'a str, Vec<&'a str>)> {
    let mut columns: Vec<(&str, Vec<&str>)> = Vec::new();
    let count = speakers.len();
    for (row, speaker) in speakers.enumerate() {
        for (name, value) in &speaker.attributes {
            let place =
                columns.iter().position(|(known, _)| known.eq_ignore_ascii_case(name)).unwrap_or_else(|| {
                    columns.push((name, vec![""; count]));
                    columns.len() - 1
                });
            columns[place].1[row] = value;
        }
    }
    columns
}

/// Compares each of the speakers' [`pairs`] in the widest band that both have.
pub(super) fn comparisons(speakers: &[Analysed]) -> Vec<Comparison> {
    let unknown = Comparison { distance: f64::NAN, correlation: f64::NAN, slope: f64::NAN, shared_phones: 0 };
    let mut all = vec![unknown; speakers.len() * (speakers.len() - 1) / 2];
    let is_narrow = |speaker: usize| speakers[speaker].1.recorded.band == Some(Band::Telephone);

    let wide: Vec<usize> = (0..speakers.len()).filter(|&speaker| !is_narrow(speaker)).collect();
    let structures: Vec<&Structure> =
        wide.iter().map(|&speaker| &speakers[speaker].1.system.structure).collect();
    compare_pairs(
        &structures,
        |_, _| true,
        |a, b, found| all[pair_index(speakers.len(), wide[a], wide[b])] = found,
    );

    let structures: Vec<&Structure> = speakers
        .iter()
        .map(|(_, summary)| summary.telephone_structure.as_ref().unwrap_or(&summary.system.structure))
        .collect();
    compare_pairs(
        &structures,
        |a, b| is_narrow(a) || is_narrow(b),
        |a, b, found| all[pair_index(speakers.len(), a, b)] = found,
    );
    all
}

pub(super) fn speaker_distances(
    speakers: &[Analysed],
    distances: &[f64],
    comparisons: &[Comparison],
) -> Table {
    let names: Vec<String> = speakers.iter().map(|(speaker, _)| speaker.name.clone()).collect();
    let rows = || pairs(speakers.len());
    let side = |codes: Vec<u32>| Column::Text(TextColumn { values: names.clone(), codes });
    Table::new()
        .with("speaker_a", side(rows().map(|(a, _)| a as u32).collect()))
        .with("speaker_b", side(rows().map(|(_, b)| b as u32).collect()))
        .number("distance", distances.iter().copied())
        .number("structure_distance", comparisons.iter().map(|pair| pair.distance))
        .number("correlation", comparisons.iter().map(|pair| pair.correlation))
        .integer("shared_phones", comparisons.iter().map(|pair| pair.shared_phones))
        .text(
            "band",
            rows().map(|(a, b)| {
                speakers[a].1.recorded.band.min(speakers[b].1.recorded.band).map_or("", Band::name)
            }),
        )
}
