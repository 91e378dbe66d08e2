//! What the report takes from the recordings themselves: tokens to listen to, and a few seconds to look at.

use std::collections::{BTreeMap, HashMap};

use isophone_core::features::{BandEvidence, FrameRate, FrontEnd};
use isophone_core::sampling::spread;
use isophone_io::audio;
use isophone_io::corpus::{PhoneLabels, Recording};
use isophone_io::labels::{Interval, is_silence};
use isophone_io::output::safe_name;
use isophone_report::analysis::{DrawnRecording, Example};
use ndarray::s;

use super::analysis::Sampled;
use super::token::Token;
use crate::frames::projection::Projector;
use crate::output::destination::Destination;
use crate::output::excerpt::{Clip, ComponentProfile};
use crate::{Result, Run};

const EXAMPLES_PER_PHONE: usize = 2;
/// A phone alone is too short to judge by ear.
const CONTEXT_SECONDS: f64 = 0.15;
const SPEAKERS_DRAWN: usize = 4;
const SECONDS_DRAWN: f64 = 4.0;
/// Enough of a speaker to normalise their intrinsic spectrogram and tell what its components pick out.
const SECONDS_READ: f64 = 30.0;

/// The recordings to draw, each as its speaker and ID.
pub(super) fn chosen<'a>(speakers: &'a [Sampled], wanted: &'a [String]) -> Vec<(&'a Sampled, &'a str)> {
    if wanted.is_empty() {
        let drawn = spread(speakers.len(), SPEAKERS_DRAWN).map(|index| &speakers[index]);
        return drawn.map(|sampled| (sampled, sampled.tokens[0].file.as_str())).collect();
    }
    let owner = |id: &'a String| {
        let has_it =
            |sampled: &&Sampled| sampled.speaker.recordings.iter().any(|recording| recording.id == *id);
        Some((speakers.iter().find(has_it)?, id.as_str()))
    };
    wanted.iter().filter_map(owner).collect()
}

impl Sampled {
    /// Typical tokens of each phone, as links to the user's files or, `with_audio`, to clips cut from them.
    pub(super) fn examples(
        &self,
        with_audio: bool,
        destination: &Destination,
        run: &Run,
    ) -> Result<Vec<Example>> {
        let speaker = &self.speaker;
        let recordings: HashMap<&str, &Recording> =
            speaker.recordings.iter().map(|recording| (recording.id.as_str(), recording)).collect();
        let mut by_phone: BTreeMap<&str, Vec<&Token>> = BTreeMap::new();
        self.tokens.iter().for_each(|token| by_phone.entry(&token.category).or_default().push(token));
        let mut examples = Vec::new();
        for (phone, mut tokens) in by_phone {
            // The longer half is clearer, and its middle avoids the drawn-out extremes.
            tokens.sort_by(|a, b| (b.end - b.start).total_cmp(&(a.end - a.start)));
            for (take, token) in
                spread(tokens.len().div_ceil(2), EXAMPLES_PER_PHONE).map(|index| tokens[index]).enumerate()
            {
                let Some(recording) = recordings.get(token.file.as_str()) else { continue };
                let (start, end) = ((token.start - CONTEXT_SECONDS).max(0.0), token.end + CONTEXT_SECONDS);
                let stem = || format!("clips/{}/{}-{}", safe_name(&speaker.name), safe_name(phone), take + 1);
                let sound = destination.sound(recording, start..end, with_audio.then(stem), run)?;
                examples.extend(sound.map(|sound| Example {
                    phone: phone.to_owned(),
                    word: token.word.to_string(),
                    sound,
                }));
            }
        }
        Ok(examples)
    }

    /// The analysed tokens of a recording, for one that has no label file.
    fn labels(&self, id: &str) -> PhoneLabels {
        let tokens = self.tokens.iter().filter(|token| token.file == id);
        let phones = tokens.map(|token| Interval::new(token.start, token.end, token.phone.as_str()));
        PhoneLabels { phones: phones.collect(), words: Vec::new() }
    }

    /// Draws the first seconds of speech in the recording `id`. `None` if it cannot be read.
    pub(super) fn draw(
        &self,
        id: &str,
        projector: &Projector,
        with_audio: bool,
        destination: &Destination,
        run: &Run,
    ) -> Result<Option<DrawnRecording>> {
        let speaker = &self.speaker;
        let front_end = FrontEnd::new(&projector.inputs());
        let mut recordings: Vec<&Recording> = speaker.recordings.iter().collect();
        recordings.sort_by_key(|recording| recording.id != id);
        let (mut read, mut seconds) = (Vec::new(), 0.0);
        for recording in recordings {
            run.check()?;
            let labels = recording.phones().ok().flatten().unwrap_or_else(|| self.labels(&recording.id));
            let first =
                labels.phones.iter().find(|phone| !is_silence(&phone.label)).map_or(0.0, |phone| phone.start);
            let skipped = FrameRate::USUAL.frame_at(first - CONTEXT_SECONDS);
            let start = FrameRate::USUAL.seconds(skipped);
            if let Ok((samples, info)) = audio::read_all(&recording.audio.part(start, start + SECONDS_READ)) {
                read.push((recording, labels, skipped, front_end.frames(&samples)));
                seconds += info.seconds;
            }
            if seconds >= SECONDS_READ {
                break;
            }
        }
        let Some((recording, labels, skipped, _)) = read.first().filter(|(recording, ..)| recording.id == id)
        else {
            return Ok(None);
        };
        let inputs: Vec<_> = read.iter().map(|(.., frames)| frames).collect();
        let band = BandEvidence::shared_band(
            &inputs.iter().map(|frames| BandEvidence::of(frames)).collect::<Vec<_>>(),
        );
        let projected = projector.project(&inputs, band, projector.dimensions());
        let mut profile = ComponentProfile::default();
        for ((_, labels, skipped, _), frames) in read.iter().zip(&projected) {
            profile.add(frames.view(), FrameRate::USUAL.seconds(*skipped), &labels.phones);
        }
        let frames =
            projected[0].slice(s![..projected[0].nrows().min(FrameRate::USUAL.frame_at(SECONDS_DRAWN)), ..]);
        let Ok(clip) = Clip::read(&recording.audio, *skipped..skipped + frames.nrows(), Some(labels)) else {
            return Ok(None);
        };
        let (start, end) =
            (FrameRate::USUAL.seconds(clip.frames.start), FrameRate::USUAL.seconds(clip.frames.end));
        let stem = || format!("clips/{}/{}", safe_name(&speaker.name), safe_name(&format!("drawn {id}")));
        let sound = destination.sound(recording, start..end, with_audio.then(stem), run)?;
        let figures = [clip.intrinsic_spectrogram(frames), clip.components(frames, &profile)];
        Ok(Some(DrawnRecording { id: id.to_owned(), speaker: speaker.name.clone(), figures, sound }))
    }
}
