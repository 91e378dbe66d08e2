//! From the inputs to recordings: what their IDs are, and which label files go with them.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::listing::{LABELS, Listing, rank, slashed};
use super::repeats::drop_repeats;
use super::tiers::TierChoice;
use super::{Corpus, Discovery, Found, Input, Recording, Source, kaldi, layouts, split_id, unusable};
use crate::audio::AudioSource;
use crate::error::listed;
use crate::paths::resolved;
use crate::{Error, Problem, Result, text};

pub(super) fn gather(inputs: &[Input], discovery: &Discovery, corpus: &mut Corpus) -> Result<Vec<Source>> {
    if inputs.is_empty() {
        return Err(unusable("no input was given; name a folder of recordings or an audio file"));
    }
    let mut sources: Vec<Source> = Vec::new();
    let mut neighbours = HashMap::new();
    let mut first_failure = None;
    for input in inputs.iter().filter_map(Input::path) {
        let is_folder = input.metadata().map_err(|cause| Error::reading(input, &cause))?.is_dir();
        let parent = input.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let folder = if is_folder { input } else { parent };
        let folder = resolved(folder);
        let name = input.file_name().or(folder.file_name()).unwrap_or_default();
        let found = if !is_folder {
            let listing = neighbours
                .entry(folder.clone())
                .or_insert_with(|| Listing::new(&folder, 1, false, &mut Corpus::default()));
            single_file(&folder.join(name), listing)
        } else if folder.join("wav.scp").is_file() {
            kaldi::read(&folder, corpus)
        } else {
            walk(&folder, discovery, corpus)
        };
        match found {
            Ok(found) => match sources
                .iter_mut()
                .find(|source| source.folder == folder && source.single_files != is_folder)
            {
                Some(source) => source.found.extend(found),
                None => sources.push(Source {
                    folder,
                    name: String::new(),
                    single_files: !is_folder,
                    prefixed: false,
                    found,
                }),
            },
            Err(error) => {
                corpus.problems.push(Problem::new(name.to_string_lossy(), error.reason()));
                first_failure.get_or_insert(error.in_file(input));
            }
        }
    }
    let in_memory = in_memory(inputs)?;
    if let Some(error) = first_failure.filter(|_| sources.is_empty() && in_memory.is_none()) {
        return Err(error);
    }
    name_sources(&mut sources);
    drop_repeats(&mut sources, corpus);
    drop_namesakes(&mut sources, corpus);
    sources.extend(in_memory);
    let own_ids = keep_ids_apart(&mut sources, corpus);
    if let Some(folder) = &discovery.labels {
        add_labels(&mut sources, &own_ids, folder, corpus)?;
    }
    for Found { recording, .. } in sources.iter_mut().flat_map(|source| &mut source.found) {
        let [main, words] =
            [&discovery.tier, &discovery.word_tier].map(|name| name.as_deref().map(text::canonical));
        recording.tiers = TierChoice { main, words };
        recording.audio.channel = discovery.channel.map(|channel| channel - 1).or(recording.audio.channel);
    }
    Ok(sources)
}

/// All the recordings in memory, as if they lay in one folder.
fn in_memory(inputs: &[Input]) -> Result<Option<Source>> {
    let (mut found, mut ids) = (Vec::new(), HashSet::new());
    for input in inputs {
        match input {
            Input::Path(_) => {}
            Input::Table(_) => return Err(unusable("a table was given, but this job needs recordings")),
            Input::Audio(audio) if ids.insert(&audio.0.id) => {
                found.push(Found { recording: (*audio.0).clone(), stated_speaker: None });
            }
            Input::Audio(audio) => {
                return Err(unusable(format!(
                    "two recordings in memory have the ID {}",
                    listed([&audio.0.id])
                )));
            }
        }
    }
    let (folder, name) = (PathBuf::new(), "memory".to_owned());
    Ok((!found.is_empty()).then_some(Source { folder, name, single_files: true, prefixed: false, found }))
}

fn found(id: String, path: PathBuf, listing: &Listing) -> Found {
    let label_files = listing.labels_of(&id);
    Found {
        recording: Recording { label_files, ..Recording::new(id, AudioSource::new(path)) },
        stated_speaker: None,
    }
}

fn single_file(path: &Path, neighbours: &Listing) -> Result<Vec<Found>> {
    if rank(path, &LABELS).is_some() || crate::table::is_table(path) {
        return Err(unusable(
            "is not a recording; give the audio file or its folder, and labels are found beside it",
        ));
    }
    let id = slashed(Path::new(path.file_stem().unwrap_or_default()));
    Ok(vec![found(id, path.to_owned(), neighbours)])
}

fn walk(folder: &Path, discovery: &Discovery, corpus: &mut Corpus) -> Result<Vec<Found>> {
    let listing = Listing::new(folder, usize::MAX, true, corpus);
    if listing.audio.is_empty() {
        let remedy = if listing.labels.is_empty() {
            "give a folder with audio files such as WAV, FLAC or MP3"
        } else {
            "give the folder of recordings, and this one with --labels"
        };
        return Err(unusable(format!("holds no recordings; {remedy}")));
    }
    let all = listing.audio.iter().flat_map(|(id, paths)| paths.iter().map(move |path| (id, path)));
    let mut all: Vec<Found> = all.map(|(id, path)| found(id.clone(), path.clone(), &listing)).collect();
    let lists_wanted = discovery.text.is_none() && discovery.prompts.is_none();
    layouts::complete(&mut all, &listing, folder, lists_wanted, corpus);
    let used: HashSet<&PathBuf> = all.iter().flat_map(|found| &found.recording.label_files).collect();
    let unmatched = listing.labels.values().flatten().filter(|(_, path)| !used.contains(path));
    let mut orphans: Vec<&String> =
        unmatched.filter(|(_, path)| rank(path, &["textgrid", "eaf"]).is_some()).map(|(id, _)| id).collect();
    if !orphans.is_empty() {
        orphans.sort();
        corpus.notes.push(format!(
            "label files with no recording of the same name were not used: {}",
            listed(orphans)
        ));
    }
    Ok(all)
}

