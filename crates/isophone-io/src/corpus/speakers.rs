//! Who speaks in each recording. Two folders or two inputs are never pooled because they share a name.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use regex::Regex;

use super::{
    Corpus, Discovery, Found, LooseFiles, Recording, Source, Speaker, attributes, sessions, split_id,
    unusable,
};
use crate::error::{listed, quoted};
use crate::{Problem, Result};

pub(super) enum Rule {
    /// Tier names, then `utt2spk`, then the folder.
    Usual(LooseFiles),
    Folder,
    File,
    Pattern(Regex),
}

impl Rule {
    pub fn new(discovery: &Discovery) -> Result<Self> {
        Ok(match discovery.speaker_from.as_deref() {
            None => Self::Usual(discovery.loose_files),
            Some("folder") => Self::Folder,
            Some("file") => Self::File,
            Some(pattern) => Self::Pattern(Regex::new(pattern).map_err(|cause| {
                unusable(format!("--speaker-from takes folder, file or a regular expression: {cause}"))
            })?),
        })
    }
}

/// A speaker within one input. `place` is longer than `name` where that may be needed to tell two apart.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    name: String,
    place: String,
}

impl Key {
    fn named(name: &str) -> Self {
        Self { name: name.to_owned(), place: name.to_owned() }
    }

    fn at(place: &str) -> Self {
        Self { name: split_id(place).1.to_owned(), place: place.to_owned() }
    }
}

pub(super) fn group(sources: Vec<Source>, rule: &Rule, corpus: &mut Corpus) -> Result<()> {
    let mut groups: Vec<(String, Key, Speaker)> = Vec::new();
    for source in sources {
        let (name, folder, single_files) = (source.name.clone(), source.folder.clone(), source.single_files);
        let mut speakers: Vec<(Key, Speaker)> = Vec::new();
        for (key, mut recordings) in group_source(source, rule, corpus)? {
            recordings.sort_by(|a, b| a.id.cmp(&b.id));
            speakers.push((key.clone(), Speaker { name: key.name, recordings, attributes: Vec::new() }));
        }
        lengthen(&mut speakers, |(_, speaker)| &mut speaker.name, |(key, _)| key.place.clone());
        if !single_files {
            attributes::attach(&folder, speakers.iter_mut().map(|(_, speaker)| speaker).collect(), corpus);
        }
        groups.extend(speakers.into_iter().map(|(key, speaker)| (name.clone(), key, speaker)));
    }
    let qualified = |(source, key, _): &(String, Key, Speaker)| {
        if split_id(source).1 == key.place { source.clone() } else { format!("{source}/{}", key.place) }
    };
    lengthen(&mut groups, |(_, _, speaker)| &mut speaker.name, qualified);
    // Only a tier and a folder of one name can still clash.
    lengthen(
        &mut groups,
        |(_, _, speaker)| &mut speaker.name,
        |(_, _, speaker)| format!("{}/{}", speaker.recordings[0].id, speaker.name),
    );
    let renamed: Vec<&String> = groups
        .iter()
        .filter(|(_, key, speaker)| key.name != speaker.name)
        .map(|group| &group.2.name)
        .collect();
    if !renamed.is_empty() {
        corpus
            .notes
            .push(format!("speakers of one name in different places were kept apart: {}", listed(renamed)));
    }
    corpus.speakers = groups.into_iter().map(|(_, _, speaker)| speaker).collect();
    corpus.speakers.sort_by(|a, b| a.name.cmp(&b.name));
    attributes::align_columns(&mut corpus.speakers);
    Ok(())
}

/// Gives every item whose name is not unique its longer name.
fn lengthen<T>(items: &mut [T], name: impl Fn(&mut T) -> &mut String, longer: impl Fn(&T) -> String) {
    let mut counts: HashMap<String, usize> = HashMap::new();
    items.iter_mut().for_each(|item| *counts.entry(name(item).clone()).or_default() += 1);
    for item in items {
        if counts[name(item)] > 1 {
            *name(item) = longer(item);
        }
    }
}

