//! One speaker's results.

use serde::{Deserialize, Serialize};

use crate::features::Band;
use crate::structure::compare::Structure;
use crate::structure::contrast::Contrast;
use crate::structure::pairing::{pair_index, pairs};

/// With fewer tokens than this, a phone's distances say little.
pub const ENOUGH_TOKENS: usize = 5;
const CLOSEST_LISTED: usize = 15;

#[derive(Debug, Serialize, Deserialize)]
pub struct SpeakerResult {
    pub name: String,
    pub structure: Structure,
    /// One for each edge.
    pub contrasts: Vec<Contrast>,
    pub split_half_distance: f64,
    pub band: Option<Band>,
    /// Why no edge is known, if none is.
    pub failure: Option<String>,
}

impl SpeakerResult {
    /// Which of this speaker's edges joins these phones.
    pub fn edge_of(&self, phones: &[String; 2]) -> Option<usize> {
        let place = |phone| self.structure.phones.binary_search(phone).ok();
        let index = pair_index(self.structure.phones.len(), place(&phones[0])?, place(&phones[1])?);
        self.structure.edges[index].length.is_finite().then_some(index)
    }

    /// The least tokens for a phone to count as measured. A word list has to make do with what it has.
    pub fn enough_tokens(&self) -> usize {
        let plentiful = self.structure.tokens.iter().filter(|&&count| count >= ENOUGH_TOKENS).count();
        if plentiful >= 2 { ENOUGH_TOKENS } else { 1 }
    }

    /// The closest pairs that have enough tokens, each as its two phones and its edge.
    pub fn closest(&self) -> Vec<((usize, usize), usize)> {
        let (Structure { phones, tokens, edges, .. }, enough) = (&self.structure, self.enough_tokens());
        let mut closest: Vec<_> = pairs(phones.len()).zip(0..).collect();
        closest.retain(|&((a, b), edge): &(_, usize)| {
            edges[edge].length.is_finite() && tokens[a].min(tokens[b]) >= enough
        });
        // The upper end breaks ties, and keeps pairs that are merely uncertain from the top of the list.
        let closeness = |edge: usize| edges[edge].length + self.contrasts[edge].high.max(edges[edge].length);
        closest.sort_by(|a, b| closeness(a.1).total_cmp(&closeness(b.1)));
        closest.truncate(CLOSEST_LISTED);
        closest
    }
}
