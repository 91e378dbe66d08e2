//! Kaldi data folders: `wav.scp`, and optionally `segments`, `utt2spk`, `text` and `phones.ctm`.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use super::listing::Listing;
use super::{Corpus, Found, PhoneLabels, Recording, unusable};
use crate::audio::AudioSource;
use crate::error::{listed_up_to, quoted};
use crate::labels::{Interval, Tier};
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

/// A CTM file of many recordings, whose lines name either an utterance or the audio file that it is cut from.
struct Ctm {
    name: &'static str,
    /// The tiers of each name, one a channel, and whether any was used.
    tiers: BTreeMap<String, (Vec<Tier>, bool)>,
}

impl Ctm {
    fn read(folder: &Path, name: &'static str) -> Result<Self> {
        let (path, mut tiers) = (folder.join(name), BTreeMap::<_, (Vec<Tier>, bool)>::new());
        for tier in if path.is_file() { labels::read(path)?.tiers } else { Vec::new() } {
            tiers.entry(text::canonical(&tier.name)).or_default().0.push(tier);
        }
        Ok(Self { name, tiers })
    }

    /// Times from the start of the recording. `file` is a name, which a channel's may follow.
    fn of(&mut self, recording: &Recording, file: &str) -> Option<Vec<Interval>> {
        let (file, channel) = file.split_once(char::is_whitespace).unwrap_or((file, ""));
        let by_utterance = self.tiers.contains_key(&recording.id);
        let (tiers, is_used) =
            self.tiers.get_mut(&text::canonical(if by_utterance { &recording.id } else { file }))?;
        let named = format!("{file}-{}", channel.trim());
        let tier = match &tiers[..] {
            [only] => only,
            all => all
                .iter()
                .find(|tier| tier.speaker.as_ref() == Some(&named))
                .or_else(|| all.get(recording.audio.channel?))?,
        };
        *is_used = true;
        let (start, end) = recording.audio.span.filter(|_| !by_utterance).unwrap_or((0.0, f64::INFINITY));
        let [first, last] =
            [start, end].map(|time| tier.intervals.partition_point(|i| i.start.midpoint(i.end) < time));
        let shifted = |time: f64| ((time.clamp(start, end) - start) * 1e9).round() / 1e9;
        let inside = tier.intervals.get(first..last).filter(|inside| !inside.is_empty())?;
        Some(inside.iter().map(|i| Interval::new(shifted(i.start), shifted(i.end), &i.label)).collect())
    }

    fn unused(self) -> Option<String> {
        let names: Vec<_> =
            self.tiers.into_iter().filter(|(_, (_, is_used))| !is_used).map(|(name, _)| name).collect();
        (!names.is_empty()).then(|| {
            let names = listed_up_to(3, names);
            format!(
                "{} has lines for {names}, which match no one utterance or channel, and were not used",
                self.name
            )
        })
    }
}

pub(super) fn read(folder: &Path, corpus: &mut Corpus) -> Result<Vec<Found>> {
    let (files, segments) = (entries(folder, "wav.scp")?, entries(folder, "segments")?);
    let (speakers, texts) = (entries(folder, "utt2spk")?, entries(folder, "text")?);
    let calls = entries(folder, "reco2file_and_channel")?;
    let mut aligned = Ctm::read(folder, "phones.ctm")?;
    let mut words = Ctm::read(folder, "words.ctm")?;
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
        let file = if segments.is_empty() { id } else { value.split_whitespace().next().unwrap_or_default() };
        let file = calls.get(file).map_or(file, String::as_str);
        recording.given_labels = aligned
            .of(&recording, file)
            .map(|phones| PhoneLabels { phones, words: words.of(&recording, file).unwrap_or_default() });
        let stated_speaker =
            speakers.get(id).map(|name| text::canonical(name)).filter(|name| !name.is_empty());
        if stated_speaker.is_none() && !speakers.is_empty() {
            corpus.problems.push(Problem::new(id, "is not in utt2spk; add its speaker there"));
        } else {
            found.push(Found { recording, stated_speaker });
        }
    }
    corpus.notes.extend([aligned, words].into_iter().filter_map(Ctm::unused));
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
