//! One recording on one time axis: Jansen and Niyogi's two figures.

use isophone_core::features::{FrameRate, RATE};
use ndarray::{Array2, ArrayView2, Axis, s};

use crate::figure::{Anchor, Axes, FAINT, Figure, INK, MUTED, Palette, Room, Text, category};

const LEFT: f64 = 62.0;
const RIGHT: f64 = 74.0;
const USUAL_WIDTH: f64 = 880.0;
const TOP_KILOHERTZ: f64 = RATE as f64 / 2000.0;
const GAP: f64 = 24.0;
/// Praat draws 50 dB by default; pre-emphasis has already flattened the spectrum.
const DYNAMIC_RANGE_DECIBELS: f32 = 55.0;
const DECIBELS_PER_NEPER: f32 = 10.0 / std::f32::consts::LN_10;

/// A labelled stretch, in seconds from the start of the recording.
#[derive(Clone, Debug)]
pub struct Label {
    pub start: f64,
    pub end: f64,
    pub text: String,
}

/// A few seconds of a recording.
pub struct Excerpt<'a> {
    /// Seconds from the start of the recording.
    pub start: f64,
    /// At 16 kHz.
    pub samples: &'a [f32],
    /// Tiers of labels, such as words and phones.
    pub tiers: &'a [Vec<Label>],
    /// The figures' width in print, if one is chosen.
    pub millimetres: Option<f64>,
}

/// Frequencies to draw over the spectrogram: frames × tracks, in Hz, with NaN where there is none.
#[derive(Clone, Copy)]
pub enum Tracks<'a> {
    Formants(ArrayView2<'a, f32>),
    Pitch(ArrayView2<'a, f32>),
}

/// Frames to draw under the ordinary spectrogram.
pub struct Features<'a> {
    pub title: &'a str,
    /// What one column is, such as "Component".
    pub column_name: &'a str,
    pub frames: ArrayView2<'a, f32>,
    /// Whether the values lie about zero.
    pub signed: bool,
}

