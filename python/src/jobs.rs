//! The commands by name: each one's settings, and which of its results go to Python.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use isophone::tube::manifold;
use isophone::{
    Error, Input, Result, Run, RunSettings, Silent, Table, align, analyze, assess, evaluate, fit, recognize,
    search, spectrogram, train, tube, utterance,
};
use isophone_io::corpus::PhoneLabels;
use isophone_io::labels::Interval;
use pyo3::prelude::*;

use crate::call::call;
use crate::errors::{bad_setting, raise};
use crate::inputs::GivenInput;
use crate::options::{self, Settings};
use crate::overview::Overview;
use crate::value::Value;

struct Request<'a> {
    inputs: &'a [Input],
    output: Option<&'a Path>,
    run: &'a Run,
}

type Results = Vec<(&'static str, Value)>;
type Execute = dyn Fn(&str, Request) -> Result<Results> + Sync;

struct Job {
    describe: fn() -> serde_json::Value,
    execute: Box<Execute>,
}

impl Job {
    fn new<T: Settings + 'static>(execute: fn(&T, Request) -> Result<Results>) -> Self {
        Self {
            describe: options::describe::<T>,
            execute: Box::new(move |settings, request| execute(&options::parse(settings)?, request)),
        }
    }

    fn named(command: &str) -> PyResult<Self> {
        Ok(match command {
            "align" => Self::new(align),
            "analyze" => Self::new(analyze),
            "assess" => Self::new(assess),
            "demo" => Self::new(demo),
            "evaluate" => Self::new(evaluate),
            "fit" => Self::new(fit),
            "recognize" => Self::new(recognize),
            "search" => Self::new(search),
            "spectrogram" => Self::new(spectrogram),
            "train" => Self::new(train),
            "tube formants" => Self::new(tube_formants),
            "tube manifold" => Self::new(tube_manifold),
            "tube say" => Self::new(tube_say),
            "utterance" => Self::new(utterance),
            _ => return Err(bad_setting(format!("there is no command '{command}'"))),
        })
    }
}

/// The command's options as JSON: for each, its default, its help and its choices.
#[pyfunction]
pub fn describe(command: &str) -> PyResult<String> {
    Ok((Job::named(command)?.describe)().to_string())
}

/// `settings` is JSON, and may also hold `threads` and `seed`. Returns a dictionary of the job's results, with
/// its `_problems` and `notes`.
#[pyfunction]
pub fn run_job<'py>(
    command: &str,
    inputs: Vec<GivenInput>,
    settings: &str,
    output: Option<PathBuf>,
    reporter: &Bound<'py, PyAny>,
    submit: Option<Py<PyAny>>,
) -> PyResult<Bound<'py, PyAny>> {
    let job = Job::named(command)?;
    let inputs = inputs.into_iter().map(GivenInput::into_input).collect::<PyResult<Vec<_>>>()?;
    let execute =
        |run: &Run| (job.execute)(settings, Request { inputs: &inputs, output: output.as_deref(), run });
    let (mut results, run) = call(&options::parse(settings).map_err(raise)?, reporter, submit, execute)?;
    let problems: Vec<_> = run.problems().into_iter().map(|failed| (failed.file, failed.problem)).collect();
    results.extend([("_problems", Value::plain(problems)), ("notes", Value::plain(run.notes()))]);
    Value::dictionary(results).into_python(reporter.py())
}

/// Does one speaker's work on a Dask worker.
#[pyfunction]
pub fn serve_task(py: Python, request: &[u8], seed: u64, threads: usize) -> PyResult<Vec<u8>> {
    let settings = RunSettings { threads: Some(threads), seed };
    py.detach(|| isophone::serve_task(request, &Run::new(&settings, Arc::new(Silent))?)).map_err(raise)
}

fn align(settings: &align::AlignSettings, Request { inputs, output, run }: Request) -> Result<Results> {
    let alignments = align::align(inputs, settings, output, run)?;
    let table = |column: &str, tier: fn(&PhoneLabels) -> &Vec<Interval>| {
        let rows = || {
            alignments.recordings.iter().flat_map(|recording| {
                tier(&recording.labels).iter().map(move |interval| (recording, interval))
            })
        };
        Value::Table(
            Table::new()
                .text("file", rows().map(|(recording, _)| &recording.id))
                .text("speaker", rows().map(|(recording, _)| &recording.speaker))
                .text(column, rows().map(|(_, interval)| &interval.label))
                .number("start", rows().map(|(_, interval)| interval.start))
                .number("end", rows().map(|(_, interval)| interval.end)),
        )
    };
    let (words, phones) = (table("word", |labels| &labels.words), table("phone", |labels| &labels.phones));
    Ok(vec![
        ("words", words),
        ("phones", phones),
        ("alignment", Value::Table(alignments.alignment)),
        ("unknown_words", Value::Table(alignments.unknown_words)),
    ])
}

fn analyze(settings: &analyze::AnalyzeSettings, Request { inputs, output, run }: Request) -> Result<Results> {
    analyze::analyze(inputs, settings, output, run).map(analysis_results)
}

#[derive(Default, clap::Args, serde::Serialize, serde::Deserialize)]
struct NoSettings {}

fn demo(_: &NoSettings, Request { output, run, .. }: Request) -> Result<Results> {
    let output = output.ok_or_else(|| Error::setting("the demo needs an output folder for its corpus"))?;
    isophone::demo::demo(output, run).map(analysis_results)
}

