//! Writes the tables, the figures and the report.

use isophone_io::output::safe_name;
use isophone_report::analysis::{self as report, DrawnRecording, Extras, Introduction};
use isophone_report::figure::Figure;
use rayon::prelude::*;

use super::analysis::Analysis;
use super::examples::chosen;
use super::settings::AnalyzeSettings;
use super::vowels::tokens_to_show;
use crate::frames::projection::Projector;
use crate::output::destination::Destination;
use crate::{Result, Run};

/// A PDF or PNG takes a hundred times as long as an SVG, so beyond this many speakers it is on request.
const SPEAKERS_WITH_PNG: usize = 4;

pub(crate) fn publish(
    analysis: &Analysis,
    settings: &AnalyzeSettings,
    introduction: Option<Introduction>,
    destination: &Destination,
    run: &Run,
) -> Result<()> {
    let tables = [
        ("contrasts.csv", &analysis.contrasts),
        ("speaker_distances.csv", &analysis.speaker_distances),
        ("speaker_summary.csv", &analysis.speaker_summary),
        ("tokens.csv", &analysis.tokens),
        ("vowels.csv", &analysis.vowels),
        ("vowel_tracks.csv", &analysis.vowel_tracks),
    ];
    let names = analysis.groups.named().map(|(name, table)| (format!("{name}.csv"), table));
    let of_groups = names.iter().filter(|_| !analysis.overview.study.columns.is_empty());
    let tables: Vec<_> =
        tables.into_iter().chain(of_groups.map(|(name, table)| (name.as_str(), *table))).collect();
    let (written, recordings) = rayon::join(
        || destination.write_tables(&tables),
        || draw_recordings(analysis, settings, destination, run),
    );
    let recordings = written.and(recordings)?;
    if !settings.report.with_audio {
        destination.note_missing_links(analysis.speakers.iter().map(|sampled| &sampled.speaker), run);
    }

    let overview = &analysis.overview;
    let speakers: Vec<_> = analysis.speakers.iter().enumerate().collect();
    let mut figures: Vec<(String, Figure)> = report::figures(overview, &analysis.look)
        .into_iter()
        .map(|(name, figure)| (safe_name(&name), figure))
        .collect();
    let with_png = settings.report.all_figures || speakers.len() <= SPEAKERS_WITH_PNG;
    let sections = run.map("Drawing speakers", &speakers, |(index, sampled)| {
        let figures = report::speaker_figures(overview, *index, &analysis.look);
        let save = |(name, figure): &(&str, Figure)| {
            let stem = format!("figures/speakers/{}-{name}", safe_name(&sampled.speaker.name));
            match with_png {
                true => destination.write_figure(&stem, figure),
                false => Ok(destination.write(&format!("{stem}.svg"), figure.svg().as_bytes())?),
            }
        };
        let (saved, examples) = rayon::join(
            || figures.par_iter().try_for_each(save),
            || sampled.examples(settings.report.with_audio, destination, run),
        );
        let examples = saved.and(examples)?;
        let own = (&sampled.speaker, &sampled.tokens[..]);
        let tokens = tokens_to_show(own, speakers.len(), settings.report.with_audio, destination, run)?;
        Ok(report::speaker_section(overview, *index, &figures, &examples, &tokens))
    })?;

    for recording in recordings.iter().take(settings.report.show.len().max(1)) {
        let names = ["spectrograms", "components"].map(|kind| format!("recordings/{}-{kind}", recording.id));
        figures.extend(names.into_iter().zip(recording.figures.clone()));
    }
    figures
        .extend(introduction.iter().map(|introduction| ("overview".to_owned(), introduction.figure.clone())));

    let problems = run.problems().into_iter().map(|failed| (failed.file, failed.problem)).collect();
    let extras = Extras {
        figures: &figures,
        findings: &analysis.findings,
        tokens: analysis.tokens.rows(),
        measures: &analysis.measures,
        introduction,
        recordings,
        problems,
        sections,
        version: crate::VERSION,
    };
    let (page, drawn) = rayon::join(
        || destination.write_with("report.html", |file| report::write_report(overview, &extras, file)),
        || {
            run.map("Saving figures", &figures, |(name, figure)| {
                destination.write_figure(&format!("figures/{name}"), figure)
            })
        },
    );
    page?;
    drawn.map(drop)
}

fn draw_recordings(
    analysis: &Analysis,
    settings: &AnalyzeSettings,
    destination: &Destination,
    run: &Run,
) -> Result<Vec<DrawnRecording>> {
    let mut chosen = chosen(&analysis.speakers, &settings.report.show);
    chosen.retain(|(sampled, _)| !sampled.speaker.recordings.is_empty());
    if chosen.is_empty() {
        return Ok(Vec::new());
    }
    let projector = Projector::load(settings.basis.as_ref(), settings.band)?;
    let drawn = run.map("Drawing recordings", &chosen, |&(sampled, id)| {
        sampled.draw(id, &projector, settings.report.with_audio, destination, run)
    })?;
    Ok(drawn.into_iter().flatten().collect())
}
