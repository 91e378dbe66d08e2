//! Phones as numbers, and the classes that frames are scored against.

use std::ops::Range;

/// A phone's place in a model's phone set.
pub type Phone = u16;

/// The pronunciations of one word. An empty one stands for any sound, such as laughter.
pub type Variants = Vec<Vec<Phone>>;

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
