//! For a teacher: scores for a class's readings, and the recordings that could not be used.
//!
//! `cargo run --release --example scores -- class/ sentences.txt`

use isophone::Run;
use isophone::assess::{AssessSettings, assess};

fn main() -> isophone::Result<()> {
    let mut arguments = std::env::args_os().skip(1);
    let class = arguments.next().expect("give a folder with a folder of recordings for each pupil");
    let mut settings = AssessSettings::default();
    settings.corpus.prompts = arguments.next().map(Into::into);

    let run = Run::silent()?;
    let assessments = assess(&[class.into()], &settings, None, &run)?;
    print!("{}", assessments.speaker_scores.to_csv());
    for failed in run.problems() {
        eprintln!("{}: {}", failed.file, failed.problem);
    }
    Ok(())
}
