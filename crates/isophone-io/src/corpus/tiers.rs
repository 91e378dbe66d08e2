//! Which tier holds phones, words or utterances, and whose they are.

use crate::error::{listed, quoted};
use crate::labels::{Annotation, Interval, Tier, is_pause};
use crate::{Error, ErrorKind, Result, text};

const PHONES: [&str; 5] = ["phones", "phone", "mau", "phonemes", "phoneme"];
const WORDS: [&str; 4] = ["words", "word", "ort-mau", "ort"];
const UTTERANCES: [&str; 10] = [
    "utterances",
    "utterance",
    "sentences",
    "sentence",
    "transcript",
    "transcription",
    "text",
    "orthography",
    "phrase",
    "trn",
];
/// Tiers with one of these in their name are about the speech; they are not the speech.
const REMARKS: [&str; 9] =
    ["note", "comment", "translat", "gloss", "noise", "gesture", "topic", "kan-mau", "background"];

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
    /// Whether `--tier` names it.
    chosen: bool,
}

pub(super) struct Tiers<'a> {
    tiers: Vec<Described<'a>>,
    wanted: Option<&'a str>,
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

fn describe<'a>(tier: &'a Tier, wanted: Option<&str>) -> Described<'a> {
    let name = text::canonical(&tier.name);
    let (owner, kind) =
        name.rsplit_once(" - ").map_or((None, &name[..]), |(owner, kind)| (Some(owner.trim()), kind));
    let kind = kind.trim().to_lowercase();
    let chosen =
        wanted.map(str::to_lowercase).is_some_and(|wanted| wanted == kind || wanted == name.to_lowercase());
    let is = |names: &[&str]| names.contains(&kind.as_str());
    let role = match () {
        _ if tier.points => Role::Unused,
        _ if is(&PHONES) => Role::Phones,
        _ if is(&UTTERANCES) => Role::Utterances,
        _ if chosen && holds_sentences(tier) => Role::Utterances,
        _ if chosen => Role::Phones,
        _ if is(&WORDS) => Role::Words,
        _ if REMARKS.iter().any(|remark| kind.contains(remark)) || spoken(tier).next().is_none() => {
            Role::Unused
        }
        _ if holds_sentences(tier) => Role::Utterances,
        _ => Role::Unknown,
    };
    let named_for_speaker = role == Role::Utterances && owner.is_none() && !is(&UTTERANCES);
    let speaker = if named_for_speaker { Some(name.clone()) } else { owner.map(str::to_owned) };
    Described { tier, role, speaker, chosen: chosen && !tier.points }
}

/// Translations, and remarks such as "reading passage" beside a phone tier, look like sentences but were not said.
fn set_aside_commentary(tiers: &mut [Described]) {
    const MOST_COMPARED: usize = 64;
    for index in 0..tiers.len().min(MOST_COMPARED) {
        let this = &tiers[index];
        let echoes = |other: &Described| other.role == Role::Utterances && shadows(this.tier, other.tier);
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
            (found.role, found.speaker) = (Role::Utterances, Some(text::canonical(&found.tier.name)));
        }
    }
}

impl<'a> Tiers<'a> {
    /// `wanted` is `--tier`. A CTM file names its tiers after recordings, so `recording` picks one there.
    pub fn new(annotation: &'a Annotation, wanted: Option<&'a str>, recording: &'a str) -> Self {
        let has = |name: &str| annotation.tiers.iter().any(|tier| tier.name == name);
        let mut tiers: Vec<Described> = annotation.tiers.iter().map(|tier| describe(tier, wanted)).collect();
        if wanted.is_some_and(has) {
            // Of `Phones` and `phones`, the one spelled as asked.
            tiers.iter_mut().for_each(|found| found.chosen &= Some(found.tier.name.as_str()) == wanted);
        }
        if tiers.iter().all(|found| found.role == Role::Unknown) && has(recording) {
            tiers.retain(|found| found.tier.name == recording);
        }
        set_aside_commentary(&mut tiers);
        find_quiet_speakers(&mut tiers);
        // With no tier names to choose among, --tier has nothing to say.
        let nameless =
            matches!(&annotation.tiers[..], [only] if only.name == "labels" || only.name == recording);
        Self { tiers, wanted: wanted.filter(|_| !nameless) }
    }

    fn with_role(&self, role: Role) -> Vec<&Described<'a>> {
        let any_chosen = self.tiers.iter().any(|found| found.chosen && found.role == role);
        self.tiers.iter().filter(|found| found.role == role && (found.chosen || !any_chosen)).collect()
    }

    fn of(&self, role: Role, speaker: Option<&str>) -> Vec<&'a Tier> {
        let fits = |found: &&Described| speaker.is_none() || found.speaker.as_deref() == speaker;
        self.with_role(role).into_iter().filter(fits).map(|found| found.tier).collect()
    }

    /// The speakers that tiers are named after, each with the tier that shows when they speak.
    pub fn speakers(&self) -> Vec<(String, &'a Tier)> {
        let named = |role: Role| {
            let mut named: Vec<(String, &Tier)> = self
                .with_role(role)
                .into_iter()
                .filter_map(|found| Some((found.speaker.clone()?, found.tier)))
                .collect();
            named.sort_by(|a, b| a.0.cmp(&b.0));
            named.dedup_by(|a, b| a.0 == b.0);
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
        let complaint = |found: String| {
            let names = match self.tiers.len() {
                0 => "it has no tiers".to_owned(),
                _ => format!("its tiers are {}", listed(self.tiers.iter().map(|found| &found.tier.name))),
            };
            Error::new(ErrorKind::Labels, format!("{found}; {names}; name the phone tier with --tier"))
        };
        if let Some(wanted) = self.wanted {
            match self.tiers.iter().find(|found| found.chosen) {
                None => return Err(complaint(format!("no interval tier is called {}", quoted(wanted)))),
                Some(found) if found.role == Role::Utterances => return Ok(None),
                Some(_) => {}
            }
        }
        let unknown = self.of(Role::Unknown, None);
        let is_transcript =
            self.tiers.iter().any(|found| matches!(found.role, Role::Words | Role::Utterances));
        match (&self.of(Role::Phones, speaker)[..], &unknown[..]) {
            ([only], _) => Ok(Some((only, self.words(speaker)))),
            ([], [only]) if !is_transcript => Ok(Some((only, None))),
            ([], []) if is_transcript => Ok(None),
            ([], _) => Err(complaint("no phone tier was found".into())),
            _ => Err(complaint("more than one tier could hold the phones".into())),
        }
    }

    pub fn words(&self, speaker: Option<&str>) -> Option<&'a Tier> {
        self.own_or_common(Role::Words, speaker)
    }

    pub fn utterances(&self, speaker: Option<&str>) -> Option<&'a Tier> {
        self.own_or_common(Role::Utterances, speaker)
    }

    fn own_or_common(&self, role: Role, speaker: Option<&str>) -> Option<&'a Tier> {
        let common =
            || self.with_role(role).into_iter().find(|found| found.speaker.is_none()).map(|found| found.tier);
        self.of(role, speaker).first().copied().or_else(|| common().filter(|_| self.speakers().len() < 2))
    }
}
