//! What the report takes from the recordings themselves: tokens to listen to, and a few seconds to look at.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use isophone_core::features::{BandEvidence, FRAME_RATE, FrontEnd};
use isophone_core::sampling::spread;
use isophone_io::audio;
use isophone_io::corpus::{PhoneLabels, Recording, Speaker};
use isophone_io::labels::{Interval, is_silence};
use isophone_io::output::safe_name;
use isophone_io::table::{Column, Table, TextColumn};
use isophone_report::analysis::{DrawnRecording, Example};
use ndarray::s;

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

/// The columns of `tokens.csv` that say where a token is.
pub(super) struct Places<'a> {
    text: [&'a TextColumn; 4],
    times: [&'a [f64]; 2],
}

impl<'a> Places<'a> {
    pub fn new(tokens: &'a Table) -> Option<Self> {
        let text = |name| if let Column::Text(column) = tokens.column(name)? { Some(column) } else { None };
        let numbers = |name| {
            if let Column::Number(column) = tokens.column(name)? { Some(column.as_slice()) } else { None }
        };
        Some(Self {
            text: [text("speaker")?, text("file")?, text("word")?, text("phone")?],
            times: [numbers("start")?, numbers("end")?],
        })
    }

    /// Each speaker's rows, in order.
    pub fn speakers(&self) -> Vec<Range<usize>> {
        let advance =
            |start: &mut usize, rows: &[u32]| Some(std::mem::replace(start, *start + rows.len())..*start);
        self.text[0].codes.chunk_by(|a, b| a == b).scan(0, advance).collect()
    }

    /// Typical tokens of each phone, as links to the user's files or, `with_audio`, to clips cut from them.
    pub fn examples(
        &self,
        speaker: &Speaker,
        rows: Range<usize>,
        with_audio: bool,
        destination: &Destination,
        run: &Run,
    ) -> Result<Vec<Example>> {
        let ([_, files, words, phones], [starts, ends]) = (self.text, self.times);
        let recordings: HashMap<&str, &Recording> =
            speaker.recordings.iter().map(|recording| (recording.id.as_str(), recording)).collect();
        let mut by_phone: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
        rows.for_each(|row| by_phone.entry(phones.get(row)).or_default().push(row));
        let mut examples = Vec::new();
        for (phone, mut rows) in by_phone {
            // The longer half is clearer, and its middle avoids the drawn-out extremes.
            rows.sort_by(|&a, &b| (ends[b] - starts[b]).total_cmp(&(ends[a] - starts[a])));
            for (take, row) in
                spread(rows.len().div_ceil(2), EXAMPLES_PER_PHONE).map(|index| rows[index]).enumerate()
            {
                let Some(recording) = recordings.get(files.get(row)) else { continue };
                let (start, end) = ((starts[row] - CONTEXT_SECONDS).max(0.0), ends[row] + CONTEXT_SECONDS);
                let stem = || format!("clips/{}/{}-{}", safe_name(&speaker.name), safe_name(phone), take + 1);
                let sound = destination.sound(recording, start..end, with_audio.then(stem), run)?;
                examples.extend(sound.map(|sound| Example {
                    phone: phone.to_owned(),
                    word: words.get(row).to_owned(),
                    sound,
                }));
            }
        }
        Ok(examples)
    }

    /// The analysed tokens of a recording, for one that has no label file.
    fn labels(&self, id: &str, rows: Range<usize>) -> PhoneLabels {
        let rows = rows.filter(|&row| self.text[1].get(row) == id);
        let phones =
            rows.map(|row| Interval::new(self.times[0][row], self.times[1][row], self.text[3].get(row)));
        PhoneLabels { phones: phones.collect(), words: Vec::new() }
    }

    /// The recordings to draw, as the index of the speaker and the ID.
    pub fn chosen(&self, speakers: &[Speaker], wanted: &'a [String]) -> Vec<(usize, &'a str)> {
        let rows = self.speakers();
        if wanted.is_empty() {
            return spread(rows.len(), SPEAKERS_DRAWN)
                .map(|speaker| (speaker, self.text[1].get(rows[speaker].start)))
                .collect();
        }
        let owner = |id: &'a String| {
            Some((
                speakers
                    .iter()
                    .position(|speaker| speaker.recordings.iter().any(|recording| recording.id == *id))?,
                id.as_str(),
            ))
        };
        wanted.iter().filter_map(owner).collect()
    }

    /// Draws the first seconds of speech in the recording `id`. `None` if it cannot be read.
    pub fn draw(
        &self,
        (speaker, rows): (&Speaker, Range<usize>),
        id: &str,
        projector: &Projector,
        with_audio: bool,
        destination: &Destination,
        run: &Run,
    ) -> Result<Option<DrawnRecording>> {
        let front_end = FrontEnd::new(&projector.inputs());
        let mut recordings: Vec<&Recording> = speaker.recordings.iter().collect();
        recordings.sort_by_key(|recording| recording.id != id);
        let (mut read, mut seconds) = (Vec::new(), 0.0);
        for recording in recordings {
            run.check()?;
            let labels =
                recording.phones().ok().flatten().unwrap_or_else(|| self.labels(&recording.id, rows.clone()));
            let first =
                labels.phones.iter().find(|phone| !is_silence(&phone.label)).map_or(0.0, |phone| phone.start);
            let skipped = ((first - CONTEXT_SECONDS) * FRAME_RATE).max(0.0) as usize;
            let start = skipped as f64 / FRAME_RATE;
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
            profile.add(frames.view(), *skipped as f64 / FRAME_RATE, &labels.phones);
        }
        let frames =
            projected[0].slice(s![..projected[0].nrows().min((SECONDS_DRAWN * FRAME_RATE) as usize), ..]);
        let Ok(clip) = Clip::read(&recording.audio, *skipped..skipped + frames.nrows(), Some(labels)) else {
            return Ok(None);
        };
        let (start, end) = (clip.frames.start as f64 / FRAME_RATE, clip.frames.end as f64 / FRAME_RATE);
        let stem = || format!("clips/{}/{}", safe_name(&speaker.name), safe_name(&format!("drawn {id}")));
        let sound = destination.sound(recording, start..end, with_audio.then(stem), run)?;
        let figures = [clip.intrinsic_spectrogram(frames), clip.components(frames, &profile)];
        Ok(Some(DrawnRecording { id: id.to_owned(), speaker: speaker.name.clone(), figures, sound }))
    }
}
