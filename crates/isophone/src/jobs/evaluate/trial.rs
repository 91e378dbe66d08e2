//! Computes each kind of features for the scored speakers, and scores them.

use std::collections::BTreeSet;

use isophone_core::intrinsic::{Basis, Encoded, FitMethod, Recording, speech_moments};
use ndarray::{ArrayView2, Axis};
use rayon::prelude::*;

use super::baselines::{self, Features};
use super::scores::{FeatureKind, Measure, Score};
use super::tokens::{Cut, Items};
use crate::frames::encoded::{ChosenEncoder, project_states};
use crate::frames::sample::{Excerpt, Sample};
use crate::jobs::fit::{fit_on, fit_over};
use crate::models::basis::{built_in_basis, load_basis};
use crate::runtime::corpus::counted;
use crate::{Error, Result, Run};

/// Frames at the usual rate to each of an encoder's.
const FRAMES_PER_STATE: usize = 2;

pub(super) struct Trial<'a> {
    sample: &'a Sample<'a>,
    given: Option<&'a Basis>,
    /// The speakers that anything is fitted on, and those that are scored.
    training: Vec<&'a Vec<Excerpt<'a>>>,
    scored: Vec<&'a Vec<Excerpt<'a>>>,
    items: Items,
    dimensions: &'a [usize],
    run: &'a Run,
}

impl<'a> Trial<'a> {
    pub fn new(
        sample: &'a Sample<'a>,
        given: Option<&'a Basis>,
        dimensions: &'a [usize],
        run: &'a Run,
    ) -> Result<Self> {
        let needed = if given.is_some() { 2 } else { 4 };
        if sample.speakers.len() < needed {
            return Err(Error::Data(format!(
                "found {}, but speakers are compared with each other, so evaluate needs 2 with --basis and 4 without; \
                 put each speaker in a folder, or use --speaker-from",
                counted(sample.speakers.len(), "speaker")
            )));
        }
        let half = |first: usize| match given {
            Some(_) => sample.speakers.iter().collect::<Vec<_>>(),
            None => sample.speakers.iter().skip(first).step_by(2).collect(),
        };
        let (scored, training) = (half(0), half(1));
        let items = Items::find(&scored, run);
        let [words, phones, _] = items.counts();
        if words + phones == 0 {
            return Err(Error::data(
                "no two of the scored speakers share a labelled word or phone; give each recording of one word \
                 a transcript (NAME.lab), or longer ones a TextGrid, which 'isophone align' can make",
            ));
        }
        let counts = [(words, "word"), (phones, "phone"), (scored.len(), "speaker")];
        let [word_count, phone_count, speaker_count] = counts.map(|(count, noun)| counted(count, noun));
        run.note(format!(
            "Scoring {word_count} and {phone_count} by {speaker_count}, in the {} band.",
            sample.band
        ));
        Ok(Self { sample, given, training, scored, items, dimensions, run })
    }

    /// The scores of a kind that is made from log-mel frames.
    pub fn on_mel(&self, kind: FeatureKind) -> Result<Vec<Score>> {
        let (sample, run) = (self.sample, self.run);
        let bands = FitMethod::Pairs.bands(sample.band);
        let fit = |method: FitMethod| fit_on(sample, &self.training, method.defaults(), run);
        let through = |basis: &Basis| {
            let bands = basis.bands().unwrap_or(bands);
            self.cut(&|speaker| basis.project_speaker(&sample.recordings(speaker, bands), usize::MAX))
        };
        let baseline = |features: &(dyn Fn(&[Recording]) -> Features + Sync)| {
            self.cut(&|speaker| features(&sample.recordings(speaker, bands)))
        };
        let built_in = load_basis(None, sample.band)?;
        let cut = match (kind, self.given) {
            (FeatureKind::Encoder | FeatureKind::BuiltInEncoder, _) => return Ok(Vec::new()),
            (FeatureKind::Intrinsic, Some(basis)) => through(basis),
            (FeatureKind::Intrinsic, None) => through(&fit(FitMethod::Pairs)?),
            (FeatureKind::BuiltIn, _) => through(&built_in),
            (FeatureKind::Paper, _) => match fit(FitMethod::Paper) {
                Err(Error::Data(cause)) => {
                    run.note(format!("Left out the paper's features: {cause}."));
                    return Ok(Vec::new());
                }
                basis => through(&basis?),
            },
            (FeatureKind::MfccVtln, _) => {
                baseline(&|recordings| baselines::warped_cepstra(&built_in, recordings))
            }
            (FeatureKind::Mfcc, _) => baseline(&baselines::cepstra),
            (FeatureKind::Pca, _) => {
                let training: Vec<_> =
                    self.training.iter().map(|speaker| sample.recordings(speaker, bands)).collect();
                let axes = baselines::principal_axes(&training, bands.count)
                    .ok_or(Error::data("there is no speech"))?;
                baseline(&|recordings| baselines::principal_components(&axes, recordings))
            }
            (FeatureKind::Mel, _) => {
                return self.curve(kind, bands.count, &|count, score| {
                    score(&baseline(&|recordings| baselines::mel(recordings, count)))
                });
            }
        };
        self.curve(kind, cut.width(), &|_, score| score(&cut))
    }

