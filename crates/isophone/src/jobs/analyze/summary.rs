//! From one speaker's tokens to the summary that outlives their frames.

use isophone_core::features::Band;
use isophone_core::quality::Conditions;
use isophone_core::structure::{Observation, Recipe, Selection, Speech, Structure, System};
use isophone_core::vowels::VowelSpace;
use serde::{Deserialize, Serialize};

use super::accent::Spoken;
use super::categories::{Sorting, sort_into_categories};
use super::course::Cut;
use super::labelling::Labelling;
use super::token::Token;
use super::vowels::vowel_space;

/// All that the rest of the job needs to know about a speaker.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Summary {
    pub system: System,
    /// For comparing a wide-band speaker with narrower ones.
    pub telephone_structure: Option<Structure>,
    pub split_half_distance: f64,
    /// Those that are reported.
    pub tokens: Vec<Token>,
    /// The names of the values in each token's mean.
    pub features: Vec<String>,
    pub is_english: bool,
    /// From all of their vowels, reported or not.
    pub vowels: Option<VowelSpace>,
    pub recorded: Recorded,
    /// What their accent is measured on, whichever phones are reported. Empty without audio.
    pub spoken: Vec<Spoken>,
    /// With `--split-by`, the person whose style or session this is.
    pub part_of: Option<String>,
}

/// Facts about a speaker's audio.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Recorded {
    /// `None` when the frames did not come from our front end.
    pub band: Option<Band>,
    pub recordings: usize,
    pub seconds: f64,
    pub conditions: Conditions,
    /// Seconds that were added to the times of labels that lagged.
    pub lag: f64,
    /// Tokens left out because someone else was speaking.
    pub overlapped: usize,
    /// Whether hardly any of their many phones differ, which is no fact about a speaker.
    pub labels_explain_little: bool,
}

impl Recorded {
    /// For a table of measurements.
    pub const UNKNOWN: Self = Self {
        band: None,
        recordings: 0,
        seconds: f64::NAN,
        conditions: Conditions::UNKNOWN,
        lag: f64::NAN,
        overlapped: 0,
        labels_explain_little: false,
    };

    fn could_hide_a_contrast(&self) -> bool {
        self.labels_explain_little || !self.conditions.faults().is_empty()
    }
}

impl Summary {
    /// Analyses the widest band. `None` if no token is of the chosen phones.
    pub fn of(
        mut cuts: Vec<Cut>,
        features: Vec<String>,
        recorded: Recorded,
        labelling: &Labelling,
        recipe: Recipe,
    ) -> Option<Self> {
        let Sorting { categories, places, has_rows, is_english } = sort_into_categories(&mut cuts, labelling);
        if !has_rows.contains(&true) {
            return None;
        }
        let vowels = vowel_space(&mut cuts, &categories, &has_rows);
        let widest = cuts[0].courses.len() - 1;
        let observed = |band: usize| -> Vec<Observation> {
            let tokens =
                cuts.iter().zip(&places).map(|(Cut { token, courses, word, .. }, &category)| Observation {
                    category,
                    previous: &token.previous,
                    next: &token.next,
                    word,
                    path: &courses[band].path,
                    duration: token.measures.duration.unwrap_or(f64::NAN),
                    frames: courses[band].frames.view(),
                });
            tokens.collect()
        };
        let speech = Speech { categories: &categories, tokens: &observed(widest), recipe };
        let (system, (split_half, telephone_structure)) = rayon::join(
            || speech.system(!recorded.could_hide_a_contrast()),
            || {
                let halves =
                    speech.structure(Selection::FirstHalf).compare(&speech.structure(Selection::SecondHalf));
                (
                    halves,
                    (widest > 0).then(|| {
                        Speech { categories: &categories, tokens: &observed(0), recipe }
                            .structure(Selection::All)
                    }),
                )
            },
        );
        let measured = |(Cut { mut token, courses, .. }, _): (Cut, &usize)| {
            token.measures.mean = courses[widest].mean();
            token
        };
        let tokens =
            cuts.into_iter().zip(&places).filter(|(_, place)| has_rows[**place]).map(measured).collect();
        Some(Self {
            system,
            telephone_structure,
            split_half_distance: split_half.distance,
            tokens,
            features,
            is_english,
            vowels,
            recorded,
            spoken: Vec::new(),
            part_of: None,
        })
    }
}
