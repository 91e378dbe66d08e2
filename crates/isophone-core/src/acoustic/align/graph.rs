//! Every way to say a transcript, as states that run from left to right.
//!
//! A phone is three states. A pause may come before, between and after words, and a word may have several
//! pronunciations.

use std::ops::Range;

use crate::acoustic::phones::{Class, OTHER, SILENCE, STATES_PER_PHONE, Variants, classes_of};

/// The search keeps one byte for the way into a state, so further pronunciations are passed over.
const MOST_VARIANTS: usize = 64;
/// Keeps the closure of a stop at the edge of a word from being read as a pause.
const PAUSE_COST: f32 = 4.0;

/// Where one word was said.
#[derive(Clone, Debug, PartialEq)]
pub struct AlignedWord {
    /// Which pronunciation.
    pub variant: usize,
    /// The frames of each phone; one span if the pronunciation is empty.
    pub phones: Vec<Range<usize>>,
}

impl AlignedWord {
    pub fn frames(&self) -> Range<usize> {
        self.phones[0].start..self.phones[self.phones.len() - 1].end
    }
}

#[derive(Clone, Copy, PartialEq)]
struct Place {
    word: u32,
    variant: u8,
    phone: u32,
}

pub struct State {
    pub class: Class,
    pub entry_cost: f32,
    /// Indices into `Graph::sources`: the states, besides itself, that lead to this one.
    pub sources: Range<u32>,
    /// One past the furthest state that this one or any before it leads to.
    pub reach: u32,
    /// The fewest frames that must follow one spent here.
    pub frames_to_end: u32,
    place: Option<Place>,
}

pub struct Graph {
    /// The first is the opening pause, where every path stands before the first frame.
    pub states: Vec<State>,
    pub sources: Vec<u32>,
}

impl Graph {
    pub fn new(words: &[Variants]) -> Self {
        let mut graph = Self { states: Vec::new(), sources: Vec::new() };
        let mut exits = vec![graph.push(SILENCE, &[], 0.0, None)];
        for (word, variants) in words.iter().enumerate() {
            let entries = std::mem::take(&mut exits);
            for (variant, phones) in variants.iter().take(MOST_VARIANTS).enumerate() {
                let place = |phone: usize| {
                    Some(Place { word: word as u32, variant: variant as u8, phone: phone as u32 })
                };
                let mut classes: Vec<usize> = phones.iter().flat_map(|&phone| classes_of(phone)).collect();
                if classes.is_empty() {
                    classes = vec![OTHER.into(); STATES_PER_PHONE];
                }
                let mut last = graph.push(classes[0] as Class, &entries, 0.0, place(0));
                for (index, &class) in classes.iter().enumerate().skip(1) {
                    last = graph.push(class as Class, &[last], 0.0, place(index / STATES_PER_PHONE));
                }
                exits.push(last);
            }
            let cost = if word + 1 < words.len() { PAUSE_COST } else { 0.0 };
            exits.push(graph.push(SILENCE, &exits, cost, None));
        }
        graph.measure(&exits);
        graph
    }

    fn push(&mut self, class: Class, sources: &[u32], entry_cost: f32, place: Option<Place>) -> u32 {
        let (index, first) = (self.states.len() as u32, self.sources.len() as u32);
        self.sources.extend(sources);
        let sources = first..self.sources.len() as u32;
        self.states.push(State {
            class,
            entry_cost,
            sources,
            reach: index + 1,
            frames_to_end: u32::MAX,
            place,
        });
        index
    }

    fn measure(&mut self, ends: &[u32]) {
        ends.iter().for_each(|&end| self.states[end as usize].frames_to_end = 0);
        for index in (0..self.states.len()).rev() {
            let frames = self.states[index].frames_to_end.saturating_add(1);
            for link in self.states[index].sources.clone() {
                let source = &mut self.states[self.sources[link as usize] as usize];
                source.frames_to_end = source.frames_to_end.min(frames);
                source.reach = source.reach.max(index as u32 + 1);
            }
        }
        for index in 1..self.states.len() {
            self.states[index].reach = self.states[index].reach.max(self.states[index - 1].reach);
        }
    }

    /// The length of the quickest reading.
    pub fn fewest_frames(&self) -> usize {
        self.states[0].frames_to_end as usize
    }

    /// The class of each frame of a path.
    pub fn classes(&self, path: &[u32]) -> Vec<Class> {
        path.iter().map(|&state| self.states[state as usize].class).collect()
    }

    /// The words that a path passes through.
    pub fn words(&self, path: &[u32]) -> Vec<AlignedWord> {
        let place = |state: u32| self.states[state as usize].place;
        let (mut words, mut start, mut current) = (Vec::<AlignedWord>::new(), 0, None);
        for run in path.chunk_by(|&a, &b| place(a) == place(b)) {
            let frames = start..start + run.len();
            start = frames.end;
            let Some(Place { word, variant, .. }) = place(run[0]) else { continue };
            match words.last_mut() {
                Some(last) if current == Some(word) => last.phones.push(frames),
                _ => words.push(AlignedWord { variant: variant.into(), phones: vec![frames] }),
            }
            current = Some(word);
        }
        words
    }
}
