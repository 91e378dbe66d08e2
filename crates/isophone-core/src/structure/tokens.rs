//! One speaker's frames, reduced as they arrive to what their phones' Gaussians need.

use std::collections::BTreeMap;

use ndarray::{Array1, Array2, ArrayView1, ArrayView2};
use rayon::prelude::*;

use super::forms::{Packed, pack, packed_length};
use crate::linalg::{gram, mean_and_scatter};
use crate::simd;

/// Which of each phone's tokens to use. The halves take alternate tokens.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Selection {
    All,
    FirstHalf,
    SecondHalf,
}

impl Selection {
    pub(super) fn has(self, position: usize) -> bool {
        match self {
            Self::All => true,
            Self::FirstHalf => position.is_multiple_of(2),
            Self::SecondHalf => !position.is_multiple_of(2),
        }
    }
}

#[derive(Clone, Debug)]
struct Entry {
    frames: usize,
    /// Its row in `Tokens::means`.
    row: usize,
}

#[derive(Clone, Debug, Default)]
struct Phone {
    tokens: Vec<Entry>,
    /// The scatter of frames about their own token's mean, in each half. It is empty while it is zero.
    within: [Vec<f64>; 2],
    /// Every frame, when mixtures are to be fitted.
    frames: Vec<f64>,
}

/// Labelled stretches of frames, or rows of measurements, from one speaker.
#[derive(Clone, Debug)]
pub struct Tokens {
    dimensions: usize,
    keeps_frames: bool,
    phones: BTreeMap<String, Phone>,
    means: Vec<f64>,
    deviations: Vec<f64>,
}

/// Some vectors' count, mean, and scatter about that mean.
#[derive(Clone, Debug)]
pub(super) struct Sample {
    pub count: f64,
    pub mean: Array1<f64>,
    pub scatter: Packed,
}

impl Sample {
    pub fn of(rows: ArrayView2<f64>) -> Self {
        let (mean, scatter) = mean_and_scatter(rows);
        Self { count: rows.nrows() as f64, mean, scatter: pack(scatter.view()) }
    }
}

pub(super) struct PhoneSummary<'a> {
    pub name: &'a str,
    pub frames: Sample,
    /// Of the tokens' means.
    pub tokens: Sample,
    /// Σ (frames of a token)² / (all frames)²: one over the effective number of tokens.
    pub concentration: f64,
}

impl Tokens {
    pub fn new(dimensions: usize) -> Self {
        Self {
            dimensions,
            keeps_frames: false,
            phones: BTreeMap::new(),
            means: Vec::new(),
            deviations: Vec::new(),
        }
    }

    /// Also stores every frame, as mixtures need.
    pub fn keeping_frames(self, keeps_frames: bool) -> Self {
        Self { keeps_frames, ..self }
    }

    /// Adds a token. `frames` has at least one row, and finite values.
    pub fn add<T: Copy + Into<f64>>(&mut self, phone: &str, frames: ArrayView2<T>) {
        assert!(
            frames.nrows() > 0 && frames.ncols() == self.dimensions,
            "a token's frames have the wrong shape"
        );
        let phone = match self.phones.get_mut(phone) {
            Some(known) => known,
            None => self.phones.entry(phone.to_owned()).or_default(),
        };
        let (row, frames) = (self.means.len() / self.dimensions, frames.as_standard_layout());
        let rows = frames.as_slice().expect("standard layout").chunks_exact(self.dimensions);

        self.means.resize((row + 1) * self.dimensions, 0.0);
        let mean = &mut self.means[row * self.dimensions..];
        for frame in rows.clone() {
            mean.iter_mut().zip(frame).for_each(|(sum, &value)| *sum += value.into());
        }
        mean.iter_mut().for_each(|sum| *sum /= frames.nrows() as f64);
        if frames.nrows() > 1 {
            self.deviations.clear();
            for frame in rows {
                self.deviations.extend(frame.iter().zip(&*mean).map(|(&value, mean)| value.into() - mean));
            }
            add_scatter(&mut phone.within[phone.tokens.len() % 2], &mut self.deviations, self.dimensions);
        }
        if self.keeps_frames {
            phone.frames.extend(frames.iter().map(|&value| value.into()));
        }
        phone.tokens.push(Entry { frames: frames.nrows(), row });
    }

