//! How one speaker departs from the reference.

use std::collections::{BTreeMap, HashMap};

use ndarray::{Array1, Array2, ArrayView2, Axis};
use serde::{Deserialize, Serialize};

use super::reference::{Reference, Triphone};

/// A speaker's commonest sounds of words are kept, which bounds the memory and the time of a comparison.
const MOST_CELLS: usize = 1000;
/// Departures are stored in bytes, in steps of one over this.
pub(super) const STEPS: f32 = 200.0;

/// One token's labels.
#[derive(Clone, Copy, Debug)]
pub struct Sound<'a> {
    /// The same for every token of this sound in this word.
    pub place: &'a str,
    /// In the reference's labels.
    pub triphone: Triphone<'a>,
}

/// Mean departures of sets of tokens.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Cells {
    pub names: Vec<String>,
    /// A row for each cell.
    pub means: Array2<i8>,
    /// The mean squared length of single tokens, which unlike their mean's does not fall as there are more.
    pub energies: Vec<f32>,
}

/// One speaker's accent.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Profile {
    pub(super) by_word: Cells,
    pub(super) by_phone: Cells,
    /// The slope of their tokens on the reference's: near 1 for clear speech, and lower as sounds blur or go astray.
    /// NaN if the reference knows none of their phones.
    pub clarity: f64,
    /// How many tokens it rests on.
    pub tokens: usize,
}

impl Profile {
    /// `features` has a row of unit length for each of the `sounds`. `None` if there are none.
    pub fn new(sounds: &[Sound], features: ArrayView2<f32>, reference: &Reference) -> Option<Self> {
        let mut known: HashMap<Triphone, Array1<f32>> = HashMap::new();
        let mut expected = Array2::zeros(features.dim());
        for (mut row, sound) in expected.outer_iter_mut().zip(sounds) {
            row.assign(known.entry(sound.triphone).or_insert_with(|| reference.expected(sound.triphone)));
        }
        // What all of a speaker's sounds share is their voice and microphone.
        expected -= &expected.mean_axis(Axis(0))?;
        let centred = &features - &features.mean_axis(Axis(0))?;
        let clarity = f64::from((&centred * &expected).sum() / expected.pow2().sum());
        let departures = centred - expected;
        Some(Self {
            by_word: Cells::of(sounds.iter().map(|sound| sound.place), departures.view()),
            by_phone: Cells::of(sounds.iter().map(|sound| sound.triphone[1]), departures.view()),
            clarity,
            tokens: sounds.len(),
        })
    }
}

impl Cells {
    fn of<'a>(names: impl Iterator<Item = &'a str>, departures: ArrayView2<f32>) -> Self {
        let mut members: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
        names.enumerate().for_each(|(row, name)| members.entry(name).or_default().push(row));
        let mut members: Vec<_> = members.into_iter().collect();
        // Among equally common words, shorter ones are likelier to be another speaker's too.
        members.sort_by_key(|(name, rows)| (std::cmp::Reverse(rows.len()), name.len()));
        members.truncate(MOST_CELLS);
        let mut cells = Self { means: Array2::zeros((members.len(), departures.ncols())), ..Self::default() };
        for (mut mean, (name, rows)) in cells.means.outer_iter_mut().zip(members) {
            let (tokens, scale) = (departures.select(Axis(0), &rows), 1.0 / rows.len() as f32);
            mean.zip_mut_with(&tokens.sum_axis(Axis(0)), |byte, sum| {
                *byte = (sum * scale * STEPS).round() as i8
            });
            cells.energies.push(tokens.pow2().sum() * scale);
            cells.names.push(name.to_owned());
        }
        cells
    }
}
