//! A recording that was given twice, or that two links lead to, counts once.

use std::collections::HashMap;

use rayon::prelude::*;

use super::{Corpus, Recording, Source};
use crate::error::{counted, listed_up_to};
use crate::paths::resolved;

pub(super) fn drop_repeats(sources: &mut [Source], corpus: &mut Corpus) {
    let all: Vec<&Recording> =
        sources.iter().flat_map(|source| &source.found).map(|found| &found.recording).collect();
    // Following every path to its end is slow, and only files of one size and age can be the same.
    let stamp = |recording: &&Recording| {
        recording.audio.path.metadata().ok().map(|file| (file.len(), file.modified().ok()))
    };
    let stamps: Vec<_> = all.par_iter().map(stamp).collect();
    let mut is_repeat = vec![false; all.len()];
    let place = |&index: &usize| {
        let audio = &all[index].audio;
        (
            resolved(&audio.path),
            audio.span.map(|(start, end)| (start.to_bits(), end.to_bits())),
            audio.channel,
        )
    };
    for alike in groups(0..all.len(), |&index| stamps[index]) {
        for same in groups(alike, place) {
            repeats_among(same, &all).into_iter().for_each(|index| is_repeat[index] = true);
        }
    }
    let ids: Vec<_> =
        all.iter().zip(&is_repeat).filter(|(_, repeat)| **repeat).map(|(one, _)| &one.id).collect();
    if !ids.is_empty() {
        corpus.notes.push(format!(
            "passed over {} given twice or reached by a second link: {}",
            counted(ids.len(), "recording"),
            listed_up_to(3, ids)
        ));
    }
    let mut is_repeat = is_repeat.into_iter();
    sources.iter_mut().for_each(|source| source.found.retain(|_| is_repeat.next() == Some(false)));
}

/// The indices that share a key with another.
fn groups<K: Eq + std::hash::Hash>(
    indices: impl IntoIterator<Item = usize>,
    key: impl Fn(&usize) -> K,
) -> impl Iterator<Item = Vec<usize>> {
    let mut groups: HashMap<K, Vec<usize>> = HashMap::new();
    indices.into_iter().for_each(|index| groups.entry(key(&index)).or_default().push(index));
    groups.into_values().filter(|group| group.len() > 1)
}

/// Each speaker of an interview may have a link to it beside labels of their own, and those are not repeats.
fn repeats_among(mut same_audio: Vec<usize>, all: &[&Recording]) -> Vec<usize> {
    let is_bare = |one: &Recording| one.label_files.is_empty() && one.text.is_none();
    same_audio.sort_by_cached_key(|&index| {
        (is_bare(all[index]), resolved(&all[index].audio.path) != all[index].audio.path)
    });
    let labels = |one: &Recording| {
        let checksum = |path| std::fs::read(path).ok().map(|bytes| crc32fast::hash(&bytes));
        (one.label_files.first().map(checksum), one.text.clone())
    };
    let mut seen = std::collections::HashSet::new();
    same_audio.retain(|&index| is_bare(all[index]) && !seen.is_empty() || !seen.insert(labels(all[index])));
    same_audio
}
