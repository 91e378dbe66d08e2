//! Phones as numbers, and the classes that frames are scored against.

use std::ops::Range;

/// A phone's place in a model's phone set.
pub type Phone = u16;

/// One way to say a word. With no phones it stands for any sound, such as laughter.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pronunciation {
    pub phones: Vec<Phone>,
    /// How much better than the others it must fit to be chosen, in the search's scores.
    pub cost: f32,
}

impl From<Vec<Phone>> for Pronunciation {
    fn from(phones: Vec<Phone>) -> Self {
        Self { phones, cost: 0.0 }
    }
}

/// The pronunciations of one word, the usual one first.
pub type Variants = Vec<Pronunciation>;

pub const STATES_PER_PHONE: usize = 3;

/// The sounds that frames are scored against: silence, anything else, then three for each phone.
pub type Class = u16;
pub const SILENCE: Class = 0;
pub const OTHER: Class = 1;

pub fn class_count(phones: usize) -> usize {
    2 + STATES_PER_PHONE * phones
}

/// The classes of a phone's beginning, middle and end.
pub fn classes_of(phone: Phone) -> Range<usize> {
    class_count(phone.into())..class_count(usize::from(phone) + 1)
}

pub fn phone_of(class: Class) -> Option<Phone> {
    class.checked_sub(2).map(|offset| offset / STATES_PER_PHONE as u16)
}
