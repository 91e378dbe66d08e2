//! From a label and its context to the phone that is analysed, for audio and tables alike.

use std::collections::BTreeSet;

use isophone_io::listed_up_to;
use serde::{Deserialize, Serialize};

use super::context::Context;
use super::recode::{self, Rule};
use super::settings::TokenSettings;
use crate::language::stress::{is_arpabet_vowel, split_stress};
use crate::{Error, Result, Run};

const MOST_PHONES: usize = 1000;
/// Enough for a message to show a whole phone set.
pub(super) const PHONES_LISTED: usize = 80;
const SCHWA: &str = "AH0";

/// The choices that are the same for every speaker.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Labelling {
    settings: TokenSettings,
    rules: Vec<Rule>,
    schwa_apart: bool,
}

/// What one speaker's labels hold, gathered before any audio is read.
#[derive(Default)]
pub(super) struct Survey {
    /// The labels as written, or as recoded.
    labels: BTreeSet<String>,
    lines_used: BTreeSet<usize>,
    has_stress: bool,
    has_arpabet: bool,
    /// Whether some of their speech has only a transcript, so that its labels are not known yet.
    pub needs_aligning: bool,
}

impl Labelling {
    pub fn new(settings: &TokenSettings) -> Result<Self> {
        let rules = settings.recode.as_deref().map_or(Ok(Vec::new()), recode::read)?;
        let phones =
            settings.phones.iter().map(|phone| isophone_io::text::canonical(phone).to_string()).collect();
        Ok(Self { settings: TokenSettings { phones, ..settings.clone() }, rules, schwa_apart: true })
    }

    pub fn survey(&self, survey: &mut Survey, token: &Context) {
        survey.has_stress |= token.stress.is_some();
        survey.has_arpabet |= is_arpabet_vowel(token.label);
        let rule = self.rules.iter().find(|rule| rule.fits(token));
        survey.lines_used.extend(rule.map(|rule| rule.line));
        let label = rule.map_or(Some(token.label), |rule| rule.to.as_deref());
        if let Some(label) =
            label.filter(|&label| survey.labels.len() <= 3 * MOST_PHONES && !survey.labels.contains(label))
        {
            survey.labels.insert(label.to_owned());
        }
    }

    /// Settles what depends on all speakers, and refuses choices that the labels cannot meet.
    pub fn settle(&mut self, surveys: &[Survey], run: &Run) -> Result<()> {
        // Otherwise one speaker's AH would hold the schwas that another's lacks.
        self.schwa_apart = surveys.iter().all(|survey| survey.has_stress || !survey.has_arpabet);
        let labels = || surveys.iter().flat_map(|survey| &survey.labels);
        let phones: BTreeSet<&str> = labels().map(|label| self.plain(label)).collect();
        if phones.len() > MOST_PHONES {
            return Err(Error::Data(format!(
                "there are more than the limit of {MOST_PHONES} distinct phones, such as {}. If these are words, \
                 name the phone tier with --tier, or the phone column with --phone-column",
                listed_up_to(PHONES_LISTED, phones.iter().copied().step_by(phones.len() / 5))
            )));
        }
        let compared = |survey: &Survey| {
            let own = survey.labels.iter().map(|label| self.plain(label));
            own.filter(|phone| self.is_reported(phone)).collect::<BTreeSet<_>>().len()
        };
        super::limits::check_contrast_count(surveys.iter().map(compared))?;
        if phones.is_empty() || surveys.iter().any(|survey| survey.needs_aligning) {
            return Ok(());
        }
        if self.settings.stressed_only && !surveys.iter().any(|survey| survey.has_stress) {
            return Err(Error::setting(
                "--stressed-only needs labels with ARPAbet stress digits, or a table with a stress column",
            ));
        }
        for rule in self
            .rules
            .iter()
            .filter(|rule| !surveys.iter().any(|survey| survey.lines_used.contains(&rule.line)))
        {
            run.note(format!("Line {} of the --recode table fits no token.", rule.line));
        }
        let is_absent = |wanted: &&String| !phones.iter().any(|phone| self.selects(wanted, phone));
        let absent: Vec<&str> = self.settings.phones.iter().filter(is_absent).map(String::as_str).collect();
        let message = format!(
            "--phones asks for {}, but the labels are {}",
            listed_up_to(PHONES_LISTED, absent.iter().copied()),
            listed_up_to(PHONES_LISTED, phones)
        );
        match absent.len() {
            0 => {}
            count if count == self.settings.phones.len() => return Err(Error::Setting(message)),
            _ => run.note(format!("{message}.")),
        }
        Ok(())
    }

    /// The phone that a token counts as, or `None` to leave it out.
    pub fn phone<'a>(&'a self, token: &Context<'a>) -> Option<&'a str> {
        if self.settings.stressed_only && token.stress == Some(0) {
            return None;
        }
        match self.rules.iter().find(|rule| rule.fits(token)) {
            Some(rule) => rule.to.as_deref().map(|label| self.plain(label)),
            None => Some(self.plain(token.label)),
        }
    }

    /// A label without the stress digit, unless that is to be kept.
    pub fn plain<'a>(&self, label: &'a str) -> &'a str {
        if self.settings.keep_stress || (self.schwa_apart && label == SCHWA) {
            label
        } else {
            split_stress(label).0
        }
    }

    /// Whether `--phones` asks for this one. The others only lend their covariances.
    pub fn is_reported(&self, phone: &str) -> bool {
        self.settings.phones.is_empty()
            || self.settings.phones.iter().any(|wanted| self.selects(wanted, phone))
    }

    fn selects(&self, wanted: &str, phone: &str) -> bool {
        wanted == phone || (self.settings.keep_stress && wanted == split_stress(phone).0)
    }

    /// For labels that an earlier run has already settled.
    pub fn keep_labels_as_they_are(&mut self) {
        self.settings.keep_stress = true;
    }
}
