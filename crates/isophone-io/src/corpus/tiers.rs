//! Which tier holds phones, words or utterances, and whose they are.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use crate::error::quoted;
use crate::labels::{Annotation, Interval, Tier, TierKind, UNNAMED_TIER, is_pause, is_silence};
use crate::{Error, ErrorKind, Result, text};

/// `--tier` and `--word-tier`: a tier's name, with or without its speaker's, or its number.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct TierChoice {
    pub main: Option<String>,
    pub words: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Phones,
    Words,
    Utterances,
    /// Short labels under a name that says nothing.
    Unknown,
    Unused,
}

struct Described<'a> {
    tier: &'a Tier,
    role: Role,
    speaker: Option<String>,
    /// Whether `--tier` or `--word-tier` names it.
    chosen: bool,
}

pub(super) struct Tiers<'a> {
    tiers: Vec<Described<'a>>,
    annotation: &'a Annotation,
}

fn spoken(tier: &Tier) -> impl Iterator<Item = &Interval> {
    tier.intervals.iter().filter(|interval| !is_pause(&interval.label))
}

/// Whether the labels are running text: many hold several words, or they last too long to be phones.
fn holds_sentences(tier: &Tier) -> bool {
    let is_sentence = |interval: &&Interval| {
        let label = interval.label.trim();
        label.len() > 4 && (label.contains(char::is_whitespace) || interval.end - interval.start > 1.0)
    };
    3 * spoken(tier).filter(is_sentence).count() > spoken(tier).count()
}

/// A translation has the times of what it translates; a second speaker does not.
fn shadows(tier: &Tier, other: &Tier) -> bool {
    let has_twin = |interval: &&Interval| {
        let index = other.intervals.partition_point(|twin| twin.start < interval.start);
        other.intervals.get(index).is_some_and(|twin| {
            (twin.start, twin.end) == (interval.start, interval.end) && !is_pause(&twin.label)
        })
    };
    5 * spoken(tier).filter(has_twin).count() > 4 * spoken(tier).count()
}

/// Labels such as `story_001` number the sentences on a tier below.
fn holds_numbering(tier: &Tier) -> bool {
    let is_code = |interval: &Interval| {
        let label = interval.label.trim();
        let digits = label.bytes().rev().take_while(u8::is_ascii_digit).count();
        digits >= 2 && digits < label.len() && !label.contains(char::is_whitespace)
    };
    spoken(tier).all(is_code)
}

/// Whether a tier called words holds something else, such as "target" and "filler". A word list may be just
/// "pin" and "pen", but then each goes with the same few phones.
fn has_too_few_words(words: &Tier, phones: &Tier) -> bool {
    const FEWEST_DISTINCT: usize = 3;
    const MOST_PHONES_A_WORD: usize = 20;
    let mut readings: HashMap<&str, HashMap<Vec<&str>, usize>> = HashMap::new();
    for word in spoken(words) {
        let [first, last] = [word.start, word.end]
            .map(|time| phones.intervals.partition_point(|phone| phone.start.midpoint(phone.end) < time));
        let said = phones.intervals[first..last.max(first)].iter().map(|phone| phone.label.as_str());
        let said = said.filter(|label| !is_silence(label)).collect();
        *readings.entry(word.label.trim()).or_default().entry(said).or_default() += 1;
        if readings.len() >= FEWEST_DISTINCT {
            return false;
        }
    }
    readings.values().any(|ways| {
        let (tokens, commonest) = (ways.values().sum::<usize>(), ways.values().copied().max().unwrap_or(0));
        tokens > 3 * commonest || ways.keys().any(|said| said.len() > MOST_PHONES_A_WORD)
    })
}

/// The indices of the interval tiers that a flag means: those spelled as asked, else in any letter case or without
/// their speaker, else the one of that number.
fn matching(tiers: &[Tier], wanted: &str) -> Vec<usize> {
    let lower = wanted.to_lowercase();
    let tests: [&dyn Fn(usize) -> bool; 3] = [
        &|index| text::canonical(&tiers[index].name) == wanted,
        &|index| {
            let names = [text::canonical(&tiers[index].name), tiers[index].owner_and_title().1];
            names.iter().any(|name| name.to_lowercase() == lower)
        },
        &|index| wanted.parse() == Ok(index + 1),
    ];
    let found = |test: &dyn Fn(usize) -> bool| {
        (0..tiers.len()).filter(|&index| !tiers[index].points && test(index)).collect::<Vec<_>>()
    };
    tests.into_iter().map(found).find(|found| !found.is_empty()).unwrap_or_default()
}

