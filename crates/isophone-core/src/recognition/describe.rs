//! A recording of one word, as each method sees it. `spoken` is the word's part of the frames.

use std::ops::Range;

use ndarray::{Array1, Array2, ArrayView2, Axis, s};

use crate::features::warp::tract_matrix;
use crate::features::{Band, HOP, cepstra_of, filterbanks, with_deltas};
use crate::intrinsic::Recording;
use crate::linalg::matmul;
use crate::linalg::scale_to_unit_length;
use crate::structure::utterance::{
    UtteranceError, UtteranceStructure, check_length, equal_shares, stream_edges,
};

/// The sounds that a word is cut into.
pub const EVENTS: usize = 10;
/// Structures take a frame every 5 ms, so that a short word still has several for each sound.
pub const STRUCTURE_HOP: usize = HOP / 2;
/// Intrinsic frames change slowly, so every second one is enough, at a quarter of the cost.
pub const WORD_STEP: usize = 2;
const CEPSTRA: usize = 13;
/// Cepstral streams are averaged over these frequency warps, which they are not quite invariant to.
const WARPS: [f64; 3] = [0.88, 1.0, 1.14];

/// Joins the word's frames from several bases, which count equally.
pub fn intrinsic_word(spectrograms: &[ArrayView2<f32>], spoken: Range<usize>) -> Array2<f32> {
    let part = |frames: &ArrayView2<f32>| {
        let mut frames = frames.slice(s![spoken.clone();WORD_STEP, ..]).as_standard_layout().into_owned();
        frames.outer_iter_mut().flat_map(|row| row.into_slice()).for_each(scale_to_unit_length);
        frames
    };
    let parts: Vec<_> = spectrograms.iter().map(part).collect();
    let joined = ndarray::concatenate(Axis(1), &parts.iter().map(|part| part.view()).collect::<Vec<_>>());
    joined.expect("one recording gives each basis as many frames").as_standard_layout().into_owned()
}

/// c1 to c12 of log-mel frames.
pub fn paper_frames(mel: ArrayView2<f32>) -> Array2<f32> {
    cepstra_of(mel, 1..CEPSTRA)
}

/// The edges of the paper's structure, as one row.
pub fn paper_word((mel, _): Recording, spoken: Range<usize>) -> Result<Array2<f32>, UtteranceError> {
    let structure = UtteranceStructure::new(paper_frames(mel.slice(s![spoken, ..])).view(), EVENTS)?;
    Ok(structure.edges().mapv(|edge| edge as f32).insert_axis(Axis(0)))
}

/// Two rows of stream edges: one from cepstra, whose streams change little with the vocal tract, and one
/// from broad bands, whose streams tell where in the spectrum a change lies. Both include slopes.
pub fn structure_word(
    (mel, levels): Recording,
    band: Band,
    spoken: Range<usize>,
) -> Result<Array2<f32>, UtteranceError> {
    check_length(mel.slice(s![spoken.clone(), ..]), EVENTS, 0)?;
    // Loud frames weigh more, so that the cuts hardly move when a faint start or end is lost.
    let weights: Vec<f32> = levels[spoken.clone()].iter().map(|level| 10_f32.powf(level / 60.0)).collect();
    let events = equal_shares(&weights, EVENTS);
    let edges = |frames: Array2<f32>| {
        Array1::from(stream_edges(with_deltas(frames.view(), 1).slice(s![spoken.clone(), ..]), &events))
    };
    let cepstral = |&warp: &f64| {
        edges(matmul(
            mel,
            tract_matrix(filterbanks::utterance(band), warp, CEPSTRA).mapv(|weight| weight as f32).t(),
        ))
    };
    let overlap =
        |(narrow, broad): (usize, usize)| (1.0 - 0.5 * (narrow + 1).abs_diff(2 * broad) as f32).max(0.0);
    let broad =
        edges(matmul(mel.exp().view(), Array2::from_shape_fn((mel.ncols(), CEPSTRA), overlap).view()).ln());
    let cepstral = WARPS.iter().map(cepstral).fold(Array1::zeros(broad.len()), |sum, edges| sum + edges);
    Ok(ndarray::stack![Axis(0), cepstral, broad].as_standard_layout().into_owned())
}
