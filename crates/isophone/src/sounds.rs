//! The audio that a report plays: the user's own files, or copies of parts of them.

use isophone_io::audio::{self, AudioSource};
use isophone_io::corpus::Speaker;
use isophone_report::analysis::Sound;

use crate::destination::Destination;
use crate::excerpt::part_of;
use crate::{Result, Run};

impl Destination {
    /// `start` to `end` seconds of `source`, in the user's file or in a new one with the stem `copy`. `None` if
    /// the page cannot reach it.
    pub fn sound(
        &self,
        source: &AudioSource,
        start: f64,
        end: f64,
        copy: Option<String>,
    ) -> Result<Option<Sound>> {
        let part = part_of(source, start, end);
        let Some(stem) = copy else {
            let (start, end) = part.span.unwrap_or((start, end));
            return Ok(self.link_to(&source.path).map(|link| Sound { link, start, end }));
        };
        let Ok((samples, info)) = audio::read_all(&part) else { return Ok(None) };
        let name = format!("{stem}.wav");
        self.write(&name, &audio::wav_bytes(&samples, audio::RATE))?;
        Ok(self.link_to(&self.path_of(&name)).map(|link| Sound { link, start: 0.0, end: info.seconds }))
    }

    pub fn note_missing_links(&self, speakers: &[Speaker], run: &Run) {
        let mut recordings = speakers.iter().filter_map(|speaker| speaker.recordings.first());
        if recordings.any(|recording| self.link_to(&recording.audio.path).is_none()) {
            run.note(
                "The report cannot play recordings that share no folder with it, since a link would show their \
                 whole path. Put -o nearer to them, or add --with-audio.",
            );
        }
    }
}
