//! Tables as input: formants or any other measurements, new-fave's output, and our own `tokens.csv`.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use isophone_io::corpus::{Input, Speaker, align_columns, describe_speakers};
use isophone_io::quoted;
use isophone_io::text::however_typed;
use ndarray::Array2;

use super::course::{Course, Cut};
use super::labelling::{Labelling, Survey};
use super::limits::{check_speaker_count, check_table_sizes, check_table_tokens};
use super::settings::AnalyzeSettings;
use super::sheet::{Maker, Measurements, TokenRows};
use super::split;
use super::summary::{Recorded, Summary};
use crate::{Error, Result, Run};

pub(super) fn summarise(
    inputs: &[Input],
    settings: &AnalyzeSettings,
    run: &Run,
) -> Result<Vec<(Speaker, Summary)>> {
    check_table_sizes(inputs)?;
    let mut tables: Vec<_> =
        inputs.iter().map(|input| Measurements::read(input, &settings.table)).collect::<Result<_>>()?;
    Measurements::name_new_fave_speakers(&mut tables);
    if settings.table.columns.is_empty() && tables.iter().any(|table| table.maker != Maker::Isophone) {
        run.note("Measuring in F1 and F2; --columns chooses others.");
    }
    let columns = &tables[0].names;
    let lowered = |names: &[String]| names.join(", ").to_lowercase();
    if let Some(other) = tables.iter().find(|table| lowered(&table.names) != lowered(columns)) {
        return Err(other
            .sheet
            .error(format!(
                "has other measurements than the first table's ({}); choose with --columns",
                columns.join(", ")
            ))
            .into());
    }
    let mut speakers: BTreeMap<&str, Vec<TokenRows>> = BTreeMap::new();
    let mut seen = HashSet::new();
    for table in &tables {
        let found = table.tokens(run);
        if found.is_empty() {
            return Err(table.sheet.error("has no row with a speaker, a phone and every value").into());
        }
        for (name, mut tokens) in found {
            tokens.retain(|(table, rows)| table.identity(rows[0]).is_none_or(|token| seen.insert(token)));
            if tokens.is_empty() {
                continue;
            }
            let earlier = speakers.entry(name).or_default();
            if !earlier.is_empty() {
                run.note(format!(
                    "Speaker {name} is in more than one table; all of those rows count as one person's."
                ));
            }
            earlier.extend(tokens);
        }
    }
    join_misspelt(&mut speakers, run);
    if let Some(absent) = settings.corpus.speakers.iter().find(|name| !speakers.contains_key(name.as_str())) {
        let known: Vec<&str> = speakers.keys().take(20).copied().collect();
        return Err(Error::Setting(format!(
            "--speakers asks for '{absent}', but the speakers include {}",
            known.join(", ")
        )));
    }
    speakers.retain(|name, _| {
        settings.corpus.speakers.is_empty() || settings.corpus.speakers.iter().any(|wanted| wanted == name)
    });
    check_speaker_count(speakers.len())?;
    check_table_tokens(speakers.values().map(Vec::len).sum())?;

    if tables.iter().all(|table| table.durations.first().is_some_and(|duration| *duration > 0.0)) {
        run.note("Each token's duration counts too.");
    }
    let mut labelling = Labelling::new(settings)?;
    if tables.iter().all(|table| table.maker == Maker::Isophone) {
        labelling.keep_labels_as_they_are();
    }
    let survey = |tokens: &Vec<TokenRows>| {
        let mut survey = Survey::default();
        tokens.iter().for_each(|(table, rows)| labelling.survey(&mut survey, &table.context(rows)));
        survey
    };
    let surveys: Vec<Survey> = speakers.values().map(survey).collect();
    labelling.settle(&surveys, run)?;

    let speakers: Vec<_> = speakers.into_iter().collect();
    let split_by = settings.groups.split_by.as_deref();
    let parts = run.map("Analysing speakers", &speakers, |(_, tokens)| {
        let parts = by_column(tokens, split_by)?.into_iter();
        Ok(parts
            .filter_map(|(label, tokens)| Some((label.to_owned(), summary(&tokens, &labelling, settings)?)))
            .collect())
    })?;
    let mut speakers = with_attributes(
        speakers.iter().map(|(name, tokens)| ((*name).to_owned(), tokens[0].0.path.clone())).collect(),
        run,
    );
    add_own_attributes(&mut speakers, &tables);
    Ok(speakers
        .into_iter()
        .zip(parts)
        .flat_map(|(speaker, parts)| split::as_speakers(speaker, parts, split_by))
        .collect())
}