fn describe(tier: &Tier, is_main: bool, is_words: bool) -> Described<'_> {
    let (owner, kind) = (tier.owner_and_title().0, tier.stated_kind());
    let role = match kind {
        _ if tier.points => Role::Unused,
        _ if is_words => Role::Words,
        Some(TierKind::Phones) => Role::Phones,
        // Toolbox calls its tier of separate words `tx`.
        Some(TierKind::Utterances) if tier.guessed_times && !holds_sentences(tier) => Role::Words,
        Some(TierKind::Utterances) => Role::Utterances,
        _ if is_main && holds_sentences(tier) => Role::Utterances,
        _ if is_main => Role::Phones,
        Some(TierKind::Words) => Role::Words,
        // A short name may be a speaker's initials, and speakers take turns at their own times.
        Some(TierKind::Remarks)
            if owner.is_none() && tier.name.len() <= 3 && holds_sentences(tier) && !holds_numbering(tier) =>
        {
            Role::Utterances
        }
        Some(TierKind::Remarks) => Role::Unused,
        None if holds_numbering(tier) => Role::Unused,
        None if holds_sentences(tier) => Role::Utterances,
        None => Role::Unknown,
    };
    let is_named_for_speaker = role == Role::Utterances && kind != Some(TierKind::Utterances);
    let speaker = owner.or_else(|| is_named_for_speaker.then(|| text::canonical(&tier.name)));
    Described { tier, role, speaker, chosen: is_main || is_words }
}

/// Translations, and remarks such as "reading passage" beside a phone tier, look like sentences but were not said.
fn set_aside_commentary(tiers: &mut [Described]) {
    const MOST_COMPARED: usize = 64;
    for index in 0..tiers.len().min(MOST_COMPARED) {
        let this = &tiers[index];
        let is_other_person = |other: &Described| {
            this.tier
                .speaker
                .as_ref()
                .zip(other.tier.speaker.as_ref())
                .is_some_and(|(one, other)| one != other)
        };
        let echoes = |other: &Described| {
            other.role == Role::Utterances && !is_other_person(other) && shadows(this.tier, other.tier)
        };
        let aligned: Vec<_> =
            tiers.iter().filter(|other| other.role == Role::Phones).map(|other| &other.speaker).collect();
        let is_stranger = this.speaker.is_some() && !aligned.is_empty() && !aligned.contains(&&this.speaker);
        if this.role == Role::Utterances && !this.chosen && (is_stranger || tiers[..index].iter().any(echoes))
        {
            tiers[index].role = Role::Unused;
        }
    }
}

/// Beside one speaker's sentences, a tier of long, separate words is another who only says "yeah".
fn find_quiet_speakers(tiers: &mut [Described]) {
    const SHORTEST_WORD_SECONDS: f64 = 0.25;
    let in_conversation = tiers.iter().all(|found| found.role != Role::Phones)
        && tiers.iter().any(|found| found.role == Role::Utterances && found.speaker.is_some());
    for found in tiers.iter_mut().filter(|found| in_conversation && found.role == Role::Unknown) {
        let seconds: f64 = spoken(found.tier).map(|interval| interval.end - interval.start).sum();
        let touching = spoken(found.tier).zip(spoken(found.tier).skip(1)).any(|(a, b)| b.start <= a.end);
        if !touching && seconds > SHORTEST_WORD_SECONDS * spoken(found.tier).count() as f64 {
            found.role = Role::Utterances;
            found.speaker.get_or_insert_with(|| text::canonical(&found.tier.name));
        }
    }
}

fn is_placeholder(name: &str) -> bool {
    let name = name.to_lowercase();
    let role = name.strip_suffix('1').map_or(&name[..], |role| role.trim_end_matches([' ', '_', '0']));
    ["", "a", "s", "p", "sp", "spk", "speaker", "participant", "subject", "default"].contains(&role)
}

