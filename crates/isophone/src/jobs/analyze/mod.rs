//! The `analyze` job: each speaker's phone structure, and the distances between speakers.
//!
//! Recordings (`reading`, checked by `screening`) or tables (`measurements`) give tokens, which `labelling` names,
//! `categories` sorts and `summary` reduces to one summary a speaker. `tables`, `findings` and `publish` work from the
//! summaries alone.

mod analysis;
mod categories;
mod context;
mod course;
mod cutter;
mod examples;
mod findings;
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
mod summary;
mod tables;
mod token;
mod vowels;
mod wording;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use analysis::Analysis;
use isophone_core::structure::square;
use isophone_core::structure::survey::{INPUT_GROUPING, Overview, SpeakerResult, groupings};
use isophone_io::corpus::{Input, Speaker};
use isophone_io::table::Table;
pub(crate) use publish::publish;
use rayon::prelude::*;
pub use settings::{
    AnalyzeSettings, ChartUnits, Contexts, DistanceMethod, ReportSettings, TableSettings, TokenSettings,
};
pub use tables::contrast_table;

use self::analysis::Sampled;
use self::context::Context;
use self::labelling::{Labelling, Survey};
use self::limits::check_speaker_count;
use self::plan::Plan;
use self::speaker::SpeakerTask;
use self::summary::Summary;
use self::token::token_table;
use crate::jobs::screening::{Aligning, in_model_language};
use crate::output::destination::Destination;
use crate::runtime::corpus::Layout;
use crate::runtime::tasks::{Handler, handler};
use crate::{Error, Result, Run, counted};

pub(crate) const TASKS: &[Handler] = &[handler::<SpeakerTask>()];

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
    let speakers = match inputs.iter().filter(|input| input.is_table()).count() {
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
    let (comparisons, contrasts) =
        rayon::join(|| tables::comparisons(&speakers), || contrast_table(&systems));
    let spaces = speakers.iter().map(|(_, summary)| (&summary.system, summary.vowels.as_ref()));
    let contrasts = vowels::with_differences(contrasts, spaces);
    let (vowels, vowel_tracks) = tables::vowels(&speakers);
    let unknown = comparisons.iter().filter(|pair| pair.distance.is_nan()).count();
    if unknown > 0 {
        run.note(format!(
            "No distance for {} of speakers, who have no two measurable phones in common.",
            counted(unknown, "pair")
        ));
    }
    let speaker_distances = tables::speaker_distances(&speakers, &comparisons);
    let speaker_summary = tables::speaker_summary(&speakers);
    let origins = origins(&speakers, inputs);
    let mut columns = tables::attributes(&speakers);
    columns.push((INPUT_GROUPING, origins.iter().map(String::as_str).collect()));
    let groupings = groupings(&columns, settings.report.group_by.as_deref()).map_err(Error::Setting)?;
    let distances = square(speakers.len(), comparisons.into_iter().map(|pair| pair.distance));
    let (speakers, results): (Vec<_>, _) =
        speakers.into_iter().map(|(speaker, summary)| result_of(speaker, summary, run)).unzip();
    let overview = Overview::new(results, distances, groupings);
    let findings = findings::findings(&overview, &speakers, &settings.tokens.phones, &measures, is_english);
    Ok(Analysis {
        contrasts,
        speaker_distances,
        speaker_summary,
        tokens,
        vowels,
        vowel_tracks,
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

    let plan = Arc::new(Plan::new(settings, labelling));
    let tasks: Vec<_> =
        speakers.into_iter().map(|speaker| SpeakerTask { speaker, plan: plan.clone() }).collect();
    let summaries = run.map_tasks("Analysing speakers", &tasks, |_, summary| Ok(summary))?;
    Ok(tasks
        .into_iter()
        .zip(summaries)
        .filter_map(|(task, summary)| Some((task.speaker, summary?)))
        .collect())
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
    let Summary { system, split_half_distance, recorded, tokens, vowels, .. } = summary;
    if let Some(failure) = &system.failure {
        run.note(format!("Speaker {} has no distances: {failure}.", speaker.name));
    }
    let (name, band, conditions) = (speaker.name.clone(), recorded.band, recorded.conditions);
    (
        Sampled { speaker, tokens, recorded },
        SpeakerResult { name, system, split_half_distance, band, conditions, vowels },
    )
}
