//! Groups of speakers, from the columns of `speakers.csv`.

mod findings;
mod traits;

pub(super) use findings::findings;
use isophone_core::groups::{Sample, Study, Variable};
use isophone_core::structure::survey::{Overview, groupings};
use isophone_io::listed_up_to;
use ndarray::ArrayView2;

use super::analysis::Sampled;
use super::settings::AnalyzeSettings;
use crate::{Error, Result, Run};

const COLUMNS_LISTED: usize = 20;

/// Each column's name and cells.
pub(super) type Columns<'a> = [(&'a str, Vec<&'a str>)];

/// Refuses a flag that names no column whose cells differ.
pub(super) fn check(columns: &Columns, settings: &AnalyzeSettings) -> Result<()> {
    let varied = || {
        columns.iter().filter(|(_, cells)| cells.iter().any(|cell| *cell != cells[0])).map(|(name, _)| *name)
    };
    let covariates = settings.groups.covariates.iter().map(|name| ("--covariates", name));
    let mut named = settings.report.group_by.iter().map(|name| ("--group-by", name)).chain(covariates);
    let Some((flag, name)) = named.find(|(_, name)| !varied().any(|known| known.eq_ignore_ascii_case(name)))
    else {
        return Ok(());
    };
    let usable =
        if varied().next().is_none() { "none".to_owned() } else { listed_up_to(COLUMNS_LISTED, varied()) };
    Err(Error::Setting(format!(
        "{flag} needs a column of speakers.csv with at least two values, which '{name}' is not; such columns: {usable}"
    )))
}

/// Adds what the columns explain to the overview. `tokens` are those that each speaker's `distances` rest on.
pub(super) fn study(
    overview: &mut Overview,
    speakers: &[Sampled],
    columns: &Columns,
    (distances, tokens): (ArrayView2<f64>, Option<Vec<f64>>),
    settings: &AnalyzeSettings,
    run: &Run,
) {
    let variables: Vec<(String, Variable)> =
        columns.iter().filter_map(|(name, cells)| Some(((*name).to_owned(), Variable::of(cells)?))).collect();
    if !variables.is_empty() {
        let place = |name: &String| variables.iter().position(|(known, _)| known.eq_ignore_ascii_case(name));
        let is_same_person = |a: &Sampled, b: &Sampled| a.part_of.is_some() && a.part_of == b.part_of;
        let parts = speakers.chunk_by(is_same_person).map(<[_]>::len);
        let persons = parts.fold(Vec::new(), |mut persons, parts| {
            persons.resize(persons.len() + parts, persons.len());
            persons
        });
        let sample = Sample {
            distances: distances.view(),
            complete: &overview.map.items,
            tokens,
            words: speakers.iter().map(traits::words).collect(),
            traits: traits::traits(&overview.speakers, speakers, &persons),
            persons,
            covariates: settings.groups.covariates.iter().filter_map(place).collect(),
            split: settings.groups.split_by.as_ref().and_then(place),
            columns: variables,
        };
        overview.study = Study::new(sample, run.seed);
    }
    let groupings = groupings(columns, settings.report.group_by.as_deref(), &overview.study);
    if !groupings.is_empty() {
        overview.groupings = groupings;
    }
}