fn group_source(source: Source, rule: &Rule, corpus: &mut Corpus) -> Result<BTreeMap<Key, Vec<Recording>>> {
    let prefix = format!("{}/", source.name);
    let prefixed = source.prefixed;
    let own_id = |recording: &Recording| recording.id[if prefixed { prefix.len() } else { 0 }..].to_owned();
    let is_loose = |found: &Found| {
        found.recording.tier_speaker.is_none()
            && found.stated_speaker.is_none()
            && !own_id(&found.recording).contains('/')
    };
    let loose = source.found.iter().filter(|found| is_loose(found)).count();
    match rule {
        Rule::Usual(LooseFiles::Ask) if loose > 1 => {
            return Err(unusable(format!(
                "{loose} recordings lie directly in {}, and could be one speaker or many; add `--speaker-from folder` \
                 if they are one, `--speaker-from file` if each is another, or a pattern such as \
                 `--speaker-from '^([^_]+)_'` to take the speaker from the file name",
                source.name
            )));
        }
        Rule::Usual(_) if loose > 1 => corpus.notes.push(format!(
            "each of the {loose} recordings directly in {} is taken as its own speaker; --speaker-from changes this",
            source.name
        )),
        _ => {}
    }

    let by_folder = source
        .found
        .iter()
        .filter(|found| found.recording.tier_speaker.is_none() && found.stated_speaker.is_none());
    let folders: BTreeSet<String> =
        by_folder.map(|found| split_id(&own_id(&found.recording)).0.to_owned()).collect();
    let owners = match rule {
        Rule::Usual(_) if folders.iter().any(|folder| folder.contains('/')) => {
            sessions::owners(&folders, &attributes::listed_names(&source.folder), corpus)
        }
        _ => HashMap::new(),
    };

    let mut groups: BTreeMap<Key, Vec<Recording>> = BTreeMap::new();
    for Found { recording, stated_speaker } in source.found {
        let id = own_id(&recording);
        let folder = match split_id(&id).0 {
            "" => Key::named(split_id(&source.name).1),
            folder => Key::at(owners.get(folder).map_or(folder, String::as_str)),
        };
        let key = match rule {
            Rule::Usual(_) => match recording.tier_speaker.as_ref().or(stated_speaker.as_ref()) {
                Some(name) => Key::named(name),
                None if !id.contains('/') && (loose > 1 || source.single_files) => Key::named(&id),
                None => folder,
            },
            Rule::Folder => folder,
            Rule::File => Key::at(&id),
            Rule::Pattern(pattern) => match matched(pattern, &id)
                .or_else(|| matched(pattern, split_id(&id).1))
            {
                Some(name) => Key::named(name),
                None => {
                    let problem =
                        format!("--speaker-from {} finds no speaker in this ID", quoted(pattern.as_str()));
                    corpus.problems.push(Problem::new(recording.id, problem));
                    continue;
                }
            },
        };
        // Whatever the rule, two people in one recording are two speakers.
        let key = match recording
            .tier_speaker
            .as_ref()
            .filter(|_| recording.shared && !matches!(rule, Rule::Usual(_)))
        {
            Some(name) => {
                Key { name: format!("{}/{name}", key.name), place: format!("{}/{name}", key.place) }
            }
            None => key,
        };
        groups.entry(key).or_default().push(recording);
    }
    if matches!(rule, Rule::Usual(_)) {
        note_pooled_tiers(&groups, corpus);
    }
    Ok(groups)
}

fn matched<'a>(pattern: &Regex, id: &'a str) -> Option<&'a str> {
    let captures = pattern.captures(id)?;
    let group =
        captures.name("speaker").or_else(|| captures.iter().skip(1).flatten().next()).or(captures.get(0));
    group.map(|found| found.as_str()).filter(|name| !name.is_empty())
}

/// Tiers called "Interviewer" in every file may well be several people.
fn note_pooled_tiers(groups: &BTreeMap<Key, Vec<Recording>>, corpus: &mut Corpus) {
    let is_pooled = |recordings: &Vec<Recording>| {
        let folders: BTreeSet<&str> = recordings.iter().map(|recording| split_id(&recording.id).0).collect();
        recordings.iter().any(|recording| recording.tier_speaker.is_some())
            && (folders.len() > 1 || recordings.iter().filter(|recording| recording.shared).count() > 1)
    };
    let pooled: Vec<&String> =
        groups.iter().filter(|(_, recordings)| is_pooled(recordings)).map(|(key, _)| &key.name).collect();
    if !pooled.is_empty() {
        corpus.notes.push(format!(
            "tiers of one name in several recordings are taken as one speaker: {}; `--speaker-from file` keeps them apart",
            listed(pooled)
        ));
    }
}
