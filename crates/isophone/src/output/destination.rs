//! Where a job's files go, and the record that it leaves there.

use std::ops::Deref;
use std::path::{Path, PathBuf};

use clap::Args;
use isophone_io::corpus::Input;
use isophone_io::model::is_model_file;
use isophone_io::output::{self, Author, OutputFolder};
use isophone_io::table::Table;
use isophone_report::figure::Figure;
use rayon::prelude::*;
use serde::Serialize;
use serde_json::{Value, json};

use super::protected;
use crate::{Error, Result, Run};

/// An output folder. Open it before the work, so that a bad path fails at once.
pub(crate) struct Destination {
    folder: OutputFolder,
    record: Value,
    note: Box<dyn Fn(String) + Send + Sync>,
}

/// Results that a job writes only when its work is done, and so asks for beforehand.
fn last_results(command: &str) -> &'static [&'static str] {
    match command {
        "analyze" | "demo" => {
            &["report.html", "contrasts.csv", "tokens.csv", "speaker_distances.csv", "speaker_summary.csv"]
        }
        "assess" => &[
            "report.html",
            "phone_scores.csv",
            "word_scores.csv",
            "utterance_scores.csv",
            "speaker_scores.csv",
        ],
        "align" | "train" => &["unknown_words.csv"],
        "evaluate" => &["discrimination.csv"],
        "recognize" => &["matches.csv"],
        "search" => &["hits.csv"],
        "utterance" => &["edges.csv"],
        _ => &[],
    }
}

impl Destination {
    /// `None` when the caller wants no files.
    pub fn open<Settings: Args + Serialize>(
        command: &str,
        output: Option<&Path>,
        inputs: &[Input],
        settings: &Settings,
        run: &Run,
    ) -> Result<Option<Self>> {
        let Some(output) = output else { return Ok(None) };
        let settings = serde_json::to_value(settings).map_err(Error::setting)?;
        let mut protected: Vec<PathBuf> =
            Input::expand_wildcards(inputs).iter().filter_map(Input::path).map(Path::to_owned).collect();
        protected.extend(protected::paths_in::<Settings>(&settings));
        let mut record = json!({
            "version": crate::VERSION,
            "command": command,
            "inputs": inputs,
            "seed": run.seed,
            "settings": settings,
        });
        hide_absolute_paths(&mut record);
        let author = Author { command: command.to_owned(), inputs: protected, sources: run.sources.clone() };
        let mut announcement =
            Some(format!("Waiting for another run that is writing to {}.", output.display()));
        let folder = OutputFolder::open(output, author, &mut || {
            announcement.take().into_iter().for_each(|text| run.note(text));
            run.check().is_ok()
        });
        let folder = run.check().and_then(|()| Ok(folder?))?;
        last_results(command).iter().try_for_each(|name| folder.check_replaceable(name))?;
        Ok(Some(Self { folder, record, note: Box::new(run.note_taker()) }))
    }

    pub fn write_tables(&self, tables: &[(&str, &Table)]) -> Result<()> {
        Ok(tables.par_iter().try_for_each(|(name, table)| self.folder.write_table(name, table))?)
    }

    /// Writes `stem.svg`, `stem.pdf` and `stem.png`.
    pub fn write_figure(&self, stem: &str, figure: &Figure) -> Result<()> {
        let files = figure.files().map_err(Error::data)?;
        Ok(files
            .iter()
            .try_for_each(|(extension, bytes)| self.folder.write(&format!("{stem}.{extension}"), bytes))?)
    }

    /// Writes `run.json` and `problems.csv`, and clears away what this run has outdated.
    pub fn finish(mut self, run: &Run) -> Result<()> {
        self.folder.take_failures().iter().for_each(|failed| run.problem(&failed.file, &failed.problem));
        Ok(self.folder.finish(self.record.take(), &run.problems())?)
    }
}

impl Drop for Destination {
    /// Even a run that fails must say where it has moved things.
    fn drop(&mut self) {
        self.folder.take_notes().into_iter().for_each(&self.note);
    }
}

impl Deref for Destination {
    type Target = OutputFolder;

    fn deref(&self) -> &OutputFolder {
        &self.folder
    }
}

/// Where `fit` and `train` put their one file: at `-o` if that has an extension, else in that folder.
pub(crate) enum ModelDestination {
    File(PathBuf),
    Folder(Box<Destination>, PathBuf),
}

impl ModelDestination {
    pub fn open<Settings: Args + Serialize>(
        command: &str,
        output: &Path,
        file_name: &str,
        inputs: &[Input],
        settings: &Settings,
        run: &Run,
    ) -> Result<Self> {
        if output.metadata().is_ok_and(|file| file.is_file() && file.len() > 0) && !is_model_file(output) {
            return Err(Error::Setting(format!(
                "{} exists and is not a file that isophone made; choose another name for -o",
                output.display()
            )));
        }
        let folder = (!names_a_file(output)).then_some(output);
        Ok(match Destination::open(command, folder, inputs, settings, run)? {
            Some(folder) => {
                folder.check_replaceable(file_name)?;
                Self::Folder(Box::new(folder), output.join(file_name))
            }
            None => {
                output::check_writable(output)?;
                Self::File(output.to_owned())
            }
        })
    }

    /// Returns the path that was written.
    pub fn write(self, bytes: &[u8], run: &Run) -> Result<PathBuf> {
        match self {
            Self::File(path) => output::write_file(&path, bytes).map(|()| path).map_err(Error::from),
            Self::Folder(folder, path) => {
                folder.write(&path.file_name().unwrap_or_default().to_string_lossy(), bytes)?;
                folder.finish(run).map(|()| path)
            }
        }
    }
}

/// Whether `-o`, for a job with one result, is that file and not its folder.
pub(crate) fn names_a_file(output: &Path) -> bool {
    let is_folder = output.is_dir() || output.to_string_lossy().ends_with(std::path::is_separator);
    output.is_file() || (output.extension().is_some() && !is_folder)
}

/// Outputs get shared, and a path can name a person or a project. A model in memory is only named.
fn hide_absolute_paths(value: &mut Value) {
    match value {
        Value::String(text) if Path::new(text).is_absolute() => {
            *text = Path::new(text).file_name().unwrap_or_default().to_string_lossy().into_owned();
        }
        Value::Array(items) => items.iter_mut().for_each(hide_absolute_paths),
        Value::Object(model) if model.contains_key("contents") => *value = "(in memory)".into(),
        Value::Object(fields) => fields.values_mut().for_each(hide_absolute_paths),
        _ => {}
    }
}
