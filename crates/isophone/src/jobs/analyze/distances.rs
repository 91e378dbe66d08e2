//! The distances between speakers: by accent where there is audio, and by structure.

use isophone_core::features::Band;
use isophone_core::structure::Comparison;
use isophone_io::corpus::Speaker;

use super::accent::{self, AccentTask};
use super::summary::Summary;
use super::tables;
use crate::{Result, Run, counted};

/// For each pair of speakers, in order.
pub(super) struct Distances {
    /// By accent, or else the same as by structure.
    pub distances: Vec<f64>,
    pub structures: Vec<Comparison>,
    /// For each speaker, the tokens that their accent rests on.
    pub tokens: Option<Vec<f64>>,
}

impl Distances {
    pub fn between(speakers: &mut [(Speaker, Summary)], run: &Run) -> Result<Self> {
        let (structures, tasks) = (tables::comparisons(speakers), accent_tasks(speakers));
        let (distances, tokens) = if tasks.len() < 2 {
            (structures.iter().map(|pair| pair.distance).collect(), None)
        } else {
            let profiles = run.map_tasks("Comparing accents", &tasks, |_, profiles| Ok(profiles))?;
            let tokens = profiles
                .iter()
                .map(|bands| bands.first().map_or(f64::NAN, |(_, profile)| profile.tokens as f64));
            (accent::distances(&profiles), Some(tokens.collect()))
        };
        let unknown = distances.iter().filter(|distance| distance.is_nan()).count();
        if unknown > 0 {
            run.note(format!(
                "No distance for {} of speakers, who have too few measurable phones in common.",
                counted(unknown, "pair")
            ));
        }
        Ok(Self { distances, structures, tokens })
    }
}

/// One for each speaker, or none if accents are not heard. It takes their spoken tokens.
pub(super) fn accent_tasks(speakers: &mut [(Speaker, Summary)]) -> Vec<AccentTask> {
    let anyone_is_narrow = speakers.iter().any(|(_, summary)| summary.recorded.band == Some(Band::Telephone));
    let task = |(speaker, summary): &mut (Speaker, Summary)| {
        let (spoken, band) = (std::mem::take(&mut summary.spoken), summary.recorded.band?);
        (!spoken.is_empty()).then(|| AccentTask::new(&speaker.recordings, spoken, band, anyone_is_narrow))
    };
    speakers.iter_mut().map(task).collect::<Option<_>>().unwrap_or_default()
}
