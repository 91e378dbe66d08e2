//! From one speaker's tokens to their structure and contrasts.

use ndarray::{Array2, ArrayView2, Axis};
use serde::{Deserialize, Serialize};

use super::compare::Structure;
use super::contrast::{Category, Contrast, ENOUGH_TOKENS, Role, Verdict};
use super::edges::{Estimator, Recipe, gaussian_structure};
use super::error::StructureError;
use super::model::{Estimate, Gap, Labels, Measured, Model};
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
        let (source, failure) = match (self.recipe == Recipe::DEFAULT).then(|| self.model()).flatten() {
            Some(model) => (Source::Paths(model), None),
            None => {
                let (all, failure) = self.gaussians(Selection::All, |category| &category.name);
                (Source::Gaussians(all), failure)
            }
        };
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
        System {
            categories: reported.iter().map(|&place| self.categories[place].clone()).collect(),
            contrasts: (0..listed.len()).map(contrast).collect(),
            structure: self.structure_with_lengths(&source),
            failure: failure
                .or(listed.is_empty().then_some(StructureError::OnePhone))
                .map(|failure| failure.to_string()),
        }
    }

    /// The structure on which speakers are compared: Gaussians of the frames of whole phones. With a few sentences they
    /// are far steadier than paths, whose 27 dimensions take hundreds of tokens to fill.
    pub fn structure(&self, selection: Selection) -> Structure {
        self.gaussians(selection, Category::compared_as).0.restricted_to(&self.structure_phones())
    }

    /// The same, with the contrasts' distances as its lengths.
    fn structure_with_lengths(&self, source: &Source) -> Structure {
        let is_whole = self.categories.iter().all(|category| *category.compared_as() == category.name);
        let mut structure = match source {
            Source::Gaussians(all) if is_whole => all.restricted_to(&self.structure_phones()),
            _ => self.structure(Selection::All),
        };
        let members: Vec<usize> = self.with_role(Role::InStructure).collect();
        structure.tokens = members.iter().map(|&place| self.categories[place].tokens).collect();
        for ((a, b), edge) in
            pairs(members.len()).map(|(a, b)| (members[a], members[b])).zip(&mut structure.edges)
        {
            edge.length = match source {
                Source::Paths(model) => self.estimate(model, a, b, Gap::point).distance,
                Source::Gaussians(all) => all.edges[pair_index(all.phones.len(), a, b)].length,
            };
        }
        if let Source::Gaussians(all) = source {
            structure.sampling = all.sampling;
        }
        structure
    }

    fn with_role(&self, least: Role) -> impl Iterator<Item = usize> {
        (0..self.categories.len()).filter(move |&place| self.categories[place].role >= least)
    }

    fn structure_phones(&self) -> Vec<&str> {
        self.with_role(Role::InStructure).map(|place| self.categories[place].name.as_str()).collect()
    }

    /// With a phone for each `label` that the categories have.
    fn gaussians(
        &self,
        selection: Selection,
        label: fn(&Category) -> &String,
    ) -> (Structure, Option<StructureError>) {
        let labels: Vec<&String> = self.categories.iter().map(label).collect();
        let first_alike: Vec<usize> =
            labels.iter().map(|own| labels.iter().take_while(|other| *other != own).count()).collect();
        let size = self.tokens.first().map_or(1, |token| token.frames.ncols());
        let (mut frames, mut seen) =
            (Tokens::new(size).keeping_frames(self.recipe.mixtures > 1), vec![0; labels.len()]);
        for token in self.tokens {
            let position = &mut seen[first_alike[token.category]];
            if selection.has(*position) {
                frames.add(labels[token.category], token.frames);
            }
            *position += 1;
        }
        gaussian_structure(&frames, Selection::All, self.recipe)
    }

    fn model(&self) -> Option<Model> {
        let labels = self.tokens.iter().map(|&Observation { category, previous, next, word, .. }| Labels {
            category,
            is_consonant: self.categories[category].is_consonant,
            previous,
            next,
            word,
        });
        let measured =
            self.tokens.iter().map(|token| Measured { path: token.path, duration: token.duration });
        let optional = self.tokens.first().map_or(0, |token| token.path.len() / 2 - token.frames.ncols());
        Model::fit(&labels.collect::<Vec<_>>(), &measured.collect::<Vec<_>>(), optional)
    }

    /// For each pair, the estimate to report and the one to judge. They differ only for mixtures, which have no test
    /// of their own.
    fn estimates(&self, source: &Source, wanted: &[(usize, usize)]) -> Vec<(Estimate, Estimate)> {
        let tested = |model: Option<&Model>, (a, b): (usize, usize)| {
            let is_repeated = self.categories[a].tokens.min(self.categories[b].tokens) > 1;
            let estimate =
                |model| self.estimate(model, a, b, if is_repeated { Gap::estimate } else { Gap::point });
            model.map_or(Estimate::bare(f64::NAN), estimate)
        };
        match source {
            Source::Paths(model) => {
                wanted.iter().map(|&pair| tested(Some(model), pair)).map(|both| (both, both)).collect()
            }
            Source::Gaussians(all) => {
                let has_test = self.recipe.method == Estimator::Corrected;
                let model = has_test.then(|| self.model()).flatten();
                let both = |&(a, b): &(usize, usize)| {
                    let (test, edge) =
                        (tested(model.as_ref(), (a, b)), all.edges[pair_index(all.phones.len(), a, b)]);
                    (Estimate { p_value: test.p_value, ..Estimate::bare(edge.length) }, test)
                };
                wanted.iter().map(both).collect()
            }
        }
    }

    /// Duration is one measure among many, so labels that differ in length are also compared on it alone.
    fn estimate(&self, model: &Model, a: usize, b: usize, from: fn(&Gap) -> Estimate) -> Estimate {
        let whole = model.gap(a, b).map_or(Estimate::bare(f64::NAN), |gap| from(&gap));
        let duration =
            self.categories[a].differs_in_length(&self.categories[b]).then(|| model.duration_gap(a, b));
        duration.flatten().map_or(whole, |gap| whole.with_part(from(&gap)))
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
