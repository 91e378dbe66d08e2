//! The `analyze` job: each speaker's phone structure, and the distances between speakers.
//!
//! Recordings (`reading`, checked by `screening`) or tables (`measurements`) give tokens, which `labelling` names,
//! `categories` sorts and `summary` reduces to one summary a speaker. `tables`, `findings` and `publish` work from the
//! summaries alone.

mod accent;
mod analysis;
mod categories;
mod context;
mod course;
mod cutter;
mod distances;
mod examples;
mod findings;
mod group_tables;
mod groups;
mod labelling;
mod limits;
mod measurements;
mod mergers;
mod new_fave;
mod outside;
mod plan;
mod publish;
mod reading;
mod recode;
mod screening;
mod settings;
mod sheet;
mod speaker;
mod split;
mod summary;
mod tables;
mod token;
mod vowels;
mod wording;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use analysis::Analysis;
pub use group_tables::GroupTables;
use isophone_core::structure::square;
use isophone_core::structure::survey::{INPUT_GROUPING, Overview, SpeakerResult};
use isophone_io::corpus::{Input, Speaker};
use isophone_io::table::Table;
pub(crate) use publish::publish;
use rayon::prelude::*;
pub use settings::{
    AnalyzeSettings, ChartUnits, Contexts, DistanceMethod, GroupSettings, ReportSettings, TableSettings,
    TokenSettings,
};
pub use tables::contrast_table;

use self::analysis::Sampled;
use self::context::Context;
use self::distances::Distances;
use self::labelling::{Labelling, Survey};
use self::limits::check_speaker_count;
use self::plan::Plan;
use self::speaker::SpeakerTask;
use self::summary::Summary;
use self::token::token_table;
use crate::jobs::screening::{Aligning, in_model_language};
use crate::jobs::train::adapted_to;
use crate::output::destination::Destination;
use crate::runtime::corpus::Layout;
use crate::runtime::tasks::{Handler, handler};
use crate::{Error, Result, Run, counted};

pub(crate) const TASKS: &[Handler] = &[handler::<SpeakerTask>(), handler::<accent::AccentTask>()];

/// Analyses folders of labelled recordings, or tables of measurements.
pub fn analyze(
    inputs: &[Input],
    settings: &AnalyzeSettings,
    output: Option<&Path>,
    run: &Run,
) -> Result<Analysis> {
    run.install(|| {
        let destination = Destination::open("analyze", output, inputs, settings, run)?;
        let analysis = measure(inputs, settings, run)?;
        if let Some(destination) = destination {
            publish(&analysis, settings, None, &destination, run)?;
            destination.finish(run)?;
        }
        Ok(analysis)
    })
}

pub(crate) fn measure(inputs: &[Input], settings: &AnalyzeSettings, run: &Run) -> Result<Analysis> {
    settings.check()?;
    let inputs = &new_fave::one_table_each(&Input::expand_wildcards(inputs), run);
    let mut speakers = match inputs.iter().filter(|input| input.is_table()).count() {
        0 => summarise_recordings(inputs, settings, run)?,
        tables if tables == inputs.len() => measurements::summarise(inputs, settings, run)?,
        _ => {
            return Err(Error::setting(
                "tables and recordings hold different measures; analyse them in separate runs",
            ));
        }
    };
    if speakers.is_empty() {
        return Err(run.nothing_done("no speaker has a token to analyse"));
    }
    let origins = origins(&speakers, inputs);
    groups::check(&columns(speakers.iter().map(|(speaker, _)| speaker), &origins), settings)?;
    let Distances { distances, structures, tokens: heard } = Distances::between(&mut speakers, run)?;
    let rows = |(speaker, summary): &(Speaker, Summary)| {
        token_table(&speaker.name, &summary.tokens, &summary.features)
    };
    let tokens = Table::stack(speakers.par_iter().map(rows).collect());
    let (measures, is_english) =
        (wording::measures(&speakers[0].1.features), speakers.iter().any(|(_, summary)| summary.is_english));
    if !settings.tokens.phones.is_empty() {
        let tokens = speakers.iter().flat_map(|(_, summary)| &summary.tokens);
        Labelling::new(settings)?
            .note_absent(&tokens.map(|token| (token.category.as_str(), token.class)).collect(), run);
    }
    run.note(format!(
        "Measured {} of {}.",
        counted(tokens.rows(), "token"),
        counted(speakers.len(), "speaker")
    ));
    let systems: Vec<_> =
        speakers.iter().map(|(speaker, summary)| (speaker.name.as_str(), &summary.system)).collect();
    let spaces = speakers.iter().map(|(_, summary)| (&summary.system, summary.vowels.as_ref()));
    let contrasts = vowels::with_differences(contrast_table(&systems), spaces);
    let (vowels, vowel_tracks) = tables::vowels(&speakers);
    let speaker_distances = tables::speaker_distances(&speakers, &distances, &structures);
    let speaker_summary = tables::speaker_summary(&speakers);
    let distances = square(speakers.len(), distances);
    let structure_distances = square(speakers.len(), structures.into_iter().map(|pair| pair.distance));
    let (speakers, results): (Vec<_>, _) =
        speakers.into_iter().map(|(speaker, summary)| result_of(speaker, summary, run)).unzip();
    let mut overview = Overview::new(results, distances.view(), structure_distances);
    let columns = columns(speakers.iter().map(|sampled| &sampled.speaker), &origins);
    groups::study(&mut overview, &speakers, &columns, (distances.view(), heard), settings, run);
    let findings = findings::findings(&overview, &speakers, &settings.tokens.phones, &measures, is_english);
    Ok(Analysis {
        contrasts,
        speaker_distances,
        speaker_summary,
        tokens,
        vowels,
        vowel_tracks,
        groups: GroupTables::new(&overview.study, &overview.names()),
        look: settings.report.look(),
        findings,
        overview,
        measures,
        speakers,
    })
}

