//! A token with its sound over time, while its speaker is being measured.

use std::ops::Range;

use isophone_core::structure::path;
use ndarray::{Array2, ArrayView2, Axis};
use smol_str::{SmolStr, StrExt};

use super::context::Context;
use super::labelling::Labelling;
use super::token::{Measures, Token};
use crate::language::phones::Class;

pub(super) struct Cut {
    /// Its category and measures are filled in once the speaker's tokens are all there.
    pub token: Token,
    /// In each band, narrowest first.
    pub courses: Vec<Course>,
    /// The word in lower case.
    pub word: SmolStr,
    /// Whether the previous and the next phone are in that word.
    pub in_word: [bool; 2],
    /// Its label as written, if a rule changed that.
    pub recoded_from: Option<SmolStr>,
    /// Whether its pitch and formants are measured from the audio.
    pub is_tracked: bool,
}

/// One token in one band.
pub(super) struct Course {
    pub path: Vec<f64>,
    /// Those that its static scores are taken from.
    pub frames: Array2<f64>,
}

impl Cut {
    /// With no course yet. `None` if the token is to be left out.
    pub fn of(file: &SmolStr, context: &Context, labelling: &Labelling) -> Option<Self> {
        let phone = labelling.phone(context)?;
        let token = Token {
            file: file.clone(),
            word: context.word.into(),
            phone: phone.into(),
            category: context.category.into(),
            class: Class::Unknown,
            previous: labelling.plain(context.previous).into(),
            next: labelling.plain(context.next).into(),
            previous_word: context.previous_word.into(),
            next_word: context.next_word.into(),
            stress: context.stress,
            start: context.start,
            end: context.end,
            measures: Measures { duration: context.duration, ..Measures::default() },
        };
        Some(Self {
            token,
            courses: Vec::new(),
            is_tracked: false,
            word: context.word.to_lowercase_smolstr(),
            in_word: [context.previous_in_word, context.next_in_word],
            recoded_from: (phone != labelling.plain(context.label)).then(|| context.label.into()),
        })
    }
}

impl Course {
    /// The token covers `span` of `frames`, and `steady` are the frames for its static scores.
    pub fn of<T: Copy + Into<f64>>(frames: ArrayView2<T>, span: Range<f64>, steady: ArrayView2<T>) -> Self {
        Self { path: path(frames, span), frames: steady.mapv(Into::into) }
    }

    pub fn mean(&self) -> Vec<f64> {
        self.frames.mean_axis(Axis(0)).expect("at least one frame").into_raw_vec_and_offset().0
    }
}
