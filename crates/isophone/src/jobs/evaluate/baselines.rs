//! The usual features that a basis is measured against. All are normalised for each speaker.

use isophone_core::features::{Moments, cepstra_of, speech_mask, with_deltas};
use isophone_core::intrinsic::{Basis, Recording, SPEECH_RANGE, cepstral_weights};
use isophone_core::linalg::{Pca, matmul};
use ndarray::{Array1, Array2, Axis, s};

const CEPSTRA: usize = 13;

/// One speaker's features, an array for each recording.
pub(super) type Features = Vec<Array2<f32>>;

/// The log power in `count` wider bands, each the sum of adjacent mel bands.
pub(super) fn mel(recordings: &[Recording], count: usize) -> Features {
    let pooled = |(frames, _): &Recording| {
        let bands = frames.ncols();
        let members =
            Array2::from_shape_fn((bands, count), |(band, wide)| f32::from(band * count / bands == wide));
        matmul(frames.mapv(isophone_core::simd::exp).view(), members.view()).mapv(isophone_core::simd::ln)
    };
    normalised(recordings.iter().map(pooled).collect(), recordings)
}

/// c0 to c12.
pub(super) fn cepstra(recordings: &[Recording]) -> Features {
    let transform = |(frames, _): &Recording| cepstra_of(*frames, 0..CEPSTRA.min(frames.ncols()));
    normalised(recordings.iter().map(transform).collect(), recordings)
}

/// c0 to c12 after the basis's own vocal-tract warp and weighting, then two orders of slopes.
pub(super) fn warped_cepstra(basis: &Basis, recordings: &[Recording]) -> Features {
    let first = |frames: &Array2<f32>| with_deltas(frames.slice(s![.., ..CEPSTRA.min(frames.ncols())]), 2);
    let mut features = normalised(basis.normalised_input(recordings).iter().map(first).collect(), recordings);
    let weights: Array1<f32> =
        cepstral_weights(CEPSTRA).iter().copied().cycle().take(features[0].ncols()).collect();
    features.iter_mut().for_each(|frames| *frames *= &weights);
    features
}

/// The principal components of the speakers' normalised mel bands.
pub(super) fn principal_axes(speakers: &[Vec<Recording>], bands: usize) -> Option<Pca> {
    let speech = |recordings: &Vec<Recording>| -> Features {
        let every_tenth = |(frames, (_, levels)): (Array2<f32>, &Recording)| {
            let mask = speech_mask(levels, SPEECH_RANGE);
            frames.select(Axis(0), &(0..mask.len()).step_by(10).filter(|&at| mask[at]).collect::<Vec<_>>())
        };
        mel(recordings, bands).into_iter().zip(recordings).map(every_tenth).collect()
    };
    let frames: Features = speakers.iter().flat_map(speech).collect();
    let views: Vec<_> = frames.iter().map(|frames| frames.view()).collect();
    Pca::fit(ndarray::concatenate(Axis(0), &views).ok()?.view(), bands)
}

pub(super) fn principal_components(axes: &Pca, recordings: &[Recording]) -> Features {
    let project = |frames: &Array2<f32>| axes.project(frames.view()).mapv(|value| value as f32);
    mel(recordings, axes.mean.len()).iter().map(project).collect()
}

fn normalised(mut features: Features, recordings: &[Recording]) -> Features {
    let mut moments = Moments::new(features.first().map_or(0, |frames| frames.ncols()));
    for (frames, (_, levels)) in features.iter().zip(recordings) {
        moments.add(frames.view(), &speech_mask(levels, SPEECH_RANGE));
    }
    features.iter_mut().for_each(|frames| moments.normalise(frames.view_mut()));
    features
}
