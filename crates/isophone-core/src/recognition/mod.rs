//! Naming a spoken word from labelled examples by other speakers.
//!
//! A word is described by its intrinsic frames or by its structure, and a [`Recogniser`] turns its
//! distances to the examples into a score for each label.

mod classifier;
mod describe;

use ndarray::{Array1, Array2, ArrayView2, Axis};
use serde::{Deserialize, Serialize};

use crate::dtw::{self, DtwError, Metric, Templates};
use crate::linalg::{gram, matmul};
use classifier::Classifier;
pub use describe::{EVENTS, STRUCTURE_HOP, intrinsic_word, paper_frames, paper_word, structure_word};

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
    labels: Vec<usize>,
    label_count: usize,
    /// `None` for the paper's nearest example.
    classifier: Option<Classifier>,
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
    kept: Vec<usize>,
    weights: Option<Array2<f64>>,
}

impl Recogniser {
    /// `labels` number the `words`' labels from zero.
    pub fn new(method: Method, words: &[ArrayView2<f32>], labels: Vec<usize>) -> Result<Self, DtwError> {
        let label_count = labels.iter().max().map_or(0, |last| last + 1);
        let examples = Examples::new(method, words)?;
        let distances = match (&examples, method) {
            (_, Method::Paper) => None,
            (Examples::Frames(_), _) => Some(dtw::pairwise(words, Metric::Cosine)?),
            (Examples::Vectors { vectors, .. }, _) => Some(1.0 - gram(vectors.t())),
        };
        let sharpness = if method == Method::Dtw { 2.0 } else { 1.0 };
        let classifier =
            distances.map(|distances| Classifier::new(distances.view(), &labels, label_count, sharpness));
        Ok(Self { examples, labels, label_count, classifier })
    }

    /// Scores as if the examples at `left_out` had never been given.
    pub fn without(&self, left_out: &[usize]) -> Panel<'_> {
        let weights = self.classifier.as_ref().map(|classifier| classifier.weights_without(left_out));
        let kept = (0..self.labels.len()).filter(|example| !left_out.contains(example)).collect();
        Panel { recogniser: self, kept, weights }
    }
}

impl Panel<'_> {
    /// A score for each label, higher for a better match. It is −∞ where a label has no examples.
    pub fn scores(&self, word: ArrayView2<f32>) -> Result<Vec<f64>, DtwError> {
        let Recogniser { examples, labels, label_count, classifier } = self.recogniser;
        let distances = examples.distances(word)?;
        let mut scores = vec![f64::NEG_INFINITY; *label_count];
        for &example in &self.kept {
            scores[labels[example]] = scores[labels[example]].max(-f64::from(distances[example]));
        }
        if let (Some(classifier), Some(weights)) = (classifier, &self.weights) {
            let fitted = classifier.similarities(distances.view()).dot(weights);
            scores
                .iter_mut()
                .zip(fitted)
                .filter(|(score, _)| score.is_finite())
                .for_each(|(score, fitted)| *score = fitted);
        }
        Ok(scores)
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
    fn every_method_names_a_noisy_copy_and_never_a_label_that_was_left_out() {
        let say =
            |label: usize, take: usize| noise(6, 8, label as u64) + 0.3 * noise(6, 8, 100 + take as u64);
        let labels: Vec<usize> = (0..12).map(|take| take % 4).collect();
        let words: Vec<_> = labels.iter().enumerate().map(|(take, &label)| say(label, take)).collect();
        let views: Vec<_> = words.iter().map(|word| word.view()).collect();
        for method in [Method::Dtw, Method::Structure, Method::Paper] {
            let recogniser = Recogniser::new(method, &views, labels.clone()).unwrap();
            let scores = recogniser.without(&[1, 3, 7, 11]).scores(say(1, 50).view()).unwrap();
            assert!(scores[1] > scores[0].max(scores[2]) && scores[3] == f64::NEG_INFINITY, "{method:?}");
        }
    }
}
