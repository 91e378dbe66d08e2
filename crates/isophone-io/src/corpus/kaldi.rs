//! Kaldi data folders: `wav.scp`, and optionally `segments`, `utt2spk`, `text` and `phones.ctm`.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use super::listing::Listing;
use super::{Corpus, Found, PhoneLabels, Recording, unusable};
use crate::audio::AudioSource;
use crate::error::quoted;
use crate::{Problem, Result, labels, text};

/// Lines of a key and a value. A file that is not there has none.
fn entries(folder: &Path, name: &str) -> Result<BTreeMap<String, String>> {
    let path = folder.join(name);
    let mut entries = BTreeMap::new();
    if path.is_file() {
        for line in text::read(&path)?.lines().map(str::trim).filter(|line| !line.is_empty()) {
            let (key, value) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
            if entries
                .insert(text::canonical(key), value.trim().to_owned())
                .is_some_and(|old| old != value.trim())
            {
                return Err(
                    unusable(format!("{name} lists {} twice; remove one line", quoted(key))).in_file(path)
                );
            }
        }
    }
    Ok(entries)
}

pub(super) fn read(folder: &Path, corpus: &mut Corpus) -> Result<Vec<Found>> {
    let (files, segments) = (entries(folder, "wav.scp")?, entries(folder, "segments")?);
    let (speakers, texts) = (entries(folder, "utt2spk")?, entries(folder, "text")?);
    let ctm = folder.join("phones.ctm");
    let aligned = if ctm.is_file() { labels::read(ctm)?.tiers } else { Vec::new() };
    let mut aligned: HashMap<String, _> =
        aligned.into_iter().map(|tier| (tier.name, tier.intervals)).collect();
    let mut listings: HashMap<PathBuf, Listing> = HashMap::new();
    let mut labels_in = |folder: &Path, name: &str| {
        let list = || Listing::new(folder, 1, false, &mut Corpus::default());
        listings.entry(folder.to_owned()).or_insert_with(list).labels_of(name)
    };

    let mut found = Vec::new();
    for (id, value) in if segments.is_empty() { &files } else { &segments } {
        let audio = if segments.is_empty() {
            locate(folder, value).map(AudioSource::new)
        } else {
            segment(folder, value, &files)
        };
        let audio = match audio {
            Ok(audio) => audio,
            Err(problem) => {
                corpus.problems.push(Problem::new(id, problem));
                continue;
            }
        };
        let stem = text::canonical(&audio.path.file_stem().unwrap_or_default().to_string_lossy());
        let beside_audio = labels_in(audio.path.parent().unwrap_or(folder), &stem);
        let mut recording = Recording::new(id.clone(), audio);
        match recording.audio.span {
            Some(_) => recording.whole_file_labels = beside_audio,
            None => recording.label_files = beside_audio,
        }
        recording.prefer_labels(labels_in(folder, id));
        recording.text = texts.get(id).cloned();
        recording.given_labels = aligned.remove(id).map(|phones| PhoneLabels { phones, words: Vec::new() });
        let stated_speaker =
            speakers.get(id).map(|name| text::canonical(name)).filter(|name| !name.is_empty());
        if stated_speaker.is_none() && !speakers.is_empty() {
            corpus.problems.push(Problem::new(id, "is not in utt2spk; add its speaker there"));
        } else {
            found.push(Found { recording, stated_speaker });
        }
    }
    if files.is_empty() {
        return Err(unusable("its wav.scp is empty; list an ID and a path on each line"));
    }
    Ok(found)
}

fn segment(
    folder: &Path,
    line: &str,
    files: &BTreeMap<String, String>,
) -> std::result::Result<AudioSource, String> {
    let malformed = || {
        format!(
            "its line in segments is {}; write `recording start end`, with the end after the start",
            quoted(line)
        )
    };
    let fields: Vec<&str> = line.split_whitespace().collect();
    let [recording, start, end, ref rest @ ..] = fields[..] else { return Err(malformed()) };
    let (start, end) = start.parse::<f64>().ok().zip(end.parse::<f64>().ok()).ok_or_else(malformed)?;
    // An end of -1 means the end of the file.
    let end = if end == -1.0 { f64::MAX } else { end };
    if !(start >= 0.0 && end > start) {
        return Err(malformed());
    }
    let channel = rest.first().map(|channel| channel.parse::<u8>().map_err(|_| malformed())).transpose()?;
    let file = files.get(&text::canonical(recording));
    let file =
        file.ok_or_else(|| format!("its recording {} is not in wav.scp; add it", quoted(recording)))?;
    Ok(AudioSource {
        in_memory: None,
        path: locate(folder, file)?,
        span: Some((start, end)),
        channel: channel.map(usize::from),
    })
}

/// Kaldi's relative paths start where the recipe is run: here, or in a folder above the data.
fn locate(folder: &Path, entry: &str) -> std::result::Result<PathBuf, String> {
    if entry.ends_with('|') || entry.starts_with('|') {
        return Err(
            "its line in wav.scp is a shell command, and isophone never runs commands; give the path of \
                    the audio file instead (FLAC, MP3 and SPHERE are read directly)"
                .into(),
        );
    }
    let entry = Path::new(entry.trim_matches('"'));
    let bases = [folder, Path::new(".")].into_iter().chain(folder.ancestors().skip(1).take(3));
    let path = bases.map(|base| base.join(entry)).find(|path| path.is_file());
    path.and_then(|path| std::path::absolute(path).ok()).ok_or_else(|| {
        let name = quoted(&entry.file_name().unwrap_or_default().to_string_lossy());
        format!("its audio file {name} was not found; correct the path in wav.scp")
    })
}