/// With no tier names to choose among, the flags have nothing to say. A CTM file names its tiers after recordings.
pub(super) fn is_nameless(annotation: &Annotation, recording: &str) -> bool {
    annotation.tiers.first().is_some_and(|first| first.name == UNNAMED_TIER && first.kind.is_some())
        || matches!(&annotation.tiers[..], [only] if only.name == UNNAMED_TIER || only.name == recording)
}

/// Each tier's name and number, for a message.
fn listing(annotation: &Annotation) -> String {
    const MOST_LISTED: usize = 40;
    let tiers = &annotation.tiers;
    let names = crate::listed_up_to(MOST_LISTED, tiers.iter().map(|tier| &tier.name));
    match tiers.len() {
        0 => "it has no tiers".to_owned(),
        1 => format!("its only tier is {names}"),
        count => format!("its tiers, numbered 1 to {count}, are {names}"),
    }
}

impl TierChoice {
    /// An error that lists the tiers, if a flag matches none.
    pub fn check(&self, annotation: &Annotation, recording: &str) -> Result<()> {
        for (flag, wanted) in [("--tier", &self.main), ("--word-tier", &self.words)] {
            if let Some(wanted) = wanted.as_ref().filter(|_| !is_nameless(annotation, recording))
                && matching(&annotation.tiers, wanted).is_empty()
            {
                let (wanted, tiers) = (quoted(wanted), listing(annotation));
                let reason =
                    format!("no interval tier is called or numbered {wanted}; {tiers}; correct {flag}");
                return Err(Error::new(ErrorKind::Labels, reason));
            }
        }
        Ok(())
    }
}

impl<'a> Tiers<'a> {
    /// In a CTM file of several recordings, `recording` picks the tiers.
    pub fn new(annotation: &'a Annotation, choice: &TierChoice, recording: &str) -> Self {
        let [main, words] = [&choice.main, &choice.words]
            .map(|wanted| wanted.as_ref().map_or(Vec::new(), |wanted| matching(&annotation.tiers, wanted)));
        let described = |(index, tier)| describe(tier, main.contains(&index), words.contains(&index));
        let mut tiers: Vec<Described> = annotation.tiers.iter().enumerate().map(described).collect();
        let is_own = |found: &Described| found.tier.name == recording;
        if tiers.iter().all(|found| found.role == Role::Unknown) && tiers.iter().any(is_own) {
            tiers.retain(is_own);
            tiers
                .iter_mut()
                .filter(|found| found.speaker.is_some())
                .for_each(|found| found.role = Role::Phones);
        }
        set_aside_commentary(&mut tiers);
        find_quiet_speakers(&mut tiers);
        // A lone participant who is only called "A" or "S1" is someone else in every file.
        let mut participants = tiers.iter().filter_map(|found| found.tier.speaker.as_deref());
        if participants
            .next()
            .is_some_and(|first| is_placeholder(first) && participants.all(|other| other == first))
        {
            tiers
                .iter_mut()
                .filter(|found| found.tier.speaker.is_some())
                .for_each(|found| found.speaker = None);
        }
        Self { tiers, annotation }
    }

