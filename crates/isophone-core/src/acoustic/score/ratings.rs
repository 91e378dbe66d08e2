//! The scores that experts give, and that the scorer estimates.

/// What experts made of an utterance.
#[derive(Clone, Debug)]
pub struct Ratings {
    /// 0–2, for each phone in order.
    pub phones: Vec<f32>,
    /// 0–10, for each word.
    pub words: Vec<f32>,
    /// 0–10: accuracy, fluency, prosody and total.
    pub sentence: [f32; 4],
}

/// A phone's rating, its word's, and the four of its sentence.
pub const ESTIMATES: usize = 6;
/// The top of each rating's scale.
pub const SCALES: [f32; ESTIMATES] = [2.0, 10.0, 10.0, 10.0, 10.0, 10.0];
