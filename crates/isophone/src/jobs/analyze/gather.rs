//! One speaker's tokens as they are gathered, and the small summary that outlives them.

use std::collections::BTreeSet;

use isophone_core::features::Band;
use isophone_core::structure::{Contrast, Recipe, Selection, Structure, Tokens};
use ndarray::ArrayView2;
use serde::{Deserialize, Serialize};

use super::context::Context;
use super::labelling::Labelling;
use super::token::{Measures, Token};

/// Tokens in one or two bands, with their rows of `tokens.csv`.
pub(super) struct Gathered {
    /// The same tokens in each band, narrowest first.
    bands: Vec<Tokens>,
    /// Those that are reported, still without their measures.
    rows: Vec<Token>,
    /// Whether each token is reported, and so has a row.
    has_row: Vec<bool>,
    reported: BTreeSet<String>,
}

/// All that the rest of the job needs to know about a speaker.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Summary {
    pub structure: Structure,
    pub contrasts: Vec<Contrast>,
    /// For comparing a wide-band speaker with narrower ones.
    pub telephone_structure: Option<Structure>,
    pub split_half_distance: f64,
    /// Those that are reported.
    pub tokens: Vec<Token>,
    /// The names of the values in each token's mean.
    pub features: Vec<String>,
    /// Why no edge is known, if none is.
    pub failure: Option<String>,
    /// `None` when the frames did not come from our front end.
    pub band: Option<Band>,
    pub recordings: usize,
    pub seconds: f64,
}

/// A token that was added, and what it counts as.
pub(super) struct Row<'a> {
    pub file: &'a str,
    pub phone: &'a str,
    pub context: Context<'a>,
}

impl Gathered {
    pub fn new(bands: usize, dimensions: usize, recipe: Recipe) -> Self {
        let tokens = Tokens::new(dimensions).keeping_frames(recipe.mixtures > 1);
        Self { bands: vec![tokens; bands], rows: Vec::new(), has_row: Vec::new(), reported: BTreeSet::new() }
    }

    /// Adds a token's frames in each band. Pass the rows to [`Self::describe`] afterwards, in the same order.
    pub fn add<'a, T: Copy + Into<f64> + 'a>(
        &mut self,
        row: &Row,
        frames: impl IntoIterator<Item = ArrayView2<'a, T>>,
    ) {
        let word = row.context.word.to_lowercase();
        self.bands.iter_mut().zip(frames).for_each(|(tokens, frames)| tokens.add(row.phone, &word, frames));
    }

    pub fn describe(&mut self, rows: &[Row], labelling: &Labelling) {
        self.has_row.extend(rows.iter().map(|row| labelling.is_reported(row.phone)));
        let rows: Vec<&Row> = rows.iter().filter(|row| labelling.is_reported(row.phone)).collect();
        let phones: BTreeSet<&str> = rows.iter().map(|row| row.phone).collect();
        self.reported.extend(phones.into_iter().map(str::to_owned));
        self.rows.extend(rows.iter().map(|Row { file, phone, context }| Token {
            file: (*file).into(),
            word: context.word.into(),
            phone: (*phone).into(),
            previous: labelling.plain(context.previous).into(),
            next: labelling.plain(context.next).into(),
            stress: context.stress,
            start: context.start,
            end: context.end,
            measures: Measures::default(),
        }));
    }

    pub fn append(&mut self, later: Self) {
        self.bands.iter_mut().zip(later.bands).for_each(|(tokens, later)| tokens.append(later));
        self.rows.extend(later.rows);
        self.has_row.extend(later.has_row);
        self.reported.extend(later.reported);
    }

    pub fn is_empty(&self) -> bool {
        self.reported.is_empty()
    }

    pub fn phones(&self) -> impl Iterator<Item = &str> {
        self.bands[0].phones()
    }

    pub fn dimensions(&self) -> usize {
        self.bands[0].dimensions()
    }

    /// Forgets the wide band, which this speaker turned out not to have.
    pub fn keep_narrowest_band(&mut self) {
        self.bands.truncate(1);
    }

    /// Analyses the widest band. The caller fills in the facts about the audio.
    pub fn summarise(mut self, columns: &[String], recipe: Recipe) -> Summary {
        self.bands.iter_mut().for_each(|tokens| tokens.report_only(self.reported.clone()));
        let (widest, narrower) = self.bands.split_last().expect("at least one band");
        let half = |selection| Structure::of(widest, selection, recipe);
        let ((structure, contrasts, failure), (split_half, telephone_structure)) = rayon::join(
            || Structure::with_contrasts(widest, recipe),
            || {
                let split_half = half(Selection::FirstHalf).compare(&half(Selection::SecondHalf));
                (split_half, narrower.first().map(|tokens| Structure::of(tokens, Selection::All, recipe)))
            },
        );
        let means = widest.means();
        let means = means.rows().into_iter().zip(&self.has_row).filter(|(_, kept)| **kept);
        self.rows.iter_mut().zip(means).for_each(|(token, (mean, _))| token.measures.mean = mean.to_vec());
        Summary {
            structure,
            contrasts,
            telephone_structure,
            split_half_distance: split_half.distance,
            tokens: self.rows,
            features: columns.to_vec(),
            failure: failure.map(|failure| failure.to_string()),
            band: None,
            recordings: 0,
            seconds: f64::NAN,
        }
    }
}