fn summarise_recordings(
    inputs: &[Input],
    settings: &AnalyzeSettings,
    run: &Run,
) -> Result<Vec<(Speaker, Summary)>> {
    let mut labelling = Labelling::new(settings)?;
    let speakers = settings.corpus.speakers(inputs, Layout::KnownSpeakers, run)?;
    let speakers = in_model_language(speakers, &settings.model, Aligning::ThoseWithoutPhones, run)?;
    check_speaker_count(speakers.len())?;
    settings.groups.split_by.iter().try_for_each(|tier| split::check(&speakers, tier))?;
    let is_known = |id: &&String| {
        speakers.iter().flat_map(|speaker| &speaker.recordings).any(|recording| recording.id == **id)
    };
    if let Some(id) = settings.report.show.iter().find(|id| !is_known(id)) {
        let example = &speakers[0].recordings[0].id;
        return Err(Error::Setting(format!(
            "--show asks for '{id}', but no recording has that ID; they look like '{example}'"
        )));
    }
    let surveys = run.map("Reading labels", &speakers, |speaker| {
        let mut survey = Survey::default();
        // Files that cannot be read are reported when their turn comes.
        for recording in &speaker.recordings {
            match recording.phones() {
                Ok(Some(labels)) => {
                    Context::all(&labels).iter().for_each(|token| labelling.survey(&mut survey, token))
                }
                Ok(None) => survey.needs_aligning |= matches!(recording.transcript(), Ok(Some(_))),
                Err(_) => {}
            }
        }
        Ok(survey)
    })?;
    labelling.settle(&surveys, run)?;

    let mut settings = settings.clone();
    if surveys.iter().any(|survey| survey.needs_aligning) {
        settings.model = adapted_to(&speakers, &settings.model, run)?;
    }
    let plan = Arc::new(Plan::new(&settings, labelling));
    let tasks: Vec<_> =
        speakers.into_iter().map(|speaker| SpeakerTask { speaker, plan: plan.clone() }).collect();
    let summaries = run.map_tasks("Analysing speakers", &tasks, |_, summary| Ok(summary))?;
    Ok(tasks
        .into_iter()
        .zip(summaries)
        .flat_map(|(task, parts)| {
            split::as_speakers(task.speaker, parts, settings.groups.split_by.as_deref())
        })
        .collect())
}

/// The accent reference that a corpus gives in one band, as a file. `scripts/build-bases` makes the built-in ones so.
#[doc(hidden)]
pub fn accent_reference(inputs: &[Input], settings: &AnalyzeSettings, run: &Run) -> Result<Vec<u8>> {
    run.install(|| {
        let tasks = distances::accent_tasks(&mut summarise_recordings(inputs, settings, run)?);
        accent::fit_reference(&tasks, run).map(crate::models::accent::reference_bytes)
    })
}

/// The columns of `speakers.csv`, and the input that each speaker came from.
fn columns<'a>(
    speakers: impl ExactSizeIterator<Item = &'a Speaker>,
    origins: &'a [String],
) -> Vec<(&'a str, Vec<&'a str>)> {
    let mut columns = tables::attributes(speakers);
    columns.push((INPUT_GROUPING, origins.iter().map(String::as_str).collect()));
    columns
}

/// The name of the input folder that each speaker came from, where the inputs are groups of speakers.
fn origins(speakers: &[(Speaker, Summary)], inputs: &[Input]) -> Vec<String> {
    let folders: Vec<PathBuf> = inputs
        .iter()
        .filter_map(Input::path)
        .flat_map(std::path::absolute)
        .filter(|input| input.is_dir())
        .collect();
    let origin = |(speaker, _): &(Speaker, Summary)| {
        let audio = std::path::absolute(&speaker.recordings.first()?.audio.path).ok()?;
        let folder =
            folders.iter().find(|folder| 2 * folders.len() <= speakers.len() && audio.starts_with(folder))?;
        Some(folder.file_name()?.to_string_lossy().into_owned())
    };
    speakers.iter().map(|speaker| origin(speaker).unwrap_or_default()).collect()
}

fn result_of(speaker: Speaker, summary: Summary, run: &Run) -> (Sampled, SpeakerResult) {
    let Summary { system, split_half_distance, recorded, tokens, vowels, part_of, .. } = summary;
    if let Some(failure) = &system.failure {
        run.note(format!("Speaker {} has no distances: {failure}.", speaker.name));
    }
    let (name, band, conditions) = (speaker.name.clone(), recorded.band, recorded.conditions);
    (
        Sampled { speaker, tokens, recorded, part_of },
        SpeakerResult { name, system, split_half_distance, band, conditions, vowels },
    )
}
