//! The vowels of a table that has formants.

use isophone_core::statistics::median;
use isophone_core::tracks::{POINTS, VowelTrack, percent};
use isophone_io::table::Sheet;

use crate::jobs::analyze::token::Vowel;

/// A table's F1, F2, F3 and pitch. The last two are empty if it lacks them.
pub(crate) struct FormantColumns([Vec<f64>; 4]);

impl FormantColumns {
    /// `None` unless the table has F1 and F2, under those names or as the first two of the `measured` columns
    /// that begin with them, such as `F1_50` and `F2_50`.
    pub fn of(sheet: &Sheet, measured: &[String]) -> Option<Self> {
        let numbers = |name: &str| {
            let chosen = measured.iter().find(|column| column.to_lowercase().starts_with(name));
            let is_formant =
                |column: &&String| !column[name.len()..].starts_with(|next: char| next.is_ascii_digit());
            sheet.numbers(sheet.find(chosen.filter(is_formant).map_or(name, String::as_str))?).ok()
        };
        Some(Self([
            numbers("f1")?,
            numbers("f2")?,
            numbers("f3").unwrap_or_default(),
            numbers("f0").unwrap_or_default(),
        ]))
    }

    /// Several rows are a track, evenly spread through the token.
    pub fn vowel(&self, rows: &[usize]) -> Vowel {
        let value = |column: usize, row: usize| self.0[column].get(row).copied().unwrap_or(f64::NAN);
        let at = |column: usize, point: usize| {
            let position = (percent(point) * (rows.len() + 1)) as f64 / 100.0 - 1.0;
            let position = position.clamp(0.0, (rows.len() - 1) as f64);
            let [before, after] =
                [position.floor(), position.ceil()].map(|row| value(column, rows[row as usize]));
            (before + position.fract() * (after - before)) as f32
        };
        if rows.len() < 3 {
            let [f1, f2, f3, pitch] =
                [0, 1, 2, 3].map(|column| median(rows.iter().map(|&row| value(column, row))));
            return Vowel { formants: [f1, f2, f3], pitch, track: None, is_suspect: false };
        }
        Vowel::tracked(VowelTrack {
            pitch: std::array::from_fn(|point| at(3, point)),
            formants: std::array::from_fn::<_, POINTS, _>(|point| [0, 1, 2].map(|column| at(column, point))),
            fourth: f32::NAN,
            agreement: f32::NAN,
        })
    }
}