    fn with_role(&self, role: Role) -> Vec<&Described<'a>> {
        let any_chosen = self.tiers.iter().any(|found| found.chosen && found.role == role);
        self.tiers.iter().filter(|found| found.role == role && (found.chosen || !any_chosen)).collect()
    }

    fn of(&self, role: Role, speaker: Option<&str>) -> Vec<&'a Tier> {
        let fits = |found: &&Described| speaker.is_none() || found.speaker.as_deref() == speaker;
        self.with_role(role).into_iter().filter(fits).map(|found| found.tier).collect()
    }

    /// The speakers that tiers belong to, in the file's order, each with the tier that shows when they speak.
    pub fn speakers(&self) -> Vec<(String, &'a Tier)> {
        let named = |role: Role| {
            let mut named: Vec<(String, &Tier)> = self
                .with_role(role)
                .into_iter()
                .filter_map(|found| Some((found.speaker.clone()?, found.tier)))
                .collect();
            let mut seen = std::collections::HashSet::new();
            named.retain(|(name, _)| seen.insert(name.clone()));
            named
        };
        let phones = self.with_role(Role::Phones);
        if !phones.is_empty() {
            // With `phones` beside `Ann - phones`, no one is named, so that the user is asked and neither is lost.
            return if phones.iter().all(|found| found.speaker.is_some()) {
                named(Role::Phones)
            } else {
                Vec::new()
            };
        }
        // A lone tier may be called anything, so its name is no evidence of a speaker.
        [Role::Utterances, Role::Words]
            .map(named)
            .into_iter()
            .find(|named| named.len() > 1)
            .unwrap_or_default()
    }

    /// The phone tier and the word tier. `None` if the file is only a transcript.
    pub fn phones(&self, speaker: Option<&str>) -> Result<Option<(&'a Tier, Option<&'a Tier>)>> {
        let complaint = |found: &str, remedy: &str| {
            Err(Error::new(ErrorKind::Labels, format!("{found}; {}; {remedy}", listing(self.annotation))))
        };
        let is_chosen = |role: Role| self.tiers.iter().any(|found| found.chosen && found.role == role);
        if is_chosen(Role::Utterances) {
            return Ok(None);
        }
        let is_transcript =
            self.tiers.iter().any(|found| matches!(found.role, Role::Words | Role::Utterances));
        let phones = match (&self.of(Role::Phones, speaker)[..], &self.of(Role::Unknown, None)[..]) {
            (&[only], _) => only,
            ([], &[only]) if !is_transcript || is_chosen(Role::Words) => only,
            ([], unknown) if is_transcript && unknown.iter().all(|tier| tier.guessed_times) => {
                return Ok(None);
            }
            ([], _) => return complaint("no phone tier was found", "give its name or number with --tier"),
            (several, _) => {
                let number =
                    |tier: &&Tier| self.annotation.tiers.iter().position(|known| std::ptr::eq(known, *tier));
                let flags: Vec<_> = several
                    .iter()
                    .filter_map(number)
                    .take(4)
                    .map(|index| format!("--tier {}", index + 1))
                    .collect();
                return complaint(
                    "more than one tier could hold the phones",
                    &format!("choose {}", flags.join(" or ")),
                );
            }
        };
        if phones.guessed_times && !is_chosen(Role::Phones) {
            return complaint(
                &format!(
                    "tier {} has no times of its own, only equal shares of its parent's",
                    quoted(&phones.name)
                ),
                "find the times with `isophone align`, or accept these by naming the tier with --tier",
            );
        }
        let is_usable = |words: &&Tier| {
            is_chosen(Role::Words) || !(words.guessed_times || has_too_few_words(words, phones))
        };
        Ok(Some((phones, self.own_or_common(Role::Words, speaker).find(is_usable))))
    }

    /// The tier that is called words, but was not taken for them.
    pub fn doubtful_words(&self, speaker: Option<&str>) -> Option<&'a Tier> {
        let (_, words) = self.phones(speaker).ok()??;
        self.own_or_common(Role::Words, speaker).next().filter(|tier| words.is_none() && !tier.guessed_times)
    }

    /// The words that were said. `--tier` may name them too, where they are all that a job needs.
    pub fn words(&self, speaker: Option<&str>) -> Option<&'a Tier> {
        let is_main = |found: &&Described| {
            found.chosen
                && found.tier.stated_kind() == Some(TierKind::Words)
                && (speaker.is_none() || found.speaker.as_deref() == speaker)
        };
        let words = || match self.phones(speaker) {
            Ok(Some((_, words))) => words,
            _ => self.own_or_common(Role::Words, speaker).next(),
        };
        self.tiers.iter().find(is_main).map(|found| found.tier).or_else(words)
    }

    pub fn utterances(&self, speaker: Option<&str>) -> Option<&'a Tier> {
        self.own_or_common(Role::Utterances, speaker).next()
    }

    fn own_or_common(&self, role: Role, speaker: Option<&str>) -> impl Iterator<Item = &'a Tier> + use<'a> {
        let mut tiers = self.of(role, speaker);
        if tiers.is_empty() {
            let is_alone = self.speakers().len() < 2;
            let is_common = |found: &&Described| found.speaker.is_none() && (is_alone || found.chosen);
            tiers.extend(self.with_role(role).into_iter().filter(is_common).map(|found| found.tier));
        }
        tiers.into_iter()
    }
}
