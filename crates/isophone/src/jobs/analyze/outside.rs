//! `--features DIR`: frames from another front end.

use std::path::Path;

use isophone_core::features::FrameRate;
use isophone_core::linalg::{Pca, matmul};
use isophone_core::sampling::spread;
use isophone_io::arrays::read_npy;
use isophone_io::corpus::{PhoneLabels, Recording};
use ndarray::{Array2, Axis};

use super::context::Context;
use super::settings::USUAL_DIMENSIONS;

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
    pub fn survey(folder: &'a Path, recordings: &[&Recording], wanted: Option<usize>) -> Self {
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

    pub fn frames(
        &self,
        recording: &Recording,
        labels: &PhoneLabels,
        rate: FrameRate,
    ) -> Result<Array2<f32>, String> {
        let frames = read(self.folder, recording)?;
        if frames.ncols() != self.width {
            return Err(format!(
                "its .npy file has {} columns, but this speaker's first has {}",
                frames.ncols(),
                self.width
            ));
        }
        check_rate(recording, labels, frames.nrows(), rate)?;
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

/// A wrong frame rate would put every token on the wrong frames, and still give numbers.
fn check_rate(
    recording: &Recording,
    labels: &PhoneLabels,
    frames: usize,
    rate: FrameRate,
) -> Result<(), String> {
    let seconds = rate.seconds(frames);
    let labelled = labels.phones.iter().map(|phone| phone.end).fold(0.0, f64::max);
    let spoken = Context::all(labels).last().map_or(0.0, |token| token.end);
    let is_off = |length: f64| (length - seconds).abs() > 0.1 + 0.1 * length.min(seconds);
    let audio =
        || isophone_io::audio::read_blocks(&recording.audio, &mut |_| std::ops::ControlFlow::Continue(()));
    if (seconds < spoken && is_off(spoken))
        || (is_off(labelled) && audio().is_ok_and(|info| is_off(info.seconds)))
    {
        return Err(format!(
            "its {frames} frames last {seconds:.2} s at --frame-rate {}, but its labels end at {labelled:.2} s; give the right rate",
            rate.0
        ));
    }
    Ok(())
}
