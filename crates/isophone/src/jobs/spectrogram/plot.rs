//! The figures of `spectrogram --plot`.

use isophone_io::corpus::Recording;
use isophone_report::figure::Figure;
use isophone_report::recording::{Features, Tracks};
use ndarray::s;

use super::settings::{Kind, SpectrogramSettings};
use crate::Run;
use crate::frames::source;
use crate::output::excerpt::{Clip, ComponentProfile};

pub(super) fn plot(
    recording: &Recording,
    features: &source::Features,
    profile: &ComponentProfile,
    settings: &SpectrogramSettings,
    run: &Run,
) -> Vec<Figure> {
    let (within, frames) = (
        features.rate.frames_within(settings.plot_start, settings.plot_start + settings.plot_seconds),
        features.frames.view(),
    );
    let range = within.start..within.end.min(frames.nrows());
    if range.is_empty() {
        run.note(format!("{}: not drawn, since it ends before --plot-start.", recording.id));
        return Vec::new();
    }
    let labels = recording.phones().unwrap_or_else(|error| {
        run.note(format!("{}: drawn without labels: {}", recording.id, error.reason()));
        None
    });
    let clip = Clip::read(&recording.audio, range.clone(), labels.as_ref());
    let Some(clip) = run.attempt(&recording.id, clip) else { return Vec::new() };
    let (clip, frames) = (clip.printed_at(settings.figure_width), frames.slice(s![range, ..]));
    let below = |title, column_name, frames, signed| {
        clip.spectrograms(Some(&Features { title, column_name, frames, signed }))
    };
    match settings.kind {
        Kind::Intrinsic => vec![clip.intrinsic_spectrogram(frames), clip.components(frames, profile)],
        Kind::Formants => vec![clip.tracks(Tracks::Formants(frames))],
        Kind::Pitch => vec![clip.tracks(Tracks::Pitch(frames))],
        Kind::Mel => vec![below("Mel spectrogram", "Band", frames, false)],
        Kind::Mfcc if frames.ncols() > 1 => {
            vec![below("Cepstra, without c0", "Coefficient", frames.slice(s![.., 1..]), true)]
        }
        Kind::Mfcc | Kind::Fourier => vec![clip.spectrograms(None)],
    }
}
