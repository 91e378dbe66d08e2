//! Naming a spoken word from labelled examples by other speakers.
//!
//! A word is described by its intrinsic frames or by its structure, and a [`Recogniser`] turns its
//! distances to the examples into a score for each label.

mod classifier;
mod describe;
mod gate;
pub mod search;

use std::collections::BTreeSet;
use std::sync::OnceLock;

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis};
use serde::{Deserialize, Serialize};

use crate::dtw::{self, DtwError, Metric, Templates};
use crate::intrinsic::discrimination::Tag;
use crate::linalg::{gram, matmul};
use crate::sampling::spread;
use classifier::Classifier;
pub use describe::{
    EVENTS, STRUCTURE_HOP, WORD_STEP, intrinsic_word, paper_frames, paper_word, structure_word,
};

/// About this many examples are tried as queries, to learn how sure of a known word the rest can be.
const TRIALS: usize = 400;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Method {
    /// Dynamic time warping of intrinsic spectrograms.
    #[default]
    Dtw,
    /// Structures of many two-dimensional streams.
    Structure,
    /// Minematsu's single structure, and the nearest example by equation 4.
    Paper,
}

impl std::str::FromStr for Method {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        match name {
            "dtw" => Ok(Self::Dtw),
            "structure" => Ok(Self::Structure),
            "paper" => Ok(Self::Paper),
            _ => Err("the methods are 'dtw', 'structure' and 'paper'".to_owned()),
        }
    }
}

/// Labelled examples, ready for queries.
///
/// Each word is an array: frames × dimensions for [`Method::Dtw`], and otherwise a row for each of the
/// structure's parts, which count equally.
pub struct Recogniser {
    examples: Examples,
    tags: Vec<Tag>,
    label_count: usize,
    /// Between the examples.
    distances: Array2<f32>,
    /// `None` for the paper's nearest example.
    classifier: Option<Classifier>,
    /// With no speaker left out.
    usual_bar: OnceLock<f64>,
}

enum Examples {
    Frames(Templates),
    /// Unit vectors about the `centre`, unless there is none.
    Vectors {
        vectors: Array2<f32>,
        centre: Option<Array2<f32>>,
    },
}

/// The examples that one speaker's queries are compared with.
pub struct Panel<'a> {
    recogniser: &'a Recogniser,
    /// The examples of each label.
    members: Vec<Vec<usize>>,
    weights: Option<Array2<f64>>,
    /// The confidence that a known word reaches.
    bar: f64,
}

/// What a word is taken for.
#[derive(Clone, Debug)]
pub struct Verdict {
    /// Each label that has examples, with its score, best first.
    pub ranked: Vec<(usize, f64)>,
    /// Whether it is like enough to the best label's examples to be that word. By the paper's method, always.
    pub is_known: bool,
}

/// The distance between every two `words`, which [`Recogniser::new`] needs.
pub fn distances_between(method: Method, words: &[ArrayView2<f32>]) -> Result<Array2<f32>, DtwError> {
    match Examples::new(method, words)? {
        Examples::Frames(_) => dtw::pairwise_cosines(words),
        Examples::Vectors { vectors, .. } => Ok(1.0 - gram(vectors.t())),
    }
}

impl Recogniser {
    /// The `tags` number the `words`' labels from zero.
    pub fn new(
        method: Method,
        words: &[ArrayView2<f32>],
        tags: Vec<Tag>,
        distances: ArrayView2<f32>,
    ) -> Result<Self, DtwError> {
        let labels: Vec<usize> = tags.iter().map(|tag| tag.label).collect();
        let label_count = labels.iter().max().map_or(0, |last| last + 1);
        let examples = Examples::new(method, words)?;
        let sharpness = if method == Method::Dtw { 2.0 } else { 1.0 };
        let classifier =
            (method != Method::Paper).then(|| Classifier::new(distances, &labels, label_count, sharpness));
        Ok(Self {
            examples,
            tags,
            label_count,
            distances: distances.to_owned(),
            classifier,
            usual_bar: OnceLock::new(),
        })
    }

    /// Judges as if the examples of these `speakers` had never been given.
    pub fn without(&self, speakers: &[u32]) -> Panel<'_> {
        let bar = || self.bar(speakers);
        let bar = if speakers.is_empty() { *self.usual_bar.get_or_init(bar) } else { bar() };
        Panel { bar, ..self.open_panel(speakers) }
    }

    /// A panel that takes any word for a known one.
    fn open_panel(&self, without: &[u32]) -> Panel<'_> {
        let (left_out, kept): (Vec<_>, Vec<_>) =
            (0..self.tags.len()).partition(|&at| without.contains(&self.tags[at].speaker));
        let weights = self.classifier.as_ref().map(|classifier| classifier.weights_without(&left_out));
        let mut members = vec![Vec::new(); self.label_count];
        kept.into_iter().for_each(|example| members[self.tags[example].label].push(example));
        Panel { recogniser: self, members, weights, bar: f64::NEG_INFINITY }
    }

    /// From the confidence of some speakers' examples, each judged by the other speakers' where those have its label.
    fn bar(&self, without: &[u32]) -> f64 {
        let speakers: BTreeSet<u32> = self.tags.iter().map(|tag| tag.speaker).collect();
        let speakers: Vec<u32> = speakers.into_iter().filter(|speaker| !without.contains(speaker)).collect();
        let of_speaker = |at: usize| {
            let panel = self.open_panel(&[without, &[speakers[at]]].concat());
            let examples = self.tags.iter().zip(self.distances.outer_iter());
            let own = examples
                .filter(|(tag, _)| tag.speaker == speakers[at] && !panel.members[tag.label].is_empty());
            own.map(|(_, distances)| gate::confidence(distances, &panel.members, &panel.ranked(distances)))
                .collect::<Vec<_>>()
        };
        let count = if self.classifier.is_some() {
            (TRIALS * speakers.len()).div_ceil(self.tags.len()).max(2)
        } else {
            0
        };
        gate::bar(spread(speakers.len(), count).flat_map(of_speaker).collect(), speakers.len())
    }
}