/// One speaker's tokens by their cell in the column of `--split-by`. Those with an empty one are left out.
fn by_column<'a>(
    tokens: &'a [TokenRows<'a>],
    column: Option<&str>,
) -> Result<BTreeMap<&'a str, Vec<&'a TokenRows<'a>>>> {
    let Some(column) = column else { return Ok(BTreeMap::from([("", tokens.iter().collect())])) };
    let mut parts: BTreeMap<&str, Vec<_>> = BTreeMap::new();
    for token @ (table, rows) in tokens {
        parts
            .entry(table.sheet.text(rows[0], table.sheet.require(column, "correct --split-by")?))
            .or_default()
            .push(token);
    }
    parts.remove("");
    Ok(parts)
}

/// A few rows under "ANN" or "ann." are ann's. Two spellings that are both common may be two people.
fn join_misspelt(speakers: &mut BTreeMap<&str, Vec<TokenRows>>, run: &Run) {
    const RARER_BY: usize = 4;
    let mut names: Vec<&str> = speakers.keys().copied().collect();
    names.sort_by_key(|name| std::cmp::Reverse(speakers[name].len()));
    let mut spellings = BTreeMap::new();
    for name in names {
        let usual = *spellings.entry(however_typed(name)).or_insert(name);
        if usual != name && RARER_BY * speakers[name].len() <= speakers[usual].len() {
            let stray = speakers.remove(name).unwrap_or_default();
            run.note(format!("Speaker {} is taken to be {}.", quoted(name), quoted(usual)));
            let tokens = speakers.entry(usual).or_default();
            tokens.extend(stray);
            tokens.sort_by_key(|(table, rows)| (std::ptr::from_ref(*table), rows[0]));
        } else if usual != name {
            run.note(format!(
                "Speakers {} and {} are taken as two people; if they are one, spell them alike.",
                quoted(usual),
                quoted(name)
            ));
        }
    }
}

fn summary(tokens: &[&TokenRows], labelling: &Labelling, settings: &AnalyzeSettings) -> Option<Summary> {
    let columns = &tokens[0].0.names;
    let cut = |(table, rows): &&TokenRows| {
        let mut cut = Cut::of(&table.file(rows[0]).into(), &table.context(rows), labelling)?;
        let frames = Array2::from_shape_fn((rows.len(), columns.len()), |(index, column)| {
            table.values[column][rows[index]]
        });
        cut.courses.push(Course::of(frames.view(), 0.0..rows.len() as f64, frames.view()));
        cut.token.measures.vowel = table.formants.as_ref().map(|formants| Box::new(formants.vowel(rows)));
        Some(cut)
    };
    let cuts: Vec<Cut> = tokens.iter().filter_map(cut).collect();
    let files: BTreeSet<_> = cuts.iter().map(|cut| &cut.token.file).filter(|file| !file.is_empty()).collect();
    let recorded = Recorded { recordings: files.len(), ..Recorded::UNKNOWN };
    Summary::of(cuts, columns.clone(), recorded, labelling, settings.recipe())
}

/// Adds each speaker's row of the `speakers.csv` beside their table.
fn with_attributes(tables: Vec<(String, Option<PathBuf>)>, run: &Run) -> Vec<Speaker> {
    let folder =
        |path: &Path| path.parent().filter(|parent| parent.is_dir()).unwrap_or(Path::new(".")).to_owned();
    let mut by_folder: BTreeMap<Option<PathBuf>, Vec<String>> = BTreeMap::new();
    tables.iter().for_each(|(name, path)| {
        by_folder.entry(path.as_deref().map(folder)).or_default().push(name.clone())
    });
    let mut speakers = Vec::new();
    for (folder, names) in by_folder {
        let described = describe_speakers(folder.as_deref(), &names);
        described.notes.iter().for_each(|note| run.note(note));
        described.problems.iter().for_each(|failed| run.problem(&failed.file, &failed.problem));
        speakers.extend(described.speakers);
    }
    speakers.sort_by(|a, b| a.name.cmp(&b.name));
    speakers
}

/// Adds the columns that describe speakers. In a table of unknown make that is a guess, which `speakers.csv` overrules.
fn add_own_attributes(speakers: &mut [Speaker], tables: &[Measurements]) {
    for table in tables {
        let mut attributes = table.attributes();
        for speaker in
            speakers.iter_mut().filter(|one| table.maker == Maker::NewFave || one.attributes.is_empty())
        {
            speaker.attributes.retain(|(_, value)| !value.is_empty());
            speaker.attributes.extend(attributes.remove(speaker.name.as_str()).unwrap_or_default());
        }
    }
    align_columns(speakers);
}
