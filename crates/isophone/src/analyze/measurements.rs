//! Tables as input: formants or any other measurements, new-fave's output, and our own `tokens.csv`.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use isophone_io::corpus::{Speaker, describe_speakers};
use isophone_io::labels::is_silence;
use isophone_io::table::{self, Sheet};
use ndarray::Array2;

use super::gather::{Gathered, Row, Summary};
use super::labelling::{Context, Labelling, Survey};
use super::settings::{AnalyzeSettings, TableSettings};
use super::{LABEL_COLUMNS, MOST_DIMENSIONS, check_speaker_count};
use crate::stress::split_stress;
use crate::{Error, Result, Run, counted};

const PHONE_COLUMNS: [&str; 3] = ["phone", "vowel", "label"];

#[derive(Clone, Copy, PartialEq)]
enum Maker {
    Isophone,
    NewFave,
    Unknown,
}

/// One table, with its columns found.
struct Measurements {
    path: PathBuf,
    sheet: Sheet,
    maker: Maker,
    /// Each row's speaker.
    speakers: Vec<String>,
    phone: usize,
    /// Rows that agree in all of these are one token. Empty if each row is one.
    token_key: Vec<usize>,
    /// File, word, previous, next, stress, and the two neighbours within the word.
    context: [Option<usize>; 7],
    times: [Vec<f64>; 2],
    names: Vec<String>,
    values: Vec<Vec<f64>>,
}

/// The rows of one token.
type TokenRows<'a> = (&'a Measurements, Vec<usize>);

pub(super) fn summarise(
    inputs: &[PathBuf],
    settings: &AnalyzeSettings,
    run: &Run,
) -> Result<Vec<(Speaker, Summary)>> {
    let tables: Vec<_> =
        inputs.iter().map(|path| Measurements::read(path, &settings.table, run)).collect::<Result<_>>()?;
    let columns = &tables[0].names;
    let lowered = |names: &[String]| names.join(", ").to_lowercase();
    if let Some(other) = tables.iter().find(|table| lowered(&table.names) != lowered(columns)) {
        return Err(other
            .sheet
            .error(format!(
                "has other measurements than the first table's ({}); choose with --columns",
                columns.join(", ")
            ))
            .into());
    }
    let mut speakers: BTreeMap<&str, Vec<TokenRows>> = BTreeMap::new();
    for table in &tables {
        for (name, tokens) in table.tokens(run) {
            let earlier = speakers.entry(name).or_default();
            if !earlier.is_empty() {
                run.note(format!(
                    "Speaker {name} is in more than one table; all of those rows count as one person's."
                ));
            }
            earlier.extend(tokens);
        }
    }
    if let Some(absent) = settings.corpus.speakers.iter().find(|name| !speakers.contains_key(name.as_str())) {
        let known: Vec<&str> = speakers.keys().take(20).copied().collect();
        return Err(Error::Setting(format!(
            "--speakers asks for '{absent}', but the speakers include {}",
            known.join(", ")
        )));
    }
    speakers.retain(|name, _| {
        settings.corpus.speakers.is_empty() || settings.corpus.speakers.iter().any(|wanted| wanted == name)
    });
    check_speaker_count(speakers.len())?;

    let mut labelling = Labelling::new(&settings.tokens)?;
    if tables.iter().all(|table| table.maker == Maker::Isophone) {
        labelling.keep_labels_as_they_are();
    }
    let survey = |tokens: &Vec<TokenRows>| {
        let mut survey = Survey::default();
        tokens.iter().for_each(|(table, rows)| labelling.survey(&mut survey, &table.context(rows)));
        survey
    };
    let surveys: Vec<Survey> = speakers.values().map(survey).collect();
    labelling.settle(&surveys, run)?;

    let speakers: Vec<_> = speakers.into_iter().collect();
    let summaries = run.map("Analysing speakers", &speakers, |(name, tokens)| {
        Ok(summary(name, tokens, &labelling, settings))
    })?;
    let described = |((name, tokens), summary): (&(&str, Vec<TokenRows>), Option<Summary>)| {
        Some(((*name).to_owned(), tokens[0].0.path.clone(), summary?))
    };
    Ok(with_attributes(speakers.iter().zip(summaries).filter_map(described).collect(), run))
}