impl Panel<'_> {
    pub fn verdict(&self, word: ArrayView2<f32>) -> Result<Verdict, DtwError> {
        let distances = self.recogniser.examples.distances(word)?;
        let ranked = self.ranked(distances.view());
        let passes = || gate::confidence(distances.view(), &self.members, &ranked) >= self.bar;
        Ok(Verdict { is_known: self.weights.is_none() || passes(), ranked })
    }

    fn ranked(&self, distances: ArrayView1<f32>) -> Vec<(usize, f64)> {
        let fitted = self.recogniser.classifier.as_ref().zip(self.weights.as_ref());
        let fitted = fitted.map(|(classifier, weights)| {
            matmul(classifier.similarities(distances).insert_axis(Axis(0)).view(), weights.view())
        });
        let score = |(label, members): (usize, &Vec<usize>)| {
            let nearest = members.iter().map(|&example| distances[example]).min_by(f32::total_cmp)?;
            Some((label, fitted.as_ref().map_or(-f64::from(nearest), |fitted| fitted[[0, label]])))
        };
        let mut ranked: Vec<_> = self.members.iter().enumerate().filter_map(score).collect();
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        ranked
    }
}

impl Examples {
    fn new(method: Method, words: &[ArrayView2<f32>]) -> Result<Self, DtwError> {
        let first = words.first().ok_or(DtwError::Empty { frames: 0, width: 0 })?;
        if method == Method::Dtw {
            return Ok(Self::Frames(Templates::new(words, Metric::Cosine)?));
        }
        words.iter().try_for_each(|word| check_size(*word, first.len()))?;
        let mean =
            || words.iter().fold(Array2::zeros(first.dim()), |sum, word| sum + word) / words.len() as f32;
        let centre = (method == Method::Structure).then(mean);
        let mut vectors = Array2::zeros((words.len(), first.len()));
        vectors
            .outer_iter_mut()
            .zip(words)
            .for_each(|(mut row, word)| row.assign(&vector(*word, centre.as_ref())));
        Ok(Self::Vectors { vectors, centre })
    }

    fn distances(&self, word: ArrayView2<f32>) -> Result<Array1<f32>, DtwError> {
        let (vectors, centre) = match self {
            Self::Frames(templates) => return templates.distances(word).map(Array1::from),
            Self::Vectors { vectors, centre } => (vectors, centre),
        };
        check_size(word, vectors.ncols())?;
        let query = vector(word, centre.as_ref());
        Ok(match centre {
            Some(_) => 1.0 - matmul(vectors.view(), query.view().insert_axis(Axis(1))).remove_axis(Axis(1)),
            None => (vectors - query).pow2().sum_axis(Axis(1)).sqrt(),
        })
    }
}

fn check_size(word: ArrayView2<f32>, expected: usize) -> Result<(), DtwError> {
    if word.len() == expected { Ok(()) } else { Err(DtwError::Width { found: word.len(), expected }) }
}

fn vector(word: ArrayView2<f32>, centre: Option<&Array2<f32>>) -> Array1<f32> {
    let Some(centre) = centre else { return word.iter().copied().collect() };
    let mut values: Vec<f32> = word.iter().zip(centre).map(|(value, mean)| value - mean).collect();
    values.chunks_mut(centre.ncols()).for_each(crate::linalg::scale_to_unit_length);
    Array1::from(values) / (centre.nrows() as f32).sqrt()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::intrinsic::testing::noise;

    #[test]
    fn every_method_names_a_noisy_copy_and_never_a_word_whose_examples_were_left_out() {
        let say =
            |label: usize, take: usize| noise(6, 8, label as u64) + 0.3 * noise(6, 8, 100 + take as u64);
        let labels: Vec<usize> = (0..12).map(|take| take % 4).collect();
        let words: Vec<_> = labels.iter().enumerate().map(|(take, &label)| say(label, take)).collect();
        let views: Vec<_> = words.iter().map(|word| word.view()).collect();
        for method in [Method::Dtw, Method::Structure, Method::Paper] {
            let speaker = |take: usize| if labels[take] == 3 { 9 } else { take as u32 / 4 };
            let tags = (0..12).map(|take| Tag { label: labels[take], speaker: speaker(take) }).collect();
            let distances = distances_between(method, &views).unwrap();
            let recogniser = Recogniser::new(method, &views, tags, distances.view()).unwrap();
            let verdict = |label| recogniser.without(&[9]).verdict(say(label, 50).view()).unwrap();
            let Verdict { ranked, is_known } = verdict(1);
            assert!(ranked[0].0 == 1 && ranked.len() == 3 && is_known, "{method:?}");
            assert_eq!(verdict(3).is_known, method == Method::Paper, "{method:?}");
        }
    }
}
