//! What one speaker says in one recording.

use serde::{Deserialize, Serialize};

use crate::labels::{self, Annotation, Interval};
use crate::transcripts::Turn;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Transcript {
    Text(String),
    /// Stretches of the recording, each with what is said in it.
    Utterances(Vec<Interval>),
    /// Everyone's turns in order, with rough times or none. Those of `speaker` are wanted, or all if that is `None`.
    Turns {
        turns: Vec<Turn>,
        speaker: Option<String>,
    },
}

impl Transcript {
    /// What the speaker says, with a line for each utterance or turn.
    pub fn text(&self) -> String {
        let lines: Vec<&str> = match self {
            Self::Text(text) => vec![text],
            Self::Utterances(utterances) => utterances.iter().map(|one| one.label.as_str()).collect(),
            Self::Turns { turns, speaker } => {
                let own = turns.iter().filter(|turn| speaker.is_none() || turn.speaker == *speaker);
                own.map(|turn| turn.text.as_str()).collect()
            }
        };
        lines.join("\n")
    }

    /// The speaker's utterances or turns that have times.
    pub fn into_intervals(self) -> Vec<Interval> {
        match self {
            Self::Text(_) => Vec::new(),
            Self::Utterances(utterances) => utterances,
            Self::Turns { turns, speaker } => {
                let is_own = |tier: &labels::Tier| speaker.is_none() || tier.speaker == speaker;
                let tiers = tiers_of_turns(turns).tiers.into_iter().filter(is_own);
                tiers.flat_map(|tier| tier.intervals).collect()
            }
        }
    }
}

/// Who speaks when, as far as that is known. A turn with no end lasts until the next one starts.
pub(super) fn tiers_of_turns(mut turns: Vec<Turn>) -> Annotation {
    /// For the last turn, whose length can only be guessed.
    const SECONDS_A_WORD: f64 = 0.4;
    let mut next_start = None;
    for turn in turns.iter_mut().rev() {
        let guess = |start| start + SECONDS_A_WORD * turn.text.split_whitespace().count() as f64;
        turn.end = turn.end.or(next_start).or(turn.start.map(guess));
        next_start = turn.start;
    }
    labels::script_annotation(turns.into_iter().map(|turn| (turn.speaker.clone().unwrap_or_default(), turn)))
}
