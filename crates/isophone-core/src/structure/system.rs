//! From one speaker's tokens to their structure and contrasts.

use ndarray::{Array2, ArrayView2, Axis};
use serde::{Deserialize, Serialize};

use super::compare::{Edge, Sampling, Structure};
use super::contrast::{Category, Contrast, ENOUGH_TOKENS, Role, Verdict};
use super::edges::{Estimator, Recipe, gaussian_structure};
use super::error::StructureError;
use super::model::{Estimate, Labels, Measured, Model};
use super::overlap;
use super::pairing::{pair_index, pairs};
use super::tokens::{Sample, Selection, Tokens};
use crate::statistics::adjust_for_false_discoveries;

/// One token. Unknown text is empty.
#[derive(Clone, Copy)]
pub struct Observation<'a> {
    /// Its place among the categories.
    pub category: usize,
    pub previous: &'a str,
    pub next: &'a str,
    pub word: &'a str,
    /// From [`super::path`]. It may have leading dimensions that `frames` lacks, such as loudness.
    pub path: &'a [f64],
    /// In any unit, or NaN. It counts only if every token has one.
    pub duration: f64,
    /// At least one. They serve the field's static scores and the frame-level Gaussians.
    pub frames: ArrayView2<'a, f64>,
}

/// One speaker's speech: categories in order of name, each with at least one of the tokens.
#[derive(Clone, Copy)]
pub struct Speech<'a, 'token> {
    pub categories: &'a [Category],
    pub tokens: &'a [Observation<'token>],
    pub recipe: Recipe,
}

/// One speaker's phones and how far apart they are.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct System {
    /// Those that are reported, in order of name.
    pub categories: Vec<Category>,
    /// In the order of their pairs.
    pub contrasts: Vec<Contrast>,
    pub structure: Structure,
    /// Why no distance is known, if none is.
    pub failure: Option<String>,
}

/// Where distances come from.
enum Source {
    Paths(Model),
    /// Of every category that has tokens: the paper's recipe, mixtures, and word lists.
    Gaussians(Structure),
}

impl Speech<'_, '_> {
    /// `may_merge` is false if the recording could hide a contrast.
    pub fn system(&self, may_merge: bool) -> System {
        let (source, failure) = self.source(self.tokens, true);
        let reported: Vec<usize> = self.with_role(Role::AmongItsLike).collect();
        let is_listed = |&(a, b): &(usize, usize)| {
            let [a, b] = [a, b].map(|place| &self.categories[reported[place]]);
            a.role.min(b.role) == Role::InStructure
                || (a.environment.is_some() && a.environment == b.environment && a.is_like(b))
        };
        let listed: Vec<(usize, usize)> = pairs(reported.len()).filter(is_listed).collect();
        let wanted: Vec<(usize, usize)> = listed.iter().map(|&(a, b)| (reported[a], reported[b])).collect();
        let estimates = self.estimates(&source, &wanted);
        let adjusted =
            adjust_for_false_discoveries(&estimates.iter().map(|(_, test)| test.p_value).collect::<Vec<_>>());
        let scores = overlap::scores(&self.token_means(), &wanted);
        let contrast = |index: usize| {
            let ((shown, tested), (a, b)) = (estimates[index], wanted[index]);
            let [a, b] = [a, b].map(|place| &self.categories[place]);
            let may_merge = may_merge && a.tokens.min(b.tokens) >= ENOUGH_TOKENS;
            Contrast {
                pair: listed[index].into(),
                estimate: shown,
                p_adjusted: adjusted[index],
                verdict: a.is_like(b).then(|| Verdict::of(&tested, may_merge)),
                bhattacharyya: scores[index].bhattacharyya,
                pillai: scores[index].pillai,
                pillai_chance: scores[index].pillai_chance,
            }
        };
        let structure = match &source {
            Source::Paths(model) => self.with_lengths_of(model, self.structure(Selection::All)),
            Source::Gaussians(_) => self.structure_from(&source, self.tokens),
        };
        System {
            categories: reported.iter().map(|&place| self.categories[place].clone()).collect(),
            contrasts: (0..listed.len()).map(contrast).collect(),
            structure,
            failure: failure
                .or(listed.is_empty().then_some(StructureError::OnePhone))
                .map(|failure| failure.to_string()),
        }
    }

    /// The structure on which speakers are compared. It leaves out neighbours and words, whose effects cannot be
    /// told well from a few sentences.
    pub fn structure(&self, selection: Selection) -> Structure {
        let mut seen = vec![0; self.categories.len()];
        let is_selected = |token: &&Observation| {
            seen[token.category] += 1;
            selection.has(seen[token.category] - 1)
        };
        let tokens: Vec<Observation> = self.tokens.iter().filter(is_selected).copied().collect();
        self.structure_from(&self.source(&tokens, false).0, &tokens)
    }

    fn with_role(&self, least: Role) -> impl Iterator<Item = usize> {
        (0..self.categories.len()).filter(move |&place| self.categories[place].role >= least)
    }

    fn source(&self, tokens: &[Observation], in_context: bool) -> (Source, Option<StructureError>) {
        match (self.recipe == Recipe::DEFAULT).then(|| self.model(tokens, in_context)).flatten() {
            Some(model) => (Source::Paths(model), None),
            None => {
                let size = tokens.first().map_or(1, |token| token.frames.ncols());
                let mut frames = Tokens::new(size).keeping_frames(self.recipe.mixtures > 1);
                tokens
                    .iter()
                    .for_each(|token| frames.add(&self.categories[token.category].name, token.frames));
                let (structure, failure) = gaussian_structure(&frames, Selection::All, self.recipe);
                (Source::Gaussians(structure), failure)
            }
        }
    }

