//! From a label and its context to the phone that is analysed, for audio and tables alike.

use std::collections::{BTreeMap, BTreeSet};

use isophone_core::structure::Recipe;
use isophone_io::listed_up_to;
use serde::{Deserialize, Serialize};

use super::context::Context;
use super::recode::{self, Rule};
use super::settings::{AnalyzeSettings, Contexts, TokenSettings};
use crate::language::phones::Class;
use crate::language::stress::{is_arpabet_vowel, split_stress};
use crate::{Error, Result, Run};

const MOST_PHONES: usize = 1000;
/// Enough for a message to show a whole phone set.
pub(super) const PHONES_LISTED: usize = 80;
pub(super) const SCHWA: &str = "AH0";
const VOWELS: &str = "vowels";
const CONSONANTS: &str = "consonants";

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
    pub fn new(all: &AnalyzeSettings) -> Result<Self> {
        let (settings, usual) =
            (&all.tokens, if all.recipe() == Recipe::DEFAULT { Contexts::Matched } else { Contexts::Pooled });
        let contexts = settings.contexts.or(Some(usual));
        let rules = settings.recode.as_deref().map_or(Ok(Vec::new()), recode::read)?;
        let phones =
            settings.phones.iter().map(|phone| isophone_io::text::canonical(phone).to_string()).collect();
        Ok(Self {
            settings: TokenSettings { phones, contexts, ..settings.clone() },
            rules,
            schwa_apart: true,
        })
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
            own.filter(|phone| {
                self.chooses(phone, Class::Vowel) || self.chooses(phone, Class::OtherConsonant)
            })
            .collect::<BTreeSet<_>>()
            .len()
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
        // Which categories there are is known only once the tokens are sorted.
        let may_be_there = |wanted: &str| {
            let label = split_stress(wanted.split_once('+').map_or(wanted, |(label, _)| label)).0;
            is_class(wanted) || phones.iter().any(|phone| *phone == wanted || split_stress(phone).0 == label)
        };
        if self.settings.phones.is_empty() || self.settings.phones.iter().any(|wanted| may_be_there(wanted)) {
            return Ok(());
        }
        Err(Error::Setting(format!(
            "--phones asks for {}, but the labels are {}",
            listed_up_to(PHONES_LISTED, self.settings.phones.iter().map(String::as_str)),
            listed_up_to(PHONES_LISTED, phones)
        )))
    }

    /// Names what `--phones` asks for and no speaker has. `found` is each reported category with its phone's class.
    pub fn note_absent(&self, found: &BTreeMap<&str, Class>, run: &Run) {
        let is_found = |wanted: &str| {
            found.iter().any(|(name, &class)| {
                *name == wanted
                    || self.asks(wanted, name.split_once('+').map_or(*name, |(label, _)| label), class)
            })
        };
        let absent: Vec<&str> =
            self.settings.phones.iter().map(String::as_str).filter(|wanted| !is_found(wanted)).collect();
        if !absent.is_empty() {
            run.note(format!(
                "--phones asks for {}, which no speaker has.",
                listed_up_to(PHONES_LISTED, absent)
            ));
        }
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

    pub fn matches_contexts(&self) -> bool {
        self.settings.contexts == Some(Contexts::Matched)
    }

    /// Whether `--phones` takes in this one. The others only inform the model.
    pub fn chooses(&self, phone: &str, class: Class) -> bool {
        self.settings.phones.is_empty()
            || self.settings.phones.iter().any(|wanted| self.asks(wanted, phone, class))
    }

    /// Whether `--phones` names this phone or category.
    pub fn names(&self, name: &str) -> bool {
        self.settings
            .phones
            .iter()
            .any(|wanted| wanted == name || (!name.contains('+') && self.selects(wanted, name)))
    }

    fn asks(&self, wanted: &str, phone: &str, class: Class) -> bool {
        self.selects(wanted, phone)
            || (wanted == VOWELS && class == Class::Vowel)
            || (wanted == CONSONANTS && class.is_consonant())
    }

    fn selects(&self, wanted: &str, phone: &str) -> bool {
        wanted == phone || (self.settings.keep_stress && wanted == split_stress(phone).0)
    }

    /// For labels that an earlier run has already settled.
    pub fn keep_labels_as_they_are(&mut self) {
        self.settings.keep_stress = true;
    }
}

fn is_class(wanted: &str) -> bool {
    wanted == VOWELS || wanted == CONSONANTS
}