    /// The scores of those `kinds` that need the encoder, which runs once for them all.
    pub fn on_encoder(&self, encoder: &ChosenEncoder, kinds: &[FeatureKind]) -> Result<Vec<Score>> {
        let fit = || fit_over(encoder, &self.training, FitMethod::Pairs.defaults_with_encoder(), self.run);
        let fitted =
            (self.given.is_none() && kinds.contains(&FeatureKind::Intrinsic)).then(fit).transpose()?;
        let built_in = built_in_basis(&encoder.id.name)?;
        let reads_these = |basis: &&Basis| basis.reduction().is_some_and(|own| *own.encoder() == encoder.id);
        let bases = [
            (FeatureKind::Intrinsic, self.given.or(fitted.as_ref())),
            (FeatureKind::BuiltInEncoder, built_in.as_deref().filter(reads_these)),
        ];
        let wanted = bases.into_iter().filter(|(kind, _)| kinds.contains(kind));
        let bases: Vec<_> = wanted.filter_map(|(kind, basis)| Some((kind, basis?))).collect();
        let layers = if kinds.contains(&FeatureKind::Encoder) { &encoder.id.layers[..] } else { &[] };
        if bases.is_empty() && layers.is_empty() {
            return Ok(Vec::new());
        }
        let mut speakers = encoder.encode(&self.scored, self.run, |speaker, states| {
            let through =
                |(_, basis): &(_, &Basis)| self.cut_speaker(speaker, &project_states(basis, &states));
            let mut cuts: Vec<Cut> = bases.iter().map(through).collect();
            cuts.extend(self.cut_layers(speaker, states, layers.len()));
            cuts.into_iter()
        })?;
        let mut next = || speakers.iter_mut().filter_map(Iterator::next).collect::<Cut>();
        let mut scores = Vec::new();
        for &(kind, basis) in &bases {
            let cut = next();
            scores.extend(self.curve(kind, basis.dimensions(), &|_, score| score(&cut))?);
        }
        scores.extend(self.best_layer(layers.iter().map(|&layer| (layer, next())).collect())?);
        Ok(scores)
    }

    /// A speaker's items in each of `count` layers, normalised like all other features.
    fn cut_layers(&self, speaker: usize, mut recordings: Vec<Encoded>, count: usize) -> Vec<Cut> {
        let moments = speech_moments(&recordings);
        recordings.iter_mut().for_each(|(states, _)| moments.normalise(states.view_mut()));
        let cut = |layer: usize| {
            let parts =
                recordings.iter().map(|(states, _)| states.axis_chunks_iter(Axis(1), states.ncols() / count));
            self.items.cut(
                speaker,
                &Vec::from_iter(parts.filter_map(|mut parts| parts.nth(layer))),
                FRAMES_PER_STATE,
            )
        };
        (0..count).map(cut).collect()
    }

    /// The scores of the layer that tells words apart best or, without words, phones.
    fn best_layer(&self, layers: Vec<(usize, Cut)>) -> Result<Vec<Score>> {
        let measure =
            if self.items.counts()[0] > 0 { Measure::WordPrecision } else { Measure::PhoneAccuracy };
        let values = self.run.map("Scoring the encoder", &layers, |(_, cut)| {
            Ok(self.items.measure(measure, cut, cut.width())?.unwrap_or(0.0))
        })?;
        let Some(best) = (0..layers.len()).max_by(|&a, &b| values[a].total_cmp(&values[b])) else {
            return Ok(Vec::new());
        };
        let each = layers
            .iter()
            .zip(&values)
            .map(|((layer, _), value)| format!("{:.1}% at layer {layer}", 100.0 * value));
        let (layer, cut) = &layers[best];
        self.run.note(format!(
            "The encoder alone scores {}; 'encoder' is layer {layer}.",
            Vec::from_iter(each).join(", ")
        ));
        let rest: Vec<Measure> = Measure::ALL.into_iter().filter(|&other| other != measure).collect();
        let known =
            Score { features: FeatureKind::Encoder, dimensions: cut.width(), measure, value: values[best] };
        Ok([vec![known], self.scores(FeatureKind::Encoder, cut, cut.width(), &rest)?].concat())
    }

    /// Scores each number of dimensions up to `width`, and the ABX errors at the largest. `with_cut` is given that
    /// number, and passes the frames to its second argument.
    fn curve(&self, kind: FeatureKind, width: usize, with_cut: &dyn Fn(usize, &Scorer) -> Scored) -> Scored {
        let widths: BTreeSet<usize> = self.dimensions.iter().map(|&wanted| wanted.min(width)).collect();
        self.run.stage(&format!("Scoring {}", kind.name()), widths.len());
        let mut scores = Vec::new();
        for dimensions in &widths {
            let measures =
                if Some(dimensions) == widths.last() { &Measure::ALL[..] } else { &Measure::ALL[..2] };
            scores.extend(with_cut(*dimensions, &|cut| self.scores(kind, cut, *dimensions, measures))?);
            self.run.step()?;
        }
        Ok(scores)
    }

    fn scores(&self, features: FeatureKind, cut: &Cut, dimensions: usize, measures: &[Measure]) -> Scored {
        // Where there are triphones, they are the test that the field reports, and words would double its time.
        let wanted = |measure: &&Measure| **measure != Measure::WordAbxError || self.items.counts()[2] == 0;
        let score = |&measure: &Measure| {
            let value = self.items.measure(measure, cut, dimensions).transpose()?;
            Some(value.map(|value| Score { features, dimensions, measure, value }))
        };
        measures.iter().filter(wanted).filter_map(score).collect()
    }

    fn cut(&self, features: &(dyn Fn(&[Excerpt]) -> Features + Sync)) -> Cut {
        let cut =
            |(speaker, excerpts): (usize, &&Vec<Excerpt>)| self.cut_speaker(speaker, &features(excerpts));
        self.scored.par_iter().enumerate().map(cut).collect::<Vec<_>>().into_iter().collect()
    }

    fn cut_speaker(&self, speaker: usize, features: &Features) -> Cut {
        self.items.cut(speaker, &Vec::from_iter(features.iter().map(ArrayView2::from)), 1)
    }
}

type Scored = Result<Vec<Score>>;
type Scorer<'a> = dyn Fn(&Cut) -> Scored + 'a;