    fn model(&self, tokens: &[Observation], in_context: bool) -> Option<Model> {
        let labels =
            tokens.iter().map(|&Observation { category, previous, next, word, .. }| match in_context {
                true => Labels {
                    category,
                    is_consonant: self.categories[category].is_consonant,
                    previous,
                    next,
                    word,
                },
                false => Labels { category, ..Labels::default() },
            });
        let measured = tokens.iter().map(|token| Measured { path: token.path, duration: token.duration });
        let optional = tokens.first().map_or(0, |token| token.path.len() / 2 - token.frames.ncols());
        Model::fit(&labels.collect::<Vec<_>>(), &measured.collect::<Vec<_>>(), optional)
    }

    /// For each pair, the estimate to report and the one to judge. They differ only for mixtures, which have no test
    /// of their own.
    fn estimates(&self, source: &Source, wanted: &[(usize, usize)]) -> Vec<(Estimate, Estimate)> {
        let tested =
            |model: Option<&Model>, (a, b): (usize, usize)| match model.and_then(|model| model.gap(a, b)) {
                Some(gap) if self.categories[a].tokens.min(self.categories[b].tokens) > 1 => gap.estimate(),
                gap => gap.map_or(Estimate::bare(f64::NAN), |gap| gap.point()),
            };
        match source {
            Source::Paths(model) => {
                wanted.iter().map(|&pair| tested(Some(model), pair)).map(|both| (both, both)).collect()
            }
            Source::Gaussians(all) => {
                let has_test = self.recipe.method == Estimator::Corrected;
                let model = has_test.then(|| self.model(self.tokens, true)).flatten();
                let both = |&(a, b): &(usize, usize)| {
                    let (test, edge) =
                        (tested(model.as_ref(), (a, b)), all.edges[pair_index(all.phones.len(), a, b)]);
                    (Estimate { p_value: test.p_value, ..Estimate::bare(edge.length) }, test)
                };
                wanted.iter().map(both).collect()
            }
        }
    }

    fn structure_from(&self, source: &Source, tokens: &[Observation]) -> Structure {
        let mut counts = vec![0; self.categories.len()];
        tokens.iter().for_each(|token| counts[token.category] += 1);
        let members: Vec<usize> =
            self.with_role(Role::InStructure).filter(|&place| counts[place] > 0).collect();
        let phones: Vec<String> = members.iter().map(|&place| self.categories[place].name.clone()).collect();
        let model = match source {
            Source::Paths(model) => model,
            Source::Gaussians(all) => return all.restricted_to(&phones),
        };
        let edge = |(a, b): (usize, usize)| {
            let (a, b) = (members[a], members[b]);
            let length = model.gap(a, b).map_or(f64::NAN, |gap| gap.point().distance);
            Edge {
                length,
                cautious_length: length,
                scarcity: 1.0 / counts[a] as f64 + 1.0 / counts[b] as f64,
            }
        };
        Structure {
            edges: pairs(members.len()).map(edge).collect(),
            phones,
            tokens: members.iter().map(|&place| counts[place]).collect(),
            sampling: Sampling::Corrected,
        }
    }

    /// Makes the edges' lengths the contrasts' distances.
    fn with_lengths_of(&self, model: &Model, mut structure: Structure) -> Structure {
        let members: Vec<usize> = self.with_role(Role::InStructure).collect();
        for ((a, b), edge) in pairs(members.len()).zip(&mut structure.edges) {
            edge.length = model.gap(members[a], members[b]).map_or(f64::NAN, |gap| gap.point().distance);
        }
        structure
    }

    /// For each category, the sample of its tokens' mean frames.
    fn token_means(&self) -> Vec<Sample> {
        let size = self.tokens.first().map_or(1, |token| token.frames.ncols());
        let mut means: Vec<Array2<f64>> =
            self.categories.iter().map(|category| Array2::zeros((category.tokens, size))).collect();
        let mut filled = vec![0; means.len()];
        for token in self.tokens {
            let mut mean = means[token.category].row_mut(filled[token.category]);
            token.frames.axis_iter(Axis(0)).for_each(|frame| mean += &frame);
            mean /= token.frames.nrows() as f64;
            filled[token.category] += 1;
        }
        means.iter().map(|means| Sample::of(means.view())).collect()
    }
}

impl System {
    /// The contrast between two categories, in either order.
    pub fn contrast(&self, names: [&str; 2]) -> Option<&Contrast> {
        let [a, b] = names
            .map(|name| self.categories.binary_search_by(|category| category.name.as_str().cmp(name)).ok());
        let pair = [a?.min(b?), a?.max(b?)];
        let found =
            &self.contrasts[self.contrasts.binary_search_by_key(&pair, |contrast| contrast.pair).ok()?];
        found.estimate.distance.is_finite().then_some(found)
    }

    pub fn names(&self, contrast: &Contrast) -> [&str; 2] {
        contrast.pair.map(|place| self.categories[place].name.as_str())
    }

    pub fn tokens(&self, contrast: &Contrast) -> [usize; 2] {
        contrast.pair.map(|place| self.categories[place].tokens)
    }
}
