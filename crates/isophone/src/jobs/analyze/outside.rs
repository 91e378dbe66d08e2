//! `--features DIR`: frames from another front end.

use std::path::Path;

use isophone_core::linalg::{Pca, matmul};
use isophone_core::sampling::spread;
use isophone_io::arrays::read_npy;
use isophone_io::corpus::Recording;
use ndarray::{Array2, Axis};

use super::cutter::USUAL_DIMENSIONS;

/// Wider frames are reduced, since a minute of speech cannot fill their covariances.
const WIDEST_KEPT: usize = 20;
const SAMPLED_FRAMES: usize = 10_000;

/// One speaker's feature files, and their principal components if they are too wide.
pub(super) struct OutsideFeatures<'a> {
    folder: &'a Path,
    width: usize,
    components: Option<Array2<f32>>,
}

impl<'a> OutsideFeatures<'a> {
    /// Files that cannot be read are passed over here, and reported by [`Self::frames`].
    pub fn survey(folder: &'a Path, recordings: &[Recording], wanted: Option<usize>) -> Self {
        let mut files = recordings.iter().filter_map(|recording| read(folder, recording).ok()).peekable();
        let width = files.peek().map_or(1, |frames| frames.ncols());
        let dimensions = wanted.unwrap_or(if width <= WIDEST_KEPT { width } else { USUAL_DIMENSIONS });
        let reduce = || {
            let mut sample = Array2::zeros((0, width));
            for frames in files.filter(|frames| frames.ncols() == width) {
                let rows: Vec<usize> =
                    spread(frames.nrows(), SAMPLED_FRAMES.div_ceil(recordings.len())).collect();
                sample.append(Axis(0), frames.select(Axis(0), &rows).view()).ok()?;
            }
            Some(Pca::fit(sample.view(), dimensions)?.components.mapv(|weight| weight as f32))
        };
        Self { folder, width, components: (dimensions < width).then(reduce).flatten() }
    }

    pub fn frames(&self, recording: &Recording) -> Result<Array2<f32>, String> {
        let frames = read(self.folder, recording)?;
        if frames.ncols() != self.width {
            return Err(format!(
                "its .npy file has {} columns, but this speaker's first has {}",
                frames.ncols(),
                self.width
            ));
        }
        Ok(self
            .components
            .as_ref()
            .map(|components| matmul(frames.view(), components.view()))
            .unwrap_or(frames))
    }
}

fn read(folder: &Path, recording: &Recording) -> Result<Array2<f32>, String> {
    let name = format!("{}.npy", recording.id);
    match read_npy(folder.join(&name)) {
        Ok(frames) if frames.ncols() == 0 => Err(format!("{name} under --features has no columns")),
        outcome => outcome.map_err(|error| format!("{name} under --features: {}", error.reason())),
    }
}
