//! Keeps, as a recording streams past, the little that its checks need.

use std::ops::Range;

use ndarray::ArrayView2;

use super::conditions::{Amplitudes, Conditions};
use super::timing::{Agreement, Changes};

/// Takes a recording's samples and frames in blocks. It holds three numbers for each frame.
#[derive(Default)]
pub struct Monitor {
    amplitudes: Amplitudes,
    changes: Changes,
    levels: Vec<f32>,
    loudness: Vec<f32>,
}

/// What a recording and its labels showed.
#[derive(Clone, Debug)]
pub struct Check {
    pub agreement: Agreement,
    pub conditions: Conditions,
    /// The c0 of its loud speech.
    pub loudness: f64,
}

impl Monitor {
    /// `cepstra` start at c0, with a frame every 10 ms, and `levels` are those frames' in dB.
    pub fn push(&mut self, samples: &[f32], cepstra: ArrayView2<f32>, levels: &[f32]) {
        self.amplitudes.add(samples);
        self.changes.add(cepstra);
        self.levels.extend_from_slice(levels);
        self.loudness.extend(cepstra.column(0));
    }

    /// `phones` are the frames of each labelled phone, in order of their starts.
    pub fn check(&self, phones: &[Range<usize>]) -> Check {
        const LOUD: f64 = 0.9;
        let mut is_speech = vec![false; self.levels.len()];
        for frames in phones {
            is_speech.iter_mut().take(frames.end).skip(frames.start).for_each(|frame| *frame = true);
        }
        let spoken = self.loudness.iter().zip(&is_speech).filter(|(_, is_speech)| **is_speech);
        Check {
            agreement: self.changes.agreement(phones),
            conditions: Conditions::of(&self.levels, &is_speech, &self.amplitudes),
            loudness: crate::statistics::quantile(spoken.map(|(&c0, _)| c0.into()), LOUD),
        }
    }
}
