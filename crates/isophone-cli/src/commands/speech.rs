//! `align`, `train`, `assess` and `serve`.

use isophone::align::{AlignSettings, align};
use isophone::assess::{AssessSettings, assess, in_brief};
use isophone::core::assessment::{Mark, Sentence, Word};
use isophone::core::feedback::Learner;
use isophone::train::{TrainSettings, train};
use isophone::{Result, Run, counted};

use super::Job;
use crate::serve::{ServeSettings, serve};

/// More learners than this are listed only in the report.
const LEARNERS_SHOWN: usize = 40;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Word and phone times from transcripts, as TextGrids
    #[command(
        after_help = "Examples:\n  isophone align corpus/\n  isophone align hello.wav --text 'Hello, world!'"
    )]
    Align(Job<AlignSettings>),
    /// An acoustic model for any language, from recordings and transcripts
    #[command(after_help = "Example:\n  isophone train corpus/ --dictionary words.txt -o welsh.model\n  \
        isophone align corpus/ --model welsh.model")]
    Train(Job<TrainSettings>),
    /// Pronunciation scores, and what to practise
    #[command(after_help = "Examples:\n  isophone assess me.wav --text 'I think it is very good'\n  \
        isophone assess class/ --prompts sentences.txt")]
    Assess(Job<AssessSettings>),
    /// A local page: read a sentence into the microphone and see it assessed
    #[command(after_help = "Example:\n  isophone serve --sentences lesson.txt")]
    Serve(ServeSettings),
}

impl Command {
    pub fn execute(self, run: &Run) -> Result<String> {
        match self {
            Self::Align(job) => {
                let output = job.output.or_default("align");
                let mut aligned = align(&job.inputs, &job.settings, Some(&output), run)?.recordings;
                aligned.dedup_by(|a, b| a.id == b.id);
                Ok(format!("Wrote {} to {}", counted(aligned.len(), "TextGrid"), output.display()))
            }
            Self::Train(job) => {
                let trained = train(&job.inputs, &job.settings, Some(&job.output.or_default("train")), run)?;
                Ok(format!(
                    "Wrote a model of {}{} to {}, trained on {:.1} minutes",
                    counted(trained.phones.len(), "phone"),
                    if trained.has_scorer { " and a scorer" } else { "" },
                    trained.path.unwrap_or_default().display(),
                    trained.seconds / 60.0
                ))
            }
            Self::Assess(job) => {
                let output = job.output.or_default("assess");
                let learners = assess(&job.inputs, &job.settings, Some(&output), run)?.learners;
                let lines: String =
                    learners.iter().filter(|_| learners.len() <= LEARNERS_SHOWN).map(summary).collect();
                Ok(format!("{lines}Open {}", output.join("report.html").display()))
            }
            Self::Serve(settings) => serve(&settings, run).map(|()| String::new()),
        }
    }
}

/// One line about a learner.
fn summary(learner: &Learner) -> String {
    let is_flagged = |word: &&Word| word.phones.iter().any(|phone| phone.mark >= Mark::Wrong);
    let finding = match (learner.total, learner.sentences.as_slice()) {
        (None, [Sentence { status, .. }]) => status.name().to_owned(),
        (None, _) => format!("{} assessed", counted(learner.assessed_sentences(), "sentence")),
        (Some(total), _) if !learner.practise.is_empty() => {
            format!("{total:.1} of 10; practise {}", in_brief(&learner.practise))
        }
        (Some(total), [sentence]) if sentence.words.iter().any(|word| is_flagged(&word)) => {
            let words: Vec<&str> =
                sentence.words.iter().filter(is_flagged).map(|word| word.word.as_str()).collect();
            format!("{total:.1} of 10; listen to: {}", words.join(", "))
        }
        (Some(total), _) => format!("{total:.1} of 10"),
    };
    format!("{}: {finding}", learner.name).replace(char::is_control, " ") + "\n"
}
