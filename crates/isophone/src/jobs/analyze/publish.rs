//! Writes the tables, the figures and the report.

use isophone_io::output::safe_name;
use isophone_report::analysis::{DrawnRecording, Extras, Introduction};
use isophone_report::figure::Figure;
use rayon::prelude::*;

use super::Analysis;
use super::examples::Places;
use super::settings::AnalyzeSettings;
use crate::frames::projection::Projector;
use crate::output::destination::Destination;
use crate::{Result, Run};

/// A PNG takes a hundred times as long as an SVG, so beyond this many speakers it is on request.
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
    ];
    let places = Places::new(&analysis.tokens).expect("tokens.csv has these columns");
    let (written, recordings) = rayon::join(
        || destination.write_tables(&tables),
        || draw_recordings(analysis, &places, settings, destination, run),
    );
    let recordings = written.and(recordings)?;
    if !settings.report.with_audio {
        destination.note_missing_links(&analysis.speakers, run);
    }

    let overview = &analysis.overview;
    let speakers: Vec<_> = analysis.speakers.iter().zip(places.speakers()).enumerate().collect();
    let mut figures: Vec<(String, Figure)> =
        overview.figures().into_iter().map(|(name, figure)| (safe_name(&name), figure)).collect();
    let with_png = settings.report.all_figures || speakers.len() <= SPEAKERS_WITH_PNG;
    let sections = run.map("Drawing speakers", &speakers, |(index, (speaker, rows))| {
        let figures = overview.speaker_figures(*index);
        let save = |(name, figure): &(&str, Figure)| {
            let stem = format!("figures/speakers/{}-{name}", safe_name(&speaker.name));
            match with_png {
                true => destination.write_figure(&stem, figure),
                false => Ok(destination.write(&format!("{stem}.svg"), figure.svg().as_bytes())?),
            }
        };
        let (saved, examples) = rayon::join(
            || figures.par_iter().try_for_each(save),
            || places.examples(speaker, rows.clone(), settings.report.with_audio, destination, run),
        );
        let examples = saved.and(examples)?;
        Ok(overview.speaker_section(*index, &figures, &examples))
    })?;

    for recording in recordings.iter().take(settings.report.show.len().max(1)) {
        let names = ["spectrograms", "components"].map(|kind| format!("recordings/{}-{kind}", recording.id));
        figures.extend(names.into_iter().zip(recording.figures.clone()));
    }
    figures
        .extend(introduction.iter().map(|introduction| ("overview".to_owned(), introduction.figure.clone())));

    let problems = run.problems().into_iter().map(|failed| (failed.file, failed.problem)).collect();
    let extras =
        Extras { figures: &figures, introduction, recordings, problems, sections, version: crate::VERSION };
    let (page, drawn) = rayon::join(
        || destination.write_with("report.html", |file| overview.write_page(&extras, file)),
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
    places: &Places,
    settings: &AnalyzeSettings,
    destination: &Destination,
    run: &Run,
) -> Result<Vec<DrawnRecording>> {
    let mut chosen = places.chosen(&analysis.speakers, &settings.report.show);
    chosen.retain(|(speaker, _)| !analysis.speakers[*speaker].recordings.is_empty());
    if chosen.is_empty() {
        return Ok(Vec::new());
    }
    let (projector, rows) = (Projector::load(settings.basis.as_ref(), settings.band)?, places.speakers());
    let drawn = run.map("Drawing recordings", &chosen, |&(speaker, id)| {
        let speaker = (&analysis.speakers[speaker], rows[speaker].clone());
        places.draw(speaker, id, &projector, settings.report.with_audio, destination, run)
    })?;
    Ok(drawn.into_iter().flatten().collect())
}
