//! `fit`, `evaluate` and `recognize`.

use isophone::intrinsic::{EvaluateSettings, Evaluation, FitSettings, Measure, Score, evaluate, fit};
use isophone::{Result, Run, counted};

use super::Job;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Learn an intrinsic basis from unlabelled speech in any language
    #[command(after_help = "Example:\n  isophone fit corpus/ -o my.basis\n  \
        isophone spectrogram corpus/ --basis my.basis")]
    Fit(Job<FitSettings>),
    /// Measure how well features tell words and phones apart across speakers
    #[command(after_help = "Example:\n  isophone evaluate corpus/ --basis my.basis")]
    Evaluate(Job<EvaluateSettings>),
}

impl Command {
    pub fn execute(self, run: &Run) -> Result<String> {
        match self {
            Self::Fit(job) => {
                let fitted = fit(&job.inputs, &job.settings, Some(&job.output.or_default("fit")), run)?;
                Ok(format!(
                    "Fitted {} in the {} band on {:.1} minutes from {}. Wrote {}",
                    counted(fitted.basis.dimensions(), "component"),
                    fitted.basis.band(),
                    fitted.seconds / 60.0,
                    counted(fitted.speakers, "speaker"),
                    fitted.path.unwrap_or_default().display()
                ))
            }
            Self::Evaluate(job) => {
                let output = job.output.or_default("evaluate");
                let evaluation = evaluate(&job.inputs, &job.settings, Some(&output), run)?;
                let tables = Measure::ALL.map(|measure| score_table(&evaluation, measure)).concat();
                Ok(format!("{tables}Wrote {}", output.display()))
            }
        }
    }
}

/// A row for each kind of features, and a column for each number of dimensions.
fn score_table(evaluation: &Evaluation, measure: Measure) -> String {
    let curves = evaluation.curves(measure);
    let mut columns: Vec<usize> = curves.iter().flatten().map(|score| score.dimensions).collect();
    columns.sort_unstable();
    columns.dedup();
    let row = |name: &str, cell: &dyn Fn(usize) -> String| {
        let cells: String = columns.iter().map(|&dimensions| format!("{:>7}", cell(dimensions))).collect();
        format!("{name:<12}{}\n", cells.trim_end())
    };
    let scores = |curve: &Vec<Score>| {
        row(&curve[0].features.name(), &|dimensions| {
            let score = curve.iter().find(|score| score.dimensions == dimensions);
            score.map(|score| format!("{:.1}", 100.0 * score.value)).unwrap_or_default()
        })
    };
    if curves.is_empty() {
        return String::new();
    }
    let header = row("Dimensions", &|dimensions| dimensions.to_string());
    format!("{} (%)\n{header}{}\n", measure.title(), curves.iter().map(scores).collect::<String>())
}
