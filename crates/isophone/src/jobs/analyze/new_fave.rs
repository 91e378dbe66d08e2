//! new-fave's output folder, which holds each token four times: as a track, a point and two sets of coefficients.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use isophone_io::corpus::{Input, holds_recordings};

use crate::Run;

/// How the names of its files end, the most useful first.
const ENDINGS: [&str; 5] = ["_tracks.csv", "_points.csv", "_param.csv", "_logparam.csv", "_recoded.TextGrid"];
/// Those that hold formants.
const MEASURED: usize = 2;

/// The columns that new-fave writes itself, besides F1, F1_s, B1 and so on. Any others describe the speaker.
const OWN_COLUMNS: &str = "error smooth_error smooth_method time rel_time prop_time max_formant n_formant \
    spectral_rolloff file_name id group label speaker_num point_heuristic f0 intensity optimized word stress dur \
    pre_word fol_word pre_seg fol_seg abs_pre_seg abs_fol_seg context";

pub(super) fn is_own_column(name: &str) -> bool {
    let formant = name.strip_prefix(['F', 'B']).map(|rest| rest.trim_end_matches("_s"));
    formant.is_some_and(|number| number.parse::<u8>().is_ok())
        || OWN_COLUMNS.split(' ').any(|own| own == name)
}

/// The path without its ending, and which ending that is.
fn split(path: &Path) -> Option<(PathBuf, usize)> {
    let name = path.file_name()?.to_str().filter(|name| !name.starts_with('.'))?;
    ENDINGS
        .iter()
        .zip(0..)
        .find_map(|(ending, kind)| Some((path.with_file_name(name.strip_suffix(ending)?), kind)))
}

/// Its files, if `input` is such a folder.
fn files_in(input: &Input) -> Option<Vec<Input>> {
    let folder = input.path()?;
    let paths = std::fs::read_dir(folder).ok()?.flatten().map(|entry| entry.path());
    let mut paths: Vec<PathBuf> = paths.filter(|path| split(path).is_some()).collect();
    paths.sort();
    let files: Vec<Input> = paths.into_iter().map(Input::from).collect();
    (files.iter().any(Input::is_table) && !holds_recordings(folder)).then_some(files)
}

/// The inputs with each such folder opened, and with one file left of those that hold the same tokens.
pub(super) fn one_table_each(inputs: &[Input], run: &Run) -> Vec<Input> {
    let mut inputs: Vec<Input> =
        inputs.iter().flat_map(|input| files_in(input).unwrap_or_else(|| vec![input.clone()])).collect();
    let mut kinds: BTreeMap<PathBuf, Vec<usize>> = BTreeMap::new();
    for (stem, kind) in inputs.iter().filter_map(|input| split(input.path()?)) {
        kinds.entry(stem).or_default().push(kind);
    }
    let has_formants = |found: &&Vec<usize>| found.iter().any(|&kind| kind < MEASURED);
    // A track's mean is not its point, so everyone gets the same kind if they can.
    let common =
        (0..MEASURED).find(|kind| kinds.values().filter(has_formants).all(|found| found.contains(kind)));
    let (before, is_new_fave) = (inputs.len(), kinds.values().any(|found| has_formants(&found)));
    inputs.retain(|input| {
        let Some((stem, kind)) = input.path().and_then(split).filter(|_| is_new_fave) else { return true };
        let chosen = common.filter(|_| has_formants(&&kinds[&stem]));
        input.is_table() && chosen.or(kinds[&stem].iter().copied().min()) == Some(kind)
    });
    if inputs.len() < before {
        run.note(match common {
            Some(0) => {
                "Reading new-fave's tracks, so that each token counts once; give *_points.csv for its points."
            }
            Some(_) => "Reading new-fave's points, so that each token counts once.",
            None => {
                "Reading new-fave's tracks, and points where there are none; the two may not be comparable."
            }
        });
    }
    inputs
}
