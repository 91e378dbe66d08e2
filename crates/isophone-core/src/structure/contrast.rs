//! What is compared, and everything that is reported about one pair.

use serde::{Deserialize, Serialize};

use super::model::Estimate;

/// Phones nearer than this overlap heavily: even the best boundary misplaces a fifth of their tokens.
pub const SMALL_DISTANCE: f64 = 0.6;
/// A merger is not claimed on fewer tokens of either phone than this.
pub const ENOUGH_TOKENS: usize = 10;
/// A difference is reliable below the first p-value, and not found from the second.
const RELIABLE: f64 = 0.01;
const NOT_FOUND: f64 = 0.05;

/// In IPA, and in SAMPA.
const LENGTH_MARKS: [char; 3] = ['ː', 'ˑ', ':'];

/// The surroundings that make a vowel's tokens a category of their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Environment {
    Plain,
    BeforeRhotic,
    BeforeLateral,
    BeforeNasal,
    /// Unstressed, or in a function word.
    Weak,
}

/// How much is reported about a category. All of them inform the model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Role {
    Unreported,
    /// It is compared with the categories of its own environment.
    AmongItsLike,
    /// It is also compared with every other phone of the structure.
    InStructure,
}

/// The tokens that count as one phone.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Category {
    pub name: String,
    /// The label that it is part of, such as `IH` for `IH+N`.
    pub phone: String,
    pub tokens: usize,
    pub is_consonant: bool,
    /// `None` for a label that stays whole.
    pub environment: Option<Environment>,
    pub role: Role,
    /// For a label with a length mark: the name that it would have without.
    pub short_form: Option<String>,
}

impl Category {
    /// A label that stays whole and is compared with all others.
    pub fn whole(name: String, tokens: usize) -> Self {
        let short_form = name
            .contains(LENGTH_MARKS)
            .then(|| name.replace(LENGTH_MARKS, ""))
            .filter(|short| !short.is_empty());
        Self {
            phone: name.clone(),
            name,
            tokens,
            is_consonant: false,
            environment: None,
            role: Role::InStructure,
            short_form,
        }
    }

    /// When speakers are compared, a category outside the structure joins its phone.
    pub(super) fn compared_as(&self) -> &String {
        if self.role == Role::InStructure { &self.name } else { &self.phone }
    }

    /// Whether their labels differ only by a length mark.
    pub fn differs_in_length(&self, other: &Self) -> bool {
        self.short_form.as_ref() == Some(&other.name) || other.short_form.as_ref() == Some(&self.name)
    }

    /// Whether a verdict on the two would compare like with like.
    pub fn is_like(&self, other: &Self) -> bool {
        match (self.environment, other.environment) {
            (Some(own), Some(theirs)) => own == theirs && self.is_consonant == other.is_consonant,
            (Some(only), None) | (None, Some(only)) => only == Environment::Plain,
            (None, None) => true,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Verdict {
    /// Reliably different, and far enough apart to tell most tokens.
    Distinct,
    /// Reliably different, but overlapping.
    Close,
    /// No difference is found, and there is room for only a small one.
    Merged,
    Unclear,
}

impl Verdict {
    /// `may_merge` is false where there are too few tokens, or the recording could hide a contrast.
    pub(super) fn of(estimate: &Estimate, may_merge: bool) -> Self {
        match estimate.p_value {
            p if p < RELIABLE && estimate.distance >= SMALL_DISTANCE => Self::Distinct,
            p if p < RELIABLE => Self::Close,
            p if p >= NOT_FOUND && estimate.high < SMALL_DISTANCE && may_merge => Self::Merged,
            _ => Self::Unclear,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Distinct => "distinct",
            Self::Close => "close",
            Self::Merged => "merged",
            Self::Unclear => "unclear",
        }
    }
}

/// One pair of categories in one speaker. A value that cannot be estimated is NaN.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Contrast {
    /// Places among the speaker's categories, the earlier first.
    pub pair: [usize; 2],
    pub estimate: Estimate,
    /// Adjusted for the speaker's other pairs.
    pub p_adjusted: f64,
    /// `None` unless the two are [alike](Category::is_like).
    pub verdict: Option<Verdict>,
    /// Between Gaussians of token means, uncorrected, as the field reports it.
    pub bhattacharyya: f64,
    /// On token means, as R's `manova` gives it.
    pub pillai: f64,
    /// What `pillai` averages when the two are one phone.
    pub pillai_chance: f64,
}
