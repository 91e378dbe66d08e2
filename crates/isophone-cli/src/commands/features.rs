//! `fit`, `evaluate`, `recognize`, `search` and `utterance`.

use isophone::evaluate::{EvaluateSettings, Evaluation, Measure, Score, evaluate};
use isophone::fit::{FitSettings, fit};
use isophone::recognize::{Confusion, Match, RecognizeSettings, recognize};
use isophone::search::{Found, SearchSettings, search};
use isophone::utterance::{UtteranceSettings, utterance_each};
use isophone::{Result, Run, counted};

use super::Job;

/// A wider confusion matrix would wrap in any terminal.
const MOST_WORDS_SHOWN: usize = 50;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Learn an intrinsic basis from unlabelled speech in any language
    #[command(after_help = "Example:\n  isophone fit corpus/ -o my.basis\n  \
        isophone spectrogram corpus/ --basis my.basis")]
    Fit(Job<FitSettings>),
    /// Measure how well features tell words and phones apart across speakers
    #[command(after_help = "Example:\n  isophone evaluate corpus/ --basis my.basis")]
    Evaluate(Job<EvaluateSettings>),
    /// Name each spoken word from labelled examples by other speakers
    #[command(after_help = "Example:\n  isophone recognize new-speaker/ --examples word-list/")]
    Recognize(Job<RecognizeSettings>),
    /// Find where spoken examples occur in long recordings by other speakers
    #[command(
        after_help = "Example:\n  isophone search archive/ --examples water.wav --encoder whisper-base"
    )]
    Search(Job<SearchSettings>),
    /// Merge a recording's frames into a few sounds, and draw the structure that they form
    #[command(after_help = "Example:\n  isophone utterance word.wav --events 8")]
    Utterance(Job<UtteranceSettings>),
}

impl Command {
    pub fn execute(self, run: &Run) -> Result<String> {
        match self {
            Self::Fit(job) => {
                let fitted = fit(&job.inputs, &job.settings, Some(&job.output.or_default("fit")), run)?;
                let over = match fitted.basis.reduction() {
                    Some(reduction) => format!("over {}", reduction.encoder().name),
                    None => format!("in the {} band", fitted.basis.band()),
                };
                Ok(format!(
                    "Fitted {} {over} on {:.1} minutes from {}. Wrote {}",
                    counted(fitted.basis.dimensions(), "component"),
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
            Self::Recognize(job) => {
                let output = job.output.or_default("recognize");
                let found = recognize(&job.inputs, &job.settings, Some(&output), run)?;
                let checked = found.confusion().as_ref().map(confusion_table).unwrap_or_default();
                let named = names(&found.matches);
                Ok(format!("{checked}{named}\nWrote {}", output.join("matches.csv").display()))
            }
            Self::Search(job) => {
                let output = job.output.or_default("search");
                let found = search(&job.inputs, &job.settings, Some(&output), run)?;
                Ok(format!("{}Wrote {}", best_hits(&found), output.join("hits.csv").display()))
            }
            Self::Utterance(job) => {
                let output = job.output.or_default("utterance");
                let count = utterance_each(&job.inputs, &job.settings, Some(&output), run, &drop)?.len();
                Ok(format!("Wrote the structure of {} to {}", counted(count, "recording"), output.display()))
            }
        }
    }
}

fn names(matches: &[Match]) -> String {
    let named = matches.iter().filter(|found| found.label.is_some()).count();
    match matches {
        [only] => format!("{}: {}", only.file, only.label.as_deref().unwrap_or("(matches no example)")),
        all if named == all.len() => format!("Named {}.", counted(named, "word")),
        all => format!("Named {} of {}; the rest match no example.", named, counted(all.len(), "word")),
    }
}

/// A line for each word.
fn best_hits(found: &Found) -> String {
    if found.labels.len() > MOST_WORDS_SHOWN {
        let [hits, words] = [(found.hits.len(), "hit"), (found.labels.len(), "word")]
            .map(|(count, noun)| counted(count, noun));
        return format!("Found {hits} for {words}.\n");
    }
    let line = |label: &String| match found.by_label().find(|hits| hits[0].label == *label) {
        Some(hits @ [best, ..]) => format!(
            "{label}: {}; the best scores {:.2}, at {:.2} s in {}\n",
            counted(hits.len(), "candidate"),
            best.score,
            best.start,
            best.file
        ),
        _ => format!("{label}: nothing reaches --min-score\n"),
    };
    found.labels.iter().map(line).collect()
}

/// A row for each kind of features, and a column for each number of dimensions.
fn score_table(evaluation: &Evaluation, measure: Measure) -> String {
    let curves = evaluation.curves(measure);
    let mut columns: Vec<usize> = curves.iter().flatten().map(|score| score.dimensions).collect();
    columns.sort_unstable();
    columns.dedup();
    let row = |name: &str, cell: &dyn Fn(usize) -> String| {
        let cells: String = columns.iter().map(|&dimensions| format!("{:>7}", cell(dimensions))).collect();
        format!("{name:<17}{}\n", cells.trim_end())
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

fn confusion_table(confusion: &Confusion) -> String {
    let (words, total) = (confusion.words(), confusion.total());
    let accuracy =
        format!("Accuracy: {:.1}% ({} of {total})\n", 100.0 * confusion.accuracy(), confusion.right());
    if words.len() > MOST_WORDS_SHOWN {
        return format!("The confusion matrix is in confusion.csv.\n{accuracy}");
    }
    let has_unnamed = words.iter().any(|said| confusion.count(said, "") > 0);
    let names: Vec<&str> = words.iter().copied().chain(has_unnamed.then_some("")).collect();
    let largest = words.iter().flat_map(|said| names.iter().map(|named| confusion.count(said, named))).max();
    let cell = largest.max(Some(words.len())).unwrap_or(0).to_string().len() + 1;
    let margin = words.iter().map(|word| word.chars().count()).max().unwrap_or(0);
    let numbers = (1..=words.len()).map(|number| number.to_string()).chain(has_unnamed.then(|| "?".into()));
    let numbers: String = numbers.map(|number| format!("{number:>cell$}")).collect();
    let key = if has_unnamed { ", or ? for no match" } else { "" };
    let row = |(said, number): (&&str, usize)| {
        let counts = names.iter().map(|named| match confusion.count(said, named) {
            0 => format!("{:>cell$}", "."),
            count => format!("{count:>cell$}"),
        });
        format!("{number:>2} {said:<margin$}{}\n", counts.collect::<String>())
    };
    let rows: String = words.iter().zip(1..).map(row).collect();
    format!(
        "Rows: what was said. Columns: what it was named{key}.\n   {:margin$}{numbers}\n{rows}\n{accuracy}",
        ""
    )
}