impl Excerpt<'_> {
    fn axes(&self, top: f64, height: f64, y_range: (f64, f64)) -> Axes {
        let end = self.start + self.samples.len().max(1) as f64 / RATE as f64;
        Axes::new((LEFT, top), (self.plot_width(), height), (self.start, end), y_range)
    }

    fn plot_width(&self) -> f64 {
        Room::new("", self.millimetres).plot_width(LEFT + RIGHT, USUAL_WIDTH)
    }

    fn blank(&self, description: &str) -> Figure {
        Figure::within(Room::new(description, self.millimetres), LEFT + self.plot_width() + RIGHT, 0.0)
    }

    fn time_of(&self, frame: usize) -> f64 {
        self.start + FrameRate::USUAL.centre(frame)
    }

    /// Draws the waveform, the labels and the spectrogram up to `kilohertz`, and returns the last one's axes.
    fn draw_ordinary(
        &self,
        figure: &mut Figure,
        fourier: ArrayView2<f32>,
        height: f64,
        kilohertz: f64,
    ) -> Axes {
        let wave = self.axes(8.0, 64.0, (-1.0, 1.0));
        self.draw_waveform(figure, &wave, MUTED);
        let top = self.draw_tiers(figure, wave.bottom() + 4.0);
        let axes = self.axes(top + GAP, height, (0.0, kilohertz));
        let highest = ((fourier.ncols() - 1) as f64 * kilohertz / TOP_KILOHERTZ) as usize;
        let peak = fourier.iter().copied().fold(0.0, f32::max);
        let decibels =
            upright(fourier.slice(s![.., ..=highest])).mapv(|power| (power - peak) * DECIBELS_PER_NEPER);
        let range = (-DYNAMIC_RANGE_DECIBELS.min(peak * DECIBELS_PER_NEPER).max(1.0), 0.0);
        axes.fill(figure, decibels.view(), range, Palette::Greys, "dB below the peak");
        axes.draw_y(figure, "Frequency (kHz)");
        axes
    }

    /// The waveform, labels and spectrogram, with `tracks` over it. Pitch lies on its first harmonic.
    pub fn tracks(&self, fourier: ArrayView2<f32>, tracks: Tracks) -> Figure {
        let (title, hertz, least_kilohertz) = match tracks {
            Tracks::Formants(hertz) => ("F1, F2 and F3", hertz, 5.0),
            Tracks::Pitch(hertz) => ("Pitch", hertz, 0.5),
        };
        let highest = f64::from(hertz.iter().copied().fold(0.0, f32::max));
        let kilohertz = ((highest / 1000.0 * 4.0 * 1.15).ceil() / 4.0).clamp(least_kilohertz, TOP_KILOHERTZ);
        let mut figure = self.blank(&format!("{title} over the spectrogram"));
        let axes = self.draw_ordinary(&mut figure, fourier, (0.7 * self.plot_width()).min(280.0), kilohertz);
        let size = (axes.width / hertz.nrows() as f64).clamp(1.8, 3.5);
        let points = hertz.indexed_iter().filter(|(_, hertz)| hertz.is_finite());
        let points =
            points.map(|((frame, _), &hertz)| axes.at((self.time_of(frame), f64::from(hertz) / 1000.0)));
        // The white rim keeps the dots apart from a dark formant, in grey too.
        figure.specks(points.clone(), "#fff", size + 1.8, 1.0);
        figure.specks(points, category(1), size, 1.0);
        draw_title(&mut figure, &axes, title);
        with_time_axis(figure, &axes)
    }

    /// The waveform, labels and ordinary spectrogram, above any other `features`.
    pub fn spectrograms(&self, fourier: ArrayView2<f32>, features: Option<&Features>) -> Figure {
        let mut figure = self.blank("Waveform and spectrograms");
        let mut axes = self.draw_ordinary(&mut figure, fourier, 180.0, TOP_KILOHERTZ);
        draw_title(&mut figure, &axes, "Ordinary spectrogram");

        if let Some(features) = features {
            axes = self.axes(axes.bottom() + GAP, 180.0, (0.5, features.frames.ncols() as f64 + 0.5));
            let (range, palette) = match features.signed {
                true => (symmetric_range(features.frames), Palette::Diverging),
                false => {
                    let (low, high) = Axes::span(features.frames.iter().map(|&value| value.into()), 0.0);
                    ((low as f32, high as f32), Palette::Greys)
                }
            };
            axes.fill(&mut figure, upright(features.frames).view(), range, palette, "Value");
            axes.draw_y(&mut figure, features.column_name);
            draw_title(&mut figure, &axes, features.title);
        }
        with_time_axis(figure, &axes)
    }

    /// Single columns of `frames`, each under its title and over the waveform.
    pub fn components(&self, frames: ArrayView2<f32>, shown: &[(usize, String)]) -> Figure {
        let mut figure = self.blank("Intrinsic components over the waveform");
        let mut axes = self.axes(self.draw_tiers(&mut figure, 6.0), 0.0, (-1.0, 1.0));
        for (column, title) in shown {
            let values = frames.column(*column);
            let reach = f64::from(values.iter().fold(1e-3, |peak: f32, value| peak.max(value.abs())));
            axes = self.axes(axes.bottom() + GAP, 90.0, (-reach, reach));
            self.draw_waveform(&mut figure, &axes, "#c3cad1");
            let curve =
                values.iter().enumerate().map(|(frame, &value)| axes.at((self.time_of(frame), value.into())));
            figure.line(curve, category(0), 1.5);
            axes.draw_y(&mut figure, "Value");
            draw_title(&mut figure, &axes, title);
        }
        with_time_axis(figure, &axes)
    }

    fn draw_waveform(&self, figure: &mut Figure, axes: &Axes, colour: &str) {
        let peak = self.samples.iter().fold(1e-6, |peak: f32, sample| peak.max(sample.abs()));
        let step = self.samples.len().div_ceil(USUAL_WIDTH as usize).max(1);
        let outline = |extreme: fn(f32, f32) -> f32| {
            self.samples.chunks(step).enumerate().map(move |(index, samples)| {
                let height = f64::from(samples.iter().copied().fold(0.0, extreme) / peak);
                let x = axes.left + axes.width * (index * step) as f64 / self.samples.len() as f64;
                (x, axes.top + axes.height * (1.0 - height) / 2.0)
            })
        };
        figure.polygon(outline(f32::max).chain(outline(f32::min).rev()), colour, 1.0);
    }

    /// Returns where the tiers end.
    fn draw_tiers(&self, figure: &mut Figure, mut top: f64) -> f64 {
        for tier in self.tiers.iter().filter(|tier| !tier.is_empty()) {
            let axes = self.axes(top, 18.0, (0.0, 1.0));
            for (item, label) in tier.iter().enumerate() {
                let (left, right) = (axes.x(label.start).max(axes.left), axes.x(label.end).min(axes.right()));
                let size = (11.0 * (right - left) / Text::LABEL.width(&label.text)).min(11.0);
                figure.named(&label.text, item, |figure| {
                    figure.rectangle((left + 0.4, top), ((right - left - 0.8).max(0.0), 18.0), FAINT, 0.8);
                    if size >= 5.0 {
                        figure.text(((left + right) / 2.0, top + 9.0), &label.text, Text::LABEL.sized(size));
                    }
                });
            }
            top += 20.0;
        }
        top
    }
}

fn with_time_axis(mut figure: Figure, axes: &Axes) -> Figure {
    axes.draw_x(&mut figure, "Time (s)");
    figure.height = axes.bottom() + 44.0;
    figure
}

fn draw_title(figure: &mut Figure, axes: &Axes, title: &str) {
    figure.text((axes.left, axes.top - 9.0), title, Text::LABEL.anchored(Anchor::Start).coloured(INK));
}

/// Time across, and the first column at the bottom.
fn upright(frames: ArrayView2<f32>) -> Array2<f32> {
    frames.t().slice(s![..;-1, ..]).to_owned()
}

/// Leaves out the largest values, which would wash out the rest.
fn symmetric_range(frames: ArrayView2<f32>) -> (f32, f32) {
    let mut sizes: Vec<f32> = frames.axis_iter(Axis(0)).flatten().map(|value| value.abs()).collect();
    sizes.sort_unstable_by(f32::total_cmp);
    let reach = sizes.get(sizes.len() * 99 / 100).map_or(1.0, |size| size.max(1e-6));
    (-reach, reach)
}
