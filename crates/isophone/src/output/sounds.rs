//! The audio that a report plays: the user's own files, or copies of parts of them.

use std::ops::Range;

use isophone_io::audio;
use isophone_io::corpus::{Recording, Speaker};
use isophone_report::analysis::Sound;

use crate::output::destination::Destination;
use crate::{Result, Run};

impl Destination {
    /// A `span` of seconds, in the user's file or in a new one with the stem `copy`. `None` if the page cannot reach
    /// it, or if it cannot be copied, and then `run` has the reason.
    pub fn sound(
        &self,
        recording: &Recording,
        span: Range<f64>,
        copy: Option<String>,
        run: &Run,
    ) -> Result<Option<Sound>> {
        let part = recording.audio.part(span.start, span.end);
        let Some(stem) = copy else {
            if part.in_memory.is_some() {
                return Ok(None);
            }
            let (start, end) = part.span.unwrap_or((span.start, span.end));
            return Ok(self.link_to(&part.path).map(|link| Sound { link, start, end }));
        };
        let Some((samples, info)) = run.attempt(&recording.id, audio::read_all(&part)) else {
            return Ok(None);
        };
        let name = format!("{stem}.wav");
        self.write(&name, &audio::wav_bytes(&samples, audio::RATE))?;
        Ok(self.link_to(&self.path_of(&name)).map(|link| Sound { link, start: 0.0, end: info.seconds }))
    }

    pub fn note_missing_links<'a>(&self, speakers: impl IntoIterator<Item = &'a Speaker>, run: &Run) {
        let mut recordings = speakers.into_iter().filter_map(|speaker| speaker.recordings.first());
        if recordings.any(|recording| {
            recording.audio.in_memory.is_some() || self.link_to(&recording.audio.path).is_none()
        }) {
            run.note(
                "The report cannot play recordings that are in memory, or that share no folder with it, since a link would show their \
                 whole path. Put -o nearer to them, or add --with-audio.",
            );
        }
    }
}

#[cfg(test)]
mod tests {
    use isophone_io::audio::AudioSource;

    use super::*;
    use crate::CorpusSettings;

    #[test]
    fn a_clip_that_cannot_be_copied_is_a_problem() {
        let (folder, run) = (tempfile::tempdir().unwrap(), Run::silent().unwrap());
        let opened = Destination::open("test", Some(folder.path()), &[], &CorpusSettings::default(), &run);
        let gone = Recording::new("gone", AudioSource::new(folder.path().join("gone.wav")));
        let sound = opened.unwrap().unwrap().sound(&gone, 0.0..1.0, Some("copy".into()), &run).unwrap();
        assert!(sound.is_none());
        assert_eq!(run.problems()[0].file, "gone");
    }
}
