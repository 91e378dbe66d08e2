//! Every way to say a transcript, as states that run from left to right.
//!
//! A phone is three states, and a pronunciation is a chain of them. Chains meet at nodes, which take no time. A pause
//! may come at any node. Where the text is in doubt, so may speech that it lacks, and any phrases may be skipped.

use std::ops::Range;

use super::text::{Phrase, Text};
use crate::acoustic::phones::{Class, OTHER, Pronunciation, SILENCE, STATES_PER_PHONE, Variants, classes_of};

/// Keeps the closure of a stop at the edge of a word from being read as a pause.
const PAUSE_COST: f32 = 4.0;
/// What any reading but the usual one costs.
const UNUSUAL_READING_COST: f32 = 3.0;
/// For beginning to skip, and for each phrase skipped.
const SKIP_COST: f32 = 20.0;
pub const SKIPPED_WORD_COST: f32 = 14.0;
/// A long text is settled as the search goes. With cheap skips, the best path through a weak reading would run ahead,
/// picking out whichever words suit the sound.
const LONG_TEXT_SKIP_COST: f32 = 100.0;
/// For beginning to pass over speech.
const UNWRITTEN_SPEECH_COST: f32 = 30.0;
/// Further pronunciations of a word are passed over.
const MOST_VARIANTS: u16 = 64;

/// The phone of a word that a state belongs to.
#[derive(Clone, Copy, PartialEq)]
pub struct Place {
    pub word: u32,
    pub variant: u16,
    pub phone: u32,
}

/// The first state of a chain.
pub struct Head {
    pub state: u32,
    pub cost: f32,
}

pub struct Node {
    /// Indices into [`Graph::exits`] and [`Graph::heads`].
    pub exits: Range<u32>,
    pub heads: Range<u32>,
    /// Set on the node that comes before a phrase, or after the last.
    pub gate: Option<Gate>,
}

/// The ways past a phrase.
pub struct Gate {
    /// For leaving it out as markup, and for skipping it in a passage that was not said. Either may be infinite.
    pub markup_cost: f32,
    pub skip_cost: f32,
    pub expected: Option<Range<usize>>,
}

/// Where the nodes and states of a phrase begin, with the pause before it.
#[derive(Clone, Copy)]
pub struct Slot {
    pub node: usize,
    pub state: usize,
}

#[derive(Default)]
pub struct Graph {
    /// For each state. The first is the opening pause, where every path stands before the first frame.
    pub classes: Vec<Class>,
    /// The cost of entering from the state before: nothing within a chain, and infinite at its head.
    pub chain_costs: Vec<f32>,
    /// `None` between words.
    pub places: Vec<Option<Place>>,
    pub nodes: Vec<Node>,
    /// The last states of the chains that end at each node.
    pub exits: Vec<u32>,
    pub heads: Vec<Head>,
    /// One for each phrase, one for the closing pause, and one for the end.
    pub slots: Vec<Slot>,
    /// For beginning to skip.
    pub skip_opening_cost: f32,
}

/// A chain that is still to be laid.
struct Chain<'a> {
    word: usize,
    cost: f32,
    words: &'a [Variants],
}

impl Graph {
    /// All of these words, in this order.
    pub fn forced(words: &[Variants], chosen: impl IntoIterator<Item = usize>) -> Self {
        let phrase =
            |word: usize| Phrase { readings: std::iter::once(word..word + 1).collect(), expected: None };
        Self::new(words, &chosen.into_iter().map(phrase).collect::<Vec<_>>(), f32::INFINITY)
    }

    /// Any part of the text, among any other speech.
    pub fn tolerant(text: &Text) -> Self {
        Self::new(&text.words, &text.phrases, if text.is_long() { LONG_TEXT_SKIP_COST } else { SKIP_COST })
    }