    /// Adds another collection's tokens after these.
    pub fn append(&mut self, other: Self) {
        let offset = self.len();
        self.means.extend(other.means);
        for (name, mut later) in other.phones {
            for token in &mut later.tokens {
                token.row += offset;
            }
            let Some(phone) = self.phones.get_mut(&name) else {
                self.phones.insert(name, later);
                continue;
            };
            for (half, within) in later.within.into_iter().enumerate() {
                match &mut phone.within[(half + phone.tokens.len()) % 2] {
                    sums if sums.is_empty() => *sums = within,
                    sums => sums.iter_mut().zip(within).for_each(|(sum, more)| *sum += more),
                }
            }
            phone.tokens.extend(later.tokens);
            phone.frames.extend(later.frames);
        }
    }

    pub fn len(&self) -> usize {
        self.means.len() / self.dimensions.max(1)
    }

    pub fn is_empty(&self) -> bool {
        self.means.is_empty()
    }

    pub fn dimensions(&self) -> usize {
        self.dimensions
    }

    fn mean_of(&self, token: &Entry) -> ArrayView1<'_, f64> {
        self.means[token.row * self.dimensions..][..self.dimensions].into()
    }

    /// The phones that have a token in the selection, in order of name.
    pub(super) fn summaries<'a>(&'a self, selection: Selection) -> Vec<PhoneSummary<'a>> {
        let summary = |&(name, phone): &(&'a String, &Phone)| {
            let chosen: Vec<&Entry> = selected(phone, selection).collect();
            if chosen.is_empty() {
                return None;
            }
            let values = chosen.iter().flat_map(|token| self.mean_of(token)).copied().collect();
            let mut means =
                Array2::from_shape_vec((chosen.len(), self.dimensions), values).expect("whole rows");
            let tokens = Sample::of(means.view());
            let lengths: Array1<f64> = chosen.iter().map(|token| token.frames as f64).collect();
            let count = lengths.sum();
            let mean = lengths.dot(&means) / count;
            for (mut row, length) in means.rows_mut().into_iter().zip(&lengths) {
                row.zip_mut_with(&mean, |value, mean| *value = (*value - mean) * length.sqrt());
            }
            let mut scatter = pack(gram(means.view()).view());
            for half in (0..2).filter(|&half| selection.has(half)) {
                scatter.iter_mut().zip(&phone.within[half]).for_each(|(sum, more)| *sum += more);
            }
            let concentration = lengths.dot(&lengths) / count.powi(2);
            Some(PhoneSummary { name, frames: Sample { count, mean, scatter }, tokens, concentration })
        };
        self.phones.iter().collect::<Vec<_>>().par_iter().filter_map(summary).collect()
    }

    /// A phone's selected frames. There are none unless they were kept.
    pub(super) fn frames_of(&self, phone: &str, selection: Selection) -> Array2<f64> {
        let (phone, mut values) = (&self.phones[phone], Vec::new());
        let mut rest = phone.frames.as_slice();
        for (position, token) in phone.tokens.iter().enumerate() {
            let frames = rest.split_off(..token.frames * self.dimensions);
            values.extend(frames.filter(|_| selection.has(position)).unwrap_or_default());
        }
        Array2::from_shape_vec((values.len() / self.dimensions, self.dimensions), values).expect("whole rows")
    }
}

/// Adds the outer product of each row of `size` values to a packed matrix, which may start empty.
fn add_scatter(packed: &mut Vec<f64>, rows: &mut Vec<f64>, size: usize) {
    const LANES: usize = 4;
    packed.resize(packed_length(size), 0.0);
    // The last lanes of a row run on into the next, and those sums are dropped.
    let count = rows.len() / size;
    rows.extend([0.0; LANES]);
    simd::vectorised(
        #[inline(always)]
        || {
            for index in 0..size {
                let groups = packed[packed_length(index)..packed_length(index + 1)].chunks_mut(LANES);
                for (group, totals) in groups.enumerate() {
                    let mut sums = [0.0; LANES];
                    for start in (0..count).map(|row| row * size) {
                        let (scale, values) = (rows[start + index], &rows[start + group * LANES..][..LANES]);
                        for (sum, value) in sums.iter_mut().zip(values) {
                            *sum += scale * value;
                        }
                    }
                    totals.iter_mut().zip(sums).for_each(|(total, sum)| *total += sum);
                }
            }
        },
    );
}

fn selected(phone: &Phone, selection: Selection) -> impl Iterator<Item = &Entry> {
    phone
        .tokens
        .iter()
        .enumerate()
        .filter(move |(position, _)| selection.has(*position))
        .map(|(_, token)| token)
}