fn analysis_results(analysis: analyze::Analysis) -> Results {
    vec![
        ("contrasts", Value::Table(analysis.contrasts)),
        ("speaker_distances", Value::Table(analysis.speaker_distances)),
        ("speaker_summary", Value::Table(analysis.speaker_summary)),
        ("tokens", Value::Table(analysis.tokens)),
        ("vowels", Value::Table(analysis.vowels)),
        ("vowel_tracks", Value::Table(analysis.vowel_tracks)),
        ("group_tests", Value::Table(analysis.groups.group_tests)),
        ("group_contrasts", Value::Table(analysis.groups.group_contrasts)),
        ("group_vowels", Value::Table(analysis.groups.group_vowels)),
        ("nearest_groups", Value::Table(analysis.groups.nearest_groups)),
        ("findings", Value::plain(analysis.findings)),
        ("_overview", Overview(analysis.overview, analysis.look).into_value()),
    ]
}

fn assess(settings: &assess::AssessSettings, Request { inputs, output, run }: Request) -> Result<Results> {
    let assessments = assess::assess(inputs, settings, output, run)?;
    Ok(vec![
        ("phone_scores", Value::Table(assessments.phone_scores)),
        ("word_scores", Value::Table(assessments.word_scores)),
        ("utterance_scores", Value::Table(assessments.utterance_scores)),
        ("speaker_scores", Value::Table(assessments.speaker_scores)),
        ("unknown_words", Value::Table(assessments.unknown_words)),
    ])
}

fn evaluate(
    settings: &evaluate::EvaluateSettings,
    Request { inputs, output, run }: Request,
) -> Result<Results> {
    let evaluation = evaluate::evaluate(inputs, settings, output, run)?;
    Ok(vec![
        ("discrimination", Value::Table(evaluation.table())),
        ("figure", Value::Figure(evaluation.figure())),
    ])
}

fn fit(settings: &fit::FitSettings, Request { inputs, output, run }: Request) -> Result<Results> {
    let fitted = fit::fit(inputs, settings, output, run)?;
    Ok(vec![
        ("contents", Value::Bytes(isophone::basis_bytes(&fitted.basis)?)),
        ("path", Value::plain(fitted.path)),
        ("dimensions", Value::plain(fitted.basis.dimensions())),
        ("speakers", Value::plain(fitted.speakers)),
        ("seconds", Value::plain(fitted.seconds)),
    ])
}

fn recognize(
    settings: &recognize::RecognizeSettings,
    Request { inputs, output, run }: Request,
) -> Result<Results> {
    let recognition = recognize::recognize(inputs, settings, output, run)?;
    let confusion = recognition.confusion();
    Ok(vec![
        ("matches", Value::Table(recognition.table())),
        ("accuracy", Value::plain(confusion.as_ref().map(recognize::Confusion::accuracy))),
        ("confusion", confusion.map_or(Value::plain(()), |confusion| Value::Table(confusion.table()))),
    ])
}

fn search(settings: &search::SearchSettings, Request { inputs, output, run }: Request) -> Result<Results> {
    Ok(vec![("hits", Value::Table(search::search(inputs, settings, output, run)?.table()))])
}

fn spectrogram(
    settings: &spectrogram::SpectrogramSettings,
    Request { inputs, output, run }: Request,
) -> Result<Results> {
    // Frames that are on disk are read when Python asks for them, so that a corpus need not fit in memory.
    let keep = |spectrogram::Spectrogram { id, features, figures }| {
        let frames =
            if output.is_some() { Value::plain(()) } else { Value::Array(features.frames.into_dyn()) };
        ((id, frames), figures)
    };
    let (frames, figures): (Vec<_>, Vec<_>) =
        spectrogram::spectrogram_each(inputs, settings, output, run, &keep)?.into_iter().unzip();
    let figures = figures.into_iter().flatten().map(|(stem, figure)| (stem, Value::Figure(figure))).collect();
    Ok(vec![("_frames", Value::Dictionary(frames)), ("figures", Value::Dictionary(figures))])
}

fn train(settings: &train::TrainSettings, Request { inputs, output, run }: Request) -> Result<Results> {
    let trained = train::train(inputs, settings, output, run)?;
    Ok(vec![
        ("contents", Value::Bytes(trained.bytes)),
        ("path", Value::plain(trained.path)),
        ("phones", Value::plain(trained.phones)),
        ("seconds", Value::plain(trained.seconds)),
        ("has_scorer", Value::plain(trained.has_scorer)),
        ("unknown_words", Value::Table(trained.unknown_words)),
    ])
}

fn tube_formants(settings: &tube::FormantSettings, _: Request) -> Result<Results> {
    let formants = tube::formants(settings)?;
    let table = Table::new()
        .number("frequency", formants.iter().map(|formant| formant.frequency))
        .number("bandwidth", formants.iter().map(|formant| formant.bandwidth));
    Ok(vec![("formants", Value::Table(table))])
}

fn tube_manifold(
    settings: &manifold::ManifoldSettings,
    Request { output, run, .. }: Request,
) -> Result<Results> {
    let measured = manifold::manifold(settings, output, run)?;
    Ok(vec![
        ("summary", Value::Plain(manifold::summary(&measured))),
        ("figure", Value::Figure(manifold::figure(&measured))),
    ])
}

fn tube_say(settings: &tube::SaySettings, Request { output, run, .. }: Request) -> Result<Results> {
    Ok(vec![("samples", Value::Array(ndarray::Array1::from(tube::say(settings, output, run)?).into_dyn()))])
}

fn utterance(
    settings: &utterance::UtteranceSettings,
    Request { inputs, output, run }: Request,
) -> Result<Results> {
    let utterances = utterance::utterance(inputs, settings, output, run)?;
    let edges = Value::Table(utterance::edge_table(&utterances));
    let figures = utterances.into_iter().map(|one| (one.id, Value::Figure(one.figure)));
    Ok(vec![("edges", edges), ("figures", Value::dictionary(figures))])
}