    fn new(words: &[Variants], phrases: &[Phrase], skip_opening_cost: f32) -> Self {
        let is_tolerant = skip_opening_cost.is_finite();
        let (mut graph, mut exits) = (Self { skip_opening_cost, ..Self::default() }, Vec::new());
        for index in 0..=phrases.len() {
            graph.slots.push(Slot { node: graph.nodes.len(), state: graph.classes.len() });
            let phrase = phrases.get(index);
            let readings = phrase.map_or(&[][..], |phrase| &phrase.readings);
            let cost = |reading: usize| if reading == 0 { 0.0 } else { UNUSUAL_READING_COST };
            let markup = readings.iter().position(Range::is_empty);
            let gate = Gate {
                markup_cost: markup.map_or(f32::INFINITY, cost),
                skip_cost: if markup.is_some() { 0.0 } else { SKIPPED_WORD_COST },
                expected: phrase.and_then(|phrase| phrase.expected.clone()),
            };
            let pause_cost = if index == 0 || phrase.is_none() { 0.0 } else { PAUSE_COST };
            let gaps = [(SILENCE, pause_cost), (OTHER, UNWRITTEN_SPEECH_COST)];
            let spoken = || readings.iter().enumerate().filter(|(_, words)| !words.is_empty());
            let firsts = spoken().map(|(reading, run)| Chain { word: run.start, cost: cost(reading), words });
            let ends = graph.node(exits, &gaps[..1 + usize::from(is_tolerant)], firsts, Some(gate));
            exits = Vec::new();
            for (mut ends, (_, run)) in ends.into_iter().zip(spoken()) {
                for word in run.clone().skip(1) {
                    let next = [Chain { word, cost: 0.0, words }];
                    ends = graph.node(ends, &[(SILENCE, PAUSE_COST)], next.into_iter(), None).concat();
                }
                exits.extend(ends);
            }
        }
        graph.slots.push(Slot { node: graph.nodes.len(), state: graph.classes.len() });
        graph
    }

    /// Adds a node with its gaps and the words that leave it. Returns the last states of each word.
    fn node<'a>(
        &mut self,
        mut exits: Vec<u32>,
        gaps: &[(Class, f32)],
        leaving: impl Iterator<Item = Chain<'a>>,
        gate: Option<Gate>,
    ) -> Vec<Vec<u32>> {
        let (first_exit, first_head) = (self.exits.len() as u32, self.heads.len() as u32);
        exits.extend(gaps.iter().map(|&(class, cost)| self.chain([(class, None)].into_iter(), cost)));
        self.exits.extend(exits);
        let ends = leaving.map(|chain| self.word(chain)).collect();
        let (exits, heads) = (first_exit..self.exits.len() as u32, first_head..self.heads.len() as u32);
        self.nodes.push(Node { exits, heads, gate });
        ends
    }

    fn word(&mut self, Chain { word, cost, words }: Chain) -> Vec<u32> {
        let lay = |(pronunciation, variant): (&Pronunciation, u16)| {
            let mut classes: Vec<usize> =
                pronunciation.phones.iter().flat_map(|&phone| classes_of(phone)).collect();
            if classes.is_empty() {
                classes = vec![OTHER.into(); STATES_PER_PHONE];
            }
            let place =
                |state: usize| Place { word: word as u32, variant, phone: (state / STATES_PER_PHONE) as u32 };
            let states =
                classes.into_iter().enumerate().map(|(state, class)| (class as Class, Some(place(state))));
            self.chain(states, cost + pronunciation.cost)
        };
        words[word].iter().zip(0..MOST_VARIANTS).map(lay).collect()
    }

    /// Returns its last state.
    fn chain(&mut self, states: impl Iterator<Item = (Class, Option<Place>)>, cost: f32) -> u32 {
        self.heads.push(Head { state: self.classes.len() as u32, cost });
        for (index, (class, place)) in states.enumerate() {
            self.classes.push(class);
            self.places.push(place);
            self.chain_costs.push(if index == 0 { f32::INFINITY } else { 0.0 });
        }
        self.classes.len() as u32 - 1
    }

    /// The slot that holds a state.
    pub fn slot_of(&self, state: usize) -> usize {
        self.slots.partition_point(|slot| slot.state <= state) - 1
    }
}
