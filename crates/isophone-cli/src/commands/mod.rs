//! One subcommand for each job. A job's flags are its settings struct; this layer adds the inputs, `-o`,
//! an example, and the lines printed at the end.

mod features;
mod manifold;
mod speech;
mod tube;

use std::path::{Path, PathBuf};

use isophone::analyze::{Analysis, AnalyzeSettings, analyze};
use isophone::demo::demo;
use isophone::spectrogram::{SpectrogramSettings, spectrogram_each};
use isophone::{Input, Result, Run};

/// A job's command line.
#[derive(clap::Args)]
pub struct Job<Settings: clap::Args> {
    /// Folders of recordings, audio files or Kaldi data folders
    #[arg(value_name = "INPUT", required = true)]
    inputs: Vec<Input>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    settings: Settings,
}

#[derive(clap::Args)]
pub struct Output {
    /// Where the results go
    #[arg(short = 'o', long = "output", value_name = "PATH")]
    path: Option<PathBuf>,
}

impl Output {
    fn or_default(&self, command: &str) -> PathBuf {
        self.path.clone().unwrap_or_else(|| default_folder(command).into())
    }
}

/// Puts the default of `-o`, which follows the name of the command `named`, in its help and its subcommands'.
pub fn with_output_help(command: clap::Command, named: &str) -> clap::Command {
    let describe = |flag: clap::Arg| match flag.get_short() {
        Some('o') => flag.help(format!("Where the results go [default: {}/]", default_folder(named))),
        _ => flag,
    };
    command.mut_args(describe).mut_subcommands(|inner| with_output_help(inner, named))
}

fn default_folder(command: &str) -> String {
    format!("isophone-{command}")
}

#[derive(clap::Subcommand)]
pub enum Command {
    /// Synthesise a small vowel corpus with the tube model, and analyse it
    #[command(after_help = "Example:\n  isophone demo -o first-look")]
    Demo(Output),
    /// Each speaker's sound structure, the distances between speakers, and a report
    #[command(after_help = "Examples:\n  isophone analyze interviews/\n  \
        isophone analyze interviews/ --phones AA,AO --stressed-only\n  \
        isophone analyze formants.csv --phone-column vowel --columns F1,F2")]
    #[command(mut_arg("inputs", |inputs| inputs.help(
        "Folders of recordings, audio files, Kaldi data folders, or tables of measurements"
    )))]
    Analyze(Box<Job<AnalyzeSettings>>),
    /// Frame features: intrinsic, Fourier, mel or MFCC, one frame every 10 ms
    #[command(after_help = "Example:\n  isophone spectrogram speech.wav --plot")]
    Spectrogram(Job<SpectrogramSettings>),
    #[command(flatten)]
    Features(features::Command),
    #[command(flatten)]
    Speech(speech::Command),
    /// The vocal tract as a chain of tubes
    #[command(subcommand, after_help = "Example:\n  isophone tube formants --lengths 9,8 --areas 1,7")]
    Tube(tube::Command),
}

impl Command {
    /// Runs the job, and returns what goes to standard output.
    pub fn execute(self, run: &Run) -> Result<String> {
        match self {
            Self::Demo(output) => {
                let output = output.or_default("demo");
                Ok(findings(&demo(&output, run)?, &output))
            }
            Self::Analyze(job) => {
                let output = job.output.or_default("analyze");
                Ok(findings(&analyze(&job.inputs, &job.settings, Some(&output), run)?, &output))
            }
            Self::Spectrogram(job) => {
                let output = job.output.or_default("spectrogram");
                let written = spectrogram_each(&job.inputs, &job.settings, Some(&output), run, &drop)?.len();
                Ok(format!(
                    "Wrote the features of {} to {}",
                    isophone::counted(written, "recording"),
                    output.display()
                ))
            }
            Self::Features(command) => command.execute(run),
            Self::Speech(command) => command.execute(run),
            Self::Tube(command) => command.execute(run),
        }
    }
}

fn findings(analysis: &Analysis, output: &Path) -> String {
    format!("{}\nOpen {}", analysis.findings.join("\n"), output.join("report.html").display())
}
