//! The work behind the practice page: a lesson, the assessment of each attempt, and a learner's progress.

mod attempt;
mod lesson;
mod progress;
mod store;
mod vowels;

use std::path::Path;
use std::sync::Arc;

use isophone_core::features::FrontEnd;
use isophone_core::tracks::pitch_of;
use isophone_io::audio;

pub use self::attempt::{Attempt, MeasuredVowel};
pub use self::lesson::{Exercise, ModelReading};
pub use self::progress::{Progress, Step, history_table};
pub use self::store::ProgressStore;
pub use self::vowels::{VowelChart, target_vowel};
use crate::jobs::assess::advice::Coach;
use crate::jobs::assess::prosody;
use crate::{Aligner, ModelSettings, Result, Run};

/// Hears attempts and advises on them, with one model.
pub struct Tutor {
    aligner: Arc<Aligner>,
    coach: Coach,
}

impl Tutor {
    /// Loads the model.
    pub fn new(settings: &ModelSettings) -> Result<Self> {
        let aligner = Aligner::load(settings)?;
        Ok(Self { coach: Coach::new(&aligner.model.lexicon), aligner })
    }

    /// The sentences in a file or, with none, the built-in ones of an English model. A recording beside the file
    /// that is named after a sentence is its model reading.
    pub fn lesson(&self, file: Option<&Path>, run: &Run) -> Result<Vec<Exercise>> {
        match file {
            Some(file) => lesson::read(file, &|samples, text| Ok(self.hear(samples, text)?.sentence), run),
            None if self.aligner.is_english() => Ok(lesson::built_in()),
            None => Ok(Vec::new()),
        }
    }

    /// The practice page, which offers these exercises.
    pub fn page(&self, lesson: &[Exercise]) -> String {
        let names = self.coach.phrasebook().names();
        isophone_report::assessment::practice_page(&lesson, &names)
    }

    /// Assesses the bytes of an audio file, such as an upload, as a reading of `text`.
    pub fn hear_file(&self, file: Vec<u8>, text: &str) -> Result<Attempt> {
        self.hear(&audio::decode_bytes(file)?.0, text)
    }

    /// The same for samples at 16 kHz.
    pub fn hear(&self, samples: &[f32], text: &str) -> Result<Attempt> {
        let mel = FrontEnd::new(&[self.aligner.input()]).frames(samples).features.remove(0);
        let mut sentence = self.aligner.assess_frames(mel.view(), text)?;
        prosody::measure(&mut sentence, mel.view(), &pitch_of(samples), &self.aligner.model.lexicon);
        let vowels = if self.aligner.is_english() { vowels::measure(samples, &sentence) } else { Vec::new() };
        Ok(Attempt { time: String::new(), sentence, vowels })
    }

    /// What a learner's attempts show, given the earliest first.
    pub fn progress(&self, attempts: Vec<Attempt>) -> Progress {
        Progress::of(attempts, &self.coach)
    }
}
