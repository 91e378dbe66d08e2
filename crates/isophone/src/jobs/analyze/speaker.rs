//! One speaker's recordings to their summary.

use std::collections::BTreeSet;
use std::sync::Arc;

use isophone_core::features::{Band, BandEvidence};
use isophone_core::quality::Conditions;
use isophone_io::corpus::Speaker;
use isophone_io::listed_up_to;
use serde::{Deserialize, Serialize};

use super::accent::Spoken;
use super::categories::sort_into_categories;
use super::course::Cut;
use super::labelling::PHONES_LISTED;
use super::plan::Plan;
use super::reading::{Reader, Request};
use super::screening::{self, LEAST_EXPLAINED};
use super::split;
use super::summary::{Recorded, Summary};
use super::vowels;
use crate::frames::choice::FeatureChoice;
use crate::runtime::tasks::Task;
use crate::{Result, Run};

/// With fewer phones than this, a merger alone could leave the labels explaining nothing.
const PHONES_TO_TELL: usize = 6;

#[derive(Serialize, Deserialize)]
pub(super) struct SpeakerTask {
    pub speaker: Speaker,
    pub plan: Arc<Plan>,
}

impl Task for SpeakerTask {
    const NAME: &'static str = "analyze";
    /// One for each of the speaker's parts that has tokens, after its label.
    type Summary = Vec<(String, Summary)>;

    fn run(&self, run: &Run) -> Result<Self::Summary> {
        let name = &self.speaker.name;
        let reader = Reader { plan: &self.plan, run };
        let requests: Vec<Request> =
            self.speaker.recordings.iter().map(|recording| Request { recording, lag: 0.0 }).collect();
        let mut takes = screening::in_time(&reader, reader.takes(&requests)?)?;
        let (evidence, conditions): (Vec<_>, Vec<_>) = takes
            .iter()
            .flat_map(|take| &take.audio)
            .map(|(evidence, check)| (*evidence, check.conditions))
            .unzip();
        let phones: BTreeSet<_> =
            takes.iter().flat_map(|take| &take.cuts).map(|cut| cut.token.phone.clone()).collect();
        let recorded = Recorded {
            band: (!evidence.is_empty()).then(|| self.band(&evidence, run)),
            recordings: takes.len(),
            seconds: takes.iter().map(|take| take.seconds).sum(),
            conditions: Conditions::typical(&conditions),
            lag: screening::report(name, &takes, run),
            overlapped: takes.iter().map(|take| take.left_out.overlapped).sum(),
            labels_explain_little: phones.len() >= PHONES_TO_TELL
                && screening::explained(&takes) < LEAST_EXPLAINED,
        };
        vowels::track(takes.iter_mut().map(|take| (&mut take.cuts[..], &take.candidates)));
        let cuts: Vec<Cut> = takes.into_iter().flat_map(|take| take.cuts).collect();
        let parts = split::by_tier(
            cuts,
            &self.speaker.recordings,
            self.plan.settings.groups.split_by.as_deref(),
            run,
        );
        let summaries: Vec<_> = parts
            .into_iter()
            .filter_map(|(label, cuts)| Some((label, self.summary(cuts, recorded, run)?)))
            .collect();
        if summaries.is_empty() && !phones.is_empty() {
            let labels = listed_up_to(PHONES_LISTED, phones.iter().map(|phone| phone.as_str()));
            run.note(format!(
                "Speaker {name} is left out, having no token of the chosen phones. Their labels: {labels}"
            ));
        }
        Ok(summaries)
    }
}

impl SpeakerTask {
    fn summary(&self, mut cuts: Vec<Cut>, recorded: Recorded, run: &Run) -> Option<Summary> {
        let Plan { settings, labelling, .. } = &*self.plan;
        let spoken = if settings.hears_accents() { Spoken::of(&cuts) } else { Vec::new() };
        if settings.features == FeatureChoice::Formants {
            self.turn_to_formants(&mut cuts, run);
        }
        if recorded.band == Some(Band::Telephone) {
            cuts.iter_mut().for_each(|cut| cut.courses.truncate(1));
        }
        let dimensions = cuts.first()?.courses.last()?.frames.ncols();
        let prefix = match settings.features {
            FeatureChoice::Cepstra => "c",
            FeatureChoice::Intrinsic => "component",
            FeatureChoice::Formants => "F",
            FeatureChoice::Files(_) => "feature",
        };
        let features = (1..=dimensions).map(|number| format!("{prefix}{number}")).collect();
        Some(Summary { spoken, ..Summary::of(cuts, features, recorded, labelling, settings.recipe())? })
    }

    /// Keeps only the vowels, measured in formants. A telephone's band cannot be trusted to hold F3.
    fn turn_to_formants(&self, cuts: &mut Vec<Cut>, run: &Run) {
        sort_into_categories(cuts, &self.plan.labelling);
        vowels::keep_vowels(cuts);
        let count = |band: Band| self.plan.dimensions().min(if band == Band::Telephone { 2 } else { 3 });
        vowels::as_formant_courses(cuts, &self.plan.bands().into_iter().map(count).collect::<Vec<_>>());
        if cuts.is_empty() {
            run.note(format!("Speaker {} is left out, having no vowel with formants.", self.speaker.name));
        }
    }

    fn band(&self, evidence: &[BandEvidence], run: &Run) -> Band {
        let (chosen, measured) = (self.plan.settings.band, BandEvidence::shared_band(evidence));
        if (chosen, measured) == (Some(Band::Wide), Band::Telephone) {
            run.note(format!(
                "Speaker {} has only the telephone band, but --band is wide.",
                self.speaker.name
            ));
        }
        chosen.unwrap_or(measured)
    }
}
