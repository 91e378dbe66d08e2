//! Distances between profiles: √(1 − r + (difference in clarity)²), where r is the correlation between two speakers'
//! tokens of the same sound in the same word.

use std::collections::HashMap;

use rayon::prelude::*;

use super::profile::{Cells, Profile, STEPS};
use crate::simd;

/// The correlation by phone alone counts as this many shared sounds of words. It decides when there are none.
const PHONE_WEIGHT: f64 = 10.0;

/// The distance between every two profiles, in the order of [`pairs`](crate::structure::pairs). It is NaN where one
/// is missing, or they have no phone in common.
pub fn accent_distances(profiles: &[Option<&Profile>]) -> Vec<f64> {
    let words = Index::new(profiles.iter().map(|profile| profile.map(|profile| &profile.by_word)));
    let phones = Index::new(profiles.iter().map(|profile| profile.map(|profile| &profile.by_phone)));
    let from = |first: usize| -> Vec<f64> {
        let clarity = |speaker: usize| profiles[speaker].map_or(f64::NAN, |profile| profile.clarity);
        let distance = |((second, word), phone): ((usize, Agreement), Agreement)| {
            let by_word = if word.cells > 0.0 { word.cells * word.correlation } else { 0.0 };
            let correlation = (by_word + PHONE_WEIGHT * phone.correlation) / (word.cells + PHONE_WEIGHT);
            // `max` takes an unknown clarity for no difference.
            let unclear = (clarity(first) - clarity(second)).powi(2).max(0.0);
            (1.0 - correlation.clamp(-1.0, 1.0) + unclear).sqrt()
        };
        (first + 1..).zip(words.with_later(first)).zip(phones.with_later(first)).map(distance).collect()
    };
    (0..profiles.len()).into_par_iter().map(from).collect::<Vec<_>>().concat()
}

struct Agreement {
    correlation: f64,
    cells: f64,
}

/// Every speaker's cells, with a number in place of each name.
struct Index<'a> {
    speakers: Vec<Option<(&'a Cells, Vec<u32>)>>,
    names: usize,
}

impl<'a> Index<'a> {
    fn new(speakers: impl Iterator<Item = Option<&'a Cells>>) -> Self {
        let mut numbers: HashMap<&str, u32> = HashMap::new();
        let mut number = |name: &'a String| {
            let next = numbers.len() as u32;
            *numbers.entry(name).or_insert(next)
        };
        let speakers = speakers
            .map(|cells| cells.map(|cells| (cells, cells.names.iter().map(&mut number).collect())))
            .collect();
        Self { speakers, names: numbers.len() }
    }

    fn with_later(&self, first: usize) -> Vec<Agreement> {
        let mut rows = vec![None; self.names];
        for (row, &number) in self.speakers[first].iter().flat_map(|(_, numbers)| numbers).enumerate() {
            rows[number as usize] = Some(row as u16);
        }
        let with = |other: &Option<(&Cells, Vec<u32>)>| match (&self.speakers[first], other) {
            (Some((own, _)), Some((theirs, numbers))) => simd::vectorised(
                #[inline(always)]
                || agreement(own, &rows, theirs, numbers),
            ),
            _ => Agreement { correlation: f64::NAN, cells: 0.0 },
        };
        self.speakers[first + 1..].iter().map(with).collect()
    }
}

/// `rows` finds a cell of `own` by its number, and `numbers` are those of `theirs`.
#[inline(always)]
fn agreement(own: &Cells, rows: &[Option<u16>], theirs: &Cells, numbers: &[u32]) -> Agreement {
    let width = own.means.ncols();
    let [own_means, their_means] = [own, theirs].map(|cells| cells.means.as_slice().expect("made in rows"));
    let (mut products, mut energies, mut cells) = (0_i64, [0.0; 2], 0.0);
    for (their_row, &number) in numbers.iter().enumerate() {
        let Some(row) = rows[number as usize].map(usize::from) else { continue };
        let mut product = 0_i32;
        for (&a, &b) in
            own_means[row * width..][..width].iter().zip(&their_means[their_row * width..][..width])
        {
            product += i32::from(a) * i32::from(b);
        }
        products += i64::from(product);
        energies[0] += f64::from(own.energies[row]);
        energies[1] += f64::from(theirs.energies[their_row]);
        cells += 1.0;
    }
    Agreement {
        correlation: products as f64 / f64::from(STEPS * STEPS) / (energies[0] * energies[1]).sqrt(),
        cells,
    }
}
