//! What the front end gives.

use ndarray::{Array2, ArrayView2};
use serde::{Deserialize, Serialize};

/// Consecutive frames of one recording.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Frames {
    /// A `frames × width` array for each [`Output`](super::Output).
    pub features: Vec<Array2<f32>>,
    /// Each frame's mean power at 100–4000 Hz, in dB. Digital silence is 0.
    pub levels: Vec<f32>,
    /// The same above the telephone band.
    pub treble: Vec<f32>,
}

impl Frames {
    pub fn len(&self) -> usize {
        self.levels.len()
    }

    pub fn is_empty(&self) -> bool {
        self.levels.is_empty()
    }

    pub fn views(&self) -> Vec<ArrayView2<'_, f32>> {
        self.features.iter().map(|features| features.view()).collect()
    }

    /// Adds the frames that follow these, from the same front end.
    pub fn append(&mut self, later: Self) {
        if self.is_empty() {
            *self = later;
            return;
        }
        for (features, more) in self.features.iter_mut().zip(later.features) {
            let shape = (features.nrows() + more.nrows(), more.ncols());
            let (mut values, _) = std::mem::take(features).into_raw_vec_and_offset();
            values.extend(more.into_raw_vec_and_offset().0);
            *features = Array2::from_shape_vec(shape, values).expect("one front end gives one width");
        }
        self.levels.extend(later.levels);
        self.treble.extend(later.treble);
    }
}