fn summary(
    name: &str,
    tokens: &[TokenRows],
    labelling: &Labelling,
    settings: &AnalyzeSettings,
) -> Option<Summary> {
    let columns = &tokens[0].0.names;
    let (mut gathered, mut kept) = (Gathered::new(1, columns.len(), settings.recipe()), Vec::new());
    for (table, rows) in tokens {
        let context = table.context(rows);
        let Some(phone) = labelling.phone(&context) else { continue };
        let row = Row { file: table.cell(rows[0], table.context[0]), phone, context };
        let frames = Array2::from_shape_fn((rows.len(), columns.len()), |(index, column)| {
            table.values[column][rows[index]]
        });
        gathered.add(&row, [frames.view()]);
        kept.push(row);
    }
    gathered.describe(name, &kept, labelling);
    let recordings =
        kept.iter().map(|row| row.file).filter(|file| !file.is_empty()).collect::<BTreeSet<_>>().len();
    (!gathered.is_empty()).then(|| Summary { recordings, ..gathered.summarise(columns, settings.recipe()) })
}

/// Adds each speaker's row of the `speakers.csv` beside their table.
fn with_attributes(summaries: Vec<(String, PathBuf, Summary)>, run: &Run) -> Vec<(Speaker, Summary)> {
    let folder =
        |path: &Path| path.parent().filter(|parent| parent.is_dir()).unwrap_or(Path::new(".")).to_owned();
    let mut by_folder: BTreeMap<PathBuf, Vec<String>> = BTreeMap::new();
    summaries
        .iter()
        .for_each(|(name, path, _)| by_folder.entry(folder(path)).or_default().push(name.clone()));
    let mut speakers = Vec::new();
    for (folder, names) in by_folder {
        let described = describe_speakers(&folder, &names);
        described.notes.iter().for_each(|note| run.note(note));
        described.problems.iter().for_each(|failed| run.problem(&failed.file, &failed.problem));
        speakers.extend(described.speakers);
    }
    speakers.sort_by(|a, b| a.name.cmp(&b.name));
    speakers.into_iter().zip(summaries.into_iter().map(|(_, _, summary)| summary)).collect()
}

impl Measurements {
    fn read(path: &Path, settings: &TableSettings, run: &Run) -> Result<Self> {
        let phone_names = settings.phone_column.as_deref().map_or(PHONE_COLUMNS.to_vec(), |name| vec![name]);
        let sheet = table::read_with_header(path, &phone_names)?;
        let has_all = |names: &[&str]| names.iter().all(|name| sheet.find(name).is_some());
        let maker = match () {
            () if has_all(&["file_name", "id", "label"]) => Maker::NewFave,
            () if has_all(&LABEL_COLUMNS) => Maker::Isophone,
            () => Maker::Unknown,
        };
        let first_of = |names: &[&str]| names.iter().find_map(|name| sheet.find(name));
        let chosen = |name: &Option<String>, flag: &str| {
            name.as_ref().map(|name| sheet.require(name, &format!("correct --{flag}"))).transpose()
        };
        let phone = first_of(&phone_names).map_or_else(
            || sheet.require(phone_names[0], "name the phone's column with --phone-column"),
            Ok,
        )?;
        let word = chosen(&settings.word_column, "word-column")?.or(sheet.find("word"));
        let file = first_of(&["file", "file_name"]);
        let token = chosen(&settings.token_column, "token-column")?
            .or(sheet.find("id").filter(|_| maker == Maker::NewFave));
        let token_key = token.map_or(Vec::new(), |token| {
            [Some(token), Some(phone), word, file].into_iter().flatten().collect()
        });
        let [previous, next] = [["previous", "abs_pre_seg", "pre_seg"], ["next", "abs_fol_seg", "fol_seg"]]
            .map(|names| first_of(&names));
        let context =
            [file, word, previous, next, sheet.find("stress"), sheet.find("pre_seg"), sheet.find("fol_seg")];

        let speakers = match chosen(&settings.speaker_column, "speaker-column")?.or(sheet.find("speaker")) {
            None if maker == Maker::NewFave => new_fave_speakers(&sheet, file),
            found => {
                let column = found.map_or_else(
                    || sheet.require("speaker", "name the speaker's column with --speaker-column"),
                    Ok,
                )?;
                (0..sheet.rows()).map(|row| sheet.text(row, column).to_owned()).collect()
            }
        };
        let columns = measurement_columns(&sheet, settings, maker, run)?;
        let values = columns.iter().map(|&column| sheet.numbers(column)).collect::<Result<_, _>>()?;
        let names = columns.iter().map(|&column| sheet.headers()[column].clone()).collect();
        // Times are only passed on, so another tool's format for them is no fault.
        let times = ["start", "end"]
            .map(|name| sheet.find(name).and_then(|column| sheet.numbers(column).ok()).unwrap_or_default());
        Ok(Self {
            path: path.to_owned(),
            sheet,
            maker,
            speakers,
            phone,
            token_key,
            context,
            times,
            names,
            values,
        })
    }

    fn cell(&self, row: usize, column: Option<usize>) -> &str {
        column.map_or("", |column| self.sheet.text(row, column))
    }

