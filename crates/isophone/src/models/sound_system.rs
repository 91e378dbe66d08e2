//! A learner's phone structure beside that of model speakers (Minematsu's figure 3).
//!
//! The cepstra come from the acoustic model's own mel frames, which are all that `train` keeps. They and the
//! middle of a phone differ a little from those of `analyze`, and must stay as they are: models store a reference.

use std::collections::BTreeMap;
use std::ops::Range;

use isophone_core::acoustic::MEL;
use isophone_core::features::{Band, BandEvidence, cepstra_of};
use isophone_core::structure::{Recipe, Selection, Structure, Tokens, Tree, pair_index, pairs, square};
use isophone_report::figure::{Figure, Groups, tree_reaching};
use ndarray::{ArrayView2, s};
use serde::{Deserialize, Serialize};

use crate::language::articulation::Phrasebook;
use crate::language::stress::split_stress;

const CEPSTRA: usize = 12;
/// With fewer tokens the slope on the reference is mostly chance.
const FEWEST_TOKENS: usize = 60;
/// Tokens that a phone needs to be drawn in a tree.
const TOKENS_TO_DRAW: usize = 3;

/// A structure in each band that a speaker, or a group, has.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct SoundSystem(pub BTreeMap<Band, Structure>);

/// One speaker's phones, gathered in both bands since theirs is known only at the end.
pub(crate) struct Gathered {
    tokens: [Tokens; 2],
    evidence: Vec<BandEvidence>,
}

impl Default for Gathered {
    fn default() -> Self {
        Self { tokens: Band::ALL.map(|_| Tokens::new(CEPSTRA)), evidence: Vec::new() }
    }
}

impl FromIterator<Self> for Gathered {
    fn from_iter<Parts: IntoIterator<Item = Self>>(parts: Parts) -> Self {
        let mut all = Self::default();
        parts.into_iter().for_each(|part| all.append(part));
        all
    }
}

impl Gathered {
    /// Takes the middle half of each phone from one recording's frames of [`MEL`].
    pub fn of<'a>(
        mel: ArrayView2<f32>,
        evidence: BandEvidence,
        phones: impl Iterator<Item = (&'a str, Range<usize>)>,
    ) -> Self {
        let cepstra = Band::ALL.map(|band| {
            let hertz = if band == Band::Wide { 0.0..8000.0 } else { 300.0..3400.0 };
            let centres = &MEL.edges()[1..=MEL.count];
            let bands = centres.partition_point(|&centre| centre < hertz.start)
                ..centres.partition_point(|&centre| centre < hertz.end);
            cepstra_of(mel.slice(s![.., bands]), 1..CEPSTRA + 1)
        });
        let mut gathered = Self { evidence: vec![evidence], ..Self::default() };
        for (label, frames) in phones.filter(|(_, frames)| !frames.is_empty() && frames.end <= mel.nrows()) {
            let middle = frames.start + frames.len() / 4..frames.end - frames.len() / 4;
            for (tokens, cepstra) in gathered.tokens.iter_mut().zip(&cepstra) {
                tokens.add(split_stress(label).0, cepstra.slice(s![middle.clone(), ..]));
            }
        }
        gathered
    }

    pub fn append(&mut self, later: Self) {
        self.tokens.iter_mut().zip(later.tokens).for_each(|(tokens, more)| tokens.append(more));
        self.evidence.extend(later.evidence);
    }

    /// Empty if there is too little speech.
    pub fn sound_system(&self) -> SoundSystem {
        let widest = BandEvidence::shared_band(&self.evidence);
        let bands = Band::ALL
            .into_iter()
            .zip(&self.tokens)
            .filter(|(band, tokens)| *band <= widest && tokens.len() >= FEWEST_TOKENS);
        SoundSystem(
            bands
                .map(|(band, tokens)| (band, Structure::of(tokens, Selection::All, Recipe::DEFAULT)))
                .collect(),
        )
    }
}

/// What the comparison with a reference shows.
pub(crate) struct Standing {
    /// The slope of the learner's distances on the reference's.
    pub score: f64,
    /// The two trees side by side, on one scale.
    pub trees: Figure,
}

impl SoundSystem {
    /// In each band, the mean of the speakers who have it.
    pub fn mean(speakers: &[Self]) -> Self {
        let mean = |band| {
            let members: Vec<&Structure> =
                speakers.iter().filter_map(|speaker| speaker.0.get(&band)).collect();
            (!members.is_empty()).then(|| (band, Structure::mean(&members)))
        };
        Self(Band::ALL.into_iter().filter_map(mean).collect())
    }

    /// Compares in the widest band that both have. `names` are the learner's and the reference's.
    pub fn beside(&self, reference: &Self, names: [&str; 2], phrasebook: Phrasebook) -> Option<Standing> {
        let (own, model) = self.0.iter().rev().find_map(|(band, own)| Some((own, reference.0.get(band)?)))?;
        let score = Some(own.compare(model).slope).filter(|slope| slope.is_finite())?;
        let drawn: Vec<[usize; 2]> = (0..own.phones.len())
            .filter(|&index| own.tokens[index] >= TOKENS_TO_DRAW)
            .filter_map(|index| Some([index, model.phones.binary_search(&own.phones[index]).ok()?]))
            .collect();
        let labels: Vec<String> =
            drawn.iter().map(|places| phrasebook.symbol(&own.phones[places[0]]).to_owned()).collect();
        let trees = [0, 1].map(|side| {
            let structure = [own, model][side];
            let length = |(a, b): (usize, usize)| {
                structure.edges[pair_index(structure.phones.len(), drawn[a][side], drawn[b][side])].length
            };
            Tree::ward(square(drawn.len(), pairs(drawn.len()).map(length)).view())
        });
        let reach = trees.iter().flat_map(|tree| &tree.merges).map(|merge| merge.height).fold(0.0, f64::max);
        let [own_tree, model_tree] = [0, 1].map(|side| {
            let description = format!("Phone tree of {}", names[side]);
            tree_reaching(&description, &trees[side], &labels, &Groups::default(), reach)
        });
        let trees = Figure::panels(
            "The learner's phone tree and the reference's",
            2,
            &[(names[0], &own_tree), (names[1], &model_tree)],
        );
        Some(Standing { score, trees })
    }
}
