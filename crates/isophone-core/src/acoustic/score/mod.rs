//! How well each phone, word and sentence was said.

pub mod evidence;
pub mod phone_scorer;
pub mod predictors;
pub mod ratings;
pub mod regression;
pub mod rivals;
pub mod scorer;
