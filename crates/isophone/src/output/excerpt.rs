//! Gathers what the figures of one recording need.

use std::collections::BTreeMap;
use std::ops::Range;

use isophone_core::features::{FrameRate, FrontEnd, Moments, Output};
use isophone_io::audio::{self, AudioSource};
use isophone_io::corpus::PhoneLabels;
use isophone_io::labels::{Interval, is_pause, is_silence};
use isophone_report::figure::Figure;
use isophone_report::recording::{Excerpt, Features, Label, Tracks};
use ndarray::{Array1, Array2, ArrayView2, s};

const COMPONENTS_SHOWN: usize = 4;
/// The paper finds most of the activity in the first ten components.
const COMPONENTS_CONSIDERED: usize = 10;

/// A few seconds of one recording, ready to draw.
pub(crate) struct Clip {
    pub frames: Range<usize>,
    pub samples: Vec<f32>,
    fourier: Array2<f32>,
    tiers: Vec<Vec<Label>>,
    /// The figures' width in print, if one is chosen.
    millimetres: Option<f64>,
}

impl Clip {
    /// Reads the audio under `frames`, counted from the start of `source`.
    pub fn read(
        source: &AudioSource,
        frames: Range<usize>,
        labels: Option<&PhoneLabels>,
    ) -> isophone_io::Result<Self> {
        let (start, end) = (FrameRate::USUAL.seconds(frames.start), FrameRate::USUAL.seconds(frames.end));
        let (samples, _) = audio::read_all(&source.part(start, end))?;
        let fourier = FrontEnd::new(&[Output::Fourier]).frames(&samples).features.remove(0);
        let tier = |intervals: &[Interval], is_blank: fn(&str) -> bool| {
            let shown = intervals
                .iter()
                .filter(|item| item.end > start && item.start < end && !is_blank(&item.label));
            shown.map(|item| Label { start: item.start, end: item.end, text: item.label.clone() }).collect()
        };
        let tiers = labels
            .iter()
            .flat_map(|labels| [tier(&labels.words, is_pause), tier(&labels.phones, is_silence)])
            .collect();
        Ok(Self { frames, samples, fourier, tiers, millimetres: None })
    }

    pub fn printed_at(self, millimetres: Option<f64>) -> Self {
        Self { millimetres, ..self }
    }

    fn excerpt(&self) -> Excerpt<'_> {
        Excerpt {
            start: FrameRate::USUAL.seconds(self.frames.start),
            samples: &self.samples,
            tiers: &self.tiers,
            millimetres: self.millimetres,
        }
    }

    /// `features` cover the same frames as the clip.
    pub fn spectrograms(&self, features: Option<&Features>) -> Figure {
        self.excerpt().spectrograms(self.fourier.view(), features)
    }

    pub fn tracks(&self, tracks: Tracks) -> Figure {
        self.excerpt().tracks(self.fourier.view(), tracks)
    }

    pub fn intrinsic_spectrogram(&self, frames: ArrayView2<f32>) -> Figure {
        let features =
            Features { title: "Intrinsic spectrogram", column_name: "Component", frames, signed: true };
        self.spectrograms(Some(&features))
    }

    pub fn components(&self, frames: ArrayView2<f32>, profile: &ComponentProfile) -> Figure {
        self.excerpt().components(frames, &profile.titles(frames.ncols()))
    }
}

/// Which phones each intrinsic component picks out, over one speaker's labelled frames.
#[derive(Default)]
pub(crate) struct ComponentProfile {
    phones: BTreeMap<String, Moments>,
}

impl ComponentProfile {
    /// `frames` begin `start` seconds into the recording.
    pub fn add(&mut self, frames: ArrayView2<f32>, start: f64, phones: &[Interval]) {
        for phone in phones.iter().filter(|phone| !is_silence(&phone.label)) {
            let range = FrameRate::USUAL.frames_within(phone.start - start, phone.end - start);
            let Some(rows) = (range.end <= frames.nrows()).then(|| frames.slice(s![range, ..])) else {
                continue;
            };
            let name = crate::language::stress::split_stress(&phone.label).0.to_owned();
            let moments = self.phones.entry(name).or_insert_with(|| Moments::new(frames.ncols()));
            moments.add(rows, &vec![true; rows.nrows()]);
        }
    }

    /// The components that tell phones apart best, each with a title that names its phones.
    fn titles(&self, width: usize) -> Vec<(usize, String)> {
        let mut all = Moments::new(width);
        self.phones.values().for_each(|phone| all.merge(phone));
        let (mean, spread) = (all.mean(), all.variance().mapv(|variance| variance.sqrt().max(1e-9)));
        let scores: Vec<(&str, f64, Array1<f64>)> =
            (self.phones.iter().filter(|(_, phone)| phone.count >= 5.0))
                .map(|(name, phone)| (name.as_str(), phone.count, (phone.mean() - &mean) / &spread))
                .collect();
        let explained =
            |column: usize| scores.iter().map(|(_, count, score)| count * score[column].powi(2)).sum::<f64>();
        let mut columns: Vec<usize> = (0..width.min(COMPONENTS_CONSIDERED)).collect();
        columns.sort_by(|&a, &b| explained(b).total_cmp(&explained(a)));
        columns.truncate(COMPONENTS_SHOWN);
        columns.sort_unstable();

        let side = |column: usize, sign: f64, word: &str| {
            let mut picked: Vec<_> =
                scores.iter().filter(|(_, _, score)| sign * score[column] > 0.8).collect();
            picked.sort_by(|a, b| (sign * b.2[column]).total_cmp(&(sign * a.2[column])));
            let names: Vec<&str> = picked.iter().take(6).map(|(name, ..)| *name).collect();
            if names.is_empty() { String::new() } else { format!(" · {word} in {}", names.join(", ")) }
        };
        let title = |column| {
            format!("Component {}{}{}", column + 1, side(column, 1.0, "high"), side(column, -1.0, "low"))
        };
        columns.into_iter().map(|column| (column, title(column))).collect()
    }
}