fn name_sources(sources: &mut [Source]) {
    let folders: Vec<PathBuf> = sources.iter().map(|source| source.folder.clone()).collect();
    for source in sources {
        let parts: Vec<_> = source.folder.iter().skip(1).collect();
        let ends = (1..=parts.len()).map(|count| parts[parts.len() - count..].iter().collect::<PathBuf>());
        let is_unique =
            |end: &PathBuf| folders.iter().all(|other| *other == source.folder || !other.ends_with(end));
        source.name = slashed(
            &ends.clone().find(is_unique).or(ends.clone().next_back()).unwrap_or_else(|| "root".into()),
        );
    }
}

/// Leaves out the second of two files with one ID.
fn drop_namesakes(sources: &mut [Source], corpus: &mut Corpus) {
    for source in sources {
        let mut owners: HashMap<String, PathBuf> = HashMap::new();
        source.found.retain(|Found { recording: Recording { id, audio, .. }, .. }| {
            let owner = owners.entry(id.clone()).or_insert_with(|| audio.path.clone());
            if *owner != audio.path {
                let name = |path: &Path| format!("{id}.{}", path.extension().unwrap_or_default().display());
                let problem = format!(
                    "has the same ID as {}, which was used instead; rename or remove one",
                    name(owner)
                );
                corpus.problems.push(Problem::new(name(&audio.path), problem));
            }
            *owner == audio.path
        });
    }
}

/// Where inputs share an ID, all their IDs start with the input's name. Returns the IDs as they were.
fn keep_ids_apart(sources: &mut [Source], corpus: &mut Corpus) -> Vec<String> {
    let all = |sources: &[Source]| -> Vec<String> {
        sources.iter().flat_map(|source| &source.found).map(|found| found.recording.id.clone()).collect()
    };
    let own_ids = all(sources);
    // A new ID may in turn meet one in a third input.
    loop {
        let mut counts: HashMap<String, usize> = HashMap::new();
        all(sources).into_iter().for_each(|id| *counts.entry(id).or_default() += 1);
        let clashes = |source: &Source| source.found.iter().any(|found| counts[&found.recording.id] > 1);
        let pending: Vec<usize> =
            (0..sources.len()).filter(|&i| !sources[i].prefixed && clashes(&sources[i])).collect();
        if pending.is_empty() {
            break;
        }
        for index in pending {
            let Source { name, found, prefixed, .. } = &mut sources[index];
            found.iter_mut().for_each(|found| found.recording.id.insert_str(0, &format!("{name}/")));
            *prefixed = true;
        }
    }
    if sources.iter().any(|source| source.prefixed) {
        let names = listed(sources.iter().filter(|source| source.prefixed).map(|source| &source.name));
        corpus.notes.push(format!(
            "{names} hold recordings of the same name, so their IDs start with the input's name"
        ));
    }
    own_ids
}

/// Looks under `--labels` by ID, and then by file name alone where only one recording has it.
fn add_labels(sources: &mut [Source], own_ids: &[String], folder: &Path, corpus: &mut Corpus) -> Result<()> {
    folder.metadata().map_err(|cause| Error::reading(folder, &cause))?;
    let listing = Listing::new(&resolved(folder), usize::MAX, false, corpus);
    let mut counts: HashMap<&str, usize> = HashMap::new();
    for id in own_ids {
        let names = [Some(id.as_str()), id.contains('/').then(|| split_id(id).1)];
        names.into_iter().flatten().for_each(|name| *counts.entry(name).or_default() += 1);
    }
    let mut unmatched = Vec::new();
    let all = sources
        .iter_mut()
        .flat_map(|Source { name, found, .. }| found.iter_mut().map(|found| (&*name, found)));
    for ((source, Found { recording, .. }), own) in all.zip(own_ids) {
        let qualified = format!("{source}/{own}");
        let unique = [own.as_str(), split_id(own).1].into_iter().filter(|name| counts[name] == 1);
        let names: Vec<&str> = [recording.id.as_str(), &qualified].into_iter().chain(unique).collect();
        let files = names.into_iter().map(|name| listing.labels_of(name)).find(|files| !files.is_empty());
        match files {
            Some(files) => recording.prefer_labels(files),
            None => unmatched.push(recording.id.clone()),
        }
    }
    if unmatched.len() == own_ids.len() {
        let reason = format!(
            "holds no label file named after a recording, such as {}.TextGrid; check --labels",
            own_ids[0]
        );
        return Err(unusable(reason).in_file(folder));
    } else if !unmatched.is_empty() {
        corpus.notes.push(format!(
            "--labels has no file for {}; any beside the recordings are used",
            listed(unmatched)
        ));
    }
    Ok(())
}