    /// Each speaker's tokens, in the order of their first rows.
    fn tokens(&self, run: &Run) -> BTreeMap<&str, Vec<TokenRows<'_>>> {
        let mut speakers: BTreeMap<&str, Vec<TokenRows>> = BTreeMap::new();
        let (mut places, mut incomplete) = (HashMap::new(), 0);
        for (row, speaker) in self.speakers.iter().enumerate() {
            let label = self.sheet.text(row, self.phone);
            if speaker.is_empty()
                || label.is_empty()
                || self.values.iter().any(|values| !values[row].is_finite())
            {
                incomplete += 1;
                continue;
            }
            if is_silence(label) {
                continue;
            }
            let tokens = speakers.entry(speaker).or_default();
            let key: Vec<&str> = self.token_key.iter().map(|&column| self.sheet.text(row, column)).collect();
            let is_named = key.first().is_some_and(|token| !token.is_empty());
            let place =
                if is_named { *places.entry((speaker, key)).or_insert(tokens.len()) } else { tokens.len() };
            match tokens.get_mut(place) {
                Some((_, rows)) => rows.push(row),
                None => tokens.push((self, vec![row])),
            }
        }
        let name = self.path.file_name().unwrap_or_default().to_string_lossy();
        if incomplete > 0 {
            run.note(format!(
                "{name}: left out {} with no speaker, phone or value.",
                counted(incomplete, "row")
            ));
        }
        if self.token_key.is_empty() && self.sheet.find("token").is_some() {
            run.note(format!(
                "{name}: each row counts as a token. If one token has several rows, add --token-column token."
            ));
        }
        speakers
    }

    fn context(&self, rows: &[usize]) -> Context<'_> {
        let [_, word, previous, next, stress, previous_in_word, next_in_word] =
            self.context.map(|column| self.cell(rows[0], column));
        let label = self.sheet.text(rows[0], self.phone);
        let [previous, next] = [previous, next].map(|label| if is_silence(label) { "" } else { label });
        let stated = ["0", "1", "2"].iter().position(|digit| *digit == stress.trim_end_matches(".0"));
        let [start, end] = self.times.each_ref().map(|times| times.get(rows[0]).copied().unwrap_or(f64::NAN));
        Context {
            label,
            word,
            previous,
            next,
            previous_in_word: previous_in_word != "#",
            next_in_word: next_in_word != "#",
            stress: stated.map(|digit| digit as u8).or(split_stress(label).1),
            start,
            end,
        }
    }
}

fn measurement_columns(
    sheet: &Sheet,
    settings: &TableSettings,
    maker: Maker,
    run: &Run,
) -> Result<Vec<usize>> {
    let named = |name: &str| sheet.require(name.trim(), "name the columns of measurements with --columns");
    let columns: Vec<usize> = match (settings.columns.is_empty(), maker) {
        (false, _) => settings.columns.iter().map(|name| named(name)).collect::<Result<_, _>>()?,
        (true, Maker::Isophone) => {
            let is_feature =
                |column: &usize| LABEL_COLUMNS.iter().all(|name| sheet.find(name) != Some(*column));
            // R writes row numbers under an empty header.
            (0..sheet.headers().len())
                .filter(is_feature)
                .filter(|&column| !sheet.headers()[column].is_empty())
                .collect()
        }
        (true, _) => {
            let columns = vec![named("F1")?, named("F2")?];
            run.note("Measuring in F1 and F2; --columns chooses others.");
            columns
        }
    };
    if !(1..=MOST_DIMENSIONS).contains(&columns.len()) {
        let cause = format!(
            "has {} of measurements; choose from 1 to {MOST_DIMENSIONS} with --columns",
            counted(columns.len(), "column")
        );
        return Err(sheet.error(cause).into());
    }
    Ok(columns)
}

/// new-fave knows a speaker by the recording and the tier group. The same group name in two recordings may be
/// two people, so the group only tells apart the speakers of one recording.
fn new_fave_speakers(sheet: &Sheet, file: Option<usize>) -> Vec<String> {
    let group = sheet.find("group").or(sheet.find("speaker_num"));
    let names = |row: usize| [file, group].map(|column| column.map_or("", |column| sheet.text(row, column)));
    let mut groups: HashMap<&str, BTreeSet<&str>> = HashMap::new();
    for [file, group] in (0..sheet.rows()).map(names) {
        groups.entry(file).or_default().insert(group);
    }
    let speaker = |[file, group]: [&str; 2]| {
        if groups[file].len() > 1 { format!("{file}/{group}") } else { file.to_owned() }
    };
    (0..sheet.rows()).map(names).map(speaker).collect()
}
